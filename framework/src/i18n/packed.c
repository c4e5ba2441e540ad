/*
 * libintl reads only files, but it keeps each one mapped from its first use, and loading uses them
 * all. So they can be removed at once, and no process ever meets those of another.
 */
#include "i18n/packed.h"

#include "base/status.h"

#include <errno.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* These return NULL or false with `errno` set. */

static const char *make_folder_in(sf_arena *arena, const char *parent)
{
    sf_buffer path = { .arena = arena };
    sf_buffer_printf(&path, "%s/.sf-locale-XXXXXX", parent);
    return sf_arena_failed(arena) ? (errno = ENOMEM, NULL) : mkdtemp(path.data);
}

static const char *make_folder_near(sf_arena *arena, const char *near, size_t size)
{
    char *parent = sf_arena_copy(arena, near, strlen(near));
    if (!parent)
        return errno = ENOMEM, NULL;
    while (access(parent, F_OK) != 0 && strcmp(parent, ".") != 0 && strcmp(parent, "/") != 0)
        parent = dirname(parent);

    /* An app on a full disk still starts, so that its owner can make room. */
    struct statvfs disk;
    bool full = statvfs(parent, &disk) == 0 && disk.f_blocks &&
                (uint64_t)disk.f_bavail * disk.f_frsize < size;
    const char *folder = full ? NULL : make_folder_in(arena, parent);
    int cause = full ? ENOSPC : errno;
    if (!folder)
        folder = make_folder_in(arena, getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    if (!folder && full)
        folder = make_folder_in(arena, parent); /* root may have room there */
    errno = cause;
    return folder;
}

static bool write_file(sf_arena *arena, const char *folder, const sf_file *file)
{
    sf_buffer path = { .arena = arena };
    sf_buffer_printf(&path, "%s/%s", folder, file->path);
    if (sf_arena_failed(arena))
        return errno = ENOMEM, false;
    for (char *slash = path.data + strlen(folder); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(path.data, 0700) != 0 && errno != EEXIST)
            return false;
    }

    FILE *out = fopen(path.data, "we");
    if (!out)
        return false;
    bool written = fwrite(file->data, 1, file->size, out) == file->size;
    return fclose(out) == 0 && written;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

sf_catalogues *sf_catalogues_unpack(sf_arena *arena, const sf_file *files, const char *near,
                                    const sf_logger *logger, sf_error *error)
{
    size_t size = 0;
    for (const sf_file *file = files; file->path; file++)
        size += file->size + (16 << 10); /* with its folders, and the rest of its last block */
    const char *folder = make_folder_near(arena, near, size);
    while (folder && files->path && write_file(arena, folder, files))
        files++;

    sf_catalogues *catalogues = NULL;
    if (folder && !files->path)
        catalogues = sf_catalogues_load(arena, folder, logger, error);
    else
        sf_fail(error, SF_FAILED, "cannot unpack the catalogues in %s (SF_DATA_DIR): %s", near,
                strerror(errno));
    /* A miss has libintl try every file that might exist, so that it never looks here again. */
    for (size_t i = 0; catalogues && sf_catalogues_languages(catalogues)[i]; i++)
        sf_catalogues_translate(catalogues, sf_catalogues_languages(catalogues)[i], "\x01");
    if (folder && nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS) != 0)
        sf_logger_printf(logger, SF_LOG_WARN, "Cannot remove %s: %s", folder, strerror(errno));
    return catalogues;
}

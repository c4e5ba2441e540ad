#include "i18n/folder.h"

#include "base/arena.h"
#include "base/status.h"
#include "i18n/language.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static const char *own_folder(sf_arena *arena)
{
    char program[PATH_MAX] = "";
    char *name =
        readlink("/proc/self/exe", program, sizeof program - 1) > 0 ? strrchr(program, '/') : NULL;
    if (!name)
        return "/proc/self/exe";
    *name++ = '\0';

    const char *installed = sf_arena_printf(arena, "%s/../share/%s/locale", program, name);
    return access(installed, F_OK) == 0 ? installed : sf_arena_printf(arena, "%s/locale", program);
}

static const char *pattern_for(sf_arena *arena, const char *folder)
{
    sf_buffer pattern = { .arena = arena };
    for (const char *c = folder; *c; c++) {
        if (strchr("*?[\\", *c))
            sf_buffer_add_text(&pattern, "\\");
        sf_buffer_add(&pattern, c, 1);
    }
    sf_buffer_add_text(&pattern, "/*/LC_MESSAGES/*.mo");
    return sf_buffer_text(&pattern);
}

/* `path` is "LOCALE/LC_MESSAGES/DOMAIN.mo". */
static sf_catalogue_file describe(sf_arena *arena, const char *path)
{
    size_t size = strcspn(path, "/");
    const char *name = strrchr(path, '/') + 1;
    return (sf_catalogue_file){ .locale = sf_arena_copy(arena, path, size),
                                .tag = sf_language_of_locale(arena, (sf_span){ path, size }),
                                .domain =
                                    sf_arena_copy(arena, name, strlen(name) - strlen(".mo")) };
}

static void list_files(sf_arena *arena, const glob_t *paths, sf_catalogue_folder *folder)
{
    folder->files = sf_arena_alloc(arena, paths->gl_pathc * sizeof *folder->files);
    for (int ours = 0; folder->files && ours <= 1; ours++) {
        for (size_t i = 0; i < paths->gl_pathc; i++) {
            const char *path = paths->gl_pathv[i] + strlen(folder->path) + 1;
            if ((strcmp(strrchr(path, '/'), "/steadfast.mo") == 0) == ours)
                folder->files[folder->count++] = describe(arena, path);
        }
    }
}

sf_status sf_catalogue_folder_read(sf_arena *arena, const char *path, sf_catalogue_folder *folder,
                                   sf_error *error)
{
    char absolute[PATH_MAX];
    if (path && !realpath(path, absolute))
        return sf_fail(error, SF_NOT_FOUND, "Cannot read the catalogues in %s: %s", path,
                       strerror(errno));
    *folder = (sf_catalogue_folder){ .path = path ? sf_arena_printf(arena, "%s", absolute)
                                                  : own_folder(arena) };

    glob_t paths = { 0 };
    const char *pattern = pattern_for(arena, folder->path);
    if (sf_arena_failed(arena) || glob(pattern, 0, NULL, &paths) == GLOB_NOSPACE)
        sf_arena_fail(arena);
    else
        list_files(arena, &paths, folder);
    globfree(&paths);
    return sf_arena_failed(arena) ? sf_no_memory(error) : SF_OK;
}

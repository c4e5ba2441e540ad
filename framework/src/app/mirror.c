#include "app/mirror.h"

#include "base/span.h"
#include "base/status.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

static void describe(sf_folder_entry *entry, const struct stat *facts)
{
    entry->mode = facts->st_mode;
    entry->size = facts->st_size;
    entry->inode = facts->st_ino;
    entry->changed = facts->st_ctim;
}

static bool join(char out[PATH_MAX], const char *folder, const char *path)
{
    return snprintf(out, PATH_MAX, "%s/%s", folder, path) < PATH_MAX ||
           (errno = ENAMETOOLONG, false);
}

/* Adds what is directly in `inner`, which is "" or ends in a slash. False with `errno` set. */
static bool list_one(sf_buffer *found, const char *folder, const char *inner,
                     const char *const *skip)
{
    char path[PATH_MAX];
    DIR *names = join(path, folder, inner) ? opendir(path) : NULL;
    if (!names)
        return errno == ENOENT && *inner;

    const size_t skip_count = sf_names_count(skip);
    for (const struct dirent *name; errno = 0, (name = readdir(names));) {
        sf_folder_entry entry = { .path =
                                      sf_arena_printf(found->arena, "%s%s", inner, name->d_name),
                                  .held = -1 };
        struct stat facts;
        if (strcmp(name->d_name, ".") == 0 || strcmp(name->d_name, "..") == 0 ||
            sf_names_find(skip, skip_count, entry.path))
            continue;
        if (fstatat(dirfd(names), name->d_name, &facts, AT_SYMLINK_NOFOLLOW) == 0) {
            describe(&entry, &facts);
            sf_buffer_add(found, &entry, sizeof entry);
        } else if (errno != ENOENT) {
            break;
        }
    }
    int cause = errno;
    closedir(names);
    errno = cause;
    return !cause;
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const sf_folder_entry *)a)->path, ((const sf_folder_entry *)b)->path);
}

sf_status sf_folder_list(sf_listing *out, sf_arena *arena, const char *folder,
                         const char *const *skip, sf_error *error)
{
    sf_buffer found = { .arena = arena };
    size_t next = 0;
    for (const char *inner = ""; inner;) {
        if (sf_arena_failed(arena))
            return sf_no_memory(error);
        if (!list_one(&found, folder, inner, skip))
            return sf_fail(error, SF_FAILED, "cannot read %s/%s: %s", folder, inner,
                           strerror(errno));
        *out = (sf_listing){ (void *)found.data, found.size / sizeof *out->entries };
        for (inner = NULL; !inner && next < out->count; next++)
            if (S_ISDIR(out->entries[next].mode))
                inner = sf_arena_printf(arena, "%s/", out->entries[next].path);
    }
    if (sf_arena_failed(arena))
        return sf_no_memory(error);
    if (out->count)
        qsort(out->entries, out->count, sizeof *out->entries, by_path);

    /* A name that is replaced while its folder is read can turn up twice. */
    size_t kept = 0;
    for (size_t i = 0; i < out->count; i++)
        if (!kept || by_path(&out->entries[kept - 1], &out->entries[i]) != 0)
            out->entries[kept++] = out->entries[i];
    out->count = kept;
    return SF_OK;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    remove(path);
    return 0;
}

void sf_folder_remove(const char *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* Whether the listing has this very version of the entry. */
static bool has(const sf_listing *listing, const sf_folder_entry *entry)
{
    const sf_folder_entry *other =
        listing->count ? bsearch(entry, listing->entries, listing->count, sizeof *entry, by_path)
                       : NULL;
    if (other && S_ISDIR(other->mode) && S_ISDIR(entry->mode))
        return true;
    return other && other->mode == entry->mode && other->inode == entry->inode &&
           other->size == entry->size && other->changed.tv_sec == entry->changed.tv_sec &&
           other->changed.tv_nsec == entry->changed.tv_nsec;
}

/* These return false with `errno` set. What has vanished is no failure. */

static bool hold(const sf_mirror *mirror, sf_folder_entry *entry)
{
    char path[PATH_MAX];
    struct stat facts;
    if (!join(path, mirror->from, entry->path))
        return false;
    entry->held = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    entry->mode = 0;
    if (entry->held < 0 || fstat(entry->held, &facts) != 0)
        return errno == ENOENT;
    describe(entry, &facts);
    return true;
}

/* The time is kept, since a file's ETag and Last-Modified come from it. */
static bool copy_file(const sf_folder_entry *entry, const char *to)
{
    enum { PIECE = 1 << 24 };
    struct stat facts;
    int file = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600 | (entry->mode & 0100));
    if (file < 0)
        return false;
    ssize_t sent;
    do
        sent = sendfile(file, entry->held, NULL, PIECE);
    while (sent > 0);
    bool copied = sent == 0 && fstat(entry->held, &facts) == 0;
    int cause = errno;
    if (copied)
        futimens(file, (struct timespec[]){ facts.st_atim, facts.st_mtim });
    if (close(file) != 0)
        return false;
    errno = cause;
    return copied;
}

static bool copy_link(const sf_mirror *mirror, sf_folder_entry *entry, const char *to)
{
    char from[PATH_MAX], target[PATH_MAX] = { 0 };
    if (join(from, mirror->from, entry->path) && readlink(from, target, sizeof target - 1) >= 0)
        return symlink(target, to) == 0;
    entry->mode = 0;
    return errno == ENOENT;
}

static bool copy(const sf_mirror *mirror, sf_folder_entry *entry)
{
    char to[PATH_MAX];
    if (!join(to, mirror->to, entry->path) ||
        (S_ISREG(entry->mode) && entry->held < 0 && !hold(mirror, entry)))
        return false;
    if (S_ISDIR(entry->mode))
        return mkdir(to, 0700) == 0;
    if (S_ISLNK(entry->mode))
        return copy_link(mirror, entry, to);
    return !S_ISREG(entry->mode) || copy_file(entry, to);
}

static void release(sf_folder_entry *entry)
{
    if (entry->held >= 0)
        close(entry->held);
    entry->held = -1;
}

static void release_all(void *data)
{
    const sf_listing *listing = data;
    for (size_t i = 0; i < listing->count; i++)
        release(&listing->entries[i]);
}

static sf_status list(sf_mirror *mirror, sf_error *error)
{
    sf_listing *listing = sf_arena_alloc(mirror->arena, sizeof *listing);
    if (!listing || !sf_arena_defer(mirror->arena, release_all, listing))
        return sf_no_memory(error);
    SF_TRY(sf_folder_list(listing, mirror->arena, mirror->from, mirror->skip, error));
    mirror->pinned = *listing;
    return SF_OK;
}

static sf_status cannot_copy(const sf_mirror *mirror, const sf_folder_entry *entry, sf_error *error)
{
    return sf_fail(error, SF_FAILED, "cannot copy %s/%s: %s", mirror->from, entry->path,
                   strerror(errno));
}

sf_status sf_mirror_pin(sf_mirror *mirror, sf_error *error)
{
    SF_TRY(list(mirror, error));
    for (size_t i = 0; i < mirror->pinned.count; i++) {
        sf_folder_entry *entry = &mirror->pinned.entries[i];
        if (S_ISREG(entry->mode) && !has(&mirror->copied, entry) && !hold(mirror, entry))
            return cannot_copy(mirror, entry, error);
    }
    return SF_OK;
}

sf_status sf_mirror_copy_pinned(sf_mirror *mirror, sf_error *error)
{
    char path[PATH_MAX];
    for (size_t i = 0; i < mirror->copied.count; i++) {
        const sf_folder_entry *entry = &mirror->copied.entries[i];
        if (!has(&mirror->pinned, entry) && join(path, mirror->to, entry->path))
            sf_folder_remove(path);
    }
    for (size_t i = 0; i < mirror->pinned.count; i++) {
        sf_folder_entry *entry = &mirror->pinned.entries[i];
        if (!has(&mirror->copied, entry) && !copy(mirror, entry))
            return cannot_copy(mirror, entry, error);
        release(entry);
    }
    mirror->copied = mirror->pinned;
    return SF_OK;
}

sf_status sf_mirror_copy_skipped(const sf_mirror *mirror, const char *path, sf_error *error)
{
    sf_folder_entry entry = { .path = path, .mode = S_IFREG, .held = -1 };
    sf_status status = copy(mirror, &entry) ? SF_OK : cannot_copy(mirror, &entry, error);
    release(&entry);
    return status;
}

sf_status sf_mirror_update(sf_mirror *mirror, sf_error *error)
{
    SF_TRY(list(mirror, error));
    return sf_mirror_copy_pinned(mirror, error);
}

#include "http/spool.h"

#include "db/disk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sf/crypto.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

_Static_assert(sizeof(off_t) == 8, "large files need _FILE_OFFSET_BITS=64");

#define TEMP_PREFIX ".sf-upload-"

enum { FOLDER = O_RDONLY | O_DIRECTORY | O_CLOEXEC, MOST_LEFT_FREE = 64 << 20 };

/* Closes the descriptor, and leaves `errno` as it was. */
static void close_quietly(int descriptor)
{
    int cause = errno;
    close(descriptor);
    errno = cause;
}

/* Opens a folder, after making what is missing of its path, durably. -1 with `errno` set. */
static int open_folder(sf_arena *arena, const char *path)
{
    int at = open(path, FOLDER);
    if (at >= 0 || errno != ENOENT || !*path)
        return at;
    char *names = sf_arena_copy(arena, path, strlen(path));
    if (!names)
        return errno = ENOMEM, -1;

    at = open(*path == '/' ? "/" : ".", FOLDER | O_PATH);
    for (char *rest, *name = strtok_r(names, "/", &rest); name && at >= 0;
         name = strtok_r(NULL, "/", &rest)) {
        int parent = at;
        at = openat(parent, name, FOLDER | O_PATH);
        if (at < 0 && errno == ENOENT && (mkdirat(parent, name, 0700) == 0 || errno == EEXIST)) {
            int readable = openat(parent, ".", FOLDER);
            at = readable >= 0 && fsync(readable) == 0 ? openat(parent, name, FOLDER) : -1;
            if (readable >= 0)
                close_quietly(readable);
        }
        close_quietly(parent);
    }
    if (at < 0)
        return -1;
    close(at);
    return open(path, FOLDER);
}

void sf_spool_sweep(const sf_spool *spool)
{
    DIR *folder = opendir(spool->folder);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strncmp(entry->d_name, TEMP_PREFIX, strlen(TEMP_PREFIX)) != 0)
            continue;
        int file = openat(dirfd(folder), entry->d_name, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
        if (file < 0)
            continue;
        if (flock(file, LOCK_EX | LOCK_NB) == 0)
            unlinkat(dirfd(folder), entry->d_name, 0);
        close(file);
    }
    closedir(folder);
}

bool sf_spool_has_room(const sf_spool *spool, int64_t size)
{
    sf_disk disk = size > 0 ? sf_disk_of(spool->folder) : (sf_disk){ 0 };
    return !disk.size || size <= disk.free - sf_disk_share(disk, MOST_LEFT_FREE);
}

void sf_temp_file_discard(sf_temp_file *temp)
{
    if (temp->named)
        unlink(temp->path);
    if (temp->descriptor >= 0)
        close(temp->descriptor);
    temp->named = false;
    temp->descriptor = -1;
}

static void discard(void *temp)
{
    sf_temp_file_discard(temp);
}

/* A sweep may remove a named file in the moment before it is locked; it is then made again. */
static int create(sf_temp_file *temp)
{
    const sf_spool *spool = temp->spool;
    struct stat facts;
    do {
        sf_temp_file_discard(temp);
        temp->descriptor = spool->unnamed
                               ? open(spool->folder, O_RDWR | O_TMPFILE | O_CLOEXEC, 0600)
                               : open(temp->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        temp->named = temp->descriptor >= 0 && !spool->unnamed;
        if (temp->descriptor < 0 || flock(temp->descriptor, LOCK_EX) != 0 ||
            fstat(temp->descriptor, &facts) != 0)
            return errno;
    } while (temp->named && facts.st_nlink == 0);
    return 0;
}

int sf_temp_file_open(sf_spool *spool, sf_arena *arena, sf_temp_file **temp)
{
    const char *token = sf_random_token(arena);
    sf_buffer path = { .arena = arena };
    sf_buffer_printf(&path, "%s/" TEMP_PREFIX "%s", spool->folder, token ? token : "");
    *temp = sf_arena_alloc(arena, sizeof **temp);
    if (!*temp || !token || sf_arena_failed(arena))
        return ENOMEM;
    **temp = (sf_temp_file){ .spool = spool, .descriptor = -1, .path = path.data };
    if (!sf_arena_defer(arena, discard, *temp))
        return ENOMEM;

    int cause = create(*temp);
    if (cause != ENOENT)
        return cause;
    int folder = open_folder(arena, spool->folder);
    if (folder < 0)
        return errno;
    close(folder);
    return create(*temp);
}

/* Before Linux 6.10, the first way needs a privilege. The second needs /proc. */
static bool give_name(sf_temp_file *temp)
{
    char link[40];
    snprintf(link, sizeof link, "/proc/self/fd/%d", temp->descriptor);
    temp->named =
        temp->named || linkat(temp->descriptor, "", AT_FDCWD, temp->path, AT_EMPTY_PATH) == 0 ||
        (errno == ENOENT && linkat(AT_FDCWD, link, AT_FDCWD, temp->path, AT_SYMLINK_FOLLOW) == 0);
    return temp->named;
}

int sf_spool_prepare(sf_spool *spool, sf_arena *arena)
{
    sf_temp_file *trial;
    spool->unnamed = true;
    spool->unnamed = sf_temp_file_open(spool, arena, &trial) == 0 && give_name(trial);
    return spool->unnamed ? 0 : sf_temp_file_open(spool, arena, &trial);
}

int sf_temp_file_write(sf_temp_file *temp, sf_bytes bytes)
{
    sf_spool *spool = temp->spool;
    int64_t size = (int64_t)bytes.size, granted = atomic_fetch_add(&spool->writing, size) + size;
    int cause = !bytes.size || sf_spool_has_room(spool, granted) ? 0 : ENOSPC;
    for (size_t done = 0; done < bytes.size && !cause;) {
        ssize_t count = write(temp->descriptor, (const char *)bytes.data + done, bytes.size - done);
        cause = count < 0 && errno != EINTR ? errno : 0;
        done += count > 0 ? (size_t)count : 0;
    }
    atomic_fetch_sub(&spool->writing, size);
    return cause;
}

int sf_temp_file_keep(sf_temp_file *temp, sf_arena *arena, const char *folder, const char *name)
{
    /* The ETag rests on this time, and the system's own stamps are coarse enough to repeat. */
    struct timespec times[2] = { { .tv_nsec = UTIME_OMIT } };
    clock_gettime(CLOCK_REALTIME, &times[1]);
    futimens(temp->descriptor, times);

    int at = fsync(temp->descriptor) == 0 ? open_folder(arena, folder) : -1;
    if (at < 0)
        return errno;
    temp->kept = give_name(temp) && renameat(AT_FDCWD, temp->path, at, name) == 0;
    temp->named &= !temp->kept;
    int cause = temp->kept && fsync(at) == 0 ? 0 : errno;
    close(at);
    return cause;
}

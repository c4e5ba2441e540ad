#include "db/reserve.h"

#include "db/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sf/crypto.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGEST = 8 << 20,
    SLICE = 16 << 10,
    PLENTY = 1 << 30, /* with this much free, no statement needs a limit */
};

/* It lies beside the file that any links lead to, as SQLite's log does. */
static bool find(const char *database, char path[PATH_MAX + sizeof SF_RESERVE_SUFFIX])
{
    if (!realpath(database, path))
        return false;
    memcpy(path + strlen(path), SF_RESERVE_SUFFIX, sizeof SF_RESERVE_SUFFIX);
    return true;
}

static int64_t size_of(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 ? facts.st_size : 0;
}

/* Returns it open and locked against other threads and processes, with its size, or -1. */
static int open_locked(const char *path, int flags, off_t *size)
{
    int file = open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC | flags, 0600);
    if (file >= 0) {
        flock(file, LOCK_EX);
        *size = lseek(file, 0, SEEK_END);
    }
    return file;
}

/* The file systems for flash that lack fallocate also compress, so zeros would hold no room. */
static void append_noise(int file, int64_t size)
{
    char noise[4096];
    while (size > 0 && sf_random_bytes(noise, sizeof noise) &&
           write(file, noise, sizeof noise) == sizeof noise)
        size -= (int64_t)sizeof noise;
}

void sf_reserve_refill(const char *database)
{
    char path[PATH_MAX + sizeof SF_RESERVE_SUFFIX];
    sf_disk disk = sf_disk_of(database);
    int64_t whole = sf_disk_share(disk, LARGEST) / SLICE * SLICE;
    if (disk.free < 2 * (int64_t)SLICE || !find(database, path) || size_of(path) >= whole)
        return;

    off_t size;
    int file = open_locked(path, O_CREAT, &size);
    if (file < 0)
        return;
    int64_t more = whole - size < disk.free - SLICE ? whole - size : disk.free - SLICE;
    if (more > 0 && fallocate(file, 0, size, more) != 0 && errno == EOPNOTSUPP)
        append_noise(file, more);
    close(file);
}

/* What is free beyond a whole reserve. It is negative while the reserve is in use. */
static int64_t spare_room(const char *database, sf_disk disk)
{
    char path[PATH_MAX + sizeof SF_RESERVE_SUFFIX];
    return disk.free + (find(database, path) ? size_of(path) : 0) - sf_disk_share(disk, LARGEST);
}

/* A new page takes room twice: in the log, and then in the database. */
int64_t sf_reserve_growth_limit(const char *database)
{
    sf_disk disk = sf_disk_of(database);
    if (!disk.size || disk.free >= PLENTY)
        return -1;
    int64_t spare = spare_room(database, disk);
    return spare > 0 ? size_of(database) + spare / 2 : 0;
}

bool sf_reserve_is_all_that_is_left(const char *database)
{
    sf_disk disk = sf_disk_of(database);
    return disk.size && disk.free < PLENTY &&
           spare_room(database, disk) < sf_disk_share(disk, LARGEST) / 4;
}

bool sf_reserve_draw(const char *database)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s" SF_RESERVE_SUFFIX, database) >= (int)sizeof path)
        return false;

    int cause = errno;
    off_t size;
    int file = open_locked(path, 0, &size);
    /* Some file systems hand the room out again only once its release is on the disk. */
    bool freed = file >= 0 && size > 0 && ftruncate(file, size > SLICE ? size - SLICE : 0) == 0 &&
                 fsync(file) == 0;
    if (file >= 0)
        close(file);
    errno = cause;
    return freed;
}

/*
 * What `backup` and `restore` share. A backup is the database at FILE, and the rest of the data
 * folder in FILE.data. FILE gets its name last, so a backup that was cut short has none.
 */
#ifndef SF_APP_BACKUP_LAYOUT_H
#define SF_APP_BACKUP_LAYOUT_H

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sf/arena.h>
#include <sf/error.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REST ".data"
/* In FILE.data. For each file it has the size, a space, the path and a NUL. */
#define CONTENTS ".sf-backup"
/* What FILE holds in place of a database. */
#define POSTGRESQL_NOTE "The database is on PostgreSQL, and is not in this backup.\n"

static inline const char *in(sf_arena *arena, const char *folder, const char *name)
{
    return sf_arena_printf(arena, "%s/%s", folder, name);
}

static inline const char *parent_of(sf_arena *arena, const char *path)
{
    char *copy = sf_arena_copy(arena, path, strlen(path));
    return copy ? dirname(copy) : "";
}

static inline bool exists(const char *path)
{
    struct stat facts;
    return lstat(path, &facts) == 0;
}

static inline sf_status cannot_write(const char *path, sf_error *error)
{
    return sf_fail(error, SF_FAILED, "cannot write %s: %s", path, strerror(errno));
}

/* One call for all that was written, since one for each of many small files takes minutes. */
static inline sf_status sync_disk_of(const char *folder, sf_error *error)
{
    int handle = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    sf_status status = handle >= 0 && syncfs(handle) == 0 ? SF_OK : cannot_write(folder, error);
    if (handle >= 0)
        close(handle);
    return status;
}

#endif

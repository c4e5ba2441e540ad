#include "base/status.h"
#include "db/database.h"
#include "db/pool.h"
#include "sqlite_driver.sql.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static sf_status copy_into(sf_database *database, const char *path, sf_error *error)
{
    sf_arena *arena = sf_arena_new();
    if (!arena)
        return sf_no_memory(error);
    sf_db *db = sf_database_handle(database, arena);
    sf_db_query(db, SQL_COPY_INTO, path);
    sf_status status = sf_db_status(db, error);
    sf_arena_free(arena);
    return status;
}

/* The copy gets its name only once it is whole, so a backup that was cut short passes for none. */
sf_status sf_database_backup(sf_database *database, const char *path, sf_error *error)
{
    if (sf_database_is_remote(database))
        return sf_fail(error, SF_INVALID, "backup copies SQLite files; on PostgreSQL use pg_dump");
    if (access(database->target.address, F_OK) != 0)
        return sf_fail(error, SF_NOT_FOUND, "there is no database at %s", database->target.address);
    if (access(path, F_OK) == 0)
        return sf_fail(error, SF_CONFLICT, "%s exists already; give the backup a new name", path);

    char partial[4096];
    snprintf(partial, sizeof partial, "%s.partial-XXXXXX", path);
    int file = mkstemp(partial);
    if (file < 0)
        return sf_fail(error, SF_FAILED, "cannot write %s: %s", path, strerror(errno));

    sf_error cause;
    sf_status status = copy_into(database, partial, &cause);
    if (status == SF_OK && (fsync(file) != 0 || rename(partial, path) != 0))
        status = sf_fail(&cause, SF_FAILED, "%s", strerror(errno));
    close(file);
    if (status == SF_OK)
        return SF_OK;
    unlink(partial);
    return sf_fail(error, status, "cannot write %s: %s", path, cause.message);
}

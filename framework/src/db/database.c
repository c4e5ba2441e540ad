#include "db/database.h"

#include "base/status.h"
#include "db/group.h"
#include "ledger.sql.h"

#include <limits.h>

/* What follows `scheme` in the URL, or NULL if it starts otherwise. */
static const char *after(const char *url, const char *scheme)
{
    return strncasecmp(url, scheme, strlen(scheme)) == 0 ? url + strlen(scheme) : NULL;
}

static sf_status aim_at_sqlite(sf_db_target *target, const char *path, sf_error *error)
{
    if (!*path || strcmp(path, ":memory:") == 0)
        return sf_fail(error, SF_INVALID, "SF_DATABASE_URL must name a file after sqlite:");
    target->driver = &sf_sqlite_driver;
    target->address = path;
    return SF_OK;
}

static sf_status aim_at_postgresql(sf_db_target *target, const char *url, sf_error *error)
{
    target->address = url;
#ifdef SF_WITH_POSTGRESQL
    target->driver = &sf_postgresql_driver;
    return sf_postgresql_check_url(url, error);
#else
    return sf_fail(error, SF_INVALID,
                   "SF_DATABASE_URL names PostgreSQL, which this build lacks: install libpq-dev "
                   "and build with -DSF_WITH_POSTGRESQL=ON");
#endif
}

/* No message quotes the URL, which may hold a password. */
static sf_status aim(sf_db_target *target, sf_arena *arena, const char *url, sf_error *error)
{
    const char *rest;
    if ((rest = after(url, "sqlite://")) || (rest = after(url, "sqlite:")))
        return aim_at_sqlite(target, rest, error);
    if ((rest = after(url, "postgresql://")) || (rest = after(url, "postgres://")))
        return aim_at_postgresql(target, sf_arena_printf(arena, "postgresql://%s", rest), error);
    return sf_fail(error, SF_INVALID, "SF_DATABASE_URL must be sqlite:PATH or postgresql://...");
}

sf_database *sf_database_configure(sf_arena *arena, sf_settings *settings, const char *data_dir,
                                   sf_error *error)
{
    const char *url = sf_setting_text(settings, "SF_DATABASE_URL", NULL);
    size_t size = (size_t)sf_setting_int(settings, "SF_DATABASE_POOL", 8, 1, 1000);
    int64_t timeout = sf_setting_duration(settings, "SF_DATABASE_TIMEOUT", 5000, 1);

    sf_db_target target = { .timeout_ms = timeout < INT_MAX / 2 ? (int)timeout : INT_MAX / 2 };
    sf_status status =
        url ? aim(&target, arena, url, error)
            : aim_at_sqlite(&target, sf_arena_printf(arena, "%s/app.db", data_dir), error);
    sf_database *database = status == SF_OK ? sf_arena_alloc(arena, sizeof *database) : NULL;
    if (database) {
        /*
         * SQLite's writers queue for a connection of their own. That is quicker than polling the
         * file's lock, and leaves the readers free while another process holds it.
         */
        database->target = target;
        sf_database_share_reserve(database, arena, "sf_");
        database->readers = sf_db_pool_make(arena, &database->target, size);
        database->writers = sf_database_is_remote(database)
                                ? database->readers
                                : sf_db_pool_make(arena, &database->target, 1);
        if (!sf_database_is_remote(database))
            database->group = sf_db_group_make(arena, database->writers);
    }
    if (!sf_arena_failed(arena))
        return database;
    sf_no_memory(error);
    return NULL;
}

bool sf_database_is_remote(const sf_database *database)
{
    return database->target.driver != &sf_sqlite_driver;
}

const char *sf_database_file(const sf_database *database)
{
    return sf_database_is_remote(database) ? NULL : database->target.address;
}

void sf_database_share_reserve(sf_database *database, sf_arena *arena, const char *prefix)
{
    sf_db_prefix *added = prefix ? sf_arena_alloc(arena, sizeof *added) : NULL;
    if (!added)
        return;
    *added = (sf_db_prefix){ prefix, database->target.reserved_for };
    database->target.reserved_for = added;
}

sf_status sf_database_open(sf_database *database, sf_error *error)
{
    sf_error cause;
    sf_db_link *link = sf_database_take_writer(database, &cause);
    if (!link)
        return sf_fail(error, cause.status, "%s", cause.message);
    sf_status status = link->target->driver->script(link, link->target->driver->make_ledger, error);
    sf_db_pool_give(link);
    return status;
}

bool sf_database_close_unused(sf_database *database)
{
    return sf_db_pool_close_unused(database->readers, sf_database_is_remote(database) ? 12 : 1);
}

void sf_database_empty_caches(sf_database *database)
{
    sf_db_pool_empty_caches(database->readers);
    sf_db_pool_empty_caches(database->writers);
}

sf_status sf_database_check_encoding(sf_database *database, const sf_logger *logger,
                                     sf_error *error)
{
    const sf_db_driver *driver = database->target.driver;
    if (!driver->narrow_encoding)
        return SF_OK;
    sf_db_link *link = sf_db_pool_take(database->readers, error);
    if (!link)
        return error->status;
    const char *encoding = driver->narrow_encoding(link);
    sf_error complaint = { 0 };
    if (encoding)
        sf_fail(&complaint, SF_INVALID,
                "the database's encoding is %s, so storing text outside that alphabet fails; use "
                "a database made with: createdb --encoding=UTF8 --template=template0",
                encoding);
    sf_db_pool_give(link);
    if (complaint.status == SF_OK)
        return SF_OK;

    sf_arena *arena = sf_arena_new();
    if (!arena)
        return sf_no_memory(error);
    sf_db *db = sf_database_handle(database, arena);
    bool empty = !sf_rows_count(sf_db_query(db, SQL_ANY_IN_LEDGER));
    sf_status status = sf_db_status(db, error);
    sf_arena_free(arena);
    if (status == SF_OK && empty)
        return sf_fail(error, SF_INVALID, "%s", complaint.message);
    sf_logger_printf(logger, SF_LOG_WARN, "%s", complaint.message);
    return status;
}

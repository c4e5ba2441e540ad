#include "db/sqlite_driver.h"

#include "base/clock.h"
#include "base/span.h"
#include "base/status.h"
#include "db/redo.h"
#include "db/reserve.h"
#include "db/sqlite_file.h"
#include "db/sqlite_rows.h"
#include "db/sqlite_vfs.h"
#include "ledger.sql.h"
#include "sqlite_driver.sql.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

static sf_status fail(const sf_db_link *link, int code, const char *sql, sf_error *error)
{
    const char *cause = sqlite3_errmsg(link->connection);
    /* A value of the wrong type is a mistake, as it is on PostgreSQL. */
    if (code == SQLITE_CONSTRAINT &&
        sqlite3_extended_errcode(link->connection) == SQLITE_CONSTRAINT_DATATYPE)
        code = SQLITE_MISMATCH;
    if (sqlite3_extended_errcode(link->connection) == SF_SQLITE_BLANK_FRAME)
        return sf_fail(error, SF_FAILED,
                       "SQLite before 3.50.2 cannot commit safely after it has undone a large part "
                       "of a transaction; use smaller transactions, or a newer SQLite");
    switch (code) {
    case SQLITE_CONSTRAINT:
        return sf_fail(error, SF_CONFLICT, "%s", cause);
    case SQLITE_NOMEM:
        return sf_no_memory(error);
    case SQLITE_ERROR:
    case SQLITE_MISMATCH:
    case SQLITE_TOOBIG:
        return sf_fail(error, SF_FAILED, "%s%s%.200s", cause, sql ? ", in: " : "", sql ? sql : "");
    default: /* locked, full, damaged, unreadable */
        return sf_fail(error, SF_UNAVAILABLE, "cannot use the database %s: %s",
                       link->target->address, cause);
    }
}

static void finalize(void *statement, void *unused)
{
    (void)unused;
    sqlite3_finalize(statement);
}

static void close_link(sf_db_link *link)
{
    sf_db_statements_trim(&link->statements, 0, finalize, NULL);
    sqlite3_close(link->connection);
    link->connection = NULL;
}

static sf_status connect_link(sf_db_link *link, sf_error *error)
{
    if (link->connection)
        return SF_OK;

    const char *path = link->target->address;
    if (!sf_sqlite_make_file(path))
        return sf_fail(error, SF_UNAVAILABLE, "cannot make the database %s: %s", path,
                       strerror(errno));

    sqlite3 *db = NULL;
    int code = sf_sqlite_open(path, 0, &db);
    link->connection = db;
    if (code == SQLITE_OK)
        code = sf_sqlite_switch_to_wal(
            db, SQL_SET_UP, sf_clock_microseconds() + INT64_C(1000) * link->target->timeout_ms);
    if (code == SQLITE_OK)
        code = sf_sqlite_wait_up_to(db, &link->target->timeout_ms);
    if (code == SQLITE_OK)
        code = sf_redo_watch_random(db);
    if (code == SQLITE_OK)
        return SF_OK;
    sf_status status = fail(link, code, NULL, error);
    close_link(link);
    return status;
}

static sf_status prepare(sf_db_link *link, sf_db_statement *entry, sf_arena *arena, sf_error *error)
{
    const char *sql = sf_sql_adapt_for_sqlite(arena, entry->sql);
    if (sf_arena_failed(arena))
        return sf_no_memory(error);

    sqlite3_stmt *statement = NULL;
    sqlite3_stmt *second = NULL;
    const char *rest;
    sf_db_statements_trim(&link->statements, SF_DB_STATEMENT_CAP, finalize, NULL);
    int code =
        sqlite3_prepare_v3(link->connection, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, &rest);
    if (code != SQLITE_OK)
        return fail(link, code, entry->sql, error);
    if (statement && sqlite3_prepare_v2(link->connection, rest, -1, &second, NULL) == SQLITE_OK &&
        !second) {
        entry->prepared = statement;
        return SF_OK;
    }
    sqlite3_finalize(statement);
    sqlite3_finalize(second);
    return sf_fail(error, SF_FAILED, "a query must be one statement: %.200s", entry->sql);
}

static int bind_value(sqlite3_stmt *statement, int index, const sf_value *value)
{
    switch (value->type) {
    case SF_VALUE_INT:
    case SF_VALUE_BOOL:
        return sqlite3_bind_int64(statement, index, value->integer);
    case SF_VALUE_REAL:
        return sqlite3_bind_double(statement, index, value->real);
    case SF_VALUE_TEXT:
        return sqlite3_bind_text(statement, index, value->text, -1, SQLITE_STATIC);
    case SF_VALUE_BYTES:
        return sqlite3_bind_blob64(statement, index, value->bytes.data, value->bytes.size,
                                   SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, index);
    }
}

/* To SQLite "$2" is a name, and its index is the order in which the names first appear. */
static bool bind_values(sqlite3_stmt *statement, const sf_db_call *call)
{
    int count = sqlite3_bind_parameter_count(statement);
    for (int index = 1; index <= count; index++) {
        const char *name = sqlite3_bind_parameter_name(statement, index);
        int64_t number;
        if (!name || *name != '$' || !sf_span_to_int(sf_span_of(name + 1), &number) || number < 1 ||
            (size_t)number > call->count ||
            bind_value(statement, index, &call->values[number - 1]) != SQLITE_OK)
            return false;
    }
    return (size_t)count == call->count;
}

static sf_status step_through(sf_db_link *link, sf_db_statement *entry, sf_rows *rows,
                              sf_error *error)
{
    sqlite3_stmt *statement = entry->prepared;
    sf_status status = SF_OK;
    int64_t changes = sqlite3_total_changes64(link->connection);
    int code = sqlite3_step(statement);
    sf_sqlite_read_columns(entry, rows);
    while (code == SQLITE_ROW)
        code = !sf_sqlite_read_row(entry, rows) ? SQLITE_NOMEM
               : sf_rows_is_full(rows)          ? SQLITE_DONE
                                                : sqlite3_step(statement);
    if (code != SQLITE_DONE)
        status = fail(link, code, entry->sql, error);
    else if (sqlite3_total_changes64(link->connection) != changes)
        rows->changed = (size_t)sqlite3_changes64(link->connection);
    if (status == SF_CONFLICT)
        sf_sqlite_read_violation(link->connection, rows);
    sqlite3_reset(statement);
    return status;
}

static sf_status run_statement(sf_db_link *link, const sf_db_call *call, sf_rows *rows,
                               sf_error *error)
{
    sf_db_statement *entry = sf_db_statements_get(&link->statements, call->sql);
    if (!entry)
        return fail(link, SQLITE_NOMEM, NULL, error);
    sf_status status = entry->prepared ? SF_OK : prepare(link, entry, rows->arena, error);
    if (status != SF_OK)
        return status;
    sqlite3_stmt *statement = entry->prepared;
    if (!bind_values(statement, call))
        return sf_fail(error, SF_FAILED, "%zu values do not fit the parameters of: %.200s",
                       call->count, call->sql);

    for (size_t i = 0; i < call->count; i++)
        if (call->values[i].type == SF_VALUE_REAL && isnan(call->values[i].real) &&
            sf_sql_use_of(call->sql, i + 1) == SF_SQL_STORED)
            return sf_fail(error, SF_FAILED, "$%zu is NaN, which SQLite stores as NULL, in: %.200s",
                           i + 1, call->sql);

    if (sqlite3_stmt_readonly(statement) && sqlite3_get_autocommit(link->connection)) {
        const sf_rows empty = *rows;
        sf_error cause;
        sf_late_lock lock;
        sf_late_lock_begin(&lock);
        status = step_through(link, entry, rows, &cause);
        if (sf_late_lock_end(&lock, status != SF_OK))
            return status == SF_OK ? SF_OK : sf_fail(error, status, "%s", cause.message);
        *rows = empty;
    }
    return step_through(link, entry, rows, error);
}

/*
 * The reserve is for signing in and for deleting. So it is closed to large values, and to new rows
 * in tables for which no module has asked.
 */
static bool may_use_reserve(const sf_db_target *target, const sf_db_call *call)
{
    sf_span table = sf_sql_inserts_into(call->sql);
    bool allowed = !table.size;
    for (const sf_db_prefix *it = target->reserved_for; it && !allowed; it = it->next)
        allowed = strncasecmp(table.data, it->text, strlen(it->text)) == 0;
    return allowed && sf_values_size(call->values, call->count) <= SF_SQLITE_PAGE;
}

/* As sf_reserve_growth_limit. No disk loses the room that needs no limit within a moment. */
static int64_t growth_limit(sf_db_link *link, const sf_db_call *call)
{
    enum { MOMENT_MS = 20 };
    if (sf_sql_only_reads(call->sql))
        return -1;
    int64_t now = sf_clock_monotonic(NULL);
    if (now < link->roomy_until || may_use_reserve(link->target, call))
        return -1;
    int64_t limit = sf_reserve_growth_limit(link->target->address);
    if (limit < 0)
        link->roomy_until = now + MOMENT_MS;
    return limit;
}

/* SQLite raises a limit that is too low to the present size, and goes on using free pages. */
static void limit_pages(sf_db_link *link, int64_t pages)
{
    char sql[60];
    snprintf(sql, sizeof sql, "PRAGMA max_page_count = %lld", (long long)pages);
    sqlite3_exec(link->connection, sql, NULL, NULL, NULL);
}

static sf_status run(sf_db_link *link, const sf_db_call *call, sf_rows *rows, sf_error *error)
{
    int64_t limit = growth_limit(link, call);
    if (limit < 0)
        return run_statement(link, call, rows, error);
    limit_pages(link, limit / SF_SQLITE_PAGE + 1);
    sf_status status = run_statement(link, call, rows, error);
    limit_pages(link, INT32_MAX);
    return status;
}

static sf_status script(sf_db_link *link, const char *sql, sf_error *error)
{
    int code = sqlite3_exec(link->connection, sql, NULL, NULL, NULL);
    return code == SQLITE_OK ? SF_OK : fail(link, code, NULL, error);
}

sf_status sf_sqlite_do(sf_db_link *link, const char *sql, sf_error *error)
{
    sf_db_statement *entry = sf_db_statements_get(&link->statements, sql);
    if (!entry)
        return sf_no_memory(error);
    sqlite3_stmt *statement = entry->prepared;
    int code = statement ? SQLITE_OK
                         : sqlite3_prepare_v3(link->connection, sql, -1, SQLITE_PREPARE_PERSISTENT,
                                              &statement, NULL);
    entry->prepared = statement;
    if (code == SQLITE_OK) {
        sqlite3_step(statement);
        code = sqlite3_reset(statement);
    }
    return code == SQLITE_OK ? SF_OK : fail(link, code, NULL, error);
}

static void rollback(sf_db_link *link)
{
    if (script(link, SQL_ROLLBACK, NULL) != SF_OK)
        close_link(link);
}

static bool in_transaction(const sf_db_link *link)
{
    return link->connection && !sqlite3_get_autocommit(link->connection);
}

/* Writers wait while this waits for readers, so it soon gives up on a long one. */
static bool empty_log(sf_db_link *link)
{
    sf_sqlite_wait_up_to(link->connection, &(int){ 100 });
    int code = sqlite3_exec(link->connection, SQL_READ_SCHEMA, NULL, NULL, NULL);
    if (code == SQLITE_OK)
        code = sqlite3_wal_checkpoint_v2(link->connection, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL,
                                         NULL);
    sf_sqlite_wait_up_to(link->connection, &link->target->timeout_ms);
    return code == SQLITE_OK;
}

static void empty_cache(sf_db_link *link)
{
    sqlite3_db_release_memory(link->connection);
}

const sf_db_driver sf_sqlite_driver = {
    .name = "sqlite",
    .connect = connect_link,
    .close = close_link,
    .run = run,
    .script = script,
    .rollback = rollback,
    .in_transaction = in_transaction,
    .empty_log = empty_log,
    .empty_cache = empty_cache,
    .make_ledger = SQL_CREATE_LEDGER,
    .begin_migration = SQL_BEGIN_MIGRATION,
    .commit_migration = SQL_COMMIT_MIGRATION,
};

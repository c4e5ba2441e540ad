#include "base/arena.h"
#include "base/status.h"
#include "db/postgresql.h"
#include "ledger.sql.h"
#include "postgresql_driver.sql.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct prepared {
    char name[32];
    Oid types[]; /* of its parameters, as the server settled them */
} prepared;

static sf_status command(sf_db_link *link, const char *sql, sf_error *error)
{
    return sf_postgresql_await(link, PQsendQuery(link->connection, sql), false, NULL, error);
}

static sf_status script(sf_db_link *link, const char *sql, sf_error *error)
{
    return sf_postgresql_await(link, PQsendQuery(link->connection, sql), true, NULL, error);
}

static bool in_transaction(const sf_db_link *link)
{
    return link->connection && PQtransactionStatus(link->connection) != PQTRANS_IDLE;
}

static sf_status connect_link(sf_db_link *link, sf_error *error)
{
    if (link->connection && sf_postgresql_alive(link))
        return SF_OK;
    sf_postgresql_close(link);
    sf_status status = sf_postgresql_connect(link, error);
    if (status != SF_OK)
        return status;

    char timeout[16];
    snprintf(timeout, sizeof timeout, "%d", link->target->timeout_ms);
    int sent =
        PQsendQueryParams(link->connection, SQL_SET_UP, 1, NULL, SF_NAMES(timeout), NULL, NULL, 0);
    return sf_postgresql_await(link, sent, false, NULL, error);
}

static void forget(void *statement, void *buffer)
{
    sf_buffer_printf(buffer, SQL_FORGET_STATEMENT " %s;", ((prepared *)statement)->name);
    free(statement);
}

static sf_status make_room(sf_db_link *link, sf_arena *arena, sf_error *error)
{
    sf_buffer sql = { .arena = arena };
    sf_db_statements_trim(&link->statements, SF_DB_STATEMENT_CAP, forget, &sql);
    if (!sf_arena_failed(arena))
        return sql.size ? command(link, sql.data, error) : SF_OK;
    sf_postgresql_close(link);
    return sf_no_memory(error);
}

/* A failure closes the link, and the entry goes with it. */
static sf_status prepare(sf_db_link *link, const sf_db_call *call, prepared *statement,
                         sf_arena *arena, sf_error *error)
{
    PGconn *connection = link->connection;
    PGresult *description = NULL;
    int count = (int)call->count;
    snprintf(statement->name, sizeof statement->name, "sf_%p", (void *)statement);
    for (int i = 0; i < count; i++)
        statement->types[i] = sf_postgresql_type(&call->values[i]);

    sf_status status = make_room(link, arena, error);
    if (status == SF_OK) {
        int sent = PQsendPrepare(connection, statement->name, call->sql, count, statement->types);
        status = sf_postgresql_await(link, sent, false, NULL, error);
    }
    if (status == SF_OK) {
        int sent = PQsendDescribePrepared(connection, statement->name);
        status = sf_postgresql_await(link, sent, false, &description, error);
    }
    for (int i = 0; status == SF_OK && i < count; i++)
        statement->types[i] = PQparamtype(description, i);
    PQclear(description);
    return status;
}

/* One statement is prepared anew for each set of types that it is given. */
static sf_status find_prepared(sf_db_link *link, const sf_db_call *call, sf_arena *arena,
                               prepared **found, sf_error *error)
{
    sf_buffer key = { .arena = arena };
    for (size_t i = 0; i < call->count; i++)
        sf_buffer_add(&key, &(char){ (char)('a' + call->values[i].type) }, 1);
    sf_buffer_add(&key, " ", 1);
    sf_buffer_add_text(&key, call->sql);

    sf_db_statement *entry =
        sf_arena_failed(arena) ? NULL : sf_db_statements_get(&link->statements, key.data);
    bool known = entry && entry->prepared;
    if (entry && !known)
        entry->prepared = malloc(sizeof(prepared) + call->count * sizeof(Oid));
    *found = entry ? entry->prepared : NULL;
    if (!*found)
        return sf_no_memory(error);
    return known ? SF_OK : prepare(link, call, *found, arena, error);
}

static sf_status execute(sf_db_link *link, const sf_db_call *call, sf_rows *rows, sf_error *error)
{
    prepared *statement;
    sf_postgresql_parameters bound;
    PGresult *result = NULL;
    sf_status status = find_prepared(link, call, rows->arena, &statement, error);
    if (status != SF_OK)
        return status;
    if (!sf_postgresql_bind(rows->arena, call, statement->types, &bound))
        return sf_no_memory(error);

    int sent = PQsendQueryPrepared(link->connection, statement->name, (int)call->count,
                                   bound.values, bound.lengths, bound.formats, 0);
    status = sf_postgresql_await(link, sent, false, &result, error);
    if (result)
        sf_postgresql_read(result, rows);
    PQclear(result);
    return status;
}

static sf_status run(sf_db_link *link, const sf_db_call *call, sf_rows *rows, sf_error *error)
{
    bool guarded = in_transaction(link) && !sf_sql_only_reads(call->sql);
    sf_status status = guarded ? command(link, SQL_BEFORE_WRITE, error) : SF_OK;
    if (status == SF_OK)
        status = execute(link, call, rows, error);

    if (status == SF_CONFLICT && guarded)
        return command(link, SQL_UNDO_WRITE, error) == SF_OK ? SF_CONFLICT : error->status;
    if (status == SF_FAILED || (status == SF_CONFLICT && in_transaction(link)))
        return sf_fail(error, SF_FAILED, "%s, in: %.200s", error->message, call->sql);
    return status;
}

static sf_status begin(sf_db_link *link, sf_error *error)
{
    return command(link, SQL_BEGIN, error);
}

static sf_status commit(sf_db_link *link, sf_error *error)
{
    return command(link, SQL_COMMIT, error);
}

static void rollback(sf_db_link *link)
{
    command(link, SQL_ROLLBACK, NULL);
}

const sf_db_driver sf_postgresql_driver = {
    .name = "postgresql",
    .connect = connect_link,
    .close = sf_postgresql_close,
    .run = run,
    .script = script,
    .begin = begin,
    .commit = commit,
    .rollback = rollback,
    .in_transaction = in_transaction,
    .make_ledger = SQL_BEGIN_MIGRATION SQL_CREATE_LEDGER SQL_COMMIT,
    .begin_migration = SQL_BEGIN_MIGRATION,
    .commit_migration = SQL_COMMIT,
};

/*
 * Behind a pooler each transaction may get another server process, which other clients use too. So
 * a pooled link leaves nothing in a session: its statements have no names, and its time limit and
 * isolation are set anew for each transaction. A direct link keeps them, which saves planning each
 * statement again.
 *
 * Whatever has to come before a statement, such as BEGIN or a savepoint, is sent together with it.
 * So each statement takes one round trip once it is prepared, and a commit takes another.
 */
#include "base/arena.h"
#include "base/status.h"
#include "db/postgresql.h"
#include "ledger.sql.h"
#include "loaded/pq.h"
#include "postgresql_driver.sql.h"

#include <sf/crypto.h>
#include <stdio.h>
#include <stdlib.h>

enum { NUMBER_SIZE = 16 };

typedef struct prepared {
    char name[48]; /* from the digest of its SQL, so it can never mean another; "" if pooled */
    Oid types[];   /* of its parameters, as the server settled them */
} prepared;

static sf_status command(sf_db_link *link, const char *sql, sf_error *error)
{
    return sf_postgresql_await(link, PQsendQuery(link->connection, sql), SF_WAIT_BOUNDED, NULL,
                               error);
}

static sf_status script(sf_db_link *link, const char *sql, sf_error *error)
{
    return sf_postgresql_await(link, PQsendQuery(link->connection, sql), SF_WAIT_PATIENT, NULL,
                               error);
}

static bool has_begun(const sf_db_link *link)
{
    return link->connection && PQtransactionStatus(link->connection) != PQTRANS_IDLE;
}

static bool in_transaction(const sf_db_link *link)
{
    return link->owes_begin || has_begun(link);
}

static const char *decimal(char text[NUMBER_SIZE], int number)
{
    snprintf(text, NUMBER_SIZE, "%d", number);
    return text;
}

static sf_status connect_link(sf_db_link *link, sf_error *error)
{
    if (link->connection && sf_postgresql_alive(link))
        return SF_OK;
    sf_postgresql_close(link);
    SF_TRY(sf_postgresql_connect(link, error));

    char timeout[NUMBER_SIZE], process[NUMBER_SIZE];
    PGresult *result = NULL;
    int sent = PQsendQueryParams(link->connection, SQL_SET_UP, 2, NULL,
                                 SF_NAMES(decimal(timeout, link->target->timeout_ms),
                                          decimal(process, PQbackendPID(link->connection))),
                                 NULL, NULL, 0);
    sf_status status = sf_postgresql_await(link, sent, SF_WAIT_BOUNDED, &result, error);
    link->pooled = PQntuples(result) == 0;
    PQclear(result);
    return status;
}

/* Adds a statement with at most one parameter to the pipeline, and counts it in `sent`. */
static bool send_ahead(sf_db_link *link, const char *sql, const char *value, int *sent)
{
    ++*sent;
    return PQsendQueryParams(link->connection, sql, value != NULL, NULL, &value, NULL, NULL, 0);
}

/*
 * What is sent from here to the next wait reaches one server process, under the time limit and
 * inside any transaction. If `guarded`, SQL_UNDO_WRITE goes back to this point. `sent` counts the
 * statements that this takes.
 */
static bool open_pipeline(sf_db_link *link, const char *sql, bool guarded, int *sent)
{
    bool begins = link->owes_begin, has_savepoint = has_begun(link);
    link->owes_begin = false;
    /* Some of these refuse to follow another statement. Our own wait for them is still bounded. */
    bool lacks_limit =
        link->pooled && !has_savepoint &&
        (begins || !sf_sql_starts_with(sql, SF_NAMES("VACUUM", "REINDEX", "CREATE", "DROP")));

    bool good = PQenterPipelineMode(link->connection);
    if (begins)
        good = good && send_ahead(link, SQL_BEGIN, NULL, sent);
    if (lacks_limit) {
        char timeout[NUMBER_SIZE];
        good = good && send_ahead(link, SQL_SET_ISOLATION, NULL, sent) &&
               send_ahead(link, SQL_LIMIT_TIME, decimal(timeout, link->target->timeout_ms), sent);
    }
    if (guarded && has_savepoint)
        good = good && send_ahead(link, SQL_RELEASE, NULL, sent);
    if (guarded || begins)
        good = good && send_ahead(link, SQL_SAVE, NULL, sent);
    return good;
}

static void forget(void *statement, void *buffer)
{
    const char *name = ((prepared *)statement)->name;
    if (*name)
        sf_buffer_printf(buffer, SQL_FORGET_STATEMENT " %s;", name);
    free(statement);
}

static sf_status make_room(sf_db_link *link, sf_arena *arena, sf_error *error)
{
    sf_buffer sql = { .arena = arena };
    sf_db_statements_trim(&link->statements, SF_DB_STATEMENT_CAP, forget, &sql);
    if (sf_arena_failed(arena))
        return sf_no_memory(error);
    return sql.size ? command(link, sql.data, error) : SF_OK;
}

/* Prepares the call, and settles `types`. After SF_FAILED an open transaction can go on. */
static sf_status describe(sf_db_link *link, const sf_db_call *call, const char *name, Oid *types,
                          sf_error *error)
{
    bool guarded = in_transaction(link);
    int count = (int)call->count;
    PGresult *description = NULL;
    int sent = open_pipeline(link, call->sql, guarded, &(int){ 0 }) &&
               PQsendPrepare(link->connection, name, call->sql, count, types) &&
               PQsendDescribePrepared(link->connection, name);
    sf_status status = sf_postgresql_await(link, sent, SF_WAIT_TRIAL, &description, error);
    if (status == SF_FAILED && guarded)
        SF_TRY(command(link, SQL_UNDO_WRITE, error));
    if (status == SF_OK && PQnparams(description) != count)
        status = sf_fail(error, SF_FAILED, "%d values do not fit the parameters", count);
    for (int i = 0; status == SF_OK && i < count; i++)
        types[i] = PQparamtype(description, i);
    PQclear(description);
    return status;
}

static sf_status prepare(sf_db_link *link, const sf_db_call *call, prepared *statement,
                         sf_error *error)
{
    Oid *types = statement->types;
    if (sf_postgresql_choose_types(call, SF_TYPING_COLUMNS, types)) {
        sf_status status = describe(link, call, "", types, error);
        if (status == SF_OK)
            SF_TRY(sf_postgresql_check_fractions(call, types, error));
        else if (status != SF_FAILED)
            return status;
    }

    sf_postgresql_choose_types(call, SF_TYPING_WIDE, types);
    sf_status status = describe(link, call, statement->name, types, error);
    if (status != SF_FAILED || !sf_postgresql_choose_types(call, SF_TYPING_NARROW, types))
        return status;
    return describe(link, call, statement->name, types, error);
}

/* One statement is prepared anew for each set of types that it is given. NULL on failure. */
static const sf_db_statement *find_prepared(sf_db_link *link, const sf_db_call *call,
                                            sf_arena *arena, sf_error *error)
{
    sf_buffer key = { .arena = arena };
    for (size_t i = 0; i < call->count; i++)
        sf_buffer_add(&key, &(char){ sf_postgresql_class(&call->values[i]) }, 1);
    sf_buffer_add(&key, " ", 1);
    sf_buffer_add_text(&key, call->sql);

    sf_db_statement *entry =
        sf_arena_failed(arena) ? NULL : sf_db_statements_get(&link->statements, key.data);
    if (entry && entry->prepared)
        return entry;

    const char *digest = entry ? sf_sha256(arena, key.data, key.size) : NULL;
    prepared *statement = digest ? calloc(1, sizeof *statement + call->count * sizeof(Oid)) : NULL;
    if (!statement) {
        sf_no_memory(error);
        return NULL;
    }
    entry->prepared = statement;
    if (!link->pooled)
        snprintf(statement->name, sizeof statement->name, "sf_%.40s", digest);
    sf_error cause; /* a trial that fails fills it too */
    if (make_room(link, arena, &cause) == SF_OK && prepare(link, call, statement, &cause) == SF_OK)
        return entry;
    *error = cause;
    sf_postgresql_close(link); /* the entry goes with it */
    return NULL;
}

static bool send_call(sf_db_link *link, const sf_db_call *call, const prepared *statement,
                      const sf_postgresql_parameters *bound)
{
    int count = (int)call->count;
    if (!link->pooled)
        return PQsendQueryPrepared(link->connection, statement->name, count, bound->values,
                                   bound->lengths, bound->formats, 0);
    return PQsendQueryParams(link->connection, call->sql, count, statement->types, bound->values,
                             bound->lengths, bound->formats, 0);
}

/* PostgreSQL puts an alias without quotes in lower case, where SQLite keeps its spelling. */
static void respell_aliases(const sf_db_statement *entry, sf_rows *rows)
{
    for (size_t i = 0; i < rows->width && !sf_arena_failed(rows->arena); i++) {
        const sf_sql_alias *alias = sf_db_statement_alias(entry, rows->names[i]);
        if (alias && !sf_span_equal(alias->name, sf_span_of(rows->names[i])))
            rows->names[i] = sf_arena_copy(rows->arena, alias->name.data, alias->name.size);
    }
}

static sf_status execute(sf_db_link *link, const sf_db_call *call, bool guarded, sf_rows *rows,
                         sf_error *error)
{
    sf_postgresql_parameters bound;
    const sf_db_statement *entry = find_prepared(link, call, rows->arena, error);
    if (!entry)
        return error->status;
    const prepared *statement = entry->prepared;
    SF_TRY(sf_postgresql_bind(rows->arena, call, statement->types, &bound, error));

    int earlier = 0;
    bool alone = !link->pooled && !link->owes_begin && !guarded;
    bool sent = (alone || open_pipeline(link, call->sql, guarded, &earlier)) &&
                send_call(link, call, statement, &bound);
    sf_status status = sf_postgresql_await_rows(link, sent, earlier, rows, error);
    if (status == SF_OK)
        respell_aliases(entry, rows);
    return status;
}

static sf_status run(sf_db_link *link, const sf_db_call *call, sf_rows *rows, sf_error *error)
{
    bool guarded = in_transaction(link) && !sf_sql_only_reads(call->sql);
    sf_db_call adapted = *call;
    adapted.sql = sf_sql_adapt_for_postgresql(rows->arena, call->sql, call->values, call->count);
    sf_status status = execute(link, &adapted, guarded, rows, error);

    if (status == SF_CONFLICT && guarded)
        return command(link, SQL_UNDO_WRITE, error) == SF_OK ? SF_CONFLICT : error->status;
    if (status == SF_FAILED || (status == SF_CONFLICT && in_transaction(link)))
        return sf_fail(error, SF_FAILED, "%s, in: %.200s", error->message, call->sql);
    return status;
}

static sf_status begin(sf_db_link *link, sf_error *error)
{
    (void)error;
    link->owes_begin = true;
    return SF_OK;
}

static sf_status end_with(sf_db_link *link, const char *sql, sf_error *error)
{
    bool empty = link->owes_begin;
    link->owes_begin = false;
    return empty ? SF_OK : command(link, sql, error);
}

static sf_status commit(sf_db_link *link, sf_error *error)
{
    return end_with(link, SQL_COMMIT, error);
}

static void rollback(sf_db_link *link)
{
    end_with(link, SQL_ROLLBACK, NULL);
}

/* SQL_ASCII stores whatever bytes it is given. */
static const char *narrow_encoding(const sf_db_link *link)
{
    const char *name = PQparameterStatus(link->connection, "server_encoding");
    return name && strcmp(name, "UTF8") != 0 && strcmp(name, "SQL_ASCII") != 0 ? name : NULL;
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
    .narrow_encoding = narrow_encoding,
    .make_ledger = SQL_BEGIN_MIGRATION SQL_IF_NO_LEDGER " " SQL_CREATE_LEDGER SQL_END_IF SQL_COMMIT,
    .begin_migration = SQL_BEGIN_MIGRATION,
    .commit_migration = SQL_COMMIT,
};

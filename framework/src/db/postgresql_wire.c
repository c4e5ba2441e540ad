#include "base/clock.h"
#include "base/status.h"
#include "base/waiting.h"
#include "db/postgresql.h"
#include "loaded/pq.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

/* The server gives up on a statement at the timeout. We wait this much longer to hear so. */
enum { GRACE_MS = 1000 };

sf_status sf_postgresql_check_url(const char *url, sf_error *error)
{
    SF_TRY(sf_library_load(&libpq, error));

    /* A raw "@" or "/" in a password makes the rest of it a host or port, which errors quote. */
    const char *rest = strstr(url, "://");
    rest = rest ? rest + 3 : url;
    rest += strcspn(rest, "@/");
    PQconninfoOption *options = *rest && strchr(rest + 1, '@') ? NULL : PQconninfoParse(url, NULL);
    if (!options)
        return sf_fail(error, SF_INVALID,
                       "SF_DATABASE_URL must be postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
                       "with libpq's parameters alone after any \"?\". In a password, write "
                       "\"@\" as %%40, \"/\" as %%2F and \"%%\" as %%25");
    PQconninfoFree(options);
    return SF_OK;
}

static void release(void *prepared, void *unused)
{
    (void)unused;
    free(prepared);
}

void sf_postgresql_close(sf_db_link *link)
{
    sf_db_statements_trim(&link->statements, 0, release, NULL);
    PQfinish(link->connection);
    link->connection = NULL;
    link->owes_begin = false;
}

/* Closes the link. After its first line, libpq's message only guesses at causes. */
static sf_status lose(sf_db_link *link, const char *cause, sf_error *error)
{
    sf_fail(error, SF_UNAVAILABLE, "cannot use PostgreSQL: %.*s", (int)strcspn(cause, "\n"), cause);
    sf_postgresql_close(link);
    return SF_UNAVAILABLE;
}

static void ignore_notice(void *data, const char *message)
{
    (void)data;
    (void)message;
}

sf_status sf_postgresql_connect(sf_db_link *link, sf_error *error)
{
    char seconds[16];
    snprintf(seconds, sizeof seconds, "%d", (link->target->timeout_ms + 999) / 1000);

    /* The URL overrides what comes before it, and not what follows. */
    PGconn *connection = PQconnectdbParams(
        SF_NAMES("connect_timeout", "fallback_application_name", "dbname", "client_encoding"),
        SF_NAMES(seconds, "steadfast", link->target->address, "UTF8"), true);
    if (!connection)
        return sf_no_memory(error);
    link->connection = connection;
    if (PQstatus(connection) != CONNECTION_OK || PQsetnonblocking(connection, true) != 0)
        return lose(link, PQerrorMessage(connection), error);
    PQsetNoticeProcessor(connection, ignore_notice, NULL);
    return SF_OK;
}

bool sf_postgresql_alive(const sf_db_link *link)
{
    struct pollfd socket = { .fd = PQsocket(link->connection), .events = POLLIN };
    return PQstatus(link->connection) == CONNECTION_OK && poll(&socket, 1, 0) == 0;
}

/* Sends and receives until a result is ready. Returns what went wrong, or NULL. */
static const char *exchange(PGconn *connection, int64_t deadline)
{
    for (;;) {
        int unsent = PQflush(connection);
        if (unsent < 0)
            return PQerrorMessage(connection);
        if (!PQisBusy(connection))
            return NULL;

        int64_t left = deadline - sf_clock_monotonic(NULL);
        struct pollfd socket = { .fd = PQsocket(connection),
                                 .events = unsent ? POLLIN | POLLOUT : POLLIN };
        sf_thread_will_wait();
        int ready = poll(&socket, 1, !deadline ? -1 : left > 0 ? (int)left : 0);
        if (ready == 0 || (ready < 0 && errno != EINTR))
            return "the server did not answer in time";
        if (!PQconsumeInput(connection))
            return PQerrorMessage(connection);
    }
}

/* The cure for a failure of SQL that SQLite would have taken, or "". */
static const char *cure_for(const char *state, const char *cause)
{
    if (strcmp(state, "42P18") == 0 || strcmp(state, "42P08") == 0)
        return " (give the parameter one type, as in CAST($1 AS TEXT))";
    if ((strcmp(state, "42883") == 0 || strcmp(state, "42804") == 0) && strstr(cause, "boolean"))
        return " (a condition is no number here: write flag = 1, or CASE WHEN test THEN 1 ELSE 0 END)";
    return "";
}

static sf_status judge(const PGresult *result, sf_error *error)
{
    /* The classes of SQLSTATE that pass: connection, read-only, deadlock, resources, shutdown... */
    static const char *const passing[] = { "08", "25006", "40", "53", "55P03", "57", "58", "XX" };
    if (PQresultStatus(result) == PGRES_COMMAND_OK || PQresultStatus(result) == PGRES_TUPLES_OK ||
        PQresultStatus(result) == PGRES_EMPTY_QUERY)
        return SF_OK;

    /* Only the primary message: the detail quotes the row's values. */
    const char *cause = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    if (!cause || !state)
        return sf_fail(
            error, PQresultStatus(result) == PGRES_FATAL_ERROR ? SF_UNAVAILABLE : SF_FAILED,
            "PostgreSQL gave no usable answer (%s)", PQresStatus(PQresultStatus(result)));
    sf_status status = strncmp(state, "23", 2) == 0 ? SF_CONFLICT : SF_FAILED;
    for (size_t i = 0; i < sizeof passing / sizeof *passing; i++)
        if (strncmp(state, passing[i], strlen(passing[i])) == 0)
            status = SF_UNAVAILABLE;
    return sf_fail(error, status, "PostgreSQL: %s%s", cause, cure_for(state, cause));
}

/*
 * Takes the next result that says something, or NULL after the last. In a pipeline, libpq also
 * gives a NULL after each statement and a placeholder for each that an error has cancelled.
 */
static const char *next_result(PGconn *connection, int64_t deadline, bool by_row, PGresult **next)
{
    for (int gaps = 0; gaps < 2;) {
        /* This takes effect only just before a statement's first result, and else does nothing. */
        if (by_row)
            PQsetSingleRowMode(connection);
        const char *trouble = exchange(connection, deadline);
        *next = trouble ? NULL : PQgetResult(connection);
        if (trouble || PQpipelineStatus(connection) == PQ_PIPELINE_OFF)
            return trouble;

        ExecStatusType kind = PQresultStatus(*next);
        if (*next && kind != PGRES_PIPELINE_SYNC && kind != PGRES_PIPELINE_ABORTED)
            return NULL;
        gaps = *next ? 0 : gaps + 1;
        PQclear(*next);
        *next = NULL;
        if (kind == PGRES_PIPELINE_SYNC)
            return PQexitPipelineMode(connection) ? NULL : PQerrorMessage(connection);
    }
    return "the server's answer ended early";
}

typedef struct row_sink {
    sf_rows *rows; /* NULL to leave the rows in the result */
    int earlier;   /* statements that are still to answer before the query */
} row_sink;

static sf_status await(sf_db_link *link, int sent, sf_postgresql_wait wait, row_sink sink,
                       PGresult **result, sf_error *error)
{
    PGconn *connection = link->connection;
    int64_t deadline = wait == SF_WAIT_PATIENT
                           ? 0
                           : sf_clock_monotonic(NULL) + link->target->timeout_ms + GRACE_MS;
    if (sent && PQpipelineStatus(connection) != PQ_PIPELINE_OFF)
        sent = PQpipelineSync(connection);
    const char *trouble = sent ? NULL : PQerrorMessage(connection);
    sf_status status = SF_OK;
    PGresult *last = NULL, *next = NULL;
    bool usable = true;

    while (usable && !trouble &&
           !(trouble = next_result(connection, deadline, sink.rows && !sink.earlier, &next)) &&
           next) {
        if (sink.rows && PQresultStatus(next) == PGRES_SINGLE_TUPLE) {
            if (!sf_rows_is_full(sink.rows) && !sf_arena_failed(sink.rows->arena))
                sf_postgresql_read(next, sink.rows);
            PQclear(next);
            continue;
        }
        sink.earlier -= sink.earlier > 0;
        PQclear(last);
        last = next;
        status = judge(last, error);
        usable = status == SF_OK || status == SF_CONFLICT ||
                 (status == SF_FAILED && wait == SF_WAIT_TRIAL);
    }

    /* A fresh connection also mends statements that another instance's migration has outdated. */
    if (trouble)
        status = lose(link, trouble, error);
    else if (!usable)
        sf_postgresql_close(link);
    if ((status == SF_OK || status == SF_CONFLICT) && result)
        *result = last;
    else
        PQclear(last);
    return status;
}

sf_status sf_postgresql_await(sf_db_link *link, int sent, sf_postgresql_wait wait,
                              PGresult **result, sf_error *error)
{
    return await(link, sent, wait, (row_sink){ 0 }, result, error);
}

sf_status sf_postgresql_await_rows(sf_db_link *link, int sent, int earlier, sf_rows *rows,
                                   sf_error *error)
{
    PGresult *last = NULL;
    sf_status status =
        await(link, sent, SF_WAIT_BOUNDED, (row_sink){ rows, earlier }, &last, error);
    if (last)
        sf_postgresql_read(last, rows);
    PQclear(last);
    return status;
}

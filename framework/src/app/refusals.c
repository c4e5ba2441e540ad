/*
 * Keeps each process's counts of refusals in the app's database for an hour. There a command can
 * read them, whichever store the limits use.
 */
#include "app/app.h"

#include "refusals.sql.h"

#include <stdlib.h>

enum { MINUTE_MS = 60000, KEPT_EACH_MINUTE = 200, SHOWN = 50 };

/* Processes write their rows in one order, so that no two wait for each other's locks. */
static int compare(const void *a, const void *b)
{
    const sf_refused *left = a, *right = b;
    int order = strcmp(left->prefix, right->prefix);
    return order ? order : strcmp(left->client, right->client);
}

sf_status sf_refusals_store(const sf_task *task, sf_error *error)
{
    sf_app *app = task->app;
    int64_t minute = sf_app_now(app) / MINUTE_MS;
    sf_refused taken[SF_REFUSALS_KEPT];
    size_t count = sf_refusals_take(app->site.refusals, taken);
    if (count) {
        qsort(taken, count, sizeof *taken, compare);
        sf_db_begin(task->db);
        for (const sf_refused *each = taken; each < taken + count; each++)
            sf_db_query(task->db, SQL_ADD_REFUSALS, minute, each->prefix, each->client,
                        each->count);
        sf_db_commit(task->db);
    }

    /* An app that refuses nobody never writes. */
    if (minute != app->refusals_trimmed_at &&
        sf_rows_count(sf_db_query(task->db, SQL_ANY_REFUSALS)))
        sf_db_query(task->db, SQL_TRIM_REFUSALS, minute - SF_REFUSAL_MINUTES - 1, minute,
                    KEPT_EACH_MINUTE);
    app->refusals_trimmed_at = minute;
    return sf_db_status(task->db, error);
}

sf_rows *sf_top_refusals(const sf_task *task, int64_t minutes)
{
    if (minutes < 1 || minutes > SF_REFUSAL_MINUTES)
        minutes = SF_REFUSAL_MINUTES;
    /* The current minute has only begun, so it comes on top. */
    return sf_db_query(task->db, SQL_TOP_REFUSALS, sf_app_now(task->app) / MINUTE_MS - minutes - 1,
                       SHOWN);
}

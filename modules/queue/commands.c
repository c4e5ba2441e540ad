/* What an operator does with the queue. */
#include "queue.sql.h"
#include "state.h"

#include <stdio.h>
#include <string.h>

enum { MOST_LISTED = 1000 };

static sf_status list(const sf_task *task, sf_error *error)
{
    const sf_rows *jobs = sf_db_query(task->db, SQL_LIST, sf_app_now(task->app),
                                      task->argc ? task->argv[0] : "", MOST_LISTED + 1);
    if (sf_rows_count(jobs))
        puts("id\tjob\tstate\tpriority\tattempts\tdue\tpayload\tlast failure");
    for (size_t i = 0; i < sf_rows_count(jobs) && i < MOST_LISTED; i++) {
        for (const char *const *column = SF_NAMES("id", "name", "state", "priority", "attempts");
             *column; column++)
            printf("%s\t", sf_rows_text(jobs, i, *column));
        int64_t due_at = sf_rows_int(jobs, i, "due_at");
        const char *due = due_at ? sf_time_text(task->arena, due_at) : NULL;
        const char *cause = sf_rows_text(jobs, i, "cause");
        printf("%s\t%s\t%s\n", due ? sf_arena_printf(task->arena, "%.19sZ", due) : "-",
               sf_rows_text(jobs, i, "payload"), cause ? cause : "-");
    }
    if (sf_rows_count(jobs) > MOST_LISTED)
        fprintf(stderr, "These are the oldest %d. There are more.\n", MOST_LISTED);
    return sf_db_status(task->db, error);
}

static bool is_id(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

static sf_status tell(const sf_task *task, const sf_rows *rows, const char *done, sf_error *error)
{
    size_t count = sf_rows_changed(rows);
    const char *given = task->argv[0];
    if (!count)
        return is_id(given)
                   ? sf_fail(error, SF_NOT_FOUND, "job %s does not exist, or is running", given)
                   : sf_fail(error, SF_NOT_FOUND, "no job named \"%s\" has failed", given);
    printf("%s %zu job%s.\n", done, count, count == 1 ? "" : "s");
    return SF_OK;
}

static sf_status retry(const sf_task *task, sf_error *error)
{
    const char *sql = is_id(task->argv[0]) ? SQL_RETRY_ONE : SQL_RETRY_FAILED;
    return tell(task, sf_db_query(task->db, sql, task->argv[0], sf_app_now(task->app)),
                "Will retry", error);
}

static sf_status drop(const sf_task *task, sf_error *error)
{
    const char *sql = is_id(task->argv[0]) ? SQL_DROP_ONE : SQL_DROP_FAILED;
    return tell(task, sf_db_query(task->db, sql, task->argv[0]), "Dropped", error);
}

const sf_command sf_queue_commands[] = {
    { "queue list", "[STATE | JOB]", "List the queue's jobs, such as those that have `failed`", 0,
      1, list },
    { "queue retry", "ID | JOB", "Run one job now, or all failed ones of a name", 1, 1, retry },
    { "queue drop", "ID | JOB", "Delete one job, or all failed ones of a name", 1, 1, drop },
    { 0 },
};

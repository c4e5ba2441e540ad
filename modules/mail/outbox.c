/* The queue: which message is tried when, and by which process. */
#include "mailer.h"
#include "outbox.sql.h"

#include <inttypes.h>

enum {
    BATCH = 20,
    LEASE_MS = 15 * 1000, /* how long a message waits for a process that died while sending it */
    FIRST_RETRY_MS = 2 * 1000,
    LAST_RETRY_MS = 5 * 60 * 1000,
    DEFERRAL_MS = 5 * 24 * 3600 * 1000 /* how long a server that is up may put one message off */
};

static void wake(void *app)
{
    sf_app_wake(app, SF_MAIL_JOB);
}

static sf_status queue(sf_app *app, sf_db *db, sf_arena *arena, const sf_mail *mail,
                       sf_error *error)
{
    const char *sealed;
    sf_status status = sf_mail_seal(app, arena, mail, &sealed, error);
    if (status != SF_OK)
        return status;
    sf_db_query(db, SQL_QUEUE, sealed, sf_app_now(app));
    sf_db_after_commit(db, wake, app);
    return sf_db_status(db, error);
}

sf_status sf_mail_send(sf_app *app, sf_db *db, const sf_mail *mail, sf_error *error)
{
    if (!sf_app_state(app, &sf_mail_module))
        return sf_fail(error, SF_INVALID, "add sf_mail_module to the app's modules to send mail");
    sf_arena *arena = sf_arena_new();
    if (!arena)
        return sf_fail(error, SF_NO_MEMORY, "out of memory");
    sf_status status = queue(app, db, arena, mail, error);
    sf_arena_free(arena);
    return status;
}

/* Whether the row was still this attempt's to move. */
static bool set_due(const sf_mail_attempt *attempt, const char *sql, int64_t delay_ms)
{
    int64_t due = sf_app_now(attempt->task->app) + delay_ms;
    return sf_rows_changed(
        sf_db_query(attempt->task->db, sql, attempt->letter.number, attempt->count, due));
}

static bool keep_claim(sf_mail_attempt *attempt)
{
    int64_t now = sf_app_now(attempt->task->app);
    if (now - attempt->lease_at >= LEASE_MS / 3) {
        attempt->lease_at = now;
        if (!set_due(attempt, SQL_POSTPONE, LEASE_MS))
            return false;
    }
    return !sf_app_stopping(attempt->task->app);
}

static void settle(const sf_mail_attempt *attempt, sf_mail_outcome outcome)
{
    sf_app *app = attempt->task->app;
    int64_t number = attempt->letter.number;
    bool stale = sf_app_now(app) - attempt->letter.queued_at > DEFERRAL_MS;

    if (outcome == SF_MAIL_STALLED || (outcome == SF_MAIL_DEFERRED && !stale)) {
        int64_t delay = FIRST_RETRY_MS;
        for (int64_t i = 1; i < attempt->count && delay < LAST_RETRY_MS; i++)
            delay = 2 * delay < LAST_RETRY_MS ? 2 * delay : LAST_RETRY_MS;
        set_due(attempt, SQL_POSTPONE, delay);
        sf_app_log(app, SF_LOG_WARN, "mail %" PRId64 " will be tried again in %" PRId64 " s: %s",
                   number, delay / 1000, attempt->cause.message);
        return;
    }
    sf_db_query(attempt->task->db, SQL_REMOVE, number);
    if (outcome != SF_MAIL_SENT)
        sf_app_log(app, SF_LOG_ERROR, "mail %" PRId64 " was given up: %s", number,
                   attempt->cause.message);
}

sf_status sf_mail_deliver(const sf_task *task, sf_error *error)
{
    sf_rows *due = sf_db_query(task->db, SQL_LIST_DUE, sf_app_now(task->app), (int)BATCH);
    sf_mail_outcome outcome = SF_MAIL_SENT;

    for (size_t i = 0; i < sf_rows_count(due) && outcome != SF_MAIL_STALLED; i++) {
        sf_mail_attempt attempt = {
            .task = task,
            .mailer = sf_app_state(task->app, &sf_mail_module),
            .letter = { .number = sf_rows_int(due, i, "id"),
                        .queued_at = sf_rows_int(due, i, "queued_at") },
            .count = sf_rows_int(due, i, "attempts") + 1,
            .keep_trying = keep_claim,
            .lease_at = sf_app_now(task->app),
        };
        if (sf_app_stopping(task->app) || !set_due(&attempt, SQL_CLAIM, LEASE_MS))
            continue;
        outcome = sf_mail_hand_over(&attempt, sf_rows_text(due, i, "message"));
        settle(&attempt, outcome);
    }

    sf_status status = sf_db_status(task->db, error);
    if (status == SF_OK && outcome != SF_MAIL_STALLED && sf_rows_count(due) == BATCH)
        wake(task->app);
    return status;
}

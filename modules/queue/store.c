/* A job's life in the table: it is added, run, and then removed, postponed or kept. */
#include "queue.sql.h"
#include "state.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_OWNER = 255, MOST_CRASHES = 5, DAYS_KEPT = 30 };

void sf_queue_signal(sf_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->woken = true;
    pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

/* Has the dispatcher of this sf_queue look for work soon. */
static void wake(void *state)
{
    sf_queue *queue = state;
    sf_queue_signal(queue);
    sf_app_wake(queue->app, SF_QUEUE_DISPATCHER);
}

/* What could not be read back is refused here, where the caller can still be named. */
static const char *payload_text(sf_arena *arena, sf_data payload, sf_error *error)
{
    const char *text = sf_json_text(arena, payload);
    sf_fail(error, SF_INVALID, "it holds what JSON cannot, or memory ran out");
    return *text && sf_json_parse(arena, text, strlen(text), error) ? text : NULL;
}

/* Returns what is wrong with the call, or NULL. */
static const char *check(const sf_queue *queue, const sf_queue_job *job, sf_queue_options options,
                         int64_t *delay_ms)
{
    const sf_queue_kind *kind = queue ? queue->kinds : NULL;
    while (kind && kind->job != job)
        kind = kind->next;
    if (!kind)
        return "is in no module's .queue";
    if (options.priority < -SF_QUEUE_TOP_PRIORITY || options.priority > SF_QUEUE_TOP_PRIORITY)
        return "needs a .priority from -10 to 10";
    if (options.after && options.at)
        return "was given both .after and .at";
    if (options.after && sf_duration_parse(options.after, delay_ms, NULL) != SF_OK)
        return "needs a duration such as \"10m\" in .after";
    if (options.owner && (!*options.owner || strlen(options.owner) > LONGEST_OWNER))
        return "needs 1 to 255 bytes in .owner";
    return NULL;
}

/* 60 bits of a digest, so that nobody can choose a text with another's number. 0 for NULL. */
static int64_t number_of(sf_arena *arena, const char *text)
{
    const char *digest = text ? sf_sha256(arena, text, strlen(text)) : NULL;
    return digest ? strtoll(sf_arena_printf(arena, "%.15s", digest), NULL, 16) : 0;
}

/* Whose turns the job uses. NULL for the app's own. */
static const char *lane_of(const sf_db *db, sf_queue_options options)
{
    const char *user = sf_db_user_id(db);
    return options.owner ? options.owner : user ? user : options.destination;
}

sf_status sf_queue_add_with(sf_app *app, sf_db *db, const sf_queue_job *job, sf_data payload,
                            sf_queue_options options)
{
    if (sf_db_status(db, NULL) != SF_OK)
        return sf_db_status(db, NULL);
    sf_queue *queue = sf_app_state(app, &sf_queue_module);
    int64_t now = sf_app_now(app), delay_ms = 0;
    const char *fault = check(queue, job, options, &delay_ms);
    if (fault) {
        sf_mistake(sf_db_arena(db), "job \"%s\" %s", job && job->name ? job->name : "", fault);
        return sf_db_status(db, NULL);
    }

    /* An arena of its own, so that a task which adds many jobs does not hold all their payloads. */
    sf_error cause = { .status = SF_NO_MEMORY, .message = "out of memory" };
    sf_arena *arena = sf_arena_new();
    const char *text = arena ? payload_text(arena, payload, &cause) : NULL;
    int64_t due_at = options.at > now ? options.at : now + delay_ms;
    bool in_line = due_at == now && !job->polled;
    int64_t lane = text ? number_of(arena, lane_of(db, options)) : 0;
    int64_t destination = text ? number_of(arena, options.destination) : 0;
    if (text && !sf_arena_failed(arena))
        sf_db_query(db, SQL_ADD, job->name, text, options.priority, now, due_at, in_line ? -1 : 0,
                    options.owner, lane, destination);
    else
        sf_mistake(sf_db_arena(db), "the payload of job \"%s\" cannot be stored: %s", job->name,
                   text ? "out of memory" : cause.message);
    sf_arena_free(arena);
    if (in_line)
        sf_db_after_commit(db, wake, queue);
    return sf_db_status(db, NULL);
}

sf_status sf_queue_add(sf_app *app, sf_db *db, const sf_queue_job *job, sf_data payload)
{
    return sf_queue_add_with(app, db, job, payload, (sf_queue_options){ 0 });
}

sf_status sf_queue_drop_owned(sf_db *db, const char *owner)
{
    sf_db_query(db, SQL_DROP_OWNED, owner);
    return sf_db_status(db, NULL);
}

sf_status sf_queue_sweep(const sf_task *task, sf_error *error)
{
    int64_t now = sf_app_now(task->app);
    size_t changed = sf_rows_changed(sf_db_query(task->db, SQL_DATE_FAILED, now, SF_QUEUE_BATCH));
    changed += sf_rows_changed(sf_db_query(
        task->db, SQL_SWEEP_FAILED, sf_app_cutoff(task->app, (int64_t)DAYS_KEPT * SF_QUEUE_DAY_MS),
        SF_QUEUE_BATCH));
    sf_db_query(task->db, SQL_SWEEP_WAITS, now);
    if (changed >= SF_QUEUE_BATCH)
        sf_app_wake(task->app, SF_QUEUE_SWEEP);
    return sf_db_status(task->db, error);
}

int64_t sf_queue_latest_day(const sf_queue *queue, const sf_queue_kind *kind)
{
    int64_t now = sf_app_now(queue->app);
    return now - (now + SF_QUEUE_DAY_MS - kind->time_of_day_ms) % SF_QUEUE_DAY_MS;
}

void sf_queue_add_daily(const sf_task *task, sf_queue *queue)
{
    for (sf_queue_kind *kind = queue->kinds; kind; kind = kind->next) {
        int64_t day = sf_queue_latest_day(queue, kind);
        if (!kind->job->daily || day == kind->day_seen)
            continue;
        const char *time = sf_time_text(task->arena, day);
        const char *date = sf_arena_printf(task->arena, "%.10s", time ? time : "");
        sf_db_begin(task->db);
        if (sf_rows_changed(sf_db_query(task->db, SQL_NEXT_DAY, kind->job->name, day,
                                        day + INT64_C(2) * SF_QUEUE_DAY_MS)))
            sf_queue_add(task->app, task->db, kind->job, SF_JSON("date", date));
        if (sf_db_commit(task->db) == SF_OK)
            kind->day_seen = day;
    }
}

bool sf_attempt_cancelled(const sf_attempt *attempt)
{
    const sf_queue_claim *claim = (const sf_queue_claim *)attempt;
    return claim->lost || sf_app_stopping(claim->queue->app);
}

void sf_attempt_pause_others(const sf_attempt *attempt)
{
    ((sf_queue_claim *)attempt)->pause_others = true;
}

typedef struct outcome {
    sf_queue_claim *claim;
    sf_status status;
    sf_error cause;
} outcome;

static sf_status run(const sf_task *task, void *data, sf_error *error)
{
    sf_queue_claim *claim = data;
    const sf_queue_job *job = claim->kind->job;
    /* Otherwise a job that crashes the app would do so for ever. */
    if (claim->attempt.number > claim->kind->attempts || claim->crashes >= MOST_CRASHES)
        return sf_fail(error, SF_FAILED, "its last attempt never ended; its process may have died");
    claim->attempt.payload =
        sf_json_parse(task->arena, claim->payload, strlen(claim->payload), error);
    if (!claim->attempt.payload)
        return error->status;
    if (!job->transaction)
        return job->run(task, &claim->attempt, error);

    sf_db_begin(task->db);
    sf_status status = job->run(task, &claim->attempt, error);
    if (status != SF_OK)
        return status;
    if (!sf_db_in_transaction(task->db))
        sf_mistake(task->arena, "a job with .transaction must not commit or roll back");
    if (!sf_rows_changed(sf_db_query(task->db, SQL_FINISH, claim->attempt.id, claim->number)))
        return sf_fail(error, SF_CONFLICT, "its changes were rolled back");
    return sf_db_commit(task->db);
}

static int64_t retry_delay(const sf_queue_kind *kind, int64_t failures)
{
    int64_t delay = kind->first_retry_ms;
    while (--failures > 0 && delay < kind->longest_retry_ms)
        delay *= 2;
    return delay < kind->longest_retry_ms ? delay : kind->longest_retry_ms;
}

/* A message may quote any bytes, or be cut inside a character, and the table holds only UTF-8. */
static void make_printable(sf_arena *arena, char *text)
{
    bool valid = sf_text_trim(arena, text);
    for (unsigned char *byte = (unsigned char *)text; *byte; byte++)
        if (*byte < ' ' || *byte == 127 || (*byte > 127 && !valid))
            *byte = '?';
}

static sf_status settle(const sf_task *task, void *data, sf_error *error)
{
    outcome *end = data;
    const sf_queue_claim *claim = end->claim;
    const sf_queue_kind *kind = claim->kind;
    int64_t id = claim->attempt.id;
    if (end->status == SF_OK) {
        sf_db_query(task->db, SQL_FINISH, id, claim->number);
        return sf_db_status(task->db, error);
    }

    char *cause = end->cause.message;
    make_printable(task->arena, cause);
    bool stopping = sf_app_stopping(task->app);
    int64_t failures = claim->attempt.number - stopping;
    bool hopeless = end->status == SF_INVALID && kind->attempts != INT64_MAX;
    bool keep =
        !stopping && (hopeless || failures >= kind->attempts || claim->crashes >= MOST_CRASHES);
    int64_t now = sf_app_now(task->app), asked = end->cause.retryAfter * INT64_C(1000);
    asked = asked < SF_QUEUE_DAY_MS ? asked : SF_QUEUE_DAY_MS;
    if (asked > 0 && claim->destination)
        sf_db_query(task->db, SQL_ADD_WAIT, claim->lane, claim->destination, now + asked);
    int64_t delay = stopping ? 0 : retry_delay(kind, failures);
    delay = delay > asked ? delay : asked;
    const sf_rows *row =
        keep ? sf_db_query(task->db, SQL_KEEP, id, claim->number, failures, cause, now)
             : sf_db_query(task->db, SQL_POSTPONE, id, claim->number, failures, cause, now + delay);
    const char *fate =
        sf_db_status(task->db, NULL) ? "failed"
        : !sf_rows_changed(row)      ? "was dropped, or has passed to another process"
        : keep                       ? "failed and is kept for an operator"
               : sf_arena_printf(task->arena, "will be tried again in %" PRId64 " s", delay / 1000);
    sf_app_log(task->app, keep ? SF_LOG_ERROR : SF_LOG_WARN, "job %s %" PRId64 " %s: %s",
               kind->job->name, id, fate, cause);
    return sf_db_status(task->db, error);
}

/* The ending is stored by a second task, since a failure sticks to the handle of the first. */
void sf_queue_perform(sf_queue_claim *claim)
{
    sf_app *app = claim->queue->app;
    const sf_queue_job *job = claim->kind->job;
    outcome end = { .claim = claim };
    end.status = sf_app_run_task(app, job->name, run, claim, &end.cause);
    if (end.status == SF_OK && job->transaction)
        return;

    sf_error error;
    if (sf_app_run_task(app, job->name, settle, &end, &error) != SF_OK)
        sf_app_log(app, SF_LOG_ERROR,
                   "job %s %" PRId64 " will run again, since its ending was not stored: %s",
                   job->name, claim->attempt.id, error.message);
}

/* Reads the settings and the declared jobs, and reports the figures. */
#include "queue.sql.h"
#include "state.h"

#include <string.h>
#include <time.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum { DEFAULT_ATTEMPTS = 20, MOST_WORKERS = 256 };

extern const sf_file sf_queue_files[];

static bool read_delay(const char *text, const char *fallback, int64_t *ms)
{
    return sf_duration_parse(text ? text : fallback, ms, NULL) == SF_OK && *ms > 0;
}

static bool read_time_of_day(const char *text, int64_t *ms)
{
    struct tm time = { 0 };
    const char *rest = strptime(text, "%H:%M", &time);
    *ms = (time.tm_hour * 60 + time.tm_min) * INT64_C(60000);
    return rest && !*rest;
}

/* Returns what is wrong with the job, or NULL. */
static const char *read_job(const sf_queue_job *job, sf_queue_kind *kind)
{
    kind->job = job;
    kind->attempts = job->attempts < 0 ? INT64_MAX
                     : job->attempts   ? job->attempts
                                       : DEFAULT_ATTEMPTS;
    if (!job->name || !strspn(job->name, LETTERS) ||
        job->name[strspn(job->name, LETTERS "0123456789-_.")])
        return "needs a .name of a letter and then letters, digits, \"-\", \"_\" or \".\"";
    if (!job->run)
        return "needs a function in .run";
    if (job->daily && !read_time_of_day(job->daily, &kind->time_of_day_ms))
        return "needs a time in UTC such as \"03:30\" in .daily";
    if (job->attempts < -1)
        return "needs a count in .attempts, or -1 for no end";
    if (job->workers < 0 || job->workers > MOST_WORKERS)
        return "can have 0 to 256 .workers";
    if (!read_delay(job->firstRetry, "2s", &kind->first_retry_ms))
        return "needs a duration such as \"10s\" in .firstRetry";
    if (!read_delay(job->longestRetry, "1h", &kind->longest_retry_ms))
        return "needs a duration such as \"10m\" in .longestRetry";
    if (kind->longest_retry_ms < kind->first_retry_ms)
        return "needs a .longestRetry that is no shorter than its .firstRetry";
    return NULL;
}

static sf_status declare(sf_queue *queue, const sf_module *module, const sf_queue_job *job,
                         sf_error *error)
{
    sf_queue_kind *kind = sf_arena_alloc(sf_app_arena(queue->app), sizeof *kind);
    if (!kind)
        return sf_fail(error, SF_NO_MEMORY, "out of memory");
    const char *fault = read_job(job, kind);
    for (const sf_queue_kind *other = queue->kinds; other && !fault; other = other->next)
        if (strcmp(other->job->name, job->name) == 0)
            fault = "is declared twice";
    if (fault)
        return sf_fail(error, SF_INVALID, "module %s: job \"%s\" %s", module->name,
                       job->name ? job->name : "", fault);
    kind->pool = job->workers ? sf_arena_alloc(sf_app_arena(queue->app), sizeof *kind->pool)
                              : &queue->shared;
    if (!kind->pool)
        return sf_fail(error, SF_NO_MEMORY, "out of memory");
    if (job->workers)
        kind->pool->workers = job->workers;
    kind->next = queue->kinds;
    queue->kinds = kind;
    return SF_OK;
}

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    sf_queue *queue = state;
    sf_settings *settings = sf_app_settings(app);
    *queue = (sf_queue){
        .app = app,
        .shared.workers = (int)sf_setting_int(settings, "SF_QUEUE_WORKERS", 4, 0, MOST_WORKERS),
        .lease_ms = sf_setting_duration(settings, "SF_QUEUE_LEASE", 15000, 2000),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&queue->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);

    sf_status status = sf_duration_parse(SF_QUEUE_TICK, &queue->tick_ms, error);
    for (const sf_module *const *module = sf_app_modules(app); *module; module++)
        for (const sf_queue_job *const *job = (*module)->queue.jobs; job && *job && !status; job++)
            status = declare(queue, *module, *job, error);
    return status;
}

/* A daily job that is new has missed nothing, so its first run is at its next time of day. */
static sf_status start(const sf_task *task, void *state, sf_error *error)
{
    const sf_queue *queue = state;
    for (const sf_queue_kind *kind = queue->kinds; kind; kind = kind->next)
        if (kind->job->daily)
            sf_db_query(task->db, SQL_FIRST_DAY, kind->job->name, sf_queue_latest_day(queue, kind));
    return sf_db_status(task->db, error);
}

static sf_status count_jobs(const sf_task *task, void *metrics, sf_error *error)
{
    int64_t now = sf_app_now(task->app);
    const sf_rows *counts = sf_db_query(task->db, SQL_FIGURES, now);
    if (!sf_rows_count(counts))
        return sf_db_status(task->db, error);

    int64_t waiting = sf_rows_int(counts, 0, "waiting");
    int64_t age = waiting ? now - sf_rows_int(counts, 0, "oldest") : 0;
    sf_metrics_gauge(metrics, "sf_queue_waiting", "Jobs that are due and not running.", waiting);
    sf_metrics_gauge(metrics, "sf_queue_oldest_seconds",
                     "How long the oldest waiting job has been due.", age > 0 ? age / 1000 : 0);
    sf_metrics_gauge(metrics, "sf_queue_scheduled", "Jobs and retries that are due later.",
                     sf_rows_int(counts, 0, "scheduled"));
    sf_metrics_gauge(metrics, "sf_queue_running", "Jobs that are running, in all processes.",
                     sf_rows_int(counts, 0, "running"));
    sf_metrics_gauge(metrics, "sf_queue_failed", "Jobs that are kept for an operator.",
                     sf_rows_int(counts, 0, "failed"));
    return SF_OK;
}

static void report(sf_metrics *metrics, void *state)
{
    const sf_queue *queue = state;
    sf_error error;
    if (sf_app_run_task(queue->app, SF_QUEUE_DISPATCHER, count_jobs, metrics, &error) != SF_OK)
        sf_app_log(queue->app, SF_LOG_WARN, "the metrics lack the queue: %s", error.message);
}

const sf_module sf_queue_module = {
    .name = "steadfast-queue",
    .files = sf_queue_files,
    .commands = sf_queue_commands,
    .jobs = (const sf_job[]){ { SF_QUEUE_DISPATCHER, SF_QUEUE_TICK, sf_queue_dispatch },
                              { SF_QUEUE_SWEEP, "1h", sf_queue_sweep },
                              { 0 } },
    .stateSize = sizeof(sf_queue),
    .configure = configure,
    .start = start,
    .metrics = report,
    .replaceable = true,
};

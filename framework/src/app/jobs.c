#include "app/app.h"

#include "base/clock.h"
#include "base/waiting.h"

#include <pthread.h>
#include <time.h>

/* How long due jobs wait for a runner that is busy, before the timer starts another. */
enum { PATIENCE_MS = 10 };

typedef struct runner {
    sf_jobs *jobs;
    pthread_t thread;
    enum { UNUSED, AT_WORK, ENDED } state;
} runner;

typedef struct entry {
    struct entry *next;
    const sf_job *job;
    int64_t period_ms;
    int64_t next_period; /* when it begins */
    uint64_t ticket;     /* 0 unless the job is due; the lowest goes first */
    bool running;
    sf_error failure; /* of its last run */
    runner spare;     /* for any job; there are never more runners at work than jobs */
} entry;

struct sf_jobs {
    sf_app *app;
    entry *entries;
    pthread_t timer;
    bool has_timer;
    atomic_bool started;
    pthread_mutex_t lock; /* guards all below, and what changes in entries and runners */
    pthread_cond_t changed;
    uint64_t tickets;
    int64_t relief_at; /* when a due job gets a new runner */
    bool stopped;
};

static sf_status add(sf_jobs *jobs, const sf_job *job, sf_error *error)
{
    int64_t period_ms = 0;
    if (!job->run || sf_duration_parse(job->every, &period_ms, NULL) != SF_OK || period_ms == 0)
        return sf_fail(error, SF_INVALID,
                       "job %s needs a function, and a period such as \"10m\" in .every",
                       job->name);

    entry **end = &jobs->entries;
    while (*end)
        end = &(*end)->next;
    *end = sf_arena_alloc(jobs->app->arena, sizeof **end);
    if (!*end)
        return sf_no_memory(error);
    **end = (entry){ .job = job, .period_ms = period_ms, .spare.jobs = jobs };
    return SF_OK;
}

sf_jobs *sf_jobs_new(sf_app *app, sf_error *error)
{
    sf_jobs *jobs = sf_arena_alloc(app->arena, sizeof *jobs);
    if (!jobs) {
        sf_no_memory(error);
        return NULL;
    }
    *jobs = (sf_jobs){ .app = app, .lock = PTHREAD_MUTEX_INITIALIZER };
    sf_condition_init(&jobs->changed);
    for (const sf_module **module = app->site.modules; *module; module++)
        for (const sf_job *job = (*module)->jobs; job && job->name; job++)
            if (add(jobs, job, error) != SF_OK)
                return NULL;
    return jobs;
}

static sf_status call(const sf_task *task, void *each, sf_error *error)
{
    return ((entry *)each)->job->run(task, error);
}

static sf_status run(const sf_jobs *jobs, entry *each, sf_error *error)
{
    return sf_app_run_task(jobs->app, each->job->name, call, each, error);
}

static void make_due(sf_jobs *jobs, entry *each)
{
    if (!each->ticket)
        each->ticket = ++jobs->tickets;
}

static entry *first_due(const sf_jobs *jobs)
{
    entry *first = NULL;
    for (entry *each = jobs->entries; each && !jobs->stopped; each = each->next)
        if (each->ticket && !each->running && (!first || each->ticket < first->ticket))
            first = each;
    return first;
}

/* Lets go of the lock while the job runs. */
static void run_and_log(sf_jobs *jobs, entry *each)
{
    each->ticket = 0;
    each->running = true;
    pthread_mutex_unlock(&jobs->lock);

    /* A frequent job would fill the log during an outage, so a repeat is left out. */
    sf_error error;
    if (run(jobs, each, &error) == SF_OK)
        *error.message = '\0';
    else if (strcmp(error.message, each->failure.message) != 0)
        sf_logger_printf(&jobs->app->site.logger, SF_LOG_ERROR, "job %s failed: %s",
                         each->job->name, error.message);
    each->failure = error;

    pthread_mutex_lock(&jobs->lock);
    each->running = false;
}

static void *run_due_jobs(void *data)
{
    runner *self = data;
    sf_jobs *jobs = self->jobs;
    pthread_mutex_lock(&jobs->lock);
    for (entry *each; (each = first_due(jobs));) {
        run_and_log(jobs, each);
        /* One that was woken while it ran may have to wait behind a slow one. */
        if (each->ticket && first_due(jobs) != each)
            pthread_cond_signal(&jobs->changed);
    }
    self->state = ENDED;
    jobs->relief_at = 0;
    pthread_mutex_unlock(&jobs->lock);
    return NULL;
}

/* Joins the runners that have ended, and returns one that is unused, or NULL. */
static runner *collect_runners(sf_jobs *jobs)
{
    runner *unused = NULL;
    for (entry *each = jobs->entries; each; each = each->next) {
        if (each->spare.state == ENDED) {
            pthread_join(each->spare.thread, NULL);
            each->spare.state = UNUSED;
        }
        if (each->spare.state == UNUSED)
            unused = &each->spare;
    }
    return unused;
}

/*
 * Makes the jobs due whose period has begun, and returns when the next one begins. All periods are
 * counted from one moment, so that most jobs share their wake-up with others.
 */
static int64_t begin_periods(sf_jobs *jobs, int64_t now)
{
    int64_t next = INT64_MAX;
    for (entry *each = jobs->entries; each; each = each->next) {
        if (each->next_period <= now) {
            each->next_period = (now / each->period_ms + 1) * each->period_ms;
            if (!each->running)
                make_due(jobs, each);
        }
        next = each->next_period < next ? each->next_period : next;
    }
    return next;
}

static void *keep_time(void *data)
{
    sf_jobs *jobs = data;
    const int64_t origin = sf_clock_microseconds();
    pthread_mutex_lock(&jobs->lock);
    while (!jobs->stopped) {
        int64_t now = (sf_clock_microseconds() - origin) / 1000;
        int64_t until = begin_periods(jobs, now);
        runner *unused = collect_runners(jobs);
        entry *due = first_due(jobs);
        if (due && unused && now >= jobs->relief_at) {
            /* While the system has no thread to give, jobs are late rather than left out. */
            if (pthread_create(&unused->thread, NULL, run_due_jobs, unused) != 0) {
                run_and_log(jobs, due);
                continue;
            }
            unused->state = AT_WORK;
            jobs->relief_at = now + PATIENCE_MS;
        }
        if (due && now + PATIENCE_MS < until)
            until = jobs->relief_at > now ? jobs->relief_at : now + PATIENCE_MS;
        const struct timespec end = sf_timespec(origin + until * 1000);
        pthread_cond_timedwait(&jobs->changed, &jobs->lock, &end);
    }
    pthread_mutex_unlock(&jobs->lock);
    return NULL;
}

bool sf_jobs_started(const sf_jobs *jobs)
{
    return jobs->started;
}

sf_status sf_jobs_start(sf_jobs *jobs, sf_error *error)
{
    jobs->started = true;
    int failure = pthread_create(&jobs->timer, NULL, keep_time, jobs);
    jobs->has_timer = !failure;
    return failure
               ? sf_fail(error, SF_FAILED, "cannot start a thread for jobs: %s", strerror(failure))
               : SF_OK;
}

void sf_jobs_stop(sf_jobs *jobs)
{
    if (!jobs || !jobs->has_timer)
        return;
    pthread_mutex_lock(&jobs->lock);
    jobs->stopped = true;
    pthread_cond_signal(&jobs->changed);
    pthread_mutex_unlock(&jobs->lock);
    pthread_join(jobs->timer, NULL);
    jobs->has_timer = false;
    for (entry *each = jobs->entries; each; each = each->next) {
        pthread_mutex_lock(&jobs->lock);
        bool has_thread = each->spare.state != UNUSED;
        pthread_mutex_unlock(&jobs->lock);
        if (has_thread)
            pthread_join(each->spare.thread, NULL);
    }
}

bool sf_jobs_wake(sf_jobs *jobs, const char *name)
{
    bool found = false, needs_runner = false;
    pthread_mutex_lock(&jobs->lock);
    for (entry *each = jobs->entries; each; each = each->next) {
        if (strcmp(each->job->name, name) != 0)
            continue;
        found = true;
        needs_runner |= !each->ticket && !each->running;
        make_due(jobs, each);
    }
    if (needs_runner) {
        jobs->relief_at = 0;
        pthread_cond_signal(&jobs->changed);
    }
    pthread_mutex_unlock(&jobs->lock);
    return found;
}

static bool take_wake(sf_jobs *jobs, entry *each)
{
    pthread_mutex_lock(&jobs->lock);
    bool woken = each->ticket;
    each->ticket = 0;
    pthread_mutex_unlock(&jobs->lock);
    return woken;
}

sf_status sf_jobs_run_now(sf_jobs *jobs, sf_error *error)
{
    for (bool first = true, ran = true; ran; first = false) {
        ran = false;
        for (entry *each = jobs->entries; each; each = each->next) {
            if (!take_wake(jobs, each) && !first)
                continue;
            ran = true;
            sf_status status = run(jobs, each, error);
            if (status != SF_OK)
                return sf_fail(error, status, "%s: %s", each->job->name, error->message);
        }
    }
    return SF_OK;
}

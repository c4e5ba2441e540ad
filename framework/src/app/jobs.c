#include "app/app.h"

#include "base/clock.h"
#include "base/waiting.h"

#include <pthread.h>
#include <time.h>

typedef struct runner {
    struct runner *next;
    sf_jobs *jobs;
    const sf_job *job;
    int64_t period_ms;
    pthread_t thread;
    bool has_thread;
    bool woken;
} runner;

struct sf_jobs {
    sf_app *app;
    runner *runners;
    pthread_mutex_t lock; /* guards `woken` and `stopped` */
    pthread_cond_t changed;
    bool stopped;
    atomic_bool started;
};

static sf_status add(sf_jobs *jobs, const sf_job *job, sf_error *error)
{
    int64_t period_ms = 0;
    if (!job->run || sf_duration_parse(job->every, &period_ms, NULL) != SF_OK || period_ms == 0)
        return sf_fail(error, SF_INVALID,
                       "job %s needs a function, and a period such as \"10m\" in .every",
                       job->name);

    runner **end = &jobs->runners;
    while (*end)
        end = &(*end)->next;
    *end = sf_arena_alloc(jobs->app->arena, sizeof **end);
    if (!*end)
        return sf_no_memory(error);
    **end = (runner){ .jobs = jobs, .job = job, .period_ms = period_ms };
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
    return ((runner *)each)->job->run(task, error);
}

static sf_status run(runner *each, sf_error *error)
{
    return sf_app_run_task(each->jobs->app, each->job->name, call, each, error);
}

/* Returns false once the jobs have been stopped. */
static bool wait_for_turn(runner *each)
{
    sf_jobs *jobs = each->jobs;
    const struct timespec due = sf_timespec(sf_clock_microseconds() + each->period_ms * 1000);

    pthread_mutex_lock(&jobs->lock);
    for (int late = 0; !late && !each->woken && !jobs->stopped;)
        late = pthread_cond_timedwait(&jobs->changed, &jobs->lock, &due);
    each->woken = false;
    bool go_on = !jobs->stopped;
    pthread_mutex_unlock(&jobs->lock);
    return go_on;
}

static void *run_periodically(void *data)
{
    runner *each = data;
    sf_error error, last = { 0 };
    do {
        /* A frequent job would fill the log during an outage, so a repeat is left out. */
        if (run(each, &error) == SF_OK)
            *error.message = '\0';
        else if (strcmp(error.message, last.message) != 0)
            sf_logger_printf(&each->jobs->app->site.logger, SF_LOG_ERROR, "job %s failed: %s",
                             each->job->name, error.message);
        last = error;
    } while (wait_for_turn(each));
    return NULL;
}

bool sf_jobs_started(const sf_jobs *jobs)
{
    return jobs->started;
}

sf_status sf_jobs_start(sf_jobs *jobs, sf_error *error)
{
    jobs->started = true;
    for (runner *each = jobs->runners; each; each = each->next) {
        int failure = pthread_create(&each->thread, NULL, run_periodically, each);
        if (failure)
            return sf_fail(error, SF_FAILED, "cannot start a thread for job %s: %s",
                           each->job->name, strerror(failure));
        each->has_thread = true;
    }
    return SF_OK;
}

void sf_jobs_stop(sf_jobs *jobs)
{
    if (!jobs)
        return;
    pthread_mutex_lock(&jobs->lock);
    jobs->stopped = true;
    pthread_cond_broadcast(&jobs->changed);
    pthread_mutex_unlock(&jobs->lock);
    for (runner *each = jobs->runners; each && each->has_thread; each = each->next)
        pthread_join(each->thread, NULL);
}

bool sf_jobs_wake(sf_jobs *jobs, const char *name)
{
    bool found = false;
    pthread_mutex_lock(&jobs->lock);
    for (runner *each = jobs->runners; each; each = each->next)
        if (strcmp(each->job->name, name) == 0)
            found = each->woken = true;
    pthread_cond_broadcast(&jobs->changed);
    pthread_mutex_unlock(&jobs->lock);
    return found;
}

static bool take_wake(runner *each)
{
    pthread_mutex_lock(&each->jobs->lock);
    bool woken = each->woken;
    each->woken = false;
    pthread_mutex_unlock(&each->jobs->lock);
    return woken;
}

sf_status sf_jobs_run_now(sf_jobs *jobs, sf_error *error)
{
    for (bool first = true, ran = true; ran; first = false) {
        ran = false;
        for (runner *each = jobs->runners; each; each = each->next) {
            if (!take_wake(each) && !first)
                continue;
            ran = true;
            sf_status status = run(each, error);
            if (status != SF_OK)
                return sf_fail(error, status, "%s: %s", each->job->name, error->message);
        }
    }
    return SF_OK;
}

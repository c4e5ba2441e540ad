#include "transport/libuv/workers.h"

#include "base/clock.h"
#include "base/crash.h"
#include "loaded/uv.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

enum {
    STACK_SIZE = 512 * 1024,
    TICK_NS = 1000000,
    PERIOD_MS = 2000,
    FEW_TURNS = 10,   /* with fewer in a tick, the queue is hardly moving */
    WORTH_A_CORE = 4, /* fewer turns are done before another worker has woken */
};

struct sf_worker {
    sf_workers *workers;
    sf_ring member;
    sf_worker *next_asleep;
    pthread_t thread;
    pthread_cond_t call;
    unsigned slept_in; /* the period */
    bool called, retired;
};

static int start_thread(pthread_t *thread, void *(*main)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int failure = sf_thread_start(thread, &attributes, main, argument);
    pthread_attr_destroy(&attributes);
    return failure;
}

static void *work(void *argument);

static int add_worker(sf_workers *self)
{
    if (sf_ring_is_empty(&self->spare)) {
        sf_worker *added = malloc(sizeof *added);
        if (!added)
            return ENOMEM;
        *added = (sf_worker){ .workers = self, .call = PTHREAD_COND_INITIALIZER };
        sf_ring_append(&self->spare, &added->member);
    }
    sf_worker *worker = SF_OWNER(self->spare.next, sf_worker, member);
    worker->retired = false;
    int failure = start_thread(&worker->thread, work, worker);
    if (failure)
        return failure;
    sf_ring_append(&self->all, sf_ring_remove(&worker->member));
    self->started++;
    self->waking++;
    return 0;
}

/* Counts on the worker that fell asleep last, whom the caller must signal. NULL if none sleeps. */
static sf_worker *call_sleeper(sf_workers *self)
{
    sf_worker *worker = self->asleep;
    if (worker) {
        self->asleep = worker->next_asleep;
        self->waking++;
        worker->called = true;
    }
    return worker;
}

/* Wakes a worker, or starts one. Returns whether there was one to get. */
static bool recruit(sf_workers *self)
{
    sf_worker *worker = call_sleeper(self);
    if (worker) {
        pthread_cond_signal(&worker->call);
        return true;
    }
    if (self->started == self->most || self->stopped)
        return false;
    int failure = add_worker(self);
    if (failure && sf_log_gate_pass(&self->complaints, sf_clock_monotonic(NULL), &(int64_t){ 0 }))
        sf_logger_printf(self->logger, SF_LOG_WARN, "cannot start worker %d of %d (SF_THREADS): %s",
                         self->started + 1, self->most, strerror(failure));
    return !failure;
}

static bool needs_a_worker(const sf_workers *self)
{
    return (self->queued || !self->polling) && !self->waking;
}

static void will_wait(sf_thread_pool *pool)
{
    sf_workers *self = SF_OWNER(pool, sf_workers, pool);
    pthread_mutex_lock(&self->lock);
    sf_worker *relief = NULL;
    if (needs_a_worker(self) && !(relief = call_sleeper(self)))
        recruit(self);
    pthread_mutex_unlock(&self->lock);

    /* Woken under the lock, it would take this thread's core only to wait for the lock. */
    if (relief)
        pthread_cond_signal(&relief->call);
}

static bool is_scarce(sf_thread_pool *pool)
{
    const sf_workers *self = SF_OWNER(pool, sf_workers, pool);
    return self->busy > self->most * 7 / 8;
}

static bool has_backlog(sf_thread_pool *pool)
{
    sf_workers *self = SF_OWNER(pool, sf_workers, pool);
    pthread_mutex_lock(&self->lock);
    bool any = self->queued;
    pthread_mutex_unlock(&self->lock);
    return any;
}

static void run_next(sf_workers *self)
{
    sf_ring *turn = sf_ring_remove(self->queue.next);
    unsigned tick = self->tick;
    self->queued--;
    self->due -= self->due > 0;
    self->begun++;
    self->on_a_core++;
    if (!self->supervised) {
        self->supervised = true;
        pthread_cond_signal(&self->activity);
    }
    if (self->queued >= WORTH_A_CORE && self->on_a_core + self->waking < self->cores)
        recruit(self);

    self->busy++;
    self->run(self, turn);
    self->busy--;
    self->on_a_core -= tick == self->tick;
}

static void sleep_until_called(sf_workers *self, sf_worker *worker)
{
    worker->called = false;
    worker->slept_in = self->period;
    worker->next_asleep = self->asleep;
    self->asleep = worker;
    while (!worker->called && !worker->retired)
        pthread_cond_wait(&worker->call, &self->lock);
    self->waking -= worker->called;
}

static void *work(void *argument)
{
    sf_worker *worker = argument;
    sf_workers *self = worker->workers;
    sf_crash_report_add_thread();
    sf_thread_join_pool(&self->pool);

    pthread_mutex_lock(&self->lock);
    self->waking--;
    while (!self->stopped && !worker->retired) {
        if (!self->polling && !self->due) {
            self->polling = true;
            self->poll(self, !self->queued);
            self->polling = false;
            self->due = self->queued;
        } else if (self->queued) {
            run_next(self);
        } else {
            sleep_until_called(self, worker);
        }
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static void join_all(const sf_ring *workers)
{
    for (sf_ring *each = workers->next; each != workers; each = each->next)
        pthread_join(SF_OWNER(each, sf_worker, member)->thread, NULL);
}

static void make_spare(sf_workers *self, sf_ring *workers)
{
    while (!sf_ring_is_empty(workers))
        sf_ring_append(&self->spare, sf_ring_remove(workers->next));
}

/* Ends the workers that have slept through the whole period, and begins the next. */
static void retire_sleepers(sf_workers *self)
{
    sf_ring retired;
    sf_ring_init(&retired);
    sf_worker **link = &self->asleep;
    while (*link && (*link)->slept_in == self->period)
        link = &(*link)->next_asleep;
    for (; *link; *link = (*link)->next_asleep) {
        (*link)->retired = true;
        pthread_cond_signal(&(*link)->call);
        sf_ring_append(&retired, sf_ring_remove(&(*link)->member));
        self->started--;
    }
    self->period++;
    pthread_mutex_unlock(&self->lock);
    join_all(&retired);
    pthread_mutex_lock(&self->lock);
    make_spare(self, &retired);
}

/* While the queue stays slow it calls twice as many each tick, since all its turns may block. */
static void *supervise(void *argument)
{
    sf_workers *self = argument;
    pthread_mutex_lock(&self->lock);
    int64_t period_end = 0;
    for (int wanted = 1; !self->stopped;) {
        int64_t now = sf_clock_monotonic(NULL);
        if (now >= period_end) {
            period_end = now + PERIOD_MS;
            retire_sleepers(self);
            continue;
        }
        if (!self->supervised) {
            const struct timespec until = sf_timespec(period_end * 1000);
            if (self->started > 1)
                pthread_cond_timedwait(&self->activity, &self->lock, &until);
            else
                pthread_cond_wait(&self->activity, &self->lock);
            continue;
        }
        pthread_mutex_unlock(&self->lock);
        nanosleep(&(struct timespec){ .tv_nsec = TICK_NS }, NULL);
        pthread_mutex_lock(&self->lock);

        int called = 0;
        if (self->begun < FEW_TURNS && needs_a_worker(self))
            while (called < wanted && called <= self->queued && recruit(self))
                called++;
        wanted = called ? 2 * called : 1;
        self->supervised = self->begun || self->queued || !self->polling;
        self->begun = self->on_a_core = 0;
        self->tick++;
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

sf_status sf_workers_start(sf_workers *self, sf_error *error)
{
    self->pool = (sf_thread_pool){ will_wait, is_scarce, has_backlog };
    self->cores = (int)uv_available_parallelism();
    sf_ring_init(&self->queue);
    sf_ring_init(&self->all);
    sf_ring_init(&self->spare);
    pthread_mutex_init(&self->lock, NULL);
    sf_condition_init(&self->activity);

    int failure = start_thread(&self->supervisor, supervise, self);
    if (!failure) {
        pthread_mutex_lock(&self->lock);
        if ((failure = add_worker(self)))
            sf_workers_dismiss(self);
        pthread_mutex_unlock(&self->lock);
        if (failure)
            sf_workers_join(self);
    }
    return failure ? sf_fail(error, SF_FAILED, "Cannot start a thread: %s.", strerror(failure))
                   : SF_OK;
}

void sf_workers_queue(sf_workers *self, sf_ring *turn)
{
    sf_ring_append(&self->queue, turn);
    self->queued++;
}

void sf_workers_dismiss(sf_workers *self)
{
    self->stopped = true;
    while (recruit(self))
        continue;
    pthread_cond_signal(&self->activity);
}

void sf_workers_join(sf_workers *self)
{
    pthread_join(self->supervisor, NULL);
    join_all(&self->all);
    make_spare(self, &self->all);
    for (sf_ring *each = self->spare.next, *next; each != &self->spare; each = next) {
        sf_worker *worker = SF_OWNER(each, sf_worker, member);
        next = each->next;
        pthread_cond_destroy(&worker->call);
        free(worker);
    }
    pthread_cond_destroy(&self->activity);
    pthread_mutex_destroy(&self->lock);
}

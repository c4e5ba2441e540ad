/* The parts of the queue module. */
#ifndef SF_QUEUE_STATE_H
#define SF_QUEUE_STATE_H

#include <pthread.h>
#include <sf/queue.h>
#include <stdatomic.h>

#define SF_QUEUE_DISPATCHER "steadfast-queue"
#define SF_QUEUE_TICK "500ms"

enum { SF_QUEUE_TOP_PRIORITY = 10, SF_QUEUE_DAY_MS = 24 * 3600 * 1000 };

/* A declared job, with its texts read. */
typedef struct sf_queue_kind {
    struct sf_queue_kind *next;
    const sf_queue_job *job;
    int64_t attempts; /* INT64_MAX for no end */
    int64_t first_retry_ms;
    int64_t longest_retry_ms;
    int64_t time_of_day_ms;

    /* Only the dispatcher uses the rest. */
    int64_t day_seen;
    int64_t paused_until; /* by the monotonic clock */
    int running;
    int64_t due_by; /* the next take looks at its jobs that are due by this time; -1 for none */
} sf_queue_kind;

/* The module's state. */
typedef struct sf_queue {
    sf_app *app;
    sf_queue_kind *kinds;
    int shared_workers;
    int64_t lease_ms;
    int64_t tick_ms;

    pthread_mutex_t lock; /* guards `woken` */
    pthread_cond_t changed;
    bool woken;

    /* Only the dispatcher uses the rest. */
    struct sf_queue_claim *claims; /* those that have a thread */
    int shared_running;
    int64_t next_tick;  /* by the monotonic clock */
    int64_t ticked_at;  /* by the app's */
    int64_t clock_seen; /* the app's time at the last take; 0 before the first */
} sf_queue;

/* A job that this process has taken. */
typedef struct sf_queue_claim {
    sf_attempt attempt; /* first, so that the attempt leads back to its claim */
    struct sf_queue_claim *next;
    sf_arena *arena; /* holds the claim */
    sf_queue *queue;
    sf_queue_kind *kind;
    const char *payload;
    int64_t number; /* the row's `claim` */
    int64_t renewed_at;
    pthread_t thread;
    bool pause_others;
    atomic_bool lost;
    atomic_bool done;
} sf_queue_claim;

/* Claims the first job in turn, by each kind's `due_by`. NULL if there is none, or on failure. */
sf_queue_claim *sf_queue_take(const sf_task *task, sf_queue *queue);

/* Runs the job on this thread, and stores and logs how it ended. */
void sf_queue_perform(sf_queue_claim *claim);

/* The latest moment, up to now, at which a daily job's time of day came round. */
int64_t sf_queue_latest_day(const sf_queue *queue, const sf_queue_kind *kind);

/* Adds each daily job whose time has come, unless another process has. */
void sf_queue_add_daily(const sf_task *task, sf_queue *queue);

/* The periodic job that hands out the work. It returns once no worker is left. */
sf_status sf_queue_dispatch(const sf_task *task, sf_error *error);

/* Ends the wait of a dispatcher that is running. */
void sf_queue_signal(sf_queue *queue);

/* Such as "2027-01-15T08:00:00Z". */
const char *sf_queue_time_text(sf_arena *arena, int64_t ms);

extern const sf_command sf_queue_commands[];

#endif

/* The parts of the queue module. */
#ifndef SF_QUEUE_STATE_H
#define SF_QUEUE_STATE_H

#include <pthread.h>
#include <sf/queue.h>
#include <stdatomic.h>

#define SF_QUEUE_DISPATCHER "steadfast-queue"
#define SF_QUEUE_TICK "500ms"
#define SF_QUEUE_SWEEP "sf-queue-sweep"

enum {
    SF_QUEUE_TOP_PRIORITY = 10,
    SF_QUEUE_PRIORITIES = 2 * SF_QUEUE_TOP_PRIORITY + 1,
    SF_QUEUE_DAY_MS = 24 * 3600 * 1000,
    SF_QUEUE_BATCH = 200, /* rows that one statement changes, so that it holds the lock briefly */
};

/* The shared workers, or those of one kind. Only the dispatcher uses them. */
typedef struct sf_queue_pool {
    int workers;
    int running;
    int64_t last_lane[SF_QUEUE_PRIORITIES]; /* which had the last turn */
} sf_queue_pool;

/* A declared job, with its texts read. */
typedef struct sf_queue_kind {
    struct sf_queue_kind *next;
    const sf_queue_job *job;
    int64_t attempts; /* INT64_MAX for no end */
    int64_t first_retry_ms;
    int64_t longest_retry_ms;
    int64_t time_of_day_ms;
    sf_queue_pool *pool;

    /* Only the dispatcher uses the rest. */
    int64_t day_seen;
    int64_t paused_until;                     /* by the monotonic clock */
    int64_t last_passed[SF_QUEUE_PRIORITIES]; /* the lane at which a search gave up, or 0 */
} sf_queue_kind;

/* The module's state. */
typedef struct sf_queue {
    sf_app *app;
    sf_queue_kind *kinds;
    sf_queue_pool shared;
    int64_t lease_ms;
    int64_t tick_ms;

    pthread_mutex_t lock; /* guards `woken` */
    pthread_cond_t changed;
    bool woken;

    /* Only the dispatcher uses the rest. */
    struct sf_queue_claim *claims; /* those that have a thread */
    int64_t next_tick;             /* by the monotonic clock */
    int64_t ticked_at;             /* by the app's */
    int64_t clock_seen;            /* the app's time at the last take; 0 before the first */
} sf_queue;

/* A job that this process has taken. */
typedef struct sf_queue_claim {
    sf_attempt attempt; /* first, so that the attempt leads back to its claim */
    struct sf_queue_claim *next;
    sf_arena *arena; /* holds the claim */
    sf_queue *queue;
    sf_queue_kind *kind;
    const char *payload;
    int64_t lane;
    int64_t destination;
    int64_t crashes; /* of its process, in a row, while it ran */
    int64_t number;  /* the row's `claim` */
    int64_t renewed_at;
    pthread_t thread;
    bool pause_others;
    atomic_bool lost;
    atomic_bool done;
} sf_queue_claim;

/*
 * Claims the next job in turn that has a worker. NULL if there is none, or on failure. It sets
 * `again` if it did other work, after which another take may find one.
 */
sf_queue_claim *sf_queue_take(const sf_task *task, sf_queue *queue, bool *again);

/* Runs the job on this thread, and stores and logs how it ended. */
void sf_queue_perform(sf_queue_claim *claim);

/* The latest moment, up to now, at which a daily job's time of day came round. */
int64_t sf_queue_latest_day(const sf_queue *queue, const sf_queue_kind *kind);

/* Adds each daily job whose time has come, unless another process has. */
void sf_queue_add_daily(const sf_task *task, sf_queue *queue);

/* The periodic job that deletes old failed jobs, and waits that are over. */
sf_status sf_queue_sweep(const sf_task *task, sf_error *error);

/* The periodic job that hands out the work. It returns once no worker is left. */
sf_status sf_queue_dispatch(const sf_task *task, sf_error *error);

/* Ends the wait of a dispatcher that is running. */
void sf_queue_signal(sf_queue *queue);

extern const sf_command sf_queue_commands[];

#endif

/*
 * The threads of the event transport. One worker at a time polls. It queues all that is ready and
 * then works through that queue itself, so a quick request never changes threads. Another worker
 * joins in when a core is free, when one says that it will wait, or when a supervisor, which looks
 * every millisecond, finds that the queue is hardly moving. A worker that has not been needed for
 * two to four seconds ends, which gives its stack back.
 */
#ifndef SF_TRANSPORT_LIBUV_WORKERS_H
#define SF_TRANSPORT_LIBUV_WORKERS_H

#include "base/logger.h"
#include "base/waiting.h"
#include "transport/libuv/ring.h"

#include <pthread.h>
#include <sf/error.h>

typedef struct sf_worker sf_worker;

typedef struct sf_workers {
    sf_thread_pool pool;

    /* The owner sets these. Both calls are made under the lock, and release it while they work. */
    void (*poll)(struct sf_workers *workers, bool may_block);
    void (*run)(struct sf_workers *workers, sf_ring *turn);
    int most;
    const sf_logger *logger;

    pthread_mutex_t lock; /* guards all below */
    bool polling;
    bool stopped;
    sf_ring queue;
    int queued;
    int due; /* turns to take before the next poll */

    sf_ring all;
    sf_ring spare; /* without a thread; kept, since a signal sent outside the lock may come late */
    sf_worker *asleep; /* the latest first */
    atomic_int started;
    atomic_int busy; /* with a turn */
    int waking;      /* called, and not yet at work */
    int cores;

    pthread_t supervisor;
    pthread_cond_t activity;
    bool supervised;
    unsigned tick;
    unsigned period; /* of those two seconds */
    int begun;       /* turns in this tick */
    int on_a_core;   /* those of them that still run, which presumably have a core */
    sf_log_gate complaints;
} sf_workers;

/* Starts the supervisor and the first worker, with every signal blocked. */
sf_status sf_workers_start(sf_workers *self, sf_error *error);

/* Under the lock. If a worker is polling, the caller must see to it that the poll returns. */
void sf_workers_queue(sf_workers *self, sf_ring *turn);

/* Under the lock. Each worker ends when its turn or its poll has returned. */
void sf_workers_dismiss(sf_workers *self);

/* Waits until they have been dismissed and have ended. */
void sf_workers_join(sf_workers *self);

#endif

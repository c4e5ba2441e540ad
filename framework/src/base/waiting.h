/*
 * Starting threads and waiting on them, and how code that blocks cooperates with a transport whose
 * threads are shared by all its clients.
 */
#ifndef SF_BASE_WAITING_H
#define SF_BASE_WAITING_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

typedef struct sf_thread_pool {
    void (*will_wait)(struct sf_thread_pool *pool);
    bool (*is_scarce)(struct sf_thread_pool *pool);
    bool (*has_backlog)(struct sf_thread_pool *pool); /* may be NULL */
} sf_thread_pool;

/* Makes the calling thread one of the pool's. On any other thread the calls below do nothing. */
void sf_thread_join_pool(sf_thread_pool *pool);

/* Says that this thread is about to block, so that another takes over the waiting requests. */
void sf_thread_will_wait(void);

/* Whether so few threads are free that a wait which is getting nowhere should be given up. */
bool sf_threads_are_scarce(void);

/* Whether requests wait for a thread. If none do, a short wait is not worth announcing. */
bool sf_threads_have_backlog(void);

/* Blocks all signals but those of a fault, for the threads that this one is about to start. */
void sf_block_signals(sigset_t *before);

/* pthread_create, for a thread that takes none of the process's signals. */
int sf_thread_start(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                    void *data);

/* Makes a condition whose pthread_cond_timedwait takes a time of CLOCK_MONOTONIC. */
void sf_condition_init(pthread_cond_t *condition);

/* Microseconds, of a time or a wait, in the form that the system takes. */
static inline struct timespec sf_timespec(int64_t us)
{
    return (struct timespec){ .tv_sec = (time_t)(us / 1000000),
                              .tv_nsec = (long)(us % 1000000 * 1000) };
}

#endif

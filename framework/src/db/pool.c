#include "db/pool.h"

#include "base/clock.h"

#include <pthread.h>
#include <time.h>

struct sf_db_pool {
    pthread_mutex_t lock;
    pthread_cond_t freed;
    const sf_db_target *target;
    sf_db_link *idle; /* a stack, so that a quiet app keeps to one warm connection */
    size_t size;
    sf_db_link links[];
};

static void close_pool(void *thing)
{
    sf_db_pool *pool = thing;
    for (size_t i = 0; i < pool->size; i++)
        pool->target->driver->close(&pool->links[i]);
    pthread_cond_destroy(&pool->freed);
    pthread_mutex_destroy(&pool->lock);
}

sf_db_pool *sf_db_pool_make(sf_arena *arena, const sf_db_target *target, size_t size)
{
    sf_db_pool *pool = sf_arena_alloc(arena, sizeof *pool + size * sizeof(sf_db_link));
    if (!pool)
        return NULL;

    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&pool->freed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&pool->lock, NULL);
    pool->target = target;
    pool->size = size;
    for (size_t i = 0; i < size; i++) {
        pool->links[i] = (sf_db_link){ .target = target, .pool = pool, .next_idle = pool->idle };
        pool->idle = &pool->links[i];
    }
    return sf_arena_defer(arena, close_pool, pool);
}

static void await_idle(sf_db_pool *pool)
{
    int64_t end = sf_clock_microseconds() + (int64_t)pool->target->timeout_ms * 1000;
    struct timespec deadline = { .tv_sec = end / 1000000, .tv_nsec = end % 1000000 * 1000 };
    while (!pool->idle && pthread_cond_timedwait(&pool->freed, &pool->lock, &deadline) == 0)
        continue;
}

sf_db_link *sf_db_pool_take(sf_db_pool *pool, sf_error *error)
{
    pthread_mutex_lock(&pool->lock);
    if (!pool->idle)
        await_idle(pool);
    sf_db_link *link = pool->idle;
    if (link)
        pool->idle = link->next_idle;
    pthread_mutex_unlock(&pool->lock);

    if (!link) {
        sf_fail(error, SF_UNAVAILABLE, "the database is busy: no connection came free in %d ms",
                pool->target->timeout_ms);
    } else if (pool->target->driver->connect(link, error) != SF_OK) {
        sf_db_pool_give(link);
        link = NULL;
    }
    return link;
}

void sf_db_pool_give(sf_db_link *link)
{
    sf_db_pool *pool = link->pool;
    if (pool->target->driver->in_transaction(link))
        pool->target->driver->rollback(link);

    pthread_mutex_lock(&pool->lock);
    link->next_idle = pool->idle;
    pool->idle = link;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->freed);
}

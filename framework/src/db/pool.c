#include "db/pool.h"

#include "base/clock.h"
#include "base/waiting.h"

#include <pthread.h>
#include <time.h>

/* After a refusal, how long the pool makes do with the connections that it has. */
enum { GROWTH_PAUSE_US = 1000000 };

/* If no link has come back for this long, callers give up sooner than take the last threads. */
enum { STALL_US = 250000 };

struct sf_db_pool {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    const sf_db_target *target;
    sf_db_link *idle;   /* a stack, so that a quiet app keeps to one warm connection */
    sf_db_link *closed; /* likewise, those without a connection */
    size_t open;        /* the links that have a connection, idle or not */
    bool growing;       /* one at a time, since a server near its limit refuses all that race */
    int64_t grow_from;  /* in microseconds */
    sf_error refusal;   /* why the latest new connection failed, if it did */
    int64_t stalls_at;  /* in microseconds; 0 if nobody has waited since a link came back */
    bool passed;        /* the link came back last in a transaction, whose members may use it */
    size_t size;
    sf_db_link links[];
};

static void close_pool(void *thing)
{
    sf_db_pool *pool = thing;
    for (size_t i = 0; i < pool->size; i++)
        pool->target->driver->close(&pool->links[i]);
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
}

sf_db_pool *sf_db_pool_make(sf_arena *arena, const sf_db_target *target, size_t size)
{
    sf_db_pool *pool = sf_arena_alloc(arena, sizeof *pool + size * sizeof(sf_db_link));
    if (!pool)
        return NULL;

    sf_condition_init(&pool->changed);
    pthread_mutex_init(&pool->lock, NULL);
    pool->target = target;
    pool->size = size;
    for (size_t i = 0; i < size; i++) {
        pool->links[i] = (sf_db_link){ .target = target, .pool = pool, .next_idle = pool->closed };
        pool->closed = &pool->links[i];
    }
    return sf_arena_defer(arena, close_pool, pool);
}

static sf_db_link *pop(sf_db_link **stack)
{
    sf_db_link *link = *stack;
    *stack = link->next_idle;
    return link;
}

static void push(sf_db_link **stack, sf_db_link *link)
{
    link->next_idle = *stack;
    *stack = link;
}

/* Under the lock. Returns an idle link, else a closed one to connect, or NULL to give up. */
static sf_db_link *await_link(sf_db_pool *pool, int64_t deadline)
{
    for (bool announced = false; !pool->idle; announced = true) {
        int64_t now = sf_clock_microseconds();
        bool may_grow = pool->closed && !pool->growing;
        if (now >= deadline)
            return NULL;
        if (may_grow && (!pool->open || now >= pool->grow_from)) {
            pool->growing = true;
            return pop(&pool->closed);
        }
        int64_t end = may_grow && pool->grow_from < deadline ? pool->grow_from : deadline;
        if (!pool->stalls_at)
            pool->stalls_at = now + STALL_US;
        if (now >= pool->stalls_at && sf_threads_are_scarce())
            return NULL;
        end = end < now + STALL_US ? end : now + STALL_US;
        if (announced) {
            struct timespec until = sf_timespec(end);
            pthread_cond_timedwait(&pool->changed, &pool->lock, &until);
        } else { /* the thread that takes over may get this one's core, and want the lock */
            pthread_mutex_unlock(&pool->lock);
            sf_thread_will_wait();
            pthread_mutex_lock(&pool->lock);
        }
    }
    return pop(&pool->idle);
}

/* Connects a link from await_link. On failure `others` says whether any are open to wait for. */
static bool connect_link(sf_db_link *link, bool *others, sf_error *cause)
{
    sf_db_pool *pool = link->pool;
    bool is_new = !link->connection;
    bool connected = pool->target->driver->connect(link, cause) == SF_OK;
    if (connected && !is_new)
        return true;

    pthread_mutex_lock(&pool->lock);
    if (is_new)
        pool->growing = false;
    else
        pool->open--;
    if (connected) {
        pool->open++;
        pool->refusal.status = SF_OK;
    } else {
        push(&pool->closed, link);
        pool->refusal = *cause;
        pool->grow_from = sf_clock_microseconds() + GROWTH_PAUSE_US;
    }
    *others = pool->open > 0;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->changed);
    return connected;
}

sf_db_link *sf_db_pool_take(sf_db_pool *pool, sf_error *error)
{
    int64_t deadline = sf_clock_microseconds() + (int64_t)pool->target->timeout_ms * 1000;
    sf_error cause;
    for (bool others = true; others;) {
        pthread_mutex_lock(&pool->lock);
        sf_db_link *link = await_link(pool, deadline);
        if (!link && sf_clock_microseconds() < deadline)
            sf_fail(&cause, SF_UNAVAILABLE,
                    "the database is not answering, and most workers (SF_THREADS) are taken");
        else if (!link && pool->refusal.status != SF_OK)
            sf_fail(&cause, SF_UNAVAILABLE,
                    "no connection came free in %d ms, and a new one failed: %s",
                    pool->target->timeout_ms, pool->refusal.message);
        else if (!link)
            sf_fail(&cause, SF_UNAVAILABLE,
                    "the database is busy: no connection came free in %d ms",
                    pool->target->timeout_ms);
        pthread_mutex_unlock(&pool->lock);
        if (!link)
            break;
        if (connect_link(link, &others, &cause))
            return link;
    }
    sf_fail(error, cause.status, "%s", cause.message);
    return NULL;
}

static void put_back(sf_db_link *link, bool passed)
{
    sf_db_pool *pool = link->pool;
    bool open = link->connection;
    pthread_mutex_lock(&pool->lock);
    pool->stalls_at = 0;
    pool->passed = passed;
    link->unused_rounds = 0;
    push(open ? &pool->idle : &pool->closed, link);
    if (!open) {
        pool->open--;
        pool->grow_from = 0; /* the server has room for one more */
    }
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->changed);
}

void sf_db_pool_give(sf_db_link *link)
{
    if (link->target->driver->in_transaction(link))
        link->target->driver->rollback(link);
    put_back(link, false);
}

void sf_db_pool_pass(sf_db_link *link)
{
    put_back(link, true);
}

bool sf_db_pool_close_unused(sf_db_pool *pool, int rounds)
{
    sf_db_link *unused = NULL;
    pthread_mutex_lock(&pool->lock);
    for (sf_db_link **at = pool->idle ? &pool->idle->next_idle : NULL; at && *at;) {
        if (++(*at)->unused_rounds > rounds)
            push(&unused, pop(at));
        else
            at = &(*at)->next_idle;
    }
    pthread_mutex_unlock(&pool->lock);

    bool any = unused;
    while (unused) {
        sf_db_link *link = pop(&unused);
        pool->target->driver->close(link);
        put_back(link, false);
    }
    return any;
}

void sf_db_pool_empty_caches(sf_db_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    for (sf_db_link *link = pool->passed ? NULL : pool->idle;
         link && pool->target->driver->empty_cache; link = link->next_idle)
        pool->target->driver->empty_cache(link);
    pthread_mutex_unlock(&pool->lock);
}

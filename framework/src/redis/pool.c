/*
 * Calls wait in a queue. One caller sends the whole queue in one write, reads the replies and hands
 * them out. So a lone call needs no other thread, and the busier the process is, the more calls
 * share a round trip. Only the sender's waits have a timeout, and its failure ends the wait of
 * every call that is queued.
 */
#include "redis/pool.h"

#include "base/clock.h"
#include "base/status.h"
#include "base/waiting.h"

#include <semaphore.h>
#include <stdlib.h>

enum { GROWTH_PAUSE_MS = 10000 };

static const char ASKING[] = "*1\r\n$6\r\nASKING\r\n";

/* It lives on its caller's stack, until it is DONE. */
typedef struct sf_redis_call {
    struct sf_redis_call *next, *next_to_wake;
    sf_redis_command command;
    bool asking;
    enum { QUEUED, SENT, DONE } state;
    bool resent;
    bool asleep;
    sem_t woken;
    redisReply *reply;
    sf_error *error; /* says why, if it is DONE with no reply */
} call;

static void wake(sf_redis_pool *pool, call *one)
{
    if (!one->asleep)
        return;
    one->asleep = false;
    one->next_to_wake = pool->to_wake;
    pool->to_wake = one;
}

/* A thread that was woken under the lock would run only to wait for the lock. */
static void unlock(sf_redis_pool *pool)
{
    call *each = pool->to_wake;
    pool->to_wake = NULL;
    pthread_mutex_unlock(&pool->lock);
    for (call *next; each; each = next) {
        next = each->next_to_wake;
        sem_post(&each->woken);
    }
}

static void enqueue(sf_redis_pool *pool, call *one)
{
    one->state = QUEUED;
    one->next = NULL;
    *(pool->first ? &pool->last->next : &pool->first) = one;
    pool->last = one;
    pool->queued++;
}

static call *take_queue(sf_redis_pool *pool)
{
    call *first = pool->first;
    pool->first = NULL;
    pool->queued = 0;
    return first;
}

static void finish(sf_redis_pool *pool, call *one, const sf_error *cause)
{
    if (!one->reply)
        *one->error = *cause;
    one->state = DONE;
    pool->leaving++;
    wake(pool, one);
}

static void fail_queue(sf_redis_pool *pool, const sf_error *cause)
{
    for (call *each = take_queue(pool); each; each = each->next)
        finish(pool, each, cause);
}

static void close_idle(sf_redis_pool *pool)
{
    for (; pool->idle_count; pool->open--)
        sf_redis_disconnect(pool->idle[--pool->idle_count]);
}

static sf_status write_batch(sf_redis_connection *connection, const call *batch, sf_error *error)
{
    size_t size = 0;
    for (const call *each = batch; each; each = each->next)
        size += sizeof ASKING + each->command.size;
    char *bytes = malloc(size + 1), *end = bytes;
    if (!bytes)
        return sf_no_memory(error);
    for (const call *each = batch; each; each = each->next) {
        end = stpcpy(end, each->asking ? ASKING : "");
        memcpy(end, each->command.data, each->command.size);
        end += each->command.size;
    }
    sf_status status = sf_stream_write(connection->stream, bytes, (size_t)(end - bytes), error);
    free(bytes);
    return status;
}

static sf_status exchange(sf_redis_connection *connection, call *batch, sf_error *error)
{
    SF_TRY(write_batch(connection, batch, error));
    for (call *each = batch; each; each = each->next) {
        redisReply *reply = sf_redis_receive(connection, error);
        if (reply && each->asking) {
            redisReply *second = sf_redis_receive(connection, error);
            bool refused = second && sf_redis_is_error(reply, "");
            freeReplyObject(refused ? second : reply);
            reply = refused ? reply : second;
        }
        if (!reply)
            return error->status;
        each->reply = reply;
    }
    return SF_OK;
}

/* Called with the lock, which it gives up meanwhile. */
static void send_queue(sf_redis_pool *pool)
{
    sf_redis_connection *connection = pool->idle[--pool->idle_count];
    size_t count = pool->queued;
    call *batch = take_queue(pool);
    for (call *each = batch; each; each = each->next)
        each->state = SENT;

    sf_error cause;
    pool->sent += count;
    unlock(pool);
    sf_status status = exchange(connection, batch, &cause);
    pthread_mutex_lock(&pool->lock);
    pool->sent -= count;

    /* A restart, or Redis's own idle timeout, closes connections. That deserves a second try. */
    bool was_closed = status != SF_OK && sf_stream_was_closed(connection->stream);
    pool->idle[pool->idle_count++] = connection;
    if (status != SF_OK)
        close_idle(pool); /* the others could each cost a later call a failure of its own */
    if (status != SF_OK && !was_closed)
        fail_queue(pool, &cause);

    for (call *each = batch, *next; each; each = next) {
        next = each->next;
        if (was_closed && !each->reply && !each->resent) {
            each->resent = true;
            enqueue(pool, each);
        } else {
            finish(pool, each, &cause);
        }
    }
}

/*
 * A write costs both sides more than a command does, so the queue is left to grow while that
 * delays little: while threads with replies still wait for a core, and while it is shorter than
 * what Redis has yet to answer.
 */
static bool is_worth_sending(const sf_redis_pool *pool)
{
    return pool->queued && !pool->leaving && pool->queued >= pool->sent;
}

static bool may_connect(const sf_redis_pool *pool)
{
    return !pool->connecting && pool->open < SF_REDIS_CONNECTIONS_MAX &&
           (!pool->open || sf_clock_monotonic(NULL) >= pool->grow_at);
}

/* Called with the lock, which it gives up meanwhile. While one connection lasts, no call fails. */
static void add_connection(sf_redis_pool *pool, const call *own)
{
    sf_redis_connection *connection;
    sf_error cause;
    bool is_first = !pool->open;
    pool->connecting = own;
    unlock(pool);
    sf_status status = sf_redis_connect(&connection, &pool->peer, pool->login, &cause);
    pthread_mutex_lock(&pool->lock);
    pool->connecting = NULL;

    if (status == SF_OK) {
        pool->idle[pool->idle_count++] = connection;
        pool->open++;
    } else if (is_first) {
        fail_queue(pool, &cause);
    } else {
        pool->grow_at = sf_clock_monotonic(NULL) + GROWTH_PAUSE_MS;
    }
}

/* For a caller who stops looking after the queue. */
static void wake_a_sender(sf_redis_pool *pool)
{
    if (!is_worth_sending(pool) || !(pool->idle_count || may_connect(pool)))
        return;
    call *next = pool->first == pool->connecting ? pool->first->next : pool->first;
    if (next)
        wake(pool, next);
}

/* Called with the lock, which it gives up meanwhile. */
static void sleep_until_woken(sf_redis_pool *pool, call *own)
{
    /* A thread that is leaving takes over the waiting requests, so no other need be called. */
    bool is_relieved = pool->leaving;
    wake_a_sender(pool);
    own->asleep = true;
    unlock(pool);
    if (!is_relieved)
        sf_thread_will_wait();
    while (sem_wait(&own->woken) != 0)
        continue;
    pthread_mutex_lock(&pool->lock);
}

redisReply *sf_redis_pool_ask(sf_redis_pool *pool, const char *const *words, bool asking,
                              sf_error *error)
{
    call own = { .asking = asking, .error = error };
    if (sf_redis_command_make(&own.command, words, error) != SF_OK)
        return NULL;
    sem_init(&own.woken, 0, 0);

    pthread_mutex_lock(&pool->lock);
    enqueue(pool, &own);
    while (own.state != DONE) {
        bool sends = own.state == QUEUED && is_worth_sending(pool);
        if (sends && pool->idle_count)
            send_queue(pool);
        else if (sends && may_connect(pool))
            add_connection(pool, &own);
        else
            sleep_until_woken(pool, &own);
    }
    pool->leaving--;
    wake_a_sender(pool);
    unlock(pool);

    sem_destroy(&own.woken);
    sf_redis_command_free(&own.command);
    return own.reply;
}

void sf_redis_pool_disconnect(sf_redis_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    close_idle(pool);
    wake_a_sender(pool);
    unlock(pool);
}

void sf_redis_pool_close(sf_redis_pool *pool)
{
    close_idle(pool);
    sf_lookup_release(pool->peer.lookup);
    pthread_mutex_destroy(&pool->lock);
}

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
#include "loaded/hiredis.h"

enum { GROWTH_PAUSE_MS = 10000 };

/* It lives on its caller's stack, until it is DONE. */
typedef struct sf_redis_call {
    struct sf_redis_call *next;
    const char *const *words;
    bool asking;
    enum { QUEUED, SENT, DONE } state;
    bool resent;
    pthread_cond_t *bell;
    redisReply *reply;
    sf_error *error; /* says why, if it is DONE with no reply */
} call;

static void enqueue(sf_redis_pool *pool, call *one)
{
    one->state = QUEUED;
    one->next = NULL;
    one->bell = &pool->bells[pool->queue_bell];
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
    pool->leaving +=
        one != pool->connecting; /* connecting may take long, and must hold up nobody */
}

static void fail_queue(sf_redis_pool *pool, const sf_error *cause)
{
    for (call *each = take_queue(pool); each; each = each->next)
        finish(pool, each, cause);
    pthread_cond_broadcast(&pool->bells[pool->queue_bell]);
}

static void close_idle(sf_redis_pool *pool)
{
    for (; pool->idle_count; pool->open--)
        sf_redis_disconnect(pool->idle[--pool->idle_count]);
}

static sf_status write_batch(sf_redis_connection *connection, const call *batch, sf_error *error)
{
    sf_buffer commands = { .arena = sf_arena_new() };
    if (!commands.arena)
        return sf_no_memory(error);
    for (const call *each = batch; each; each = each->next) {
        if (each->asking)
            sf_redis_add_command(&commands, SF_NAMES("ASKING"));
        sf_redis_add_command(&commands, each->words);
    }
    return sf_redis_write(connection, &commands, error);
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

    size_t bell = pool->queue_bell;
    pool->bell_taken[bell] = true;
    for (pool->queue_bell = 0; pool->bell_taken[pool->queue_bell];)
        pool->queue_bell++;

    sf_error cause;
    pool->sent += count;
    pthread_mutex_unlock(&pool->lock);
    sf_status status = exchange(connection, batch, &cause);
    pthread_mutex_lock(&pool->lock);
    pool->sent -= count;
    pool->bell_taken[bell] = false;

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

    /* A thread that was woken under the lock would run only to wait for the lock. */
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->bells[bell]);
    pthread_mutex_lock(&pool->lock);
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
    pthread_mutex_unlock(&pool->lock);
    sf_status status = sf_redis_connect(&connection, &pool->peer, pool->login, &cause);
    pthread_mutex_lock(&pool->lock);
    pool->connecting = NULL;
    pool->leaving += own->state == DONE;

    if (status == SF_OK) {
        pool->idle[pool->idle_count++] = connection;
        pool->open++;
    } else if (is_first) {
        fail_queue(pool, &cause);
    } else {
        pool->grow_at = sf_clock_monotonic(NULL) + GROWTH_PAUSE_MS;
    }
}

/* For a caller who stops looking after the queue: the bell that calls a sender, or NULL. */
static pthread_cond_t *sender_to_call(sf_redis_pool *pool)
{
    bool can_send = is_worth_sending(pool) && (pool->idle_count || may_connect(pool));
    return can_send ? &pool->bells[pool->queue_bell] : NULL;
}

static void ring(pthread_cond_t *bell)
{
    if (bell)
        pthread_cond_signal(bell);
}

redisReply *sf_redis_pool_ask(sf_redis_pool *pool, const char *const *words, bool asking,
                              sf_error *error)
{
    call own = { .words = words, .asking = asking, .error = error };
    pthread_mutex_lock(&pool->lock);
    enqueue(pool, &own);
    for (bool relieved = false; own.state != DONE;) {
        bool sends = own.state == QUEUED && is_worth_sending(pool);
        if (sends && pool->idle_count) {
            send_queue(pool);
        } else if (sends && may_connect(pool)) {
            add_connection(pool, &own);
        } else if (!relieved && !pool->leaving) { /* one who leaves takes over waiting requests */
            relieved = true;
            pthread_mutex_unlock(&pool->lock);
            sf_thread_will_wait();
            pthread_mutex_lock(&pool->lock);
        } else {
            ring(sender_to_call(pool));
            pthread_cond_wait(own.bell, &pool->lock);
        }
    }
    pool->leaving--;
    pthread_cond_t *sender = sender_to_call(pool);
    pthread_mutex_unlock(&pool->lock);
    ring(sender);
    return own.reply;
}

void sf_redis_pool_disconnect(sf_redis_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    close_idle(pool);
    ring(sender_to_call(pool));
    pthread_mutex_unlock(&pool->lock);
}

void sf_redis_pool_open(sf_redis_pool *pool, sf_peer peer, const sf_redis_login *login)
{
    *pool = (sf_redis_pool){ .peer = peer, .login = login };
    pthread_mutex_init(&pool->lock, NULL);
    for (size_t i = 0; i < SF_REDIS_BELLS; i++)
        pthread_cond_init(&pool->bells[i], NULL);
}

void sf_redis_pool_close(sf_redis_pool *pool)
{
    close_idle(pool);
    sf_lookup_release(pool->peer.lookup);
    pthread_mutex_destroy(&pool->lock);
    for (size_t i = 0; i < SF_REDIS_BELLS; i++)
        pthread_cond_destroy(&pool->bells[i]);
}

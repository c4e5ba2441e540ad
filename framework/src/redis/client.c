/*
 * Calls wait in a queue. A caller that finds a free connection sends the whole queue in one write,
 * reads the replies and hands them out. So a lone call needs no other thread, and the busier the
 * process is, the more calls share a round trip. Only the sender's waits have a timeout, and its
 * failure ends the wait of every call that is queued.
 */
#include "redis/client.h"

#include "base/clock.h"
#include "base/status.h"
#include "redis/connection.h"

#include <openssl/evp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_LOOKUP_MS = 10000, GROWTH_PAUSE_MS = 10000 };

/* It lives on its caller's stack, until it is DONE. */
typedef struct call {
    struct call *next;
    sf_redis_command command;
    enum { QUEUED, SENT, DONE } state;
    bool resent;
    pthread_cond_t changed;
    redisReply *reply;
    sf_error *error; /* says why, if it is DONE with no reply */
} call;

struct sf_redis {
    sf_redis_url url;
    sf_peer peer; /* only the caller who is `connecting` uses it */

    pthread_mutex_t lock;
    call *queue;
    call **queue_end;
    const call *connecting;
    int64_t grow_at; /* no further connection is tried before this time */
    size_t open;     /* connections that are idle or in use */
    size_t idle_count;
    sf_redis_connection *idle[SF_REDIS_CONNECTIONS_MAX];
};

static void enqueue(sf_redis *redis, call *one)
{
    one->state = QUEUED;
    one->next = NULL;
    *redis->queue_end = one;
    redis->queue_end = &one->next;
}

static call *take_queue(sf_redis *redis)
{
    call *first = redis->queue;
    redis->queue = NULL;
    redis->queue_end = &redis->queue;
    return first;
}

static void finish(call *one, const sf_error *cause)
{
    if (!one->reply)
        *one->error = *cause;
    one->state = DONE;
    pthread_cond_signal(&one->changed);
}

static void fail_queue(sf_redis *redis, const sf_error *cause)
{
    for (call *each = take_queue(redis); each; each = each->next)
        finish(each, cause);
}

static void close_idle(sf_redis *redis)
{
    for (; redis->idle_count; redis->open--)
        sf_redis_disconnect(redis->idle[--redis->idle_count]);
}

static void wake_a_sender(sf_redis *redis)
{
    call *next = redis->queue;
    if (next && next == redis->connecting)
        next = next->next;
    if (next)
        pthread_cond_signal(&next->changed);
}

static sf_status exchange(sf_redis_connection *connection, call *batch, sf_error *error)
{
    size_t size = batch->command.size;
    for (const call *each = batch->next; each; each = each->next)
        size += each->command.size;
    char *bytes = malloc(size);
    if (!bytes)
        return sf_no_memory(error);
    size = 0;
    for (const call *each = batch; each; each = each->next) {
        memcpy(bytes + size, each->command.data, each->command.size);
        size += each->command.size;
    }
    sf_status status = sf_stream_write(connection->stream, bytes, size, error);
    free(bytes);

    for (call *each = batch; each && status == SF_OK; each = each->next) {
        each->reply = sf_redis_receive(connection, error);
        if (!each->reply)
            status = error->status;
    }
    return status;
}

/* Called with the lock, which it gives up meanwhile. */
static void send_queue(sf_redis *redis)
{
    sf_redis_connection *connection = redis->idle[--redis->idle_count];
    call *batch = take_queue(redis);
    batch->state = SENT; /* the queue holds the sender's own call at least */
    for (call *each = batch->next; each; each = each->next)
        each->state = SENT;

    sf_error cause;
    pthread_mutex_unlock(&redis->lock);
    sf_status status = exchange(connection, batch, &cause);
    pthread_mutex_lock(&redis->lock);

    /* A restart, or Redis's own idle timeout, closes connections. That deserves a second try. */
    bool was_closed = status != SF_OK && sf_stream_was_closed(connection->stream);
    redis->idle[redis->idle_count++] = connection;
    if (status != SF_OK)
        close_idle(redis); /* the others could each cost a later call a failure of its own */
    if (status != SF_OK && !was_closed)
        fail_queue(redis, &cause);

    for (call *each = batch, *next; each; each = next) {
        next = each->next;
        if (was_closed && !each->reply && !each->resent) {
            each->resent = true;
            enqueue(redis, each);
        } else {
            finish(each, &cause);
        }
    }
    wake_a_sender(redis);
}

static bool may_connect(const sf_redis *redis)
{
    return !redis->connecting && redis->open < SF_REDIS_CONNECTIONS_MAX &&
           (!redis->open || sf_clock_monotonic(NULL) >= redis->grow_at);
}

/* Called with the lock, which it gives up meanwhile. While one connection lasts, no call fails. */
static void add_connection(sf_redis *redis, const call *own)
{
    sf_redis_connection *connection;
    sf_error cause;
    bool is_first = !redis->open;
    redis->connecting = own;
    pthread_mutex_unlock(&redis->lock);
    sf_status status = sf_redis_connect(&connection, &redis->peer, &redis->url, &cause);
    pthread_mutex_lock(&redis->lock);
    redis->connecting = NULL;

    if (status == SF_OK) {
        redis->idle[redis->idle_count++] = connection;
        redis->open++;
    } else if (is_first) {
        fail_queue(redis, &cause);
    } else {
        redis->grow_at = sf_clock_monotonic(NULL) + GROWTH_PAUSE_MS;
    }
    wake_a_sender(redis);
}

/* Returns the reply, which may be Redis's error. NULL if none came. */
static redisReply *await_reply(sf_redis *redis, const char *const *words, sf_error *error)
{
    call own = { .changed = PTHREAD_COND_INITIALIZER, .error = error };
    if (sf_redis_command_make(&own.command, words, error) != SF_OK)
        return NULL;

    pthread_mutex_lock(&redis->lock);
    enqueue(redis, &own);
    while (own.state != DONE) {
        if (own.state == QUEUED && redis->idle_count)
            send_queue(redis);
        else if (own.state == QUEUED && may_connect(redis))
            add_connection(redis, &own);
        else
            pthread_cond_wait(&own.changed, &redis->lock);
    }
    pthread_mutex_unlock(&redis->lock);

    pthread_cond_destroy(&own.changed);
    sf_redis_command_free(&own.command);
    return own.reply;
}

static sf_status read_integers(const redisReply *reply, int64_t *results, size_t count,
                               sf_error *error)
{
    bool is_list = reply->type == REDIS_REPLY_ARRAY;
    for (size_t i = 0; i < count; i++) {
        if ((is_list ? reply->elements : 1) != count ||
            (is_list ? reply->element[i] : reply)->type != REDIS_REPLY_INTEGER)
            return sf_fail(error, SF_UNAVAILABLE, "the answer is not the command's");
        results[i] = (is_list ? reply->element[i] : reply)->integer;
    }
    return SF_OK;
}

/* Frees the reply. Without one, `error` holds the cause already. */
static sf_status conclude(sf_redis *redis, redisReply *reply, int64_t *results, size_t count,
                          sf_error *error)
{
    sf_status status = reply ? sf_redis_status(reply, error) : error->status;
    if (reply && status == SF_OK)
        status = read_integers(reply, results, count, error);
    freeReplyObject(reply);
    if (status == SF_OK)
        return SF_OK;

    /* After a failover this server is a replica, and a new connection may reach the primary. */
    if (status == SF_INVALID) {
        pthread_mutex_lock(&redis->lock);
        close_idle(redis);
        pthread_mutex_unlock(&redis->lock);
    }
    const sf_error cause = *error;
    return sf_fail(error, status, "Redis at %s port %d: %s", redis->url.host, redis->url.port,
                   cause.message);
}

sf_status sf_redis_ask(sf_redis *redis, const char *const *words, int64_t *results, size_t count,
                       sf_error *error)
{
    return conclude(redis, await_reply(redis, words, error), results, count, error);
}

sf_status sf_redis_script_make(sf_redis_script *script, const char *source, sf_error *error)
{
    unsigned char digest[sizeof script->name / 2];
    if (!EVP_Digest(source, strlen(source), digest, NULL, EVP_sha1(), NULL))
        return sf_fail(error, SF_FAILED, "OpenSSL cannot compute SHA-1");
    script->source = source;
    for (size_t i = 0; i < sizeof digest; i++)
        snprintf(script->name + 2 * i, 3, "%02x", digest[i]);
    return SF_OK;
}

sf_status sf_redis_load(sf_redis *redis, const sf_redis_script *script, sf_error *error)
{
    return sf_redis_ask(redis, SF_NAMES("SCRIPT", "LOAD", script->source), NULL, 0, error);
}

sf_status sf_redis_run(sf_redis *redis, const sf_redis_script *script, const char *key,
                       const char *const *arguments, int64_t *results, size_t count,
                       sf_error *error)
{
    const char *words[4 + SF_REDIS_ARGUMENTS_MAX + 1] = { "EVALSHA", script->name, "1", key };
    for (size_t i = 0; arguments[i]; i++)
        words[4 + i] = arguments[i];

    redisReply *reply = await_reply(redis, words, error);
    if (sf_redis_is_error(reply, "NOSCRIPT")) {
        freeReplyObject(reply);
        SF_TRY(sf_redis_load(redis, script, error));
        reply = await_reply(redis, words, error);
    }
    return conclude(redis, reply, results, count, error);
}

void sf_redis_look_up(sf_redis *redis)
{
    sf_peer_look_up(&redis->peer, FIRST_LOOKUP_MS, NULL);
}

static void release(void *data)
{
    sf_redis *redis = data;
    close_idle(redis);
    sf_lookup_release(redis->peer.lookup);
}

sf_redis *sf_redis_new(sf_arena *arena, const sf_redis_url *url, int64_t timeout_ms,
                       sf_error *error)
{
    sf_redis *redis = sf_arena_alloc(arena, sizeof *redis);
    if (!redis || !sf_arena_defer(arena, release, redis)) {
        sf_no_memory(error);
        return NULL;
    }
    *redis = (sf_redis){
        .url = *url,
        .peer = { .host = url->host,
                  .port = url->port,
                  .tls = url->tls ? sf_tls_prepare(arena, error) : NULL,
                  .timeout_ms = timeout_ms },
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .queue_end = &redis->queue,
    };
    return url->tls && !redis->peer.tls ? NULL : redis;
}

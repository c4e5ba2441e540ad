#include "limit/stores/redis.h"

#include "base/status.h"
#include "limit/step.h"
#include "limit/stores/redis_connection.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

/* The pool grows to one connection for each thread that is deciding at the same moment. */
typedef struct redis_store {
    sf_store store;
    sf_redis_url url;
    sf_tls *tls;
    int64_t timeout_ms;
    pthread_mutex_t lock;
    sf_redis_connection *idle;
} redis_store;

static sf_redis_connection *take_idle(redis_store *self)
{
    pthread_mutex_lock(&self->lock);
    sf_redis_connection *connection = self->idle;
    if (connection)
        self->idle = connection->next;
    pthread_mutex_unlock(&self->lock);
    return connection;
}

static void put_idle(redis_store *self, sf_redis_connection *connection)
{
    pthread_mutex_lock(&self->lock);
    connection->next = self->idle;
    self->idle = connection;
    pthread_mutex_unlock(&self->lock);
}

static void drop_idle(void *data)
{
    for (sf_redis_connection *connection; (connection = take_idle(data));)
        sf_redis_disconnect(connection);
}

static sf_status run_script(sf_redis_connection *connection, const char *key, const sf_step *step,
                            int64_t before[2], sf_error *error)
{
    static const char *const operations[] = {
        [SF_CONSUME] = "consume", [SF_READ] = "read",   [SF_CHARGE] = "charge",
        [SF_REWARD] = "reward",   [SF_BLOCK] = "block", [SF_FORGET] = "forget",
    };
    const sf_policy *policy = step->policy;
    int64_t numbers[5] = { policy->points, step->amount, policy->window_ms, policy->block_ms };
    if (policy->smooth) {
        sf_debt amount = step->operation == SF_BLOCK ? (sf_debt){ .ms = step->amount }
                                                     : sf_debt_of(policy, step->amount);
        numbers[1] = amount.ms;
        numbers[2] = amount.slack;
        numbers[3] = policy->tolerated.ms;
        numbers[4] = policy->tolerated.slack;
    }

    char texts[5][24];
    for (size_t i = 0; i < 5; i++)
        snprintf(texts[i], sizeof texts[i], "%" PRId64, numbers[i]);
    return sf_redis_run(connection, key,
                        SF_NAMES(policy->smooth ? "smooth" : "fixed", operations[step->operation],
                                 texts[0], texts[1], texts[2], texts[3], texts[4]),
                        before, error);
}

/* A restart, or Redis's own idle timeout, closes pooled connections. That is no outage. */
static sf_status run_pooled(redis_store *self, const char *key, const sf_step *step,
                            int64_t before[2], sf_error *error)
{
    sf_redis_connection *connection = take_idle(self);
    sf_status status = connection ? run_script(connection, key, step, before, error) : SF_OK;
    if (!connection || sf_stream_was_closed(connection->stream)) {
        sf_redis_disconnect(connection);
        status = sf_redis_connect(&connection, &self->url, self->tls, self->timeout_ms, error);
        if (status != SF_OK)
            return status;
        status = run_script(connection, key, step, before, error);
    }
    if (status == SF_OK)
        put_idle(self, connection);
    else
        sf_redis_disconnect(connection);
    return status;
}

static sf_status blame_server(const redis_store *self, const sf_error *cause, sf_error *error)
{
    return sf_fail(error, cause->status, "Redis at %s port %d: %s", self->url.host, self->url.port,
                   cause->message);
}

static sf_status update(void *data, const char *key, sf_step *step, sf_error *error)
{
    int64_t before[2];
    sf_error cause;
    if (run_pooled(data, key, step, before, &cause) != SF_OK) {
        drop_idle(data); /* each could cost a later retry a timeout of its own */
        return blame_server(data, &cause, error);
    }
    sf_step_run(step, &(sf_record){ .count = before[0], .expires = before[1] }, 0);
    return SF_OK;
}

static sf_status check(void *data, sf_error *error)
{
    redis_store *self = data;
    sf_redis_connection *connection;
    sf_error cause;
    if (sf_redis_connect(&connection, &self->url, self->tls, self->timeout_ms, &cause) != SF_OK)
        return blame_server(self, &cause, error);
    put_idle(self, connection);
    return SF_OK;
}

const sf_store *sf_redis_store(sf_arena *arena, const char *url, int64_t timeout_ms,
                               sf_error *error)
{
    redis_store *self = sf_arena_alloc(arena, sizeof *self);
    if (!self) {
        sf_no_memory(error);
        return NULL;
    }
    if (sf_redis_url_parse(&self->url, arena, url, error) != SF_OK)
        return NULL;
    self->tls = self->url.tls ? sf_tls_prepare(arena, error) : NULL;
    if (self->url.tls && !self->tls)
        return NULL;

    self->store = (sf_store){
        .name = "redis", .data = self, .update = update, .check = check, .close = drop_idle
    };
    self->timeout_ms = timeout_ms;
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return &self->store;
}

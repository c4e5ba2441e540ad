#include "redis/client.h"

#include "base/clock.h"
#include "base/status.h"
#include "base/waiting.h"
#include "crypto/digest.h"
#include "loaded/hiredis.h"

#include <stdio.h>

/*
 * A key that is on the move may take a MOVED, an ASK and a NOSCRIPT from each of two nodes. Beyond
 * that the servers disagree or want time, so further tries are spaced out, and end with the
 * timeout.
 */
enum { PROMPT_TRIES = 5, TRIES_MAX = 40, PAUSE_STEP_US = 2000 };

/* A command on its way to the server that will run it. */
typedef struct errand {
    sf_redis_topology *redis;
    const char *const *words;
    const char *key;               /* or NULL */
    const sf_redis_script *script; /* or NULL */
    sf_redis_node *node;
    bool asking;
} errand;

static bool has_code(const redisReply *reply, const char *code)
{
    return sf_redis_is_error(reply, "") && strncmp(reply->str, code, strlen(code)) == 0;
}

static sf_status go_to(errand *self, sf_redis_node *node, const sf_error *error)
{
    if (!node)
        return error->status;
    sf_redis_node_release(self->node);
    self->node = node;
    return SF_OK;
}

static sf_status load_script(const errand *self, sf_error *error)
{
    redisReply *reply = sf_redis_pool_ask(
        &self->node->pool, SF_NAMES("SCRIPT", "LOAD", self->script->source), false, error);
    sf_status status = reply ? sf_redis_status(reply, error) : error->status;
    freeReplyObject(reply);
    return status;
}

/* After an error that left the key untouched, gets ready for another try. Any other is returned. */
static sf_status prepare_retry(errand *self, const redisReply *reply, sf_error *error)
{
    if (self->script && has_code(reply, "NOSCRIPT"))
        return load_script(self, error);

    self->asking = has_code(reply, "ASK ");
    if (self->asking || has_code(reply, "MOVED "))
        return go_to(self, sf_redis_topology_follow(self->redis, self->node, reply->str, error),
                     error);

    /* A script meets a "non local key" if the key expires under it while its slot is moving. */
    if (has_code(reply, "TRYAGAIN") || sf_redis_is_error(reply, "non local key") ||
        (sf_redis_is_error(reply, "READONLY") &&
         sf_redis_topology_replace(self->redis, self->node)))
        return go_to(self, sf_redis_topology_find(self->redis, self->key, error), error);
    return sf_redis_status(reply, error);
}

/* Waits before try number `tries`, counted from 0, or returns false if there is to be none. */
static bool pace(const errand *self, int tries, int64_t *deadline)
{
    if (tries < PROMPT_TRIES)
        return true;
    int64_t now = sf_clock_monotonic(NULL);
    if (tries == PROMPT_TRIES)
        *deadline = now + self->node->pool.peer.timeout_ms;
    if (tries == TRIES_MAX || now >= *deadline)
        return false;
    struct timespec pause = sf_timespec((int64_t)(tries - PROMPT_TRIES + 1) * PAUSE_STEP_US);
    sf_thread_will_wait();
    nanosleep(&pause, NULL);
    return true;
}

/* After meeting a replica, asks a sentinel again. Returns whether that names another server. */
static bool find_true_primary(errand *self, sf_error *error)
{
    sf_redis_topology_replace(self->redis, self->node);
    sf_redis_node *named = sf_redis_topology_find(self->redis, self->key, error);
    bool differs = named != self->node;
    return go_to(self, named, error) == SF_OK && differs;
}

/* Returns a reply that is no error, or NULL. */
static redisReply *deliver(errand *self, sf_error *error)
{
    int64_t deadline = 0;
    for (int tries = 1;; tries++) {
        redisReply *reply = sf_redis_pool_ask(&self->node->pool, self->words, self->asking, error);
        if (!reply && error->status == SF_CONFLICT) {
            error->status = SF_UNAVAILABLE;
            if (find_true_primary(self, error) && pace(self, tries, &deadline))
                continue;
        }
        if (!reply || !sf_redis_is_error(reply, ""))
            return reply;
        sf_status status = prepare_retry(self, reply, error);
        if (status == SF_OK && !pace(self, tries, &deadline))
            status = sf_fail(error, SF_UNAVAILABLE, "%s", reply->str);
        freeReplyObject(reply);
        if (status != SF_OK)
            return NULL;
    }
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

static sf_status run(errand *self, int64_t *results, size_t count, sf_error *error)
{
    self->node = sf_redis_topology_find(self->redis, self->key, error);
    if (!self->node)
        return error->status;
    redisReply *reply = deliver(self, error);
    sf_status status = reply ? read_integers(reply, results, count, error) : error->status;
    freeReplyObject(reply);

    /* Where a failover moves a name, a new connection may reach the new primary. */
    if (status == SF_INVALID)
        sf_redis_pool_disconnect(&self->node->pool);
    if (status != SF_OK)
        sf_redis_topology_blame(self->redis, self->node, error);
    sf_redis_node_release(self->node);
    return status;
}

sf_status sf_redis_ask(sf_redis_topology *redis, const char *const *words, int64_t *results,
                       size_t count, sf_error *error)
{
    return run(&(errand){ .redis = redis, .words = words }, results, count, error);
}

sf_status sf_redis_script_make(sf_redis_script *script, const char *source, sf_error *error)
{
    unsigned char digest[SF_SHA1_SIZE];
    SF_TRY(sf_sha1(source, digest, error));
    script->source = source;
    for (size_t i = 0; i < sizeof digest; i++)
        snprintf(script->name + 2 * i, 3, "%02x", digest[i]);
    return SF_OK;
}

sf_status sf_redis_run(sf_redis_topology *redis, const sf_redis_script *script, const char *key,
                       const char *const *arguments, int64_t *results, size_t count,
                       sf_error *error)
{
    const char *words[4 + SF_REDIS_ARGUMENTS_MAX + 1] = { "EVALSHA", script->name, "1", key };
    for (size_t i = 0; arguments[i]; i++)
        words[4 + i] = arguments[i];
    return run(&(errand){ .redis = redis, .words = words, .key = key, .script = script }, results,
               count, error);
}

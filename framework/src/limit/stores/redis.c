#include "limit/stores/redis.h"

#include "base/span.h"
#include "base/status.h"
#include "limit/link.h"
#include "loaded/hiredis.h"
#include "redis/client.h"
#include "redis/slot.h"

#include <sf/file.h>

_Static_assert(SF_REDIS_SLOTS + 1 <= SF_SHARDS_MAX, "each slot may begin a shard");

extern const sf_file sf_redis_files[], sf_redis_places_files[];

typedef struct redis_store {
    sf_store store;
    sf_redis_topology *redis;
    sf_redis_script script;
    sf_redis_script places_script;
} redis_store;

static sf_status change_places(redis_store *self, const char *key, sf_step *step, sf_error *error)
{
    sf_place_change *change = step->places;
    const int64_t numbers[] = {
        change->removed.period, change->removed.current, change->removed.previous,
        change->strays,         change->added,           change->cap
    };
    char rooms[SF_COUNT(numbers)][SF_DECIMAL_SIZE];
    const char *texts[SF_COUNT(numbers) + 1] = { 0 };
    for (size_t i = 0; i < SF_COUNT(numbers); i++)
        texts[i] = sf_span_decimal(rooms[i], (uint64_t)numbers[i]).data;

    int64_t results[3];
    change->begun = true;
    SF_TRY(sf_redis_run(self->redis, &self->places_script, key, texts, results, SF_COUNT(results),
                        error));
    change->period = results[0];
    change->left_ms = results[1];
    change->held = results[2];
    step->decision.status = SF_OK;
    return SF_OK;
}

static sf_status update(void *data, const char *key, sf_step *step, sf_error *error)
{
    redis_store *self = data;
    if (step->places)
        return change_places(self, key, step, error);

    static const char *const operations[] = {
        [SF_CONSUME] = "consume", [SF_TAKE] = "take",     [SF_READ] = "read",
        [SF_CHARGE] = "charge",   [SF_REWARD] = "reward", [SF_BLOCK] = "block",
        [SF_FORGET] = "forget",
    };
    const sf_policy *policy = step->policy;
    const int64_t numbers[] = { policy->points,
                                step->amount < SF_COUNT_MAX ? step->amount : SF_COUNT_MAX,
                                policy->window_ms, policy->block_ms };
    char rooms[SF_COUNT(numbers)][SF_DECIMAL_SIZE];
    const char *texts[SF_COUNT(numbers)];
    for (size_t i = 0; i < SF_COUNT(numbers); i++)
        texts[i] = sf_span_decimal(rooms[i], (uint64_t)numbers[i]).data;

    int64_t before[4];
    SF_TRY(sf_redis_run(self->redis, &self->script, key,
                        SF_NAMES(policy->smooth ? "smooth" : "fixed", operations[step->operation],
                                 texts[0], texts[1], texts[2], texts[3], step->former_name),
                        before, SF_COUNT(before), error));
    sf_record record = {
        .spent = before[0], .expires = before[1], .since = before[2], .state = before[3]
    };
    sf_step_run(step, &record, 0);
    return SF_OK;
}

static sf_status check(void *data, sf_error *error)
{
    redis_store *self = data;
    SF_TRY(sf_redis_topology_prepare(self->redis, error));
    SF_TRY(sf_redis_ask(self->redis, SF_NAMES("SCRIPT", "LOAD", self->places_script.source), NULL,
                        0, error));
    return sf_redis_ask(self->redis, SF_NAMES("SCRIPT", "LOAD", self->script.source), NULL, 0,
                        error);
}

void sf_redis_store_advise(void *data, sf_log_sink log)
{
    sf_error ignored;
    sf_redis_node *node = sf_redis_topology_find(((redis_store *)data)->redis, NULL, &ignored);
    if (!node)
        return;
    redisReply *reply = sf_redis_pool_ask(&node->pool, SF_NAMES("INFO", "memory"), false, &ignored);
    sf_redis_node_release(node);
    const char *info = reply && reply->str ? reply->str : "";
    const char *policy = strstr(info, "\nmaxmemory_policy:");
    if (policy && !strstr(info, "policy:noeviction") && !strstr(info, "\nmaxmemory:0\r")) {
        policy = strchr(policy, ':') + 1;
        sf_limit_log(log, SF_LOG_WARN,
                     "Redis has the maxmemory-policy %.*s, so when it is full it evicts counts and "
                     "blocks; set that to noeviction",
                     (int)strcspn(policy, "\r\n"), policy);
    }
    freeReplyObject(reply);
}

size_t sf_redis_store_shard(void *data, const char *key)
{
    return sf_redis_topology_shard(((redis_store *)data)->redis, key);
}

const sf_store *sf_redis_store(sf_arena *arena, const char *url, int64_t timeout_ms,
                               sf_error *error)
{
    redis_store *self = sf_arena_alloc(arena, sizeof *self);
    if (!self) {
        sf_no_memory(error);
        return NULL;
    }
    sf_redis_url server;
    if (sf_redis_url_parse(&server, arena, url, error) != SF_OK ||
        sf_redis_script_make(&self->script, sf_redis_files->data, error) != SF_OK ||
        sf_redis_script_make(&self->places_script, sf_redis_places_files->data, error) != SF_OK)
        return NULL;
    self->store = (sf_store){ .name = "redis", .data = self, .update = update, .check = check };
    self->redis = sf_redis_topology_new(arena, &server, timeout_ms, error);
    return self->redis ? &self->store : NULL;
}

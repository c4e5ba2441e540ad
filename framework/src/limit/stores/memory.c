#include "limit/stores/memory.h"

#include "base/clock.h"
#include "limit/stores/memory_table.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>

enum {
    KEYS_A_SHARD = 4096, /* the most that one decision sweeps or moves, up to SHARDS_MAX shards */
    SHARDS_MAX = 8192,
    SAMPLE = 16,        /* keys that are compared to choose one to drop */
    SAMPLE_REACH = 512, /* slots that are searched for them */
    SWEEP_MS = 60000,
    SWEEP_WHEN_FULL_MS = 1000,
};

/* The table's address is on a cache line apart from the lock, so that all cores can keep it. */
typedef struct shard {
    alignas(64) sf_table table;
    alignas(64) pthread_mutex_t lock;
    size_t used;
    int64_t swept;
} shard;

struct sf_memory {
    const sf_clock *clock;
    size_t max_keys;
    size_t shard_mask;
    size_t limit_count;
    const sf_policy **policies; /* by a slot's `limit` */
    alignas(64) atomic_size_t keys;
    pthread_mutex_t overflow_lock;
    shard shards[];
};

sf_memory *sf_memory_new(size_t max_keys, const sf_clock *clock)
{
    size_t shards = 1;
    while (shards < SHARDS_MAX && shards * KEYS_A_SHARD < max_keys)
        shards *= 2;

    sf_memory *memory = aligned_alloc(alignof(sf_memory), sizeof *memory + shards * sizeof(shard));
    const sf_policy **policies = calloc(SF_LIMITS_MAX + 1, sizeof *policies);
    if (!memory || !policies) {
        free(memory);
        free(policies);
        return NULL;
    }
    *memory = (sf_memory){ .clock = clock,
                           .max_keys = max_keys,
                           .shard_mask = shards - 1,
                           .policies = policies,
                           .overflow_lock = PTHREAD_MUTEX_INITIALIZER };
    for (size_t i = 0; i < shards; i++)
        memory->shards[i] = (shard){ .lock = PTHREAD_MUTEX_INITIALIZER };
    return memory;
}

void sf_memory_free(sf_memory *memory)
{
    if (!memory)
        return;
    for (size_t i = 0; i <= memory->shard_mask; i++)
        sf_table_release(&memory->shards[i].table);
    free(memory->policies);
    free(memory);
}

sf_status sf_memory_add_limit(sf_memory *memory, sf_memory_limit *limit, const sf_policy *policy,
                              sf_error *error)
{
    if (memory->limit_count == SF_LIMITS_MAX)
        return sf_fail(error, SF_INVALID, "there can be at most %d key prefixes", SF_LIMITS_MAX);
    *limit = (sf_memory_limit){ .policy = policy, .overflow.expires = INT64_MIN };
    if (!sf_siphash_key_draw(&limit->secret))
        return sf_fail(error, SF_FAILED, "libsodium cannot start");
    limit->number = (uint16_t)++memory->limit_count;
    memory->policies[limit->number] = policy;
    return SF_OK;
}

size_t sf_memory_keys(const sf_memory *memory)
{
    return memory->keys;
}

static void sweep_if_due(sf_memory *memory, shard *home, int64_t now)
{
    int64_t period = memory->keys < memory->max_keys ? SWEEP_MS : SWEEP_WHEN_FULL_MS;
    if (now - home->swept < period && sf_table_has_room(&home->table, home->used))
        return;
    size_t kept = sf_table_rebuild(&home->table, home->used, now);
    memory->keys -= home->used - kept;
    home->used = kept;
    home->swept = now;
}

/* The key near `key` that has spent the least of its limit. NULL if all are at their limits. */
static sf_slot *choose_victim(const sf_memory *memory, const sf_table *table, sf_fingerprint key,
                              int64_t now)
{
    sf_slot *slots = table->slots;
    size_t size = table->size;
    size_t i = sf_table_home(size, key);
    sf_slot *victim = NULL;
    double least = 1;

    for (int reach = 0, seen = 0; reach < SAMPLE_REACH && seen < SAMPLE; reach++) {
        sf_slot *slot = &slots[i];
        i = i + 1 < size ? i + 1 : 0;
        if (!slot->limit)
            continue;
        sf_record record = sf_slot_read(slot);
        if (record.expires <= now)
            return slot;

        const sf_policy *policy = memory->policies[slot->limit];
        double spent = policy->smooth ? sf_smooth_spent(policy, &record, now)
                                      : sf_fixed_spent(policy, &record);
        seen += spent < 1;
        if (spent < least) {
            least = spent;
            victim = slot;
        }
    }
    return victim;
}

static bool claim_a_place(sf_memory *memory)
{
    size_t keys = memory->keys;
    while (keys < memory->max_keys)
        if (atomic_compare_exchange_weak(&memory->keys, &keys, keys + 1))
            return true;
    return false;
}

/* Runs the step on a key that is not in the store. Returns false if there is no room for one. */
static bool update_new(sf_memory *memory, shard *home, const sf_memory_limit *limit,
                       sf_fingerprint key, sf_step *step, int64_t now)
{
    sf_record record = { .expires = now };
    sf_step_run(step, &record, now);
    if (step->operation == SF_REWARD || step->operation == SF_FORGET)
        return true;

    sweep_if_due(memory, home, now);
    if (!sf_table_has_room(&home->table, home->used))
        return false;
    if (!step->decision.found)
        return memory->keys < memory->max_keys || choose_victim(memory, &home->table, key, now);

    if (claim_a_place(memory)) {
        home->used++;
    } else {
        sf_slot *victim = choose_victim(memory, &home->table, key, now);
        if (!victim)
            return false;
        sf_table_remove(&home->table, victim);
    }
    sf_slot *slot = sf_table_find(&home->table, key);
    *slot = (sf_slot){ .key = key, .limit = limit->number };
    sf_slot_write(slot, &record);
    return true;
}

static void update_known(sf_memory *memory, shard *home, sf_slot *slot, sf_step *step, int64_t now)
{
    sf_record record = sf_slot_read(slot);
    sf_step_run(step, &record, now);
    if (step->decision.found) {
        sf_slot_write(slot, &record);
    } else {
        sf_table_remove(&home->table, slot);
        home->used--;
        memory->keys--;
    }
}

bool sf_memory_update(sf_memory *memory, sf_memory_limit *limit, const char *key, sf_step *step)
{
    sf_fingerprint print = sf_siphash(&limit->secret, key);
    shard *home = &memory->shards[print.high & memory->shard_mask];
    bool placed = true;

    sf_table_prefetch(&home->table, print);
    pthread_mutex_lock(&home->lock);
    int64_t now =
        sf_clock_monotonic(memory->clock); /* under the lock, so a key's never goes back */
    sf_slot *slot = sf_table_find(&home->table, print);
    if (slot && slot->limit)
        update_known(memory, home, slot, step, now);
    else
        placed = update_new(memory, home, limit, print, step, now);
    pthread_mutex_unlock(&home->lock);

    if (!placed) {
        pthread_mutex_lock(&memory->overflow_lock);
        sf_step_run(step, &limit->overflow, sf_clock_monotonic(memory->clock));
        pthread_mutex_unlock(&memory->overflow_lock);
    }
    return placed;
}

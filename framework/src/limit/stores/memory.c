#include "limit/stores/memory.h"

#include "base/clock.h"
#include "limit/keys.h"
#include "limit/stores/memory_table.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>
#include <time.h>

enum {
    KEYS_A_SHARD = 4096, /* the most that one decision sweeps or moves, up to SHARDS_MAX shards */
    SHARDS_MAX = 8192,
    SAMPLE = 16,         /* keys that are compared to choose one to drop */
    SAMPLE_REACH = 512,  /* slots that are searched for them */
    RESERVE_LEAST = 256, /* places beyond the cap for accounts' keys, besides an eighth of it */
    SPINS = 2000,
    SWEEP_MS = 60000,
    SWEEP_WHEN_FULL_MS = 1000,
};

/* The table's address is on a cache line apart from the lock, so that all cores can keep it. */
typedef struct shard {
    alignas(64) sf_table table;
    alignas(64) atomic_bool locked;
    size_t used;
    int64_t swept;
} shard;

struct sf_memory {
    const sf_clock *clock;
    size_t max_keys;
    size_t shard_mask;
    alignas(64) atomic_size_t keys;
    pthread_mutex_t overflow_lock;
    shard shards[];
};

/* A shard is held for nanoseconds, unless it is being swept or its holder has lost the core. */
static void wait_for(shard *home)
{
    for (int tries = 0; home->locked || atomic_exchange(&home->locked, true);
         tries += tries < SPINS)
        if (tries == SPINS)
            nanosleep(&(struct timespec){ .tv_nsec = 1000 }, NULL);
}

/* A mutex would take a second atomic instruction to let go. */
static inline void lock(shard *home)
{
    if (atomic_exchange_explicit(&home->locked, true, memory_order_acquire))
        wait_for(home);
}

static inline void unlock(shard *home)
{
    atomic_store_explicit(&home->locked, false, memory_order_release);
}

sf_memory *sf_memory_new(size_t max_keys, const sf_clock *clock)
{
    size_t shards = 1;
    while (shards < SHARDS_MAX && shards * KEYS_A_SHARD < max_keys)
        shards *= 2;

    sf_memory *memory = aligned_alloc(alignof(sf_memory), sizeof *memory + shards * sizeof(shard));
    if (!memory)
        return NULL;
    *memory = (sf_memory){ .clock = clock,
                           .max_keys = max_keys,
                           .shard_mask = shards - 1,
                           .overflow_lock = PTHREAD_MUTEX_INITIALIZER };
    for (size_t i = 0; i < shards; i++)
        memory->shards[i] = (shard){ .used = 0 };
    return memory;
}

void sf_memory_free(sf_memory *memory)
{
    if (!memory)
        return;
    for (size_t i = 0; i <= memory->shard_mask; i++)
        sf_table_release(&memory->shards[i].table);
    free(memory);
}

sf_status sf_memory_limit_make(sf_memory_limit *limit, sf_error *error)
{
    *limit = (sf_memory_limit){ .overflow.expires = INT64_MIN };
    return sf_siphash_key_draw(&limit->secret)
               ? SF_OK
               : sf_fail(error, SF_FAILED, "libsodium cannot start");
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

void sf_memory_shrink(sf_memory *memory)
{
    for (shard *each = memory->shards; each <= memory->shards + memory->shard_mask; each++) {
        lock(each);
        size_t kept = sf_table_shrink(&each->table, each->used, sf_clock_monotonic(memory->clock));
        memory->keys -= each->used - kept;
        each->used = kept;
        unlock(each);
    }
}

/* The part of its limit that a live key has spent: 1 or more when it is at the limit or blocked. */
static double share_spent(const sf_slot *slot, const sf_record *record, int64_t now)
{
    if (record->state == SF_BLOCKED || (record->state >= SF_SMOOTH && record->since > now))
        return 1;
    double spent = (double)record->spent;
    if (record->state >= SF_SMOOTH) {
        spent *= (double)(record->expires - now) / (double)(record->expires - record->since);
        int64_t whole = (int64_t)spent;
        spent = (double)(whole + ((double)whole < spent));
    }
    return spent / sf_slot_limit(slot);
}

/* The key near `key` that has spent the least of its limit. NULL if all are at their limits. */
static sf_slot *choose_victim(const sf_table *table, uint64_t key, int64_t now)
{
    sf_slot *slots = table->slots;
    size_t size = table->size;
    size_t i = sf_table_home(size, key);
    sf_slot *victim = NULL;
    double least = 1;

    for (int reach = 0, seen = 0; reach < SAMPLE_REACH && seen < SAMPLE; reach++) {
        sf_slot *slot = &slots[i];
        i = i + 1 < size ? i + 1 : 0;
        if (!slot->key)
            continue;
        sf_record record = sf_slot_read(slot);
        if (record.expires <= now)
            return slot;

        double spent = share_spent(slot, &record, now);
        seen += spent < 1;
        if (spent < least) {
            least = spent;
            victim = slot;
        }
    }
    return victim;
}

/* Whether the store holds fewer than `most` keys. If so, `claim` counts one more. */
static bool find_place(sf_memory *memory, shard *home, size_t most, bool claim)
{
    size_t keys = memory->keys;
    while (claim && keys < most && !atomic_compare_exchange_weak(&memory->keys, &keys, keys + 1))
        continue;
    home->used += claim && keys < most;
    return keys < most;
}

/* Whether there is room for a new key. If so, `claim` takes it. */
static bool find_room(sf_memory *memory, shard *home, const char *key, uint64_t print, bool claim,
                      int64_t now)
{
    sweep_if_due(memory, home, now);
    if (!sf_table_has_room(&home->table, home->used))
        return false;
    if (find_place(memory, home, memory->max_keys, claim))
        return true;
    sf_slot *victim = choose_victim(&home->table, print, now);
    if (victim && claim)
        sf_table_remove(&home->table, victim);
    size_t with_reserve = memory->max_keys + memory->max_keys / 8 + RESERVE_LEAST;
    return victim || (sf_key_is_account(key) && find_place(memory, home, with_reserve, claim));
}

static void drop(sf_memory *memory, shard *home, sf_slot *slot)
{
    sf_table_remove(&home->table, slot);
    home->used--;
    memory->keys--;
}

static inline uint64_t print_of(const sf_memory_limit *limit, const char *key)
{
    uint64_t print = sf_siphash_short(&limit->secret, key);
    return print + !print;
}

bool sf_memory_update(sf_memory *memory, sf_memory_limit *limit, const char *key, sf_step *step)
{
    uint64_t print = print_of(limit, key);
    shard *home = &memory->shards[print & memory->shard_mask];
    bool placed = true;

    sf_table_prefetch(&home->table, print);
    lock(home);
    /* The time is read under the lock, so that a key's never goes back. */
    int64_t now = sf_clock_monotonic(memory->clock);
    sf_slot *slot = sf_table_find(&home->table, print);
    bool known = slot && slot->key;
    sf_record record = known ? sf_slot_read(slot) : (sf_record){ .expires = now };
    bool changed = sf_step_run(step, &record, now);
    bool kept = changed && record.expires > now;

    if (known && kept) {
        sf_slot_write(slot, &record, step->policy->points);
    } else if (known && changed) {
        drop(memory, home, slot);
    } else if (!known && step->operation != SF_REWARD && step->operation != SF_FORGET) {
        placed = find_room(memory, home, key, print, kept, now);
        if (placed && kept) {
            slot = sf_table_find(&home->table, print);
            slot->key = print;
            sf_slot_write(slot, &record, step->policy->points);
        }
    }
    unlock(home);

    if (!placed) {
        pthread_mutex_lock(&memory->overflow_lock);
        record = limit->overflow;
        if (sf_step_run(step, &record, sf_clock_monotonic(memory->clock)))
            limit->overflow = record;
        pthread_mutex_unlock(&memory->overflow_lock);
    }
    return placed;
}

int64_t sf_memory_remove(sf_memory *memory, const sf_memory_limit *limit, const char *key)
{
    uint64_t print = print_of(limit, key);
    shard *home = &memory->shards[print & memory->shard_mask];
    int64_t spent = 0;
    lock(home);
    sf_slot *slot = sf_table_find(&home->table, print);
    if (slot && slot->key) {
        sf_record record = sf_slot_read(slot);
        spent = record.expires > sf_clock_monotonic(memory->clock) ? record.spent : 0;
        drop(memory, home, slot);
    }
    unlock(home);
    return spent;
}

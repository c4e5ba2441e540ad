/* One shard's keys: an open-addressed table of fingerprints. The caller does the locking. */
#ifndef SF_LIMIT_STORES_MEMORY_TABLE_H
#define SF_LIMIT_STORES_MEMORY_TABLE_H

#include "crypto/siphash.h"

#include <sf/store.h>
#include <stdatomic.h>

/* 32 bytes, two to a cache line. */
typedef struct sf_slot {
    sf_fingerprint key;
    int64_t count;
    uint32_t expires_low; /* 48 bits of milliseconds reach over 4,000 years */
    int16_t expires_high;
    uint16_t limit; /* 0 in a free slot */
} sf_slot;

static inline sf_record sf_slot_read(const sf_slot *slot)
{
    return (sf_record){ .count = slot->count,
                        .expires = slot->expires_high * (INT64_C(1) << 32) + slot->expires_low };
}

static inline void sf_slot_write(sf_slot *slot, const sf_record *record)
{
    slot->count = record->count;
    slot->expires_low = (uint32_t)record->expires;
    slot->expires_high = (int16_t)(record->expires >> 32);
}

/* Zeroed is empty. The fields are atomic only so that sf_table_prefetch needs no lock. */
typedef struct sf_table {
    sf_slot *_Atomic slots;
    _Atomic size_t size;
} sf_table;

static inline size_t sf_table_home(size_t size, sf_fingerprint key)
{
    return (size_t)((key.low >> 32) * size >> 32);
}

/* Starts to fetch the key's slot, so that the wait for memory overlaps the wait for the lock. */
static inline void sf_table_prefetch(const sf_table *table, sf_fingerprint key)
{
    const sf_slot *slots = table->slots;
    if (slots) {
        const sf_slot *home = slots + sf_table_home(table->size, key);
        __builtin_prefetch(home, 1);
        __builtin_prefetch(home + 2, 1);
    }
}

/* The key's slot, or the free one where it belongs. NULL if the table has no slots yet. */
static inline sf_slot *sf_table_find(const sf_table *table, sf_fingerprint key)
{
    sf_slot *slots = table->slots;
    size_t size = table->size;
    if (!slots)
        return NULL;

    size_t i = sf_table_home(size, key);
    while (slots[i].limit && (slots[i].key.low != key.low || slots[i].key.high != key.high))
        i = i + 1 < size ? i + 1 : 0;
    return &slots[i];
}

/* Whether a table that holds `used` keys can take another. */
bool sf_table_has_room(const sf_table *table, size_t used);

/* Frees the slot, which may move others. */
void sf_table_remove(sf_table *table, sf_slot *slot);

/*
 * Drops the expired keys and sizes the table for the rest. Returns how many it holds then, which is
 * still `used` if memory has run out.
 */
size_t sf_table_rebuild(sf_table *table, size_t used, int64_t now);

void sf_table_release(sf_table *table);

#endif

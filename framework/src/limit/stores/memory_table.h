/* One shard's keys: an open-addressed table of fingerprints. The caller does the locking. */
#ifndef SF_LIMIT_STORES_MEMORY_TABLE_H
#define SF_LIMIT_STORES_MEMORY_TABLE_H

#include <sf/store.h>
#include <stdatomic.h>
#include <string.h>

/*
 * 32 bytes, two to a cache line. A key is known by 64 bits of a keyed hash, so among a million
 * others it shares a count by a chance of 1 in 10^13, which nobody can improve.
 */
typedef struct sf_slot {
    uint64_t key;   /* 0 in a free slot */
    uint64_t spent; /* 51 bits, then 13 of the limit: a double's exponent and 7 leading digits */
    int64_t since;  /* 48 bits, which reach 4,000 years, then the high 16 of `expires - since` */
    uint64_t state; /* 40 bits, then the low 24 of `expires - since` */
} sf_slot;

static inline sf_record sf_slot_read(const sf_slot *slot)
{
    int64_t since = slot->since >> 16;
    int64_t life = (slot->since & 0xffff) << 24 | (int64_t)(slot->state & 0xffffff);
    return (sf_record){ .spent = (int64_t)(slot->spent >> 13),
                        .since = since,
                        .expires = since + life,
                        .state = (int64_t)(slot->state >> 24) };
}

static inline void sf_slot_write(sf_slot *slot, const sf_record *record, int64_t limit)
{
    int64_t life = record->expires - record->since;
    uint64_t bits;
    memcpy(&bits, &(double){ (double)limit }, sizeof bits);
    slot->spent = (uint64_t)record->spent << 13 | ((bits >> 45) - (1023 << 7));
    slot->since = record->since * 0x10000 + (life >> 24);
    slot->state = (uint64_t)record->state << 24 | (uint64_t)(life & 0xffffff);
}

/* The limit under which the slot was last written, rounded down by less than 1%. */
static inline double sf_slot_limit(const sf_slot *slot)
{
    double limit;
    memcpy(&limit, &(uint64_t){ ((slot->spent & 0x1fff) + (1023 << 7)) << 45 }, sizeof limit);
    return limit;
}

/* Zeroed is empty. The fields are atomic only so that sf_table_prefetch needs no lock. */
typedef struct sf_table {
    sf_slot *_Atomic slots;
    _Atomic size_t size;
} sf_table;

static inline size_t sf_table_home(size_t size, uint64_t key)
{
    return (size_t)((key >> 32) * size >> 32);
}

/* Starts to fetch the key's slot, so that the wait for memory overlaps the wait for the lock. */
static inline void sf_table_prefetch(const sf_table *table, uint64_t key)
{
    const sf_slot *slots = table->slots;
    if (slots) {
        const sf_slot *home = slots + sf_table_home(table->size, key);
        __builtin_prefetch(home, 1);
        __builtin_prefetch(home + 2, 1);
        __builtin_prefetch(home + 4, 1);
    }
}

/* The key's slot, or the free one where it belongs. NULL if the table has no slots yet. */
static inline sf_slot *sf_table_find(const sf_table *table, uint64_t key)
{
    sf_slot *slots = table->slots;
    size_t size = table->size;
    if (!slots)
        return NULL;

    size_t i = sf_table_home(size, key);
    while (slots[i].key != key && slots[i].key)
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

/* The same for a table that is mostly unused; an empty one is released. It is cheap otherwise. */
size_t sf_table_shrink(sf_table *table, size_t used, int64_t now);

void sf_table_release(sf_table *table);

#endif

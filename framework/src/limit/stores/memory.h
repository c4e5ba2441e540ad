/* The memory store: bounded, sharded, and never failing, which makes it the insurance too. */
#ifndef SF_LIMIT_STORES_MEMORY_H
#define SF_LIMIT_STORES_MEMORY_H

#include "crypto/siphash.h"
#include "limit/step.h"

typedef struct sf_memory sf_memory;

/* What the store keeps for one limit. */
typedef struct sf_memory_limit {
    sf_siphash_key secret; /* its own, so that no two limits share a key */
    sf_record overflow;    /* shared by new keys when there is no room for them */
} sf_memory_limit;

/* NULL when memory has run out. */
sf_memory *sf_memory_new(size_t max_keys, const sf_clock *clock);

void sf_memory_free(sf_memory *memory);

sf_status sf_memory_limit_make(sf_memory_limit *limit, sf_error *error);

/* False if there was no room for the key, so that the step ran on the limit's `overflow`. */
bool sf_memory_update(sf_memory *memory, sf_memory_limit *limit, const char *key, sf_step *step);

/* Forgets the key, and returns the points that it had spent. */
int64_t sf_memory_remove(sf_memory *memory, const sf_memory_limit *limit, const char *key);

/* Drops the expired keys of each shard that has few others, and frees their room. */
void sf_memory_shrink(sf_memory *memory);

/* How many keys it holds, with those that have expired and are not dropped yet. */
size_t sf_memory_keys(const sf_memory *memory);

#endif

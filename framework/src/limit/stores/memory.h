/* The memory store: bounded, sharded, and never failing, which makes it the insurance too. */
#ifndef SF_LIMIT_STORES_MEMORY_H
#define SF_LIMIT_STORES_MEMORY_H

#include "crypto/siphash.h"
#include "limit/step.h"

enum { SF_LIMITS_MAX = 65535 };

typedef struct sf_memory sf_memory;

/* What the store keeps for one limit. */
typedef struct sf_memory_limit {
    const sf_policy *policy;
    sf_siphash_key secret; /* its own, so that no two limits share a key */
    uint16_t number;
    sf_record overflow; /* shared by new keys when there is no room for them */
} sf_memory_limit;

/* NULL when memory has run out. */
sf_memory *sf_memory_new(size_t max_keys, const sf_clock *clock);

void sf_memory_free(sf_memory *memory);

/* Fills `limit`, which must outlive the store as `policy` must. One thread at a time may add. */
sf_status sf_memory_add_limit(sf_memory *memory, sf_memory_limit *limit, const sf_policy *policy,
                              sf_error *error);

/* False if there was no room for the key, so that the step ran on the limit's `overflow`. */
bool sf_memory_update(sf_memory *memory, sf_memory_limit *limit, const char *key, sf_step *step);

/* How many keys it holds, with those that have expired and are not dropped yet. */
size_t sf_memory_keys(const sf_memory *memory);

#endif

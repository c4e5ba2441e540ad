/*
 * Counts which limit refuses whom, in a table of fixed size. When the table is full, rare clients
 * wear each other down and frequent ones stay, so a count may be too low but never too high.
 */
#ifndef SF_LIMIT_REFUSALS_H
#define SF_LIMIT_REFUSALS_H

#include <sf/arena.h>

enum { SF_REFUSED_SIZE = 56, SF_REFUSALS_KEPT = 512 };

typedef struct sf_refusals sf_refusals;

typedef struct sf_refused {
    const char *prefix;
    int64_t count;
    char client[SF_REFUSED_SIZE];
} sf_refused;

/* An empty table that lives in `arena`, or NULL on failure. */
sf_refusals *sf_refusals_new(sf_arena *arena);

/* Counts one. `prefix` is a limiter's own, and `client` is shorter than SF_REFUSED_SIZE. */
void sf_refusals_add(sf_refusals *refusals, const char *prefix, const char *client);

/* Moves all counts to `out`, and returns how many there are. */
size_t sf_refusals_take(sf_refusals *refusals, sf_refused out[SF_REFUSALS_KEPT]);

#endif

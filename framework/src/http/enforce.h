/* Counting a request against a limit. */
#ifndef SF_HTTP_ENFORCE_H
#define SF_HTTP_ENFORCE_H

#include <sf/request.h>

/* Where a request counts under one limit. */
typedef struct sf_counter {
    sf_limiter *limiter;
    const char *key;
} sf_counter;

/* `limiter` is the one that was made for `limit` at start-up, or NULL to look it up. */
sf_counter sf_counter_of(sf_request *req, sf_limiter *limiter, const sf_limit *limit);

/* Spends a point, or takes a place under a cap on requests in flight. */
sf_decision sf_counter_spend(sf_request *req, sf_counter counter);

/*
 * The stored key for what a limit's `key` function returned. It is a digest, so that no API key
 * reaches a store, and marked, so that no client can pose as another's address or id.
 */
const char *sf_function_key(sf_arena *arena, const char *key);

#endif

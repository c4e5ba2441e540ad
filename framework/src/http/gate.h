/* The limits that one request has met, and what it has spent of each. */
#ifndef SF_HTTP_GATE_H
#define SF_HTTP_GATE_H

#include <sf/gate.h>

/* Where a request counts under one limit. */
typedef struct sf_counter {
    struct sf_counter *next;
    sf_limiter *limiter;
    const char *prefix; /* the limit's, which the limiter of an exempt request lacks */
    const char *key;
    int64_t cost;
    int64_t (*cost_of)(sf_request *req); /* until it has been asked; `cost` is 1 meanwhile */

    bool weighted; /* it has a cost of its own */
    bool of_route;
    bool pending; /* a route's limit that is still to be spent */
    bool keeps;   /* sf_gate_keep came while it was pending */
    bool counted; /* it was spent, and allowed */
    bool insured; /* some of its points went to the insurance, and not to the store */
    bool shown;   /* in the limit headers */
    bool waits;   /* a refusal takes its wait into account */
    bool decided; /* `decision` holds the latest word of the limiter */
    sf_decision decision;

    int64_t spent;
    int64_t kept;        /* of `spent`, what is never given back */
    int64_t window_ends; /* of the fixed window that took the points, in monotonic time */
} sf_counter;

typedef struct sf_gate {
    sf_counter *first;
    sf_counter *last;
    const sf_counter *refuser;
    bool pending;    /* some of the route's limits may still have to be spent */
    bool unpriced;   /* one of those waits for its cost function */
    bool chose_none; /* a `choose` function gave the request no limit */
    bool in_handler;
    bool met_listed; /* the handler has met one of its route's handlerLimits */
} sf_gate;

/* A producer's request forgets the counters that it added, so `last` ends the list. */
static inline sf_counter *sf_gate_next(const sf_gate *gate, const sf_counter *counter)
{
    return counter == gate->last ? NULL : counter->next;
}

/* Appends an empty counter. NULL if memory has run out. */
sf_counter *sf_gate_append(sf_request *req);

/*
 * Adds a limit of the route's, for sf_gate_pass `to_spend` or else only to be read. `limiter` is
 * that of its usual numbers, or NULL.
 */
void sf_gate_meet(sf_request *req, const sf_limit *limit, sf_limiter *limiter, bool to_spend);

/* Asks the cost functions of the route's limits. */
void sf_gate_price(sf_request *req);

/*
 * Checks the route's unspent limits together, and takes its places under caps on requests in
 * flight. If all allow it, and `spend` is set, it spends them. If one refuses, the others stay as
 * they were, and it returns false.
 */
bool sf_gate_pass(sf_request *req, bool spend);

/* Reads whether the counter's cost would fit. */
void sf_counter_read(sf_counter *counter);

/* Whether the limit sets any of the numbers of an algorithm, or a cap on requests in flight. */
bool sf_limit_has_numbers(const sf_limit *limit);

/*
 * The stored key for what a limit's `key` function returned. It is a digest, so that no API key
 * reaches a store, and marked, so that no client can pose as another's address or id.
 */
const char *sf_function_key(sf_arena *arena, const char *key);

#endif

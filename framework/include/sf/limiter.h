/*
 * Rate limiters. A route declares its limits, and a handler, job or command can count by hand:
 *
 *     const sf_limit tokens = { .limit = 1000, .window = "1m", .keyPrefix = "tokens" };
 *
 *     sf_limiter *limiter = sf_limiter_for(sf_app_limits(app), &tokens, error);
 *     sf_decision decision = sf_limiter_take(limiter, "team-7", 250);
 *     if (!decision.allowed)
 *         try_again_in(decision.waitMs);
 *
 * This header and steadfast::limiter also work alone, with no HTTP or database.
 */
#ifndef SF_LIMITER_H
#define SF_LIMITER_H

#include <sf/clock.h>
#include <sf/log.h>

SF_BEGIN_DECLS

typedef struct sf_limit_service sf_limit_service;
typedef struct sf_limiter sf_limiter;
typedef struct sf_store sf_store;

typedef enum sf_limit_by { SF_BY_ADDRESS, SF_BY_USER } sf_limit_by;

typedef enum sf_on_store_error {
    SF_STORE_DEFAULT, /* refuse on the sqlite store, and fail open on any other */
    SF_FAIL_OPEN,     /* count in this process's memory until the store is back */
    SF_REFUSE         /* answer SF_UNAVAILABLE, which a request gets as a 503 */
} sf_on_store_error;

/*
 * A limit. Set the numbers of one kind: a fixed window, smooth refill or a cap in flight. A call
 * normally spends one point, and each key has a budget of its own.
 */
typedef struct sf_limit {
    /* Fixed window: `points` calls in `duration` seconds, then none for `blockDuration` seconds. */
    int64_t points;
    int64_t duration;
    int64_t blockDuration;

    /* Smooth refill: `limit` calls at once, regained evenly over `window`, such as "1m". */
    int64_t limit;
    const char *window;

    /*
     * A cap in flight: at most this many requests at once, in all the processes that share a named
     * store. Each counts until its response or event stream has ended. The sf_limiter functions
     * answer SF_INVALID for a cap.
     */
    int64_t inFlight;

    /* Which count: a-z, 0-9 and "-". Limits with one prefix share it. */
    const char *keyPrefix;

    /*
     * Whom a request counts against: the text that `key` returns. If `key` is unset or returns
     * NULL, `by` chooses the client's address or the user's id.
     */
    sf_limit_by by;
    const char *(*key)(sf_request *req);

    /*
     * What a request costs, if not one point: a number, or a function that runs once a route's
     * input has been checked. If that returns 0, the request only needs something to be left.
     */
    int64_t cost;
    int64_t (*costOf)(sf_request *req);

    /*
     * For a limit that depends on the request: returns that request's limit, which takes what it
     * leaves unset from this one. Other numbers under the same prefix keep the count. NULL stands
     * for this limit's own numbers or, if it has none, for no limit.
     */
    const struct sf_limit *(*choose)(sf_request *req);

    /* How strict it is. */
    sf_on_store_error onStoreError;
    bool logOnly; /* count and log, but refuse nobody */
} sf_limit;

typedef struct sf_decision {
    /*
     * If not SF_OK, `allowed` is false unless the decision is `insured`. SF_INVALID counted
     * nothing. After SF_UNAVAILABLE nobody knows, since a store that answered too late may still
     * have counted.
     */
    sf_status status;
    bool allowed;
    bool neverFits; /* it was refused for asking more than the whole limit, so no wait helps */
    bool found;     /* whether the key holds a count after the operation */
    bool banned;    /* an operator's ban refuses the call, which spent nothing: see sf/bans.h */
    bool insured;   /* the store failed, so the counts below are only this process's, since then */
    bool enforced;  /* false if the limit is off or log-only, and for a client on the allowlist */

    int64_t used;      /* points spent and not yet regained; more than `limit` is an overdraft */
    int64_t remaining; /* points left */
    int64_t waitMs;    /* fixed window: until the key expires; smooth: until the call would fit */
    int64_t refillMs; /* fixed window: as `waitMs`; smooth: until `remaining` grows, or 0 if full */

    /* The limit in force, after any setting: `limit` points in `windowMs`. 0 with SF_INVALID. */
    int64_t limit;
    int64_t windowMs;
} sf_decision;

typedef struct sf_limit_options {
    const sf_store *store; /* NULL for the memory store; must outlive the service */
    size_t maxKeys;        /* of the memory store; 0 for 1,000,000 */
    int64_t timeoutMs;     /* how long `store` may take; 0 for 100 */
    const sf_clock *clock; /* must outlive the service */
    sf_log_sink log;       /* hears of outages, a full memory store and log-only refusals */
} sf_limit_options;

/*
 * Makes a service for a program that has no app, and checks its store. `options` may be NULL.
 * Returns NULL on failure.
 */
sf_limit_service *sf_limit_service_new(const sf_limit_options *options, sf_error *error);

/* Frees the service and its limiters, which no thread may be using. Takes NULL. */
void sf_limit_service_free(sf_limit_service *service);

/* Whether other processes can see all its counts, which is so if none are kept in memory. */
bool sf_limit_service_is_shared(const sf_limit_service *service);

/*
 * Returns the service's one limiter for the limit's key prefix, making it on first use. NULL with
 * SF_INVALID if the limit is invalid, has no prefix, or differs from an earlier one with its
 * prefix.
 */
sf_limiter *sf_limiter_for(sf_limit_service *service, const sf_limit *limit, sf_error *error);

/*
 * Each operation below decides and counts in one atomic step. A key is any string. For a NULL
 * limiter, a NULL key or a negative amount, the decision's status is SF_INVALID.
 */

/* Spends one point. */
sf_decision sf_limiter_consume(sf_limiter *limiter, const char *key);

/*
 * Spends `points` if all of them fit. Otherwise it spends none and starts no block, and `waitMs` is
 * the wait for that many. More than the whole limit never fit, and 0 only reads.
 */
sf_decision sf_limiter_take(sf_limiter *limiter, const char *key, int64_t points);

/*
 * Reads the key's count, and changes nothing. While the store is away nobody knows that count, so
 * the status is SF_UNAVAILABLE, though `allowed` still tells whether the insurance would let a call
 * pass. To check before work, charge 0, which fails open as the other operations do.
 */
sf_decision sf_limiter_get(sf_limiter *limiter, const char *key);

/* Forgets the key and any block. */
sf_decision sf_limiter_delete(sf_limiter *limiter, const char *key);

/* Spends `cost` points for work that is done, even past the limit. A cost of 0 only reads. */
sf_decision sf_limiter_charge(sf_limiter *limiter, const char *key, int64_t cost);

/* Spends `points` for misbehaviour. It counts as sf_limiter_charge does, and starts no block. */
sf_decision sf_limiter_penalty(sf_limiter *limiter, const char *key, int64_t points);

/* Gives `points` back, up to the whole limit. */
sf_decision sf_limiter_reward(sf_limiter *limiter, const char *key, int64_t points);

/* Refuses the key for `seconds`, which is at least 1. */
sf_decision sf_limiter_block(sf_limiter *limiter, const char *key, int64_t seconds);

SF_END_DECLS

#endif

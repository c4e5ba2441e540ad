/* Rate limiters. This header and steadfast::limiter work alone, with no HTTP or database. */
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
 * A limit. Set the fields of one algorithm, either fixed window or smooth refill; mixing them is
 * invalid. A call normally spends one point, and each key has a budget of its own.
 */
typedef struct sf_limit {
    /* Fixed window: `points` calls in `duration` seconds, then none for `blockDuration` seconds. */
    int64_t points;
    int64_t duration;
    int64_t blockDuration;

    /* Smooth refill: `limit` calls at once, regained evenly over `window`, such as "1m". */
    int64_t limit;
    const char *window;

    const char *keyPrefix; /* a-z, 0-9 and "-"; limits with one prefix share a budget */
    sf_on_store_error onStoreError;
    bool logOnly; /* count and log, but refuse nobody */

    /*
     * Whom a request counts against: the text that `key` returns. If `key` is unset or returns
     * NULL, `by` chooses the client's address or the user's id.
     */
    sf_limit_by by;
    const char *(*key)(sf_request *req);

    /*
     * For a route whose limit depends on the request: set this and none of the above. It returns
     * the request's limit, or NULL for none.
     */
    const struct sf_limit *(*choose)(sf_request *req);

    /*
     * Set this in place of an algorithm to allow at most this many requests at once in each
     * process. Each counts until its response or event stream has ended. It applies to requests
     * alone, so the sf_limiter functions answer SF_INVALID for such a limit.
     */
    int64_t inFlight;
} sf_limit;

typedef struct sf_decision {
    bool allowed;
    bool found;        /* whether the key holds a count after the operation */
    int64_t remaining; /* points left */
    int64_t waitMs;    /* fixed window: until the key expires; smooth: until the next call */
    sf_status status;  /* if not SF_OK, nothing was counted and `allowed` is false */
    int64_t refillMs; /* fixed window: as `waitMs`; smooth: until `remaining` grows, or 0 if full */

    /* The limit in force, after any setting: `limit` points in `windowMs`. 0 with SF_INVALID. */
    int64_t limit;
    int64_t windowMs;
    bool enforced; /* false if it is off or log-only, and for a client on the allowlist */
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

/* Whether other processes can see its counts, which is so with any store but the memory store. */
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

/* Tells whether a call would be allowed, and changes nothing. */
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

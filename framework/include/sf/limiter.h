/*
 * Rate limiters. A route declares its limits, and a handler, job or command can count by hand. A
 * handler gets a limiter from sf_request_limiter, as this usage page does:
 *
 * ```c
 * extern const sf_limit searches; // the numbers and prefix of the route that spends it
 *
 * static sf_response *usage(sf_request *req)
 * {
 *     sf_limiter *limiter = sf_request_limiter(req, &searches);
 *     sf_decision now = sf_limiter_get(limiter, sf_request_limit_key(req, &searches));
 *     if (now.status != SF_OK)
 *         return sf_request_refusal(req, limiter, now); // a 503, and not a false 0
 *     if (!now.enforced)
 *         return sf_reply(req, 200, SF_JSON("limit", NULL));
 *     return sf_reply(req, 200, SF_JSON("limit", now.limit, "used", now.used));
 * }
 * ```
 *
 * Jobs and commands call `sf_limiter_for(sf_app_limits(app), &limit, error)`. A program with no app
 * links steadfast::limiter, which needs only libsodium, and makes a service of its own:
 *
 * ```c
 * int main(void)
 * {
 *     sf_limit_service *service = sf_limit_service_new(NULL, NULL);
 *     const sf_limit limit = { .limit = 10, .window = "1s", .keyPrefix = "calls" };
 *     bool allowed = sf_limiter_consume(sf_limiter_for(service, &limit, NULL), "key").allowed;
 *     sf_limit_service_free(service);
 *     return !allowed;
 * }
 * ```
 *
 * What a request spends of its route's limits:
 *
 *     It passes them                            all, even if it then gets a 4xx or a 500
 *     One of them or a quota refuses it         none of the others
 *     It gets a 401, or a 403 for a feature     those by address
 *     Middleware or the origin check answers    nothing
 *     It ends in a 503                          nothing, but for what sf_gate_keep made final
 *
 * A 429 reports the longest wait among them, in whole seconds rounded up, so a request that its
 * address has failed is still authenticated if a limit by user might wait longer. A route's
 * `limitHeaders` adds the X-RateLimit headers of the limit with the smallest share left, and the
 * IETF fields RateLimit and RateLimit-Policy, whose `t` is a decision's `refillMs` in seconds.
 *
 * A store keeps what was spent and when, so a count carries over to new numbers:
 *
 *     A higher limit     It stays.
 *     A lower limit      It stays, for at most one window from the last point spent.
 *     Another window     A smooth limit refills at the new rate. A fixed window ends at its
 *                        start plus the new duration. A count that had run out stays gone.
 *     Fixed to smooth    A window that is open runs to its end.
 *     Smooth to fixed    What was spent becomes a window that opened at the last point.
 *
 * A block or an overdraft keeps its wait under any numbers. sf/store.h says where a store differs.
 */
#ifndef SF_LIMITER_H
#define SF_LIMITER_H

#include <sf/clock.h>
#include <sf/log.h>

SF_BEGIN_DECLS

/* A store, and the limiters that count in it. Any thread may use both. */
typedef struct sf_limit_service sf_limit_service;
typedef struct sf_limiter sf_limiter; /* the counts of one key prefix */
typedef struct sf_store sf_store;     /* see sf/store.h */

/*
 * Whom a limit counts. An address is the peer's, or the one that a trusted proxy names, without a
 * port or zone. An IPv6 address counts as its network, or as the IPv4 address that it carries for
 * NAT64, 6to4 or Teredo. Requests with no address, as on a Unix socket, share the key "global". The
 * log warns if those are most of the traffic, or if it ignores a proxy's header.
 */
typedef enum sf_limit_by { SF_BY_ADDRESS, SF_BY_USER } sf_limit_by;

/*
 * What a limit does while its store is down. The memory that stands in is called the insurance. It
 * starts from nothing, and its counts are not copied back.
 */
typedef enum sf_on_store_error {
    SF_STORE_DEFAULT, /* refuse with RATE_LIMIT_STRATEGY=sqlite, and otherwise fail open */
    SF_FAIL_OPEN,     /* count in this process's memory until the store is back */
    SF_REFUSE         /* answer SF_UNAVAILABLE, which a request gets as a 503 */
} sf_on_store_error;

/*
 * A limit. Set the numbers of one kind: a fixed window, smooth refill or a cap in flight. A call
 * normally spends one point, and each key has a budget of its own.
 *
 * A limit has at most 10^15 points and lasts at most ten years, and a smooth limit times its window
 * in milliseconds must stay below 2^63. An app may have 65,535 prefixes of up to 200 characters.
 */
typedef struct sf_limit {
    /*
     * Fixed window: `points` calls in `duration` seconds from the first. The first call past that
     * starts a block of `blockDuration` seconds, which later calls never extend.
     */
    int64_t points;
    int64_t duration;
    int64_t blockDuration;

    /*
     * Smooth refill (GCRA): `limit` calls at once, regained evenly over `window`, such as "1m". A
     * refused call costs nothing.
     */
    int64_t limit;
    const char *window;

    /*
     * A cap in flight: at most this many requests at once, in all the processes that share a named
     * store. Each counts until its response or event stream has ended, and one too many gets a 429
     * with Retry-After: 1. The places of a killed process are free within 10 s. While the store is
     * down, each process goes by its own places. Unless the store is Redis, the hosts' clocks must
     * agree within a few seconds. The sf_limiter functions answer SF_INVALID for a cap.
     */
    int64_t inFlight;

    /*
     * Which count: a-z, 0-9 and "-". Limits with one prefix share it, and must be declared alike. A
     * route's limit without one gets a name of its own. Those with "sf." are the built-in modules'.
     */
    const char *keyPrefix;

    /*
     * Whom a request counts against: the text that `key` returns, of which only a digest is stored.
     * If `key` is unset or returns NULL, `by` chooses the client's address or the user's id. `key`
     * runs after authentication and before `authorize`. A header that it reads itself is not
     * verified by requireAuth, which a session passes whatever that header holds.
     */
    sf_limit_by by;
    const char *(*key)(sf_request *req);

    /*
     * What a request costs, if not one point: a number, or a function that runs once a route's
     * input has been checked. A request that is turned away before then costs one point. If the
     * function returns 0, the request only needs something to be left. A cost is spent whole or not
     * at all, though a refusal does start a block. One above the whole limit gets a 413 with the
     * code cost_too_high.
     */
    int64_t cost;
    int64_t (*costOf)(sf_request *req);

    /*
     * For a limit that depends on the request: runs after authentication and returns that request's
     * limit, which takes what it leaves unset from this one. Other numbers under the same prefix
     * keep the count. Another prefix has its own, and belongs in the module's `limits`. NULL stands
     * for this limit's own numbers or, if it has none, for no limit.
     */
    const struct sf_limit *(*choose)(sf_request *req);

    /* How strict it is. */
    sf_on_store_error onStoreError;
    bool logOnly; /* count and log, but refuse nobody */
} sf_limit;

/* What an operation decided, and the count after it. */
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

/* How sf_limit_service_new sets up a service. */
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
sf_limit_service *sf_limit_service_new(const sf_limit_options *options, sf_error *error)
    SF_VERSIONED_(sf_limit_service_new);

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
 * limiter, a NULL key or a negative amount, the decision's status is SF_INVALID. A huge amount is
 * capped. What a request spends with these is not given back after a 503.
 */

/* Spends one point. A fixed window counts it even if it is refused. */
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

/*
 * Spends `cost` points for work that is done, even past the limit, and starts no block. A smooth
 * limit then refuses the key until the refill has made up for it. A cost of 0 only reads.
 */
sf_decision sf_limiter_charge(sf_limiter *limiter, const char *key, int64_t cost);

/* Spends `points` for misbehaviour. It counts as sf_limiter_charge does, and starts no block. */
sf_decision sf_limiter_penalty(sf_limiter *limiter, const char *key, int64_t points);

/* Gives `points` back, up to the whole limit. */
sf_decision sf_limiter_reward(sf_limiter *limiter, const char *key, int64_t points);

/*
 * Refuses the key for `seconds`, which is at least 1, and a smooth limit then refills from empty.
 * Unlike a ban, this is part of the count, and ends if that is deleted or lost.
 */
sf_decision sf_limiter_block(sf_limiter *limiter, const char *key, int64_t seconds);

SF_END_DECLS

#endif

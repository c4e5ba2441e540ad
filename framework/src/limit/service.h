/* What the app and the dispatcher need of the limiter service beyond its public face. */
#ifndef SF_LIMIT_SERVICE_H
#define SF_LIMIT_SERVICE_H

#include "limit/policy.h"
#include "limit/rules.h"

#include <sf/arena.h>
#include <sf/limiter.h>
#include <sf/settings.h>

typedef struct sf_limit_setup {
    sf_settings *settings;
    const char *data_dir;
    const sf_store *const *stores; /* the app's own, ending in NULL */
    const sf_clock *clock;
    sf_log_sink log;
    bool off; /* allow everything, whatever RATE_LIMIT_ENABLED says */
} sf_limit_setup;

/*
 * Makes the service that the RATE_LIMIT_* settings describe, touching no file or server. Its
 * limiters take their overrides from the settings. Free it with sf_limit_service_free.
 */
sf_limit_service *sf_limit_service_configure(const sf_limit_setup *setup, sf_error *error);

/* For production: warns of each known limit that the settings have turned off. */
void sf_limit_service_warn_if_off(sf_limit_service *service);

/*
 * Keeps the keys that are the app's own (keys.h) apart from other apps' on a shared Redis. If the
 * app `predates` its id, a key with no count yet starts from what is stored without the id. Call it
 * before the first decision. The service borrows `id`.
 */
void sf_limit_service_identify(sf_limit_service *service, const char *id, bool predates);

/* Opens or checks the store, before the first decision. */
sf_status sf_limit_service_start(sf_limit_service *service, sf_error *error);

/* Gives back the memory of keys that have expired, which otherwise waits for new keys to come. */
void sf_limit_service_shrink(sf_limit_service *service);

/* Frees the pages that the sqlite store has cached. */
void sf_limit_service_empty_cache(sf_limit_service *service);

typedef struct sf_store_report {
    const char *name;
    int outages; /* under way: one for each shard that is down */
    int64_t failures;
    int64_t overflows; /* steps that shared one budget, since memory had no room for the key */
} sf_store_report;

sf_store_report sf_limit_service_report(sf_limit_service *service);

/* Steps through the limiters, starting from NULL. */
sf_limiter *sf_limit_service_next(sf_limit_service *service, const sf_limiter *previous);

/*
 * sf_limiter_for, where the numbers come with the call: a known prefix may have any. The limiter
 * lasts as long as `arena`, and spends the prefix's one count.
 */
sf_limiter *sf_limiter_with(sf_limit_service *service, const sf_limit *limit, sf_arena *arena,
                            sf_error *error);

/*
 * Reads the key. Its `allowed` and `waitMs` tell whether sf_limiter_take could spend `points`, and
 * when. It spends, tallies and logs nothing.
 */
sf_decision sf_limiter_fits(sf_limiter *limiter, const char *key, int64_t points);

/*
 * sf_limiter_reward for points that the insurance took. The store never had them, so it is left
 * alone even if it is back, or they would come off what other calls have spent there.
 */
sf_decision sf_limiter_reward_insured(sf_limiter *limiter, const char *key, int64_t points);

/* The bans and overrides that the service's limiters follow. It starts with none. */
sf_rules *sf_limit_service_rules(sf_limit_service *service);

/*
 * The limiter, or if the address is banned from it or the user from every limit, a copy in `arena`
 * that refuses every key. `user_id` may be NULL.
 */
sf_limiter *sf_limiter_for_client(sf_limiter *limiter, sf_arena *arena, const char *address,
                                  const char *user_id);

/* The numbers that hold for the key, and whether other processes see its count. */
sf_policy sf_limiter_policy_for(sf_limiter *limiter, const char *key, bool *shared);

/* Whether other processes see the limiter's counts. */
bool sf_limiter_is_shared(const sf_limiter *limiter);

/* The policy's `prefix` is one pointer for all limiters of a prefix, and outlasts them. */
const sf_policy *sf_limiter_policy(const sf_limiter *limiter);

/* A limiter that is not enabled, so that it allows everything and counts nothing. */
sf_limiter *sf_limiter_unlimited(sf_limit_service *service);

/* How a limiter's decisions have gone: those of `consume` and of the operations that only read. */
typedef struct sf_tally {
    int64_t allowed;
    int64_t refused; /* or would have been, by a log-only limit */
    int64_t unavailable;
} sf_tally;

sf_tally sf_limiter_tally(const sf_limiter *limiter);

#endif

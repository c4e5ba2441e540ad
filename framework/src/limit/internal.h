/* The service and its limiters, as the files of this folder see them. */
#ifndef SF_LIMIT_INTERNAL_H
#define SF_LIMIT_INTERNAL_H

#include "base/logger.h"
#include "crypto/siphash.h"
#include "limit/link.h"
#include "limit/service.h"
#include "limit/stores/memory.h"

#include <pthread.h>
#include <sf/arena.h>
#include <stdalign.h>

enum {
    SF_DEFAULT_MAX_KEYS = 1000000,
    SF_DEFAULT_TIMEOUT_MS = 100,
    SF_TALLY_STRIPES = 16,
    SF_LIMITER_BUCKETS = 256,
    SF_OCCUPANT_BUCKETS = 2048,
};

/* Each thread counts on one of several cache lines, so that tallies do not slow decisions. */
typedef struct sf_tally_stripe {
    alignas(64) _Atomic int64_t allowed;
    _Atomic int64_t refused;
    _Atomic int64_t unavailable;
} sf_tally_stripe;

struct sf_limiter {
    sf_policy policy;
    sf_limit_service *service;
    sf_memory_limit memory;
    bool fails_open;
    sf_limit declared; /* before any override */
    sf_limiter *next_in_bucket;
    sf_limiter *_Atomic next; /* in the order of their making */
    sf_log_gate gate;
    sf_tally_stripe tallies[SF_TALLY_STRIPES];
};

/* A key that has requests in flight. */
typedef struct sf_occupant sf_occupant;

struct sf_limit_service {
    sf_limiter unlimited;
    sf_memory *memory; /* the store, or the insurance if `link` has one */
    sf_link link;
    bool refuses_by_default;
    bool off;
    _Atomic int64_t overflows;
    _Atomic int64_t overflow_warning_at; /* the earliest time for the next one */

    /* Set by sf_limit_service_configure alone, so that the rest links without it. */
    sf_arena *arena; /* holds a built-in store */
    sf_settings *settings;
    sf_status (*override)(sf_settings *settings, sf_policy *policy, sf_error *error);

    /* Limiters are only ever added, so finding one takes no lock. */
    pthread_mutex_t lock;
    sf_limiter *_Atomic first;
    sf_limiter *last;
    sf_limiter *_Atomic buckets[SF_LIMITER_BUCKETS];

    pthread_mutex_t occupant_lock;
    sf_siphash_key occupant_key;
    sf_occupant *occupants[SF_OCCUPANT_BUCKETS];
};

/* Completes a decision, which a log-only limit allows. It is tallied if the caller `asks`. */
sf_decision sf_limiter_conclude(sf_limiter *limiter, sf_decision decision, bool asks);

/* sf_limit_service_new without the check of the store. */
sf_limit_service *sf_limit_service_make(const sf_limit_options *options, sf_error *error);

#endif

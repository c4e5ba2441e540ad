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
    SF_LONG_WINDOW_MS = 3600000, /* the default store keeps longer ones in the file */
    SF_PREFIXES_MAX = 65535,
    SF_LIMITER_BUCKETS = 256,
    SF_OCCUPANT_BUCKETS = 2048,
};

typedef struct sf_tally_stripe {
    alignas(64) _Atomic int64_t allowed;
    _Atomic int64_t refused;
    _Atomic int64_t unavailable;
} sf_tally_stripe;

/* A prefix under one set of numbers. A copy with other numbers spends the same counts. */
struct sf_limiter {
    sf_policy policy;
    sf_limit_service *service;
    sf_limiter *base; /* the prefix's first limiter, which lasts as long as the service */
    bool fails_open;
    bool skips_store; /* in a copy that works on the insurance alone */
    int64_t ban_ms;   /* in a copy for a banned client: how long the ban has left */
};

/* What the environment says about a prefix. It wins over the numbers of any sf_limit. */
typedef struct sf_override {
    int64_t points;    /* 0 if unset */
    int64_t window_ms; /* 0 if unset */
    int64_t block_ms;
    bool sets_block;
    bool sets_log_only;
    bool log_only;
    bool off;
} sf_override;

/* All that the limiters of one prefix share. */
typedef struct sf_prefix {
    sf_limiter base;
    sf_memory_limit memory;
    atomic_bool has_long_window; /* under any of its numbers so far */
    atomic_bool by_user;         /* under any of its limits so far */
    sf_override override;

    /* What sf_limiter_for gives, if it has been asked: the base, unless a call's numbers made that.
     */
    sf_limiter *_Atomic declared;
    sf_limiter declared_later;
    sf_limit declaration; /* its `window` is `window_text`, or NULL if that is too small */
    char window_text[24];
    int64_t declared_window_ms;

    struct sf_prefix *next_in_bucket;
    struct sf_prefix *_Atomic next; /* in the order of their making */
    sf_log_gate gate;
    sf_tally_stripe tallies[SF_STRIPES];
} sf_prefix;

static inline sf_prefix *sf_prefix_of(const sf_limiter *limiter)
{
    return (sf_prefix *)(void *)limiter->base;
}

/* A key that has requests in flight. */
typedef struct sf_occupant sf_occupant;

struct sf_limit_service {
    sf_limiter unlimited;
    sf_memory *memory; /* the store, or the insurance if `link` has one */
    sf_link link;
    bool long_windows_only; /* the default: `link` is for them, and memory for the rest */
    bool refuses_by_default;
    bool off;
    _Atomic int64_t overflows;
    _Atomic int64_t overflow_warning_at; /* the earliest time for the next one */

    /* Set by sf_limit_service_configure alone, so that the rest links without it. */
    sf_arena *arena; /* holds a built-in store */
    sf_settings *settings;
    sf_status (*read_override)(sf_settings *settings, const sf_policy *policy,
                               sf_override *override, sf_error *error);

    /* Prefixes are only ever added, so finding one takes no lock. */
    pthread_mutex_t lock;
    size_t prefix_count;
    sf_prefix *_Atomic first;
    sf_prefix *last;
    sf_prefix *_Atomic buckets[SF_LIMITER_BUCKETS];

    sf_rules rules;

    pthread_mutex_t occupant_lock;
    pthread_cond_t occupant_renewed;
    sf_siphash_key occupant_key;
    sf_occupant *occupants[SF_OCCUPANT_BUCKETS];
};

/* Completes a decision, which a log-only limit allows. It is tallied if the caller `asks`. */
sf_decision sf_limiter_conclude(sf_limiter *limiter, sf_decision decision, bool asks);

/* The limiter, or else `copy`, filled with it and with the key's override and ban. */
sf_limiter *sf_limiter_for_key(sf_limiter *limiter, const char *key, sf_limiter *copy);

/* Turns what a count says into a refusal, unless `ban_ms` is 0. */
sf_decision sf_decision_under_ban(sf_decision decision, int64_t ban_ms);

/* sf_limit_service_new without the check of the store. */
sf_limit_service *sf_limit_service_make(const sf_limit_options *options, sf_error *error);

#endif

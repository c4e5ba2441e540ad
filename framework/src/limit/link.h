/* The way to a store that can fail: its keys, its deadline and its outages. */
#ifndef SF_LIMIT_LINK_H
#define SF_LIMIT_LINK_H

#include "limit/step.h"

#include <stdatomic.h>

enum { SF_NAMESPACE_MAX = 100, SF_RETRY_MS = 1000, SF_SHARDS_MAX = 16385 };

typedef struct sf_link {
    const sf_store *store;
    const char *key_namespace; /* the first part of every key */
    int64_t timeout_ms;
    bool built_in;       /* it gives up at the deadline by itself, and may be given trial steps */
    bool tried_at_start; /* its `check` cannot tell whether it will run a step */
    bool shared_by_apps; /* so the name of a key that is `of_app` has the app's id in it */
    bool app_predates_id;
    const char *app_id;
    void (*advise)(void *data, sf_log_sink log); /* optional: warns of how the store is set up */
    const sf_clock *clock;
    sf_log_sink log;

    /*
     * Optional, for a store whose shards fail apart. Shard 0 is the whole store, and any other is 1
     * plus the lowest of its hash slots.
     */
    size_t (*shard_of)(void *data, const char *key);
    _Atomic int64_t
        *shard_retry_at; /* with `shard_of`: SF_SHARDS_MAX zeros, used as `retry_at` is */

    bool opened;
    atomic_bool smooth;        /* smooth limits are known to use it */
    atomic_int down;           /* how many shards are in an outage */
    atomic_int lost_waits;     /* one after another, with no success between them */
    _Atomic int64_t retry_at;  /* of shard 0; it is 0 outside an outage */
    _Atomic int64_t review_at; /* of outages that no key has ended */
    _Atomic int64_t failures;
} sf_link;

/* Checks the store, once `smooth` is set. One that is merely away is an outage, and no failure. */
sf_status sf_link_open(sf_link *link, sf_error *error);

void sf_link_close(sf_link *link);

/* Whether the store ran the step. During an outage the key's shard gets one try each SF_RETRY_MS.
 */
bool sf_link_update(sf_link *link, const char *key, sf_step *step);

SF_PRINTF(3) void sf_limit_log(sf_log_sink sink, sf_log_level level, const char *format, ...);

#endif

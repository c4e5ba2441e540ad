/* Keeps bans and overrides in the app's database, and this process's copy of them up to date. */
#ifndef SF_APP_LIMIT_RULES_H
#define SF_APP_LIMIT_RULES_H

#include "app/limit_key.h"

#include <sf/bans.h>

#include <pthread.h>
#include <stdatomic.h>

typedef struct sf_rules_copy {
    pthread_mutex_t lock; /* held while it is loaded, so that no older copy replaces a newer */
    char version[64];
    atomic_size_t count;
    bool loaded;
    int64_t last_reset; /* the `ends_at` of the latest that this process has seen */
} sf_rules_copy;

#define SF_RULES_JOB "sf-limit-rules"

/* The job that loads the rules if they have changed. It reads one row otherwise, and never writes.
 */
sf_status sf_limit_rules_refresh(const sf_task *task, sf_error *error);

/* The limiter with this prefix. NULL with SF_NOT_FOUND and a list of the prefixes that exist. */
sf_limiter *sf_limit_named(const sf_task *task, const char *prefix, sf_error *error);

#endif

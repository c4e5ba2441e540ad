/* One count for each key prefix, and the limiters that spend it. */
#include "limit/internal.h"

#include "base/status.h"

#include <stdlib.h>
#include <string.h>

static sf_prefix *_Atomic *bucket_of(sf_limit_service *service, const char *name)
{
    size_t hash = 0;
    for (; *name; name++)
        hash = hash * 31 + (unsigned char)*name;
    return &service->buckets[hash % SF_LIMITER_BUCKETS];
}

static sf_prefix *find(sf_limit_service *service, const char *name)
{
    sf_prefix *prefix = *bucket_of(service, name);
    while (prefix && strcmp(prefix->base.policy.prefix, name) != 0)
        prefix = prefix->next_in_bucket;
    return prefix;
}

static bool has_declared_window(const sf_prefix *prefix, const sf_limit *limit)
{
    int64_t ms;
    if (!limit->window || !limit->limit)
        return !limit->window && !limit->limit;
    return (prefix->declaration.window && strcmp(limit->window, prefix->declaration.window) == 0) ||
           (sf_duration_parse(limit->window, &ms, NULL) == SF_OK &&
            ms == prefix->declared_window_ms);
}

/* The prefix's declared limiter, if it has one and the limit is like it. */
static sf_limiter *as_declared(const sf_prefix *prefix, const sf_limit *limit)
{
    sf_limiter *limiter = prefix->declared;
    const sf_limit *known = &prefix->declaration;
    bool same = limiter && known->points == limit->points && known->duration == limit->duration &&
                known->blockDuration == limit->blockDuration && known->limit == limit->limit &&
                known->onStoreError == limit->onStoreError && known->logOnly == limit->logOnly &&
                known->inFlight == limit->inFlight && has_declared_window(prefix, limit);
    return same ? limiter : NULL;
}

static void declare(sf_prefix *prefix, sf_limiter *limiter, const sf_limit *limit,
                    const sf_policy *policy)
{
    prefix->declaration = *limit;
    prefix->declaration.keyPrefix = limiter->policy.prefix;
    prefix->declaration.window = NULL;
    if (limit->window && strlen(limit->window) < sizeof prefix->window_text) {
        stpcpy(prefix->window_text, limit->window);
        prefix->declaration.window = prefix->window_text;
    }
    prefix->declared_window_ms = policy->window_ms;
    prefix->declared = limiter;
}

static sf_status belongs_to_another(const char *name, sf_error *error)
{
    return sf_fail(error, SF_INVALID, "the keyPrefix \"%s\" already belongs to a different limit",
                   name);
}

/* Fills a limiter of the prefix with the limit's numbers, under the environment's. */
static sf_status fill(sf_limiter *limiter, sf_limit_service *service, sf_prefix *prefix,
                      const sf_limit *limit, sf_policy policy, sf_error *error)
{
    const sf_override *override = &prefix->override;
    if (policy.in_flight != prefix->base.policy.in_flight)
        return belongs_to_another(policy.prefix, error);
    if (!sf_policy_renumber(&policy, override->points, override->window_ms))
        return sf_fail(error, SF_INVALID, "the limit \"%s\" is too large under its settings",
                       policy.prefix);
    if (override->sets_block && !policy.smooth)
        policy.block_ms = override->block_ms;
    if (override->sets_log_only)
        policy.log_only = override->log_only;
    policy.enabled = !override->off && !service->off;
    policy.prefix = prefix->base.policy.prefix;
    if (policy.window_ms > SF_LONG_WINDOW_MS && !prefix->has_long_window)
        prefix->has_long_window = true;

    *limiter = (sf_limiter){
        .policy = policy,
        .service = service,
        .base = &prefix->base,
        .fails_open = limit->onStoreError == SF_STORE_DEFAULT ? !service->refuses_by_default
                                                              : limit->onStoreError == SF_FAIL_OPEN,
    };
    return SF_OK;
}

static sf_status set_up(sf_prefix *prefix, sf_limit_service *service, const sf_limit *limit,
                        const sf_policy *policy, sf_error *error)
{
    char *name = (char *)(prefix + 1);
    stpcpy(name, policy->prefix);
    *prefix = (sf_prefix){ .base.policy = { .prefix = name, .in_flight = policy->in_flight } };
    if (service->read_override)
        SF_TRY(service->read_override(service->settings, policy, &prefix->override, error));
    SF_TRY(sf_memory_limit_make(&prefix->memory, error));
    return fill(&prefix->base, service, prefix, limit, *policy, error);
}

/* The caller holds the service's lock. */
static sf_prefix *add(sf_limit_service *service, const sf_limit *limit, const sf_policy *policy,
                      sf_error *error)
{
    if (service->prefix_count == SF_PREFIXES_MAX) {
        sf_fail(error, SF_INVALID, "there can be at most %d key prefixes", SF_PREFIXES_MAX);
        return NULL;
    }
    sf_prefix *prefix = aligned_alloc(64, sizeof *prefix + (strlen(policy->prefix) / 64 + 1) * 64);
    if (!prefix) {
        sf_fail(error, SF_NO_MEMORY, "there is no memory for the limit \"%s\"", policy->prefix);
        return NULL;
    }
    if (set_up(prefix, service, limit, policy, error) != SF_OK) {
        free(prefix);
        return NULL;
    }
    sf_prefix *_Atomic *bucket = bucket_of(service, policy->prefix);
    prefix->next_in_bucket = *bucket;
    *bucket = prefix;
    *(service->last ? &service->last->next : &service->first) = prefix;
    service->last = prefix;
    service->prefix_count++;
    return prefix;
}

static sf_limiter *make_declared(sf_limit_service *service, const sf_limit *limit,
                                 const sf_policy *policy, sf_error *error)
{
    pthread_mutex_lock(&service->lock);
    sf_status status = SF_OK;
    sf_prefix *prefix = find(service, policy->prefix);
    if (!prefix) {
        if ((prefix = add(service, limit, policy, error)))
            declare(prefix, &prefix->base, limit, policy);
    } else if (!prefix->declared) {
        status = fill(&prefix->declared_later, service, prefix, limit, *policy, error);
        if (status == SF_OK)
            declare(prefix, &prefix->declared_later, limit, policy);
    }
    pthread_mutex_unlock(&service->lock);

    if (!prefix || status != SF_OK)
        return NULL;
    sf_limiter *limiter = as_declared(prefix, limit);
    if (!limiter)
        belongs_to_another(policy->prefix, error);
    return limiter;
}

static sf_limiter *make_for_call(sf_limit_service *service, sf_prefix *prefix,
                                 const sf_limit *limit, const sf_policy *policy, sf_arena *arena,
                                 sf_error *error)
{
    if (!prefix) {
        pthread_mutex_lock(&service->lock);
        if (!(prefix = find(service, policy->prefix)))
            prefix = add(service, limit, policy, error);
        pthread_mutex_unlock(&service->lock);
    }
    if (!prefix)
        return NULL;
    sf_limiter *limiter = sf_arena_alloc(arena, sizeof *limiter);
    if (!limiter) {
        sf_no_memory(error);
        return NULL;
    }
    return fill(limiter, service, prefix, limit, *policy, error) == SF_OK ? limiter : NULL;
}

sf_limiter *sf_limiter_with(sf_limit_service *service, const sf_limit *limit, sf_arena *arena,
                            sf_error *error)
{
    if (!service || !limit) {
        sf_fail(error, SF_INVALID, "a limiter needs a service and a limit");
        return NULL;
    }
    sf_prefix *prefix = limit->keyPrefix ? find(service, limit->keyPrefix) : NULL;
    sf_limiter *limiter = prefix ? as_declared(prefix, limit) : NULL;
    sf_policy policy;
    if (!limiter && sf_policy_read(&policy, limit, error) == SF_OK)
        limiter = arena ? make_for_call(service, prefix, limit, &policy, arena, error)
                        : make_declared(service, limit, &policy, error);
    if (limiter && limit->by == SF_BY_USER && !sf_prefix_of(limiter)->by_user)
        sf_prefix_of(limiter)->by_user = true;
    return limiter;
}

sf_limiter *sf_limiter_for(sf_limit_service *service, const sf_limit *limit, sf_error *error)
{
    return sf_limiter_with(service, limit, NULL, error);
}

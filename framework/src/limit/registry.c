/* One limiter for each key prefix. */
#include "limit/internal.h"

#include <stdlib.h>
#include <string.h>

static sf_limiter *_Atomic *bucket_of(sf_limit_service *service, const char *prefix)
{
    size_t hash = 0;
    for (; *prefix; prefix++)
        hash = hash * 31 + (unsigned char)*prefix;
    return &service->buckets[hash % SF_LIMITER_BUCKETS];
}

static sf_limiter *find(sf_limit_service *service, const char *prefix)
{
    sf_limiter *limiter = *bucket_of(service, prefix);
    while (limiter && strcmp(limiter->policy.prefix, prefix) != 0)
        limiter = limiter->next_in_bucket;
    return limiter;
}

static bool same_window(const char *a, const char *b)
{
    int64_t a_ms;
    int64_t b_ms;
    if (!a || !b)
        return a == b;
    return strcmp(a, b) == 0 || (sf_duration_parse(a, &a_ms, NULL) == SF_OK &&
                                 sf_duration_parse(b, &b_ms, NULL) == SF_OK && a_ms == b_ms);
}

static bool same_policy(const sf_limit *a, const sf_limit *b)
{
    return a->points == b->points && a->duration == b->duration &&
           a->blockDuration == b->blockDuration && a->limit == b->limit &&
           same_window(a->window, b->window) && a->onStoreError == b->onStoreError &&
           a->logOnly == b->logOnly && a->inFlight == b->inFlight;
}

/* One allocation, with its own copies of the limit's text. */
static sf_limiter *allocate(const sf_limit *limit, const sf_policy *policy)
{
    size_t text = strlen(limit->keyPrefix) + (limit->window ? strlen(limit->window) : 0) + 2;
    sf_limiter *limiter = aligned_alloc(64, sizeof *limiter + (text / 64 + 1) * 64);
    if (!limiter)
        return NULL;

    *limiter = (sf_limiter){ .policy = *policy, .declared = *limit };
    char *prefix = (char *)(limiter + 1);
    char *window = stpcpy(prefix, limit->keyPrefix) + 1;
    limiter->policy.prefix = limiter->declared.keyPrefix = prefix;
    if (limit->window) {
        stpcpy(window, limit->window);
        limiter->declared.window = window;
    }
    return limiter;
}

static sf_limiter *add(sf_limit_service *service, const sf_limit *limit, sf_policy *policy,
                       sf_error *error)
{
    if (service->override && service->override(service->settings, policy, error) != SF_OK)
        return NULL;
    policy->enabled = policy->enabled && !service->off;
    if (policy->smooth) {
        policy->one = sf_debt_of(policy, 1);
        policy->tolerated = sf_debt_of(policy, policy->points - 1);
    }

    sf_limiter *limiter = allocate(limit, policy);
    if (!limiter) {
        sf_fail(error, SF_NO_MEMORY, "there is no memory for the limit \"%s\"", policy->prefix);
        return NULL;
    }
    if (!policy->in_flight &&
        sf_memory_add_limit(service->memory, &limiter->memory, &limiter->policy, error) != SF_OK) {
        free(limiter);
        return NULL;
    }
    limiter->service = service;
    limiter->fails_open = limit->onStoreError == SF_STORE_DEFAULT
                              ? !service->refuses_by_default
                              : limit->onStoreError == SF_FAIL_OPEN;

    sf_limiter *_Atomic *bucket = bucket_of(service, policy->prefix);
    limiter->next_in_bucket = *bucket;
    *bucket = limiter;
    *(service->last ? &service->last->next : &service->first) = limiter;
    service->last = limiter;
    return limiter;
}

sf_limiter *sf_limiter_for(sf_limit_service *service, const sf_limit *limit, sf_error *error)
{
    if (!service || !limit) {
        sf_fail(error, SF_INVALID, "a limiter needs a service and a limit");
        return NULL;
    }
    sf_limiter *limiter = limit->keyPrefix ? find(service, limit->keyPrefix) : NULL;
    if (limiter && same_policy(&limiter->declared, limit))
        return limiter;

    sf_policy policy;
    if (sf_policy_read(&policy, limit, error) != SF_OK)
        return NULL;
    pthread_mutex_lock(&service->lock);
    limiter = find(service, policy.prefix);
    if (!limiter)
        limiter = add(service, limit, &policy, error);
    pthread_mutex_unlock(&service->lock);

    if (limiter && !same_policy(&limiter->declared, limit)) {
        sf_fail(error, SF_INVALID, "the keyPrefix \"%s\" already belongs to a different limit",
                policy.prefix);
        return NULL;
    }
    return limiter;
}

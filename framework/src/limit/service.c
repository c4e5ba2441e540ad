#include "limit/internal.h"

#include "base/status.h"
#include "limit/in_flight.h"

#include <stdlib.h>

sf_limit_service *sf_limit_service_make(const sf_limit_options *options, sf_error *error)
{
    size_t max_keys = options->maxKeys ? options->maxKeys : SF_DEFAULT_MAX_KEYS;
    sf_limit_service *service = aligned_alloc(alignof(sf_limit_service), sizeof *service);
    sf_memory *memory = service ? sf_memory_new(max_keys, options->clock) : NULL;
    sf_siphash_key key;
    if (!memory || !sf_siphash_key_draw(&key)) {
        sf_memory_free(memory);
        free(service);
        sf_no_memory(error);
        return NULL;
    }

    *service = (sf_limit_service){ .memory = memory,
                                   .lock = PTHREAD_MUTEX_INITIALIZER,
                                   .occupant_lock = PTHREAD_MUTEX_INITIALIZER,
                                   .occupant_renewed = PTHREAD_COND_INITIALIZER };
    service->occupant_key = key;
    service->unlimited = (sf_limiter){
        .policy = { .prefix = "", .points = SF_POINTS_MAX, .window_ms = 1000 },
        .service = service,
        .base = &service->unlimited,
    };
    service->link = (sf_link){
        .store = options->store,
        .key_namespace = "rl",
        .timeout_ms = options->timeoutMs > 0 ? options->timeoutMs : SF_DEFAULT_TIMEOUT_MS,
        .clock = options->clock,
        .log = options->log,
    };
    return service;
}

void sf_limit_service_identify(sf_limit_service *service, const char *id, bool predates)
{
    service->link.app_id = id;
    service->link.app_predates_id = predates;
}

sf_status sf_limit_service_start(sf_limit_service *service, sf_error *error)
{
    const sf_store *store = service->link.store;
    if (!store || service->off)
        return SF_OK;
    if (!store->name || !store->update)
        return sf_fail(error, SF_INVALID, "a rate limit store needs a name and an update function");
    bool needed = !service->long_windows_only;
    for (const sf_prefix *each = service->first; each; each = each->next) {
        if (!each->base.policy.enabled || !sf_limiter_is_shared(&each->base))
            continue;
        needed = true;
        /* On Redis, both ask for its time. */
        if (each->base.policy.smooth || each->base.policy.in_flight)
            service->link.smooth = true;
    }
    /* The default store's file opens by itself, if a long window ever comes. */
    service->link.opened = service->link.opened || !needed;
    return needed ? sf_link_open(&service->link, error) : SF_OK;
}

sf_limit_service *sf_limit_service_new(const sf_limit_options *options, sf_error *error)
{
    sf_limit_service *service =
        sf_limit_service_make(options ? options : &(sf_limit_options){ 0 }, error);
    if (service && sf_limit_service_start(service, error) != SF_OK) {
        sf_limit_service_free(service);
        return NULL;
    }
    return service;
}

void sf_limit_service_free(sf_limit_service *service)
{
    if (!service)
        return;
    sf_places_free(service);
    sf_rules_replace(&service->rules, NULL, 0, NULL);
    sf_link_close(&service->link);
    sf_memory_free(service->memory);
    for (sf_prefix *prefix = service->first, *next; prefix; prefix = next) {
        next = prefix->next;
        free(prefix);
    }
    sf_arena_free(service->arena);
    free(service);
}

void sf_limit_service_shrink(sf_limit_service *service)
{
    sf_memory_shrink(service->memory);
}

bool sf_limit_service_is_shared(const sf_limit_service *service)
{
    return service->link.store && !service->long_windows_only;
}

sf_store_report sf_limit_service_report(sf_limit_service *service)
{
    const sf_link *link = &service->link;
    return (sf_store_report){ .name = sf_limit_service_is_shared(service) ? link->store->name
                                                                          : "memory",
                              .outages = link->down,
                              .failures = link->failures,
                              .overflows = service->overflows };
}

sf_limiter *sf_limit_service_next(sf_limit_service *service, const sf_limiter *previous)
{
    sf_prefix *prefix = previous ? sf_prefix_of(previous)->next : service->first;
    return prefix ? &prefix->base : NULL;
}

sf_rules *sf_limit_service_rules(sf_limit_service *service)
{
    return &service->rules;
}

sf_limiter *sf_limiter_unlimited(sf_limit_service *service)
{
    return &service->unlimited;
}

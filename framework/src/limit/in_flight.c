#include "limit/in_flight.h"

#include "limit/internal.h"

#include <stdlib.h>

struct sf_occupant {
    sf_occupant *next;
    const sf_limiter *limiter;
    sf_fingerprint key;
    int64_t places;
};

struct sf_place {
    sf_place *next;
    sf_occupant *occupant;
};

/* Returns the link that points to the key's occupant, or the NULL one where it belongs. */
static sf_occupant **find(const sf_limiter *limiter, sf_fingerprint key)
{
    sf_occupant **link = &limiter->service->occupants[key.low % SF_OCCUPANT_BUCKETS];
    while (*link && ((*link)->limiter != limiter || (*link)->key.low != key.low ||
                     (*link)->key.high != key.high))
        link = &(*link)->next;
    return link;
}

static bool occupy(const sf_limiter *limiter, sf_fingerprint key, sf_occupant **link,
                   sf_place **places)
{
    sf_place *place = malloc(sizeof *place);
    if (place && !*link && (*link = malloc(sizeof **link)))
        **link = (sf_occupant){ .limiter = limiter, .key = key };
    if (!place || !*link) {
        free(place);
        return false;
    }
    (*link)->places++;
    *place = (sf_place){ .next = *places, .occupant = *link };
    *places = place;
    return true;
}

sf_decision sf_limiter_enter(sf_limiter *limiter, const char *key, sf_place **places)
{
    const sf_policy *policy = &limiter->policy;
    if (!key)
        return (sf_decision){ .status = SF_INVALID };
    if (!policy->enabled)
        return sf_limiter_conclude(
            limiter, (sf_decision){ .allowed = true, .remaining = policy->points }, false);

    sf_limit_service *service = limiter->service;
    sf_fingerprint print = sf_siphash(&service->occupant_key, key);
    pthread_mutex_lock(&service->occupant_lock);
    sf_occupant **link = find(limiter->base, print);
    int64_t vacant = policy->points - (*link ? (*link)->places : 0);
    sf_decision decision = { .allowed = vacant > 0,
                             .found = true,
                             .remaining = vacant > 0 ? vacant - 1 : 0 };
    if ((decision.allowed || policy->log_only) && !occupy(limiter->base, print, link, places))
        decision = (sf_decision){ .status = SF_NO_MEMORY };
    pthread_mutex_unlock(&service->occupant_lock);
    return sf_limiter_conclude(limiter, decision, true);
}

void sf_places_leave(sf_place **places)
{
    for (sf_place *place; (place = *places); free(place)) {
        *places = place->next;
        sf_occupant *occupant = place->occupant;
        sf_limit_service *service = occupant->limiter->service;
        pthread_mutex_lock(&service->occupant_lock);
        if (--occupant->places == 0) {
            *find(occupant->limiter, occupant->key) = occupant->next;
            free(occupant);
        }
        pthread_mutex_unlock(&service->occupant_lock);
    }
}

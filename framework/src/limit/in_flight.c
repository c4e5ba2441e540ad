#include "limit/in_flight.h"

#include "base/clock.h"
#include "base/waiting.h"
#include "limit/internal.h"
#include "limit/keys.h"

#include <stdlib.h>
#include <string.h>

/* Keeps a store's record of places apart from that of a rate which had the same prefix. */
#define NAME_START "in-flight:"

/* The service's `occupant_lock` guards all that changes here. It is let go while the store is
 * asked. */
struct sf_occupant {
    sf_occupant *next;
    const sf_limiter *limiter;
    sf_fingerprint key;
    int64_t places; /* held, or being asked for */

    /* The rest is for a shared store. */
    int64_t asking;        /* how many of `places` wait for its answer */
    sf_place_count listed; /* what it has of this process's, leaving out changes under way */
    int64_t strays;        /* what it may have added in changes that it never answered */
    int64_t renew_at;
    int changes; /* under way */
    bool renewing;
    char name[];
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

static sf_occupant *find_or_add(const sf_limiter *limiter, sf_fingerprint print, const char *key)
{
    sf_occupant **link = find(limiter, print);
    if (*link)
        return *link;
    size_t name_size = sf_limiter_is_shared(limiter) ? sizeof NAME_START + strlen(key) : 0;
    sf_occupant *added = malloc(sizeof *added + name_size);
    if (added) {
        *added = (sf_occupant){ .limiter = limiter, .key = print };
        if (name_size)
            stpcpy(stpcpy(added->name, NAME_START), key);
    }
    return *link = added;
}

static int64_t total(sf_place_count count)
{
    return count.current + count.previous;
}

/* How many more places the store lists than are held. It is negative after an outage. */
static int64_t surplus(const sf_occupant *occupant)
{
    return total(occupant->listed) - (occupant->places - occupant->asking);
}

static void drop_if_unused(sf_occupant *occupant)
{
    if (occupant->places || occupant->changes || occupant->strays || total(occupant->listed))
        return;
    *find(occupant->limiter, occupant->key) = occupant->next;
    free(occupant);
}

/* Takes up to so many off the list, the older ones first. */
static sf_place_count unlist(sf_occupant *occupant, int64_t places)
{
    sf_place_count *listed = &occupant->listed, taken = { .period = listed->period };
    if (places > 0) {
        taken.previous = places < listed->previous ? places : listed->previous;
        taken.current = places - taken.previous;
    }
    listed->previous -= taken.previous;
    listed->current -= taken.current;
    return taken;
}

static void list(sf_occupant *occupant, sf_place_count places)
{
    sf_place_count *listed = &occupant->listed;
    /* Answers may come back in another order than the store gave them. */
    if (places.period == listed->period - 1)
        sf_place_count_move(&places, listed->period);
    sf_place_count_move(listed, places.period);
    listed->current += places.current;
    listed->previous += places.previous;
}

/*
 * Makes the change in the store, and returns whether that answered. A store that was merely stalled
 * still makes a change that timed out, so such a change is taken as made, and what it may have
 * added is removed by the next one. If that guess is wrong, the count is off for two periods at
 * most.
 */
static bool change_store(sf_occupant *occupant, sf_place_change *change)
{
    sf_limit_service *service = occupant->limiter->service;
    sf_step step = { .policy = &occupant->limiter->policy,
                     .places = change,
                     .of_app = sf_key_is_of_app(occupant->name + strlen(NAME_START),
                                                sf_prefix_of(occupant->limiter)->by_user) };
    change->strays = occupant->strays;
    occupant->strays = 0;
    occupant->changes++;
    pthread_mutex_unlock(&service->occupant_lock);
    bool answered = sf_link_update(&service->link, occupant->name, &step);
    pthread_mutex_lock(&service->occupant_lock);
    occupant->changes--;

    if (answered) {
        if (!total(occupant->listed))
            occupant->renew_at = sf_clock_monotonic(service->link.clock) + change->left_ms;
        list(occupant, (sf_place_count){ .period = change->period,
                                         .current = change->added + (change->held < change->cap) });
    } else if (change->begun) {
        occupant->strays += change->added + (change->cap > 0);
    } else {
        occupant->strays += change->strays;
        sf_place_count_move(&change->removed, occupant->listed.period);
        list(occupant, change->removed);
    }
    return answered;
}

/*
 * Counts the places that the key holds in all processes, and takes one more if there are fewer than
 * `cap`. The process's own count can refuse, or stand in for the store's, with no round trip.
 */
static sf_decision occupy(sf_occupant *occupant, int64_t cap)
{
    sf_decision counted = { .used = occupant->places };
    bool shared = sf_limiter_is_shared(occupant->limiter);
    if (shared && (counted.used < cap || !cap)) {
        sf_place_change change = { .removed = unlist(occupant, surplus(occupant)), .cap = cap };
        occupant->places += cap > 0;
        occupant->asking += cap > 0;
        counted.insured = !change_store(occupant, &change);
        occupant->places -= cap > 0;
        occupant->asking -= cap > 0;
        if (!counted.insured)
            counted.used = change.held;
    }
    occupant->places += counted.used < cap;
    return counted;
}

/* It takes a place if there is a list to put it in. */
static sf_decision decide(sf_limiter *limiter, const char *key, sf_place **places)
{
    if (!key)
        return (sf_decision){ .status = SF_INVALID };
    if (!limiter->policy.enabled)
        return sf_limiter_conclude(
            limiter, (sf_decision){ .allowed = true, .remaining = limiter->policy.points }, false);
    sf_limiter copy;
    limiter = sf_limiter_for_key(limiter, key, &copy);
    const sf_policy *policy = &limiter->policy;
    bool enters = places && !limiter->ban_ms;
    int64_t cap = !enters ? 0 : policy->log_only ? SF_POINTS_MAX : policy->points;

    sf_limit_service *service = limiter->service;
    sf_fingerprint print = sf_siphash(&service->occupant_key, key);
    sf_place *place = enters ? malloc(sizeof *place) : NULL;
    pthread_mutex_lock(&service->occupant_lock);
    sf_occupant *occupant = place || !enters ? find_or_add(limiter->base, print, key) : NULL;
    sf_decision decision =
        occupant ? occupy(occupant, cap) : (sf_decision){ .status = SF_NO_MEMORY };
    if (occupant) {
        decision.allowed = decision.used < policy->points;
        if (place && decision.used < cap) {
            *place = (sf_place){ .next = *places, .occupant = occupant };
            *places = place;
            place = NULL;
            decision.used++;
        } else {
            drop_if_unused(occupant);
        }
        decision.found = decision.used > 0;
        decision.remaining = decision.used < policy->points ? policy->points - decision.used : 0;
    }
    pthread_mutex_unlock(&service->occupant_lock);
    free(place);
    return sf_limiter_conclude(limiter, sf_decision_under_ban(decision, limiter->ban_ms), places);
}

sf_decision sf_limiter_enter(sf_limiter *limiter, const char *key, sf_place **places)
{
    return decide(limiter, key, places);
}

sf_decision sf_limiter_count_places(sf_limiter *limiter, const char *key)
{
    return decide(limiter, key, NULL);
}

void sf_places_leave(sf_place **places)
{
    for (sf_place *place; (place = *places); free(place)) {
        *places = place->next;
        sf_occupant *occupant = place->occupant;
        sf_limit_service *service = occupant->limiter->service;
        pthread_mutex_lock(&service->occupant_lock);
        /* The place must be free when this returns, and a renewal is about to list it again. */
        while (occupant->renewing) {
            sf_thread_will_wait();
            pthread_cond_wait(&service->occupant_renewed, &service->occupant_lock);
        }
        occupant->places--;
        if (surplus(occupant) > 0)
            change_store(occupant,
                         &(sf_place_change){ .removed = unlist(occupant, surplus(occupant)) });
        drop_if_unused(occupant);
        pthread_mutex_unlock(&service->occupant_lock);
    }
}

static void renew_if_due(sf_occupant *occupant)
{
    sf_limit_service *service = occupant->limiter->service;
    bool due =
        total(occupant->listed) && sf_clock_monotonic(service->link.clock) >= occupant->renew_at;
    if (!due && !surplus(occupant) && !occupant->strays)
        return;
    sf_place_change change = { .removed = unlist(occupant, total(occupant->listed)),
                               .added = occupant->places - occupant->asking };
    occupant->renewing = true;
    change_store(occupant, &change);
    occupant->renewing = false;
    pthread_cond_broadcast(&service->occupant_renewed);
}

void sf_places_renew(sf_limit_service *service)
{
    for (size_t i = 0;
         service->link.store && !service->long_windows_only && i < SF_OCCUPANT_BUCKETS; i++) {
        pthread_mutex_lock(&service->occupant_lock);
        for (sf_occupant *each = service->occupants[i], *next; each; each = next) {
            renew_if_due(each);
            next = each->next;
            drop_if_unused(each);
        }
        pthread_mutex_unlock(&service->occupant_lock);
    }
}

void sf_places_free(sf_limit_service *service)
{
    for (size_t i = 0; i < SF_OCCUPANT_BUCKETS; i++)
        for (sf_occupant *each; (each = service->occupants[i]); free(each))
            service->occupants[i] = each->next;
}

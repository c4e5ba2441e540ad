/*
 * Caps on requests in flight. A process always counts its own places. If the strategy names a
 * shared store, it also lists them there, as places.h explains, and goes by its own count in an
 * outage.
 */
#ifndef SF_LIMIT_IN_FLIGHT_H
#define SF_LIMIT_IN_FLIGHT_H

#include <sf/limiter.h>

/* What one request holds under a cap. A key has memory only for as long as it holds a place. */
typedef struct sf_place sf_place;

/* Takes a place under the cap if the key has one free, and adds it to the list. */
sf_decision sf_limiter_enter(sf_limiter *limiter, const char *key, sf_place **places);

/* Tells whether the key has a place free, and takes none. */
sf_decision sf_limiter_count_places(sf_limiter *limiter, const char *key);

/* Gives back all the places of a list, and leaves it empty. */
void sf_places_leave(sf_place **places);

/*
 * Keeps this process's places listed in the store, and mends what an outage left there. One thread
 * calls it, about once a second.
 */
void sf_places_renew(sf_limit_service *service);

/* Frees what the service still had to tell the store. */
void sf_places_free(sf_limit_service *service);

#endif

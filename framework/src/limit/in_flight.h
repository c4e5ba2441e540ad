/* Caps on requests in flight. They count in this process, whatever the store is. */
#ifndef SF_LIMIT_IN_FLIGHT_H
#define SF_LIMIT_IN_FLIGHT_H

#include <sf/limiter.h>

/* What one request holds under a cap. A key has memory only for as long as it holds a place. */
typedef struct sf_place sf_place;

/* Takes a place under the cap if the key has one free, and adds it to the list. */
sf_decision sf_limiter_enter(sf_limiter *limiter, const char *key, sf_place **places);

/* Gives back all the places of a list, and leaves it empty. */
void sf_places_leave(sf_place **places);

#endif

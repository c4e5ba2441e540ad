/* What each client holds, so that a full server takes from whoever has the most. Not locked. */
#ifndef SF_TRANSPORT_EVENTS_HOLDINGS_H
#define SF_TRANSPORT_EVENTS_HOLDINGS_H

#include "transport/events/ring.h"

#include <stdint.h>

typedef enum sf_resource { SF_CONNECTIONS, SF_BYTES, SF_RESOURCES } sf_resource;

typedef struct sf_holder sf_holder;

/* One connection. */
typedef struct sf_holding {
    sf_holder *holder; /* NULL once it has been removed */
    sf_ring node;      /* among its holder's waiting connections */
    int64_t bytes;
} sf_holding;

/* Zero it, and call sf_ring_init on `holders`. */
typedef struct sf_holdings {
    void *by_address;
    sf_ring holders;
    int64_t total[SF_RESOURCES];
} sf_holdings;

/* Peers are one client if the rate limits count them as one. False if memory has run out. */
bool sf_holdings_add(sf_holdings *self, sf_holding *holding, const char *peer);

/* These do nothing for a connection that has been removed. */
void sf_holdings_remove(sf_holdings *self, sf_holding *holding);
void sf_holdings_start_waiting(sf_holdings *self, sf_holding *holding, int64_t bytes);
void sf_holdings_stop_waiting(sf_holding *holding);

/*
 * The connection to drop: of the clients with one that waits and would free some of the resource,
 * the one that holds the most loses that which has waited longest. NULL if there is none.
 */
sf_holding *sf_holdings_choose(const sf_holdings *self, sf_resource resource);

#endif

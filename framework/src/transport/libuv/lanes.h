/*
 * Keeps a route whose handler blocks from taking every worker. Once handlers occupy three quarters
 * of them, a request whose route is already running waits for its turn, and holds no thread.
 */
#ifndef SF_TRANSPORT_LIBUV_LANES_H
#define SF_TRANSPORT_LIBUV_LANES_H

#include "transport/libuv/loop.h"

enum { SF_LANES = 1024 };

typedef struct sf_lane {
    const void *route;
    int running;
    sf_ring waiting;
} sf_lane;

typedef struct sf_lanes {
    pthread_mutex_t lock;
    int room; /* for more handlers; negative while routes that had none running overdraw it */
    sf_lane lanes[SF_LANES];
} sf_lanes;

/* One request's place. Start with it zeroed, but for the slot. */
typedef struct sf_ticket {
    sf_loop_slot *slot;
    sf_lane *lane;
    sf_ring node;
    bool admitted;
} sf_ticket;

/* Whether the request may run. If not, its slot is woken when it is worth asking again. */
bool sf_lanes_enter(sf_lanes *self, sf_ticket *ticket, const void *route);

/* Ends the run or the wait, if there was one. */
void sf_lanes_leave(sf_lanes *self, sf_ticket *ticket);

#endif

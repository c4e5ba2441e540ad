/*
 * Shares the workers out among handlers and producers, which may block. One call of either is a
 * run. A run's load is the number of runs that its route has under way, plus the number that its
 * client has. It may start while its load is less than six times the number of free workers, but
 * the last worker is kept for a route with no run under way. Otherwise it waits, and holds no
 * thread. Whenever a run ends, the waiting ones that may start do so, lowest load first, and equal
 * loads take turns. So one client gets three quarters of the workers on one route, and no route or
 * client gets more than about six sevenths.
 */
#ifndef SF_TRANSPORT_LIBUV_SCHEDULER_H
#define SF_TRANSPORT_LIBUV_SCHEDULER_H

#include "transport/libuv/ring.h"

#include <pthread.h>
#include <stdint.h>

enum { SF_SCHEDULER_BUCKET_BITS = 9 };

/* One run's place. Start with it zeroed; it may be used again after sf_scheduler_leave. */
typedef struct sf_ticket {
    struct sf_party *route, *client; /* NULL unless it waits or runs */
    struct sf_line *line;            /* NULL unless it waits */
    sf_ring node;
} sf_ticket;

typedef struct sf_scheduler {
    void (*wake)(sf_ticket *ticket); /* called under the lock, when a run that waited may start */
    pthread_mutex_t lock;
    int free_workers;
    sf_ring waiting_routes;
    struct sf_party *spare;
    struct sf_party *parties[2][1 << SF_SCHEDULER_BUCKET_BITS]; /* routes, and clients */
} sf_scheduler;

void sf_scheduler_open(sf_scheduler *self, int workers, void (*wake)(sf_ticket *ticket));

/* Every ticket must have left. */
void sf_scheduler_close(sf_scheduler *self);

/*
 * Whether the run may start. If not, ask again after the wake. When memory has run out it starts
 * without being counted.
 */
bool sf_scheduler_enter(sf_scheduler *self, sf_ticket *ticket, const void *route, uint64_t client);

/* Ends the run or the wait, if there was one. */
void sf_scheduler_leave(sf_scheduler *self, sf_ticket *ticket);

#endif

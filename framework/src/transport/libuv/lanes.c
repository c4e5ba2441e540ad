#include "transport/libuv/lanes.h"

/* NULL if the app has more routes than there are lanes, and this one has come too late. */
static sf_lane *find_lane(sf_lanes *self, const void *route)
{
    for (size_t i = 0, start = (uintptr_t)route / sizeof(void *); i < SF_LANES; i++) {
        sf_lane *lane = &self->lanes[(start + i) % SF_LANES];
        if (!lane->route) {
            lane->route = route;
            sf_ring_init(&lane->waiting);
        }
        if (lane->route == route)
            return lane;
    }
    return NULL;
}

static void admit_waiting(sf_lanes *self, sf_lane *lane, const sf_ticket *caller)
{
    while (!sf_ring_is_empty(&lane->waiting) && (self->room > 0 || !lane->running)) {
        sf_ticket *first = SF_OWNER(sf_ring_remove(lane->waiting.next), sf_ticket, node);
        first->admitted = true;
        lane->running++;
        self->room--;
        if (first != caller)
            sf_loop_wake(first->slot);
    }
}

bool sf_lanes_enter(sf_lanes *self, sf_ticket *ticket, const void *route)
{
    if (!route)
        return true;
    pthread_mutex_lock(&self->lock);
    if (!ticket->lane && (ticket->lane = find_lane(self, route))) {
        sf_ring_append(&ticket->lane->waiting, &ticket->node);
        admit_waiting(self, ticket->lane, ticket);
    }
    bool admitted = ticket->admitted || !ticket->lane;
    pthread_mutex_unlock(&self->lock);
    return admitted;
}

void sf_lanes_leave(sf_lanes *self, sf_ticket *ticket)
{
    sf_lane *lane = ticket->lane;
    if (!lane)
        return;
    pthread_mutex_lock(&self->lock);
    sf_ring_remove(&ticket->node);
    lane->running -= ticket->admitted;
    self->room += ticket->admitted;
    ticket->lane = NULL;
    admit_waiting(self, lane, NULL);
    pthread_mutex_unlock(&self->lock);
}

#include "transport/libuv/scheduler.h"

#include <limits.h>
#include <stdlib.h>

enum { LOAD_PER_FREE_WORKER = 6 };

/* A route or a client that has runs under way or waiting. */
typedef struct sf_party {
    uint64_t key;
    struct sf_party *next, **bucket;
    int tickets;
    int running;
    sf_ring lines;
    sf_ring node; /* a route's, among those that have lines */
} sf_party;

/* The waiting runs of one client on one route. They have one load, so a search looks at one. */
typedef struct sf_line {
    sf_party *route, *client;
    sf_ring in_route, in_client;
    sf_ring tickets;
} sf_line;

static sf_party *join(sf_scheduler *self, sf_party **table, uint64_t key)
{
    sf_party **bucket = &table[key * 0x9e3779b97f4a7c15 >> (64 - SF_SCHEDULER_BUCKET_BITS)];
    sf_party *party = *bucket;
    while (party && party->key != key)
        party = party->next;
    if (!party) {
        if ((party = self->spare)) {
            self->spare = party->next;
        } else if ((party = calloc(1, sizeof *party))) {
            sf_ring_init(&party->lines);
            sf_ring_init(&party->node);
        } else {
            return NULL;
        }
        party->key = key;
        party->next = *bucket;
        party->bucket = bucket;
        *bucket = party;
    }
    party->tickets++;
    return party;
}

static void part(sf_scheduler *self, sf_party *party)
{
    if (!party || --party->tickets)
        return;
    sf_party **link = party->bucket;
    while (*link != party)
        link = &(*link)->next;
    *link = party->next;
    party->next = self->spare;
    self->spare = party;
}

/* A run of the route may start if its load is less than this. */
static int load_limit(const sf_scheduler *self, const sf_party *route)
{
    return self->free_workers == 1 && route->running ? 0
                                                     : LOAD_PER_FREE_WORKER * self->free_workers;
}

static void count_run(sf_scheduler *self, const sf_ticket *ticket, int change)
{
    ticket->route->running += change;
    ticket->client->running += change;
    self->free_workers -= change;
}

/* False if memory has run out. */
static bool get_in_line(sf_scheduler *self, sf_ticket *ticket)
{
    sf_party *route = ticket->route, *client = ticket->client;
    sf_ring *each = client->lines.next;
    while (each != &client->lines && SF_OWNER(each, sf_line, in_client)->route != route)
        each = each->next;
    bool is_new = each == &client->lines;
    sf_line *line = is_new ? malloc(sizeof *line) : SF_OWNER(each, sf_line, in_client);
    if (!line)
        return false;
    if (is_new) {
        *line = (sf_line){ .route = route, .client = client };
        sf_ring_init(&line->tickets);
        if (sf_ring_is_empty(&route->lines))
            sf_ring_append(&self->waiting_routes, &route->node);
        sf_ring_append(&route->lines, &line->in_route);
        sf_ring_append(&client->lines, &line->in_client);
    }
    sf_ring_append(&line->tickets, &ticket->node);
    ticket->line = line;
    return true;
}

static void step_out_of_line(sf_ticket *ticket)
{
    sf_line *line = ticket->line;
    ticket->line = NULL;
    sf_ring_remove(&ticket->node);
    if (!sf_ring_is_empty(&line->tickets))
        return;
    sf_ring_remove(&line->in_route);
    sf_ring_remove(&line->in_client);
    if (sf_ring_is_empty(&line->route->lines))
        sf_ring_remove(&line->route->node);
    free(line);
}

/* The first of the lines with the lowest load that may start, or NULL. */
static sf_line *choose(const sf_scheduler *self)
{
    sf_line *chosen = NULL;
    int lowest = INT_MAX;
    for (sf_ring *at = self->waiting_routes.next; at != &self->waiting_routes; at = at->next) {
        const sf_party *route = SF_OWNER(at, sf_party, node);
        int limit = load_limit(self, route);
        limit = lowest < limit ? lowest : limit;
        for (sf_ring *each = route->lines.next; each != &route->lines && route->running < limit;
             each = each->next) {
            sf_line *line = SF_OWNER(each, sf_line, in_route);
            int load = route->running + line->client->running;
            if (load < limit) {
                chosen = line;
                limit = lowest = load;
            }
        }
    }
    return chosen;
}

static void start_waiting_runs(sf_scheduler *self)
{
    for (sf_line *line; (line = choose(self));) {
        sf_ticket *first = SF_OWNER(line->tickets.next, sf_ticket, node);
        sf_ring_append(&self->waiting_routes, sf_ring_remove(&line->route->node));
        sf_ring_append(&line->route->lines, sf_ring_remove(&line->in_route));
        step_out_of_line(first);
        count_run(self, first, 1);
        self->wake(first);
    }
}

static void forget(sf_scheduler *self, sf_ticket *ticket)
{
    part(self, ticket->route);
    part(self, ticket->client);
    ticket->route = ticket->client = NULL;
}

/* No run that waits may start, so a new one that may takes nobody's place. */
bool sf_scheduler_enter(sf_scheduler *self, sf_ticket *ticket, const void *route, uint64_t client)
{
    pthread_mutex_lock(&self->lock);
    if (!ticket->route) {
        ticket->route = join(self, self->parties[0], (uintptr_t)route);
        ticket->client = join(self, self->parties[1], client);
        bool known = ticket->route && ticket->client;
        if (known &&
            ticket->route->running + ticket->client->running < load_limit(self, ticket->route))
            count_run(self, ticket, 1);
        else if (!known || !get_in_line(self, ticket))
            forget(self, ticket);
    }
    bool may_start = !ticket->line;
    pthread_mutex_unlock(&self->lock);
    return may_start;
}

void sf_scheduler_leave(sf_scheduler *self, sf_ticket *ticket)
{
    if (!ticket->route)
        return;
    pthread_mutex_lock(&self->lock);
    if (ticket->line) {
        step_out_of_line(ticket);
    } else {
        count_run(self, ticket, -1);
        start_waiting_runs(self);
    }
    forget(self, ticket);
    pthread_mutex_unlock(&self->lock);
}

void sf_scheduler_open(sf_scheduler *self, int workers, void (*wake)(sf_ticket *ticket))
{
    *self =
        (sf_scheduler){ .wake = wake, .lock = PTHREAD_MUTEX_INITIALIZER, .free_workers = workers };
    sf_ring_init(&self->waiting_routes);
}

void sf_scheduler_close(sf_scheduler *self)
{
    for (sf_party *next; self->spare; self->spare = next) {
        next = self->spare->next;
        free(self->spare);
    }
}

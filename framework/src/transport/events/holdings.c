#include "transport/events/holdings.h"

#include "net/address.h"

#include <search.h>
#include <stdlib.h>

struct sf_holder {
    char key[48]; /* first, so that a holder is its own key. Empty for the peers with no address. */
    sf_ring node;
    int64_t held[SF_RESOURCES];
    sf_ring idle, buffering; /* its waiting connections without bytes and with them, oldest first */
};

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

static sf_holder *find_holder(sf_holdings *self, const char *peer)
{
    char key[48] = "";
    sf_address address;
    if (sf_address_parse(sf_span_of(peer), &address))
        sf_address_key(&address, key);
    sf_holder **found = tfind(key, &self->by_address, compare);
    if (found)
        return *found;

    sf_holder *holder = calloc(1, sizeof *holder);
    if (!holder || !tsearch(memcpy(holder, key, sizeof key), &self->by_address, compare)) {
        free(holder);
        return NULL;
    }
    sf_ring_init(&holder->idle);
    sf_ring_init(&holder->buffering);
    sf_ring_append(&self->holders, &holder->node);
    return holder;
}

static void count(sf_holdings *self, sf_holder *holder, sf_resource resource, int64_t change)
{
    holder->held[resource] += change;
    self->total[resource] += change;
}

bool sf_holdings_add(sf_holdings *self, sf_holding *holding, const char *peer)
{
    *holding = (sf_holding){ .holder = find_holder(self, peer) };
    sf_ring_init(&holding->node);
    if (holding->holder)
        count(self, holding->holder, SF_CONNECTIONS, 1);
    return holding->holder;
}

void sf_holdings_remove(sf_holdings *self, sf_holding *holding)
{
    sf_holder *holder = holding->holder;
    if (!holder)
        return;
    holding->holder = NULL;
    sf_ring_remove(&holding->node);
    count(self, holder, SF_BYTES, -holding->bytes);
    count(self, holder, SF_CONNECTIONS, -1);
    if (holder->held[SF_CONNECTIONS])
        return;
    tdelete(holder, &self->by_address, compare);
    sf_ring_remove(&holder->node);
    free(holder);
}

void sf_holdings_start_waiting(sf_holdings *self, sf_holding *holding, int64_t bytes)
{
    sf_holder *holder = holding->holder;
    if (!holder)
        return;
    count(self, holder, SF_BYTES, bytes - holding->bytes);
    holding->bytes = bytes;
    sf_ring_append(bytes ? &holder->buffering : &holder->idle, &holding->node);
}

void sf_holdings_stop_waiting(sf_holding *holding)
{
    sf_ring_remove(&holding->node);
}

/* For a connection's sake an idle one goes first, unless it is the newest, which may be unread. */
static sf_ring *offer(const sf_holder *holder, sf_resource resource)
{
    bool has_buffering = !sf_ring_is_empty(&holder->buffering);
    bool has_idle = resource == SF_CONNECTIONS && !sf_ring_is_empty(&holder->idle);
    if (has_idle && (!has_buffering || holder->idle.next != holder->idle.previous))
        return holder->idle.next;
    return has_buffering ? holder->buffering.next : NULL;
}

sf_holding *sf_holdings_choose(const sf_holdings *self, sf_resource resource)
{
    sf_ring *chosen = NULL;
    int64_t most = 0;
    for (sf_ring *each = self->holders.next; each != &self->holders; each = each->next) {
        const sf_holder *holder = SF_OWNER(each, sf_holder, node);
        sf_ring *offered = holder->held[resource] > most ? offer(holder, resource) : NULL;
        if (offered) {
            chosen = offered;
            most = holder->held[resource];
        }
    }
    return chosen ? SF_OWNER(chosen, sf_holding, node) : NULL;
}

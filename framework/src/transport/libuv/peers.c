#include "transport/libuv/peers.h"

#include "net/address.h"

#include <search.h>
#include <stdlib.h>

struct sf_peer {
    char key[48]; /* first, so that a peer is its own key. Empty for the peers with no address. */
    sf_ring node;
    int64_t held[SF_PEER_COUNTS];
    sf_ring idle, buffering; /* its waiting connections without bytes and with them, oldest first */
};

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

static sf_peer *find_peer(sf_peers *self, const char *address)
{
    char key[48] = "";
    sf_address parsed;
    if (sf_address_parse(sf_span_of(address), &parsed)) {
        sf_range client = sf_address_client(&parsed, self->ipv6_bits);
        sf_clients_key(&client, key);
    }
    sf_peer **found = tfind(key, &self->by_address, compare);
    if (found)
        return *found;

    sf_peer *peer = calloc(1, sizeof *peer);
    if (!peer || !tsearch(memcpy(peer, key, sizeof key), &self->by_address, compare)) {
        free(peer);
        return NULL;
    }
    sf_ring_init(&peer->idle);
    sf_ring_init(&peer->buffering);
    sf_ring_append(&self->all, &peer->node);
    return peer;
}

static void count(sf_peers *self, sf_peer *peer, sf_peer_count counted, int64_t change)
{
    peer->held[counted] += change;
    self->total[counted] += change;
}

bool sf_peers_add(sf_peers *self, sf_peer_entry *entry, const char *address)
{
    *entry = (sf_peer_entry){ .peer = find_peer(self, address) };
    sf_ring_init(&entry->node);
    if (entry->peer)
        count(self, entry->peer, SF_CONNECTIONS, 1);
    return entry->peer;
}

void sf_peers_remove(sf_peers *self, sf_peer_entry *entry)
{
    sf_peer *peer = entry->peer;
    if (!peer)
        return;
    entry->peer = NULL;
    sf_ring_remove(&entry->node);
    count(self, peer, SF_BYTES, -entry->bytes);
    count(self, peer, SF_CONNECTIONS, -1);
    if (peer->held[SF_CONNECTIONS])
        return;
    tdelete(peer, &self->by_address, compare);
    sf_ring_remove(&peer->node);
    free(peer);
}

/* Without the memory for a new peer, the connection stays with its old one. */
void sf_peers_move(sf_peers *self, sf_peer_entry *entry, const char *address)
{
    sf_peer_entry moved;
    if (!entry->peer || !sf_peers_add(self, &moved, address))
        return;
    sf_peers_remove(self, entry);
    entry->peer = moved.peer;
    entry->bytes = 0;
}

void sf_peers_start_waiting(sf_peers *self, sf_peer_entry *entry, int64_t bytes)
{
    sf_peer *peer = entry->peer;
    if (!peer)
        return;
    count(self, peer, SF_BYTES, bytes - entry->bytes);
    entry->bytes = bytes;
    sf_ring_append(bytes ? &peer->buffering : &peer->idle, &entry->node);
}

void sf_peers_stop_waiting(sf_peer_entry *entry)
{
    sf_ring_remove(&entry->node);
}

/* For a connection's sake an idle one goes first, unless it is the newest, which may be unread. */
static sf_ring *offer(const sf_peer *peer, sf_peer_count counted)
{
    bool has_buffering = !sf_ring_is_empty(&peer->buffering);
    bool has_idle = counted == SF_CONNECTIONS && !sf_ring_is_empty(&peer->idle);
    if (has_idle && (!has_buffering || peer->idle.next != peer->idle.previous))
        return peer->idle.next;
    return has_buffering ? peer->buffering.next : NULL;
}

sf_peer_entry *sf_peers_choose(const sf_peers *self, sf_peer_count counted)
{
    sf_ring *chosen = NULL;
    int64_t most = 0;
    for (sf_ring *each = self->all.next; each != &self->all; each = each->next) {
        const sf_peer *peer = SF_OWNER(each, sf_peer, node);
        sf_ring *offered = peer->held[counted] > most ? offer(peer, counted) : NULL;
        if (offered) {
            chosen = offered;
            most = peer->held[counted];
        }
    }
    return chosen ? SF_OWNER(chosen, sf_peer_entry, node) : NULL;
}

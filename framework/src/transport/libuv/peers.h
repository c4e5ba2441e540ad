/* What each client holds, so that a full server takes from whoever has the most. Not locked. */
#ifndef SF_TRANSPORT_LIBUV_PEERS_H
#define SF_TRANSPORT_LIBUV_PEERS_H

#include "transport/libuv/ring.h"

#include <stdint.h>

typedef enum sf_peer_count { SF_CONNECTIONS, SF_BYTES, SF_PEER_COUNTS } sf_peer_count;

typedef struct sf_peer sf_peer;

/* One connection. */
typedef struct sf_peer_entry {
    sf_peer *peer; /* NULL once it has been removed */
    sf_ring node;  /* among its peer's waiting connections */
    int64_t bytes;
} sf_peer_entry;

/* Zero it, set `ipv6_bits`, and call sf_ring_init on `all`. */
typedef struct sf_peers {
    int ipv6_bits;
    void *by_address;
    sf_ring all;
    int64_t total[SF_PEER_COUNTS];
} sf_peers;

/* Peers are one client if the rate limits count them as one. False if memory has run out. */
bool sf_peers_add(sf_peers *self, sf_peer_entry *entry, const char *address);

/* These do nothing for a connection that has been removed. */
void sf_peers_remove(sf_peers *self, sf_peer_entry *entry);
void sf_peers_move(sf_peers *self, sf_peer_entry *entry, const char *address); /* not waiting */
void sf_peers_start_waiting(sf_peers *self, sf_peer_entry *entry, int64_t bytes);
void sf_peers_stop_waiting(sf_peer_entry *entry);

/*
 * The connection to drop: of the clients with one that waits and would free some of what is
 * counted, the one that holds the most loses that which has waited longest. NULL if there is none.
 */
sf_peer_entry *sf_peers_choose(const sf_peers *self, sf_peer_count counted);

#endif

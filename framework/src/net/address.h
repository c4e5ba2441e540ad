/* IP addresses as numbers. */
#ifndef SF_NET_ADDRESS_H
#define SF_NET_ADDRESS_H

#include "base/span.h"

#include <sf/ranges.h>

/* What stands for the address of a peer on a Unix socket, which has none. */
#define SF_UNIX_PEER "unix"

/* An IPv4 address is held in its IPv4-mapped form, so that both spellings are one address. */
typedef struct sf_address {
    unsigned char bytes[16];
} sf_address;

typedef struct sf_range {
    sf_address base;
    int bits;
} sf_range;

struct sf_ranges {
    size_t count;
    sf_range items[];
};

/* Reads an address, dropping spaces, a port, brackets and a zone. */
bool sf_address_parse(sf_span text, sf_address *address);

bool sf_address_is_v4(const sf_address *address);

/* Writes an IPv4 address, or the /64 of an IPv6 one. */
void sf_address_key(const sf_address *address, char key[static 48]);

/* Reads an address or a CIDR range as whole clients, so an IPv6 one is at least a /64. */
bool sf_clients_parse(sf_span text, sf_range *range);

/* Writes such a range in its one spelling, which for a single client is that of sf_address_key. */
void sf_clients_key(const sf_range *range, char key[static 48]);

bool sf_range_covers(const sf_range *outer, const sf_range *inner);

/* sf_ranges_hold, for an address that has been read. */
bool sf_ranges_match(const sf_ranges *ranges, const sf_address *address);

#endif

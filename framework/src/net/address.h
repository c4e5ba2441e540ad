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

/* Writes an IPv4 address, or the /64 of an IPv6 one. */
void sf_address_key(const sf_address *address, char key[static 48]);

/* sf_ranges_hold, for an address that has been read. */
bool sf_ranges_match(const sf_ranges *ranges, const sf_address *address);

#endif

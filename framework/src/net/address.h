/* IP addresses as numbers. */
#ifndef SF_NET_ADDRESS_H
#define SF_NET_ADDRESS_H

#include "base/span.h"

#include <sf/ranges.h>

/* What stands for the address of a peer on a Unix socket, which has none. */
#define SF_UNIX_PEER "unix"

/* The size of the network that counts as one IPv6 client, unless a setting says otherwise. */
enum { SF_USUAL_IPV6_BITS = 64 };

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

/*
 * The client that an address belongs to: the IPv4 address that it is or carries, as one of NAT64,
 * 6to4 or Teredo does, and else its network of `ipv6_bits`.
 */
sf_range sf_address_client(const sf_address *address, int ipv6_bits);

/* Reads an address or a CIDR range as whole clients. With 128 bits, no IPv6 range is widened. */
bool sf_clients_parse(sf_span text, int ipv6_bits, sf_range *range);

/* Writes one client, or a range of them, in its one spelling. */
void sf_clients_key(const sf_range *range, char key[static 48]);

bool sf_range_covers(const sf_range *outer, const sf_range *inner);

/* sf_ranges_hold, for an address that has been read. */
bool sf_ranges_match(const sf_ranges *ranges, const sf_address *address);

#endif

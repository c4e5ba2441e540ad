/* IP addresses as numbers. */
#ifndef SF_NET_ADDRESS_H
#define SF_NET_ADDRESS_H

#include "base/span.h"

/* An IPv4 address is held in its IPv4-mapped form, so that both spellings are one address. */
typedef struct sf_address {
    unsigned char bytes[16];
} sf_address;

typedef struct sf_range {
    sf_address base;
    int bits;
} sf_range;

/* Reads an address, dropping spaces, a port, brackets and a zone. */
bool sf_address_parse(sf_span text, sf_address *address);

/* Writes an IPv4 address, or the /64 of an IPv6 one. */
void sf_address_key(const sf_address *address, char key[static 48]);

/* Reads a CIDR range, or an address as a range of one. */
bool sf_range_parse(sf_span text, sf_range *range);

bool sf_range_holds(const sf_range *range, const sf_address *address);

#endif

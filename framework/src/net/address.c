#include "net/address.h"

#include "base/status.h"

#include <arpa/inet.h>
#include <stdio.h>

static const unsigned char mapped_prefix[12] = { [10] = 0xff, [11] = 0xff };

static bool has(sf_span text, char c)
{
    return text.size && memchr(text.data, c, text.size);
}

/* Reads digits, with no sign, that come to at most `max`. */
static bool to_number(sf_span text, int64_t max, int64_t *number)
{
    return text.size && *text.data >= '0' && sf_span_to_int(text, number) && *number <= max;
}

/* The address in "[v6]", "[v6]:port" or "v4:port"; any other text as it is. Empty if malformed. */
static sf_span without_port(sf_span text)
{
    sf_span port = text;
    sf_span host;
    if (text.size && *text.data == '[') {
        port = (sf_span){ text.data + 1, text.size - 1 };
        host = sf_span_cut(&port, ']');
        if (!port.data || sf_span_cut(&port, ':').size)
            return (sf_span){ 0 };
    } else {
        host = sf_span_cut(&port, ':');
        if (has(port, ':'))
            return text;
    }
    int64_t number;
    return !port.data || to_number(port, UINT16_MAX, &number) ? host : (sf_span){ 0 };
}

bool sf_address_parse(sf_span text, sf_address *address)
{
    sf_span host = without_port(sf_span_trim(text));
    bool v6 = has(host, ':');
    if (v6) {
        sf_span zone = host;
        host = sf_span_cut(&zone, '%');
    }

    char bare[INET6_ADDRSTRLEN];
    if (!host.size || host.size >= sizeof bare)
        return false;
    memcpy(bare, host.data, host.size);
    bare[host.size] = '\0';

    memcpy(address->bytes, mapped_prefix, sizeof mapped_prefix);
    return v6 ? inet_pton(AF_INET6, bare, address->bytes) == 1
              : inet_pton(AF_INET, bare, address->bytes + sizeof mapped_prefix) == 1;
}

bool sf_address_is_v4(const sf_address *address)
{
    return memcmp(address->bytes, mapped_prefix, sizeof mapped_prefix) == 0;
}

/* IPv6 addresses that stand for the IPv4 address which starts at the byte `at`. */
typedef struct carrier {
    sf_range range;
    unsigned char at;
    unsigned char inverted;
} carrier;

static const carrier carriers[] = {
    { { { { 0x00, 0x64, 0xff, 0x9b } }, 96 }, 12, 0 },             /* NAT64, RFC 6052 */
    { { { { 0x00, 0x64, 0xff, 0x9b, 0x00, 0x01 } }, 48 }, 12, 0 }, /* a site's own, RFC 8215 */
    { { { { [8] = 0xff, [9] = 0xff } }, 96 }, 12, 0 },             /* translated, RFC 2765 */
    { { { { 0 } }, 96 }, 12, 0 },                                  /* compatible, RFC 4291 */
    { { { { 0x20, 0x02 } }, 16 }, 2, 0 },                          /* 6to4, RFC 3056 */
    { { { { 0x20, 0x01, 0x00, 0x00 } }, 32 }, 12, 0xff },          /* Teredo, RFC 4380 */
};

/* Widens a range to whole clients. False if it holds a carrier's addresses but no IPv4 prefix. */
static bool to_clients(sf_range *range, int ipv6_bits)
{
    if (sf_address_is_v4(&range->base))
        return range->bits >= 96; /* the 24 in ::ffff:203.0.113.0/24 counts from the wrong end */
    for (const carrier *each = carriers; each < carriers + SF_COUNT(carriers); each++) {
        if (!sf_range_covers(&each->range, range))
            continue;
        int bits = range->bits - 8 * (int)each->at;
        if (bits <= 0)
            return false;
        sf_range inner = { .bits = 96 + (bits < 32 ? bits : 32) };
        memcpy(inner.base.bytes, mapped_prefix, sizeof mapped_prefix);
        for (size_t i = 0; i < 4; i++)
            inner.base.bytes[12 + i] = range->base.bytes[each->at + i] ^ each->inverted;
        if (!inner.base.bytes[12])
            break; /* no host has 0.x.x.x, and ::1 is IPv6's own */
        *range = inner;
        return true;
    }
    range->bits = range->bits < ipv6_bits ? range->bits : ipv6_bits;
    return true;
}

sf_range sf_address_client(const sf_address *address, int ipv6_bits)
{
    sf_range client = { *address, 128 };
    to_clients(&client, ipv6_bits);
    return client;
}

static void write_v4(const sf_address *address, char *key)
{
    /* Every request comes this way, and inet_ntop would go through sprintf. */
    for (size_t i = sizeof mapped_prefix; i < sizeof address->bytes; i++) {
        int part = address->bytes[i];
        if (part >= 100)
            *key++ = (char)('0' + part / 100);
        if (part >= 10)
            *key++ = (char)('0' + part / 10 % 10);
        *key++ = (char)('0' + part % 10);
        *key++ = '.';
    }
    key[-1] = '\0';
}

/* Reads a CIDR range, or an address as a range of one. */
static bool parse_range(sf_span text, sf_range *range)
{
    sf_span host = sf_span_trim(sf_span_cut(&text, '/'));
    int64_t width = has(without_port(host), ':') ? 128 : 32;
    int64_t bits = width;
    if (text.data && !to_number(sf_span_trim(text), width, &bits))
        return false;
    range->bits = (int)(128 - width + bits);
    return sf_address_parse(host, &range->base);
}

bool sf_clients_parse(sf_span text, int ipv6_bits, sf_range *range)
{
    return parse_range(text, range) && to_clients(range, ipv6_bits);
}

void sf_clients_key(const sf_range *range, char key[static 48])
{
    sf_address first = range->base;
    for (int bit = range->bits; bit < 128; bit++)
        first.bytes[bit / 8] &= (unsigned char)~(0x80 >> bit % 8);
    bool v4 = sf_address_is_v4(&first);
    if (v4)
        write_v4(&first, key);
    else
        inet_ntop(AF_INET6, first.bytes, key, INET6_ADDRSTRLEN);
    if (!v4 || range->bits < 128)
        snprintf(key + strlen(key), sizeof "/128", "/%d",
                 (unsigned char)(range->bits - (v4 ? 96 : 0)));
}

static bool range_holds(const sf_range *range, const sf_address *address)
{
    size_t whole = (size_t)range->bits / 8;
    int spare = range->bits % 8;
    return memcmp(range->base.bytes, address->bytes, whole) == 0 &&
           (spare == 0 || (range->base.bytes[whole] ^ address->bytes[whole]) >> (8 - spare) == 0);
}

bool sf_range_covers(const sf_range *outer, const sf_range *inner)
{
    return outer->bits <= inner->bits && range_holds(outer, &inner->base);
}

const sf_ranges *sf_ranges_parse(sf_arena *arena, const char *name, const char *text,
                                 sf_error *error)
{
    sf_span rest = sf_span_of(text);
    size_t most = 1;
    for (size_t i = 0; i < rest.size; i++)
        most += rest.data[i] == ',';
    sf_ranges *list = sf_arena_alloc(arena, sizeof *list + most * sizeof *list->items);
    if (!list) {
        sf_no_memory(error);
        return NULL;
    }

    while (rest.data) {
        sf_span entry = sf_span_trim(sf_span_cut(&rest, ','));
        if (entry.size && !parse_range(entry, &list->items[list->count++])) {
            sf_fail(error, SF_INVALID,
                    "%s has \"%.*s\", but must be addresses and CIDR ranges between commas, "
                    "such as 10.0.0.0/8, 2001:db8::1",
                    name, entry.size < 80 ? (int)entry.size : 80, entry.data);
            return NULL;
        }
    }
    return list;
}

bool sf_ranges_match(const sf_ranges *ranges, const sf_address *address)
{
    for (size_t i = 0; i < ranges->count; i++)
        if (range_holds(&ranges->items[i], address))
            return true;
    return false;
}

bool sf_ranges_hold(const sf_ranges *ranges, const char *address)
{
    sf_address parsed;
    return ranges && sf_address_parse(sf_span_of(address), &parsed) &&
           sf_ranges_match(ranges, &parsed);
}

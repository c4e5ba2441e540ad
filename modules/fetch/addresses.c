#include "addresses.h"

#include <arpa/inet.h>
#include <string.h>

/* All of IPv4, which includes its mapped form, and the part of IPv6 that is global unicast. */
static const char global[] = "0.0.0.0/0, 2000::/3";

/* What IANA's registries of special-purpose addresses take out of that, and multicast. */
static const char special[] = "0.0.0.0/8,"         /* this network */
                              "10.0.0.0/8,"        /* private */
                              "100.64.0.0/10,"     /* a carrier's NAT */
                              "127.0.0.0/8,"       /* loopback */
                              "169.254.0.0/16,"    /* link-local */
                              "172.16.0.0/12,"     /* private */
                              "192.0.0.0/24,"      /* protocol assignments */
                              "192.0.2.0/24,"      /* documentation */
                              "192.31.196.0/24,"   /* AS112 */
                              "192.52.193.0/24,"   /* multicast tunnels */
                              "192.88.99.0/24,"    /* 6to4 relays */
                              "192.168.0.0/16,"    /* private */
                              "192.175.48.0/24,"   /* AS112 */
                              "198.18.0.0/15,"     /* benchmarks */
                              "198.51.100.0/24,"   /* documentation */
                              "203.0.113.0/24,"    /* documentation */
                              "224.0.0.0/4,"       /* multicast */
                              "240.0.0.0/4,"       /* reserved, and broadcast */
                              "2001::/23,"         /* protocol assignments, with Teredo */
                              "2001:db8::/32,"     /* documentation */
                              "2620:4f:8000::/48," /* AS112 */
                              "3fff::/20";         /* documentation */

sf_status sf_address_rule_prepare(sf_address_rule *rule, sf_arena *arena, sf_error *error)
{
    rule->global = sf_ranges_parse(arena, "the global ranges", global, error);
    rule->special = sf_ranges_parse(arena, "the special ranges", special, error);
    return rule->global && rule->special ? SF_OK : error->status;
}

/* A NAT64 or 6to4 address leads to the IPv4 address inside it. Any other comes back as it is. */
static const char *destination(const char *address, char inner[static INET_ADDRSTRLEN])
{
    static const unsigned char nat64[12] = { 0x00, 0x64, 0xff, 0x9b };
    static const unsigned char six_to_four[2] = { 0x20, 0x02 };
    unsigned char bytes[16];
    if (inet_pton(AF_INET6, address, bytes) != 1)
        return address;
    if (memcmp(bytes, nat64, sizeof nat64) == 0)
        return inet_ntop(AF_INET, bytes + sizeof nat64, inner, INET_ADDRSTRLEN);
    if (memcmp(bytes, six_to_four, sizeof six_to_four) == 0)
        return inet_ntop(AF_INET, bytes + sizeof six_to_four, inner, INET_ADDRSTRLEN);
    return address;
}

bool sf_address_rule_permits(const sf_address_rule *rule, const char *address)
{
    if (sf_ranges_hold(rule->allowed, address))
        return true;
    char inner[INET_ADDRSTRLEN];
    const char *reached = destination(address, inner);
    return !rule->listed_only && sf_ranges_hold(rule->global, reached) &&
           !sf_ranges_hold(rule->special, reached);
}

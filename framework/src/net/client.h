/* Who is one client: the peer, or whom a trusted proxy names in a header. */
#ifndef SF_NET_CLIENT_H
#define SF_NET_CLIENT_H

#include "base/logger.h"
#include "net/address.h"
#include <sf/arena.h>
#include <sf/settings.h>

typedef struct sf_client_rules sf_client_rules;

typedef struct sf_client {
    char key[48]; /* "203.0.113.7", "2001:db8::/64" or "global" */
    bool allowlisted;
    int doubt; /* if not 0, a proxy's header would be a sign of a wrong setting, not yet logged */
} sf_client;

/*
 * Reads RATE_LIMIT_TRUST_PROXY*, RATE_LIMIT_IPV6_PREFIX and RATE_LIMIT_ALLOWLIST. The arena
 * owns the result, which is NULL on failure. `logger` must outlive it.
 */
sf_client_rules *sf_client_rules_load(sf_arena *arena, sf_settings *settings,
                                      const sf_logger *logger, sf_error *error);

/* For production: warns of an allowlist or a list of proxies that holds every address. */
void sf_client_rules_warn_if_open(const sf_client_rules *rules);

/* Whether RATE_LIMIT_TRUST_PROXY lists this peer. */
bool sf_client_rules_list_proxy(const sf_client_rules *rules, const char *peer);

/* The one header in which a proxy names the client. */
const char *sf_client_rules_header(const sf_client_rules *rules);

/* The size of the network that is one IPv6 client. Takes NULL, for the usual one. */
int sf_client_rules_ipv6_bits(const sf_client_rules *rules);

/* Whether an entry of the allowlist holds the whole range. */
bool sf_client_rules_allow(const sf_client_rules *rules, const sf_range *range);

/* How many requests have been given the key "global". */
int64_t sf_client_global_requests(const sf_client_rules *rules);

/*
 * `forwarded` is all of that header's lines joined by commas, or NULL. Call it once for a
 * request: it warns when most of them come out as "global".
 */
void sf_client_identify(const sf_client_rules *rules, const char *peer, const char *forwarded,
                        sf_client *client);

/* For each header of a request whose client has a `doubt`: warns, once, if it is a proxy's. */
void sf_client_warn_of_header(const sf_client_rules *rules, const sf_client *client,
                              const char *peer, const char *name);

#endif

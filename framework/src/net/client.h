/* Who is one client: the peer, or an entry of X-Forwarded-For behind a trusted proxy. */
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
} sf_client;

/*
 * Reads RATE_LIMIT_TRUST_PROXY_DEPTH, RATE_LIMIT_TRUST_PROXY and RATE_LIMIT_ALLOWLIST. The arena
 * owns the result, which is NULL on failure. `logger` must outlive it.
 */
sf_client_rules *sf_client_rules_load(sf_arena *arena, sf_settings *settings,
                                      const sf_logger *logger, sf_error *error);

/* For production: warns of an allowlist or a list of proxies that holds every address. */
void sf_client_rules_warn_if_open(const sf_client_rules *rules);

/* Whether X-Forwarded-For is ever believed. */
bool sf_client_rules_trust_proxy(const sf_client_rules *rules);

/* Whether an entry of the allowlist holds the whole range. */
bool sf_client_rules_allow(const sf_client_rules *rules, const sf_range *range);

/* How many requests have been given the key "global". */
int64_t sf_client_global_requests(const sf_client_rules *rules);

/*
 * `forwarded_for` is all of that header's lines joined by commas, or NULL. Call it once for a
 * request: it warns when most of them come out as "global".
 */
void sf_client_identify(const sf_client_rules *rules, const char *peer, const char *forwarded_for,
                        sf_client *client);

#endif

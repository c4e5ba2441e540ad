#include "throttle/throttle.h"

#include <string.h>

/* An app may call sf_auth_check without loading the module, and then has no switch. */
static bool opts_in(sf_request *req)
{
    const sf_auth_state *auth = sf_auth_state_of(sf_request_app(req));
    return auth && auth->limits_opt_in;
}

const char *sf_auth_compound_key(sf_arena *arena, const char *address, const char *identifier)
{
    const char *digest = sf_auth_digest(arena, sf_text_email_unicode(arena, identifier));
    char *key = sf_arena_alloc(arena, strlen(address) + strlen(digest) + sizeof ":");
    if (key)
        stpcpy(stpcpy(stpcpy(key, address), ":"), digest);
    return key;
}

/* The allowlist lifts no cap on an account's codes. */
static sf_gate_layer layer_of(sf_request *req, const sf_limit *limit, const char *key)
{
    return (sf_gate_layer){ .limit = limit,
                            .key = key,
                            .allowlistToo = limit == &sf_auth_wrong_code_limit,
                            .optIn = opts_in(req) };
}

void sf_auth_watch(sf_request *req, const sf_limit *limit, const char *key)
{
    sf_gate_watch(req, layer_of(req, limit, key));
}

bool sf_auth_spend_layer(sf_request *req, const sf_limit *limit, const char *key)
{
    return sf_gate_spend(req, layer_of(req, limit, key));
}

sf_auth_result sf_auth_verdict(sf_request *req)
{
    sf_auth_result result = sf_auth_refuse(SF_AUTH_LIMITED);
    result.decision = sf_gate_decide(req, &result.limiter);
    return result.decision.allowed ? SF_AUTH_DONE : result;
}

sf_auth_result sf_auth_spend(sf_request *req, const sf_limit *limit, const char *key)
{
    sf_auth_spend_layer(req, limit, key);
    return sf_auth_verdict(req);
}

sf_auth_layers sf_auth_spend_layers(sf_request *req, const sf_limit *by_address,
                                    const sf_limit *by_identifier, const char *identifier)
{
    const char *client = sf_request_client(req);
    sf_gate_layer layer = layer_of(req, by_address, client);
    layer.shown = true;
    bool allowed = sf_gate_spend(req, layer);
    if (!by_identifier || !identifier || !*identifier)
        return (sf_auth_layers){ .allowed = allowed };

    layer.limit = by_identifier;
    layer.key = sf_auth_compound_key(sf_request_arena(req), client, identifier);
    layer.shown = allowed;
    return (sf_auth_layers){ .allowed = sf_gate_spend(req, layer),
                             .pair = layer.key,
                             .pair_counted = allowed && !sf_gate_is_exempt(req, layer.optIn) };
}

sf_response *sf_auth_check(sf_request *req, const sf_limit *by_address,
                           const sf_limit *by_identifier, const char *identifier, const char **key)
{
    /* Bytes that are not text still count, as they are. */
    const char *canonical = sf_text_canonical(sf_request_arena(req), identifier);
    sf_auth_layers layers =
        sf_auth_spend_layers(req, by_address, by_identifier, canonical ? canonical : identifier);
    if (key)
        *key = layers.pair_counted ? layers.pair : NULL;
    return sf_auth_refusal(req, sf_auth_verdict(req));
}

void sf_auth_check_forget(sf_request *req, const sf_limit *by_identifier, const char *key)
{
    if (by_identifier && key && !sf_gate_is_exempt(req, opts_in(req)))
        sf_limiter_delete(sf_limiter_for(sf_app_limits(sf_request_app(req)), by_identifier, NULL),
                          key);
}

bool sf_auth_spend_silently(sf_request *req, const sf_limit *limit, const char *key)
{
    /* These are the caps on a mailbox, which hold for the allowlist too. */
    sf_gate_layer layer = layer_of(req, limit, key);
    layer.silent = layer.allowlistToo = true;
    return sf_gate_spend(req, layer);
}

void sf_auth_refund(sf_request *req, const sf_limit *limit)
{
    sf_request_set_cost(req, limit->keyPrefix, 0);
}

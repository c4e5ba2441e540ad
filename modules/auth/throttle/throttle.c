#include "throttle/throttle.h"

#include <string.h>

/* An app may call sf_auth_check without loading the module, and then has no switch. */
static bool exempt(sf_request *req)
{
    const sf_auth_state *auth = sf_auth_state_of(sf_request_app(req));
    if (!auth || !auth->limits_opt_in)
        return false;
    const char *header = sf_request_header(req, "x-om-test-rate-limit");
    return !header || strcasecmp(header, "on") != 0;
}

const char *sf_auth_compound_key(sf_arena *arena, const char *address, const char *identifier)
{
    const char *digest = sf_auth_digest(arena, sf_text_email_unicode(arena, identifier));
    char *key = sf_arena_alloc(arena, strlen(address) + strlen(digest) + sizeof ":");
    if (key)
        stpcpy(stpcpy(stpcpy(key, address), ":"), digest);
    return key;
}

/* The allowlist lifts no cap on an account's codes or on a mailbox. */
static sf_limiter *limiter_of(sf_request *req, const sf_limit *limit)
{
    bool for_all = limit == &sf_auth_wrong_code_limit || limit == &sf_auth_reset_mail_limit ||
                   limit == &sf_auth_signup_mail_limit;
    return for_all ? sf_limiter_for(sf_app_limits(sf_request_app(req)), limit, NULL)
                   : sf_request_limiter(req, limit);
}

/* Unlike sf_limiter_get, a charge of nothing stays out of the metrics and the log. */
sf_decision sf_auth_peek(sf_request *req, const sf_limit *limit, const char *key)
{
    return sf_limiter_charge(limiter_of(req, limit), key, 0);
}

void sf_auth_gate_watch(sf_auth_gate *gate, const sf_limit *limit, const char *key)
{
    if (gate->count < SF_AUTH_MOST_LAYERS)
        gate->layers[gate->count++] = (sf_auth_layer){ .limit = limit, .key = key };
}

void sf_auth_gate_spend(sf_auth_gate *gate, const sf_limit *limit, const char *key)
{
    sf_auth_gate_watch(gate, limit, key);
    if (gate->refuser || exempt(gate->req))
        return;
    gate->decision = sf_limiter_consume(limiter_of(gate->req, limit), key);
    sf_auth_layer *layer = &gate->layers[gate->count - 1];
    layer->spent = gate->decision.allowed;
    if (!layer->spent)
        gate->refuser = layer;
}

void sf_auth_gate_refund(sf_auth_gate *gate)
{
    for (sf_auth_layer *layer = gate->layers; layer < gate->layers + gate->count; layer++) {
        if (layer->spent)
            sf_auth_refund(gate->req, layer->limit, layer->key);
        layer->spent = false;
    }
}

/* An allowed client is told what is left, if the app sends those headers. */
static void spend_openly(sf_auth_gate *gate, const sf_limit *limit, const char *key)
{
    sf_auth_gate_spend(gate, limit, key);
    if (!gate->refuser &&
        sf_request_refusal(gate->req, limiter_of(gate->req, limit), gate->decision))
        gate->refuser = &gate->layers[gate->count - 1];
}

const char *sf_auth_gate_enter(sf_auth_gate *gate, const sf_limit *by_address,
                               const sf_limit *by_identifier, const char *identifier)
{
    if (exempt(gate->req))
        return NULL;
    const char *client = sf_request_client(gate->req);
    spend_openly(gate, by_address, client);
    if (!by_identifier || !identifier || !*identifier)
        return NULL;
    const char *key = sf_auth_compound_key(sf_request_arena(gate->req), client, identifier);
    bool counts = !gate->refuser;
    spend_openly(gate, by_identifier, key);
    return counts ? key : NULL;
}

sf_auth_result sf_auth_gate_result(sf_auth_gate *gate)
{
    const sf_auth_layer *first = gate->refuser;
    if (!first)
        return SF_AUTH_DONE;
    /* A layer that allowed may have just given its last point, so those are read too. */
    for (size_t i = 0; i < gate->count && gate->decision.status == SF_OK; i++) {
        const sf_auth_layer *layer = &gate->layers[i];
        if (layer == first)
            continue;
        sf_decision next = sf_auth_peek(gate->req, layer->limit, layer->key);
        if (next.status == SF_OK && !next.allowed && next.waitMs > gate->decision.waitMs) {
            gate->refuser = layer;
            gate->decision = next;
        }
    }
    return (sf_auth_result){ .fault = &sf_auth_limited,
                             .limiter = limiter_of(gate->req, gate->refuser->limit),
                             .decision = gate->decision };
}

sf_response *sf_auth_check(sf_request *req, const sf_limit *by_address,
                           const sf_limit *by_identifier, const char *identifier, const char **key)
{
    /* Bytes that are not text still count, as they are. */
    const char *canonical = sf_text_canonical(sf_request_arena(req), identifier);
    sf_auth_gate gate = { .req = req };
    const char *compound =
        sf_auth_gate_enter(&gate, by_address, by_identifier, canonical ? canonical : identifier);
    if (key)
        *key = compound;
    return sf_auth_refusal(req, sf_auth_gate_result(&gate));
}

void sf_auth_check_forget(sf_request *req, const sf_limit *by_identifier, const char *key)
{
    if (by_identifier && key && !exempt(req))
        sf_limiter_delete(sf_limiter_for(sf_app_limits(sf_request_app(req)), by_identifier, NULL),
                          key);
}

sf_auth_result sf_auth_admit(sf_request *req, const sf_limit *by_address, const sf_limit *by_email,
                             const char *email)
{
    sf_auth_gate gate = { .req = req };
    sf_auth_gate_enter(&gate, by_address, by_email, email);
    SF_AUTH_TRY(sf_auth_gate_result(&gate));
    return by_email && !email ? sf_auth_refuse(&sf_auth_bad_input) : SF_AUTH_DONE;
}

bool sf_auth_spend_silently(sf_request *req, const sf_limit *limit, const char *key)
{
    /* These are the caps on a mailbox, which hold for the allowlist too. */
    sf_limiter *limiter = sf_limiter_for(sf_app_limits(sf_request_app(req)), limit, NULL);
    return exempt(req) || sf_limiter_consume(limiter, key).allowed;
}

void sf_auth_refund(sf_request *req, const sf_limit *limit, const char *key)
{
    if (!exempt(req))
        sf_limiter_reward(limiter_of(req, limit), key, 1);
}

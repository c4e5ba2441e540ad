#include "throttle.h"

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

static sf_response *first_layer(sf_request *req, const sf_limit *limit, const char **key)
{
    if (key)
        *key = NULL;
    return exempt(req) ? NULL : sf_request_enforce(req, limit, sf_request_client(req));
}

static sf_response *second_layer(sf_request *req, const sf_limit *limit, const char *identifier,
                                 const char **key)
{
    if (!limit || !identifier || !*identifier || exempt(req))
        return NULL;
    const char *compound =
        sf_auth_compound_key(sf_request_arena(req), sf_request_client(req), identifier);
    if (key)
        *key = compound;
    return sf_request_enforce(req, limit, compound);
}

sf_response *sf_auth_check(sf_request *req, const sf_limit *by_address,
                           const sf_limit *by_identifier, const char *identifier, const char **key)
{
    sf_response *refusal = first_layer(req, by_address, key);
    if (refusal)
        return refusal;
    /* Bytes that are not text still count, as they are. */
    const char *canonical = sf_text_canonical(sf_request_arena(req), identifier);
    return second_layer(req, by_identifier, canonical ? canonical : identifier, key);
}

void sf_auth_check_forget(sf_request *req, const sf_limit *by_identifier, const char *key)
{
    if (by_identifier && key && !exempt(req))
        sf_limiter_delete(sf_limiter_for(sf_app_limits(sf_request_app(req)), by_identifier, NULL),
                          key);
}

sf_response *sf_auth_admit(sf_request *req, const sf_limit *by_address, const sf_limit *by_email,
                           const char **key)
{
    sf_response *refusal = first_layer(req, by_address, key);
    if (!refusal && by_email)
        refusal = second_layer(req, by_email, sf_request_field(req, "email"), key);
    return refusal ? refusal : sf_request_validate(req);
}

/* The allowlist lifts no cap on an account's codes or on a mailbox. */
static sf_limiter *limiter_of(sf_request *req, const sf_limit *limit)
{
    bool for_all = limit == &sf_auth_wrong_code_limit || limit == &sf_auth_reset_mail_limit ||
                   limit == &sf_auth_signup_mail_limit;
    return for_all ? sf_limiter_for(sf_app_limits(sf_request_app(req)), limit, NULL)
                   : sf_request_limiter(req, limit);
}

sf_response *sf_auth_spend(sf_request *req, const sf_limit *limit, const char *key)
{
    if (exempt(req))
        return NULL;
    sf_limiter *limiter = limiter_of(req, limit);
    sf_decision decision = sf_limiter_consume(limiter, key);
    return decision.allowed ? NULL : sf_request_refusal(req, limiter, decision);
}

bool sf_auth_spend_silently(sf_request *req, const sf_limit *limit, const char *key)
{
    return exempt(req) || sf_limiter_consume(limiter_of(req, limit), key).allowed;
}

void sf_auth_refund(sf_request *req, const sf_limit *limit, const char *key)
{
    if (!exempt(req))
        sf_limiter_reward(limiter_of(req, limit), key, 1);
}

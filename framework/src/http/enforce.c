#include "http/enforce.h"

#include "http/response.h"
#include "limit/in_flight.h"
#include "limit/service.h"

#include <inttypes.h>
#include <sf/crypto.h>

static int64_t whole_seconds(int64_t ms)
{
    return ms / 1000 + (ms % 1000 > 0);
}

static void add_ietf_headers(sf_request *req, const sf_policy *policy, sf_decision decision)
{
    if (policy->in_flight) {
        sf_headers_add(&req->answer->headers, "RateLimit-Policy",
                       sf_arena_printf(req->arena,
                                       "\"%s\";q=%" PRId64 ";qu=\"concurrent-requests\"",
                                       policy->prefix, policy->points));
        sf_headers_add(
            &req->answer->headers, "RateLimit",
            sf_arena_printf(req->arena, "\"%s\";r=%" PRId64, policy->prefix, decision.remaining));
        return;
    }
    sf_headers_add(&req->answer->headers, "RateLimit-Policy",
                   sf_arena_printf(req->arena, "\"%s\";q=%" PRId64 ";w=%" PRId64, policy->prefix,
                                   policy->points, whole_seconds(policy->window_ms)));
    sf_headers_add(&req->answer->headers, "RateLimit",
                   sf_arena_printf(req->arena, "\"%s\";r=%" PRId64 ";t=%" PRId64, policy->prefix,
                                   decision.remaining, whole_seconds(decision.refillMs)));
}

/*
 * A limit's key may be an email or a secret, so a refusal is counted for the user, if one is known
 * by now, or else for the address. An app's own user ids may be either too, unless they are
 * numbers.
 */
static void count_refusal(sf_request *req, const sf_policy *policy)
{
    enum { LONGEST_ID = 19 };
    const char *id = req->user && req->user->id ? req->user->id : "";
    size_t digits = strspn(id, "0123456789");
    bool numbered = digits > 0 && digits <= LONGEST_ID && !id[digits];
    sf_refusals_add(req->site->refusals, policy->prefix, numbered ? id : sf_request_client(req));
}

static sf_response *too_many(sf_request *req, const sf_policy *policy, sf_decision decision)
{
    count_refusal(req, policy);
    sf_response *response = NULL;
    if (req->site->options.onRefusal) {
        bool was_shared = req->in_shared_code;
        req->in_shared_code = true;
        response = req->site->options.onRefusal(req, policy->prefix, decision);
        req->in_shared_code = was_shared;
    }
    if (!response)
        response = sf_response_error(
            req, 429,
            policy->in_flight
                ? sf_translate(req, "Too many requests at once. Please wait for one to finish.")
                : sf_translate(req, "Too many requests. Please try again later."));

    response->status = 429;
    response->retry_after = decision.waitMs > 0 ? whole_seconds(decision.waitMs) : 1;
    sf_headers_add_number(&response->headers, "Retry-After", response->retry_after);
    sf_headers_add_number(&response->headers, "X-RateLimit-Limit", policy->points);
    sf_headers_add(&response->headers, "X-RateLimit-Remaining", "0");
    sf_headers_add_number(&response->headers, "X-RateLimit-Reset", response->retry_after);
    return response;
}

sf_response *sf_request_refusal(sf_request *req, const sf_limiter *limiter, sf_decision decision)
{
    if (!limiter || decision.status == SF_INVALID)
        return sf_request_mistake(req, "a limiter was given a NULL key or an amount out of range");
    if (decision.status != SF_OK)
        return sf_reply_unavailable(req);

    const sf_policy *policy = sf_limiter_policy(limiter);
    if (req->site->always_limit_headers && policy->enabled && !policy->log_only)
        add_ietf_headers(req, policy, decision);
    return decision.allowed ? NULL : too_many(req, policy, decision);
}

/* An event stream was counted when it opened, so checking it again costs its user nothing. */
static sf_limiter *unless_exempt(sf_request *req, sf_limiter *limiter)
{
    bool exempt = req->in->recheck || sf_request_identify(req)->allowlisted;
    return exempt ? sf_limiter_unlimited(req->site->limits) : limiter;
}

sf_limiter *sf_request_limiter(sf_request *req, const sf_limit *limit)
{
    sf_error error;
    sf_limiter *limiter = sf_limiter_for(req->site->limits, limit, &error);
    if (limiter)
        return unless_exempt(req, limiter);
    sf_request_mistake(req, "%s", error.message);
    return NULL;
}

const char *sf_function_key(sf_arena *arena, const char *key)
{
    const char *digest = sf_sha256(arena, key, strlen(key));
    return digest ? sf_arena_printf(arena, "key:%s", digest) : NULL;
}

static const char *key_of(sf_request *req, const sf_limit *limit)
{
    const char *own = limit->key ? limit->key(req) : NULL;
    if (own)
        return sf_function_key(req->arena, own);
    const sf_user *user = limit->by == SF_BY_USER ? sf_request_user(req) : NULL;
    return user ? user->id : sf_request_client(req);
}

sf_counter sf_counter_of(sf_request *req, sf_limiter *limiter, const sf_limit *limit)
{
    limiter = limiter ? unless_exempt(req, limiter) : sf_request_limiter(req, limit);
    return (sf_counter){ limiter, limiter ? key_of(req, limit) : NULL };
}

static void leave_places(void *places)
{
    sf_places_leave(places);
}

sf_decision sf_counter_spend(sf_request *req, sf_counter counter)
{
    if (!counter.limiter || !sf_limiter_policy(counter.limiter)->in_flight)
        return sf_limiter_consume(counter.limiter, counter.key);
    /* The arena outlasts the response, however that ends. An event stream takes the places over. */
    return sf_arena_defer(req->arena, leave_places, &req->answer->places)
               ? sf_limiter_enter(counter.limiter, counter.key, &req->answer->places)
               : (sf_decision){ .status = SF_NO_MEMORY };
}

sf_response *sf_request_enforce(sf_request *req, const sf_limit *limit, const char *key)
{
    sf_limiter *limiter = sf_request_limiter(req, limit);
    if (limiter && !key)
        key = key_of(req, limit);
    return sf_request_refusal(req, limiter, sf_counter_spend(req, (sf_counter){ limiter, key }));
}

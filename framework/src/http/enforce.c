#include "http/enforce.h"

#include "http/response.h"
#include "limit/service.h"

#include <inttypes.h>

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
                                       policy->prefix, decision.limit));
        sf_headers_add(
            &req->answer->headers, "RateLimit",
            sf_arena_printf(req->arena, "\"%s\";r=%" PRId64, policy->prefix, decision.remaining));
        return;
    }
    sf_headers_add(&req->answer->headers, "RateLimit-Policy",
                   sf_arena_printf(req->arena, "\"%s\";q=%" PRId64 ";w=%" PRId64, policy->prefix,
                                   decision.limit, whole_seconds(decision.windowMs)));
    sf_headers_add(&req->answer->headers, "RateLimit",
                   sf_arena_printf(req->arena, "\"%s\";r=%" PRId64 ";t=%" PRId64, policy->prefix,
                                   decision.remaining, whole_seconds(decision.refillMs)));
}

static void add_plain_headers(sf_headers *headers, int64_t limit, int64_t remaining, int64_t reset)
{
    sf_headers_add_number(headers, "X-RateLimit-Limit", limit);
    sf_headers_add_number(headers, "X-RateLimit-Remaining", remaining);
    sf_headers_add_number(headers, "X-RateLimit-Reset", reset);
}

static bool wants_headers(const sf_request *req)
{
    return req->route->limitHeaders || req->site->always_limit_headers;
}

/* A rate comes before any cap on requests in flight, which has no time at which it resets. */
static double share_left(const sf_decision *decision)
{
    return (double)decision->remaining / (double)decision->limit + (decision->windowMs ? 0 : 2);
}

void sf_gate_add_headers(sf_request *req, sf_response *response)
{
    if (!wants_headers(req))
        return;
    const sf_decision *tightest = NULL;
    for (sf_counter *each = req->gate.first; each; each = sf_gate_next(&req->gate, each)) {
        if (each->of_route && !each->decided && req->route->limitHeaders)
            sf_counter_read(each);
        if (!each->shown || each->decision.status != SF_OK || !each->decision.enforced)
            continue;
        add_ietf_headers(req, sf_limiter_policy(each->limiter), each->decision);
        if (!tightest || share_left(&each->decision) < share_left(tightest))
            tightest = &each->decision;
    }
    if (tightest && req->route->limitHeaders &&
        !sf_headers_find(&response->headers, "X-RateLimit-Limit"))
        add_plain_headers(&req->answer->headers, tightest->limit, tightest->remaining,
                          whole_seconds(tightest->refillMs));
}

/* Has the headers tell of this decision, in place of any earlier one under its prefix. */
static void show(sf_request *req, const sf_limiter *limiter, sf_decision decision)
{
    const char *prefix = sf_limiter_policy(limiter)->prefix;
    sf_counter *counter = req->gate.first;
    while (counter && !(counter->shown && sf_limiter_policy(counter->limiter)->prefix == prefix))
        counter = sf_gate_next(&req->gate, counter);
    if (!counter && (counter = sf_gate_append(req)))
        *counter = (sf_counter){ .limiter = (sf_limiter *)limiter, .shown = true };
    if (counter) {
        counter->decision = decision;
        counter->decided = true;
    }
}

/*
 * A limit's key may be an email or a secret, so a refusal is counted for the user, if one is known
 * by now, or else for the address. An app's own user ids may be either too, unless they are
 * numbers.
 */
static void count_refusal(sf_request *req, const char *name)
{
    enum { LONGEST_ID = 19 };
    const char *id = req->user && req->user->id ? req->user->id : "";
    size_t digits = strspn(id, "0123456789");
    bool numbered = digits > 0 && digits <= LONGEST_ID && !id[digits];
    sf_refusals_add(req->site->refusals, name, numbered ? id : sf_request_client(req));
}

sf_response *sf_too_many(sf_request *req, const char *name, sf_decision decision,
                         sf_response *response)
{
    count_refusal(req, name);
    response->limit = name;
    response->decision = decision;
    response->status = 429;
    response->retry_after = decision.waitMs > 0 ? whole_seconds(decision.waitMs) : 1;
    sf_headers_add_number(&response->headers, "Retry-After", response->retry_after);
    add_plain_headers(&response->headers, decision.limit, 0, response->retry_after);
    return response;
}

static sf_response *too_costly(sf_request *req, const sf_policy *policy, sf_decision decision)
{
    count_refusal(req, policy->prefix);
    sf_response *response = sf_reply_error(
        req, 413, "cost_too_high",
        SF_MSG("This request costs more than your whole limit, so waiting will not help."));
    return sf_reply_error_with(req, response, SF_JSON("limit", decision.limit));
}

sf_response *sf_request_refusal(sf_request *req, const sf_limiter *limiter, sf_decision decision)
{
    if (!limiter || decision.status == SF_INVALID)
        return sf_request_mistake(req, "a limiter was given a NULL key or an amount out of range");
    if (decision.status != SF_OK)
        return sf_reply_unavailable(req);

    if (wants_headers(req))
        show(req, limiter, decision);
    if (decision.allowed)
        return NULL;
    const sf_policy *policy = sf_limiter_policy(limiter);
    if (decision.neverFits)
        return too_costly(req, policy, decision);
    const char *sentence =
        policy->in_flight
            ? sf_translate(req, "Too many requests at once. Please wait for one to finish.")
            : sf_translate(req, "Too many requests. Please try again later.");
    return sf_too_many(req, policy->prefix, decision, sf_response_error(req, 429, sentence));
}

sf_response *sf_gate_refusal(sf_request *req)
{
    const sf_limiter *limiter;
    sf_decision decision = sf_gate_decide(req, &limiter);
    return decision.allowed ? NULL : sf_request_refusal(req, limiter, decision);
}

sf_response *sf_request_enforce(sf_request *req, const sf_limit *limit, const char *key)
{
    sf_gate_spend(req, (sf_gate_layer){ .limit = limit, .key = key, .shown = true });
    return sf_gate_refusal(req);
}

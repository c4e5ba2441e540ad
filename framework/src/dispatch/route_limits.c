#include "dispatch/route_limits.h"

#include "http/enforce.h"

static void meet(sf_request *req, bool after_auth, bool to_spend)
{
    if (req->limits_met[after_auth])
        return;
    req->limits_met[after_auth] = true;
    const sf_entry *entry = req->entry;
    for (const sf_route_limit *each = entry->limits; each < entry->limits + entry->limit_count;
         each++)
        if (each->after_auth == after_auth)
            sf_gate_meet(req, &each->limit, each->limiter, to_spend);
}

static sf_response *pass(sf_request *req, bool spend)
{
    if (sf_gate_pass(req, spend))
        return NULL;
    const sf_entry *entry = req->entry;
    /* The wait of a limit that comes after sign-in matters to those who would get that far. */
    if (entry->limits_after_auth && req->gate.refuser->decision.status == SF_OK &&
        (!entry->needs_user || (sf_request_user(req) && sf_route_admits(req->route, req->user))))
        meet(req, true, false);
    return sf_gate_refusal(req);
}

sf_response *sf_limit_address(sf_request *req)
{
    meet(req, false, true);
    return pass(req, !req->entry->limits_after_auth && !req->gate.unpriced);
}

sf_response *sf_limit_user(sf_request *req)
{
    if (!req->entry->limits_after_auth)
        return NULL;
    meet(req, true, true);
    return pass(req, !req->gate.unpriced);
}

sf_response *sf_limit_cost(sf_request *req)
{
    if (!req->gate.pending)
        return NULL;
    sf_gate_price(req);
    return pass(req, true);
}

sf_response *sf_limit_turned_away(sf_request *req)
{
    return pass(req, true);
}

void sf_limit_tell(sf_request *req, sf_response *response)
{
    if (req->route->limitHeaders && !sf_request_failed(req))
        meet(req, false, false);
    sf_gate_add_headers(req, response);
}

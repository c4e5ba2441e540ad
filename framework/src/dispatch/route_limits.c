#include "dispatch/route_limits.h"

#include "http/enforce.h"

static void meet(sf_request *req, const sf_entry *entry, bool after_auth, bool to_spend)
{
    if (req->limits_met[after_auth])
        return;
    req->limits_met[after_auth] = true;
    for (const sf_route_limit *each = entry->limits; each < entry->limits + entry->limit_count;
         each++)
        if (each->after_auth == after_auth)
            sf_gate_meet(req, &each->limit, each->limiter, to_spend);
}

static sf_response *pass(sf_request *req, const sf_entry *entry, bool spend)
{
    if (sf_gate_pass(req, spend))
        return NULL;
    /* The wait of a limit that comes after sign-in matters to those who would get that far. */
    if (entry->limits_after_auth && req->gate.refuser->decision.status == SF_OK &&
        (!entry->needs_user || sf_entry_admits(entry, sf_request_user(req))))
        meet(req, entry, true, false);
    return sf_gate_refusal(req);
}

sf_response *sf_limit_address(sf_request *req, const sf_entry *entry)
{
    meet(req, entry, false, true);
    return pass(req, entry, !entry->limits_after_auth && !req->gate.unpriced);
}

sf_response *sf_limit_user(sf_request *req, const sf_entry *entry)
{
    if (!entry->limits_after_auth)
        return NULL;
    meet(req, entry, true, true);
    return pass(req, entry, !req->gate.unpriced);
}

sf_response *sf_limit_cost(sf_request *req, const sf_entry *entry)
{
    if (!req->gate.pending)
        return NULL;
    sf_gate_price(req);
    return pass(req, entry, true);
}

sf_response *sf_limit_turned_away(sf_request *req, const sf_entry *entry)
{
    return pass(req, entry, true);
}

void sf_limit_tell(sf_request *req, const sf_entry *entry, sf_response *response)
{
    if (req->route->limitHeaders && !sf_request_failed(req))
        meet(req, entry, false, false);
    sf_gate_add_headers(req, response);
}

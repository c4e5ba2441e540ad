#include "http/meter.h"

#include "http/enforce.h"

static const sf_meter *meter_of(const sf_site *site)
{
    for (const sf_module **module = site->modules; *module; module++)
        if ((*module)->meter)
            return (*module)->meter;
    return NULL;
}

sf_status sf_meter_check(const sf_site *site, const sf_route *route, sf_error *error)
{
    const sf_route_quota *declared = &route->quota;
    if (!declared->quota)
        return declared->key || declared->reserve || declared->cost
                   ? sf_fail(error, SF_INVALID, ".quota does not start with a quota")
                   : SF_OK;
    const sf_meter *meter = meter_of(site);
    return meter ? meter->check(site->app, route, error)
                 : sf_fail(error, SF_INVALID, "no module lists the route's quota in its .quotas");
}

const char *sf_meter_describe(sf_arena *arena, const sf_site *site, const sf_route *route)
{
    return meter_of(site)->describe(arena, route);
}

sf_response *sf_meter_reserve(sf_request *req)
{
    if (!req->route->quota.quota)
        return NULL;
    req->meter = meter_of(req->site);
    sf_meter_refusal refusal = req->meter->reserve(req, req->route);
    return refusal.response ? sf_too_many(req, refusal.name, refusal.decision, refusal.response)
                            : NULL;
}

void sf_meter_end(sf_request *req, sf_outcome outcome, bool last)
{
    if (req->meter)
        req->meter->end(req, outcome, last);
}

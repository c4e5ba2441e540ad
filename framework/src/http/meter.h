/* Passes a route's `.quota` to the module that has a meter, and knows no more of quotas. */
#ifndef SF_HTTP_METER_H
#define SF_HTTP_METER_H

#include "http/request.h"

/* A route with a quota needs such a module, and its consent. */
sf_status sf_meter_check(const sf_site *site, const sf_route *route, sf_error *error);

/* For a route with a quota that has passed that check. */
const char *sf_meter_describe(sf_arena *arena, const sf_site *site, const sf_route *route);

/* Returns the finished refusal, or NULL to go on. */
sf_response *sf_meter_reserve(sf_request *req);

/* As sf_meter's `end`, which may block. It does nothing for a request that met no quota. */
void sf_meter_end(sf_request *req, sf_outcome outcome, bool last);

#endif

/*
 * Takes a request through its route's limits. They are checked at up to three points and spent
 * together at the last, so that a request which one of them refuses spends none of the others.
 * Each function returns the refusal, or NULL to go on.
 */
#ifndef SF_DISPATCH_ROUTE_LIMITS_H
#define SF_DISPATCH_ROUTE_LIMITS_H

#include "dispatch/table.h"
#include "http/response.h"

/* Before sign-in: the limits by address, and those of the route's middleware. */
sf_response *sf_limit_address(sf_request *req);

/* After sign-in: the limits by user, by key and by choice. */
sf_response *sf_limit_user(sf_request *req);

/* Once the input is checked: the limits with a cost function. */
sf_response *sf_limit_cost(sf_request *req);

/* For a request that something else turns away between those points: spends what it has met. */
sf_response *sf_limit_turned_away(sf_request *req);

/* Adds the limit headers, if the route or the app asks for them. */
void sf_limit_tell(sf_request *req, sf_response *response);

#endif

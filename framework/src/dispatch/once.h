/* A route with `once`: the first post of a form claims a row, and its repeats get what it leaves.
 */
#ifndef SF_DISPATCH_ONCE_H
#define SF_DISPATCH_ONCE_H

#include "http/response.h"

/* For a form that has been read: the first post's result if this is a repeat, or NULL to go on. */
sf_response *sf_once_claim(sf_request *req);

/* If the request holds a claim, keeps its response for the repeats, or else gives the claim up. */
void sf_once_settle(sf_request *req, const sf_response *response, bool succeeded);

#endif

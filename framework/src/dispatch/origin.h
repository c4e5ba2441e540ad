/* Requests from other sites: refusing forged ones, and CORS for those that may call. */
#ifndef SF_DISPATCH_ORIGIN_H
#define SF_DISPATCH_ORIGIN_H

#include "dispatch/paths.h"

/*
 * The 403 for an unsafe request that a browser sent on behalf of another site, or NULL. On an
 * `anyOrigin` route it marks such a request, safe or not, as foreign instead.
 */
sf_response *sf_origin_check(sf_request *req);

/* The answer to a CORS preflight for a path with these methods, or NULL for any other request. */
sf_response *sf_origin_preflight(sf_request *req, const sf_paths *paths, const char *methods);

/* Lets the scripts of an origin that may call read the response. A foreign one gets no cookies. */
void sf_origin_share(sf_request *req);

#endif

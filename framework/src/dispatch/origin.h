/* Requests from other sites: refusing forged ones, and CORS for those in SF_TRUSTED_ORIGINS. */
#ifndef SF_DISPATCH_ORIGIN_H
#define SF_DISPATCH_ORIGIN_H

#include <sf/request.h>

/* The 403 for an unsafe request that a browser sent on behalf of another site, or NULL. */
sf_response *sf_origin_check(sf_request *req);

/* The answer to a CORS preflight for a path with these methods, or NULL for any other request. */
sf_response *sf_origin_preflight(sf_request *req, const char *methods);

/* Lets a trusted origin's scripts read the response. */
void sf_origin_share(sf_request *req);

#endif

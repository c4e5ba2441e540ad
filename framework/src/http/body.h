/* Taking in a request's body, within its route's cap. */
#ifndef SF_HTTP_BODY_H
#define SF_HTTP_BODY_H

#include "http/request.h"

/* In bytes. */
int64_t sf_body_cap(const sf_route *route);

/* Whether more of the body is to come, and is worth taking. */
bool sf_body_wanted(sf_request *req);

/* As sf_responder's `feed`. */
bool sf_body_feed(sf_request *req, const char *data, ssize_t count);

#endif

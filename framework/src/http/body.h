/* Taking in a request's body, within its route's cap. */
#ifndef SF_HTTP_BODY_H
#define SF_HTTP_BODY_H

#include "http/request.h"

/* Whether the body is an upload that must not be read until it passes the route's checks. */
bool sf_body_is_withheld(const sf_request *req);

/* Whether more of the body is to come, and is worth taking. */
bool sf_body_wanted(sf_request *req);

/* As sf_responder's `feed`. */
bool sf_body_feed(sf_request *req, const char *data, ssize_t count);

#endif

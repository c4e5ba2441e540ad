/* A request's declared fields. */
#ifndef SF_HTTP_FIELDS_H
#define SF_HTTP_FIELDS_H

#include "http/request.h"

/* What was typed into the form, passwords left out, for drawing it again. */
json_t *sf_fields_echo(sf_request *req);

/* Reads the body. Returns all that it holds if it is a form, as a list of values for each name. */
json_t *sf_fields_posted(sf_request *req);

/* On a route with `upload`: returns the refusal that needs no body, or NULL to let it be read. */
sf_response *sf_request_admit_upload(sf_request *req);

#endif

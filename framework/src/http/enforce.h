/* What a client is told of the limits that its request has met. */
#ifndef SF_HTTP_ENFORCE_H
#define SF_HTTP_ENFORCE_H

#include "http/gate.h"

/*
 * Makes an error into the 429 for the limit `name`, which must last as long as the app. It counts
 * the refusal and adds the headers.
 */
sf_response *sf_too_many(sf_request *req, const char *name, sf_decision decision,
                         sf_response *response);

/* The finished refusal with the longest wait, or NULL if no limit of the gate has refused. */
sf_response *sf_gate_refusal(sf_request *req);

/* Adds the limit headers to the request's last response, if the route or the app asks for them. */
void sf_gate_add_headers(sf_request *req, sf_response *response);

#endif

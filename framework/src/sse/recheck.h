/* What a stream keeps of its request, so that the route's guards can judge it again. */
#ifndef SF_SSE_RECHECK_H
#define SF_SSE_RECHECK_H

#include "http/request.h"

typedef struct sf_credentials sf_credentials;

/* Copies the head of a request. NULL when memory has run out. */
sf_credentials *sf_credentials_new(const sf_request *req);

/* Wipes them too. Takes NULL. */
void sf_credentials_free(sf_credentials *credentials);

/*
 * SF_OK if they still name the same user, whom the route's middleware, features and authorizer
 * admit, and SF_NOT_FOUND if not. Any other status is a failure to find out, which is logged.
 */
sf_status sf_credentials_check(const sf_credentials *credentials);

/*
 * The same, and if they pass, calls `act` with the request. That counts as a run of the app's code,
 * whose failure is the result.
 */
sf_status sf_credentials_act(const sf_credentials *credentials,
                             void (*act)(sf_request *req, void *data), void *data);

#endif

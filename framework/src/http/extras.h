/* What the app's code attaches to a request. */
#ifndef SF_HTTP_EXTRAS_H
#define SF_HTTP_EXTRAS_H

#include <sf/request.h>

typedef struct sf_extras {
    struct sf_slot_value *values; /* the latest first */
    struct sf_after *hooks;       /* NULL if there are none */
} sf_extras;

/* Returns the first answer that the route's middleware gives, or NULL. */
sf_response *sf_extras_run_middleware(sf_request *req);

/* Runs what sf_request_after was given, and logs each failure. It may block. */
void sf_extras_run_hooks(sf_request *req, sf_outcome outcome);

#endif

/* What happens to a request once it has matched a route. */
#ifndef SF_DISPATCH_PHASES_H
#define SF_DISPATCH_PHASES_H

#include "dispatch/table.h"
#include "http/response.h"

/* The phases, in their order. Those before SF_PHASE_INPUT need no body. */
typedef enum sf_phase {
    SF_PHASE_ORIGIN,
    SF_PHASE_MIDDLEWARE,
    SF_PHASE_ADDRESS_LIMITS,
    SF_PHASE_USER,
    SF_PHASE_USER_LIMITS,
    SF_PHASE_AUTHORIZE,
    SF_PHASE_UPLOAD,
    SF_PHASE_INPUT,
    SF_PHASE_COST_LIMITS,
    SF_PHASE_QUOTA,
    SF_PHASE_HANDLER,
    SF_PHASE_END
} sf_phase;

/*
 * Takes the request from `req->phase` up to `stop`. Returns NULL if it gets there, which it never
 * does to SF_PHASE_END. Otherwise `req->phase` is left at the phase that gave the response.
 */
sf_response *sf_phases_run(sf_request *req, sf_phase stop);

#endif

/* What happens to a request between matching a route and running its handler. */
#ifndef SF_DISPATCH_PHASES_H
#define SF_DISPATCH_PHASES_H

#include "dispatch/table.h"

/* Returns the first phase's refusal or else the handler's response, never NULL. */
sf_response *sf_phases_run(sf_request *req, const sf_entry *entry);

#endif

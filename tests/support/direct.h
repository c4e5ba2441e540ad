/* Requests straight into the dispatcher, for tests that can keep no memory or cannot trust it. */
#ifndef SUPPORT_DIRECT_H
#define SUPPORT_DIRECT_H

#include "http/exchange.h"

#include <sf/app.h>

/* Answers `in` with this body, and returns the status. Running out of memory counts as 500. */
int dispatch_directly(sf_app *target, sf_incoming in, sf_bytes body);

#endif

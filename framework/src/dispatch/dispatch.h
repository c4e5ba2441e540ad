/* The dispatcher takes a request and returns a response, and knows no socket. */
#ifndef SF_DISPATCH_DISPATCH_H
#define SF_DISPATCH_DISPATCH_H

#include "base/budget.h"
#include "dispatch/table.h"
#include "dispatch/traffic.h"
#include "http/exchange.h"

typedef struct sf_dispatcher {
    sf_site *site;
    sf_table table;
    sf_budget budget;
    sf_traffic *traffic; /* NULL unless metrics are on */
} sf_dispatcher;

/* What a transport calls. */
sf_responder sf_dispatcher_responder(sf_dispatcher *dispatcher);

#endif

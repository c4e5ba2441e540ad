/* What happens to a request once it has matched a route, in two halves. */
#ifndef SF_DISPATCH_PHASES_H
#define SF_DISPATCH_PHASES_H

#include "dispatch/table.h"
#include "http/response.h"

/* One request's way through the dispatcher. */
typedef struct sf_passage {
    sf_request request; /* first, so that a pointer to it leads here */
    sf_answer answer;
    const sf_entry *entry; /* NULL if no route matched */
    sf_response *response; /* NULL until a phase has given one */
    bool may_redraw;       /* it has passed the guards that the route's form relies on */
    bool form_first;       /* it is a browser's form, which is read before those guards */
    bool limits_met[2];    /* the gate has its route's limits before sign-in, and those after */

    const struct sf_dispatcher *dispatcher;
    int64_t started; /* in microseconds; 0 if nothing records the time */
    int64_t elapsed;
    bool logged;
    int64_t skipped; /* lines that the log held back before this one */
} sf_passage;

/* The checks that need no body, or for a browser's form only the origin's. Returns the first
 * refusal, or NULL to go on. */
sf_response *sf_phases_admit(sf_passage *passage);

/* Reads the input and runs the handler. Never NULL. */
sf_response *sf_phases_run(sf_passage *passage);

#endif

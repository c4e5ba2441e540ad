/*
 * A request's gate holds every limit that the request has met: its route's, those of
 * sf_request_enforce, and the layers that a module adds here. So a refusal can state the longest
 * wait of them all, and a request that ends in a 503 gets its points back. A handler with one limit
 * needs only sf_request_enforce. These functions are for a guard of several layers, as sign-in is.
 */
#ifndef SF_GATE_H
#define SF_GATE_H

#include <sf/request.h>

SF_BEGIN_DECLS

/* One limit that a request meets, and the key that it counts under. */
typedef struct sf_gate_layer {
    const sf_limit *limit; /* needs a key prefix */
    const char *key;       /* NULL to let the limit's own `key` and `by` decide */
    bool shown;            /* the limit headers of an allowed request may tell what is left */
    bool silent;           /* no response ever tells of it, so its refusal is the caller's alone */
    bool allowlistToo;     /* it also counts a client on the allowlist */
    bool optIn;            /* the module's own test switch is on; see sf_gate_read_switch */
} sf_gate_layer;

/*
 * Adds a layer and spends its cost, and returns whether that was allowed. Once a layer has refused,
 * it only watches, and returns false. Points that earlier layers took stay spent.
 */
bool sf_gate_spend(sf_request *req, sf_gate_layer layer);

/* Adds a layer that spends nothing, but whose wait a refusal takes into account. */
void sf_gate_watch(sf_request *req, sf_gate_layer layer);

/*
 * Gives a decision that allows if no layer has refused. Otherwise it reads the other layers, and
 * gives the decision and the `limiter` of the one with the longest wait, for sf_request_refusal.
 * Layers that are added after this call spend again.
 */
sf_decision sf_gate_decide(sf_request *req, const sf_limiter **limiter);

/*
 * Drops the refusal and the waits of the layers so far, for a client that other layers go on to
 * count. Returns false, and changes nothing, if there is no refusal that may be dropped. A ban
 * may not.
 */
bool sf_gate_excuse(sf_request *req);

/* Gives back all that the request has spent, but for what sf_gate_keep has made final. */
void sf_gate_give_back(sf_request *req);

/*
 * Makes the points spent so far final, whatever the response is. Call it as soon as a guess has
 * proved wrong or costly work is done, so that a 503 after that does not make either free.
 */
void sf_gate_keep(sf_request *req);

/*
 * Reads a module's test switch while the app is configured. `on` becomes true, with a warning, if
 * SF_TEST_MODE is set and `setting` is "opt-in". Production refuses it. `what` names its limits.
 */
sf_status sf_gate_read_switch(sf_app *app, const char *setting, const char *what, bool *on,
                              sf_error *error);

/*
 * Whether a test switch exempts the request from limits. It does if SF_TEST_RATE_LIMIT_MODE or the
 * module's own switch `opt_in` is on, and the request lacks the header `x-om-test-rate-limit: on`.
 */
bool sf_gate_is_exempt(sf_request *req, bool opt_in);

SF_END_DECLS

#endif

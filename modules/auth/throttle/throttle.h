/* The module's limits, and the ways to spend them. The opt-in test switch covers all of these. */
#ifndef SF_AUTH_THROTTLE_H
#define SF_AUTH_THROTTLE_H

#include "result.h"
#include "state.h"

extern const sf_limit sf_auth_login_ip_limit, sf_auth_login_limit, sf_auth_login_account_limit;
extern const sf_limit sf_auth_reset_ip_limit, sf_auth_reset_limit, sf_auth_reset_mail_limit,
    sf_auth_reset_confirm_limit;
extern const sf_limit sf_auth_signup_ip_limit, sf_auth_signup_limit, sf_auth_signup_mail_limit,
    sf_auth_signup_confirm_limit;
extern const sf_limit sf_auth_verify_limit, sf_auth_wrong_code_limit;
extern const sf_limit sf_auth_account_ip_limit, sf_auth_account_password_limit;

/* All of the above, ending in NULL. */
extern const sf_limit *const sf_auth_limits[];

typedef struct sf_auth_layer {
    const sf_limit *limit;
    const char *key;
    bool spent;
} sf_auth_layer;

enum { SF_AUTH_MOST_LAYERS = 6 };

/* The limits that one request must pass, in turn. It starts as `{ .req = req }`. */
typedef struct sf_auth_gate {
    sf_request *req;
    sf_auth_layer layers[SF_AUTH_MOST_LAYERS];
    size_t count;
    const sf_auth_layer *refuser; /* NULL while all have allowed */
    sf_decision decision;         /* the latest, which is the refuser's if there is one */
} sf_auth_gate;

/* Adds a layer that spends nothing, but whose wait a refusal takes into account. */
void sf_auth_gate_watch(sf_auth_gate *gate, const sf_limit *limit, const char *key);

/* Adds a layer and spends a point of it, unless another has refused. No header tells the rest. */
void sf_auth_gate_spend(sf_auth_gate *gate, const sf_limit *limit, const char *key);

/* Spends of the two layers of sf_auth_check. Returns the second one's key, or NULL if skipped. */
const char *sf_auth_gate_enter(sf_auth_gate *gate, const sf_limit *by_address,
                               const sf_limit *by_identifier, const char *identifier);

/* Gives back every point that the gate has spent, for a request that could not be served. */
void sf_auth_gate_refund(sf_auth_gate *gate);

/* A success if no layer has refused, or else the refusal of the layer with the longest wait. */
SF_MUST_USE sf_auth_result sf_auth_gate_result(sf_auth_gate *gate);

/* How a simple flow begins: with the two layers. With `by_email`, a NULL `email` is then refused.
 */
SF_MUST_USE sf_auth_result sf_auth_admit(sf_request *req, const sf_limit *by_address,
                                         const sf_limit *by_email, const char *email);

/* The second layer's key. */
const char *sf_auth_compound_key(sf_arena *arena, const char *address, const char *identifier);

/* Tells what the next request would get, and counts nothing. */
sf_decision sf_auth_peek(sf_request *req, const sf_limit *limit, const char *key);

/* Spends a point where the client is never told, and returns whether there was one. */
SF_MUST_USE bool sf_auth_spend_silently(sf_request *req, const sf_limit *limit, const char *key);

/* Gives one point back. */
void sf_auth_refund(sf_request *req, const sf_limit *limit, const char *key);

#endif

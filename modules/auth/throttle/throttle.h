/* The module's limits, as layers of the request's gate. Its test switch covers all of them. */
#ifndef SF_AUTH_THROTTLE_H
#define SF_AUTH_THROTTLE_H

#include "state.h"

#include <sf/gate.h>

extern const sf_limit sf_auth_login_ip_limit, sf_auth_login_limit, sf_auth_login_account_limit;
extern const sf_limit sf_auth_reset_ip_limit, sf_auth_reset_limit, sf_auth_reset_mail_limit,
    sf_auth_reset_confirm_limit;
extern const sf_limit sf_auth_signup_ip_limit, sf_auth_signup_limit, sf_auth_signup_mail_limit,
    sf_auth_signup_confirm_limit;
extern const sf_limit sf_auth_verify_limit, sf_auth_wrong_code_limit;
extern const sf_limit sf_auth_account_ip_limit, sf_auth_account_password_limit;

/* It refuses nobody. A blocked key in it marks a `login-account` budget that is spent. */
extern const sf_limit sf_auth_login_spent_limit;

/* Those that no flow declares, ending in NULL. */
extern const sf_limit *const sf_auth_limits[];

/* Adds a layer that spends nothing, but whose wait a refusal takes into account. */
void sf_auth_watch(sf_request *req, const sf_limit *limit, const char *key);

/* Adds a layer, and spends a point of it unless another has refused. No header tells the rest. */
bool sf_auth_spend_layer(sf_request *req, const sf_limit *limit, const char *key);

/* A success if no layer has refused, or else the refusal of the layer with the longest wait. */
SF_MUST_USE sf_auth_result sf_auth_verdict(sf_request *req);

typedef struct sf_auth_layers {
    bool allowed;
    const char *pair; /* the second layer's key, or NULL without that layer */
    bool pair_counted;
} sf_auth_layers;

/* Spends of the two layers of sf_auth_check, and leaves the verdict to the caller. */
sf_auth_layers sf_auth_spend_layers(sf_request *req, const sf_limit *by_address,
                                    const sf_limit *by_identifier, const char *identifier);

/* The second layer's key. */
const char *sf_auth_compound_key(sf_arena *arena, const char *address, const char *identifier);

/* Spends a point where the client is never told, and returns whether there was one. */
SF_MUST_USE bool sf_auth_spend_silently(sf_request *req, const sf_limit *limit, const char *key);

/* Gives back what this request has spent of the limit, under any key. */
void sf_auth_refund(sf_request *req, const sf_limit *limit);

#endif

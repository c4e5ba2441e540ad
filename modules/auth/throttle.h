/* The module's limits, and the ways to spend them. The opt-in test switch covers all of these. */
#ifndef SF_AUTH_THROTTLE_H
#define SF_AUTH_THROTTLE_H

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

/*
 * How every flow begins: sf_auth_check with the `email` field, and then the verdict on the body.
 * The body of a client that the first layer refuses is not even parsed.
 */
SF_MUST_USE sf_response *sf_auth_admit(sf_request *req, const sf_limit *by_address,
                                       const sf_limit *by_email, const char **key);

/* The second layer's key. */
const char *sf_auth_compound_key(sf_arena *arena, const char *address, const char *identifier);

/* Spends a point of an account's budget. No header tells an allowed client how much is left. */
SF_MUST_USE sf_response *sf_auth_spend(sf_request *req, const sf_limit *limit, const char *key);

/* The same where the client is never told: whether there was a point to spend. */
SF_MUST_USE bool sf_auth_spend_silently(sf_request *req, const sf_limit *limit, const char *key);

/* Gives that point back. */
void sf_auth_refund(sf_request *req, const sf_limit *limit, const char *key);

#endif

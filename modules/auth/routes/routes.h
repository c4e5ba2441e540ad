/* The JSON routes. */
#ifndef SF_AUTH_ROUTES_H
#define SF_AUTH_ROUTES_H

#include "flows.h"

extern const sf_route sf_auth_login_route, sf_auth_logout_route, sf_auth_me_route;
extern const sf_route sf_auth_reset_route, sf_auth_reset_confirm_route;
extern const sf_route sf_auth_signup_route, sf_auth_signup_confirm_route;
extern const sf_route sf_auth_password_route, sf_auth_unlock_route;
extern const sf_route sf_auth_sessions_route, sf_auth_revoke_route, sf_auth_revoke_others_route;
extern const sf_route sf_auth_2fa_route, sf_auth_2fa_verify_route, sf_auth_2fa_enrol_route,
    sf_auth_2fa_confirm_route, sf_auth_2fa_renew_route, sf_auth_2fa_disable_route;

/* A flow's refusal, or else `{"ok":true}`. */
static inline sf_response *sf_auth_reply_ok(sf_request *req, sf_response *refusal)
{
    return refusal ? refusal : sf_reply(req, 200, SF_JSON("ok", true));
}

/* Runs a flow that signs in, and answers with its token or its challenge. */
static inline sf_response *sf_auth_reply_entry(sf_request *req,
                                               sf_response *(*flow)(sf_request *, sf_auth_entry *))
{
    sf_auth_entry entry;
    sf_response *refusal = flow(req, &entry);
    if (refusal)
        return refusal;
    sf_reply_header(req, "Cache-Control", "no-store");
    if (entry.challenge)
        return sf_reply(req, 200,
                        SF_JSON("ok", true, "twoFactor", true, "challenge", entry.challenge));
    return sf_reply(req, 200, SF_JSON("ok", true, "token", entry.token));
}

#endif

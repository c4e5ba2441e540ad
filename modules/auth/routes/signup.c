#include "routes/routes.h"

static sf_response *ask_for_link(sf_request *req)
{
    return sf_auth_reply_ok(req, sf_auth_signup(req, NULL));
}

const sf_route sf_auth_signup_route = {
    SF_POST("/api/signup", ask_for_link),
    .summary = "Ask for a link that creates an account, if sign-up is open",
    SF_AUTH_SIGNUP_RULES,
    .fields = SF_FIELDS(SF_AUTH_SIGNUP_FIELDS),
};

#include "routes/routes.h"

static sf_response *create_account(sf_request *req)
{
    return sf_auth_reply_entry(req, sf_auth_signup_confirm);
}

const sf_route sf_auth_signup_confirm_route = {
    SF_POST("/api/signup/confirm", create_account),
    .summary = "Create an account with a link's token, and sign in",
    SF_AUTH_SIGNUP_CONFIRM_RULES,
    .fields = SF_FIELDS(SF_AUTH_SIGNUP_CONFIRM_FIELDS),
};

#include "routes/routes.h"

static sf_response *log_in(sf_request *req)
{
    return sf_auth_reply_entry(req, sf_auth_login);
}

const sf_route sf_auth_login_route = {
    SF_POST("/api/login", log_in),
    .summary = "Sign in",
    SF_AUTH_LOGIN_RULES,
    .fields = SF_FIELDS(SF_AUTH_LOGIN_FIELDS),
};

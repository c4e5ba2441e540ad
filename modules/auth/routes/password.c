#include "routes/routes.h"

static sf_response *change_password(sf_request *req)
{
    return sf_auth_reply_ok(req, sf_auth_change_password(req));
}

const sf_route sf_auth_password_route = {
    SF_POST("/api/password", change_password),
    .summary = "Change the password and end the other sessions",
    SF_AUTH_PASSWORD_RULES,
    .fields = SF_FIELDS(SF_AUTH_PASSWORD_FIELDS),
};

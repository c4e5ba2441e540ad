#include "routes/routes.h"

static sf_response *set_password(sf_request *req)
{
    return sf_auth_reply_ok(req, sf_auth_reset_confirm(req));
}

const sf_route sf_auth_reset_confirm_route = {
    SF_POST("/api/reset/confirm", set_password),
    .summary = "Set a new password with a link's token",
    SF_AUTH_RESET_CONFIRM_RULES,
    .fields = SF_FIELDS(SF_AUTH_RESET_CONFIRM_FIELDS),
};

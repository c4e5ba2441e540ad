#include "routes/routes.h"

static sf_response *ask_for_link(sf_request *req)
{
    return sf_auth_reply_ok(req, sf_auth_reset(req, NULL));
}

const sf_route sf_auth_reset_route = {
    SF_POST("/api/reset", ask_for_link),
    .summary = "Ask for a link that resets the password",
    SF_AUTH_RESET_RULES,
    .fields = SF_FIELDS(SF_AUTH_RESET_FIELDS),
};

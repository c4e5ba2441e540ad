#include "routes/routes.h"

static sf_response *turn_off(sf_request *req)
{
    return sf_auth_reply_ok(req, sf_auth_unenrol(req));
}

const sf_route sf_auth_2fa_disable_route = {
    SF_POST("/api/2fa/disable", turn_off),
    .summary = "Turn the second factor off",
    SF_AUTH_UNENROL_RULES,
    .fields = SF_FIELDS(SF_AUTH_UNENROL_FIELDS),
};

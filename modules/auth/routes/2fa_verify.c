#include "routes/routes.h"

static sf_response *verify_code(sf_request *req)
{
    return sf_auth_reply_entry(req, sf_auth_verify);
}

const sf_route sf_auth_2fa_verify_route = {
    SF_POST("/api/2fa/verify", verify_code),
    .summary = "Finish signing in with a one-time code or a recovery code",
    SF_AUTH_VERIFY_RULES,
    .fields = SF_FIELDS(SF_AUTH_VERIFY_FIELDS),
};

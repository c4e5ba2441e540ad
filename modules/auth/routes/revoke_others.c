#include "routes/routes.h"

static sf_response *revoke_others(sf_request *req)
{
    return sf_auth_reply_ok(req, sf_auth_revoke_other_sessions(req));
}

const sf_route sf_auth_revoke_others_route = {
    SF_DELETE("/api/sessions", revoke_others),
    .summary = "End all of your sessions but this one",
    .requireAuth = true,
};

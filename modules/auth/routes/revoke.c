#include "routes/routes.h"

static sf_response *revoke_session(sf_request *req)
{
    return sf_auth_reply_ok(req, sf_auth_revoke_session(req, sf_request_field(req, "id")));
}

const sf_route sf_auth_revoke_route = {
    SF_DELETE("/api/sessions/:id", revoke_session),
    .summary = "End one of your sessions",
    .requireAuth = true,
};

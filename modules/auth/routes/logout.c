#include "routes/routes.h"

static sf_response *log_out(sf_request *req)
{
    sf_auth_logout(req);
    return sf_auth_reply_ok(req, NULL);
}

const sf_route sf_auth_logout_route = {
    SF_POST("/api/logout", log_out),
    .summary = "End this session",
    .requireAuth = true,
    .failure = SF_AUTH_STILL_SIGNED_IN,
};

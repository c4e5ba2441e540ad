#include "routes/routes.h"

static sf_response *show_user(sf_request *req)
{
    const sf_user *user = sf_request_user(req);
    const char *const *features = user->features ? user->features : (const char *const[]){ NULL };
    return sf_reply(req, 200, SF_JSON("id", user->id, "email", user->email, "features", features));
}

const sf_route sf_auth_me_route = {
    SF_GET("/api/me", show_user),
    .summary = "Show the signed-in user",
    .requireAuth = true,
};

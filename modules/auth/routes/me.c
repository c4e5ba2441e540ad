#include "routes/routes.h"

static sf_response *show_user(sf_request *req)
{
    const sf_user *user = sf_request_user(req);
    json_t *features = sf_json_keep(sf_request_arena(req), json_array());
    for (const char *const *name = user->features; name && *name; name++)
        if (json_array_append_new(features, json_string(*name)) != 0)
            return sf_reply_unavailable(req);
    return sf_reply_json(req, 200, "{s:s, s:s?, s:O}", "id", user->id, "email", user->email,
                         "features", features);
}

const sf_route sf_auth_me_route = {
    SF_GET("/api/me", show_user),
    .summary = "Show the signed-in user",
    .requireAuth = true,
};

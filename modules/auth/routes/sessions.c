#include "routes/routes.h"

static sf_response *list_sessions(sf_request *req)
{
    json_t *sessions;
    sf_response *refusal = sf_auth_list_sessions(req, &sessions);
    return refusal ? refusal : sf_reply_json(req, 200, "{s:O}", "sessions", sessions);
}

const sf_route sf_auth_sessions_route = {
    SF_GET("/api/sessions", list_sessions),
    .summary = "List your sessions",
    .requireAuth = true,
};

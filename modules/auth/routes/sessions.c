#include "routes/routes.h"

static sf_response *list_sessions(sf_request *req)
{
    json_t *sessions;
    sf_response *refusal = sf_auth_list_sessions(req, &sessions);
    return refusal ? refusal : sf_reply(req, 200, SF_JSON("sessions", sessions));
}

const sf_route sf_auth_sessions_route = {
    SF_GET("/api/sessions", list_sessions),
    .summary = "List your sessions",
    .requireAuth = true,
};

#include "notes.h"

/* Middleware runs before requireAuth, so a stranger gets here too, and counts by address. */
const sf_limit api_quota_limit = { API_QUOTA };

static sf_response *spend_quota(sf_request *req)
{
    return sf_request_enforce(req, &api_quota_limit, NULL);
}

const sf_middleware api_quota_middleware = {
    .name = "api-quota",
    .run = spend_quota,
    .enforces = SF_NAMES("api-quota"),
};

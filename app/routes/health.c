#include <sf/sf.h>

static sf_response *health(sf_request *req)
{
    return sf_reply(req, 200, SF_JSON("ok", true));
}

/* With no rateLimit, a route is unlimited. */
const sf_route health_route = {
    SF_GET("/healthz", health),
    .summary = "Tell a monitor that the process is up",
    .replyFields = SF_FIELDS({ .name = "ok", .type = SF_BOOLEAN, .required = true }),
};

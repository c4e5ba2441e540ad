#include <sf/sf.h>

static sf_response *ping(sf_request *req)
{
    return sf_reply(req, 200, SF_JSON("ok", true));
}

const sf_route ping_route = {
    SF_GET("/api/ping", ping),
    .summary = "Answer 600 times in each fixed minute",
    .rateLimit = { .points = 600, .duration = 60, .keyPrefix = "ping" },
    .replyFields = SF_FIELDS({ .name = "ok", .type = SF_BOOLEAN, .required = true }),
};

#include <sf/sf.h>

static sf_response *report(sf_request *req)
{
    return sf_reply(
        req, 200, SF_JSON("client", sf_request_client(req), "language", sf_request_language(req)));
}

/* A client may spend all ten at once, and regains one every six seconds. */
const sf_route reports_route = {
    SF_GET("/api/reports", report),
    .summary = "Report how the server sees the caller",
    .rateLimit = { .limit = 10, .window = "1m", .keyPrefix = "reports" },
    .replyFields =
        SF_FIELDS({ .name = "client", .required = true }, { .name = "language", .required = true }),
};

#include <sf/sf.h>

static sf_response *top(sf_request *req)
{
    sf_task task = sf_request_task(req);
    return sf_reply(req, 200,
                    SF_JSON("top", sf_top_refusals(&task, sf_request_int(req, "minutes"))));
}

const sf_route sf_auth_limits_top_route = {
    SF_GET("/api/admin/limits/top", top),
    .summary = "Which limits have refused whom the most, by default in the last hour",
    .requireFeatures = SF_NAMES("admin"),
    .fields = SF_FIELDS({ .name = "minutes",
                          .type = SF_INTEGER,
                          .in = SF_QUERY,
                          .min = 1,
                          .max = SF_REFUSAL_MINUTES }),
    .replyFields = SF_FIELDS(
        { .name = "top",
          .type = SF_OBJECT,
          .many = true,
          .required = true,
          .fields = SF_FIELDS({ .name = "limit", .required = true },
                              { .name = "client", .required = true },
                              { .name = "refusals", .type = SF_INTEGER, .required = true }) }),
};

#include "notes.h"

const sf_limit exports_limit = { .limit = 5, .window = "1h", .keyPrefix = "exports" };

static sf_response *export_notes(sf_request *req)
{
    const char *user = sf_request_user(req)->id;
    sf_response *refusal = sf_request_enforce(req, &exports_limit, user);
    if (refusal)
        return refusal;

    sf_walk *notes = sf_walk_query(sf_request_arena(req), "id", SQL_EXPORT_NOTES, user);
    sf_reply_header(req, "Content-Disposition", "attachment; filename=\"notes.json\"");
    return sf_reply_walk_json(req, "notes", notes);
}

const sf_route exports_route = {
    SF_GET("/api/exports", export_notes),
    .summary = "Download all of your notes",
    .requireAuth = true,
    .rateLimit = { .inFlight = 2, .keyPrefix = "open-exports", .by = SF_BY_USER },
    .handlerLimits = SF_NAMES("exports"),
    .replyFields = SF_FIELDS({ NOTES_REPLY }),
};

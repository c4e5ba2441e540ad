#include "notes.h"

static sf_response *follow_notes(sf_request *req)
{
    return sf_reply_events(req, SF_NAMES(notes_topic(req)));
}

const sf_route events_route = {
    SF_GET("/api/events", follow_notes),
    .summary = "Follow your new, changed and deleted notes, as server-sent events",
    .requireAuth = true,
    .rateLimit = { .inFlight = 10, .keyPrefix = "open-events", .by = SF_BY_USER },
};

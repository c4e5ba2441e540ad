#include "live.h"

/* The topic of the signed-in user's notes. */
static const char *live_topic(sf_request *req)
{
    return sf_arena_printf(sf_request_arena(req), "notes:%s", sf_request_user(req)->id);
}

void live_publish(sf_request *req, const sf_rows *note)
{
    if (sf_rows_count(note))
        sf_request_publish(req, live_topic(req), NULL,
                           SF_DATA(json_array_get(sf_rows_json(note), 0)));
}

void live_publish_deletion(sf_request *req, const sf_rows *note)
{
    if (sf_rows_count(note))
        sf_request_publish(req, live_topic(req), "deleted",
                           SF_JSON("id", sf_request_int(req, "id")));
}

static sf_response *follow_notes(sf_request *req)
{
    return sf_reply_events(req, SF_NAMES(live_topic(req)));
}

const sf_route events_route = {
    SF_GET("/api/events", follow_notes),
    .summary = "Follow your new, changed and deleted notes, as server-sent events",
    .requireAuth = true,
    .rateLimit = { .inFlight = 10, .keyPrefix = "open-events", .by = SF_BY_USER },
};

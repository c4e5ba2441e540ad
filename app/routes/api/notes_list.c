#include "notes.h"

static sf_response *list_notes(sf_request *req)
{
    notes_batch batch = notes_find(req, SQL_LIST_NOTES, sf_request_int(req, "limit"));
    return sf_reply(req, 200, SF_JSON("notes", batch.notes, "next", batch.next));
}

const sf_route notes_list_route = {
    SF_GET("/api/notes", list_notes),
    .summary = "List your notes, newest first; pass `next` as `before` for more",
    .requireAuth = true,
    .middleware = SF_NAMES("api-quota"),
    .fields = SF_FIELDS({ NOTES_BEFORE }, { .name = "limit",
                                            .type = SF_INTEGER,
                                            .in = SF_QUERY,
                                            .min = 1,
                                            .max = 100,
                                            .fallback = "20" }),
    .replyFields =
        SF_FIELDS({ NOTES_REPLY },
                  { .name = "next", .type = SF_INTEGER, .required = true, .nullable = true }),
};

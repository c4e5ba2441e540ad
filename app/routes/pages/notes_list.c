#include "notes.h"

static sf_response *list_notes(sf_request *req)
{
    notes_batch batch = notes_find(req, 20);
    return sf_reply_template(req, 200, "notes.html",
                             SF_JSON("notes", batch.notes, "older", batch.next));
}

const sf_route notes_list_page = {
    SF_GET("/notes", list_notes),
    .page = true,
    .requireAuth = true,
    .rateLimit = { API_QUOTA },
    .fields = SF_FIELDS({ NOTES_BEFORE }),
};

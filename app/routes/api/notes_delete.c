#include "notes.h"

static sf_response *delete_note(sf_request *req)
{
    sf_rows *note;
    sf_response *refusal = notes_delete(req, &note);
    return refusal ? refusal : sf_reply_row(req, 200, note);
}

const sf_route notes_delete_route = {
    SF_DELETE("/api/notes/:id", delete_note),
    .summary = "Delete a note, and answer with what it held",
    .requireAuth = true,
    .middleware = SF_NAMES("api-quota"),
    .fields = SF_FIELDS({ NOTE_ID }),
    .replyFields = NOTE_REPLY,
};

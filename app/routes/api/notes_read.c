#include "notes.h"

static sf_response *read_note(sf_request *req)
{
    sf_rows *note = notes_read(req);
    sf_reply_version(req, note);
    return sf_reply_row(req, 200, note);
}

const sf_route notes_read_route = {
    SF_GET("/api/notes/:id", read_note),
    .summary = "Read one of your notes; another's is 404",
    .requireAuth = true,
    .middleware = SF_NAMES("api-quota"),
    .fields = SF_FIELDS({ NOTE_ID }),
    .replyFields = NOTE_REPLY,
};

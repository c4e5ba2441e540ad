#include "notes.h"

static sf_response *create_note(sf_request *req)
{
    sf_rows *note = notes_create(req, sf_request_field(req, "body"));
    sf_reply_version(req, note);
    return sf_reply_row(req, 201, note);
}

const sf_route notes_create_route = {
    SF_POST("/api/notes", create_note),
    .summary = "Create a note",
    .requireAuth = true,
    .middleware = SF_NAMES("api-quota"),
    .fields = SF_FIELDS({ NOTE_TITLE, .required = true }, { NOTE_BODY }),
    .replyFields = NOTE_REPLY,
};

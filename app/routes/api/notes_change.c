#include "notes.h"

static sf_response *change_note(sf_request *req)
{
    const char *title = notes_title(req);
    if (title && sf_text_is_blank(title))
        return sf_reply_invalid(req, "title", SF_MSG("A note needs a title."));

    sf_rows *note;
    sf_response *refusal = notes_change(req, title, sf_request_field(req, "body"), &note);
    if (refusal)
        return refusal;
    sf_reply_version(req, note);
    return sf_reply_row(req, 200, note);
}

const sf_route notes_change_route = {
    SF_PATCH("/api/notes/:id", change_note),
    .summary = "Change a note's title, body or both",
    .requireAuth = true,
    .middleware = SF_NAMES("api-quota"),
    .fields = SF_FIELDS({ NOTE_ID }, { NOTE_TITLE }, { NOTE_BODY }),
    .replyFields = NOTE_REPLY,
};

const sf_route notes_replace_route = {
    SF_PUT("/api/notes/:id", change_note),
    .summary = "Replace a note",
    .requireAuth = true,
    .middleware = SF_NAMES("api-quota"),
    .fields =
        SF_FIELDS({ NOTE_ID }, { NOTE_TITLE, .required = true }, { NOTE_BODY, .fallback = "" }),
    .replyFields = NOTE_REPLY,
};

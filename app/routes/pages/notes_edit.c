#include "notes.h"

static sf_response *edit_note(sf_request *req)
{
    if (!sf_rows_count(notes_read(req)))
        return sf_reply_error(req, 404, NULL, SF_MSG("There is no such note."));
    return notes_edit_form(req);
}

static sf_response *save_note(sf_request *req)
{
    sf_rows *note;
    sf_response *refusal = notes_change(req, notes_title(req), notes_typed_body(req), &note);
    if (refusal)
        return refusal;
    if (!sf_rows_count(note))
        return sf_reply_error(
            req, 404, NULL, SF_MSG("There is no such note. You can save your text as a new one."));
    sf_reply_flash(req, "noteSaved", NULL);
    return sf_reply_redirect(req, "/notes");
}

const sf_route notes_edit_page = {
    SF_GET("/notes/:id", edit_note), /* "/notes/new" is exact, so it wins */
    .page = true,
    .requireAuth = true,
    .rateLimit = { API_QUOTA },
    .fields = SF_FIELDS({ NOTE_ID }),
};

const sf_route notes_save_page = {
    SF_POST("/notes/:id", save_note),
    .page = true,
    .form = notes_edit_form,
    .once = true,
    .requireAuth = true,
    .rateLimit = { API_QUOTA },
    .fields = SF_FIELDS({ NOTE_ID }, { NOTE_TITLE, .required = true }, { NOTE_BODY }),
};

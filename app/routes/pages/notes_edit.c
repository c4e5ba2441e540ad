#include "notes.h"

static sf_response *no_such_note(sf_request *req)
{
    return sf_reply_error(req, 404, NULL, SF_MSG("There is no such note."));
}

static sf_response *edit_note(sf_request *req)
{
    sf_rows *rows = sf_db_query(sf_request_db(req), SQL_READ_NOTE, sf_request_user(req)->id,
                                sf_request_int(req, "id"));
    json_t *note = json_array_get(sf_rows_json(rows), 0);
    return note ? sf_reply_template(req, 200, "note.html", SF_JSON("form", note, "saved", true))
                : no_such_note(req);
}

static sf_response *form(sf_request *req)
{
    return notes_form(req, true);
}

static sf_response *save_note(sf_request *req)
{
    sf_rows *note = sf_db_query(sf_request_db(req), SQL_CHANGE_NOTE, sf_request_user(req)->id,
                                sf_request_int(req, "id"), notes_title(req), notes_typed_body(req));
    return sf_rows_count(note) ? sf_reply_redirect(req, "/notes") : no_such_note(req);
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
    .form = form,
    .requireAuth = true,
    .rateLimit = { API_QUOTA },
    .fields = SF_FIELDS({ NOTE_ID }, { NOTE_TITLE, .required = true }, { NOTE_BODY }),
};

#include "notes.h"

static sf_response *form(sf_request *req)
{
    return sf_reply_template(req, 200, "note.html", SF_JSON());
}

static sf_response *create_note(sf_request *req)
{
    notes_create(req, notes_typed_body(req));
    sf_reply_flash(req, "noteSaved", NULL);
    return sf_reply_redirect(req, "/notes");
}

const sf_route notes_new_page = {
    SF_GET("/notes/new", form),
    .page = true,
    .requireAuth = true,
};

const sf_route notes_create_page = {
    SF_POST("/notes/new", create_note),
    .page = true,
    .form = form,
    .once = true,
    .requireAuth = true,
    .rateLimit = { API_QUOTA },
    .fields = SF_FIELDS({ NOTE_TITLE, .required = true }, { NOTE_BODY }),
};

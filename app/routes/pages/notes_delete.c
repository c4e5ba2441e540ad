#include "notes.h"

static sf_response *delete_note(sf_request *req)
{
    sf_rows *note;
    sf_response *refusal = notes_delete(req, &note);
    if (refusal)
        return refusal;
    sf_reply_flash(req, "noteDeleted", NULL);
    return sf_reply_redirect(req, "/notes");
}

const sf_route notes_delete_page = {
    SF_POST("/notes/:id/delete", delete_note),
    .page = true,
    .form = notes_edit_form,
    .once = true,
    .requireAuth = true,
    .rateLimit = { API_QUOTA },
    .fields = SF_FIELDS({ NOTE_ID }),
};

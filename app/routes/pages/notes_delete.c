#include "notes.h"

static sf_response *delete_note(sf_request *req)
{
    sf_db_query(sf_request_db(req), SQL_DELETE_NOTE, sf_request_user(req)->id,
                sf_request_int(req, "id"));
    sf_reply_flash(req, "noteDeleted", NULL);
    return sf_reply_redirect(req, "/notes");
}

const sf_route notes_delete_page = {
    SF_POST("/notes/:id/delete", delete_note),
    .page = true,
    .once = true,
    .requireAuth = true,
    .rateLimit = { API_QUOTA },
    .fields = SF_FIELDS({ NOTE_ID }),
};

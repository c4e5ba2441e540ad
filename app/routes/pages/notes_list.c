#include "notes.h"

enum { PAGE_SIZE = 20 };

static sf_response *list_notes(sf_request *req)
{
    notes_batch batch = notes_find(req, SQL_LIST_EXCERPTS, PAGE_SIZE);
    int64_t before = sf_request_int(req, "before");
    sf_rows *newer = sf_db_query(sf_request_db(req), SQL_LIST_NEWER_IDS, sf_request_user(req)->id,
                                 before ? before : INT64_MAX, PAGE_SIZE + 1);
    /* clang-format off */
    return sf_reply_template(req, 200, "notes.html", SF_JSON(
        "notes", batch.notes,
        "hasNotes", (bool)sf_rows_count(batch.notes),
        "older", batch.next,
        "hasNewer", (bool)sf_rows_count(newer),
        "newer", sf_rows_int(newer, PAGE_SIZE, "id"))); /* 0 leads to the first page */
    /* clang-format on */
}

const sf_route notes_list_page = {
    SF_GET("/notes", list_notes),
    .page = true,
    .requireAuth = true,
    .rateLimit = { API_QUOTA },
    .fields = SF_FIELDS({ NOTES_BEFORE }),
};

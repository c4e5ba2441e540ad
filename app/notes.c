#include "notes.h"

#include "webhook/webhook.h"

notes_batch notes_find(sf_request *req, const char *sql, int64_t size)
{
    int64_t before = sf_request_int(req, "before");
    /* One row more than is wanted tells whether another batch follows. */
    sf_rows *rows = sf_db_query(sf_request_db(req), sql, sf_request_user(req)->id,
                                before ? before : INT64_MAX, size + 1);

    notes_batch batch = { .notes = sf_rows_json(rows) };
    if (json_array_remove(batch.notes, (size_t)size) == 0)
        batch.next = json_object_get(json_array_get(batch.notes, (size_t)size - 1), "id");
    return batch;
}

sf_rows *notes_create(sf_request *req, const char *body)
{
    sf_db *db = sf_request_db(req);
    sf_db_begin(db);
    sf_rows *note =
        sf_db_query(db, SQL_CREATE_NOTE, sf_request_user(req)->id, notes_title(req), body);
    webhook_send_note(req, note);
    sf_db_commit(db);
    return note;
}

const char *notes_title(sf_request *req)
{
    return sf_text_trim(sf_request_arena(req), sf_request_field(req, "title"));
}

const char *notes_typed_body(sf_request *req)
{
    sf_buffer body = { .arena = sf_request_arena(req) };
    for (const char *c = sf_request_field(req, "body"); c && *c; c++)
        if (c[0] != '\r' || c[1] != '\n')
            sf_buffer_add(&body, c, 1);
    return sf_buffer_text(&body);
}

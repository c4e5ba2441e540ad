#include "notes.h"

#include "webhook/webhook.h"

#include <string.h>

notes_batch notes_find(sf_request *req, const char *sql, int64_t size)
{
    int64_t before = sf_request_int(req, "before");
    sf_rows *notes = sf_db_page(sf_request_db(req), size, sql, sf_request_user(req)->id,
                                before ? before : INT64_MAX);
    if (!sf_rows_have_more(notes))
        return (notes_batch){ notes, SF_DATA(NULL) };
    return (notes_batch){ notes, SF_DATA(sf_rows_int(notes, sf_rows_count(notes) - 1, "id")) };
}

const char *notes_topic(sf_request *req)
{
    return sf_arena_printf(sf_request_arena(req), "notes:%s", sf_request_user(req)->id);
}

/* The event waits for the commit of the open transaction. */
static void publish(sf_request *req, const sf_rows *note)
{
    if (sf_rows_count(note))
        sf_request_publish(req, notes_topic(req), NULL,
                           SF_DATA(json_array_get(sf_rows_json(note), 0)));
}

sf_rows *notes_create(sf_request *req, const char *body)
{
    sf_db *db = sf_request_db(req);
    sf_db_begin(db);
    sf_rows *note =
        sf_db_query(db, SQL_CREATE_NOTE, sf_request_user(req)->id, notes_title(req), body);
    webhook_send_note(req, note);
    publish(req, note);
    sf_db_commit(db);
    return note;
}

sf_status notes_purge(const sf_task *task, int64_t user, bool *more, sf_error *error)
{
    *more =
        sf_rows_changed(sf_db_query(task->db, SQL_PURGE_NOTES, user, PURGE_BATCH)) == PURGE_BATCH;
    return sf_db_status(task->db, error);
}

sf_rows *notes_read(sf_request *req)
{
    return sf_db_query(sf_request_db(req), SQL_READ_NOTE, sf_request_user(req)->id,
                       sf_request_int(req, "id"));
}

sf_response *notes_change(sf_request *req, const char *title, const char *body, sf_rows **note)
{
    sf_db *db = sf_request_db(req);
    const char *user = sf_request_user(req)->id;
    int64_t id = sf_request_int(req, "id");
    sf_db_begin(db);
    sf_response *refusal = sf_request_check_version(req, sf_db_query(db, SQL_LOCK_NOTE, user, id));
    if (refusal)
        return refusal; /* which rolls back */
    *note = sf_db_query(db, SQL_CHANGE_NOTE, user, id, title, body);
    publish(req, *note);
    sf_db_commit(db);
    return NULL;
}

sf_response *notes_delete(sf_request *req, sf_rows **note)
{
    sf_db *db = sf_request_db(req);
    sf_db_begin(db);
    *note = sf_db_query(db, SQL_DELETE_NOTE, sf_request_user(req)->id, sf_request_int(req, "id"));
    sf_response *refusal = sf_request_check_version(req, *note);
    if (refusal)
        return refusal; /* which rolls back */
    if (sf_rows_count(*note))
        sf_request_publish(req, notes_topic(req), "deleted",
                           SF_JSON("id", sf_request_int(req, "id")));
    sf_db_commit(db);
    return NULL;
}

sf_response *notes_edit_form(sf_request *req)
{
    sf_rows *note = notes_read(req);
    sf_reply_version(req, note);
    /* After a refusal, the framework puts what was typed in place of `form`. */
    json_t *row = json_array_get(sf_rows_json(note), 0);
    return sf_reply_template(req, 200, "note.html", SF_JSON("saved", row, "form", row));
}

const char *notes_title(sf_request *req)
{
    return sf_text_trim(sf_request_arena(req), sf_request_field(req, "title"));
}

const char *notes_typed_body(sf_request *req)
{
    sf_buffer body = { .arena = sf_request_arena(req) };
    const char *rest = sf_request_field(req, "body");
    for (const char *cr; rest && (cr = strstr(rest, "\r\n")); rest = cr + 1)
        sf_buffer_add(&body, rest, (size_t)(cr - rest));
    sf_buffer_add(&body, rest, rest ? strlen(rest) : 0);
    return sf_buffer_text(&body);
}

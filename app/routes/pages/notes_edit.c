#include "live.h"
#include "notes.h"

#include <stdlib.h>

static sf_rows *read_note(sf_request *req)
{
    return sf_db_query(sf_request_db(req), SQL_READ_NOTE, sf_request_user(req)->id,
                       sf_request_int(req, "id"));
}

/* A number that changes whenever the note does, through a page or through the API. */
static int64_t version_of(sf_request *req, const sf_rows *note)
{
    sf_buffer all = { .arena = sf_request_arena(req) };
    sf_buffer_printf(&all, "%s\n%s", sf_rows_text(note, 0, "title"), sf_rows_text(note, 0, "body"));
    const char *digest = sf_sha256(all.arena, all.data, all.size);
    return digest ? 1 + strtoll(sf_arena_printf(all.arena, "%.15s", digest), NULL, 16) : 0;
}

/* Whether the writer started from older text, and has not agreed to replace the present one. */
static bool is_outdated(sf_request *req, const sf_rows *note)
{
    int64_t started_from = sf_request_int(req, "version");
    int64_t present = version_of(req, note);
    return started_from && started_from != present && sf_request_int(req, "replace") != present;
}

static sf_response *edit_note(sf_request *req)
{
    sf_rows *note = read_note(req);
    if (!sf_rows_count(note))
        return sf_reply_error(req, 404, NULL, SF_MSG("There is no such note."));
    /* clang-format off */
    return sf_reply_template(req, 200, "note.html", SF_JSON(
        "saved", true,
        "form", SF_JSON("title", sf_rows_text(note, 0, "title"),
                        "body", sf_rows_text(note, 0, "body"),
                        "version", version_of(req, note))));
    /* clang-format on */
}

/* The framework fills in what was typed. If the note is gone, this is the form for a new one. */
static sf_response *form(sf_request *req)
{
    sf_rows *note = read_note(req);
    bool saved = sf_rows_count(note);
    if (!saved || !is_outdated(req, note))
        return sf_reply_template(req, 200, "note.html", SF_JSON("saved", saved));
    return sf_reply_template(
        req, 200, "note.html",
        SF_JSON("saved", true, "newer", note, "newerVersion", version_of(req, note)));
}

static sf_response *save_note(sf_request *req)
{
    sf_rows *note = read_note(req);
    if (!sf_rows_count(note))
        return sf_reply_error(
            req, 404, NULL, SF_MSG("There is no such note. You can save your text as a new one."));

    /* The statement changes nothing if another save has come since the note was read. */
    if (is_outdated(req, note) ||
        !sf_rows_changed(sf_db_query(sf_request_db(req), SQL_REPLACE_NOTE, sf_request_user(req)->id,
                                     sf_request_int(req, "id"), notes_title(req),
                                     notes_typed_body(req), sf_rows_text(note, 0, "title"),
                                     sf_rows_text(note, 0, "body"))))
        return sf_reply_error(
            req, 409, NULL,
            SF_MSG("This note has changed since you opened it, so your text is not saved yet."));
    live_publish(req, read_note(req));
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
    .form = form,
    .once = true,
    .requireAuth = true,
    .rateLimit = { API_QUOTA },
    .fields = SF_FIELDS({ NOTE_ID }, { NOTE_TITLE, .required = true }, { NOTE_BODY },
                        { .name = "version", .type = SF_INTEGER },
                        { .name = "replace", .type = SF_INTEGER }),
};

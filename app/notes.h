/* What the notes API and the notes pages share. */
#ifndef SAMPLE_NOTES_H
#define SAMPLE_NOTES_H

#include "notes.sql.h"

#include <sf/sf.h>

/* The members of each field that several routes declare. */
#define NOTE_ID .name = "id", .type = SF_INTEGER, .in = SF_PATH
#define NOTE_TITLE .name = "title", .max = 200
#define NOTE_BODY .name = "body", .max = 50000
#define NOTES_BEFORE .name = "before", .type = SF_INTEGER, .in = SF_QUERY, .min = 1

/* What the API answers with: one note, or the members of a field that lists them. */
/* clang-format off */
#define NOTE_REPLY SF_FIELDS({ .name = "id", .type = SF_INTEGER, .required = true }, \
                             { NOTE_TITLE, .required = true }, { NOTE_BODY, .required = true })
#define NOTES_REPLY .name = "notes", .type = SF_OBJECT, .many = true, .required = true, .fields = NOTE_REPLY
/* clang-format on */

/* The API spends this in middleware. Pages declare it, so that a refused form is drawn again. */
#define API_QUOTA .limit = 1000, .window = "1h", .keyPrefix = "api-quota", .by = SF_BY_USER

/* So many of the longest notes make a transaction of a few megabytes. */
enum { PURGE_BATCH = 20 };

/* The `purge` hook for a deleted account's notes. */
sf_status notes_purge(const sf_task *task, int64_t user, bool *more, sf_error *error);

typedef struct notes_batch {
    sf_rows *notes;
    sf_data next; /* the `before` that gives the following batch, or null after the last */
} notes_batch;

/* Up to `size` of the user's notes as `sql` lists them, from the request's `before` onward. */
notes_batch notes_find(sf_request *req, const char *sql, int64_t size);

/* The topic that hears of each of the user's notes that is created, changed or deleted. */
const char *notes_topic(sf_request *req);

/* Stores a new note with the request's title, and queues it for the user's webhook. */
sf_rows *notes_create(sf_request *req, const char *body);

/* The user's note with the request's `id`, or no row. */
sf_rows *notes_read(sf_request *req);

/*
 * These change or delete that note, and set `note` to it or to no row. They return the refusal if
 * the client started from an older version, or else NULL. A NULL title or body stays as it is.
 */
sf_response *notes_change(sf_request *req, const char *title, const char *body, sf_rows **note);
sf_response *notes_delete(sf_request *req, sf_rows **note);

/* Draws the form of that note. If the note is gone, it is the form for a new one. */
sf_response *notes_edit_form(sf_request *req);

/* The request's `title` field without the spaces around it, or NULL. */
const char *notes_title(sf_request *req);

/* A form's `body` field, without the CR that a browser puts before each line feed. */
const char *notes_typed_body(sf_request *req);

#endif

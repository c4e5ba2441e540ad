/* What the files API and the files page share. */
#ifndef SAMPLE_FILES_H
#define SAMPLE_FILES_H

#include "files.sql.h"
#include "notes.h"

#define FILE_NAME .name = "name", .in = SF_PATH, .max = 255
#define FILE_UPLOAD .max = INT64_C(4) << 30, .room = files_room, .replaces = files_size

/* Each upload may hold as much of the disk as the quota has left, until it is counted again. */
#define FILE_UPLOADS_AT_ONCE .inFlight = 8, .keyPrefix = "uploads", .by = SF_BY_USER

/* The sample module's state. */
typedef struct files_settings {
    const char *folder;
    int64_t quota; /* bytes for each user */
} files_settings;

sf_status files_configure(sf_app *app, void *state, sf_error *error);

/* The bytes that are left of the user's quota, with those of a file that the path names. */
int64_t files_room(sf_request *req);

/* The size of the user's file `name`, or 0 if there is none. */
int64_t files_size(sf_request *req, const char *name);

/* The name in the path. Accents may be typed in two ways, and both lead to one file. */
const char *files_name(sf_request *req);

/* Stores the upload as the user's file `name`, in place of any other. Returns a refusal or NULL. */
sf_response *files_store(sf_request *req, const sf_upload *upload, const char *name);

/* Sends the file that the path names. */
sf_response *files_send(sf_request *req);

/* Deletes the file that the path names, and returns its row if there was one. */
sf_rows *files_delete(sf_request *req);

/* The `purge` hook for a deleted account's files. */
sf_status files_purge(const sf_task *task, int64_t user, bool *more, sf_error *error);

/* The job that removes the files that a crash left with no user. */
sf_status files_sweep(const sf_task *task, sf_error *error);

#endif

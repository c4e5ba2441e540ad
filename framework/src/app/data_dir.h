/* The data folder: finding it, using it, and the secret that belongs with the data. */
#ifndef SF_APP_DATA_DIR_H
#define SF_APP_DATA_DIR_H

#include "app/app.h"

/* A folder that is there only while `restore` runs. */
#define SF_RESTORING ".sf-restoring"
/* A file that tells commands that the server's database is the one in its SF_DATABASE_URL. */
#define SF_DATABASE_ELSEWHERE "database-is-elsewhere"

/*
 * For a command: fails if its settings may lead to other data than the server's. Without
 * SF_DATA_DIR, that is so if .data is missing or, under sudo, another user's. A program that runs
 * in the project where it was built may make .data, as `serve` may.
 */
sf_status sf_data_dir_find(const sf_app *app, sf_error *error);

/*
 * As root, has all that this thread and its later threads make belong to the folder's owner. For a
 * command, a folder that is still to be made goes to the owner of the one above it.
 */
void sf_data_dir_act_as_owner(const sf_app *app, bool serving);

/* Makes the folder if need be, and marks it as in use. */
sf_status sf_data_dir_prepare(sf_app *app, sf_error *error);

/* Marks an existing folder as in use, until the app is freed. Fails during a restore. */
sf_status sf_data_dir_use(sf_app *app, sf_error *error);

/* Makes the folder if need be, and keeps other processes out. Fails if it is in use. */
sf_status sf_data_dir_use_alone(sf_app *app, sf_error *error);

/* Whether SF_DATABASE_URL is set. */
bool sf_data_dir_database_is_named(const sf_app *app);

/* Makes or removes SF_DATABASE_ELSEWHERE. */
sf_status sf_data_dir_note_database(const sf_app *app, bool elsewhere, sf_error *error);

/* Reads the file `name` in the folder into the app's arena. `*out` is NULL if there is none. */
sf_status sf_data_dir_read_secret(sf_app *app, const char *name, const char **out, sf_error *error);

/* Makes the file `secret`, unless it exists. */
sf_status sf_data_dir_make_secret(const sf_task *task, sf_error *error);

/* Makes the folder's names durable. False with `errno` set. */
bool sf_folder_sync(const char *path);

#endif

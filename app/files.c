/*
 * A file has a row before it is on disk, and until after it is gone, so that whenever the app is
 * killed, the sweep can find what is left over.
 */
#include "files.h"

#include "sample.h"

#include <errno.h>
#include <sf/text.h>
#include <string.h>
#include <unistd.h>

enum { HOUR_MS = 3600 * 1000 };

sf_status files_configure(sf_app *app, void *state, sf_error *error)
{
    *(files_settings *)state = (files_settings){
        .folder = sf_arena_printf(sf_app_arena(app), "%s/files", sf_app_data_dir(app)),
        .quota = sf_setting_int(sf_app_settings(app), "SAMPLE_FILE_QUOTA", INT64_C(10) << 30, 0,
                                INT64_MAX),
    };
    return sf_arena_failed(sf_app_arena(app)) ? sf_fail(error, SF_NO_MEMORY, "out of memory")
                                              : SF_OK;
}

static const files_settings *settings_of(const sf_app *app)
{
    return sf_app_state(app, &sample_module);
}

static sf_rows *find(sf_request *req, const char *name)
{
    return sf_db_query(sf_request_db(req), SQL_FIND_FILE, sf_request_user(req)->id, name);
}

/* The spelling under which the user has this file, or the composed one for a new file. */
static const char *stored_name(sf_request *req, const char *typed)
{
    const char *composed = sf_text_nfc(sf_request_arena(req), typed);
    const char *decomposed = sf_text_nfd(sf_request_arena(req), typed);
    if (!composed || !decomposed ||
        (strcmp(composed, typed) == 0 && strcmp(decomposed, typed) == 0))
        return typed;
    for (const char *const *name = SF_NAMES(typed, composed, decomposed); *name; name++)
        if (sf_rows_count(find(req, *name)))
            return *name;
    return composed;
}

const char *files_name(sf_request *req)
{
    return stored_name(req, sf_request_field(req, "name"));
}

int64_t files_size(sf_request *req, const char *name)
{
    return sf_rows_int(find(req, stored_name(req, name)), 0, "size");
}

static int64_t room_for(sf_request *req, const char *name)
{
    sf_rows *used =
        sf_db_query(sf_request_db(req), SQL_SUM_OTHER_FILES, sf_request_user(req)->id, name);
    return settings_of(sf_request_app(req))->quota - sf_rows_int(used, 0, "size");
}

int64_t files_room(sf_request *req)
{
    bool named = strcmp(sf_request_method(req), "PUT") == 0;
    return room_for(req, named ? files_name(req) : "");
}

/* Removes the files of rows that have no user. After a failure the row stays, for the sweep. */
static bool erase(const sf_app *app, sf_arena *arena, sf_db *db, const sf_rows *files)
{
    for (size_t i = 0; i < sf_rows_count(files) && sf_db_status(db, NULL) == SF_OK; i++) {
        int64_t id = sf_rows_int(files, i, "id");
        const char *path =
            sf_arena_printf(arena, "%s/%lld", settings_of(app)->folder, (long long)id);
        if (unlink(path) != 0 && errno != ENOENT)
            return false;
        sf_db_query(db, SQL_FORGET_FILE, id);
    }
    return true;
}

static void erase_now(sf_request *req, const sf_rows *files)
{
    erase(sf_request_app(req), sf_request_arena(req), sf_request_db(req), files);
}

/* Uploads that ran side by side were all promised the same room, so each counts again in turn. */
static sf_response *take_over(sf_request *req, const char *id, const char *name, int64_t size)
{
    sf_db *db = sf_request_db(req);
    const char *user = sf_request_user(req)->id;
    sf_db_begin(db);
    if (!sf_rows_changed(sf_db_query(db, SQL_LOCK_USER, user)) || size > room_for(req, name)) {
        sf_db_rollback(db);
        return sf_reply_error(req, 413, "over_quota",
                              SF_MSG("The file does not fit in what is left of your storage."));
    }
    sf_rows *replaced = sf_db_query(db, SQL_DISOWN_FILE, user, name);
    sf_db_query(db, SQL_OWN_FILE, user, id);
    if (sf_db_commit(db) == SF_OK)
        erase_now(req, replaced);
    return NULL;
}

sf_response *files_store(sf_request *req, const sf_upload *upload, const char *name)
{
    name = stored_name(req, name);
    if (!sf_file_name_is_safe(name))
        return sf_reply_invalid(
            req, "name",
            SF_MSG("Use a name of up to 255 bytes, with no slash and no dot at the start."));

    const sf_app *app = sf_request_app(req);
    sf_rows *file = sf_db_query(sf_request_db(req), SQL_ANNOUNCE_FILE, name, upload->size,
                                sf_app_now(app) + HOUR_MS);
    const char *id = sf_rows_text(file, 0, "id");
    sf_response *refusal = sf_upload_keep(req, upload, settings_of(app)->folder, id);
    if (!refusal)
        refusal = take_over(req, id, name, upload->size);
    if (refusal)
        erase_now(req, file);
    return refusal;
}

static const char *id_of(sf_request *req, const char *name)
{
    return sf_rows_text(find(req, name), 0, "id");
}

/* A replacement may erase the file before it is opened, and then the name leads to another. */
sf_response *files_send(sf_request *req)
{
    const char *folder = settings_of(sf_request_app(req))->folder;
    const char *name = files_name(req);
    for (const char *id = id_of(req, name);;) {
        sf_response *response = sf_reply_attachment(req, folder, id, name);
        const char *latest = id ? id_of(req, name) : NULL;
        if (!latest || strcmp(latest, id) == 0)
            return response;
        id = latest;
    }
}

sf_rows *files_delete(sf_request *req)
{
    sf_rows *file =
        sf_db_query(sf_request_db(req), SQL_DISOWN_FILE, sf_request_user(req)->id, files_name(req));
    erase_now(req, file);
    return file;
}

typedef struct batch {
    sf_task task;
    const sf_rows *files;
} batch;

static void erase_batch(void *data)
{
    const batch *it = data;
    erase(it->task.app, it->task.arena, it->task.db, it->files);
}

/* The transaction may be rolled back, so nothing leaves the disk before it is committed. */
sf_status files_purge(const sf_task *task, int64_t user, bool *more, sf_error *error)
{
    batch *it = sf_arena_alloc(task->arena, sizeof *it);
    if (!it)
        return sf_fail(error, SF_NO_MEMORY, "out of memory");
    *it = (batch){ *task, sf_db_query(task->db, SQL_DISOWN_SOME_FILES, user, PURGE_BATCH) };
    sf_db_after_commit(task->db, erase_batch, it);
    *more = sf_rows_count(it->files) == PURGE_BATCH;
    return SF_OK;
}

sf_status files_sweep(const sf_task *task, sf_error *error)
{
    sf_rows *files;
    do {
        files = sf_db_query(task->db, SQL_LIST_DISOWNED_FILES, sf_app_now(task->app));
        if (!erase(task->app, task->arena, task->db, files))
            return sf_fail(error, SF_FAILED, "cannot remove a file from %s: %s",
                           settings_of(task->app)->folder, strerror(errno));
    } while (sf_rows_count(files) && !sf_app_stopping(task->app));
    return SF_OK;
}

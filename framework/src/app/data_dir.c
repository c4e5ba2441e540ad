/* The data folder, and the secret that belongs with the data. */
#include "app/app.h"

#include "facts.sql.h"

#include <errno.h>
#include <fcntl.h>
#include <sf/crypto.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* These return false with `errno` set. */

static bool make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700); /* the last one tells of any failure */
    }
    if (mkdir(path, 0700) != 0 && errno != EEXIST)
        return false;
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder >= 0 && close(folder) == 0 && access(path, W_OK) == 0;
}

static bool sync_folder(const char *path)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return false;
    bool synced = fsync(folder) == 0;
    close(folder);
    return synced;
}

/* Processes that start together all end up with the file of whichever links it first. */
static bool write_once(const char *path, char *draft, const char *text)
{
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return false;
    bool written = dprintf(file, "%s\n", text) > 0 && fsync(file) == 0 &&
                   (link(draft, path) == 0 || errno == EEXIST);
    int cause = errno;
    close(file);
    unlink(draft);
    errno = cause;
    return written;
}

static sf_status read_secret(sf_app *app, const char *path, sf_error *error)
{
    enum { SECRET_CAP = 1024 };
    char *text = sf_arena_alloc(app->arena, SECRET_CAP + 1);
    if (!text)
        return sf_no_memory(error);

    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? -1 : read(file, text, SECRET_CAP);
    sf_status status =
        size < 0 ? sf_fail(error, SF_FAILED, "cannot read %s: %s", path, strerror(errno)) : SF_OK;
    if (file >= 0)
        close(file);
    SF_TRY(status);

    sf_span secret = sf_span_trim(sf_span_of(text));
    if (secret.size == 0)
        return sf_fail(error, SF_INVALID, "%s is empty; restore it, or set SF_SECRET", path);
    app->secret = sf_arena_copy(app->arena, secret.data, secret.size);
    return app->secret ? SF_OK : sf_no_memory(error);
}

sf_status sf_data_dir_prepare(sf_app *app, sf_error *error)
{
    char *folder = sf_arena_copy(app->arena, app->data_dir, strlen(app->data_dir));
    const char *path = sf_arena_printf(app->arena, "%s/secret", app->data_dir);
    const char *fresh = sf_random_token(app->arena);
    sf_buffer draft = { .arena = app->arena };
    sf_buffer_printf(&draft, "%s.XXXXXX", path);
    if (sf_arena_failed(app->arena))
        return sf_no_memory(error);

    bool ready =
        make_folders(folder) && (app->secret || access(path, F_OK) == 0 ||
                                 (write_once(path, draft.data, fresh) && sync_folder(folder)));
    if (!ready)
        return sf_fail(error, SF_FAILED, "cannot write to the data folder %s (SF_DATA_DIR): %s",
                       app->data_dir, strerror(errno));
    return app->secret ? SF_OK : read_secret(app, path, error);
}

static const char *fingerprint(const sf_task *task)
{
    return sf_app_sign(task->app, task->arena, "fingerprint", "secret");
}

/* Release 0.1.0 ignored SF_SECRET_FILE, so a database may belong to the secret that it made. */
static bool fall_back_on_folder(const sf_task *task, const char *stored)
{
    sf_app *app = task->app;
    const char *path = sf_arena_printf(task->arena, "%s/secret", app->data_dir);
    if (!sf_setting_text(app->settings, "SF_SECRET_FILE", NULL) ||
        read_secret(app, path, NULL) != SF_OK || !sf_secret_equal(fingerprint(task), stored))
        return false;
    sf_app_log(app, SF_LOG_WARN,
               "SF_SECRET_FILE is ignored, since this database was made with the secret in %s; "
               "copy that into the file",
               path);
    return true;
}

sf_status sf_secret_check(const sf_task *task, sf_error *error)
{
    const char *ours = fingerprint(task);
    const sf_rows *fact = sf_db_query(task->db, SQL_FIND_FACT, "secret");
    if (sf_rows_count(fact) == 0) {
        sf_db_query(task->db, SQL_ADD_FACT, "secret", ours);
        fact = sf_db_query(task->db, SQL_FIND_FACT, "secret");
    }
    const char *stored = sf_rows_text(fact, 0, "value");
    if (sf_secret_equal(ours, stored) || fall_back_on_folder(task, stored))
        return SF_OK;
    return sf_fail(
        error, SF_INVALID,
        "the secret does not match this database: set SF_SECRET to the one that it was first used with, or restore %s/secret",
        task->app->data_dir);
}

/* The data folder, and the secret that belongs with the data. */
#include "app/app.h"

#include <errno.h>
#include <fcntl.h>
#include <sf/crypto.h>
#include <stdio.h>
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

static sf_status read_secret(sf_app *app, const char *path, const char **out, sf_error *error)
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
    *out = sf_arena_copy(app->arena, secret.data, secret.size);
    return *out ? SF_OK : sf_no_memory(error);
}

sf_status sf_data_dir_read_secret(sf_app *app, sf_error *error)
{
    const char *path = sf_arena_printf(app->arena, "%s/secret", app->data_dir);
    const char *previous = sf_arena_printf(app->arena, "%s.previous", path);
    if (sf_arena_failed(app->arena))
        return sf_no_memory(error);
    SF_TRY(read_secret(app, path, &app->secret, error));
    app->secret_in_folder = true;
    return app->previous_secret || access(previous, F_OK) != 0
               ? SF_OK
               : read_secret(app, previous, &app->previous_secret, error);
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
    return app->secret ? SF_OK : sf_data_dir_read_secret(app, error);
}

/* The old secret has its second name before it loses its first, so a crash loses nothing. */
sf_status sf_command_secret_renew(const sf_task *task, sf_error *error)
{
    const sf_app *app = task->app;
    if (!app->secret_in_folder)
        return sf_fail(
            error, SF_INVALID,
            "the secret is in SF_SECRET: move it to SF_SECRET_PREVIOUS, and set a new one");
    if (app->previous_secret)
        return sf_fail(
            error, SF_INVALID,
            "there are two secrets already: run \"secret rotate\", and remove the old one when it says so");

    const char *path = sf_arena_printf(task->arena, "%s/secret", app->data_dir);
    const char *previous = sf_arena_printf(task->arena, "%s.previous", path);
    const char *next = sf_arena_printf(task->arena, "%s.next", path);
    const char *fresh = sf_random_token(task->arena);
    sf_buffer draft = { .arena = task->arena };
    sf_buffer_printf(&draft, "%s.XXXXXX", path);
    if (sf_arena_failed(task->arena))
        return sf_no_memory(error);
    if (!(write_once(next, draft.data, fresh) && (link(path, previous) == 0 || errno == EEXIST) &&
          sync_folder(app->data_dir) && rename(next, path) == 0 && sync_folder(app->data_dir)))
        return sf_fail(error, SF_FAILED, "cannot replace %s: %s", path, strerror(errno));
    printf(
        "%s is new, and the old secret is in %s. Restart every process, and then run \"secret rotate\".\n",
        path, previous);
    return SF_OK;
}

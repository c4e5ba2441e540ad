#include "app/data_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/capability.h>
#include <sf/crypto.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *path_of(const sf_app *app, const char *name)
{
    return sf_arena_printf(app->arena, "%s/%s", app->data_dir, name);
}

bool sf_data_dir_database_is_named(const sf_app *app)
{
    return sf_setting_text(app->settings, "SF_DATABASE_URL", NULL);
}

/* Whether this is a project's folder, in which the running program was built. */
static bool was_built_here(const char *here)
{
    char program[PATH_MAX];
    size_t size = strlen(here);
    return access("CMakeLists.txt", F_OK) == 0 && realpath("/proc/self/exe", program) &&
           strncmp(program, here, size) == 0 && program[size] == '/';
}

/* Under sudo, the folder of whoever typed the command is not the one that they mean. */
static bool is_own(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && (!getenv("SUDO_UID") || facts.st_uid == geteuid());
}

sf_status sf_data_dir_find(const sf_app *app, sf_error *error)
{
    char here[PATH_MAX];
    if (sf_data_dir_database_is_named(app))
        return SF_OK;
    if (!getcwd(here, sizeof here))
        strcpy(here, ".");
    if (!sf_setting_text(app->settings, "SF_DATA_DIR", NULL) && !is_own(app->data_dir) &&
        !(is_own(".") && was_built_here(here)))
        return sf_fail(error, SF_NOT_FOUND,
                       "there is no data here%s (%s/%s). Give this command the server's settings, "
                       "above all SF_DATA_DIR; to start afresh, name a new folder there",
                       access(app->data_dir, F_OK) == 0 ? " that belongs to this user" : "", here,
                       app->data_dir);
    if (access(path_of(app, SF_DATABASE_ELSEWHERE), F_OK) == 0)
        return sf_fail(error, SF_NOT_FOUND,
                       "there is no database here: the server of %s has its own in "
                       "SF_DATABASE_URL. Give this command the server's settings",
                       app->data_dir);
    return SF_OK;
}

/* Root keeps its rights, so that it can still read a file to import or a backup of its own. */
void sf_data_dir_act_as_owner(const sf_app *app, bool serving)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", app->data_dir);
    char *folder = copy;
    while (!serving && access(folder, F_OK) != 0 && strcmp(folder, ".") != 0 &&
           strcmp(folder, "/") != 0)
        folder = dirname(folder);

    struct stat facts;
    struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct __user_cap_data_struct rights[_LINUX_CAPABILITY_U32S_3];
    if (geteuid() != 0 || stat(folder, &facts) != 0 || facts.st_uid == 0 ||
        syscall(SYS_capget, &header, rights) != 0)
        return;
    setfsgid(facts.st_gid);
    setfsuid(facts.st_uid);
    syscall(SYS_capset, &header, rights);
}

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

bool sf_folder_sync(const char *path)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return false;
    bool synced = fsync(folder) == 0;
    close(folder);
    return synced;
}

/* Processes that start together all end up with the secret of whichever links its file first. */
static bool write_secret_once(sf_arena *arena, const char *path)
{
    const char *text = sf_random_token(arena);
    sf_buffer name = { .arena = arena };
    sf_buffer_printf(&name, "%s.XXXXXX", path);
    errno = ENOMEM;
    int file = sf_arena_failed(arena) ? -1 : mkostemp(name.data, O_CLOEXEC);
    if (file < 0)
        return false;
    bool written = dprintf(file, "%s\n", text) > 0 && fsync(file) == 0 &&
                   (link(name.data, path) == 0 || errno == EEXIST);
    int cause = errno;
    close(file);
    unlink(name.data);
    errno = cause;
    return written;
}

static sf_status cannot_write(const sf_app *app, sf_error *error)
{
    return sf_fail(error, SF_FAILED, "cannot write to the data folder %s (SF_DATA_DIR): %s",
                   app->data_dir, strerror(errno));
}

static sf_status make(const sf_app *app, sf_error *error)
{
    char *folder = sf_arena_copy(app->arena, app->data_dir, strlen(app->data_dir));
    if (!folder)
        return sf_no_memory(error);
    return make_folders(folder) ? SF_OK : cannot_write(app, error);
}

static void unlock(void *folder)
{
    close(*(int *)folder);
}

/* SF_CONFLICT if another process's lock is in the way. A file system without locks has none. */
static sf_status lock(sf_app *app, int kind, sf_error *error)
{
    int *folder = sf_arena_alloc(app->arena, sizeof *folder);
    if (!folder)
        return sf_no_memory(error);
    *folder = open(app->data_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*folder < 0)
        return sf_fail(error, SF_NOT_FOUND, "cannot open the data folder %s (SF_DATA_DIR): %s",
                       app->data_dir, strerror(errno));
    if (!sf_arena_defer(app->arena, unlock, folder))
        return sf_no_memory(error);
    if (flock(*folder, kind | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return SF_OK;
    return sf_fail(error, SF_CONFLICT, "the data folder %s is in use%s", app->data_dir,
                   kind == LOCK_EX ? "; stop the app first" : " by \"restore\"");
}

sf_status sf_data_dir_use(sf_app *app, sf_error *error)
{
    SF_TRY(lock(app, LOCK_SH, error));
    if (access(path_of(app, SF_RESTORING), F_OK) == 0)
        return sf_fail(error, SF_CONFLICT, "a restore into %s was cut short; run it again",
                       app->data_dir);
    return SF_OK;
}

sf_status sf_data_dir_use_alone(sf_app *app, sf_error *error)
{
    SF_TRY(make(app, error));
    return lock(app, LOCK_EX, error);
}

sf_status sf_data_dir_prepare(sf_app *app, sf_error *error)
{
    SF_TRY(make(app, error));
    return sf_data_dir_use(app, error);
}

sf_status sf_data_dir_note_database(const sf_app *app, bool elsewhere, sf_error *error)
{
    const char *path = path_of(app, SF_DATABASE_ELSEWHERE);
    if (sf_arena_failed(app->arena))
        return sf_no_memory(error);
    if (!elsewhere)
        return unlink(path) == 0 || errno == ENOENT ? SF_OK : cannot_write(app, error);
    int file = open(path, O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    return file >= 0 && close(file) == 0 ? SF_OK : cannot_write(app, error);
}

sf_status sf_data_dir_read_secret(sf_app *app, const char *name, const char **out, sf_error *error)
{
    enum { SECRET_CAP = 1024 };
    const char *path = path_of(app, name);
    char *text = sf_arena_alloc(app->arena, SECRET_CAP + 1);
    *out = NULL;
    if (sf_arena_failed(app->arena))
        return sf_no_memory(error);

    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 && errno == ENOENT)
        return SF_OK;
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

sf_status sf_data_dir_make_secret(const sf_task *task, sf_error *error)
{
    const sf_app *app = task->app;
    const char *path = sf_arena_printf(task->arena, "%s/secret", app->data_dir);
    return access(path, F_OK) == 0 ||
                   (write_secret_once(task->arena, path) && sf_folder_sync(app->data_dir))
               ? SF_OK
               : cannot_write(app, error);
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
    if (!(write_secret_once(task->arena, next) && (link(path, previous) == 0 || errno == EEXIST) &&
          sf_folder_sync(app->data_dir) && rename(next, path) == 0 &&
          sf_folder_sync(app->data_dir)))
        return sf_fail(error, SF_FAILED, "cannot replace %s: %s", path, strerror(errno));
    printf(
        "%s is new, and the old secret is in %s. Restart every process, and then run \"secret rotate\".\n",
        path, previous);
    return SF_OK;
}

/* The command `restore`. */
#include "app/commands.h"

#include "app/backup_layout.h"
#include "app/data_dir.h"
#include "app/mirror.h"
#include "db/backup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct restore {
    sf_app *app;
    sf_arena *arena;
    const char *file;
    const char *rest;     /* NULL for a backup of the database alone */
    const char *database; /* where it goes; NULL if the backup has none */
    const char *stage;
} restore;

static bool is_postgresql_note(const char *path)
{
    char text[sizeof POSTGRESQL_NOTE + 1] = { 0 };
    FILE *file = fopen(path, "re");
    bool is = file && fread(text, 1, sizeof text - 1, file) && strcmp(text, POSTGRESQL_NOTE) == 0;
    if (file)
        fclose(file);
    return is;
}

static sf_status check_contents(sf_arena *arena, const char *rest, sf_error *error)
{
    FILE *contents = fopen(in(arena, rest, CONTENTS), "re");
    if (!contents)
        return sf_fail(error, SF_INVALID,
                       "the backup is not whole: cannot read %s/" CONTENTS ": %s", rest,
                       strerror(errno));
    sf_status status = SF_OK;
    char *record = NULL;
    for (size_t room = 0; status == SF_OK && getdelim(&record, &room, '\0', contents) > 0;) {
        char *path;
        long long size = strtoll(record, &path, 10);
        const char *whole = in(arena, rest, path + (*path == ' '));
        struct stat facts;
        if (lstat(whole, &facts) != 0 || facts.st_size != size)
            status = sf_fail(error, SF_INVALID,
                             "the backup is not whole: %s should have %lld bytes", whole, size);
    }
    free(record);
    fclose(contents);
    return status;
}

static sf_status check_backup(restore *self, sf_error *error)
{
    if (access(self->file, R_OK) != 0)
        return sf_fail(error, SF_NOT_FOUND, "cannot read the backup %s: %s", self->file,
                       strerror(errno));
    if (is_postgresql_note(self->file)) {
        self->database = NULL;
        return check_contents(self->arena, self->rest, error);
    }
    if (!sf_sqlite_is_file(self->file))
        return sf_fail(error, SF_INVALID, "%s is not a file that \"backup\" wrote", self->file);
    if (sf_sqlite_is_cut(self->file))
        return sf_fail(error, SF_INVALID, "the backup is not whole: %s was cut short", self->file);
    if (!self->database)
        return sf_fail(error, SF_INVALID,
                       "%s is a SQLite database, but SF_DATABASE_URL names PostgreSQL", self->file);
    if (!exists(self->rest))
        self->rest = NULL;
    return self->rest ? check_contents(self->arena, self->rest, error) : SF_OK;
}

static sf_status check_empty(const restore *self, sf_error *error)
{
    const char *folder = self->app->data_dir;
    sf_listing all;
    SF_TRY(sf_folder_list(&all, self->arena, folder, SF_NAMES("lost+found", SF_RESTORING), error));
    if (all.count)
        return sf_fail(error, SF_CONFLICT,
                       "the data folder %s is not empty: it has %s. Move what it holds away, or "
                       "name another in SF_DATA_DIR",
                       folder, all.entries[0].path);
    /* SQLite would apply the log of another database to this one. */
    for (const char *const *end = SF_NAMES("", "-wal", "-journal"); self->database && *end; end++)
        if (exists(sf_arena_printf(self->arena, "%s%s", self->database, *end)))
            return sf_fail(error, SF_CONFLICT, "%s%s exists already; move it away", self->database,
                           *end);
    return SF_OK;
}

/* A place from which the database can be renamed to its own, which may be on another disk. */
static const char *draft_of_database(const restore *self)
{
    struct stat own, folder;
    if (stat(parent_of(self->arena, self->database), &own) != 0 ||
        stat(self->app->data_dir, &folder) != 0 ||
        (own.st_dev == folder.st_dev && own.st_ino == folder.st_ino))
        return in(self->arena, self->stage, "database");
    const char *draft = sf_arena_printf(self->arena, "%s" SF_RESTORING, self->database);
    unlink(draft);
    return draft;
}

/* Moves all to its place, the database last, or takes it all away again. */
static sf_status move_in(const restore *self, const sf_mirror *mirror, const char *draft,
                         sf_error *error)
{
    const char *folder = self->app->data_dir;
    sf_status status = SF_OK;
    for (size_t i = 0; i < mirror->copied.count && status == SF_OK; i++) {
        const char *path = mirror->copied.entries[i].path;
        const char *to = in(self->arena, folder, path);
        if (!strchr(path, '/') && rename(in(self->arena, mirror->to, path), to) != 0)
            status = cannot_write(to, error);
    }
    if (status == SF_OK)
        status = sf_data_dir_note_database(
            self->app, !self->database || sf_data_dir_database_is_named(self->app), error);
    if (status == SF_OK && draft && rename(draft, self->database) != 0)
        status = cannot_write(self->database, error);
    if (status == SF_OK)
        return SF_OK;

    (void)sf_data_dir_note_database(self->app, false, NULL);
    for (size_t i = 0; i < mirror->copied.count; i++) {
        const char *path = mirror->copied.entries[i].path;
        if (!strchr(path, '/'))
            sf_folder_remove(in(self->arena, folder, path));
    }
    return status;
}

static sf_status stage_and_move_in(const restore *self, sf_error *error)
{
    sf_mirror mirror = {
        .arena = self->arena,
        .from = self->rest,
        .to = in(self->arena, self->stage, "rest"),
        .skip = SF_NAMES(CONTENTS),
    };
    if (mkdir(self->stage, 0700) != 0 || mkdir(mirror.to, 0700) != 0)
        return cannot_write(self->stage, error);
    if (self->rest)
        SF_TRY(sf_mirror_update(&mirror, error));

    const char *draft = self->database ? draft_of_database(self) : NULL;
    if (draft)
        SF_TRY(sf_sqlite_copy_run(
            &(sf_sqlite_copy){ .from = self->file, .to = draft, .of_an_app = true }, error));
    sf_status status = sync_disk_of(self->stage, error);
    if (status == SF_OK)
        status = move_in(self, &mirror, draft, error);
    if (status != SF_OK && draft)
        unlink(draft);
    return status;
}

static void name_what_is_needed(const restore *self, bool made_by_root)
{
    const char *folder = self->app->data_dir;
    if (!self->database)
        printf("Not restored: the PostgreSQL database. Load it from what pg_dump saved.\n");
    if (!self->rest)
        printf("Not restored: the secret and any stored files, since there is no %s" REST
               ". Release 0.2.0 and earlier ones saved the database alone.\n",
               self->file);
    if (!exists(in(self->arena, folder, "secret")))
        printf("The app needs the secret that this data was used with: in SF_SECRET, or in the "
               "file %s/secret.\n",
               folder);
    if (made_by_root)
        printf("%s is new and belongs to root. If the app runs as another user, use chown -R.\n",
               folder);
}

/* A link such as "latest" has the rest beside what it points to. */
static const char *rest_of(sf_arena *arena, const char *file)
{
    char real[PATH_MAX];
    const char *rest = sf_arena_printf(arena, "%s" REST, file);
    return !exists(rest) && realpath(file, real) ? sf_arena_printf(arena, "%s" REST, real) : rest;
}

sf_status sf_command_restore(const sf_task *task, sf_error *error)
{
    sf_app *app = task->app;
    restore self = {
        .app = app,
        .arena = task->arena,
        .file = task->argv[0],
        .rest = rest_of(task->arena, task->argv[0]),
        .database = sf_database_file(app->site.database),
        .stage = in(task->arena, app->data_dir, SF_RESTORING),
    };
    if (sf_arena_failed(task->arena))
        return sf_no_memory(error);
    SF_TRY(check_backup(&self, error));

    bool is_new = !exists(app->data_dir);
    SF_TRY(sf_data_dir_use_alone(app, error));
    sf_status status = check_empty(&self, error);
    if (status == SF_OK) {
        sf_folder_remove(self.stage); /* of a restore that was killed */
        status = stage_and_move_in(&self, error);
        sf_folder_remove(self.stage);
    }
    if (status != SF_OK && is_new)
        rmdir(app->data_dir);
    SF_TRY(status);
    if (!sf_folder_sync(app->data_dir) ||
        (self.database && !sf_folder_sync(parent_of(task->arena, self.database))))
        return cannot_write(app->data_dir, error);

    struct stat facts;
    printf("Restored %s into %s.\n", self.file, app->data_dir);
    name_what_is_needed(&self, is_new && stat(app->data_dir, &facts) == 0 && facts.st_uid == 0);
    return SF_OK;
}

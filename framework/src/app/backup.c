/*
 * The commands `backup` and `restore`. A backup is the database at FILE, and the rest of the data
 * folder in FILE.data. FILE gets its name last, so a backup that was cut short has none.
 */
#include "app/commands.h"

#include "app/data_dir.h"
#include "app/mirror.h"
#include "db/backup.h"
#include "db/reserve.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sf/crypto.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#define REST ".data"
/* In FILE.data. For each file it has the size, a space, the path and a NUL. */
#define CONTENTS ".sf-backup"
/* What FILE holds in place of a database. */
#define POSTGRESQL_NOTE "The database is on PostgreSQL, and is not in this backup.\n"

static const char *in(sf_arena *arena, const char *folder, const char *name)
{
    return sf_arena_printf(arena, "%s/%s", folder, name);
}

static const char *parent_of(sf_arena *arena, const char *path)
{
    char *copy = sf_arena_copy(arena, path, strlen(path));
    return copy ? dirname(copy) : "";
}

static bool exists(const char *path)
{
    struct stat facts;
    return lstat(path, &facts) == 0;
}

static sf_status cannot_write(const char *path, sf_error *error)
{
    return sf_fail(error, SF_FAILED, "cannot write %s: %s", path, strerror(errno));
}

static sf_status write_new(const char *path, sf_span bytes, sf_error *error)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    for (ssize_t size = 0; file >= 0 && bytes.size; bytes.data += size, bytes.size -= (size_t)size)
        if ((size = write(file, bytes.data, bytes.size)) < 0)
            break;
    sf_status status = file < 0 || bytes.size ? cannot_write(path, error) : SF_OK;
    return file >= 0 && close(file) != 0 ? cannot_write(path, error) : status;
}

/* One call for all that was written, since one for each of many small files takes minutes. */
static sf_status sync_disk_of(const char *folder, sf_error *error)
{
    int handle = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    sf_status status = handle >= 0 && syncfs(handle) == 0 ? SF_OK : cannot_write(folder, error);
    if (handle >= 0)
        close(handle);
    return status;
}

/* Backing up */

typedef struct backup {
    sf_app *app;
    sf_arena *arena;
    const char *file;
    const char *database; /* NULL on PostgreSQL */
    const char *limiter;
    const char *partial; /* the folder in which it is put together */
    sf_buffer skip;      /* of relative paths that are not copied as plain files */
    sf_buffer others;    /* of the relative paths of further SQLite files */
    sf_mirror mirror;
} backup;

/* Where `path` lies within the data folder, or NULL if it is elsewhere. */
static const char *relative(const backup *self, const char *path)
{
    char folder[PATH_MAX], parent[PATH_MAX];
    char *copy = path ? sf_arena_copy(self->arena, path, strlen(path)) : NULL;
    if (!copy || !realpath(self->app->data_dir, folder) ||
        !realpath(parent_of(self->arena, path), parent))
        return NULL;
    const char *whole = in(self->arena, parent, basename(copy));
    size_t size = strlen(folder);
    return strncmp(whole, folder, size) == 0 && whole[size] == '/' ? whole + size + 1 : NULL;
}

static void add_name(sf_buffer *names, const char *name)
{
    if (name)
        sf_buffer_add(names, &name, sizeof name);
}

/* The list as it is now, ending in NULL. It is good until the next name is added. */
static const char *const *names_in(sf_buffer *names)
{
    static const char *const none[] = { NULL };
    sf_buffer_add(names, none, sizeof none);
    if (sf_arena_failed(names->arena))
        return none;
    names->size -= sizeof none;
    return (void *)names->data;
}

static void skip_sqlite_file(backup *self, const char *path)
{
    for (const char *const *end = SF_NAMES("", "-wal", "-shm", "-journal", SF_RESERVE_SUFFIX);
         path && *end; end++)
        add_name(&self->skip, sf_arena_printf(self->arena, "%s%s", path, *end));
}

static bool ends_in(const char *text, const char *end)
{
    return strlen(text) > strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* A SQLite file further down may be somebody's upload, whose bytes must stay as they are. */
static sf_status plan(backup *self, sf_error *error)
{
    const char *folder = self->app->data_dir;
    const char *limiter = relative(self, self->limiter);
    for (const char *const *name = SF_NAMES("lost+found", "clock", SF_DATABASE_ELSEWHERE, CONTENTS);
         *name; name++)
        add_name(&self->skip, *name);
    add_name(&self->skip, relative(self, self->partial));
    skip_sqlite_file(self, relative(self, self->database));

    sf_listing all;
    SF_TRY(sf_folder_list(&all, self->arena, folder, names_in(&self->skip), error));
    for (size_t i = 0; i < all.count; i++) {
        const char *path = all.entries[i].path;
        int size = (int)strlen(path) - (int)strlen(REST "/" CONTENTS);
        if (ends_in(path, REST "/" CONTENTS)) { /* an earlier backup */
            add_name(&self->skip, sf_arena_printf(self->arena, "%.*s", size, path));
            add_name(&self->skip, sf_arena_printf(self->arena, "%.*s" REST, size, path));
        } else if (S_ISREG(all.entries[i].mode) &&
                   (!strchr(path, '/') || (limiter && strcmp(path, limiter) == 0)) &&
                   !exists(sf_arena_printf(self->arena, "%s/%s" REST "/" CONTENTS, folder, path)) &&
                   sf_sqlite_is_file(in(self->arena, folder, path))) {
            add_name(&self->others, path);
            skip_sqlite_file(self, path);
        }
    }
    skip_sqlite_file(self, limiter);
    return SF_OK;
}

static sf_status pin_files(void *mirror, sf_error *error)
{
    return sf_mirror_pin(mirror, error);
}

/* The app may well run with a damaged one, so that must not cost the whole backup. */
static sf_status copy_other(const backup *self, const char *path, sf_error *error)
{
    const sf_sqlite_copy copy = { .from = in(self->arena, self->mirror.from, path),
                                  .to = in(self->arena, self->mirror.to, path) };
    sf_status status = sf_sqlite_copy_run(&copy, error);
    if (status != SF_INVALID)
        return status;
    printf("%s is damaged, and is copied as it is.\n", copy.from);
    for (const char *const *end = SF_NAMES("", "-wal", "-journal"); *end; end++)
        SF_TRY(sf_mirror_copy_skipped(&self->mirror,
                                      sf_arena_printf(self->arena, "%s%s", path, *end), error));
    return SF_OK;
}

/*
 * An app keeps a file before it commits the row that names it, and deletes it after that row. So
 * while nobody can commit, every file that the database names is there. Two rounds beforehand leave
 * so little to pin that writers hardly wait.
 */
static sf_status copy_data(backup *self, const char *database, sf_error *error)
{
    sf_mirror *mirror = &self->mirror;
    SF_TRY(sf_mirror_update(mirror, error));
    SF_TRY(sf_mirror_update(mirror, error));
    if (self->database) {
        const sf_sqlite_copy copy = {
            .from = self->database, .to = database, .while_locked = pin_files, .data = mirror
        };
        SF_TRY(sf_sqlite_copy_run(&copy, error));
        SF_TRY(sf_mirror_copy_pinned(mirror, error));
    } else {
        SF_TRY(write_new(database, sf_span_of(POSTGRESQL_NOTE), error));
    }

    for (const char *const *path = names_in(&self->others); *path; path++)
        SF_TRY(copy_other(self, *path, error));
    return SF_OK;
}

static sf_status write_contents(sf_arena *arena, const char *folder, sf_error *error)
{
    sf_listing all;
    sf_buffer text = { .arena = arena };
    SF_TRY(sf_folder_list(&all, arena, folder, NULL, error));
    for (size_t i = 0; i < all.count; i++)
        if (S_ISREG(all.entries[i].mode))
            sf_buffer_printf(&text, "%lld %s%c", (long long)all.entries[i].size,
                             all.entries[i].path, '\0');
    const char *path = in(arena, folder, CONTENTS);
    return sf_arena_failed(arena) ? sf_no_memory(error)
                                  : write_new(path, (sf_span){ text.data, text.size }, error);
}

static sf_status make_backup(backup *self, const char *rest, sf_error *error)
{
    const char *database = in(self->arena, self->partial, "database");
    SF_TRY(plan(self, error));
    self->mirror = (sf_mirror){
        .arena = self->arena,
        .from = self->app->data_dir,
        .to = in(self->arena, self->partial, "rest"),
        .skip = names_in(&self->skip),
    };
    if (sf_arena_failed(self->arena))
        return sf_no_memory(error);
    if (mkdir(self->mirror.to, 0700) != 0)
        return cannot_write(rest, error);
    SF_TRY(copy_data(self, database, error));
    SF_TRY(write_contents(self->arena, self->mirror.to, error));
    SF_TRY(sync_disk_of(self->partial, error));

    /* Of two backups that race for one name, the second fails here, as the folder is not empty. */
    const char *parent = parent_of(self->arena, self->file);
    if (rename(self->mirror.to, rest) != 0)
        return cannot_write(rest, error);
    if (sf_folder_sync(parent) && rename(database, self->file) == 0)
        return sf_folder_sync(parent) ? SF_OK : cannot_write(self->file, error);
    sf_status status = cannot_write(self->file, error);
    sf_folder_remove(rest);
    return status;
}

/* Whether the copy will have the secret that the app is set to use. */
static bool copies_secret(const backup *self, const sf_task *task)
{
    sf_app *app = self->app;
    const char *stored;
    if (!app->secret)
        return sf_secret_in_folder_fits(task);
    char file[PATH_MAX];
    const char *named = sf_setting_text(app->settings, "SF_SECRET_FILE", NULL);
    return (named && realpath(named, file) && relative(self, file)) ||
           (sf_data_dir_read_secret(app, "secret", &stored, NULL) == SF_OK &&
            sf_secret_equal(stored, app->secret));
}

static void name_what_is_missing(const backup *self, bool has_secret)
{
    if (!self->database)
        printf("Not copied: the PostgreSQL database. Save it with pg_dump.\n");
    if (!has_secret)
        printf("Not copied: the secret in SF_SECRET or SF_SECRET_FILE. The app refuses the "
               "database without it.\n");
    else if (self->app->secret)
        printf("The backup holds the secret, since the data folder has it too.\n");
    if (sf_setting_secret(self->app->settings, "SF_SECRET_PREVIOUS"))
        printf("Not copied: the old secret in SF_SECRET_PREVIOUS.\n");
    if (exists(self->limiter) && !relative(self, self->limiter))
        printf("Not copied: the limits' counts in %s, which is outside the data folder.\n",
               self->limiter);
    for (size_t i = 0; i < self->mirror.copied.count; i++) {
        const sf_folder_entry *entry = &self->mirror.copied.entries[i];
        if (S_ISLNK(entry->mode))
            printf("Not copied: what the link %s/%s points to.\n", self->mirror.from, entry->path);
        else if (entry->mode && !S_ISREG(entry->mode) && !S_ISDIR(entry->mode))
            printf("Not copied: %s/%s, which is not a file.\n", self->mirror.from, entry->path);
    }
}

/* Each file that changes at the last moment takes a descriptor. */
static void allow_many_descriptors(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
}

/* It migrates nothing, so a new release can back up before it upgrades. */
sf_status sf_command_backup(const sf_task *task, sf_error *error)
{
    sf_app *app = task->app;
    backup self = {
        .app = app,
        .arena = task->arena,
        .file = task->argv[0],
        .database = sf_database_file(app->site.database),
        .limiter = sf_setting_text(app->settings, "RATE_LIMIT_DATABASE",
                                   in(task->arena, app->data_dir, "rate-limits.db")),
        .skip.arena = task->arena,
        .others.arena = task->arena,
    };
    const char *rest = sf_arena_printf(task->arena, "%s" REST, self.file);
    sf_buffer partial = { .arena = task->arena };
    sf_buffer_printf(&partial, "%s.partial-XXXXXX", self.file);
    if (sf_arena_failed(task->arena))
        return sf_no_memory(error);

    if (self.database && access(self.database, F_OK) != 0)
        return sf_fail(error, SF_NOT_FOUND, "there is no database at %s: %s", self.database,
                       strerror(errno));
    if (exists(self.file) || exists(rest))
        return sf_fail(error, SF_CONFLICT, "%s exists already; give the backup a new name",
                       exists(self.file) ? self.file : rest);
    SF_TRY(sf_data_dir_use(app, error));
    bool has_secret = copies_secret(&self, task);
    SF_TRY(sf_db_status(task->db, error));

    allow_many_descriptors();
    sf_folder_remove_dead_backups(parent_of(task->arena, self.file));
    sf_folder_remove_dead_backups(app->data_dir);
    self.partial = mkdtemp(partial.data);
    if (!self.partial)
        return cannot_write(self.file, error);
    int held = open(self.partial, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (held >= 0)
        flock(held, LOCK_EX);
    sf_status status = held >= 0 ? make_backup(&self, rest, error) : cannot_write(self.file, error);
    sf_folder_remove(self.partial);
    if (held >= 0)
        close(held);
    SF_TRY(status);
    printf("Wrote %s and %s. Keep them together.\n", self.file, rest);
    name_what_is_missing(&self, has_secret);
    return SF_OK;
}

/* Restoring */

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

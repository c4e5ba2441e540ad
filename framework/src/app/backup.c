/* The command `backup`, and removing what a killed one has left. */
#include "app/commands.h"

#include "app/backup_layout.h"
#include "app/data_dir.h"
#include "app/mirror.h"
#include "db/backup.h"
#include "db/reserve.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <sf/crypto.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <time.h>

static sf_status write_new(const char *path, sf_span bytes, sf_error *error)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    for (ssize_t size = 0; file >= 0 && bytes.size; bytes.data += size, bytes.size -= (size_t)size)
        if ((size = write(file, bytes.data, bytes.size)) < 0)
            break;
    sf_status status = file < 0 || bytes.size ? cannot_write(path, error) : SF_OK;
    return file >= 0 && close(file) != 0 ? cannot_write(path, error) : status;
}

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

/* An empty one may be about to be locked, and one with anything else in it is not a backup's. */
static bool is_dead_backup(const char *path)
{
    int handle = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = handle >= 0 ? fdopendir(handle) : NULL;
    if (!folder) {
        if (handle >= 0)
            close(handle);
        return false;
    }
    int ours = 0, others = -2; /* for "." and ".." */
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, "rest") == 0 || fnmatch("database*", entry->d_name, 0) == 0)
            ours++;
        else
            others++;
    bool dead = ours && others <= 0 && flock(handle, LOCK_EX | LOCK_NB) == 0;
    closedir(folder);
    return dead;
}

/*
 * Release 0.2.0 wrote a backup as one file, and held no lock on it. SQLite writes the file's header
 * last, and until then keeps a journal beside it.
 */
static void remove_dead_copy(const char *path)
{
    enum { DAY = 24 * 3600 };
    struct stat facts;
    char journal[PATH_MAX + sizeof "-journal"];
    snprintf(journal, sizeof journal, "%s-journal", path);
    if (lstat(path, &facts) != 0 || !S_ISREG(facts.st_mode) || time(NULL) - facts.st_mtime < DAY)
        return;
    if (unlink(journal) == 0 || !facts.st_size || sf_sqlite_is_file(path))
        unlink(path);
}

void sf_backup_remove_dead(const char *folder)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    char path[PATH_MAX];
    for (const struct dirent *entry; (entry = readdir(entries));) {
        if (fnmatch("*.partial-??????", entry->d_name, 0) != 0 ||
            snprintf(path, sizeof path, "%s/%s", folder, entry->d_name) >= (int)sizeof path)
            continue;
        if (is_dead_backup(path))
            sf_folder_remove(path);
        else
            remove_dead_copy(path);
    }
    closedir(entries);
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
    sf_backup_remove_dead(parent_of(task->arena, self.file));
    sf_backup_remove_dead(app->data_dir);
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

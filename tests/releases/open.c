/*
 * Runs the checks on each release's fixtures. held.json has what the users held, for each database.
 * The folders sqlite/ and postgresql/ have the rest:
 *
 *     data/                  the data folder
 *     dump.sql               PostgreSQL's database
 *     redis.txt              the keys in Redis, as commands
 *     backup, backup.data/   what `backup` wrote
 *
 * Release 0.2.0 has one data folder for both, at its top, beside postgresql.sql.
 */
#include "open.h"

#include "support/postgresql.h"

#include <glob.h>
#include <sqlite3.h>

#define RELEASES SOURCE_DIR "/tests/data/releases/"

typedef struct subject {
    const char *version;
    const char *database; /* "sqlite" or "postgresql" */
} subject;

static json_t *all_held;

static bool is_0_2_0(const subject *it)
{
    return strcmp(it->version, "0.2.0") == 0;
}

const char *fixture(void **state, const char *name)
{
    const subject *it = *state;
    return scratch_printf(RELEASES "%s/%s/%s", it->version, is_0_2_0(it) ? "." : it->database,
                          name);
}

/* The URL of a new database with the dump in it. Copying one is quicker than loading it again. */
static const char *database_from(const char *dump)
{
    static const char *loaded, *original;
    static int copies;
    if (!original || strcmp(loaded, dump) != 0) {
        original = postgresql_url();
        postgresql_ask(original, scratch_read(dump));
        loaded = dump;
    }
    const char *name = strrchr(original, '/') + 1;
    postgresql_ask(original,
                   scratch_printf("CREATE DATABASE %s_%d TEMPLATE %s", name, ++copies, name));
    return scratch_printf("%s_%d", original, copies);
}

/* Reads what the users held. Returns the URL of a copy of the database, or on SQLite NULL. */
static const char *load(void **state)
{
    const subject *it = *state;
    const char *text = scratch_read(scratch_printf(RELEASES "%s/held.json", it->version));
    all_held =
        json_object_get(sf_json_parse(scratch_arena(), text, strlen(text), NULL), it->database);
    if (strcmp(it->database, "sqlite") == 0)
        return NULL;
    if (!SF_BUILT_POSTGRESQL)
        skip();
    return database_from(fixture(state, is_0_2_0(it) ? "postgresql.sql" : "dump.sql"));
}

static void open_copy(void **state, const char *sql, const char *const *settings)
{
    bool oldest = is_0_2_0(*state);
    const char *url = load(state), *folder = scratch_folder();
    assert_exit(process_run(SF_NAMES(require_program("cp"), "-R",
                                     fixture(state, oldest ? "." : "data/."), folder),
                            NULL, NULL),
                0);
    sqlite3 *file = NULL;
    if (sql && url)
        postgresql_ask(url, sql);
    else if (sql && sqlite3_open(scratch_printf("%s/app.db", folder), &file) == SQLITE_OK)
        assert_int_equal(sqlite3_exec(file, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(file);
    use_data(
        folder, url,
        scratch_join(settings, oldest ? SF_NAMES("SF_SECRET=the secret of release 0.2.0") : NULL));
    start_at(MADE_MS + MINUTE_MS);
}

void open_release(void **state)
{
    open_copy(state, NULL, NULL);
}

void open_changed(void **state, const char *sql)
{
    open_copy(state, sql, NULL);
}

void open_with(void **state, const char *const *settings)
{
    open_copy(state, NULL, settings);
}

void open_backup(void **state)
{
    /* SQLite may write beside a file that it reads, so `restore` gets a copy too. */
    const char *url = load(state), *copy = scratch_folder();
    assert_exit(process_run(SF_NAMES(require_program("cp"), "-R", fixture(state, "backup"),
                                     fixture(state, "backup.data"), copy),
                            NULL, NULL),
                0);
    use_data(scratch_folder(), url, NULL);
    time_then.wall = MADE_MS + MINUTE_MS;
    run_command(0, SF_NAMES("restore", scratch_printf("%s/backup", copy)));
    start_at(MADE_MS + MINUTE_MS);
}

const char *held(const char *name)
{
    const char *value = json_string_value(json_object_get(all_held, name));
    assert_non_null(value);
    return value;
}

const char *bearer(const char *name)
{
    return scratch_printf("Authorization: Bearer %s", held(name));
}

const sf_test_response *send_with(const char *header, const char *path, const char *body)
{
    const sf_test_request request = {
        .method = body ? "POST" : "GET", .path = path, .headers = SF_NAMES(header), .body = body
    };
    return sf_test_send(stranger(), &request);
}

/* Adds those of the checks that apply to a release, on both databases. */
static void add_checks(sf_buffer *tests, const char *version, const char *since,
                       const release_check *checks)
{
    int order = strverscmp(version, since);
    for (; checks->name; checks++) {
        if (order < 0 || (order > 0 && checks->only))
            continue;
        for (const char *const *database = SF_NAMES("sqlite", "postgresql"); *database;
             database++) {
            subject *it = sf_arena_alloc(tests->arena, sizeof *it);
            *it = (subject){ version, *database };
            const char *name = scratch_printf("%s on %s: %s", version, *database, checks->name);
            const struct CMUnitTest test = { name, checks->run, NULL, account_stop, it };
            sf_buffer_add(tests, &test, sizeof test);
        }
    }
}

static void this_release_has_fixtures(void **state)
{
    if (access(RELEASES SF_VERSION "/held.json", F_OK) != 0)
        fail_msg("Release " SF_VERSION " has no fixtures. Run ./dev fixtures.");
}

int main(void)
{
    sf_buffer tests = { .arena = scratch_arena() };
    const struct CMUnitTest first = cmocka_unit_test(this_release_has_fixtures);
    sf_buffer_add(&tests, &first, sizeof first);

    glob_t found;
    glob(RELEASES "*/held.json", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *rest = found.gl_pathv[i] + strlen(RELEASES);
        const char *version = scratch_printf("%.*s", (int)strcspn(rest, "/"), rest);
        add_checks(&tests, version, "0.2.0", checks_since_0_2_0);
        add_checks(&tests, version, "0.3.0", checks_since_0_3_0);
    }
    globfree(&found);
    return _cmocka_run_group_tests("releases", (const void *)tests.data, tests.size / sizeof first,
                                   NULL, NULL);
}

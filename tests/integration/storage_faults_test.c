/* test: on-events */
#include "support/support.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/resource.h>

static test_server *server;
static const char *ada, *database;

static const sf_test_response *add_note(size_t size)
{
    return http_post(server->port, "/api/notes", SF_NAMES(ada), "title=Note&body=%s",
                     scratch_repeat("x", size));
}

static size_t count_notes(void)
{
    const sf_test_response *list = http_get(server->port, "/api/notes?limit=100", SF_NAMES(ada));
    sf_assert_status(list, 200);
    return json_array_size(json_object_get(list->json, "notes"));
}

static void assert_unavailable(const sf_test_response *response, const char *cause)
{
    sf_assert_status(response, 503);
    sf_assert_header(response, "Retry-After", "1");
    assert_has(server_log(server), cause);
}

/* A request notes its session's use only if the last one is a minute old. */
static void age_the_session(void)
{
    sqlite3 *db;
    sqlite3_open(database, &db);
    sqlite3_busy_timeout(db, PATIENCE_MS);
    assert_int_equal(
        sqlite3_exec(db, "UPDATE auth_sessions SET used_at = used_at - 61000", NULL, NULL, NULL),
        SQLITE_OK);
    sqlite3_close(db);
}

static int start(void **state)
{
    server = server_start_with_ada(SF_NAMES("SF_DATABASE_TIMEOUT=1s", "SF_THREADS=8"));
    ada = server_sign_in(server, ADA, PASSWORD);
    database = scratch_printf("%s/app.db", server->data_dir);
    sf_assert_status(add_note(1), 201);
    return 0;
}

static void limit_file_size(rlim_t bytes)
{
    assert_int_equal(
        prlimit(server->process->pid, RLIMIT_FSIZE, &(struct rlimit){ bytes, RLIM_INFINITY }, NULL),
        0);
}

static void with_no_room_writes_are_503_and_reads_go_on(void **state)
{
    size_t stored = 1;
    const sf_test_response *response;
    limit_file_size(1 << 20);
    while ((response = add_note(50000))->status == 201 && stored < 100)
        stored++;
    assert_unavailable(response, "cannot use the database");
    age_the_session();
    limit_file_size(1 << 16);
    assert_int_equal(count_notes(), stored);
    limit_file_size(RLIM_INFINITY);
    sf_assert_status(add_note(50000), 201);
    assert_int_equal(count_notes(), stored + 1);
    server_stop(server);
}

static void while_another_holds_the_lock_writes_are_503(void **state)
{
    age_the_session();
    sqlite3 *db;
    sqlite3_open(database, &db);
    sqlite3_busy_timeout(db, PATIENCE_MS);
    assert_int_equal(sqlite3_exec(db, "BEGIN IMMEDIATE", NULL, NULL, NULL), SQLITE_OK);
    assert_int_equal(count_notes(), 1);
    process_await(server->process, "job sf-auth-session-uses failed");
    assert_unavailable(add_note(1), "database is locked");
    sqlite3_close(db);
    sf_assert_status(add_note(1), 201);
    server_stop(server);
}

static void overwrite(off_t offset)
{
    int file = open(database, O_WRONLY);
    assert_int_equal(pwrite(file, scratch_repeat("junk", 25), 100, offset), 100);
    close(file);
}

static const char *digest_of_database(void)
{
    return process_output(
        process_run(SF_NAMES(require_program("sha256sum"), database), NULL, NULL));
}

static void a_damaged_table_is_a_503_and_a_damaged_file_stops_start_up(void **state)
{
    server_stop(server);
    sqlite3 *db;
    sqlite3_stmt *query;
    sqlite3_open(database, &db);
    sqlite3_prepare_v2(
        db,
        "SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size WHERE name = 'notes'",
        -1, &query, NULL);
    assert_int_equal(sqlite3_step(query), SQLITE_ROW);
    off_t table = sqlite3_column_int64(query, 0);
    sqlite3_finalize(query);
    sqlite3_close(db);

    overwrite(table);
    server = server_start(server->data_dir, NULL);
    assert_unavailable(http_get(server->port, "/api/notes", SF_NAMES(ada)), "malformed");
    server_stop(server);

    overwrite(0);
    const char *before = digest_of_database();
    test_process *refused = server_command(server, NULL, NULL);
    assert_exit(refused, 1);
    assert_has(process_errors(refused), "app.db: file is not a database");
    assert_string_equal(digest_of_database(), before);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, NULL)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(with_no_room_writes_are_503_and_reads_go_on),
        TEST(while_another_holds_the_lock_writes_are_503),
        TEST(a_damaged_table_is_a_503_and_a_damaged_file_stops_start_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

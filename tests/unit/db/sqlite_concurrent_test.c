/* test: tsan */
#include "support/database.h"

#include "db/backup.h"

#include <glob.h>
#include <sf/data.h>
#include <string.h>
#include <sys/stat.h>

static const char *path_of(const char *url)
{
    return url + strlen("sqlite:");
}

static void assert_refused(const char *url, const char *part)
{
    test_database test;
    sf_error error;
    assert_int_not_equal(database_try_open(&test, url, NULL, &error), SF_OK);
    assert_has(error.message, part);
    assert_null(strstr(error.message, "hunter2"));
}

static void a_bad_url_or_file_is_named(void **state)
{
    const char *folder = scratch_folder();
    const char *letter = scratch_write(folder, "letter.txt", scratch_repeat("Dear Ada, ", 100));
    assert_refused("mysql://app:hunter2@127.0.0.1/app", "SF_DATABASE_URL must be sqlite:PATH or");
    assert_refused("sqlite:", "must name a file");
    assert_refused("sqlite::memory:", "must name a file");
    assert_refused(scratch_printf("sqlite:%s/no/app.db", folder), "no/app.db: No such file");
    assert_refused(scratch_printf("sqlite:%s", letter), "letter.txt: file is not a database");
    assert_string_equal(scratch_read(letter), scratch_repeat("Dear Ada, ", 100));
#if !SF_BUILT_POSTGRESQL
    assert_refused("postgresql://app:hunter2@127.0.0.1/app", "-DSF_WITH_POSTGRESQL=ON");
#endif
}

static void the_file_is_private_logged_ahead_and_synced(void **state)
{
    const char *path = path_of(sqlite_url());
    test_database test = database_open(scratch_printf("SQLite://%s", path), NULL);
    sf_db *db = database_handle(&test);
    assert_string_equal(sf_rows_text(sf_db_query(db, "PRAGMA journal_mode"), 0, "journal_mode"),
                        "wal");
    assert_int_equal(sf_rows_int(sf_db_query(db, "PRAGMA synchronous"), 0, "synchronous"), 2);
    struct stat file;
    assert_return_code(stat(scratch_printf("%s-wal", path), &file), 0);
    assert_int_equal(file.st_mode & 0777, 0600);
    database_close(&test);
}

static void a_writer_waits_only_so_long_for_another(void **state)
{
    test_database test = database_open(sqlite_url(), "SF_DATABASE_TIMEOUT=20ms");
    sf_db *second = database_handle(&test);
    sf_db_begin(database_handle(&test));
    sf_db_begin(second);
    assert_db_failed(second, SF_UNAVAILABLE, "no connection came free in 20 ms");
    database_close(&test);
}

static void rebuilding_a_table_keeps_the_rows_that_refer_to_it(void **state)
{
    test_database test = database_open(sqlite_url(), NULL);
    const sf_file *files = MIGRATIONS(
        MIGRATION("1-make.sql", "CREATE TABLE a (id INTEGER PRIMARY KEY); INSERT INTO a VALUES (1);"
                                "CREATE TABLE b (a REFERENCES a ON DELETE CASCADE);"
                                "INSERT INTO b VALUES (1)"),
        MIGRATION("2-rebuild.sql", "CREATE TABLE c (id INTEGER PRIMARY KEY, more TEXT);"
                                   "INSERT INTO c (id) SELECT id FROM a;"
                                   "DROP TABLE a; ALTER TABLE c RENAME TO a"));
    assert_int_equal(sf_database_migrate(test.database, "mine", files, NULL), SF_OK);
    assert_int_equal(database_number(&test, "SELECT count(*) FROM b"), 1);
    sf_db_query(database_handle(&test), "DELETE FROM a");
    assert_int_equal(database_number(&test, "SELECT count(*) FROM b"), 0);
    database_close(&test);
}

static void a_kept_statement_follows_its_tables_columns(void **state)
{
    test_database test = database_open(sqlite_url(), NULL);
    sf_db *db = database_handle(&test);
    sf_db_query(db, "CREATE TABLE a AS SELECT 1 AS n");
    sf_rows *before = sf_db_query(db, "SELECT * FROM a");
    sf_db_query(db, "DROP TABLE a");
    sf_db_query(db, "CREATE TABLE a (flag BOOLEAN, n)");
    sf_db_query(db, "INSERT INTO a VALUES (1, 2)");
    sf_rows *after = sf_db_query(db, "SELECT * FROM a");
    assert_string_equal(sf_json_text(test.arena, SF_JSON("before", before, "after", after)),
                        "{\"before\":[{\"n\":1}],\"after\":[{\"flag\":true,\"n\":2}]}");
    database_close(&test);
}

static void a_backup_holds_what_was_committed_and_replaces_nothing(void **state)
{
    test_database test = database_open(sqlite_url(), NULL);
    sf_db *db = database_handle(&test);
    sf_db_query(db, "CREATE TABLE a AS SELECT 1 AS n");
    sf_db_begin(db);
    sf_db_query(db, "UPDATE a SET n = 2");

    sf_error error;
    const char *folder = scratch_folder();
    const char *path = scratch_printf("%s/Ada's copy.db", folder);
    sf_sqlite_copy job = { .from = path_of(test.url), .to = path };
    assert_int_equal(sf_sqlite_copy_run(&job, &error), SF_OK);
    assert_int_equal(sf_db_commit(db), SF_OK);
    assert_int_equal(sf_sqlite_copy_run(&job, &error), SF_FAILED);
    job.to = scratch_printf("%s/no/a", folder);
    assert_int_equal(sf_sqlite_copy_run(&job, &error), SF_FAILED);
    assert_has(error.message, "no/a: No such file");

    glob_t found;
    assert_int_equal(glob(scratch_printf("%s/*", folder), 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    globfree(&found);
    test_database copy = database_open(scratch_printf("sqlite:%s", path), NULL);
    assert_int_equal(database_number(&copy, "SELECT n FROM a"), 1);
    database_close(&copy);
    database_close(&test);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_url_or_file_is_named),
        cmocka_unit_test(the_file_is_private_logged_ahead_and_synced),
        cmocka_unit_test(a_writer_waits_only_so_long_for_another),
        cmocka_unit_test(rebuilding_a_table_keeps_the_rows_that_refer_to_it),
        cmocka_unit_test(a_kept_statement_follows_its_tables_columns),
        cmocka_unit_test(a_backup_holds_what_was_committed_and_replaces_nothing),
    };
    return run_query_suite(sqlite_url) + run_walk_suite(sqlite_url) +
           run_migration_suite(sqlite_url) + cmocka_run_group_tests(tests, NULL, NULL);
}

#include "support/database.h"

#include <pthread.h>

#define FIRST                                                                                      \
    MIGRATION("001-a.sql", "CREATE TABLE a (n BIGINT PRIMARY KEY); INSERT INTO a VALUES (1);")
#define SECOND                                                                                     \
    MIGRATION("002-more.sql", "\xEF\xBB\xBF-- Saved on Windows\r\nUPDATE a SET n = n + 1;\r\n")

static database_maker *make_database;
static test_database test;
static sf_error error;

static int open_fresh(void **state)
{
    test = database_open(make_database(), NULL);
    return 0;
}

static int close_it(void **state)
{
    database_close(&test);
    return 0;
}

static sf_status migrate(const sf_file *files)
{
    return sf_database_migrate(test.database, "mine", files, &error);
}

static void each_migration_runs_once_for_its_module(void **state)
{
    assert_int_equal(migrate(NULL), SF_OK);
    assert_int_equal(migrate(MIGRATIONS(FIRST, { .path = "static/a.sql", .data = "no" })), SF_OK);
    assert_int_equal(sf_database_check(test.database, "mine", MIGRATIONS(FIRST, SECOND), NULL),
                     SF_OK);
    assert_int_equal(database_number(&test, "SELECT n FROM a"), 1);
    assert_int_equal(migrate(MIGRATIONS(FIRST, SECOND)), SF_OK);
    assert_int_equal(migrate(MIGRATIONS(FIRST, SECOND)), SF_OK);
    assert_int_equal(database_number(&test, "SELECT n FROM a"), 2);
    assert_int_equal(sf_database_migrate(test.database, "yours", MIGRATIONS(SECOND), NULL), SF_OK);
    assert_int_equal(database_number(&test, "SELECT n FROM a"), 3);
}

static void one_file_makes_a_strict_table_on_both_databases(void **state)
{
    const char *sql = "-- A BIGINT; STRICT\n"
                      "create table s (id bigint generated always as identity primary key,\n"
                      "  n BIGINT, r DOUBLE  PRECISION, b BYTEA, t TEXT DEFAULT 'BIGINT) STRICT;'\n"
                      ") strict /* always */;\n"
                      "ALTER TABLE s ADD COLUMN m BIGINT;\n"
                      "CREATE TABLE k (n BIGINT PRIMARY KEY) STRICT -- with no semicolon";
    assert_int_equal(migrate(MIGRATIONS(MIGRATION("001-s.sql", sql))), SF_OK);
    sf_rows *row = sf_db_query(database_handle(&test),
                               "INSERT INTO s (n, m, r, b) VALUES ($1, $2, $3, $4) RETURNING *",
                               INT64_MAX, "5000000000", 0.1, ((sf_bytes){ "\xff", 1 }));
    assert_int_equal(sf_rows_int(row, 0, "id"), 1);
    assert_int_equal(sf_rows_int(row, 0, "n"), INT64_MAX);
    assert_int_equal(sf_rows_int(row, 0, "m"), 5000000000);
    assert_true(sf_rows_real(row, 0, "r") == 0.1);
    assert_int_equal(sf_rows_bytes(row, 0, "b").size, 1);
    assert_string_equal(sf_rows_text(row, 0, "t"), "BIGINT) STRICT;");

    const sf_value misfits[] = { sf_text_("abc"), sf_text_("18446744073709551615"), sf_real_(1.5),
                                 sf_real_(1e19) };
    for (size_t i = 0; i < sizeof misfits / sizeof *misfits; i++) {
        sf_db *db = database_handle(&test);
        sf_db_query(db, "INSERT INTO k VALUES ($1)", misfits[i]);
        assert_db_failed(db, SF_FAILED, "INSERT INTO k");
    }
    row = sf_db_query(database_handle(&test), "INSERT INTO k VALUES (NULL)");
    assert_int_equal(sf_rows_violation(row).kind, SF_CONSTRAINT_NOT_NULL);
}

static void a_failed_migration_rolls_back_and_can_be_mended(void **state)
{
    const char *broken = "CREATE TABLE b (n BIGINT); DELETE FROM a; INSERT INTO nowhere VALUES (1)";
    assert_int_equal(migrate(MIGRATIONS(FIRST, MIGRATION("002-b.sql", broken))), SF_FAILED);
    assert_has(error.message, "module mine: migrations/002-b.sql failed and was rolled back");
    assert_has(error.message, "nowhere");
    assert_int_equal(database_number(&test, "SELECT n FROM a"), 1);

    const char *orphan = "CREATE TABLE b (n BIGINT REFERENCES a); INSERT INTO b VALUES (7)";
    assert_int_equal(migrate(MIGRATIONS(FIRST, MIGRATION("002-b.sql", orphan))), SF_CONFLICT);
    assert_has(error.message, "foreign key");

    const char *mended = "CREATE TABLE b (n BIGINT); INSERT INTO b VALUES (7)";
    assert_int_equal(migrate(MIGRATIONS(FIRST, MIGRATION("002-b.sql", mended))), SF_OK);
    assert_int_equal(database_number(&test, "SELECT n FROM b"), 7);
}

static void a_database_from_a_newer_release_is_refused_untouched(void **state)
{
    assert_int_equal(migrate(MIGRATIONS(FIRST, MIGRATION("003-new.sql", ""))), SF_OK);
    assert_int_equal(migrate(MIGRATIONS(FIRST, SECOND)), SF_INVALID);
    assert_has(error.message, "newer release: it has the migration 003-new");
    assert_int_equal(database_number(&test, "SELECT n FROM a"), 1);
}

static void misnamed_files_are_refused_before_any_runs(void **state)
{
    for (const char *const *path = SF_NAMES("migrations/notes.sql", "migrations/002-a.postgres.sql",
                                            "migrations/002-a.txt");
         *path; path++) {
        assert_int_equal(migrate(MIGRATIONS(FIRST, { .path = *path, .data = "" })), SF_INVALID);
        assert_has(error.message, *path);
    }
    assert_int_equal(migrate(MIGRATIONS(MIGRATION("10-b.sql", ""), MIGRATION("9-a.sql", ""))),
                     SF_INVALID);
    assert_has(error.message, "pad the numbers");

    bool remote = sf_database_is_remote(test.database);
    const char *foreign = remote ? "migrations/2-b.sqlite.sql" : "migrations/2-b.postgresql.sql";
    assert_int_equal(migrate(MIGRATIONS(FIRST, { .path = foreign, .data = "" })), SF_INVALID);
    assert_has(error.message,
               remote ? "2-b.postgresql.sql is missing" : "2-b.sqlite.sql is missing");
    assert_int_equal(database_number(&test, "SELECT count(*) FROM sf_migrations"), 0);
}

typedef struct instance {
    pthread_t thread;
    const char *url;
    sf_error error;
} instance;

static void *start_instance(void *data)
{
    instance *self = data;
    test_database own;
    if (database_try_open(&own, self->url, "SF_DATABASE_TIMEOUT=60", &self->error) == SF_OK)
        sf_database_migrate(own.database, "mine", MIGRATIONS(FIRST, SECOND), &self->error);
    database_close(&own);
    return NULL;
}

static void instances_that_start_together_migrate_once(void **state)
{
    const char *url = make_database();
    instance instances[6];
    for (size_t i = 0; i < 6; i++) {
        instances[i] = (instance){ .url = url };
        assert_int_equal(pthread_create(&instances[i].thread, NULL, start_instance, &instances[i]),
                         0);
    }
    for (size_t i = 0; i < 6; i++)
        pthread_join(instances[i].thread, NULL);
    for (size_t i = 0; i < 6; i++)
        assert_string_equal(instances[i].error.message, "");
    test = database_open(url, NULL);
    assert_int_equal(database_number(&test, "SELECT n FROM a"), 2);
}

#define MIGRATION_TEST(name) cmocka_unit_test_setup_teardown(name, open_fresh, close_it)

int run_migration_suite(database_maker *make)
{
    const struct CMUnitTest migrations[] = {
        MIGRATION_TEST(each_migration_runs_once_for_its_module),
        MIGRATION_TEST(one_file_makes_a_strict_table_on_both_databases),
        MIGRATION_TEST(a_failed_migration_rolls_back_and_can_be_mended),
        MIGRATION_TEST(a_database_from_a_newer_release_is_refused_untouched),
        MIGRATION_TEST(misnamed_files_are_refused_before_any_runs),
        cmocka_unit_test_teardown(instances_that_start_together_migrate_once, close_it),
    };
    make_database = make;
    return cmocka_run_group_tests(migrations, NULL, NULL);
}

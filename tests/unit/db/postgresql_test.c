#include "support/database.h"
#include "support/postgresql.h"

#include <string.h>

static void no_message_holds_any_of_the_password(void **state)
{
    const char *place = strrchr(postgresql_url(), '@');
    static const struct {
        const char *password;
        const char *part;
    } cases[] = {
        { "hunter2", "password authentication failed" },
        { "hunter2@hunter2", "%40" },
        { "hunter2/hunter2", "%2F" },
        { "hunter2%zz", "%25" },
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        test_database test;
        sf_error error;
        const char *url = scratch_printf("postgres://app:%s%s", cases[i].password, place);
        assert_int_not_equal(database_try_open(&test, url, NULL, &error), SF_OK);
        assert_has(error.message, cases[i].part);
        assert_null(strstr(error.message, "hunter2"));
        assert_null(strchr(error.message, '\n'));
    }
}

static void a_lost_server_is_unavailable_until_it_is_back(void **state)
{
    test_database test = database_open(postgresql_url(), NULL);
    sf_db *cut_off = database_handle(&test);
    sf_db_query(cut_off, "CREATE TABLE a AS SELECT 1 AS n");
    sf_db_begin(cut_off);
    sf_db_query(cut_off, "UPDATE a SET n = 2");
    assert_int_equal(database_number(&test, "SELECT n FROM a"), 1);

    postgresql_stop();
    assert_int_equal(sf_db_commit(cut_off), SF_UNAVAILABLE);
    sf_db *meanwhile = database_handle(&test);
    sf_db_query(meanwhile, "SELECT n FROM a");
    assert_db_failed(meanwhile, SF_UNAVAILABLE, "Connection refused");

    /* The connection that sat idle throughout costs no failure. */
    postgresql_start();
    sf_db_begin(database_handle(&test));
    assert_int_equal(database_number(&test, "SELECT n FROM a"), 1);
    database_close(&test);
}

static void a_silent_server_costs_one_bounded_wait(void **state)
{
    test_database test = database_open(postgresql_url(), "SF_DATABASE_TIMEOUT=500ms");
    pid_t backend = (pid_t)database_number(&test, "pg_backend_pid()");
    sf_db *db = database_handle(&test);
    assert_true(backend > 1);
    assert_return_code(kill(backend, SIGSTOP), 0);
    sf_db_query(db, "SELECT 1");
    kill(backend, SIGCONT);
    assert_db_failed(db, SF_UNAVAILABLE, "did not answer in time");
    assert_int_not_equal(database_number(&test, "pg_backend_pid()"), backend);
    database_close(&test);
}

static void a_migration_may_outlast_the_timeout(void **state)
{
    test_database test = database_open(postgresql_url(), "SF_DATABASE_TIMEOUT=300ms");
    const sf_file *slow = MIGRATIONS(MIGRATION("1-slow.sql", "SELECT pg_sleep(0.4)"));
    assert_int_equal(sf_database_migrate(test.database, "mine", slow, NULL), SF_OK);
    sf_db *db = database_handle(&test);
    sf_db_query(db, "SELECT pg_sleep(60)");
    assert_db_failed(db, SF_UNAVAILABLE, "PostgreSQL");
    database_close(&test);
}

static void the_server_keeps_no_more_statements_than_we_do(void **state)
{
    test_database test = database_open(postgresql_url(), NULL);
    for (int i = 0; i < 150; i++)
        database_number(&test, scratch_printf("%d", i));
    assert_int_equal(database_number(&test, "SELECT count(*) FROM pg_prepared_statements"), 100);

    sf_error error;
    assert_int_equal(sf_database_backup(test.database, "unused", &error), SF_INVALID);
    assert_has(error.message, "pg_dump");
    database_close(&test);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_message_holds_any_of_the_password),
        cmocka_unit_test(a_lost_server_is_unavailable_until_it_is_back),
        cmocka_unit_test(a_silent_server_costs_one_bounded_wait),
        cmocka_unit_test(a_migration_may_outlast_the_timeout),
        cmocka_unit_test(the_server_keeps_no_more_statements_than_we_do),
    };
    return run_query_suite(postgresql_url) + run_migration_suite(postgresql_url) +
           cmocka_run_group_tests(tests, NULL, NULL);
}

/* PostgreSQL behind a real PgBouncer, which gives each transaction another server process. */
/* test: tsan needs-postgresql */
#include "support/database.h"
#include "support/postgresql.h"

#include <pthread.h>

static test_database test;

static void *read_and_delete_nothing(void *failures)
{
    for (int i = 0; i < 40; i++) {
        sf_arena *arena = sf_arena_new();
        sf_db *db = sf_database_handle(test.database, arena);
        if (i % 2)
            *(int *)failures += sf_rows_changed(sf_db_query(db, "DELETE FROM a WHERE n = $1", 2));
        else
            *(int *)failures += !sf_rows_count(sf_db_query(db, "SELECT n FROM a WHERE n = $1", 1));
        *(int *)failures += sf_db_status(db, NULL) != SF_OK;
        sf_arena_free(arena);
    }
    return NULL;
}

static void parallel_statements_are_never_taken_for_each_other(void **state)
{
    pthread_t threads[8];
    int failures[8] = { 0 };
    test = database_open(pgbouncer_url(), "SF_DATABASE_TIMEOUT=60");
    sf_db_query(database_handle(&test), "CREATE TABLE a AS SELECT 1 AS n");
    for (size_t i = 0; i < 8; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, read_and_delete_nothing, &failures[i]),
                         0);
    for (size_t i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
    assert_memory_equal(failures, (int[8]){ 0 }, sizeof failures);
    assert_int_equal(database_number(&test, "SELECT count(*) FROM a"), 1);
    database_close(&test);
}

static void the_time_limit_holds_and_nothing_is_left_for_other_clients(void **state)
{
    const char *limit = "SELECT current_setting('statement_timeout') AS it";
    test = database_open(pgbouncer_url(), "SF_DATABASE_TIMEOUT=47s");
    const sf_file *files = MIGRATIONS(MIGRATION(
        "1-a.sql", "CREATE TABLE a AS SELECT current_setting('statement_timeout') AS it"));
    assert_int_equal(sf_database_migrate(test.database, "mine", files, NULL), SF_OK);
    sf_db *db = database_handle(&test);
    assert_string_equal(sf_rows_text(sf_db_query(db, "SELECT it FROM a"), 0, "it"), "0");
    assert_string_equal(sf_rows_text(sf_db_query(db, limit), 0, "it"), "47s");
    sf_db_begin(db);
    assert_string_equal(sf_rows_text(sf_db_query(db, limit), 0, "it"), "47s");
    assert_int_equal(sf_db_commit(db), SF_OK);
    assert_int_equal(sf_rows_status(sf_db_query(db, "VACUUM a")), SF_OK);

    for (int i = 0; i < PGBOUNCER_POOL; i++)
        assert_string_equal(
            postgresql_ask(test.url, "SELECT current_setting('statement_timeout'), count(*), "
                                     "(SELECT count(*) FROM pg_locks WHERE locktype = 'advisory') "
                                     "FROM pg_prepared_statements"),
            "0|0|0\n");
    database_close(&test);
}

static void the_isolation_is_read_committed_whatever_a_session_was_left_with(void **state)
{
    const char *level = "SELECT current_setting('transaction_isolation') AS it";
    test = database_open(pgbouncer_url(), NULL);
    for (int i = 0; i < PGBOUNCER_POOL; i++)
        postgresql_ask(test.url, "SET default_transaction_isolation = serializable");
    sf_db *db = database_handle(&test);
    assert_string_equal(sf_rows_text(sf_db_query(db, level), 0, "it"), "read committed");
    sf_db_begin(db);
    assert_string_equal(sf_rows_text(sf_db_query(db, level), 0, "it"), "read committed");
    assert_int_equal(sf_db_commit(db), SF_OK);
    for (int i = 0; i < PGBOUNCER_POOL; i++)
        assert_string_equal(postgresql_ask(test.url, level), "serializable\n");
    database_close(&test);
}

static void a_deferred_constraint_is_a_violation(void **state)
{
    test = database_open(pgbouncer_url(), NULL);
    sf_db *db = database_handle(&test);
    sf_db_query(db, "CREATE TABLE a (n INTEGER UNIQUE DEFERRABLE INITIALLY DEFERRED)");
    assert_int_equal(sf_rows_violation(sf_db_query(db, "INSERT INTO a VALUES (1), (1)")).kind,
                     SF_CONSTRAINT_UNIQUE);
    assert_int_equal(sf_rows_changed(sf_db_query(db, "INSERT INTO a VALUES (1)")), 1);
    database_close(&test);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parallel_statements_are_never_taken_for_each_other),
        cmocka_unit_test(the_time_limit_holds_and_nothing_is_left_for_other_clients),
        cmocka_unit_test(the_isolation_is_read_committed_whatever_a_session_was_left_with),
        cmocka_unit_test(a_deferred_constraint_is_a_violation),
    };
    return run_query_suite(pgbouncer_url) + run_walk_suite(pgbouncer_url) +
           run_migration_suite(pgbouncer_url) + cmocka_run_group_tests(tests, NULL, NULL);
}

/* Walks, on every database. */
#include "support/database.h"
#include "support/support.h"

static database_maker *make_database;
static test_database test;

static int open_database(void **state)
{
    test = database_open(make_database(), NULL);
    sf_db *db = database_handle(&test);
    sf_db_query(db,
                "CREATE TABLE things (id BIGINT PRIMARY KEY, name TEXT, share DOUBLE PRECISION)");
    sf_db_query(db, "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300) "
                    "INSERT INTO things SELECT i, 'n' || (1000 + i), i / 7.0 FROM n");
    return sf_db_status(db, NULL);
}

static int close_database(void **state)
{
    database_close(&test);
    return 0;
}

static void each_row_comes_once_and_in_order_by_any_kind_of_key(void **state)
{
    for (const char *const *key = SF_NAMES("id", "name", "share"); *key; key++) {
        for (int64_t last = 7; last <= 300; last += last < 10 ? 1 : 145) {
            sf_walk *walk =
                sf_walk_query(scratch_arena(), *key,
                              "SELECT * FROM things WHERE id <= $1 AND name <> $2;", last, "none");
            sf_db *db = database_handle(&test);
            int64_t seen = 0;
            for (const sf_rows *rows; sf_rows_count(rows = sf_walk_next(walk, db));) {
                assert_in_range(sf_rows_count(rows), 1, 64);
                for (size_t i = 0; i < sf_rows_count(rows); i++)
                    assert_int_equal(sf_rows_int(rows, i, "id"), ++seen);
            }
            assert_int_equal(sf_db_status(db, NULL), SF_OK);
            assert_int_equal(seen, last);
        }
    }
}

static void a_key_that_could_lose_rows_fails_the_walk(void **state)
{
    for (const char *const *sql =
             SF_NAMES("SELECT id / 2 AS k FROM things", "SELECT NULLIF(id, 200) AS k FROM things",
                      "SELECT CASE WHEN id = 9 THEN 8 ELSE id END AS k FROM things",
                      "SELECT id FROM things");
         *sql; sql++) {
        sf_db *db = database_handle(&test);
        assert_int_equal(sf_rows_count(sf_walk_next(sf_walk_query(scratch_arena(), "k", *sql), db)),
                         0);
        assert_int_not_equal(sf_db_status(db, NULL), SF_OK);
    }
}

int run_walk_suite(database_maker *make)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_row_comes_once_and_in_order_by_any_kind_of_key),
        cmocka_unit_test(a_key_that_could_lose_rows_fails_the_walk),
    };
    make_database = make;
    return cmocka_run_group_tests(tests, open_database, close_database);
}

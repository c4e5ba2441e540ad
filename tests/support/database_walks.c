/* Pages and walks, on every database. */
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

/* Returns how many pages it took to read the ids from 1 to `last`. */
static int count_pages(const char *sql, int64_t size, int64_t last)
{
    int pages = 0;
    int64_t seen = 0;
    for (bool more = true; more; pages++) {
        sf_db *db = database_handle(&test);
        const sf_rows *page = sf_db_page(db, size, sql, seen, last);
        assert_int_equal(sf_db_status(db, NULL), SF_OK);
        assert_in_range(sf_rows_count(page), 1, size);
        size_t bytes = 0;
        for (size_t i = 0; i < sf_rows_count(page); i++) {
            assert_int_equal(sf_rows_int(page, i, "id"), ++seen);
            bytes += sf_rows_bytes(page, i, "name").size;
        }
        assert_true(bytes <= (size_t)256 * 1024 || sf_rows_count(page) == 1);
        more = sf_rows_have_more(page);
    }
    assert_int_equal(seen, last);
    return pages;
}

static void a_page_is_bounded_in_rows_and_in_bytes_and_loses_no_row(void **state)
{
    const char *things = "SELECT * FROM things WHERE id > $1 AND id <= $2 ORDER BY id; ";
    assert_int_equal(count_pages(things, 20, 19), 1);
    assert_int_equal(count_pages(things, 20, 20), 1);
    assert_int_equal(count_pages(things, 20, 21), 2);
    assert_int_equal(count_pages(things, 1, 3), 3);

    /* The pages are 100 + 100, 100, 300, 1 + 1 + 250, and 100. */
    static const size_t kilobytes[] = { 100, 100, 100, 300, 1, 1, 250, 100 };
    sf_db *db = database_handle(&test);
    sf_db_query(db, "CREATE TABLE essays (id BIGINT PRIMARY KEY, name TEXT)");
    for (size_t i = 0; i < COUNT(kilobytes); i++)
        sf_db_query(db, "INSERT INTO essays VALUES ($1, $2)", i + 1,
                    scratch_repeat("x", kilobytes[i] * 1024));
    const char *essays = "SELECT * FROM essays WHERE id > $1 AND id <= $2 ORDER BY id -- by key";
    assert_int_equal(count_pages(essays, 100, 8), 5);
    assert_int_equal(count_pages(essays, 100, 4), 3);

    assert_false(sf_rows_have_more(sf_db_page(db, 5, essays, 8, 8)));
    assert_int_equal(sf_db_status(db, NULL), SF_OK);
}

static void a_page_needs_a_size_and_sets_its_own_limit(void **state)
{
    sf_db *db = database_handle(&test);
    assert_int_equal(sf_rows_count(sf_db_page(db, 5, "SELECT id FROM things LIMIT 5")), 0);
    assert_int_equal(sf_db_status(db, NULL), SF_FAILED);

    sf_arena *arena = sf_arena_new();
    db = sf_database_handle(test.database, arena);
    assert_int_equal(sf_rows_count(sf_db_page(db, 0, "SELECT id FROM things")), 0);
    assert_int_not_equal(sf_db_status(db, NULL), SF_OK);
    sf_arena_free(arena);
}

static void rows_are_written_as_their_tree_would_be(void **state)
{
    sf_db *db = database_handle(&test);
    for (const char *const *columns =
             SF_NAMES("*", "id, NULL AS absent, 'a\"\\\té' AS \"x\"\"y\", -id AS less",
                      "id AS \"a.id\", name, share AS \"a.b.share\"", "id AS same, name AS same",
                      "id AS \"at:time\", id AS \"on:bool\", NULL AS \"tags:list\"");
         *columns; columns++) {
        for (int last = 0; last <= 2; last++) {
            const sf_rows *rows = sf_db_query(
                db, scratch_printf("SELECT %s FROM things WHERE id <= $1", *columns), last);
            const char *written = sf_json_text(scratch_arena(), SF_JSON("rows", rows));
            assert_has(written, last ? "{\"rows\":[{" : "{\"rows\":[]}");
            assert_string_equal(written,
                                sf_json_text(scratch_arena(), SF_JSON("rows", sf_rows_json(rows))));
        }
    }
}

int run_walk_suite(database_maker *make)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_row_comes_once_and_in_order_by_any_kind_of_key),
        cmocka_unit_test(a_key_that_could_lose_rows_fails_the_walk),
        cmocka_unit_test(a_page_is_bounded_in_rows_and_in_bytes_and_loses_no_row),
        cmocka_unit_test(a_page_needs_a_size_and_sets_its_own_limit),
        cmocka_unit_test(rows_are_written_as_their_tree_would_be),
    };
    make_database = make;
    return cmocka_run_group_tests(tests, open_database, close_database);
}

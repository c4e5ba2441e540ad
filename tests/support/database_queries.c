#include "support/database.h"

#include "base/arena.h"
#include "db/statements.h"

#include <math.h>
#include <pthread.h>
#include <sf/stream.h>
#include <stdlib.h>

#define COLUMNS                                                                                      \
    "CREATE TABLE things (id BIGINT PRIMARY KEY, name TEXT UNIQUE, small INTEGER CHECK (small > 0)," \
    " weight DOUBLE PRECISION, done BOOLEAN, parent BIGINT REFERENCES things, data "
#define ADD "INSERT INTO things (id, name) VALUES ($1, $2)"
#define COUNT "SELECT count(*) FROM things"

static test_database test;
static sf_db *db;

static int empty_the_table(void **state)
{
    db = database_handle(&test);
    return sf_rows_status(sf_db_query(db, "DELETE FROM things"));
}

static void a_number_that_does_not_fit_is_a_mistake(void **state)
{
    sf_db_query(db, ADD, (uint64_t)INT64_MAX, "largest");
    assert_int_equal(sf_db_status(db, NULL), SF_OK);
    sf_db_query(db, ADD, UINT64_MAX, "wrapped");
    assert_db_failed(db, SF_INVALID, "$1 is above INT64_MAX");
    assert_int_equal(database_number(&test, COUNT), 1);

    db = database_handle(&test);
    sf_walk_next(sf_walk_query(test.arena, "id", "SELECT id FROM things WHERE id < $1", UINT64_MAX),
                 db);
    assert_db_failed(db, SF_INVALID, "$1 is above INT64_MAX");

    for (const char *const *sql =
             SF_NAMES("SELECT 9223372036854775807 + 1e4 AS n", "SELECT '9223372036854775808' AS n",
                      "SELECT CAST(-1e19 AS DOUBLE PRECISION) AS n");
         *sql; sql++) {
        db = database_handle(&test);
        sf_rows *rows = sf_db_query(db, *sql);
        assert_int_equal(sf_db_status(db, NULL), SF_OK);
        sf_rows_int(rows, 0, "n");
        assert_int_not_equal(sf_db_status(db, NULL), SF_OK);
    }
    db = database_handle(&test);
    sf_rows *sum = sf_db_query(db, "SELECT CAST($1 AS DOUBLE PRECISION) AS n", 0.30000000000000004);
    assert_string_equal(sf_rows_text(sum, 0, "n"), "0.30000000000000004");
}

static void values_come_back_as_they_went_in(void **state)
{
    const char *name = "Zażółć '); DROP TABLE things; -- $2 \\ 🦀";
    sf_db_query(db, "INSERT INTO things VALUES ($1, $2, $3, $4, $5, $6, $7)", INT64_MIN, name, 7,
                0.1, (bool)true, NULL, ((sf_bytes){ "\0\xff\\", 3 }));
    sf_rows *rows = sf_db_query(db, "SELECT * FROM things");

    assert_int_equal(sf_rows_count(rows), 1);
    assert_int_equal(sf_rows_changed(rows), 0);
    assert_true(sf_rows_int(rows, 0, "id") == INT64_MIN);
    assert_string_equal(sf_rows_text(rows, 0, "name"), name);
    assert_string_equal(sf_rows_text(rows, 0, "small"), "7");
    assert_true(sf_rows_real(rows, 0, "small") == 7);
    assert_true(sf_rows_real(rows, 0, "weight") == 0.1);
    assert_string_equal(sf_rows_text(rows, 0, "weight"), "0.1");
    assert_int_equal(sf_rows_int(rows, 0, "done"), 1);
    assert_int_equal(sf_rows_bytes(rows, 0, "data").size, 3);
    assert_memory_equal(sf_rows_bytes(rows, 0, "data").data, "\0\xff\\", 3);
    assert_int_equal(sf_rows_bytes(rows, 0, "name").size, strlen(name));

    assert_null(sf_rows_text(rows, 0, "parent"));
    assert_null(sf_rows_text(rows, 0, "unknown"));
    assert_null(sf_rows_bytes(rows, 1, "data").data);
    assert_int_equal(sf_rows_int(rows, 1, "id"), 0);
}

static void rows_become_json(void **state)
{
    sf_db_query(db, "INSERT INTO things VALUES (1, $1, 2, 2.5, $2, NULL, $3)", "", (bool)false,
                ((sf_bytes){ "\x01\xfe", 2 }));
    char *text = json_dumps(sf_rows_json(sf_db_query(db, "SELECT * FROM things")), JSON_COMPACT);
    assert_string_equal(text, "[{\"id\":1,\"name\":\"\",\"small\":2,\"weight\":2.5,\"done\":false,"
                              "\"parent\":null,\"data\":\"01fe\"}]");
    free(text);
    json_t *sum = sf_rows_json(sf_db_query(db, "SELECT sum(id) AS sum FROM things"));
    assert_int_equal(json_integer_value(json_object_get(json_array_get(sum, 0), "sum")), 1);
    assert_true(json_is_array(sf_rows_json(sf_db_query(db, "SELECT 1 WHERE 1 = 0"))));
}

static void parameters_go_by_their_numbers_and_any_type(void **state)
{
    const char *add = "INSERT INTO things (name, id, small) VALUES ($2, $1, $3) RETURNING *";
    assert_int_equal(sf_rows_int(sf_db_query(db, add, 1, "a", (bool)true), 0, "small"), 1);
    assert_int_equal(sf_rows_int(sf_db_query(db, add, "2", NULL, (size_t)5), 0, "id"), 2);
    assert_int_equal(sf_rows_changed(sf_db_query(db, "UPDATE things SET weight = $1 + $1", 2)), 2);
    assert_int_equal(
        sf_rows_count(sf_db_query(db, "SELECT id FROM things WHERE small < $1", INT64_MAX)), 2);
    assert_int_equal(sf_rows_changed(sf_db_query(db, "DELETE FROM things WHERE id = 9")), 0);
}

static void text_that_is_no_number_matches_no_row(void **state)
{
    const char *find = "SELECT id FROM things WHERE id = $1 OR small = $2";
    sf_db_query(db, ADD, 12, "twelve");
    sf_db_begin(db);
    for (const char *const *text = SF_NAMES("", "abc", "12x", "3000000000", "99999999999999999999");
         *text; text++)
        assert_int_equal(sf_rows_count(sf_db_query(db, find, *text, *text)), 0);
    assert_int_equal(sf_rows_count(sf_db_query(db, find, " 12", "")), 1);
    const char *change = "UPDATE things SET small = $1 WHERE id = $2 OR name = $3";
    assert_int_equal(sf_rows_changed(sf_db_query(db, change, "1", "abc", "abc")), 0);
    assert_int_equal(sf_rows_changed(sf_db_query(db, change, "1", "twelve", "twelve")), 1);
    assert_int_equal(sf_db_commit(db), SF_OK);
}

static void a_violated_constraint_undoes_its_own_statement_alone(void **state)
{
    sf_db_query(db, ADD, 1, "a");
    assert_int_equal(sf_rows_status(sf_db_query(db, ADD, 1, "b")), SF_CONFLICT);
    sf_db_begin(db);
    sf_db_query(db, ADD, 2, "b");
    for (const char *const *sql =
             SF_NAMES("INSERT INTO things (id, name) VALUES (3, 'c'), (4, 'a') RETURNING id",
                      "UPDATE things SET small = 0", "UPDATE things SET parent = 99");
         *sql; sql++) {
        sf_rows *rows = sf_db_query(db, *sql);
        assert_int_equal(sf_rows_status(rows), SF_CONFLICT);
        assert_int_equal(sf_rows_count(rows) + sf_rows_changed(rows), 0);
    }
    sf_db_query(db, ADD, 5, "e");
    assert_int_equal(sf_db_commit(db), SF_OK);
    assert_int_equal(database_number(&test, "SELECT sum(id) FROM things"), 1 + 2 + 5);
}

static void a_deferred_violation_can_be_found_and_mended_before_the_commit(void **state)
{
    sf_db_query(
        db, "CREATE TABLE later (thing BIGINT REFERENCES things DEFERRABLE INITIALLY DEFERRED)");
    assert_int_equal(sf_db_check_deferred(db, NULL), SF_OK);
    sf_db_begin(db);
    sf_db_query(db, "INSERT INTO later VALUES (1)");
    assert_int_equal(sf_db_check_deferred(db, NULL), SF_CONFLICT);
    assert_int_equal(sf_db_check_deferred(db, NULL), SF_CONFLICT);
    sf_db_query(db, ADD, 1, "a");
    assert_int_equal(sf_db_check_deferred(db, NULL), SF_OK);
    assert_int_equal(sf_db_commit(db), SF_OK);
    assert_int_equal(database_number(&test, "SELECT thing FROM later"), 1);
    assert_int_equal(sf_rows_status(sf_db_query(db, "DROP TABLE later")), SF_OK);
}

static void a_violation_has_a_kind_and_a_name(void **state)
{
    bool remote = sf_database_is_remote(test.database);
    const struct {
        const char *values;
        sf_violation expected;
    } cases[] = {
        { "1, 1, NULL", { SF_CONSTRAINT_UNIQUE, remote ? "one_each" : "ruled.id" } },
        { "2, NULL, NULL", { SF_CONSTRAINT_NOT_NULL, "ruled.size" } },
        { "2, 0, NULL", { SF_CONSTRAINT_CHECK, "positive" } },
        { "2, 1, 99", { SF_CONSTRAINT_FOREIGN_KEY, remote ? "owned" : "" } },
        { "2, 1, NULL", { SF_CONSTRAINT_NONE, "" } },
    };
    sf_db_begin(db);
    sf_db_query(db,
                "CREATE TABLE ruled (id BIGINT CONSTRAINT one_each PRIMARY KEY, size BIGINT NOT "
                "NULL CONSTRAINT positive CHECK (size > 0), owner BIGINT CONSTRAINT owned "
                "REFERENCES things)");
    sf_db_query(db, "INSERT INTO ruled VALUES (1, 1, NULL)");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        sf_violation found = sf_rows_violation(
            sf_db_query(db, scratch_printf("INSERT INTO ruled VALUES (%s)", cases[i].values)));
        assert_int_equal(found.kind, cases[i].expected.kind);
        assert_string_equal(found.name, cases[i].expected.name);
    }
    sf_db_rollback(db);
}

static void an_integer_fits_a_function_and_has_room_in_arithmetic(void **state)
{
    sf_db_begin(db);
    sf_db_query(db, ADD, INT64_MAX, "abcdef");
    const char *cut = "SELECT substr(name, 1, $1) AS it FROM things WHERE id = $2";
    assert_string_equal(sf_rows_text(sf_db_query(db, cut, 2, INT64_MAX), 0, "it"), "ab");
    assert_int_equal(sf_rows_count(sf_db_query(db, cut, 2, -1)), 0);
    assert_int_equal(sf_db_commit(db), SF_OK);
    assert_string_equal(sf_rows_text(sf_db_query(db, cut, 3, INT64_MAX), 0, "it"), "abc");
    assert_string_equal(sf_rows_text(sf_db_query(db, "SELECT $1 * $1 AS it", 100000), 0, "it"),
                        "10000000000");
}

static void nan_is_never_stored_as_null(void **state)
{
    sf_db_query(db, "INSERT INTO things (id, weight) VALUES (1, $1)", (double)NAN);
    assert_int_equal(database_number(&test, COUNT " WHERE weight IS NULL"), 0);
    assert_int_equal(database_number(&test, COUNT), sf_db_status(db, NULL) == SF_OK);
}

static char order[4];

static void add_to_order(void *letter)
{
    order[strlen(order)] = *(char *)letter;
}

static void hooks_run_in_the_order_given(void **state)
{
    static char letters[] = "abc";
    sf_db_begin(db);
    for (char *letter = letters; *letter; letter++)
        sf_db_after_commit(db, add_to_order, letter);
    sf_db_commit(db);
    assert_string_equal(order, letters);
}

static void count_call(void *calls)
{
    ++*(int *)calls;
    assert_int_equal(database_number(&test, COUNT), 1);
}

static void a_transaction_shows_only_once_it_commits(void **state)
{
    int calls = 0;
    sf_db_begin(db);
    sf_db_query(db, ADD, 1, "undone");
    sf_db_after_commit(db, count_call, &calls);
    sf_db_rollback(db);

    sf_db_begin(db);
    sf_db_query(db, ADD, 2, "kept");
    sf_db_after_commit(db, count_call, &calls);
    assert_int_equal(sf_rows_count(sf_db_query(db, "SELECT id FROM things")), 1);
    assert_int_equal(database_number(&test, COUNT), 0);
    assert_int_equal(sf_db_commit(db), SF_OK);
    assert_int_equal(calls, 1);
    sf_db_after_commit(db, count_call, &calls);
    assert_int_equal(calls, 2);
}

static void a_transaction_that_is_left_or_short_of_memory_rolls_back(void **state)
{
    for (int starved = 0; starved < 20; starved++) {
        sf_arena *arena = sf_arena_new();
        sf_db *brief = sf_database_handle(test.database, arena);
        sf_db_begin(brief);
        assert_int_equal(sf_rows_changed(sf_db_query(brief, ADD, 1, "a")), 1);
        if (starved % 2) {
            sf_arena_fail(arena);
            assert_int_equal(sf_db_commit(brief), SF_NO_MEMORY);
        }
        sf_arena_free(arena);
    }
    assert_int_equal(database_number(&test, COUNT), 0);
}

static void a_failure_sticks_and_names_its_statement(void **state)
{
    sf_db_begin(db);
    sf_db_query(db, ADD, 1, "a");
    assert_int_equal(sf_rows_status(sf_db_query(db, "SELECT colour FROM things")), SF_FAILED);
    assert_int_equal(sf_rows_status(sf_db_query(db, ADD, 2, "b")), SF_FAILED);
    assert_int_equal(sf_db_commit(db), SF_FAILED);
    assert_db_failed(db, SF_FAILED, "SELECT colour FROM things");
    assert_int_equal(database_number(&test, COUNT), 0);
}

static void misuse_is_a_failure(void **state)
{
    sf_db_query(db, "INSERT INTO things (id) VALUES (1); INSERT INTO things (id) VALUES (2)");
    assert_db_failed(db, SF_FAILED, "VALUES (2)");
    sf_db_query(db = database_handle(&test), ADD, 1);
    assert_db_failed(db, SF_FAILED, ADD);
    sf_db_query(db = database_handle(&test), "BEGIN");
    assert_db_failed(db, SF_INVALID, "sf_db_begin");
    assert_int_equal(sf_db_commit(database_handle(&test)), SF_INVALID);
    sf_db_begin(db = database_handle(&test));
    sf_db_begin(db);
    assert_db_failed(db, SF_INVALID, "inside a transaction");
    assert_int_equal(database_number(&test, COUNT), 0);
}

static void more_statements_than_are_cached_all_work(void **state)
{
    for (int i = 0; i < 2 * (SF_DB_STATEMENT_CAP + 10); i++) {
        int number = i % (SF_DB_STATEMENT_CAP + 10);
        assert_int_equal(database_number(&test, scratch_printf("%d", number)), number);
    }
}

static void a_large_value_and_many_rows_are_whole(void **state)
{
    const char *large = scratch_repeat("0123456789abcdef", 1 << 18);
    assert_string_equal(sf_rows_text(sf_db_query(db, "SELECT $1 AS t", large), 0, "t"), large);
    sf_rows *rows = sf_db_query(db, "WITH RECURSIVE s(n) AS (SELECT 0 UNION ALL "
                                    "SELECT n + 1 FROM s WHERE n < 4999) SELECT n FROM s");
    assert_int_equal(sf_rows_count(rows), 5000);
    for (size_t i = 0; i < 5000; i++)
        assert_int_equal(sf_rows_int(rows, i, "n"), i);
}

static void a_lock_held_elsewhere_stops_writes_and_no_read(void **state)
{
    test_database other = database_open(test.url, "SF_DATABASE_TIMEOUT=300ms");
    sf_db_begin(db);
    sf_db_query(db, ADD, 1, "a");
    assert_int_equal(sf_rows_status(sf_db_query(database_handle(&other), ADD, 1, "a")),
                     SF_UNAVAILABLE);
    assert_int_equal(database_number(&other, COUNT), 0);
    sf_db_rollback(db);
    assert_int_equal(sf_rows_changed(sf_db_query(database_handle(&other), ADD, 1, "a")), 1);
    database_close(&other);
}

static void *add_ones(void *unused)
{
    for (int i = 0; i < 10; i++) {
        sf_arena *arena = sf_arena_new();
        sf_db *own = sf_database_handle(test.database, arena);
        sf_db_query(own, COUNT);
        sf_db_begin(own);
        sf_rows *locked = sf_db_query(own, "UPDATE things SET id = id RETURNING small");
        sf_db_query(own, "UPDATE things SET small = $1", sf_rows_int(locked, 0, "small") + 1);
        sf_db_commit(own);
        sf_arena_free(arena);
    }
    return NULL;
}

static void more_threads_than_connections_lose_no_update(void **state)
{
    pthread_t threads[12];
    sf_db_query(db, "INSERT INTO things (id, small) VALUES (1, 1)");
    for (size_t i = 0; i < 12; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, add_ones, NULL), 0);
    for (size_t i = 0; i < 12; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(database_number(&test, "SELECT small FROM things"), 1 + 12 * 10);
}

static void assert_rows(const sf_rows *rows, const char *expected)
{
    sf_error error = { 0 };
    if (sf_db_status(db, &error) != SF_OK)
        fail_msg("%s", error.message);
    assert_string_equal(sf_json_text(sf_db_arena(db), SF_DATA(rows)), expected);
}

static void a_parameter_may_be_tested_for_null(void **state)
{
    sf_db_query(db, ADD, 1, "one");
    sf_db_query(db, ADD, 2, "two");
    const char *filter =
        "SELECT id FROM things WHERE ($1 IS NULL OR name = $1) AND ($2 is null OR id = $2) ORDER BY id";
    assert_rows(sf_db_query(db, filter, NULL, (sf_value){ 0 }), "[{\"id\":1},{\"id\":2}]");
    assert_rows(sf_db_query(db, filter, "two", NULL), "[{\"id\":2}]");
    assert_rows(sf_db_query(db, filter, NULL, "1"), "[{\"id\":1}]");
    assert_rows(sf_db_query(db, filter, NULL, 2), "[{\"id\":2}]");
    assert_rows(sf_db_query(db, filter, NULL, "no number"), "[]");
    assert_rows(
        sf_db_query(
            db, "SELECT $1 IS NULL AS a, $2 IS NOT NULL AS b, $3 IS NULL AS c, '$1 IS NULL' AS d",
            NULL, "x", 7),
        "[{\"a\":true,\"b\":true,\"c\":false,\"d\":\"$1 IS NULL\"}]");
}

static void a_condition_is_a_boolean_and_nothing_else_is(void **state)
{
    static const char *const cases[][2] = {
        { "EXISTS (SELECT 1 FROM things)", "true" },
        { "NOT EXISTS (SELECT 1 AS it FROM things)", "false" },
        { "id>0", "true" },
        { "id <> 1", "false" },
        { "(id IN (1, 2))", "true" },
        { "(SELECT count(*) > 0 FROM things)", "true" },
        { "name IS DISTINCT FROM 'one'", "false" },
        { "parent = 1", "null" },
        { "FALSE", "false" },
        { "(SELECT count(*) FROM things WHERE id > 0)", "1" },
        { "CASE WHEN id > 0 THEN 1 ELSE 0 END", "1" },
        { "CAST(id > 0 AS INTEGER)", "1" },
        { "count(*) FILTER (WHERE id = 1)", "1" },
        { "id >> 1", "0" },
        { "id << 0", "1" },
        { "length('=')", "1" },
    };
    sf_db_query(db, ADD, 1, "one");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *sql =
            scratch_printf("SELECT id, %s AS it FROM things GROUP BY id", cases[i][0]);
        const char *expected = scratch_printf("[{\"id\":1,\"it\":%s}]", cases[i][1]);
        assert_rows(sf_db_query(db, sql), expected);
        assert_rows(sf_db_query(db, scratch_printf("WITH a AS (%s) SELECT * FROM a", sql)),
                    expected);
    }
    assert_rows(
        sf_db_query(db, "SELECT count(it) AS it FROM (SELECT id > 0 AS it FROM things) AS a"),
        "[{\"it\":1}]");
    assert_rows(sf_db_query(db, "UPDATE things SET small = 1 RETURNING small, small = 1 AS it"),
                "[{\"small\":1,\"it\":true}]");
}

static void an_alias_keeps_its_letter_case(void **state)
{
    sf_db_query(db, ADD, 1, "one");
    sf_rows *rows = sf_db_query(
        db,
        "SELECT id AS thingId, CAST(id AS TEXT) AS text, 2 AS \"A\", 3 AS a, name, (SELECT 4 AS Name) AS b FROM things");
    assert_rows(rows, "[{\"thingId\":1,\"text\":\"1\",\"A\":2,\"a\":3,\"name\":\"one\",\"b\":4}]");
    assert_int_equal(sf_rows_int(rows, 0, "thingId"), 1);
    assert_int_equal(sf_rows_int(rows, 0, "thingid"), 1);
    assert_int_equal(sf_rows_int(rows, 0, "a"), 3);
}

static void an_alias_nests_its_column_and_gives_it_a_type(void **state)
{
    sf_db_query(db, ADD, 1, "o\"ne");
    sf_db_query(db, ADD, 2, "two");
    sf_rows *rows = sf_db_query(
        db,
        "SELECT id AS \"by.known:bool\", $1 AS \"by.last.seen:time\", -1 AS \"early:time\", parent AS \"never:time\","
        " '{\"a\": [1]}' AS \"extra:json\","
        " (SELECT json_agg(name) FROM (SELECT name FROM things ORDER BY id DESC) AS a) AS \"all:list\","
        " (SELECT json_agg(name) FROM things WHERE id > 2) AS \"none:list\" FROM things WHERE id = 1",
        INT64_C(1709251199007));
    assert_rows(rows, "[{\"by\":{\"known\":true,\"last\":{\"seen\":\"2024-02-29T23:59:59.007Z\"}},"
                      "\"early\":\"1969-12-31T23:59:59.999Z\",\"never\":null,\"extra\":{\"a\":[1]},"
                      "\"all\":[\"two\",\"o\\\"ne\"],\"none\":[]}]");
    assert_int_equal(sf_rows_int(rows, 0, "early"), -1);

    for (const char *const *columns =
             SF_NAMES("'x' AS \"a:bool\"", "9000000000000000000 AS \"a:time\"", "'{' AS \"a:json\"",
                      "'{}' AS \"a:list\"", "1 AS a, 2 AS \"a.b\"", "2 AS \"a.b\", 1 AS a");
         *columns; columns++) {
        db = database_handle(&test);
        rows = sf_db_query(db, scratch_printf("SELECT %s", *columns));
        assert_int_equal(sf_db_status(db, NULL), SF_OK);
        sf_rows_json(rows);
        assert_int_not_equal(sf_db_status(db, NULL), SF_OK);
    }
}

#define QUERY_TEST(name) cmocka_unit_test_setup(name, empty_the_table)

int run_query_suite(database_maker *make)
{
    const struct CMUnitTest queries[] = {
        QUERY_TEST(values_come_back_as_they_went_in),
        QUERY_TEST(rows_become_json),
        QUERY_TEST(a_parameter_may_be_tested_for_null),
        QUERY_TEST(a_condition_is_a_boolean_and_nothing_else_is),
        QUERY_TEST(an_alias_keeps_its_letter_case),
        QUERY_TEST(an_alias_nests_its_column_and_gives_it_a_type),
        QUERY_TEST(parameters_go_by_their_numbers_and_any_type),
        QUERY_TEST(text_that_is_no_number_matches_no_row),
        QUERY_TEST(a_violated_constraint_undoes_its_own_statement_alone),
        QUERY_TEST(a_deferred_violation_can_be_found_and_mended_before_the_commit),
        QUERY_TEST(a_violation_has_a_kind_and_a_name),
        QUERY_TEST(an_integer_fits_a_function_and_has_room_in_arithmetic),
        QUERY_TEST(nan_is_never_stored_as_null),
        QUERY_TEST(hooks_run_in_the_order_given),
        QUERY_TEST(a_transaction_shows_only_once_it_commits),
        QUERY_TEST(a_transaction_that_is_left_or_short_of_memory_rolls_back),
        QUERY_TEST(a_failure_sticks_and_names_its_statement),
        QUERY_TEST(a_number_that_does_not_fit_is_a_mistake),
        QUERY_TEST(misuse_is_a_failure),
        QUERY_TEST(more_statements_than_are_cached_all_work),
        QUERY_TEST(a_large_value_and_many_rows_are_whole),
        QUERY_TEST(a_lock_held_elsewhere_stops_writes_and_no_read),
        QUERY_TEST(more_threads_than_connections_lose_no_update),
    };
    test = database_open(make(), "SF_DATABASE_TIMEOUT=60");
    sf_database_migrate(test.database, "things",
                        MIGRATIONS(MIGRATION("1-things.postgresql.sql", COLUMNS "BYTEA)"),
                                   MIGRATION("1-things.sqlite.sql", COLUMNS "BLOB)")),
                        NULL);
    int failed = cmocka_run_group_tests(queries, NULL, NULL);
    database_close(&test);
    return failed;
}

/* test: tsan */
/* Reads that put off SQLite's lock. `other` is a plain connection, as another program would make.
 */
#include "support/database.h"

#include <pthread.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <string.h>

/* Each row fills a page, so a query can find some rows in memory and need the file for others. */
#define MAKE_PAGES                                                                                 \
    "CREATE TABLE pages AS WITH RECURSIVE c (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM c "     \
    "WHERE id < 20) SELECT id, 0 AS n, zeroblob(3000) AS filler FROM c"
#define READ_FIRST "SELECT n FROM pages WHERE rowid = 1"

static test_database test;
static sqlite3 *other;
static int changes_within; /* how often a query has called meanwhile() */
static bool emptied;       /* whether the latest change could write the whole log back */

static bool change_all(void)
{
    return sqlite3_exec(other, "UPDATE pages SET n = n + 1", NULL, NULL, NULL) == SQLITE_OK;
}

static bool empty_log(void)
{
    return sqlite3_wal_checkpoint_v2(other, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL) ==
           SQLITE_OK;
}

/* meanwhile(ID) makes a change in the middle of a query, as it comes to the row with the id 1. */
static void meanwhile(sqlite3_context *context, int count, sqlite3_value **values)
{
    if (sqlite3_value_int(values[0]) == 1) {
        changes_within++;
        emptied = change_all() && empty_log();
    }
    sqlite3_result_int(context, 1);
}

static int add_function(sqlite3 *db, char **message, const void *api)
{
    return sqlite3_create_function(db, "meanwhile", 1, SQLITE_UTF8, NULL, meanwhile, NULL, NULL);
}

static int set_up(void **state)
{
    sqlite3_auto_extension((void (*)(void))add_function);
    test = database_open(sqlite_url(), NULL);
    assert_int_equal(sf_rows_status(sf_db_query(database_handle(&test), MAKE_PAGES)), SF_OK);
    assert_int_equal(sqlite3_open(sf_database_file(test.database), &other), SQLITE_OK);
    sqlite3_exec(other, "PRAGMA synchronous = OFF", NULL, NULL, NULL);
    changes_within = 0;
    return 0;
}

static int tear_down(void **state)
{
    sqlite3_close(other);
    database_close(&test);
    return 0;
}

static void assert_all_are(const sf_rows *rows, int64_t n)
{
    assert_int_equal(sf_rows_count(rows), 20);
    for (size_t i = 0; i < 20; i++)
        assert_int_equal(sf_rows_int(rows, i, "n"), n);
}

static sf_rows *read_all_across_a_change(void)
{
    return sf_db_query(database_handle(&test), "SELECT n FROM pages WHERE meanwhile(id)");
}

static void the_next_read_sees_each_commit(void **state)
{
    for (int n = 0; n < 6; n++) {
        assert_int_equal(database_number(&test, READ_FIRST), n);
        assert_int_equal(database_number(&test, READ_FIRST), n);
        assert_true(change_all() && (n % 2 || empty_log()));
    }
}

static void a_read_from_memory_holds_no_lock_and_sees_one_moment(void **state)
{
    assert_int_equal(database_number(&test, "SELECT sum(n) FROM pages"), 0);
    assert_all_are(read_all_across_a_change(), 0);
    assert_int_equal(changes_within, 1);
    assert_true(emptied);
}

static void a_read_from_the_file_holds_the_lock_until_it_ends(void **state)
{
    assert_int_equal(database_number(&test, READ_FIRST), 0);
    assert_true(change_all()); /* which empties the reader's cache */
    assert_all_are(read_all_across_a_change(), 1);
    assert_int_equal(changes_within, 1);
    assert_false(emptied);
    assert_true(empty_log());
}

static void an_overtaken_read_starts_again_with_the_lock(void **state)
{
    assert_int_equal(database_number(&test, READ_FIRST), 0);
    assert_all_are(read_all_across_a_change(), 1);
    assert_int_equal(changes_within, 2);
    assert_false(emptied);
    assert_true(empty_log());
}

/* Here no read of the file would fail, but the later rows would be newer than the first. */
static void an_overtaken_read_starts_again_also_if_the_log_was_empty(void **state)
{
    assert_true(empty_log());
    an_overtaken_read_starts_again_with_the_lock(state);
}

static void a_failing_read_names_its_cause(void **state)
{
    sf_db *db = database_handle(&test);
    sf_db_query(db, "SELECT json('{' || n) FROM pages");
    assert_db_failed(db, SF_FAILED, "malformed JSON");
}

static atomic_bool writing;

static void *keep_changing(void *unused)
{
    for (int i = 0; i < 600; i++)
        if (change_all() && i % 3 == 0)
            sqlite3_wal_checkpoint_v2(
                other, NULL, i % 2 ? SQLITE_CHECKPOINT_TRUNCATE : SQLITE_CHECKPOINT_PASSIVE, NULL,
                NULL);
    writing = false;
    return NULL;
}

static void reads_beside_a_writer_are_whole_and_never_go_back(void **state)
{
    pthread_t writer;
    writing = true;
    assert_int_equal(pthread_create(&writer, NULL, keep_changing, NULL), 0);
    int64_t faults = 0;
    while (writing) {
        sf_arena *arena = sf_arena_new();
        sf_db *db = sf_database_handle(test.database, arena);
        int64_t first = sf_rows_int(sf_db_query(db, READ_FIRST), 0, "n");
        sf_rows *all = sf_db_query(db, "SELECT min(n) AS least, max(n) AS most FROM pages");
        int64_t least = sf_rows_int(all, 0, "least");
        faults += sf_db_status(db, NULL) != SF_OK || least < first ||
                  least != sf_rows_int(all, 0, "most");
        sf_arena_free(arena);
    }
    pthread_join(writer, NULL);
    assert_int_equal(faults, 0);
    assert_true(database_number(&test, READ_FIRST) > 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_next_read_sees_each_commit),
        TEST(a_read_from_memory_holds_no_lock_and_sees_one_moment),
        TEST(a_read_from_the_file_holds_the_lock_until_it_ends),
        TEST(an_overtaken_read_starts_again_with_the_lock),
        TEST(an_overtaken_read_starts_again_also_if_the_log_was_empty),
        TEST(a_failing_read_names_its_cause),
        TEST(reads_beside_a_writer_are_whole_and_never_go_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

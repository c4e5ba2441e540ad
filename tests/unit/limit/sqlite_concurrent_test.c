/* test: tsan */
#include "limit/stores/sqlite.h"
#include "support/limiting.h"
#include "support/support.h"

#include <sqlite3.h>
#include <unistd.h>

static const sf_limit three = { .points = 3, .duration = 60, .blockDuration = 60 };

static const char *path;

static test_limits *open_store(void)
{
    return limits_start(
        SF_NAMES("RATE_LIMIT_STRATEGY=sqlite", scratch_printf("RATE_LIMIT_DATABASE=%s", path)),
        NULL);
}

static void close_file(void *db)
{
    sqlite3_close(db);
}

static sqlite3 *run(const char *sql)
{
    sqlite3 *db;
    sqlite3_open(path, &db);
    assert_int_equal(sqlite3_exec(scratch_defer(close_file, db), sql, NULL, NULL, NULL), SQLITE_OK);
    return db;
}

static int start(void **state)
{
    path = scratch_printf("%s/limits.db", scratch_folder());
    return 0;
}

static void it_conforms(void **state)
{
    sf_test_store(sf_sqlite_store(scratch_arena(), path, NULL), NULL);
}

static void all_who_open_the_file_share_its_counts(void **state)
{
    assert_int_equal(limits_allowed(limits_make(open_store(), three), "key", 2), 2);
    assert_int_equal(limits_allowed(limits_make(open_store(), three), "key", 5), 1);
}

static void a_clock_that_steps_back_neither_frees_nor_prolongs(void **state)
{
    test_limits *limits = open_store();
    sf_limiter *limiter = limits_make(limits, three);
    limits_allowed(limiter, "key", 4);
    limits->time.wall -= 3600000;
    assert_int_equal(sf_limiter_get(limiter, "key").waitMs, 60000);
    fake_clock_advance(&limits->time, 59999);
    assert_false(sf_limiter_consume(limiter, "key").allowed);
    fake_clock_advance(&limits->time, 1);
    assert_true(sf_limiter_consume(limiter, "key").allowed);
}

static void a_busy_file_refuses_unless_the_limit_fails_open(void **state)
{
    test_limits *limits = open_store();
    sf_limiter *plain = limits_make(limits, three);
    sf_limiter *insured = limits_make(limits, (sf_limit){ .points = 3,
                                                          .duration = 60,
                                                          .keyPrefix = "login",
                                                          .onStoreError = SF_FAIL_OPEN });
    sqlite3 *holder = run("BEGIN IMMEDIATE");
    assert_int_equal(sf_limiter_consume(plain, "key").status, SF_UNAVAILABLE);
    assert_int_equal(limits_allowed(insured, "key", 5), 3);
    assert_int_equal(count_of(limits->log, "is unavailable"), 1);

    sqlite3_exec(holder, "ROLLBACK", NULL, NULL, NULL);
    fake_clock_advance(&limits->time, 1000);
    assert_int_equal(limits_allowed(plain, "key", 5), 3);
}

static void expired_rows_are_swept(void **state)
{
    test_limits *limits = open_store();
    sf_limiter *limiter = limits_make(limits, three);
    for (int i = 0; i < 1000; i++)
        sf_limiter_consume(limiter, scratch_printf("%d", i));
    for (int i = 0; i < 10; i++) {
        fake_clock_advance(&limits->time, 60000);
        sf_limiter_consume(limiter, "late");
    }
    assert_int_equal(sqlite3_changes(run("DELETE FROM rate_limits WHERE key <> ''")), 1);
}

static void a_file_that_is_not_ours_is_left_alone(void **state)
{
    run("CREATE TABLE notes (text)");
    assert_has(open_store()->error.message, "must be a file of its own");
    run("PRAGMA application_id = 0x53464c31; PRAGMA user_version = 2");
    assert_has(open_store()->error.message, "newer release");
    path = scratch_write(scratch_folder(), "junk.db", scratch_repeat("junk", 500));
    assert_has(open_store()->error.message, "not a database");
}

static void a_lost_wait_is_no_outage(void **state)
{
    test_limits *limits = open_store();
    sf_limiter *limiter = limits_make(limits, three);
    for (int i = 0; i < 3; i++) {
        sqlite3 *holder = run("BEGIN IMMEDIATE");
        assert_int_equal(sf_limiter_consume(limiter, "key").status, SF_UNAVAILABLE);
        sqlite3_exec(holder, "ROLLBACK", NULL, NULL, NULL);
        assert_true(sf_limiter_consume(limiter, "key").allowed);
    }
    assert_string_equal(limits->log, "");
}

static void a_deleted_file_does_not_split_the_count(void **state)
{
    test_limits *first = open_store(), *second = open_store();
    sf_limiter *limiters[] = { limits_make(first, three), limits_make(second, three) };
    for (int with_its_log = 0; with_its_log < 2; with_its_log++) {
        limits_allowed(limiters[0], "key", 5);
        assert_int_equal(unlink(path), 0);
        if (with_its_log) {
            unlink(scratch_printf("%s-wal", path));
            unlink(scratch_printf("%s-shm", path));
        }
        fake_clock_advance(&first->time, 10);
        fake_clock_advance(&second->time, 10);
        assert_int_equal(limits_allowed(limiters[0], "key", 2), 2);
        assert_int_equal(limits_allowed(limiters[1], "key", 5), 1);
    }
    assert_int_equal(count_of(first->log, "deleted or replaced"), 2);
    assert_null(strstr(second->log, "is unavailable"));
}

static void a_damaged_file_comes_back_once_it_is_removed(void **state)
{
    test_limits *limits = open_store();
    sf_limiter *limiter = limits_make(limits, three);
    sf_limiter_consume(limiter, "key");
    run("PRAGMA wal_checkpoint(TRUNCATE)");
    FILE *file = fopen(path, "r+");
    fputs(scratch_repeat("junk", 4096), file);
    fclose(file);
    assert_int_equal(sf_limiter_consume(limiter, "key").status, SF_UNAVAILABLE);
    assert_has(limits->log, "remove the file");

    assert_int_equal(unlink(path), 0);
    fake_clock_advance(&limits->time, 1000);
    assert_int_equal(limits_allowed(limiter, "key", 5), 3);
    assert_has(limits->log, "has recovered");
}

static void rows_of_release_0_2_0_count_and_it_can_read_ours(void **state)
{
    test_limits *limits = open_store();
    long long now = limits->time.wall;
    run(scratch_printf("INSERT INTO rate_limits VALUES ('rl:test:key', 2, %lld, %lld), "
                       "('rl:smooth:key', 1, %lld, %lld), ('rl:smooth:blocked', 0, %lld, %lld)",
                       now + 5000, now, now + 17143, now, now + 600000, now));
    assert_int_equal(sf_limiter_consume(limits_make(limits, three), "key").waitMs, 5000);
    sf_limiter *smooth =
        limits_make(limits, (sf_limit){ .limit = 7, .window = "1m", .keyPrefix = "smooth" });
    assert_int_equal(limits_allowed(smooth, "key", 7), 5);
    assert_int_equal(sf_limiter_get(smooth, "blocked").waitMs, 600000 - 51428);
    const char *as_then =
        "DELETE FROM rate_limits WHERE key = 'rl:test:key' AND CAST(count AS INTEGER) = 3";
    assert_int_equal(sqlite3_changes(run(as_then)), 1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, NULL)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(it_conforms),
        TEST(all_who_open_the_file_share_its_counts),
        TEST(a_clock_that_steps_back_neither_frees_nor_prolongs),
        TEST(a_busy_file_refuses_unless_the_limit_fails_open),
        TEST(expired_rows_are_swept),
        TEST(a_file_that_is_not_ours_is_left_alone),
        TEST(a_lost_wait_is_no_outage),
        TEST(a_deleted_file_does_not_split_the_count),
        TEST(a_damaged_file_comes_back_once_it_is_removed),
        TEST(rows_of_release_0_2_0_count_and_it_can_read_ours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

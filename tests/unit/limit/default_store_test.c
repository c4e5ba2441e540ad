/* With no RATE_LIMIT_STRATEGY, long windows count in the file and the rest in memory. */
#include "limit/service.h"
#include "support/limiting.h"
#include "support/support.h"

#include <sqlite3.h>
#include <unistd.h>

static const sf_limit hourly = { .points = 3, .duration = 3600, .keyPrefix = "hourly" };
static const sf_limit monthly = { .limit = 3, .window = "30d", .keyPrefix = "monthly" };

static const char *path;

static test_limits *start(const char *setting)
{
    return limits_start(SF_NAMES(scratch_printf("RATE_LIMIT_DATABASE=%s", path), setting), NULL);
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

static void only_long_windows_outlive_a_restart_and_a_flood(void **state)
{
    test_limits *limits = start("RATE_LIMIT_MAX_KEYS=10");
    assert_int_equal(limits_allowed(limits_make(limits, hourly), "key", 2), 2);
    assert_int_not_equal(access(path, F_OK), 0);
    assert_int_equal(limits_allowed(limits_make(limits, monthly), "key", 1), 1);
    for (int i = 0; i < 100; i++)
        limits_allowed(limits_make(limits, hourly), scratch_printf("flood-%d", i), 2);
    assert_int_equal(sf_limiter_get(limits_make(limits, monthly), "key").used, 1);

    limits = start(NULL);
    assert_int_equal(limits_allowed(limits_make(limits, hourly), "key", 5), 3);
    assert_int_equal(limits_allowed(limits_make(limits, monthly), "key", 5), 2);
    assert_false(sf_limit_service_is_shared(limits->service));
}

static void a_named_strategy_holds_everything(void **state)
{
    assert_int_equal(
        limits_allowed(limits_make(start("RATE_LIMIT_STRATEGY=memory"), monthly), "key", 5), 3);
    assert_int_not_equal(access(path, F_OK), 0);
}

static void refusals_and_reads_add_no_row(void **state)
{
    sf_limiter *limiter = limits_make(start(NULL), monthly);
    limits_allowed(limiter, "key", 10);
    for (int i = 0; i < 20; i++) {
        sf_limiter_get(limiter, scratch_printf("read-%d", i));
        sf_limiter_take(limiter, scratch_printf("refused-%d", i), 4);
        sf_limiter_consume(limiter, scratch_printf("refunded-%d", i));
        sf_limiter_reward(limiter, scratch_printf("refunded-%d", i), 1);
    }
    assert_int_equal(sqlite3_changes(run("DELETE FROM rate_limits WHERE key <> ''")), 1);
}

static void a_busy_file_gives_no_503_and_is_still_read(void **state)
{
    sf_limiter *limiter = limits_make(start(NULL), monthly);
    sf_limiter_consume(limiter, "key");
    run("BEGIN IMMEDIATE");
    sf_decision usage = sf_limiter_get(limiter, "key");
    assert_false(usage.insured);
    assert_int_equal(usage.used, 1);
    sf_decision decision = sf_limiter_consume(limiter, "key");
    assert_true(decision.allowed && decision.insured);
}

static void a_count_follows_its_prefix_to_the_file(void **state)
{
    test_limits *limits = start(NULL);
    sf_limiter *usual = limits_make(limits, hourly);
    limits_allowed(usual, "key", 2);
    const sf_limit daily = { .points = 5, .duration = 86400, .keyPrefix = "hourly" };
    sf_limiter *longer = sf_limiter_with(limits->service, &daily, scratch_arena(), NULL);
    assert_int_equal(sf_limiter_consume(longer, "key").used, 3);
    assert_int_equal(sf_limiter_get(usual, "key").used, 3);
    assert_int_equal(sf_limiter_get(limits_make(start(NULL), daily), "key").used, 3);
}

static int name_a_file(void **state)
{
    path = scratch_printf("%s/limits.db", scratch_folder());
    return 0;
}

#define TEST(name) cmocka_unit_test_setup(name, name_a_file)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(only_long_windows_outlive_a_restart_and_a_flood),
        TEST(a_named_strategy_holds_everything),
        TEST(refusals_and_reads_add_no_row),
        TEST(a_busy_file_gives_no_503_and_is_still_read),
        TEST(a_count_follows_its_prefix_to_the_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

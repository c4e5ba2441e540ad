/* What was spent stays when a limit's numbers or its algorithm change, on every store. */
#include "limit/internal.h"
#include "support/limiting.h"
#include "support/redis.h"
#include "support/support.h"

enum { DAY = 86400, DAY_MS = 1000 * DAY };

static test_limits *limits;
static _Atomic int64_t *redis_time;

static void advance(int64_t ms)
{
    fake_clock_advance(&limits->time, ms);
    if (redis_time)
        *redis_time += ms;
}

static sf_limiter *with(sf_limit limit)
{
    limit.keyPrefix = limit.keyPrefix ? limit.keyPrefix : "plan";
    sf_limiter *limiter = sf_limiter_with(limits->service, &limit, scratch_arena(), &limits->error);
    if (!limiter)
        fail_msg("%s", limits->error.message);
    return limiter;
}

static sf_limiter *smooth(int64_t points, const char *window)
{
    return with((sf_limit){ .limit = points, .window = window });
}

static sf_limiter *fixed(int64_t points, int64_t seconds)
{
    return with((sf_limit){ .points = points, .duration = seconds });
}

static void a_raised_limit_leaves_the_difference(void **state)
{
    assert_int_equal(limits_allowed(smooth(10, "30d"), "raised", 12), 10);
    sf_decision now = sf_limiter_get(smooth(1000, "30d"), "raised");
    assert_int_equal(now.used, 10);
    assert_int_equal(now.remaining, 990);
    assert_true(sf_limiter_take(smooth(1000, "30d"), "raised", 990).allowed);
    assert_false(sf_limiter_consume(smooth(1000, "30d"), "raised").allowed);
}

static void a_lowered_limit_keeps_the_count_for_one_window_at_most(void **state)
{
    sf_limiter_take(smooth(1000, "1h"), "lowered", 900);
    sf_decision refusal = sf_limiter_consume(smooth(10, "1h"), "lowered");
    assert_int_equal(refusal.used, 900);
    assert_int_equal(refusal.waitMs, 3600000);
    assert_int_equal(sf_limiter_get(smooth(1000, "1h"), "lowered").remaining, 100);
}

static void what_was_spent_refills_at_the_new_rate(void **state)
{
    sf_limiter_consume(smooth(10, "1d"), "one call");
    assert_int_equal(limits_allowed(smooth(10, "1m"), "one call", 12), 9);
    limits_allowed(smooth(10, "1d"), "faster", 10);
    assert_int_equal(sf_limiter_get(smooth(10, "1m"), "faster").waitMs, 6000);

    limits_allowed(smooth(10, "1m"), "slower", 10);
    assert_int_equal(sf_limiter_consume(smooth(10, "1d"), "slower").waitMs, DAY_MS / 10);
    advance(DAY_MS / 10);
    assert_int_equal(limits_allowed(smooth(10, "1d"), "slower", 10), 1);

    limits_allowed(fixed(10, DAY), "window", 12);
    assert_int_equal(sf_limiter_get(fixed(10, 60), "window").waitMs, redis_time ? DAY_MS : 60000);
}

static void blocks_and_overdrafts_keep_their_wait(void **state)
{
    sf_limiter_block(smooth(10, "1d"), "blocked", 600);
    sf_decision overdraft = sf_limiter_charge(smooth(10, "1d"), "overdrawn", 14);
    assert_int_equal(overdraft.used, 14);
    assert_int_equal(overdraft.waitMs, DAY_MS / 2);
    sf_limiter *const others[] = { smooth(10, "1m"), smooth(10, "30d"), smooth(1000, "1d"),
                                   fixed(1000, 1) };
    for (size_t i = 0; i < COUNT(others); i++) {
        assert_false(sf_limiter_take(others[i], "blocked", 1).allowed);
        assert_int_equal(sf_limiter_get(others[i], "blocked").waitMs, 600000);
        assert_int_equal(sf_limiter_get(others[i], "overdrawn").waitMs, DAY_MS / 2);
    }

    sf_limiter_block(fixed(10, DAY), "blocked window", 600);
    assert_int_equal(sf_limiter_get(fixed(10, 60), "blocked window").waitMs, 600000);
    assert_int_equal(sf_limiter_get(fixed(1000, DAY), "blocked window").allowed,
                     redis_time != NULL);
}

static void two_algorithms_side_by_side_share_one_budget(void **state)
{
    sf_limiter *const builds[] = { fixed(10, 3600), smooth(10, "1h") };
    for (int first = 0; first < 2; first++) {
        int allowed = 0;
        for (int i = first; i < first + 400; i++)
            allowed +=
                sf_limiter_consume(builds[i % 2], first ? "smooth first" : "fixed first").allowed;
        assert_int_equal(allowed, 10);
    }
}

static void a_take_spends_all_or_nothing(void **state)
{
    sf_limiter *const kinds[] = {
        with((sf_limit){ .points = 10, .duration = 60, .blockDuration = 600, .keyPrefix = "a" }),
        with((sf_limit){ .limit = 10, .window = "1m", .keyPrefix = "b" }),
    };
    for (size_t i = 0; i < COUNT(kinds); i++) {
        assert_false(sf_limiter_take(kinds[i], "key", 11).found);
        assert_int_equal(sf_limiter_take(kinds[i], "key", 7).remaining, 3);
        sf_decision refusal = sf_limiter_take(kinds[i], "key", 5);
        assert_false(refusal.allowed);
        assert_int_equal(refusal.used, 7);
        assert_int_equal(refusal.waitMs, i ? 12000 : 60000);
        assert_int_equal(sf_limiter_fits(kinds[i], "key", 5).waitMs, refusal.waitMs);
        assert_true(sf_limiter_fits(kinds[i], "key", 3).allowed);
        assert_true(sf_limiter_take(kinds[i], "key", 3).allowed);
        assert_false(sf_limiter_take(kinds[i], "other", INT64_MAX).allowed);
        assert_int_equal(sf_limiter_take(kinds[i], "key", -1).status, SF_INVALID);
        assert_int_equal(sf_limiter_tally(kinds[i]).allowed, 2);
        assert_int_equal(sf_limiter_tally(kinds[i]).refused, 3);
    }
}

static void numbers_from_calls_add_no_limiter_and_yield_to_the_environment(void **state)
{
    size_t before = limits->service->prefix_count;
    for (int64_t points = 1; points <= 100; points++) {
        sf_limiter *limiter =
            with((sf_limit){ .points = points, .duration = points, .keyPrefix = "set" });
        sf_decision decision = sf_limiter_get(limiter, "key");
        assert_int_equal(decision.limit, 7);
        assert_int_equal(decision.windowMs, 1000 * points);
    }
    assert_int_equal(limits->service->prefix_count, before + 1);

    const sf_limit declared = { .points = 3, .duration = 60, .keyPrefix = "set" };
    assert_int_equal(sf_limiter_get(limits_make(limits, declared), "key").windowMs, 60000);
    assert_null(sf_limiter_for(
        limits->service, &(sf_limit){ .points = 4, .duration = 60, .keyPrefix = "set" }, NULL));
    assert_null(sf_limiter_with(limits->service, &(sf_limit){ .inFlight = 4, .keyPrefix = "set" },
                                scratch_arena(), NULL));
}

static int run_on(const char *name, const char *const *settings)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_raised_limit_leaves_the_difference),
        cmocka_unit_test(a_lowered_limit_keeps_the_count_for_one_window_at_most),
        cmocka_unit_test(what_was_spent_refills_at_the_new_rate),
        cmocka_unit_test(blocks_and_overdrafts_keep_their_wait),
        cmocka_unit_test(two_algorithms_side_by_side_share_one_budget),
        cmocka_unit_test(a_take_spends_all_or_nothing),
        cmocka_unit_test(numbers_from_calls_add_no_limiter_and_yield_to_the_environment),
    };
    limits = limits_start(
        scratch_join(settings, SF_NAMES("RATE_LIMIT_TIMEOUT=20s", "RATE_LIMIT_SET_POINTS=7")),
        NULL);
    return cmocka_run_group_tests_name(name, tests, NULL, NULL);
}

int main(void)
{
    int failed = run_on("default", SF_NAMES("RATE_LIMIT_ENABLED=true"));
    failed += run_on("memory", SF_NAMES("RATE_LIMIT_STRATEGY=memory"));
    failed += run_on("sqlite", SF_NAMES("RATE_LIMIT_STRATEGY=sqlite"));
    if (SF_BUILT_REDIS && !failed) {
        const test_redis *redis = redis_start(NULL, redis_fake_time(&redis_time));
        failed += run_on("redis", SF_NAMES("RATE_LIMIT_STRATEGY=redis", redis->setting));
    }
    return failed;
}

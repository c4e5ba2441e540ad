#include "support/limiting.h"
#include "support/site.h"
#include "support/support.h"

static const sf_limit five_a_minute = { .points = 5, .duration = 60, .blockDuration = 60 };

static void an_invalid_limit_says_what_it_lacks(void **state)
{
    const struct {
        sf_limit limit;
        const char *fault;
    } cases[] = {
        { { .keyPrefix = "a" }, "needs points" },
        { { .points = 5, .keyPrefix = "a" }, "needs a duration" },
        { { .points = -1, .duration = 60, .keyPrefix = "a" }, "needs points" },
        { { .points = 5, .duration = INT64_MAX, .keyPrefix = "a" }, "ten years" },
        { { .points = 5, .duration = 1, .blockDuration = -1, .keyPrefix = "a" }, "blockDuration" },
        { { .points = INT64_MAX, .duration = 1, .keyPrefix = "a" }, "too large" },
        { { .limit = 5, .keyPrefix = "a" }, "needs a window" },
        { { .window = "1m", .keyPrefix = "a" }, "limit of at least 1" },
        { { .limit = 5, .window = "60", .keyPrefix = "a" }, "not a duration" },
        { { .limit = 5, .window = "0s", .keyPrefix = "a" }, "at least 1ms" },
        { { .limit = 5, .window = "1m", .blockDuration = 1, .keyPrefix = "a" }, "mixes" },
        { { .limit = 1000000000, .window = "10y", .keyPrefix = "a" }, "too large" },
        { { .limit = 5, .window = "1m" }, "needs a keyPrefix" },
        { { .limit = 5, .window = "1m", .keyPrefix = "a.b" }, "a-z, 0-9" },
        { { .limit = 5, .window = "1m", .keyPrefix = "a:b" }, "a-z, 0-9" },
        { { .limit = 5, .window = "1m", .keyPrefix = scratch_repeat("a", 201) }, "at most 200" },
        { { .limit = 5, .window = "1m", .keyPrefix = "a", .onStoreError = 9 }, "onStoreError" },
    };
    test_limits *limits = limits_start(SF_NAMES("RATE_LIMIT_ENABLED=false"), NULL);
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_null(sf_limiter_for(limits->service, &cases[i].limit, &limits->error));
        assert_has(limits->error.message, cases[i].fault);
    }
}

static void a_prefix_has_one_limiter_and_a_count_of_its_own(void **state)
{
    test_limits *limits = limits_start(NULL, NULL);
    sf_limiter *a = limits_make(limits, (sf_limit){ .limit = 2, .window = "1m", .keyPrefix = "a" });
    assert_ptr_equal(
        a, limits_make(limits, (sf_limit){ .limit = 2, .window = "60s", .keyPrefix = "a" }));
    assert_null(sf_limiter_for(limits->service,
                               &(sf_limit){ .limit = 3, .window = "1m", .keyPrefix = "a" },
                               &limits->error));
    assert_has(limits->error.message, "different limit");

    sf_limiter *b = limits_make(limits, (sf_limit){ .limit = 2, .window = "1m", .keyPrefix = "b" });
    assert_int_equal(limits_allowed(a, "key", 5), 2);
    assert_int_equal(limits_allowed(b, "key", 5), 2);
}

static void bad_arguments_count_nothing(void **state)
{
    sf_limiter *limiter = limits_make(limits_start(NULL, NULL), five_a_minute);
    assert_int_equal(sf_limiter_consume(NULL, "key").status, SF_INVALID);
    assert_int_equal(sf_limiter_consume(limiter, NULL).status, SF_INVALID);
    assert_int_equal(sf_limiter_charge(limiter, "key", -1).status, SF_INVALID);
    assert_int_equal(sf_limiter_block(limiter, "key", 0).status, SF_INVALID);
    assert_false(sf_limiter_get(limiter, "key").found);
}

static void huge_amounts_saturate(void **state)
{
    const sf_limit limits[] = { five_a_minute,
                                { .limit = 7, .window = "10y" },
                                { .limit = 1000000000000, .window = "1s" } };
    for (size_t i = 0; i < COUNT(limits); i++) {
        sf_limiter *limiter = limits_make(limits_start(NULL, NULL), limits[i]);
        for (int again = 0; again < 5000; again++)
            assert_false(sf_limiter_charge(limiter, "charged", INT64_MAX).allowed);
        assert_true(sf_limiter_get(limiter, "charged").waitMs > 0);
        assert_true(sf_limiter_block(limiter, "blocked", INT64_MAX).waitMs > INT64_C(1) << 44);
        assert_false(sf_limiter_consume(limiter, "blocked").allowed);
    }
}

static void the_environment_overrides_either_algorithm(void **state)
{
    test_limits *limits = limits_start(
        SF_NAMES("RATE_LIMIT_MY_THING_POINTS= 2\r", "RATE_LIMIT_MY_THING_DURATION=10",
                 "RATE_LIMIT_MY_THING_BLOCK_DURATION=1.5 H", "RATE_LIMIT_SMOOTH_POINTS=4",
                 "RATE_LIMIT_SMOOTH_DURATION=2s", "RATE_LIMIT_OFF_ENABLED=No"),
        NULL);
    sf_limiter *fixed =
        limits_make(limits, (sf_limit){ .points = 9, .duration = 60, .keyPrefix = "my-thing" });
    assert_int_equal(sf_limiter_consume(fixed, "key").waitMs, 10000);
    assert_int_equal(limits_allowed(fixed, "key", 5), 1);
    assert_int_equal(sf_limiter_get(fixed, "key").waitMs, 90 * 60000);

    sf_limiter *smooth =
        limits_make(limits, (sf_limit){ .limit = 1, .window = "1h", .keyPrefix = "smooth" });
    assert_int_equal(limits_allowed(smooth, "key", 9), 4);
    assert_int_equal(sf_limiter_get(smooth, "key").waitMs, 500);
    assert_int_equal(
        limits_allowed(
            limits_make(limits, (sf_limit){ .limit = 1, .window = "1h", .keyPrefix = "off" }),
            "key", 9),
        9);
}

static void a_longer_window_lengthens_a_block_that_was_not_set(void **state)
{
    const char *const blocks[] = { NULL, "RATE_LIMIT_TEST_BLOCK_DURATION=60" };
    for (size_t i = 0; i < COUNT(blocks); i++) {
        sf_limiter *limiter = limits_make(
            limits_start(SF_NAMES("RATE_LIMIT_TEST_DURATION=1h", blocks[i]), NULL), five_a_minute);
        limits_allowed(limiter, "key", 6);
        assert_int_equal(sf_limiter_get(limiter, "key").waitMs, i ? 60000 : 3600000);
    }
}

static void production_warns_of_what_limits_nobody(void **state)
{
    const char *const cases[][2] = {
        { "RATE_LIMIT_ENABLED=false", "nothing is limited" },
        { "RATE_LIMIT_PING_ENABLED=false", "the limit \"ping\" is off" },
        { "RATE_LIMIT_ALLOWLIST=0.0.0.0/0", "ALLOWLIST holds every address" },
        { "RATE_LIMIT_ALLOWLIST=0.0.0.0/1,128.0.0.0/1", "ALLOWLIST holds every address" },
        { "RATE_LIMIT_TRUST_PROXY=::/0", "PROXY holds every address" },
    };
    const sf_module module = { ROUTES(ROUTE(
        SF_GET("/", say_ok), .rateLimit = { .limit = 1, .window = "1s", .keyPrefix = "ping" })) };
    for (size_t i = 0; i < COUNT(cases); i++) {
        site_start(module, SF_NAMES(cases[i][0], "SF_ENV=production"));
        assert_has(sf_test_log(site), cases[i][1]);
        site_start(module, SF_NAMES(cases[i][0]));
        assert_null(strstr(sf_test_log(site), cases[i][1]));
    }
    site_start(module,
               SF_NAMES("RATE_LIMIT_ALLOWLIST=0.0.0.0/1,128.0.0.0/2,::1", "SF_ENV=production"));
    assert_null(strstr(sf_test_log(site), "RATE_LIMIT"));
}

static void a_bad_setting_is_named(void **state)
{
    const char *const overrides[] = { "RATE_LIMIT_A_POINTS=many", "RATE_LIMIT_A_POINTS=0",
                                      "RATE_LIMIT_A_DURATION=soon",
                                      "RATE_LIMIT_A_BLOCK_DURATION=60" };
    for (size_t i = 0; i < COUNT(overrides); i++) {
        test_limits *limits = limits_start(SF_NAMES(overrides[i]), NULL);
        assert_null(sf_limiter_for(limits->service,
                                   &(sf_limit){ .limit = 1, .window = "1h", .keyPrefix = "a" },
                                   &limits->error));
        assert_memory_equal(limits->error.message, overrides[i], strcspn(overrides[i], "="));
    }
    assert_limits_refused(SF_NAMES("RATE_LIMIT_STRATEGY=mongo"), "one of memory, sqlite, redis");
    assert_limits_refused(SF_NAMES("RATE_LIMIT_TIMEOUT=100"), "must have a unit");
    assert_limits_refused(SF_NAMES("RATE_LIMIT_MAX_KEYS=0"), "RATE_LIMIT_MAX_KEYS");
    assert_limits_refused(
        SF_NAMES(scratch_printf("RATE_LIMIT_KEY_PREFIX=%s", scratch_repeat("a", 101))),
        "at most 100");
}

static void a_log_only_limit_refuses_nobody_and_logs_no_key(void **state)
{
    test_limits *limits = limits_start(SF_NAMES("RATE_LIMIT_TEST_LOG_ONLY=true"), NULL);
    assert_int_equal(limits_allowed(limits_make(limits, five_a_minute), "secret-key", 500), 500);
    assert_int_equal(count_of(limits->log, "\"test\" would have refused"), 10);
    assert_null(strstr(limits->log, "secret-key"));
}

static void a_block_in_memory_ignores_the_wall_clock(void **state)
{
    test_limits *limits = limits_start(NULL, NULL);
    sf_limiter *limiter = limits_make(limits, five_a_minute);
    limits_allowed(limiter, "key", 6);
    limits->time.wall -= 3600000;
    assert_int_equal(sf_limiter_consume(limiter, "key").waitMs, 60000);
    limits->time.wall += 7200000;
    fake_clock_advance(&limits->time, 59999);
    assert_false(sf_limiter_consume(limiter, "key").allowed);
    fake_clock_advance(&limits->time, 1);
    assert_true(sf_limiter_consume(limiter, "key").allowed);
}

static void the_refill_time_is_exactly_when_more_remains(void **state)
{
    test_limits *limits = limits_start(NULL, NULL);
    sf_limiter *limiter = limits_make(limits, (sf_limit){ .limit = 7, .window = "1m" });
    assert_int_equal(sf_limiter_get(limiter, "key").refillMs, 0);
    for (int cost = 1; cost < 10; cost++) {
        sf_decision decision = sf_limiter_charge(limiter, "key", cost);
        fake_clock_advance(&limits->time, decision.refillMs - 1);
        assert_int_equal(sf_limiter_get(limiter, "key").remaining, decision.remaining);
        fake_clock_advance(&limits->time, 1);
        assert_int_equal(sf_limiter_get(limiter, "key").remaining, decision.remaining + 1);
    }
}

static void a_decision_tells_the_limit_in_force(void **state)
{
    const char *const extras[] = { "RATE_LIMIT_STRATEGY=memory", "RATE_LIMIT_STRATEGY=sqlite",
                                   "RATE_LIMIT_SF_QUOTA_ENABLED=false", "RATE_LIMIT_ENABLED=false",
                                   "RATE_LIMIT_SF_QUOTA_LOG_ONLY=true" };
    for (size_t i = 0; i < COUNT(extras); i++) {
        test_limits *limits = limits_start(
            SF_NAMES("RATE_LIMIT_SF_QUOTA_POINTS=70", "RATE_LIMIT_SF_QUOTA_DURATION=2h", extras[i]),
            NULL);
        sf_limiter *overridden =
            limits_make(limits, (sf_limit){ .points = 5, .duration = 60, .keyPrefix = "sf.quota" });
        sf_decision decision = sf_limiter_get(overridden, "key");
        assert_int_equal(decision.limit, 70);
        assert_int_equal(decision.remaining, 70);
        assert_int_equal(decision.windowMs, 7200000);
        assert_int_equal(decision.enforced, i < 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_invalid_limit_says_what_it_lacks),
        cmocka_unit_test(a_prefix_has_one_limiter_and_a_count_of_its_own),
        cmocka_unit_test(a_decision_tells_the_limit_in_force),
        cmocka_unit_test(bad_arguments_count_nothing),
        cmocka_unit_test(huge_amounts_saturate),
        cmocka_unit_test(the_environment_overrides_either_algorithm),
        cmocka_unit_test(a_longer_window_lengthens_a_block_that_was_not_set),
        cmocka_unit_test(production_warns_of_what_limits_nobody),
        cmocka_unit_test(a_bad_setting_is_named),
        cmocka_unit_test(a_log_only_limit_refuses_nobody_and_logs_no_key),
        cmocka_unit_test(a_block_in_memory_ignores_the_wall_clock),
        cmocka_unit_test(the_refill_time_is_exactly_when_more_remains),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

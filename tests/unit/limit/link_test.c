#include "support/limiting.h"
#include "support/support.h"

/* A store of one record, which retries each step as compare-and-swap would. */
static struct {
    sf_status health;
    int64_t delay_ms;
    int calls, closes;
    sf_record record;
    char key[SF_STORE_KEY_MAX + 1];
} own;

static test_limits *limits;

static sf_status check(void *data, sf_error *error)
{
    return own.health ? sf_fail(error, own.health, "it is away") : SF_OK;
}

static sf_status update(void *data, const char *key, sf_step *step, sf_error *error)
{
    own.calls++;
    snprintf(own.key, sizeof own.key, "%s", key);
    fake_clock_advance(&limits->time, own.delay_ms);
    if (own.health)
        return check(data, error);
    sf_step_apply(step, &(sf_record){ 0 });
    sf_step_apply(step, &own.record);
    return SF_OK;
}

static void close_store(void *data)
{
    own.closes++;
}

static const sf_store store = {
    .name = "own", .update = update, .check = check, .close = close_store
};

static sf_limiter *start(sf_status health, sf_on_store_error on_error)
{
    memset(&own, 0, sizeof own);
    own.health = health;
    limits =
        limits_start(SF_NAMES("RATE_LIMIT_STRATEGY=Own", "RATE_LIMIT_KEY_PREFIX=shop"), &store);
    return limits_make(limits, (sf_limit){ .points = 3, .duration = 60, .onStoreError = on_error });
}

static void the_store_gets_a_bounded_key_and_the_last_step_decides(void **state)
{
    sf_limiter *limiter = start(SF_OK, SF_STORE_DEFAULT);
    assert_int_equal(limits_allowed(limiter, "203.0.113.7", 5), 3);
    assert_string_equal(own.key, "shop:test:203.0.113.7");
    sf_limiter_get(limiter, scratch_repeat("k", 100000));
    assert_int_equal(strlen(own.key), strlen("shop:test:sha256:") + 64);
}

static void an_outage_is_counted_in_memory_and_ends_by_itself(void **state)
{
    sf_limiter *limiter = start(SF_OK, SF_STORE_DEFAULT);
    own.health = SF_FAILED;
    assert_int_equal(limits_allowed(limiter, "key", 10), 3);
    assert_int_equal(own.calls, 1);
    fake_clock_advance(&limits->time, 1000);
    assert_int_equal(limits_allowed(limiter, "key", 10), 0);
    assert_int_equal(own.calls, 2);
    assert_true(sf_limiter_get(limiter, "key").insured);

    own.health = SF_OK;
    fake_clock_advance(&limits->time, 1000);
    limits_allowed(limiter, "key", 2);
    assert_int_equal(own.record.spent, 2);
    assert_false(sf_limiter_get(limiter, "key").insured);
    assert_int_equal(count_of(limits->log, "is unavailable: it is away"), 1);
    assert_int_equal(count_of(limits->log, "has recovered"), 1);
}

/* A usage page gets no count to show, and a check before work goes on under the insurance. */
static void a_count_cannot_be_got_during_an_outage(void **state)
{
    sf_limiter *limiter = start(SF_OK, SF_STORE_DEFAULT);
    limits_allowed(limiter, "key", 2);
    own.health = SF_FAILED;
    sf_decision usage = sf_limiter_get(limiter, "key");
    assert_int_equal(usage.status, SF_UNAVAILABLE);
    assert_true(usage.insured && usage.allowed);
    assert_int_equal(sf_limiter_charge(limiter, "key", 0).status, SF_OK);
    assert_int_equal(sf_limiter_take(limiter, "key", 0).status, SF_OK);

    assert_int_equal(limits_allowed(limiter, "key", 10), 3);
    assert_false(sf_limiter_get(limiter, "key").allowed);
    assert_false(sf_limiter_charge(limiter, "key", 0).allowed);
}

static void a_limit_may_refuse_instead(void **state)
{
    sf_decision decision = sf_limiter_consume(start(SF_UNAVAILABLE, SF_REFUSE), "key");
    assert_false(decision.allowed);
    assert_int_equal(decision.status, SF_UNAVAILABLE);
}

static void a_slow_store_is_waited_for_once(void **state)
{
    sf_limiter *limiter = start(SF_OK, SF_STORE_DEFAULT);
    own.delay_ms = 101;
    limits_allowed(limiter, "key", 10);
    assert_int_equal(own.calls, 1);
    assert_has(limits->log, "after its deadline");
}

static void check_may_stop_start_up_and_close_runs_last(void **state)
{
    memset(&own, 0, sizeof own);
    sf_error error;
    own.health = SF_INVALID;
    assert_null(sf_limit_service_new(&(sf_limit_options){ .store = &store }, &error));
    assert_has(error.message, "\"own\" cannot be used: it is away");
    assert_int_equal(own.closes, 0);

    own.health = SF_OK;
    sf_limit_service_free(sf_limit_service_new(&(sf_limit_options){ .store = &store }, &error));
    assert_int_equal(own.closes, 1);
    assert_has(limits_start(NULL, &(sf_store){ .name = "Redis", .update = update })->error.message,
               "two rate limit stores");
    assert_has(limits_start(NULL, &(sf_store){ .name = "idle" })->error.message,
               "an update function");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_store_gets_a_bounded_key_and_the_last_step_decides),
        cmocka_unit_test(an_outage_is_counted_in_memory_and_ends_by_itself),
        cmocka_unit_test(a_count_cannot_be_got_during_an_outage),
        cmocka_unit_test(a_limit_may_refuse_instead),
        cmocka_unit_test(a_slow_store_is_waited_for_once),
        cmocka_unit_test(check_may_stop_start_up_and_close_runs_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

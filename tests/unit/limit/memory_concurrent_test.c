/* test: tsan */
#include "limit/internal.h"
#include "support/limiting.h"
#include "support/support.h"

static const sf_limit three = { .points = 3, .duration = 60, .blockDuration = 60 };

static void flood(sf_limiter *limiter, int first, int count, int calls)
{
    for (int i = first; i < first + count; i++) {
        char key[40];
        snprintf(key, sizeof key, "2001:db8:%x::/64", i);
        limits_allowed(limiter, key, calls);
    }
}

static void it_conforms(void **state)
{
    sf_test_store(NULL, NULL);
}

static void a_flood_of_keys_frees_nobody(void **state)
{
    const sf_limit kinds[] = { three, { .limit = 3, .window = "1m" } };
    for (size_t i = 0; i < COUNT(kinds); i++) {
        test_limits *limits = limits_start(SF_NAMES("RATE_LIMIT_MAX_KEYS=1000"), NULL);
        sf_limiter *limiter = limits_make(limits, kinds[i]);
        limits_allowed(limiter, "blocked", 4);
        limits_allowed(limiter, "at its limit", 3);
        limits_allowed(limiter, "nearly there", 2);
        flood(limiter, 0, 5000, 1);

        assert_int_equal(sf_memory_keys(limits->service->memory), 1000);
        assert_false(sf_limiter_consume(limiter, "blocked").allowed);
        assert_false(sf_limiter_consume(limiter, "at its limit").allowed);
        assert_int_equal(limits_allowed(limiter, "nearly there", 3), 1);
        assert_int_equal(limits_allowed(limiter, "newcomer", 5), 3);
    }
}

static void expired_keys_go_without_new_ones_and_live_ones_stay(void **state)
{
    test_limits *limits = limits_start(SF_NAMES("RATE_LIMIT_MAX_KEYS=8000"), NULL);
    sf_limiter *limiter = limits_make(limits, three);
    flood(limiter, 0, 6000, 1);
    fake_clock_advance(&limits->time, 30000);
    flood(limiter, 6000, 20, 3);
    sf_limit_service_shrink(limits->service);
    assert_int_equal(sf_memory_keys(limits->service->memory), 6020);

    fake_clock_advance(&limits->time, 30000);
    for (int round = 0; round < 2; round++) {
        sf_limit_service_shrink(limits->service);
        assert_int_equal(sf_memory_keys(limits->service->memory), 20);
    }
    for (int i = 6000; i < 6020; i++)
        assert_false(sf_limiter_get(limiter, scratch_printf("2001:db8:%x::/64", i)).allowed);

    fake_clock_advance(&limits->time, 30000);
    sf_limit_service_shrink(limits->service);
    assert_int_equal(sf_memory_keys(limits->service->memory), 0);
    assert_int_equal(limits_allowed(limiter, "newcomer", 5), 3);
}

static void when_none_can_go_newcomers_share_a_bucket(void **state)
{
    test_limits *limits = limits_start(SF_NAMES("RATE_LIMIT_MAX_KEYS=10"), NULL);
    sf_limiter *limiter = limits_make(limits, three);
    flood(limiter, 0, 10, 3);
    assert_int_equal(limits_allowed(limiter, "a", 2) + limits_allowed(limiter, "b", 2), 3);
    sf_limiter_delete(limiter, "a");
    sf_limiter_reward(limiter, "b", 3);
    assert_false(sf_limiter_get(limiter, "c").allowed);

    fake_clock_advance(&limits->time, 60000);
    assert_int_equal(limits_allowed(limiter, "a", 4) + limits_allowed(limiter, "b", 4), 6);
    assert_int_equal(sf_memory_keys(limits->service->memory), 2);
}

static void an_account_gets_room_in_a_full_store_up_to_a_reserve(void **state)
{
    test_limits *limits = limits_start(SF_NAMES("RATE_LIMIT_MAX_KEYS=16"), NULL);
    sf_limiter *limiter = limits_make(limits, three);
    flood(limiter, 0, 20, 4);
    assert_false(sf_limiter_get(limiter, "stranger").allowed);
    assert_true(sf_limiter_get(limiter, "account-1/1/device").allowed);
    int allowed = 0;
    for (int i = 0; i < 400; i++)
        allowed += limits_allowed(limiter, scratch_printf("account-%d/1/device", i), 4);
    assert_int_equal(allowed, 3 * (2 + 256));
    assert_int_equal(sf_memory_keys(limits->service->memory), 16 + 2 + 256);
}

static void deleting_keys_loses_none_of_their_neighbours(void **state)
{
    sf_limiter *limiter =
        limits_make(limits_start(SF_NAMES("RATE_LIMIT_MAX_KEYS=4000"), NULL), three);
    flood(limiter, 0, 3000, 1);
    for (int i = 0; i < 3000; i += 2)
        sf_limiter_delete(limiter, scratch_printf("2001:db8:%x::/64", i));
    for (int i = 0; i < 3000; i++)
        assert_int_equal(sf_limiter_get(limiter, scratch_printf("2001:db8:%x::/64", i)).remaining,
                         3 - i % 2);
}

static void *flood_in_thread(void *limiter)
{
    flood(limiter, 0, 20000, 1);
    return NULL;
}

static void tables_grow_under_threads_and_lose_no_count(void **state)
{
    sf_limiter *limiter =
        limits_make(limits_start(SF_NAMES("RATE_LIMIT_MAX_KEYS=30000"), NULL), three);
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, flood_in_thread, limiter), 0);
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(sf_limiter_tally(limiter).allowed, 60000);
    assert_int_equal(sf_limiter_tally(limiter).refused, 20000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_conforms),
        cmocka_unit_test(a_flood_of_keys_frees_nobody),
        cmocka_unit_test(expired_keys_go_without_new_ones_and_live_ones_stay),
        cmocka_unit_test(when_none_can_go_newcomers_share_a_bucket),
        cmocka_unit_test(an_account_gets_room_in_a_full_store_up_to_a_reserve),
        cmocka_unit_test(deleting_keys_loses_none_of_their_neighbours),
        cmocka_unit_test(tables_grow_under_threads_and_lose_no_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

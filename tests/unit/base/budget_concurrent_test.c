/* test: tsan */
#include "support/support.h"

#include "base/arena.h"

enum { MEGABYTE = 1 << 20 };

static sf_budget budget;

static int reset(void **state)
{
    budget = (sf_budget){ .limit = { [SF_MEMORY] = 16 * MEGABYTE, [SF_FILES] = 100 },
                          .lock = PTHREAD_MUTEX_INITIALIZER };
    return 0;
}

static int64_t take_all(sf_charge *charge, sf_resource resource)
{
    while (sf_charge_take(charge, resource, 1))
        continue;
    return charge->held[resource];
}

static void a_client_holds_no_more_than_it_leaves_free(void **state)
{
    static const int64_t shares[] = { 50, 25, 12, 6, 3, 2, 1, 1, 0 };
    sf_charge charges[COUNT(shares)], again = { .budget = &budget, .client = 0 };
    for (size_t i = 0; i < COUNT(shares); i++) {
        charges[i] = (sf_charge){ .budget = &budget, .client = i };
        assert_int_equal(take_all(&charges[i], SF_FILES), shares[i]);
        assert_int_equal(take_all(&again, SF_FILES), 0);
    }
    sf_charge_end(&again);
    for (size_t i = 0; i < COUNT(shares); i++)
        sf_charge_end(&charges[i]);
    assert_int_equal(budget.held[SF_FILES], 0);
    assert_null(budget.accounts);
}

static void what_is_held_moves_with_the_client(void **state)
{
    sf_charge moved = { .budget = &budget, .client = 1 }, first = moved, second = moved;
    second.client = 2;
    assert_true(sf_charge_take(&moved, SF_FILES, 50));
    sf_charge_set_client(&moved, 2);
    assert_int_equal(take_all(&second, SF_FILES), 0);
    assert_int_equal(take_all(&first, SF_FILES), 25);
    sf_charge_end(&moved);
    sf_charge_end(&first);
    sf_charge_end(&second);
    assert_null(budget.accounts);
}

static void an_arena_is_refused_only_while_it_is_refusable_and_never_when_small(void **state)
{
    sf_arena *large = sf_arena_new(), *small = sf_arena_new();
    sf_resource lacking = SF_FILES;
    sf_arena_charge_to(large, &budget, 1);
    sf_arena_set_refusable(large, true);
    assert_non_null(sf_arena_alloc(large, 7 * MEGABYTE));
    assert_null(sf_arena_alloc(large, 2 * MEGABYTE));
    assert_true(sf_arena_failed(large));
    assert_true(sf_arena_forgive_refusal(large, &lacking));
    assert_int_equal(lacking, SF_MEMORY);

    sf_arena_set_refusable(large, false);
    assert_non_null(sf_arena_alloc(large, 10 * MEGABYTE));
    assert_false(sf_arena_failed(large));
    assert_true(sf_charge_must_yield(sf_arena_charge(large)));
    sf_arena_charge_to(small, &budget, 2);
    sf_arena_set_refusable(small, true);
    assert_non_null(sf_arena_alloc(small, 30000));
    assert_false(sf_charge_must_yield(sf_arena_charge(small)));
    sf_arena_free(small);
    sf_arena_free(large);
    assert_int_equal(budget.held[SF_MEMORY], 0);
}

static atomic_int granted, most_granted;

static void *contend(void *unused)
{
    for (int i = 0; i < 2000; i++) {
        sf_charge charge = { .budget = &budget, .client = 1 };
        if (sf_charge_take(&charge, SF_FILES, 20)) {
            int now = atomic_fetch_add(&granted, 20) + 20;
            if (now > most_granted)
                most_granted = now;
            granted -= 20;
        }
        sf_charge_end(&charge);
    }
    return unused;
}

static void threads_of_one_client_never_pass_its_share_together(void **state)
{
    pthread_t threads[6];
    for (size_t i = 0; i < COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, contend, NULL), 0);
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    assert_in_range(most_granted, 20, 50);
    assert_int_equal(budget.held[SF_FILES], 0);
    assert_null(budget.accounts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_client_holds_no_more_than_it_leaves_free, reset),
        cmocka_unit_test_setup(what_is_held_moves_with_the_client, reset),
        cmocka_unit_test_setup(an_arena_is_refused_only_while_it_is_refusable_and_never_when_small,
                               reset),
        cmocka_unit_test_setup(threads_of_one_client_never_pass_its_share_together, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "support/support.h"

static char order[3];

static void note(void *letter)
{
    order[strlen(order)] = *(char *)letter;
}

static void deferred_calls_run_last_first(void **state)
{
    sf_arena *arena = sf_arena_new();
    sf_arena_defer(arena, note, "a");
    sf_arena_defer(arena, note, "b");
    assert_string_equal(order, "");
    sf_arena_free(arena);
    assert_string_equal(order, "ba");
}

static void a_failure_sticks_and_gives_harmless_results(void **state)
{
    sf_buffer text = { .arena = scratch_arena() };
    sf_buffer_printf(&text, "%300d", 1);
    assert_false(sf_arena_failed(text.arena));
    sf_buffer_add(&text, "", SIZE_MAX);
    assert_true(sf_arena_failed(text.arena));
    assert_int_equal(strlen(sf_buffer_text(&text)), 300);
    assert_null(sf_arena_alloc(text.arena, SIZE_MAX - 1));
}

static void allocations_are_zeroed_and_apart(void **state)
{
    sf_arena *arena = scratch_arena();
    unsigned char *all[200];
    for (size_t i = 0; i < COUNT(all); i++) {
        all[i] = sf_arena_alloc(arena, 1 + 31 * i);
        assert_int_equal(all[i][0] | all[i][31 * i], 0);
        memset(all[i], (int)i, 1 + 31 * i);
    }
    for (size_t i = 0; i < COUNT(all); i++)
        assert_int_equal(all[i][0] + all[i][31 * i], 2 * i);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(deferred_calls_run_last_first),
        cmocka_unit_test(a_failure_sticks_and_gives_harmless_results),
        cmocka_unit_test(allocations_are_zeroed_and_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

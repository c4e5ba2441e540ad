#include "support/scratch.h"

static const sf_password_cost cheap = { .memoryKib = 64, .passes = 2 };

static void only_the_exact_password_verifies(void **state)
{
    const char *hash = sf_password_hash(scratch_arena(), "correct horse", cheap);
    assert_memory_equal(hash, "$argon2id$v=19$m=64,t=2,p=1$", 28);
    assert_int_equal(sf_password_verify(hash, "correct horse"), SF_OK);
    assert_int_equal(sf_password_verify(hash, "correct horse "), SF_INVALID);
    assert_int_equal(sf_password_verify(hash, NULL), SF_INVALID);
    assert_int_equal(sf_password_verify("", ""), SF_INVALID);
    assert_string_not_equal(sf_password_hash(scratch_arena(), "correct horse", cheap), hash);
}

static void a_hash_is_outdated_only_when_a_cost_has_risen(void **state)
{
    const char *hash = sf_password_hash(scratch_arena(), "x", cheap);
    assert_false(sf_password_outdated(hash, cheap));
    assert_false(sf_password_outdated(hash, (sf_password_cost){ 32, 1 }));
    assert_true(sf_password_outdated(hash, (sf_password_cost){ 65, 2 }));
    assert_true(sf_password_outdated(hash, (sf_password_cost){ 64, 3 }));
}

static void an_impossible_cost_marks_the_arena(void **state)
{
    sf_arena *arena = scratch_arena();
    assert_null(sf_password_hash(arena, "x", (sf_password_cost){ 0 }));
    assert_true(sf_arena_failed(arena));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_exact_password_verifies),
        cmocka_unit_test(a_hash_is_outdated_only_when_a_cost_has_risen),
        cmocka_unit_test(an_impossible_cost_marks_the_arena),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

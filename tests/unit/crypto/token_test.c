#include "support/scratch.h"

#include <string.h>

/* ASVS 6.5.3, 7.2.3 */
static void tokens_are_url_safe_and_differ(void **state)
{
    sf_arena *arena = scratch_arena();
    const char *token = sf_random_token(arena);
    assert_int_equal(strlen(token), 43);
    assert_string_equal(sf_text_url_encode(arena, token), token);
    assert_string_not_equal(sf_random_token(arena), token);
}

static void sha256_matches_fips_180(void **state)
{
    assert_string_equal(sf_sha256(scratch_arena(), "abc", 3),
                        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

static void hmac_sha1_matches_rfc_2202(void **state)
{
    unsigned char mac[20];
    assert_true(sf_hmac_sha1("Jefe", 4, "what do ya want for nothing?", 28, mac));
    assert_memory_equal(
        mac, "\xef\xfc\xdf\x6a\xe5\xeb\x2f\xa2\xd2\x74\x16\xd5\xf1\x84\xdf\x9c\x25\x9a\x7c\x79",
        20);
}

static void hmac_sha256_matches_rfc_4231(void **state)
{
    sf_arena *arena = scratch_arena();
    assert_string_equal(sf_hmac_sha256(arena, "Jefe", 4, "what do ya want for nothing?", 28),
                        "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
    assert_string_equal(sf_hmac_sha256(arena, scratch_repeat("\xaa", 131), 131,
                                       "Test Using Larger Than Block-Size Key - Hash Key First",
                                       54),
                        "60e431591ee0b67f0d8a26aacbf5b77f8e0bc6213728c5140546040f0ee37f54");
    assert_null(sf_hmac_sha256(arena, "", 0, "a", 1));
}

static void only_the_same_text_is_equal(void **state)
{
    assert_true(sf_secret_equal("abc", "abc"));
    assert_false(sf_secret_equal("abc", "abd"));
    assert_false(sf_secret_equal("ab", "abc"));
    assert_false(sf_secret_equal("abc", "ab"));
    assert_false(sf_secret_equal(NULL, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tokens_are_url_safe_and_differ),
        cmocka_unit_test(sha256_matches_fips_180),
        cmocka_unit_test(hmac_sha1_matches_rfc_2202),
        cmocka_unit_test(hmac_sha256_matches_rfc_4231),
        cmocka_unit_test(only_the_same_text_is_equal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

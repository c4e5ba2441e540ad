#include "net/percent.h"
#include "support/scratch.h"

static const char *decode(const char *text, bool form)
{
    return sf_percent_decode(scratch_arena(), sf_span_of(text), form).data;
}

static void escapes_are_decoded_once(void **state)
{
    assert_string_equal(decode("%c5%BC%2541+%2B", false), "ż%41++");
    assert_string_equal(decode("a+b%2B", true), "a b+");
    assert_int_equal(sf_percent_decode(scratch_arena(), sf_span_of("a%00b"), true).size, 3);
}

static void a_percent_sign_that_starts_no_escape_stays(void **state)
{
    assert_string_equal(decode("100% %zz %%41 %4", false), "100% %zz %A %4");
    assert_string_equal(sf_percent_decode(scratch_arena(), (sf_span){ "%41", 2 }, false).data,
                        "%4");
}

static void encoding_keeps_the_unreserved_and_comes_back(void **state)
{
    const char *text = "aZ9-._~ +/?&=%@`ż";
    const char *encoded = sf_text_url_encode(scratch_arena(), text);
    assert_string_equal(encoded, "aZ9-._~%20%2B%2F%3F%26%3D%25%40%60%C5%BC");
    assert_string_equal(decode(encoded, true), text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(escapes_are_decoded_once),
        cmocka_unit_test(a_percent_sign_that_starts_no_escape_stays),
        cmocka_unit_test(encoding_keeps_the_unreserved_and_comes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

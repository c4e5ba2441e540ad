#include "i18n/text.h"
#include "support/scratch.h"

static void spellings_of_one_email_become_one(void **state)
{
    static const char *const cases[][2] = {
        { " ADA@Example.com\r\n", "ada@example.com" },
        { "\ufeff\u00a0ada@example.com\u3000", "ada@example.com" },
        { "JOSE\u0301@example.com", "jos\u00e9@example.com" },
        { "ŻÓŁĆ@ПРИМЕР.рф", "żółć@пример.рф" },
        { "STRAßE@example.com", "straße@example.com" },
        { "ΟΔΥΣΣΕΥΣ@example.com", "οδυσσευς@example.com" },
        { "\u1112\u1161\u11ab@example.com", "\ud55c@example.com" },
        { " \t ", "" },
    };
    sf_arena *arena = scratch_arena();
    for (size_t i = 0; i < SF_COUNT(cases); i++) {
        assert_string_equal(sf_text_canonical(arena, cases[i][0]), cases[i][1]);
        assert_string_equal(sf_text_canonical(arena, cases[i][1]), cases[i][1]);
    }
}

static void trimming_and_composing_change_nothing_else(void **state)
{
    sf_arena *arena = scratch_arena();
    assert_string_equal(sf_text_trim(arena, "\ufeff A  e\u0301\u2003"), "A  e\u0301");
    assert_string_equal(sf_text_nfc(arena, " E\u0301 \ufb01 "), " \u00c9 \ufb01 ");
    assert_string_equal(sf_text_nfc(arena, "\u0390\u1f82\U0001d160"),
                        "\u0390\u1f82\U0001d158\U0001d165\U0001d16e");
    assert_int_equal(sf_text_length("aż€😀"), 4);
    assert_int_equal(sf_text_length(NULL), 0);
}

static void a_flood_of_combining_marks_is_kept(void **state)
{
    const char *marks = scratch_repeat("\u0301\u0316", 100000);
    assert_int_equal(sf_text_length(sf_text_nfc(scratch_arena(), marks)), 200000);
}

static void what_is_not_utf8_gives_null(void **state)
{
    sf_arena *arena = scratch_arena();
    for (const char *const *bad =
             SF_NAMES("\xff", "a\xc3", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80");
         *bad; bad++) {
        assert_false(sf_text_is_valid(sf_span_of(*bad)));
        assert_null(sf_text_trim(arena, *bad));
        assert_null(sf_text_nfc(arena, *bad));
        assert_null(sf_text_canonical(arena, *bad));
        assert_null(sf_text_url_encode(arena, *bad));
    }
    assert_false(sf_text_is_valid((sf_span){ "a\0b", 3 }));
    assert_null(sf_text_canonical(arena, NULL));
}

static void an_email_is_one_bare_address(void **state)
{
    for (const char *const *good =
             SF_NAMES("a@b", "o'neil+tag@mail.example-1.org", "żółć@пример.рф",
                      scratch_printf("%s@b.de", scratch_repeat("a", 249)));
         *good; good++)
        assert_true(sf_text_is_email(*good));
    for (const char *const *bad =
             SF_NAMES("", "a", "a@", "@b", "a@b@c", "a b@c", "a@b, c@d", "Ada <a@b>",
                      "a@b\r\nBcc: c@d", ".a@b", "a..b@c", "a@b.", "a\u202e@b", "=?utf-8?q?x?=@b",
                      "\xff@b", scratch_printf("%s@b.de", scratch_repeat("a", 250)));
         *bad; bad++)
        if (sf_text_is_email(*bad))
            fail_msg("accepted %s", *bad);
    assert_false(sf_text_is_email(NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_email_become_one),
        cmocka_unit_test(trimming_and_composing_change_nothing_else),
        cmocka_unit_test(a_flood_of_combining_marks_is_kept),
        cmocka_unit_test(what_is_not_utf8_gives_null),
        cmocka_unit_test(an_email_is_one_bare_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

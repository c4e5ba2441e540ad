#include <sf/testing.h>

#include <string.h>

static void durations_are_summed_whatever_their_spelling(void **state)
{
    static const struct {
        const char *text;
        int64_t ms;
    } cases[] = {
        { "1500ms", 1500 },        { "30s", 30000 },
        { "1h30m", 5400000 },      { "1.5h", 5400000 },
        { "7d", 604800000 },       { "2w", 1209600000 },
        { "10 minutes", 600000 },  { " 1 H 30 Min\r", 5400000 },
        { "0.1s", 100 },           { ".5s", 500 },
        { "3650d", 315360000000 }, { "10 years", 315360000000 },
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        int64_t ms = -1;
        assert_int_equal(sf_duration_parse(cases[i].text, &ms, NULL), SF_OK);
        assert_int_equal(ms, cases[i].ms);
    }
}

static void anything_else_is_refused_and_quoted(void **state)
{
    for (const char *const *text = SF_NAMES("", "60", "m", "1x", "-1s", "1.2.3s", ".s", "1e3s",
                                            "1h30", "1,5h", "11y", "99999999999999999999999w");
         *text; text++) {
        int64_t ms;
        sf_error error;
        assert_int_equal(sf_duration_parse(*text, &ms, &error), SF_INVALID);
        assert_non_null(strstr(error.message, *text));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_are_summed_whatever_their_spelling),
        cmocka_unit_test(anything_else_is_refused_and_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

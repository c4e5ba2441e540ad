#include "base/log_line.h"
#include "support/support.h"

#include <jansson.h>
#include <time.h>

static const char *formatted(bool json, const char *message, const sf_log_field *fields)
{
    sf_log_line line;
    sf_log_line_format(&line, json, 1007, SF_LOG_INFO, message, fields);
    return scratch_printf("%.*s", (int)line.size, line.text);
}

static void the_time_agrees_with_the_c_library(void **state)
{
    int64_t years = sizeof(time_t) > 4 ? 450 : 67;
    for (time_t now = 0; now < years * 365 * 86400; now += 86400 - 61) {
        char expected[32];
        struct tm utc;
        sf_log_line line;
        sf_log_line_format(&line, false, (int64_t)now * 1000 + 42, SF_LOG_INFO, "", NULL);
        size_t size = strftime(expected, sizeof expected, "%FT%T.042Z", gmtime_r(&now, &utc));
        assert_memory_equal(line.text, expected, size);
    }
}

static void values_are_escaped_in_both_formats(void **state)
{
    const sf_log_field fields[] = { { .name = "text", .text = "é \"\\\xff" },
                                    { .name = "zero" },
                                    { .name = "least", .number = INT64_MIN },
                                    { 0 } };
    assert_string_equal(
        formatted(false, "a\nb", fields),
        "1970-01-01T00:00:01.007Z INFO  a\\u000ab text=\"é \\\"\\\\\\u00ff\" zero=0 least=-9223372036854775808\n");
    assert_string_equal(
        formatted(true, "a\nb", fields),
        "{\"time\":\"1970-01-01T00:00:01.007Z\",\"level\":\"info\",\"message\":\"a\\u000ab\",\"text\":\"é \\\"\\\\\\u00ff\",\"zero\":0,\"least\":-9223372036854775808}\n");
}

static void long_values_are_cut_and_the_line_stays_json(void **state)
{
    const char *text = scratch_repeat("\1€\"", 3000);
    const sf_log_field fields[] = { { "a", text, 0 }, { "b", text, 0 }, { "c", NULL, 7 }, { 0 } };
    json_t *line = json_loads(formatted(true, text, fields), 0, NULL);
    assert_int_equal(json_integer_value(json_object_get(line, "c")), 7);
    json_decref(line);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_time_agrees_with_the_c_library),
        cmocka_unit_test(values_are_escaped_in_both_formats),
        cmocka_unit_test(long_values_are_cut_and_the_line_stays_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

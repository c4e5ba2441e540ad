/* Periods in time zones, against Python's zoneinfo. TEST_ZONE_STEP=1 checks every zone's 60 years.
 */
#include "quota/calendar.h"
#include "support/support.h"

#include <time.h>

#define ZONES "/usr/share/zoneinfo"

static const sf_zone *zone_named(sf_arena *arena, const char *name)
{
    const sf_zone *zone;
    sf_error error;
    if (sf_zone_load(arena, ZONES, name, &zone, &error) != SF_OK)
        fail_msg("%s", error.message);
    return zone;
}

static void expect_period(const char *line, sf_period found, const char *name, int64_t starts,
                          int64_t ends)
{
    if (strcmp(found.name, name) != 0 || found.starts_at != starts || found.ends_at != ends)
        fail_msg("%.80s\nbut we have %s %lld %lld", line, found.name,
                 (long long)found.starts_at / 1000, (long long)found.ends_at / 1000);
}

static void periods_are_those_of_pythons_zoneinfo(void **state)
{
    test_process *python = process_run(
        SF_NAMES(require_program("python3"), SOURCE_DIR "/tests/support/zone_periods.py",
                 scratch_printf("%d", test_size("TEST_ZONE_STEP", 7))),
        NULL, NULL);
    assert_exit(python, 0);

    sf_arena *arena = scratch_arena();
    char *text = sf_arena_copy(arena, process_output(python), strlen(process_output(python)));
    const char *loaded = "";
    sf_calendar calendar = { 0 };
    int count = 0;
    for (char *line; (line = strsep(&text, "\n")) && *line; count++) {
        char *rest = sf_arena_copy(arena, line, strlen(line));
        const char *zone = strsep(&rest, " "), *unit = strsep(&rest, " ");
        const char *name = strsep(&rest, " ");
        int64_t starts = strtoll(rest, &rest, 10) * 1000, ends = strtoll(rest, NULL, 10) * 1000;
        if (strcmp(zone, loaded) != 0)
            calendar.zone = zone_named(arena, loaded = zone);
        calendar.unit = *unit == 'd' ? SF_DAILY : *unit == 'w' ? SF_WEEKLY : SF_MONTHLY;

        sf_period named;
        assert_true(sf_period_named(calendar, name, 0, &named));
        expect_period(line, named, name, starts, ends);
        /* The half hour after the start is where clocks that go back show the day before. */
        const int64_t moments[] = { starts, starts + 1800000, (starts + ends) / 2, ends - 1 };
        for (size_t i = 0; i < COUNT(moments) && starts < ends; i++)
            expect_period(line, sf_period_at(calendar, moments[i]), name, starts, ends);
    }
    print_message("%d periods\n", count);
    assert_true(count > 5000);
}

/* A file with no changes, and so only its rule. */
static const sf_zone *zone_with_rule(const char *rule)
{
    static const char block[51] = { 'T', 'Z', 'i', 'f', '3', [39] = 1, [43] = 1 };
    sf_buffer file = { .arena = scratch_arena() };
    sf_buffer_add(&file, block, sizeof block);
    sf_buffer_add(&file, block, sizeof block);
    sf_buffer_printf(&file, "\n%s\n", rule);
    return sf_zone_parse(file.arena, (sf_bytes){ file.data, file.size });
}

/* No zone has these forms today, so the C library is the witness. */
static void rules_by_the_day_of_the_year_are_those_of_the_c_library(void **state)
{
    for (const char *const *rule = SF_NAMES("AAA-3:30BBB,J59/24,J264/24", "AAA5BBB3,59,300/1:30:15",
                                            "<-02>2<-01>,J300/-1,J60/0");
         *rule; rule++) {
        const sf_zone *zone = zone_with_rule(*rule);
        assert_non_null(zone);
        setenv("TZ", *rule, 1);
        tzset();
        for (time_t time = 1800000000; time < 1865000000; time += 1800) {
            struct tm local;
            assert_int_equal(sf_zone_offset_at(zone, time).seconds,
                             localtime_r(&time, &local)->tm_gmtoff);
        }
    }
    unsetenv("TZ");

    const sf_zone *always_summer = zone_with_rule("EST5EDT,0/0,J365/25");
    for (int64_t time = 1798700000; time < 1798900000; time += 900)
        assert_int_equal(sf_zone_offset_at(always_summer, time).seconds, -4 * 3600);
}

static void a_damaged_file_is_refused_or_harmless(void **state)
{
    for (const char *const *rule = SF_NAMES("AAA", "AAA1BBB", "AAA1BBB,M13.1.0,M1.1.0", "<A1",
                                            "AAA99999999999", "AAA1BBB,J0,J5", "AAA1BBB,1,2,3");
         *rule; rule++)
        assert_null(zone_with_rule(*rule));

    unsigned char file[8192];
    FILE *in = fopen(ZONES "/Europe/Berlin", "rb");
    assert_non_null(in);
    size_t size = fread(file, 1, sizeof file, in);
    fclose(in);
    for (size_t i = 0; i < size; i++) {
        sf_arena *arena = sf_arena_new();
        assert_null(sf_zone_parse(arena, (sf_bytes){ sf_arena_copy(arena, file, i), i }));
        char *changed = sf_arena_copy(arena, file, size);
        changed[i] ^= (char)(1 << i % 8);
        const sf_zone *zone = sf_zone_parse(arena, (sf_bytes){ changed, size });
        sf_period period = sf_period_at((sf_calendar){ zone, SF_DAILY }, INT64_C(1806195600000));
        assert_true(period.starts_at < period.ends_at);
        sf_arena_free(arena);
    }
}

static void only_a_zones_name_is_a_zone(void **state)
{
    const sf_zone *zone;
    sf_error error;
    assert_int_equal(sf_zone_load(scratch_arena(), "/nowhere", "UTC", &zone, &error), SF_OK);
    assert_int_equal(sf_zone_load(scratch_arena(), "/nowhere", NULL, &zone, &error), SF_OK);
    for (const char *const *name =
             SF_NAMES("Europe/Atlantis", "Europe", "", "../zoneinfo/CET", "leapseconds",
                      "localtime", "right/Europe/Berlin", "CET/x");
         *name; name++) {
        assert_int_equal(sf_zone_load(scratch_arena(), ZONES, *name, &zone, &error), SF_INVALID);
        assert_has(error.message, scratch_printf("\"%s\" is not a time zone", *name));
    }
}

static const char *period_named(sf_quota_period unit, const char *text)
{
    sf_period period;
    return sf_period_named((sf_calendar){ NULL, unit }, text, INT64_C(1800000000000), &period)
               ? scratch_printf("%s", period.name)
               : "none";
}

static void a_period_is_named_by_any_of_its_days(void **state)
{
    assert_string_equal(period_named(SF_MONTHLY, NULL), "2027-01");
    assert_string_equal(period_named(SF_MONTHLY, "Last"), "2026-12");
    assert_string_equal(period_named(SF_MONTHLY, "2028-2-29"), "2028-02");
    assert_string_equal(period_named(SF_WEEKLY, "last"), "2027-01-04");
    assert_string_equal(period_named(SF_WEEKLY, "2027-01-03"), "2026-12-28");
    assert_string_equal(period_named(SF_DAILY, "2027-01"), "none");
    for (const char *const *text =
             SF_NAMES("", "2027", "2027-13", "2027-02-29", "2027-01-", "27-01", "2027-01-01x");
         *text; text++)
        assert_string_equal(period_named(SF_MONTHLY, *text), "none");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(periods_are_those_of_pythons_zoneinfo),
        cmocka_unit_test(rules_by_the_day_of_the_year_are_those_of_the_c_library),
        cmocka_unit_test(a_damaged_file_is_refused_or_harmless),
        cmocka_unit_test(only_a_zones_name_is_a_zone),
        cmocka_unit_test(a_period_is_named_by_any_of_its_days),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "support/support.h"

#define HEADER "scenario\tlimit\twindow_ms\tt_ms\top\tkey\tcost\twait_ms\n"

static test_process *replay(const char *store, const char *trace)
{
    return process_run(SF_NAMES(BUILD_DIR "/sf-replay", store), NULL, trace);
}

static void both_traces_replay_on_both_stores(void **state)
{
    const char *file = scratch_printf("sqlite:%s/limits.db", scratch_folder());
    for (const char *const *name = SF_NAMES("fixed-window", "gcra"); *name; name++) {
        const char *trace =
            scratch_read(scratch_printf(SOURCE_DIR "/framework/testing/traces/%s.tsv", *name));
        for (const char *const *store = SF_NAMES("memory", file, file); *store; store++)
            assert_string_equal(process_output(replay(*store, trace)), trace);
    }
}

static void results_and_spelling_of_the_input_do_not_matter(void **state)
{
    const char *trace = "\xef\xbb\xbf"
                        "Scenario\tLimit\twindow_ms\tt_ms\top\tkey\tcost\r\n"
                        "s\t1\t1000\t0\thit\ta\t1\t777\r\n\r\ns\t1\t1000\t 1\thit\ta\t1";
    assert_string_equal(process_output(replay("memory", trace)),
                        HEADER "s\t1\t1000\t0\thit\ta\t1\t0\ns\t1\t1000\t1\thit\ta\t1\t999\n");
}

static void a_bad_trace_names_its_line(void **state)
{
    const char *const cases[][2] = {
        { "", "is empty" },
        { "a,b\n", "line 1: the header must be" },
        { HEADER "s\t1\n", "line 2: a row needs 7 cells" },
        { HEADER "s\tx\t1\t0\thit\ta\t1\n", "line 2: \"x\" is not a whole number" },
        { HEADER "s\t0\t1\t0\thit\ta\t1\n", "line 2: the limit" },
        { HEADER "s\t1\t1\t-1\thit\ta\t1\n", "line 2: t_ms" },
        { HEADER "s\t1\t1\t0\tjump\ta\t1\n", "line 2: \"jump\" is no operation" },
        { HEADER "s\t1\t1\t0\tcharge\ta\t-1\n", "line 2: the amount -1" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        test_process *run = replay("memory", cases[i][0]);
        assert_exit(run, 1);
        assert_has(process_errors(run), cases[i][1]);
    }
    assert_exit(replay("redis", ""), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_traces_replay_on_both_stores),
        cmocka_unit_test(results_and_spelling_of_the_input_do_not_matter),
        cmocka_unit_test(a_bad_trace_names_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "support/site.h"

typedef struct counter {
    int64_t step;
    int64_t total;
} counter;

static const char *events = "";

static sf_status configure_counter(sf_app *app, void *state, sf_error *error)
{
    ((counter *)state)->step = sf_setting_int(sf_app_settings(app), "STEP", 1, 0, 9);
    return SF_OK;
}

static sf_status start_counter(const sf_task *task, void *state, sf_error *error)
{
    events = scratch_printf("%sstart ", events);
    return ((counter *)state)->step ? SF_OK : sf_fail(error, SF_INVALID, "it would stand still");
}

static void stop_counter(sf_app *app, void *state)
{
    events = scratch_printf("%sstop ", events);
}

static const sf_module counter_module;

static sf_status tick(const sf_task *task, sf_error *error)
{
    counter *state = sf_app_state(task->app, &counter_module);
    state->total += state->step;
    sf_app_log(task->app, SF_LOG_WARN, "total\n%d", (int)state->total);
    if (state->total < 9)
        sf_app_wake(task->app, "tick");
    return SF_OK;
}

static const sf_module counter_module = {
    .name = "counter",
    .stateSize = sizeof(counter),
    .configure = configure_counter,
    .start = start_counter,
    .stop = stop_counter,
    .jobs = (const sf_job[]){ { .name = "tick", .every = "1h", .run = tick }, { 0 } },
};

static const sf_module counting = { .needs = (const sf_module *const[]){ &counter_module,
                                                                         &counter_module, NULL } };

static void a_module_has_settings_state_hooks_and_jobs(void **state)
{
    sf_test *test = sf_test_new(site_options(counting), SF_NAMES("STEP=4"));
    sf_test_run_jobs(test);
    assert_has(sf_test_log(test), " WARN  total\\u000a12\n");
    sf_test_free(test);
    assert_string_equal(events, "start stop ");

    assert_site_refused(counting, SF_NAMES("STEP=10"),
                        "STEP is \"10\", but must be a whole number from 0 to 9");
    assert_site_refused(counting, SF_NAMES("STEP=0"), "it would stand still");
    assert_string_equal(events, "start stop start ");
}

static void faulty_modules_are_named(void **state)
{
    static const sf_module *circle[2];
    static const sf_module snake = { .name = "snake", .needs = circle };
    circle[0] = &snake;
    assert_site_refused(snake, NULL, "circle of .needs");
    assert_site_refused((sf_module){ .name = "tokens" }, NULL, "two modules are named tokens");
    assert_site_refused((sf_module){ .jobs = (sf_job[]){ { "tick", "often", tick }, { 0 } } }, NULL,
                        "job tick needs");
    assert_site_refused(
        (sf_module){ .limits = (const sf_limit *[]){ &(sf_limit){ .points = 1 }, NULL } }, NULL,
        "module site: the limit needs a duration");
    assert_site_refused((sf_module){ ROUTES(ROUTE(.path = "/")) }, NULL,
                        "route 1 does not start with SF_GET");
}

static void a_bad_setting_stops_start_up_with_its_name(void **state)
{
    const char *const *settings =
        SF_NAMES("SF_LISTEN=8080", "SF_THREADS=0", "SF_LOG_LEVEL=loud", "SF_LOG_FORMAT=xml",
                 "SF_ENV=prod", "SF_BASE_URL=example.com", "SF_BASE_URL=https://a@example.com",
                 "SF_SECRET=short", "SF_REQUEST_TIMEOUT=1ms", "SF_TRUSTED_ORIGINS=*",
                 "SF_TRUSTED_ORIGINS=https://example.com/path", "SF_DATABASE_URL=mysql://x",
                 "SF_INTEGRATION_TEST=maybe", "RATE_LIMIT_ENABLED=2", "RATE_LIMIT_HEADERS=some",
                 "RATE_LIMIT_ALLOWLIST=me");
    for (; *settings; settings++)
        assert_site_refused((sf_module){ 0 }, SF_NAMES(*settings),
                            scratch_printf("%.*s", (int)strcspn(*settings, "="), *settings));
}

static void production_refuses_the_test_switches(void **state)
{
    const char *const *switches = SF_NAMES("SF_INTEGRATION_TEST=true", "SF_TEST_MODE=1");
    for (; *switches; switches++)
        assert_site_refused((sf_module){ 0 }, SF_NAMES("SF_ENV=Production", *switches),
                            "SF_ENV=production refuses");
}

static void likely_slips_get_one_warning(void **state)
{
    site_start((sf_module){ 0 },
               SF_NAMES("RATE_LIMIT_PONG_POINTS=1", "RATE_LIMIT_ENABLED= yes\r", "SF_THREADS= "));
    assert_has(sf_test_log(site), "RATE_LIMIT_PONG_POINTS is set but nothing reads it");
    assert_int_equal(count_of(sf_test_log(site), "WARN"), 1);

    ask("GET", "/readyz", SF_NAMES("X-Real-IP: 203.0.113.7"), NULL);
    ask("GET", "/readyz", SF_NAMES("X-Forwarded-For: 203.0.113.7"), NULL);
    assert_int_equal(count_of(sf_test_log(site), "set RATE_LIMIT_TRUST_PROXY"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_module_has_settings_state_hooks_and_jobs),
        cmocka_unit_test(faulty_modules_are_named),
        cmocka_unit_test(a_bad_setting_stops_start_up_with_its_name),
        cmocka_unit_test(production_refuses_the_test_switches),
        cmocka_unit_test(likely_slips_get_one_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

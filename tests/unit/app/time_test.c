/* A device whose clock boots in 1970, is set late, and is sometimes set wrong. */
#include "support/clock.h"
#include "support/site.h"

#include <sf/queue.h>

#define MINUTE INT64_C(60000)
#define DAY (1440 * MINUTE)
#define YEAR (365 * DAY)
#define TODAY INT64_C(1800000000000)

static fake_clock fake;
static const char *folder;
static sf_test *device;
static sf_app *app;
static int daily_runs;

static sf_response *tell_time(sf_request *req)
{
    return sf_reply(req, 200, SF_JSON("now", sf_app_now(sf_request_app(req))));
}

static sf_status count_run(const sf_task *task, const sf_attempt *attempt, sf_error *error)
{
    daily_runs++;
    return SF_OK;
}

static const sf_queue_job daily = { .name = "daily", .run = count_run, .daily = "03:00" };
static const sf_queue_job later = { .name = "later", .run = count_run };
static const sf_route time_route = { SF_GET("/", tell_time) };

/* The test kit stores nothing when it stops, so each boot follows a power cut. */
static void boot(int64_t wall)
{
    sf_test_free(device);
    fake.wall = wall;
    fake.monotonic = 5000;
    sf_app_options options =
        *site_options((sf_module){ ROUTES(&time_route), .queue = SF_QUEUE(&daily, &later) });
    options.clock = &fake.clock;
    device = sf_test_new(&options, SF_NAMES(scratch_printf("SF_DATA_DIR=%s", folder)));
    app = sf_test_task(device)->app;
}

static int64_t time_of_request(void)
{
    return strtoll(sf_test_json(sf_test_get(sf_test_connect(device, NULL), "/"), "now"), NULL, 10);
}

static int set_up(void **state)
{
    fake_clock_start(&fake);
    folder = scratch_folder();
    daily_runs = 0;
    return 0;
}

static int tear_down(void **state)
{
    sf_test_free(device);
    device = NULL;
    return 0;
}

static void a_boot_in_1970_goes_on_from_the_last_time_that_a_request_saw(void **state)
{
    boot(TODAY);
    fake_clock_advance(&fake, 40 * DAY);
    time_of_request();
    fake_clock_advance(&fake, MINUTE - 1);
    int64_t seen = time_of_request();

    boot(5000);
    int64_t first = time_of_request();
    assert_in_range(first, seen, seen + MINUTE);
    assert_false(sf_app_clock_believable(app));
    assert_int_equal(sf_app_system_time(app), 5000);
    assert_int_equal(sf_app_trust_clock(app, NULL), SF_INVALID);
    fake_clock_advance(&fake, 15 * MINUTE);
    assert_int_equal(time_of_request(), first + 15 * MINUTE);
    assert_has(sf_test_log(device), "the system's clock is unset");

    fake.wall = TODAY + 41 * DAY;
    assert_int_equal(time_of_request(), fake.wall);
    assert_true(sf_app_clock_believable(app));
}

static void a_right_clock_is_the_apps_time_after_any_restart(void **state)
{
    for (int64_t gap = 1, wall = TODAY; gap < 200 * DAY; gap *= 7) {
        boot(wall += gap);
        assert_int_equal(time_of_request(), wall);
        assert_true(sf_app_clock_believable(app));
    }
}

static void a_clock_that_is_set_back_is_met_slowly_or_trusted(void **state)
{
    boot(TODAY);
    fake.wall -= 60 * MINUTE;
    assert_int_equal(time_of_request(), TODAY);
    fake_clock_advance(&fake, 32 * MINUTE);
    assert_int_equal(time_of_request(), TODAY + 31 * MINUTE);
    fake_clock_advance(&fake, 2 * DAY);
    assert_int_equal(time_of_request(), fake.wall);

    int64_t seen = fake.wall;
    boot(seen - 30 * DAY);
    assert_in_range(time_of_request(), seen, seen + MINUTE);
    assert_int_equal(sf_app_trust_clock(app, NULL), SF_OK);
    assert_int_equal(time_of_request(), fake.wall);
    boot(fake.wall + 1);
    assert_int_equal(time_of_request(), fake.wall);
}

static void a_wild_jump_is_undone_when_the_clock_is_put_right(void **state)
{
    boot(TODAY);
    for (int64_t jump = YEAR, right = TODAY; jump < 100 * YEAR; jump *= 8) {
        fake.wall += jump;
        assert_int_equal(time_of_request(), fake.wall);
        assert_false(sf_app_clock_believable(app));
        assert_true(sf_app_cutoff(app, 90 * DAY) <= right - 90 * DAY);
        boot(5000);
        fake.wall = right += 10 * MINUTE;
        assert_int_equal(time_of_request(), right);
        assert_true(sf_app_clock_believable(app));
    }
}

static void a_wild_first_date_is_undone_too(void **state)
{
    boot(5000);
    fake.wall = TODAY + 70 * YEAR;
    time_of_request();
    boot(TODAY);
    assert_int_equal(time_of_request(), TODAY);
}

static void the_date_of_the_firmware_is_no_correction(void **state)
{
    boot(TODAY);
    fake.wall += 2 * YEAR;
    time_of_request();
    fake_clock_advance(&fake, 2 * DAY);
    int64_t seen = time_of_request();
    boot(TODAY);
    assert_true(time_of_request() >= seen);
}

static void setting_the_clock_makes_nothing_older(void **state)
{
    boot(5000);
    int64_t stamp = time_of_request();
    fake_clock_advance(&fake, DAY);
    fake.wall = TODAY;
    time_of_request();
    fake_clock_advance(&fake, 88 * DAY);
    time_of_request();
    boot(fake.wall + MINUTE);
    assert_true(sf_app_cutoff(app, 90 * DAY) < stamp);
    fake_clock_advance(&fake, DAY);
    assert_in_range(sf_app_cutoff(app, 90 * DAY), stamp, TODAY - 1);
    fake_clock_advance(&fake, 2 * DAY);
    assert_int_equal(sf_app_cutoff(app, 90 * DAY), fake.wall - 90 * DAY);
}

static void a_daily_job_runs_once_a_day_however_often_the_device_boots(void **state)
{
    boot(TODAY);
    for (int day = 1; day <= 5; day++) {
        fake_clock_advance(&fake, DAY);
        sf_test_run_jobs(device);
    }
    assert_int_equal(daily_runs, 5);
    for (int boots = 1; boots <= 3; boots++) {
        boot(5000);
        sf_test_run_jobs(device);
        fake.wall = TODAY + 5 * DAY + boots * 5 * MINUTE;
        sf_test_run_jobs(device);
    }
    assert_int_equal(daily_runs, 5);
}

static void a_job_that_was_put_off_during_a_wild_jump_waits_no_longer_for_it(void **state)
{
    boot(TODAY);
    fake.wall += 70 * YEAR;
    sf_test_run_jobs(device);
    assert_int_equal(sf_queue_add_with(app, sf_test_task(device)->db, &later, SF_JSON(),
                                       (sf_queue_options){ .after = "5m" }),
                     SF_OK);
    fake.wall = TODAY;
    sf_test_run_jobs(device);
    daily_runs = 0;
    fake_clock_advance(&fake, 5 * MINUTE);
    sf_test_run_jobs(device);
    assert_int_equal(daily_runs, 1);
}

static void an_idle_app_does_not_store_the_time(void **state)
{
    boot(TODAY);
    sf_test_run_jobs(device);
    const char *path = scratch_printf("%s/clock", folder), *before = scratch_read(path);
    assert_non_null(before);
    for (int round = 0; round < 10; round++) {
        fake_clock_advance(&fake, 10 * MINUTE);
        sf_test_run_jobs(device);
    }
    assert_string_equal(scratch_read(path), before);
}

static void a_damaged_file_is_replaced(void **state)
{
    scratch_write(folder, "clock", scratch_repeat("9", 512));
    boot(TODAY);
    assert_int_equal(time_of_request(), TODAY);
    boot(5000);
    assert_true(time_of_request() >= TODAY);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_boot_in_1970_goes_on_from_the_last_time_that_a_request_saw),
        TEST(a_right_clock_is_the_apps_time_after_any_restart),
        TEST(a_clock_that_is_set_back_is_met_slowly_or_trusted),
        TEST(a_wild_jump_is_undone_when_the_clock_is_put_right),
        TEST(a_wild_first_date_is_undone_too),
        TEST(the_date_of_the_firmware_is_no_correction),
        TEST(setting_the_clock_makes_nothing_older),
        TEST(a_daily_job_runs_once_a_day_however_often_the_device_boots),
        TEST(a_job_that_was_put_off_during_a_wild_jump_waits_no_longer_for_it),
        TEST(an_idle_app_does_not_store_the_time),
        TEST(a_damaged_file_is_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

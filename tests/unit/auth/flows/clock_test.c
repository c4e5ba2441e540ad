/* Signing in on a device whose clock lies. */
/* test: on-postgresql:no-sanitizer */
#include "sample.h"
#include "support/account.h"
#include "support/clock.h"
#include "support/postgresql.h"
#include "totp/totp.h"

#include <stdlib.h>
#include <time.h>

#define MINUTE INT64_C(60000)
#define DAY (1440 * MINUTE)
#define TODAY INT64_C(1800000000000)

static fake_clock fake;
static const char *folder;

/* The test kit stores nothing when it stops, so each boot follows a power cut. */
static void boot(int64_t wall)
{
    sf_test_free(app);
    fake_clock_start(&fake);
    fake.wall = wall;
    sf_app_options options = sample_options;
    options.clock = &fake.clock;
    app = sf_test_new(&options, SF_NAMES(scratch_printf("SF_DATA_DIR=%s", folder)));
    cheapen_hashing(sf_test_task(app)->app);
}

static void first_boot(int64_t wall)
{
    app = NULL;
    folder = scratch_folder();
    boot(wall);
    assert_int_equal(sf_auth_add_user(sf_test_task(app), ADA, PASSWORD, NULL, NULL, NULL), SF_OK);
}

static const char *new_session(void)
{
    return scratch_printf("%s", session_of(owner()));
}

static void what_has_expired_stays_so_after_a_boot_in_1970(void **state)
{
    first_boot(TODAY);
    const char *session = new_session();
    fake_clock_advance(&fake, 8 * DAY);
    assert_int_equal(status_with(session), 401);
    boot(5000);
    assert_int_equal(status_with(session), 401);

    const char *link = scratch_printf("%s", reset_token());
    boot(5000);
    fake_clock_advance(&fake, 15 * MINUTE);
    sf_assert_status(confirm_reset(stranger(), link, NEW_PASSWORD), 400);
    assert_int_equal(status_with(new_session()), 200);
}

static void what_a_wild_jump_handed_out_ends_with_it(void **state)
{
    first_boot(TODAY);
    fake.wall += 25000 * DAY;
    const char *session = new_session(), *link = reset_token();
    fake.wall = TODAY + MINUTE;
    sf_test_run_jobs(app);
    assert_int_equal(status_with(session), 401);
    sf_assert_status(confirm_reset(stranger(), link, NEW_PASSWORD), 400);
    assert_int_equal(status_with(new_session()), 200);
}

static void setting_the_clock_erases_no_audit_event(void **state)
{
    first_boot(5000);
    new_session();
    const char *count = "SELECT CAST(count(*) AS TEXT) AS it FROM auth_events";
    const char *events = stored(count);
    assert_string_not_equal(events, "0");
    const int64_t times[] = { TODAY, TODAY + 25000 * DAY, TODAY + MINUTE };
    for (size_t i = 0; i < COUNT(times); i++) {
        fake.wall = times[i];
        sf_test_run_jobs(app);
        assert_string_equal(stored(count), events);
    }
    fake_clock_advance(&fake, 91 * DAY);
    sf_test_run_jobs(app);
    assert_string_equal(stored(count), "0");
}

static void setting_the_clock_erases_no_failed_job(void **state)
{
    first_boot(5000);
    const char *failed = "SELECT name AS it FROM sf_queue_jobs WHERE due_at IS NULL";
    stored("INSERT INTO sf_queue_jobs (name, payload, added_at) VALUES ('lost', '{}', 5000)");
    sf_test_run_jobs(app);
    fake.wall = TODAY;
    sf_test_run_jobs(app);
    assert_non_null(stored(failed));
    fake_clock_advance(&fake, 31 * DAY);
    sf_test_run_jobs(app);
    assert_null(stored(failed));
}

static const char *accounts_after(int64_t step)
{
    fake_clock_advance(&fake, step);
    sf_test_run_jobs(app);
    return stored("SELECT CAST(count(*) AS TEXT) AS it FROM auth_users");
}

static void delete_own_account(void)
{
    sf_assert_status(sf_test_post(owner(), "/api/account/delete", "password=" PASSWORD), 200);
}

static void a_jump_makes_no_deletion_final(void **state)
{
    first_boot(TODAY);
    delete_own_account();
    fake.wall += 25000 * DAY;
    assert_string_equal(accounts_after(60 * MINUTE), "1");
    fake.wall -= 25000 * DAY;
    assert_string_equal(accounts_after(6 * DAY), "1");
    assert_string_equal(accounts_after(DAY), "0");
}

static void a_deletion_from_a_wild_jump_is_final_a_week_after_it(void **state)
{
    first_boot(TODAY);
    fake.wall += 25000 * DAY;
    delete_own_account();
    fake.wall = TODAY;
    assert_string_equal(accounts_after(60 * MINUTE), "1");
    assert_string_equal(stored("SELECT CAST(max(at) AS TEXT) AS it FROM auth_changes"),
                        scratch_printf("%lld", (long long)fake.wall));
    assert_string_equal(accounts_after(6 * DAY), "1");
    assert_string_equal(accounts_after(DAY), "0");
}

/* Other hosts on that database would find this one's links and leases wrong for days. */
static void only_postgresql_can_vouch_for_a_clock_that_is_set_back(void **state)
{
    fake_clock_start(&fake);
    int64_t ahead = time(NULL) * INT64_C(1000) + 120 * MINUTE;
    fake.wall = ahead;
    sf_app_options options = sample_options;
    options.clock = &fake.clock;
    app = sf_test_new(&options, with_test_database(NULL));
    const sf_app *server = sf_test_task(app)->app;

    fake.wall = ahead - 240 * MINUTE;
    sf_test_run_jobs(app);
    assert_int_equal(sf_app_now(server), ahead);

    fake.wall = time(NULL) * INT64_C(1000);
    sf_test_run_jobs(app);
    assert_int_equal(sf_app_now(server), getenv("TEST_DATABASE") ? fake.wall : ahead);
}

static const char *code_at(const char *secret, int64_t time)
{
    char code[SF_AUTH_TOTP_DIGITS + 1];
    assert_true(sf_auth_totp_code(secret, time / SF_AUTH_TOTP_STEP_MS, code));
    return scratch_printf("%s", code);
}

static const sf_test_response *verify(const char *path, const char *code)
{
    sf_test_client *client = stranger();
    const char *challenge = sf_test_json(log_in(client, PASSWORD), "challenge");
    return sf_test_post(client, path, "challenge=%s&code=%s", challenge, code);
}

static void a_code_that_fails_for_the_clock_says_so_and_a_recovery_code_works(void **state)
{
    first_boot(TODAY);
    sf_test_client *ada = owner();
    const char *secret = scratch_printf(
        "%s", sf_test_json(sf_test_post(ada, "/api/2fa/enrol", "password=" PASSWORD), "secret"));
    const char *recovery = scratch_printf(
        "%s", sf_test_json(sf_test_post(ada, "/api/2fa/confirm", "code=%s", code_at(secret, TODAY)),
                           "recoveryCodes.0"));
    sf_assert_json(verify("/api/2fa/verify", "wrong"), "code", "wrong_code");
    fake_clock_advance(&fake, 40 * DAY);
    verify("/api/2fa/verify", "wrong");

    boot(5000);
    const char *code = code_at(secret, TODAY + DAY);
    sf_assert_json(verify("/api/2fa/verify", code), "code", "wrong_clock");
    sf_assert_status(verify("/api/2fa/verify", recovery), 200);

    /* The app's time is ahead of the truth, and codes go by the clock that has been set. */
    fake.wall = TODAY + DAY;
    sf_assert_status(verify("/api/2fa/verify", code), 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(what_has_expired_stays_so_after_a_boot_in_1970),
        TEST(what_a_wild_jump_handed_out_ends_with_it),
        TEST(setting_the_clock_erases_no_audit_event),
        TEST(setting_the_clock_erases_no_failed_job),
        TEST(a_jump_makes_no_deletion_final),
        TEST(a_deletion_from_a_wild_jump_is_final_a_week_after_it),
        TEST(only_postgresql_can_vouch_for_a_clock_that_is_set_back),
        TEST(a_code_that_fails_for_the_clock_says_so_and_a_recovery_code_works),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

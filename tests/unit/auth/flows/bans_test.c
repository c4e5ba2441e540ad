/* An operator's ban at sign-in. */
/* test: on-postgresql:no-sanitizer */
#include "support/account.h"

static void no_key_and_no_device_cookie_gets_past_a_ban(void **state)
{
    account_start(NULL);
    sf_test_client *device = sf_test_connect(app, "203.0.113.7");
    sf_assert_status(log_in(device, PASSWORD), 200);
    for (const char *const *prefix = SF_NAMES("login-ip", "login", "login-account", SF_ALL_LIMITS);
         *prefix; prefix++) {
        const sf_task *task = sf_test_task(app);
        assert_int_equal(sf_ban_add(task, *prefix, "203.0.113.0/24", "1h", NULL), SF_OK);
        sf_assert_header(log_in(device, PASSWORD), "Retry-After", "3600");
        sf_assert_header(log_in(sf_test_connect(app, "203.0.113.8"), PASSWORD), "Retry-After",
                         "3600");
        sf_assert_status(log_in(stranger(), PASSWORD), 200);
        assert_int_equal(sf_ban_lift(task, *prefix, "203.0.113.0/24", NULL), SF_OK);
        sf_assert_status(log_in(device, PASSWORD), 200);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { TEST(no_key_and_no_device_cookie_gets_past_a_ban) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

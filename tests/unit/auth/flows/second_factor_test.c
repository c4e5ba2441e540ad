#include "support/account.h"

static const char *secret;
static const sf_test_response *confirmation;

/* The code of an independent implementation, so many steps from now. */
static const char *code(int steps)
{
    long long seconds = sf_app_now(sf_test_task(app)->app) / 1000 + 30LL * steps;
    test_process *tool = process_run(SF_NAMES(require_program("oathtool"), "--totp", "--base32",
                                              "--now", scratch_printf("@%lld", seconds), secret),
                                     NULL, NULL);
    assert_exit(tool, 0);
    return scratch_printf("%.6s", process_output(tool));
}

static sf_test_client *enrol(const char *const *settings)
{
    account_start(settings);
    sf_test_client *client = owner();
    secret = sf_test_json(sf_test_post(client, "/api/2fa/enrol", "password=" PASSWORD), "secret");
    confirmation = sf_test_post(client, "/api/2fa/confirm", "code=%s", code(0));
    sf_assert_status(confirmation, 200);
    sf_test_advance(app, "5m");
    return client;
}

static const char *challenge(void)
{
    const sf_test_response *response = log_in(stranger(), PASSWORD);
    sf_assert_json(response, "twoFactor", "true");
    sf_assert_json(response, "token", NULL);
    sf_assert_header(response, "Set-Cookie", NULL);
    return sf_test_json(response, "challenge");
}

static const sf_test_response *verify(const char *challenged, const char *typed)
{
    return sf_test_post(stranger(), "/api/2fa/verify", "challenge=%s&code=%s", challenged, typed);
}

static void enrolling_takes_the_password_and_then_a_code(void **state)
{
    account_start(NULL);
    sf_test_client *client = owner();
    sf_assert_json(sf_test_post(client, "/api/2fa/confirm", "code=123456"), "code",
                   "2fa_not_begun");
    sf_assert_status(sf_test_post(client, "/api/2fa/enrol", "password=wrong"), 422);
    const sf_test_response *begun = sf_test_post(client, "/api/2fa/enrol", "password=" PASSWORD);
    secret = sf_test_json(begun, "secret");
    sf_assert_json(
        begun, "uri",
        scratch_printf("otpauth://totp/Steadfast:ada%%40example.com?secret=%s&issuer=Steadfast",
                       secret));
    sf_assert_status(sf_test_post(client, "/api/2fa/confirm", "code=%s", code(5)), 422);
    sf_assert_json(sf_test_get(owner(), "/api/2fa"), "enabled", "false");

    sf_assert_status(sf_test_post(client, "/api/2fa/confirm", "code=%s", code(0)), 200);
    sf_assert_json(sf_test_get(client, "/api/2fa"), "recoveryCodesLeft", "10");
    sf_assert_json(sf_test_post(client, "/api/2fa/enrol", "password=" PASSWORD), "code", "2fa_on");
    assert_null(strstr(stored("SELECT totp_secret AS it FROM auth_users"), secret));
    sf_assert_status(verify(challenge(), code(0)), 401);
}

static void an_abandoned_enrolment_is_of_no_use_to_a_stolen_session(void **state)
{
    account_start(NULL);
    sf_test_client *client = owner();
    secret = sf_test_json(sf_test_post(client, "/api/2fa/enrol", "password=" PASSWORD), "secret");
    sf_test_advance(app, "15m");
    sf_assert_json(sf_test_post(client, "/api/2fa/confirm", "code=%s", code(0)), "code",
                   "2fa_not_begun");

    secret = sf_test_json(sf_test_post(client, "/api/2fa/enrol", "password=" PASSWORD), "secret");
    sf_assert_status(sf_test_post(client, "/api/password",
                                  "currentPassword=" PASSWORD "&newPassword=" NEW_PASSWORD),
                     200);
    sf_assert_json(sf_test_post(client, "/api/2fa/confirm", "code=%s", code(0)), "code",
                   "2fa_not_begun");
}

static void a_reset_lets_the_owner_reach_the_second_factor_past_any_spent_budget(void **state)
{
    sf_test_client *client = enrol(SF_NAMES("RATE_LIMIT_LOGIN_ACCOUNT_POINTS=1"));
    sf_test_client *at_home = sf_test_connect(
        app, stored("SELECT replace(address, '/64', '') AS it FROM auth_addresses"));
    sf_assert_status(log_in(at_home, "wrong"), 401);
    guess_from_everywhere(ADA, 1);
    sf_assert_status(log_in(at_home, PASSWORD), 429);
    sf_assert_status(confirm_reset(client, reset_token(), PASSWORD), 200);
    sf_assert_json(log_in(at_home, PASSWORD), "twoFactor", "true");
}

static void the_allowlist_does_not_lift_the_cap_on_wrong_codes(void **state)
{
    enrol(SF_NAMES("RATE_LIMIT_ALLOWLIST=2001:db8::/32"));
    const char *challenged = challenge();
    for (int i = 1; i <= 11; i++)
        sf_assert_status(verify(challenged, "wrong"), i <= 10 ? 401 : 429);
}

static void a_code_and_a_challenge_each_work_once(void **state)
{
    enrol(NULL);
    const char *first = challenge();
    sf_assert_status(
        sf_test_send(stranger(), &(sf_test_request){ .path = "/api/me",
                                                     .headers = SF_NAMES(scratch_printf(
                                                         "Authorization: Bearer %s", first)) }),
        401);
    sf_assert_status(verify(first, code(-2)), 401);
    const sf_test_response *done = verify(first, scratch_printf("%.3s %s", code(-1), code(-1) + 3));
    assert_non_null(sf_test_json(done, "token"));
    assert_has(done->head, "sf_device=");

    sf_assert_json(verify(first, code(0)), "code", "invalid_challenge");
    sf_assert_json(verify(challenge(), code(-1)), "code", "wrong_code");
    sf_assert_status(verify(challenge(), code(1)), 200);
}

static void a_recovery_code_works_once(void **state)
{
    sf_test_client *client = enrol(NULL);
    const char *recovery = sf_test_json(confirmation, "recoveryCodes.9");
    sf_assert_status(verify(challenge(), sf_text_canonical(confirmation->arena, recovery)), 200);
    sf_assert_status(verify(challenge(), recovery), 401);
    sf_assert_json(sf_test_get(client, "/api/2fa"), "recoveryCodesLeft", "9");
}

static void a_challenge_dies_in_five_minutes_or_with_the_password(void **state)
{
    enrol(NULL);
    const char *old = challenge();
    sf_test_advance(app, "5m");
    sf_assert_status(verify(old, code(0)), 400);

    old = challenge();
    const sf_test_response *reset = confirm_reset(stranger(), reset_token(), PASSWORD);
    sf_assert_status(reset, 200);
    sf_assert_header(reset, "Set-Cookie", NULL);
    sf_assert_status(verify(old, code(0)), 400);
    sf_assert_status(verify(challenge(), code(0)), 200);
}

static void wrong_codes_are_limited_for_the_account_whatever_is_reset(void **state)
{
    enrol(NULL);
    for (int round = 0; round < 2; round++) {
        const char *challenged = challenge();
        for (int i = 0; i < 5; i++)
            sf_assert_status(verify(challenged, "wrong"), 401);
        sf_assert_header(verify(challenged, code(0)), "X-RateLimit-Limit", "5");
        sf_test_advance(app, "5m");
    }
    sf_assert_status(confirm_reset(stranger(), reset_token(), PASSWORD), 200);
    sf_assert_header(verify(challenge(), code(0)), "X-RateLimit-Limit", "10");

    sf_test_client *client = stranger();
    for (int i = 1; i <= 6; i++)
        sf_assert_status(sf_test_post(client, "/api/2fa/verify", "challenge=x&code=1"),
                         i <= 5 ? 400 : 429);
}

static void turning_off_takes_the_password_and_a_code(void **state)
{
    sf_test_client *client = enrol(NULL);
    sf_assert_status(sf_test_post(client, "/api/2fa/disable", "password=wrong&code=%s", code(0)),
                     422);
    sf_assert_status(
        sf_test_post(client, "/api/2fa/disable", "password=" PASSWORD "&code=%s", code(9)), 422);
    sf_assert_status(
        sf_test_post(client, "/api/2fa/disable", "password=" PASSWORD "&code=%s", code(0)), 200);
    sf_assert_json(sf_test_post(client, "/api/2fa/disable", "password=x&code=1"), "code",
                   "2fa_off");
    sf_assert_status(sf_test_get(owner(), "/api/me"), 200);
    assert_null(stored("SELECT 1 AS it FROM auth_recovery_codes"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(enrolling_takes_the_password_and_then_a_code),
        TEST(a_code_and_a_challenge_each_work_once),
        TEST(a_recovery_code_works_once),
        TEST(a_challenge_dies_in_five_minutes_or_with_the_password),
        TEST(wrong_codes_are_limited_for_the_account_whatever_is_reset),
        TEST(turning_off_takes_the_password_and_a_code),
        TEST(an_abandoned_enrolment_is_of_no_use_to_a_stolen_session),
        TEST(a_reset_lets_the_owner_reach_the_second_factor_past_any_spent_budget),
        TEST(the_allowlist_does_not_lift_the_cap_on_wrong_codes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test: on-postgresql:no-sanitizer */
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
    assert_null(
        strstr(stored("SELECT secret AS it FROM auth_credentials WHERE kind = 'totp'"), secret));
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

/* ASVS 6.4.3 */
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

/* ASVS 6.5.1 */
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

/* ASVS 6.5.1, 6.5.2, 6.5.4 */
static void a_recovery_code_works_once(void **state)
{
    sf_test_client *client = enrol(NULL);
    const char *recovery = sf_test_json(confirmation, "recoveryCodes.9");
    const char *plain = sf_text_plain_code(confirmation->arena, recovery);
    assert_int_equal(strlen(plain), 24); /* of base32, so 120 bits */
    assert_non_null(
        stored(scratch_printf("SELECT id AS it FROM auth_credentials WHERE secret = '%s'",
                              sf_sha256(confirmation->arena, plain, 24))));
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
        sf_assert_header(verify(challenged, code(0)), "X-RateLimit-Limit", round ? "10" : "5");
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
    assert_null(stored(
        "SELECT 1 AS it FROM auth_credentials WHERE kind = 'recovery-code' AND removed_at IS NULL"));
}

static void a_code_is_read_as_any_keyboard_types_it(void **state)
{
    enrol(NULL);
    /* The first bytes and the last byte of zero in Arabic, Persian, Devanagari and full width. */
    static const struct {
        const char *lead;
        int zero;
        const char *gap;
    } keyboards[] = {
        { "%D9", 0xa0, "%C2%A0" },
        { "%DB", 0xb0, "%E2%80%8F" },
        { "%E0%A5", 0xa6, "%E2%80%93" },
        { "%EF%BC", 0x90, "%E3%80%80" },
    };
    for (size_t i = 0; i < COUNT(keyboards); i++) {
        const char *typed = "", *digits = code(0);
        for (int at = 0; at < 6; at++)
            typed = scratch_printf("%s%s%s%%%02X", typed, at == 3 ? keyboards[i].gap : "",
                                   keyboards[i].lead, keyboards[i].zero + digits[at] - '0');
        sf_assert_status(verify(challenge(), typed), 200);
        sf_test_advance(app, "30s");
    }
    const char *recovery = sf_test_json(confirmation, "recoveryCodes.0");
    sf_assert_status(
        verify(challenge(), scratch_printf("%.6s%%E2%%80%%91%s%%0D%%0A", recovery, recovery + 7)),
        200);
}

static const sf_test_response *renew(sf_test_client *client, const char *password,
                                     const char *typed)
{
    return sf_test_post(client, "/api/2fa/recovery-codes", "password=%s&code=%s", password, typed);
}

static void new_recovery_codes_take_both_factors_and_replace_the_old(void **state)
{
    sf_test_client *client = enrol(NULL);
    sf_assert_status(renew(stranger(), PASSWORD, code(0)), 401);
    sf_assert_status(renew(client, "wrong", code(0)), 422);
    sf_assert_status(renew(client, PASSWORD, code(9)), 422);
    const sf_test_response *renewed = renew(client, PASSWORD, code(0));
    sf_assert_status(renewed, 200);
    sf_assert_json(sf_test_get(client, "/api/2fa"), "recoveryCodesLeft", "10");
    assert_redirect(sf_test_get(client, "/account/2fa/codes"), "/account");
    assert_non_null(
        stored("SELECT 1 AS it FROM auth_events WHERE event = 'recovery-codes-renewed'"));
    sf_assert_status(verify(challenge(), sf_test_json(confirmation, "recoveryCodes.0")), 401);
    sf_assert_status(verify(challenge(), sf_test_json(renewed, "recoveryCodes.9")), 200);

    for (int wrong = 3; wrong <= 11; wrong++)
        sf_assert_status(renew(client, PASSWORD, "wrong"), wrong <= 10 ? 422 : 429);
}

static const char *first_code_shown(sf_test_client *client)
{
    const sf_test_response *page = sf_test_get(client, "/account/2fa/codes");
    sf_assert_contains(page, "<li><code>");
    return scratch_printf("%.27s", strstr(page->body, "<li><code>") + strlen("<li><code>"));
}

static const char *renew_on_the_page(sf_test_client *client)
{
    assert_redirect(
        sf_test_post(client, "/account/2fa/renew", "password=" PASSWORD "&code=%s", code(0)),
        "/account/2fa/codes");
    return first_code_shown(client);
}

static void recovery_codes_stay_on_their_page_until_saved_or_late(void **state)
{
    sf_test_client *client = enrol(NULL);
    const char *shown = renew_on_the_page(client);
    assert_string_equal(first_code_shown(client), shown);
    assert_null(strstr(stored("SELECT codes AS it FROM auth_unsaved_codes"), shown));
    sf_test_client *other = stranger();
    sf_assert_status(
        sf_test_post(other, "/api/2fa/verify", "challenge=%s&code=%s", challenge(), shown), 200);
    assert_redirect(sf_test_get(other, "/account/2fa/codes"), "/account");

    assert_redirect(sf_test_post(client, "/account/2fa/codes", "saved=1"), "/account");
    assert_redirect(sf_test_get(client, "/account/2fa/codes"), "/account");
    sf_assert_contains(sf_test_get(client, "/account"), "cannot be shown again");

    sf_test_advance(app, "30s");
    renew_on_the_page(client);
    sf_test_advance(app, "15m");
    assert_redirect(sf_test_get(client, "/account/2fa/codes"), "/account");
    sf_test_run_jobs(app);
    assert_null(stored("SELECT 1 AS it FROM auth_unsaved_codes"));
}

static void the_account_page_warns_of_the_last_three_recovery_codes(void **state)
{
    sf_test_client *client = enrol(NULL);
    for (int i = 0; i < 7; i++) {
        assert_null(strstr(body_of_200(sf_test_get(client, "/account")), "running out"));
        const char *recovery = sf_test_json(confirmation, scratch_printf("recoveryCodes.%d", i));
        sf_assert_status(verify(challenge(), recovery), 200);
    }
    sf_assert_contains(sf_test_get(client, "/account"), "running out");
}

static void an_expired_enrolment_says_so(void **state)
{
    account_start(NULL);
    sf_test_client *client = owner();
    sf_assert_status(sf_test_post(client, "/account/2fa", "password=" PASSWORD), 303);
    sf_test_advance(app, "15m");
    sf_assert_contains(sf_test_post(client, "/api/2fa/confirm", "code=1"), "has expired");
    assert_redirect(sf_test_post(client, "/account/2fa/confirm", "code=1"), "/account/2fa");
    sf_assert_contains(sf_test_get(client, "/account/2fa"), "has expired");
}

static sf_test_client *at_the_code_page(void)
{
    sf_test_client *client = stranger();
    assert_redirect(sf_test_post(client, "/login", RIGHT_LOGIN), "/login/verify");
    return client;
}

static const sf_test_response *enter(sf_test_client *client, const char *typed)
{
    return sf_test_post(client, "/login/verify", "challenge=%s&code=%s",
                        sf_test_cookie(client, "sf_challenge"), typed);
}

static void a_mistyped_recovery_code_keeps_its_box_open(void **state)
{
    enrol(NULL);
    sf_test_client *client = at_the_code_page();
    sf_assert_contains(enter(client, "123456"), "<details>");
    const sf_test_response *page = enter(client, "ABCDEF-GH&recovery=1");
    sf_assert_contains(page, "<details open>");
    sf_assert_contains(page, "value=\"ABCDEF-GH\"");
}

static void the_code_page_asks_for_no_wait_that_its_challenge_would_not_survive(void **state)
{
    enrol(NULL);
    sf_test_client *client = at_the_code_page();
    for (int i = 0; i < 5; i++)
        sf_assert_status(enter(client, "wrong"), 401);
    const sf_test_response *page = enter(client, code(0));
    sf_assert_header(page, "Retry-After", "300");
    sf_assert_contains(page, "After the wait, start again");
    assert_null(strstr(page->body, "name=\"code\""));

    sf_test_advance(app, "4m");
    client = at_the_code_page();
    page = enter(client, code(0));
    sf_assert_contains(page, "You can try again in 60 seconds.");
    sf_assert_contains(page, "name=\"code\"");
    sf_test_advance(app, "60s");
    assert_redirect(enter(client, code(0)), "/");
}

static void pages_that_no_longer_apply_lead_on(void **state)
{
    sf_test_client *client = enrol(NULL);
    assert_redirect(sf_test_get(client, "/login/verify?next=/notes"), "/notes");
    assert_redirect(sf_test_get(client, "/account/2fa"), "/account");
    sf_assert_contains(sf_test_get(client, "/account"), "is already on");
    assert_redirect(sf_test_get(client, "/account/2fa/confirm"), "/account/2fa/codes");

    sf_assert_status(
        sf_test_post(client, "/api/2fa/disable", "password=" PASSWORD "&code=%s", code(0)), 200);
    assert_redirect(sf_test_get(client, "/account/2fa/off"), "/account");
    assert_redirect(sf_test_get(client, "/account/2fa/renew"), "/account");
    sf_assert_json(renew(client, PASSWORD, code(1)), "code", "2fa_off");
}

static void a_right_code_gives_back_its_own_point_and_no_other(void **state)
{
    enrol(NULL);
    sf_test_client *office = stranger();
    for (int i = 0; i < 10; i++) {
        const char *recovery = sf_test_json(confirmation, scratch_printf("recoveryCodes.%d", i));
        const char *challenged = challenge();
        if (i >= 5)
            sf_assert_status(
                sf_test_post(office, "/api/2fa/verify", "challenge=%s&code=1", challenged), 401);
        sf_assert_status(
            sf_test_post(office, "/api/2fa/verify", "challenge=%s&code=%s", challenged, recovery),
            i < 9 ? 200 : 429);
    }
}

static void a_refusal_states_the_wait_for_codes_when_that_is_longer(void **state)
{
    sf_test_client *client = enrol(SF_NAMES("RATE_LIMIT_2FA_ACCOUNT_POINTS=5"));
    sf_test_client *guesser = at_the_code_page();
    for (int i = 0; i < 5; i++)
        sf_assert_status(enter(guesser, "wrong"), 401);
    const sf_test_response *page = enter(guesser, "wrong");
    sf_assert_header(page, "Retry-After", "17280");
    sf_assert_contains(page, "You can try again in 5 hours.");

    for (int i = 0; i < 5; i++)
        sf_assert_status(renew(client, "wrong", "1"), 422);
    sf_assert_header(renew(client, PASSWORD, "1"), "Retry-After", "17280");
    sf_assert_header(
        sf_test_post(client, "/api/password", "currentPassword=x&newPassword=" NEW_PASSWORD),
        "Retry-After", "360");
}

static void a_neighbour_cannot_keep_a_device_from_its_second_factor(void **state)
{
    sf_test_client *own = enrol(NULL);
    const char *device = scratch_printf("Cookie: sf_device=%s", sf_test_cookie(own, "sf_device"));
    sf_test_client *office = stranger();
    for (int i = 0; i < 5; i++)
        sf_assert_status(sf_test_post(office, "/api/2fa/verify", "challenge=x&code=1"), 400);

    sf_test_request request = { "POST", "/api/2fa/verify", SF_NAMES("Cookie: sf_device=a.b"),
                                .body =
                                    scratch_printf("challenge=%s&code=%s", challenge(), code(0)) };
    sf_assert_status(sf_test_send(office, &request), 429);
    request.headers = SF_NAMES(device);
    sf_assert_status(sf_test_send(office, &request), 200);

    request.body = scratch_printf("challenge=%s&code=wrong", challenge());
    for (int i = 1; i <= 6; i++)
        sf_assert_status(sf_test_send(office, &request), i <= 5 ? 401 : 429);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_neighbour_cannot_keep_a_device_from_its_second_factor),
        TEST(enrolling_takes_the_password_and_then_a_code),
        TEST(a_code_and_a_challenge_each_work_once),
        TEST(a_recovery_code_works_once),
        TEST(a_challenge_dies_in_five_minutes_or_with_the_password),
        TEST(wrong_codes_are_limited_for_the_account_whatever_is_reset),
        TEST(turning_off_takes_the_password_and_a_code),
        TEST(an_abandoned_enrolment_is_of_no_use_to_a_stolen_session),
        TEST(a_reset_lets_the_owner_reach_the_second_factor_past_any_spent_budget),
        TEST(the_allowlist_does_not_lift_the_cap_on_wrong_codes),
        TEST(a_code_is_read_as_any_keyboard_types_it),
        TEST(new_recovery_codes_take_both_factors_and_replace_the_old),
        TEST(recovery_codes_stay_on_their_page_until_saved_or_late),
        TEST(the_account_page_warns_of_the_last_three_recovery_codes),
        TEST(an_expired_enrolment_says_so),
        TEST(a_mistyped_recovery_code_keeps_its_box_open),
        TEST(the_code_page_asks_for_no_wait_that_its_challenge_would_not_survive),
        TEST(pages_that_no_longer_apply_lead_on),
        TEST(a_right_code_gives_back_its_own_point_and_no_other),
        TEST(a_refusal_states_the_wait_for_codes_when_that_is_longer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

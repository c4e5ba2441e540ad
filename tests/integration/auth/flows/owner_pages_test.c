/* The account's pages let their owner tell things apart, and say only what is true. */
/* test: on-postgresql:no-sanitizer */
#include "auth/state.h"
#include "support/account.h"
#include "support/postgresql.h"

#define BOB "bob@example.com"
#define assert_lacks(response, text) assert_null(strstr((response)->body, text))

static const sf_test_response *follow(sf_test_client *client, const sf_test_response *response)
{
    sf_assert_status(response, 303);
    const char *location = sf_test_header(response, "Location");
    return sf_test_get(client, scratch_printf("%.*s", (int)strcspn(location, "#"), location));
}

static const char *code_for(const char *secret)
{
    const char *now =
        scratch_printf("--now=@%lld", (long long)sf_app_now(sf_test_task(app)->app) / 1000);
    return scratch_printf(
        "%.6s",
        process_output(process_run(
            SF_NAMES(require_program("oathtool"), "--totp", "--base32", now, secret), NULL, NULL)));
}

static const char *enrol(sf_test_client *client)
{
    return sf_test_json(sf_test_post(client, "/api/2fa/enrol", "password=" PASSWORD), "secret");
}

static const sf_test_response *turn_codes_on(sf_test_client *client)
{
    const sf_test_response *on =
        sf_test_post(client, "/api/2fa/confirm", "code=%s", code_for(enrol(client)));
    sf_assert_status(on, 200);
    return on;
}

static const char *last_mail(void)
{
    const char *last = "no mail";
    for (const char *mail; (mail = sf_test_take_mail(app));)
        last = scratch_printf("%s", mail);
    return last;
}

static const char *signup_link(const char *email)
{
    sf_assert_status(sf_test_post(stranger(), "/api/signup", "email=%s", email), 200);
    return scratch_printf("/signup/confirm?token=%s", token_in(next_link_mail(app)));
}

static void starting_to_enrol_again_keeps_the_scanned_secret_or_says_why_not(void **state)
{
    account_start(NULL);
    sf_test_client *ada = owner();
    const char *scanned = enrol(ada);
    sf_test_advance(app, "14m");
    assert_lacks(sf_test_get(ada, "/account/2fa"), "has expired");
    assert_string_equal(enrol(ada), scanned);
    assert_string_not_equal(enrol(owner()), scanned);
    sf_test_advance(app, "15m");
    sf_assert_contains(sf_test_get(ada, "/account/2fa"), "Remove it from your app");
    assert_string_not_equal(enrol(ada), scanned);
}

/* ASVS 7.4.3 */
static void turning_codes_on_ends_the_other_sessions(void **state)
{
    account_start(NULL);
    sf_test_client *ada = owner(), *other = owner();
    turn_codes_on(ada);
    assert_int_equal(status_with(session_of(other)), 401);
    assert_int_equal(status_with(session_of(ada)), 200);
}

static void an_operator_who_removes_the_factors_ends_sessions_and_keys(void **state)
{
    const char *const *settings =
        with_test_database(SF_NAMES(scratch_printf("SF_DATA_DIR=%s", scratch_folder())));
    account_start(settings);
    sf_test_client *phone = owner();
    turn_codes_on(phone);
    const char *key = sf_test_json(sf_test_post(phone, "/api/keys", "name=Script"), "key");
    assert_int_equal(status_with(key), 200);
    last_mail();
    assert_exit(app_command(SF_NAMES("user", "remove-2fa", ADA), settings, NULL), 0);
    assert_has(last_mail(), "any passkeys were removed");
    assert_int_equal(status_with(session_of(phone)), 401);
    assert_int_equal(status_with(key), 401);
    sf_assert_json(sf_test_get(owner(), "/api/2fa"), "recoveryCodesLeft", "0");
}

static void a_session_tells_when_and_how_it_began(void **state)
{
    account_start(NULL);
    sf_test_client *ada = owner(), *later = stranger();
    const char *code = sf_test_json(turn_codes_on(ada), "recoveryCodes.0");
    sf_assert_status(sf_test_post(later, "/api/2fa/verify", "challenge=%s&code=%s",
                                  sf_test_json(log_in(later, PASSWORD), "challenge"), code),
                     200);
    stored(
        "UPDATE auth_sessions SET created_at = created_at - 3600000 WHERE second_method IS NULL");
    const sf_test_response *list = sf_test_get(later, "/api/sessions");
    sf_assert_json(list, "sessions.0.method", "password");
    sf_assert_json(list, "sessions.0.secondFactor", "recovery-code");

    int64_t now = sf_app_now(sf_test_task(app)->app);
    const sf_test_response *page = sf_test_get(ada, "/account");
    sf_assert_contains(page, scratch_printf("Signed in %s · Password · Recovery code<",
                                            sf_auth_time_text(scratch_arena(), now)));
    sf_assert_contains(page, scratch_printf("Signed in %s · Password<",
                                            sf_auth_time_text(scratch_arena(), now - 3600000)));
    assert_string_equal(sf_auth_time_text(scratch_arena(), INT64_C(1772373900000)),
                        "2026-03-01 14:05 UTC");
}

static void a_new_key_has_a_page_that_can_be_loaded_again(void **state)
{
    account_start(NULL);
    sf_test_client *ada = owner();
    const sf_test_response *made = sf_test_post(ada, "/account/keys", "name=Script");
    const char *page = sf_test_header(made, "Location");
    const char *key = scratch_printf("%.47s", strstr(follow(ada, made)->body, "sfk_"));
    const sf_test_response *second = sf_test_post(ada, "/account/keys", "name=Other");
    sf_test_advance(app, "2m");
    sf_assert_status(sf_test_post(ada, "/language", "locale=de"), 303);
    sf_assert_contains(sf_test_get(ada, page),
                       scratch_printf("href=\"data:text/plain,%s%%0A\"", key));
    sf_assert_status(sf_test_post(ada, "/language", "locale=en"), 303);
    assert_int_equal(status_with(key), 200);
    assert_redirect(sf_test_get(owner(), page), "/account#keys");

    assert_redirect(sf_test_post(ada, page, "saved=1"), "/account#keys");
    const sf_test_response *list = follow(ada, sf_test_get(ada, page));
    sf_assert_contains(list, "cannot be shown again");
    sf_assert_contains(list, scratch_printf("<code>%.8s…</code> · Made 2", key));
    assert_lacks(list, key);
    sf_assert_status(follow(ada, second), 200);
    sf_test_advance(app, "13m");
    sf_assert_status(follow(ada, second), 303);
}

static void a_page_that_reports_a_change_opens_only_after_it(void **state)
{
    account_start(NULL);
    sf_test_client *ada = owner(), *visitor = stranger();
    for (int i = 0; i < 2; i++) {
        sf_test_client *client = i ? ada : visitor;
        sf_assert_status(sf_test_post(client, "/login/leave", "to=/reset&email=" BOB), 303);
        for (const char *const *path = SF_NAMES("/email/done", "/account/deleted", "/reset/done");
             *path; path++)
            assert_redirect(sf_test_get(client, *path), "/account");
    }
    sf_assert_contains(follow(ada, sf_test_post(ada, "/account/delete", "password=" PASSWORD)),
                       "Your account was deleted");
}

static void a_new_password_must_be_new_and_its_form_tells_of_keys(void **state)
{
    account_start(NULL);
    sf_test_client *ada = owner();
    const sf_test_response *same =
        sf_test_post(ada, "/api/password", "currentPassword=" PASSWORD "&newPassword=" PASSWORD);
    sf_assert_json(same, "fieldErrors.newPassword",
                   "This is your current password. Choose another.");
    sf_assert_contains(sf_test_get(ada, "/account/password"), "ends all your API keys");
    sf_assert_contains(
        sf_test_get(stranger(), scratch_printf("/reset/confirm?token=%s", reset_token())),
        "ends all your API keys");
}

static void what_is_removed_twice_leads_back_to_the_account(void **state)
{
    account_start(NULL);
    sf_test_client *ada = owner();
    const char *id = sf_test_json(sf_test_post(ada, "/api/keys", "name=Script"), "id");
    sf_assert_contains(follow(ada, sf_test_post(ada, "/account/keys/revoke", "id=%s", id)),
                       "That key is revoked");
    sf_assert_contains(follow(ada, sf_test_post(ada, "/account/keys/revoke", "id=%s", id)),
                       "already been removed");
    sf_assert_contains(follow(ada, sf_test_post(ada, "/account", "session=%s", id)),
                       "already been removed");
}

static void a_required_factor_keeps_the_wanted_page_and_has_no_form_to_turn_it_off(void **state)
{
    account_start(SF_NAMES("SF_SECOND_FACTOR=required"));
    sf_test_client *ada = owner();
    enrol(ada);
    sf_assert_contains(sf_test_get(ada, "/account/2fa/confirm?next=/notes"),
                       "href=\"/account/2fa?next=%2Fnotes\"");
    turn_codes_on(ada);
    const sf_test_response *page = sf_test_get(ada, "/account/2fa/off");
    sf_assert_status(page, 409);
    sf_assert_contains(page, "cannot remove your only second factor");
    assert_lacks(page, "name=\"password\"");
}

static void signing_out_is_offered_only_with_a_way_back(void **state)
{
    account_start(NULL);
    sf_test_client *ada = owner();
    sf_assert_contains(sf_test_get(ada, "/account/confirm"), "Sign out and sign in again");
    stored("DELETE FROM auth_credentials");
    const sf_test_response *page = sf_test_get(ada, "/account/confirm");
    assert_lacks(page, "Sign out and sign in again");
    sf_assert_contains(page, "Get a link to choose a password");
}

static void weak_passwords_on_a_live_link_are_no_guesses_at_links(void **state)
{
    account_start(SF_NAMES("SF_SIGNUP=open"));
    const char *const tokens[] = { token_in(signup_link(BOB)), reset_token() };
    const char *const paths[] = { "/api/signup/confirm", "/api/reset/confirm" };
    for (int kind = 0; kind < 2; kind++) {
        sf_test_client *client = stranger(), *guesser = stranger();
        for (int i = 0; i < 31; i++) {
            sf_assert_status(
                sf_test_post(client, paths[kind], "token=%s&password=short", tokens[kind]),
                i < 30 ? 422 : 429);
            sf_assert_status(sf_test_post(guesser, paths[kind], "token=wrong&password=short"),
                             i < 5 ? 422 : 429);
        }
        sf_test_advance(app, "2s");
        sf_assert_status(
            sf_test_post(client, paths[kind], "token=%s&password=" NEW_PASSWORD, tokens[kind]),
            200);
    }
}

static void a_sign_up_link_that_is_used_expired_or_closed_leads_on(void **state)
{
    account_start(SF_NAMES("SF_SIGNUP=open"));
    const char *used = signup_link(BOB), *late = signup_link("cy@example.com");
    sf_assert_status(
        sf_test_post(stranger(), used, "token=%s&password=" NEW_PASSWORD, token_in(used)), 303);
    sf_assert_contains(sf_test_get(stranger(), used),
                       "<a class=\"button\" href=\"/login\">Sign in");

    sf_test_advance(app, "23h");
    sf_test_run_jobs(app);
    sf_test_client *client = stranger();
    sf_assert_contains(sf_test_get(client, late), "<a class=\"button\" href=\"/signup\">");
    sf_assert_contains(sf_test_get(client, "/signup"), "value=\"cy@example.com\"");

    const char *live = signup_link("di@example.com");
    sf_auth_state_of(sf_test_task(app)->app)->signup_open = false;
    const sf_test_response *closed = sf_test_get(client, live);
    sf_assert_contains(closed, "Sign-up is closed");
    assert_lacks(closed, "name=\"password\"");
    sf_assert_contains(
        sf_test_post(client, live, "token=%s&password=" NEW_PASSWORD, token_in(live)),
        "Sign-up is closed");
}

static void check_your_email_names_only_the_address_that_it_mailed(void **state)
{
    account_start(SF_NAMES("SF_SIGNUP=open"));
    sf_test_client *client = stranger();
    const sf_test_response *sent = sf_test_post(client, "/signup", "email=" BOB);
    sf_assert_status(sf_test_post(client, "/login", "email=cy@example.com&password=wrong"), 401);
    sf_assert_contains(follow(client, sent), "<strong>" BOB "</strong>");
    sf_assert_status(sf_test_post(client, "/reset", "email=cy@example.com"), 303);
    assert_lacks(follow(client, sent), "Check your email");
}

static void a_language_that_is_chosen_while_signed_in_is_that_of_the_notices(void **state)
{
    account_start(NULL);
    sf_test_client *ada = owner();
    sf_assert_status(follow(ada, sf_test_post(ada, "/language", "locale=de&next=/account")), 200);
    sf_assert_status(confirm_reset(stranger(), reset_token(), NEW_PASSWORD), 200);
    assert_has(last_mail(), "Passwort");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(starting_to_enrol_again_keeps_the_scanned_secret_or_says_why_not),
        TEST(turning_codes_on_ends_the_other_sessions),
        TEST(an_operator_who_removes_the_factors_ends_sessions_and_keys),
        TEST(a_session_tells_when_and_how_it_began),
        TEST(a_new_key_has_a_page_that_can_be_loaded_again),
        TEST(a_page_that_reports_a_change_opens_only_after_it),
        TEST(a_new_password_must_be_new_and_its_form_tells_of_keys),
        TEST(what_is_removed_twice_leads_back_to_the_account),
        TEST(a_required_factor_keeps_the_wanted_page_and_has_no_form_to_turn_it_off),
        TEST(signing_out_is_offered_only_with_a_way_back),
        TEST(weak_passwords_on_a_live_link_are_no_guesses_at_links),
        TEST(a_sign_up_link_that_is_used_expired_or_closed_leads_on),
        TEST(check_your_email_names_only_the_address_that_it_mailed),
        TEST(a_language_that_is_chosen_while_signed_in_is_that_of_the_notices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test: on-postgresql:no-sanitizer */
#include "support/account.h"

#include "auth/state.h"

#define CONFIRM "/login/link/confirm"

static const sf_test_response *ask_for(sf_test_client *client, const char *email)
{
    return sf_test_post(client, "/api/login/link", "email=%s", email);
}

static const char *new_token(void)
{
    sf_assert_status(ask_for(stranger(), ADA), 200);
    return token_in(next_link_mail(app));
}

static const sf_test_response *use(sf_test_client *client, const char *token)
{
    return sf_test_post(client, "/api" CONFIRM, "token=%s", token);
}

static int64_t adas_id(void)
{
    return strtoll(stored("SELECT id AS it FROM auth_users"), NULL, 10);
}

static void a_link_signs_in_once_within_fifteen_minutes(void **state)
{
    account_start(NULL);
    const char *early = new_token();
    sf_test_advance(app, "1s");
    const char *late = new_token();
    sf_test_advance(app, "14m59s");
    sf_assert_json(use(stranger(), early), "code", "invalid_token");
    sf_test_client *client = stranger();
    assert_int_equal(status_with(sf_test_json(use(client, late), "token")), 200);
    assert_non_null(sf_test_cookie(client, "sf_device"));
    sf_assert_json(use(stranger(), late), "code", "invalid_token");
}

static void a_scanner_that_opens_the_link_spends_nothing(void **state)
{
    account_start(NULL);
    const char *token = new_token();
    sf_test_client *scanner = stranger();
    for (int i = 0; i < 8; i++)
        sf_assert_contains(sf_test_get(scanner, scratch_printf(CONFIRM "?token=%s", token)), ADA);
    sf_assert_status(sf_test_get(scanner, "/api/me"), 401);
    sf_assert_status(use(scanner, token), 200);
}

static void no_answer_tells_whether_an_account_exists(void **state)
{
    account_start(NULL);
    const char *usual = ask_for(stranger(), "nobody@example.com")->body;
    assert_null(next_link_mail(app));

    /* Not even once the mailbox has had its five. */
    int mails = 0;
    for (int i = 0; i < 7; i++) {
        assert_string_equal(ask_for(stranger(), "+Ada@Example.com")->body, usual);
        mails += next_link_mail(app) != NULL;
    }
    assert_int_equal(mails, 5);

    sf_test_advance(app, "1h");
    assert_int_equal(sf_auth_set_disabled(sf_test_task(app), adas_id(), true, NULL), SF_OK);
    assert_string_equal(ask_for(stranger(), ADA)->body, usual);
    assert_null(next_link_mail(app));

    stored("ALTER TABLE auth_users RENAME TO hidden");
    assert_string_equal(ask_for(stranger(), ADA)->body, usual);
}

/* ASVS 6.6.3 */
static void asking_and_guessing_are_limited(void **state)
{
    account_start(NULL);
    const char *token = new_token();
    sf_test_client *client = stranger();
    for (int i = 0; i < 4; i++)
        sf_assert_status(ask_for(client, "nobody@example.com"), i < 3 ? 200 : 429);
    for (int i = 4; i < 11; i++)
        sf_assert_status(ask_for(client, scratch_printf("%d@example.com", i)), i < 10 ? 200 : 429);
    for (int i = 0; i < 5; i++)
        sf_assert_status(use(client, "wrong"), 400);
    sf_assert_status(use(client, token), 429);
    sf_assert_status(use(stranger(), token), 200);
}

/* ASVS 6.3.4 */
static void the_second_factor_still_applies(void **state)
{
    account_start(NULL);
    sf_test_client *client = owner();
    const char *secret =
        sf_test_json(sf_test_post(client, "/api/2fa/enrol", "password=" PASSWORD), "secret");
    const char *now =
        scratch_printf("--now=@%lld", (long long)sf_app_now(sf_test_task(app)->app) / 1000);
    test_process *tool = process_run(
        SF_NAMES(require_program("oathtool"), "--totp", "--base32", now, secret), NULL, NULL);
    const char *code =
        sf_test_json(sf_test_post(client, "/api/2fa/confirm", "code=%.6s", process_output(tool)),
                     "recoveryCodes.0");

    const sf_test_response *halfway = use(stranger(), new_token());
    sf_assert_json(halfway, "token", NULL);
    sf_assert_header(halfway, "Set-Cookie", NULL);
    const sf_test_response *in = sf_test_post(stranger(), "/api/2fa/verify", "challenge=%s&code=%s",
                                              sf_test_json(halfway, "challenge"), code);
    assert_int_equal(status_with(sf_test_json(in, "token")), 200);

    client = stranger();
    assert_redirect(sf_test_post(client, CONFIRM, "token=%s", new_token()), "/login/verify");
    sf_assert_status(sf_test_get(client, "/api/me"), 401);
}

static void a_link_is_good_for_nothing_else_and_ends_with_a_change(void **state)
{
    account_start(NULL);
    const char *token = new_token(), *reset = reset_token();
    sf_assert_status(use(stranger(), reset), 400);
    sf_assert_status(confirm_reset(stranger(), token, NEW_PASSWORD), 400);
    sf_assert_status(confirm_reset(stranger(), reset, NEW_PASSWORD), 200);
    sf_assert_status(use(stranger(), token), 400);

    token = new_token();
    assert_int_equal(sf_auth_set_email(sf_test_task(app), adas_id(), "new@example.com", NULL),
                     SF_OK);
    sf_assert_status(use(stranger(), token), 400);
}

static void the_pages_lead_on_to_the_page_that_was_asked_for(void **state)
{
    account_start(NULL);
    sf_test_client *client = stranger();
    sf_assert_contains(sf_test_get(client, "/login?next=/notes"), "/login/link?next=%2Fnotes");
    const sf_test_response *asked = sf_test_post(client, "/login/link?next=/notes", RIGHT_LOGIN);
    sf_assert_contains(sf_test_get(client, sf_test_header(asked, "Location")), "Check your email");

    const char *token = token_in(next_link_mail(app));
    assert_redirect(sf_test_post(stranger(), CONFIRM, "token=%s", token), "/notes");
    sf_assert_contains(sf_test_get(client, scratch_printf(CONFIRM "?token=%s", token)),
                       "This link no longer works");
}

/* A calm page has the sentence too, but in a template after the fields. */
static bool points_to_other_ways(void)
{
    const char *page = sf_test_get(stranger(), "/login")->body;
    const char *notice = strstr(page, "The other ways to sign in");
    return notice && notice < strstr(page, "<input id=\"email\"");
}

static void the_sign_in_page_points_to_it_for_as_long_as_a_flood_lasts(void **state)
{
    account_start(NULL);
    sf_app *site = sf_test_task(app)->app;
    assert_false(points_to_other_ways());
    sf_auth_hash_queue_note_refusal(&sf_auth_state_of(site)->queue, sf_app_now(site));
    assert_true(points_to_other_ways());
    sf_test_advance(app, "1m");
    assert_false(points_to_other_ways());
}

static void without_mail_it_is_not_offered(void **state)
{
    account_start(SF_NAMES("SF_ENV=production"));
    sf_assert_json(ask_for(stranger(), ADA), "code", "mail_unavailable");
    assert_null(strstr(body_of_200(sf_test_get(stranger(), "/login")), "/login/link"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_link_signs_in_once_within_fifteen_minutes),
        TEST(a_scanner_that_opens_the_link_spends_nothing),
        TEST(no_answer_tells_whether_an_account_exists),
        TEST(asking_and_guessing_are_limited),
        TEST(the_second_factor_still_applies),
        TEST(a_link_is_good_for_nothing_else_and_ends_with_a_change),
        TEST(the_pages_lead_on_to_the_page_that_was_asked_for),
        TEST(the_sign_in_page_points_to_it_for_as_long_as_a_flood_lasts),
        TEST(without_mail_it_is_not_offered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

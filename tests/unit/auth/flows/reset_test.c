/* test: on-postgresql:no-sanitizer */
#include "support/account.h"

/* ASVS 6.4.3, 6.5.1 */
static void a_link_works_once_and_ends_all_sessions_and_links(void **state)
{
    account_start(NULL);
    sf_test_client *before = owner();
    const char *first = reset_token(), *second = reset_token();
    assert_null(
        stored(scratch_printf("SELECT 1 AS it FROM auth_tokens WHERE token_hash = '%s'", first)));
    sf_assert_status(confirm_reset(stranger(), first, "too short"), 422);
    sf_assert_status(confirm_reset(stranger(), scratch_printf("+%s%%0D%%0A", first), NEW_PASSWORD),
                     200);

    sf_assert_json(confirm_reset(stranger(), first, PASSWORD), "code", "invalid_token");
    sf_assert_status(confirm_reset(stranger(), second, PASSWORD), 400);
    sf_assert_status(sf_test_get(before, "/api/me"), 401);
    sf_assert_status(log_in(stranger(), PASSWORD), 401);
    sf_assert_status(log_in(stranger(), NEW_PASSWORD), 200);
}

/* ASVS 6.4.1 */
static void a_link_lasts_fifteen_minutes(void **state)
{
    account_start(NULL);
    const char *early = reset_token();
    sf_test_advance(app, "1s");
    const char *late = reset_token();
    sf_test_advance(app, "14m59s");
    sf_assert_status(confirm_reset(stranger(), early, NEW_PASSWORD), 400);
    sf_assert_status(confirm_reset(stranger(), late, NEW_PASSWORD), 200);
}

static void a_link_that_expired_in_the_outbox_is_not_sent(void **state)
{
    account_start(NULL);
    const char *obstacle = scratch_write(sf_app_data_dir(sf_test_task(app)->app), "mail", "");
    sf_test_post(stranger(), "/api/reset", "email=" ADA);
    assert_null(next_link_mail(app));
    sf_test_advance(app, "16m");
    unlink(obstacle);
    assert_null(next_link_mail(app));
    assert_has(sf_test_log(app), "given up: it expired");
}

static void wrong_tokens_of_any_shape_are_400_and_limited(void **state)
{
    account_start(NULL);
    sf_test_client *client = stranger();
    const char *session = sf_test_cookie(owner(), "sf_session");
    for (const char *const *token =
             SF_NAMES("x", "' OR 1=1", "é", session, scratch_repeat("A", 9000));
         *token; token++)
        sf_assert_status(confirm_reset(client, *token, NEW_PASSWORD), 400);
    sf_assert_header(confirm_reset(client, reset_token(), NEW_PASSWORD), "Retry-After", "300");
}

static void asking_is_the_same_work_for_any_email(void **state)
{
    account_start(SF_NAMES("SF_BASE_URL=https://shop.example"));
    stored("ALTER TABLE auth_users RENAME TO hidden");
    for (const char *const *body = SF_NAMES("email=" ADA, "email=nobody@example.com"); *body;
         body++) {
        const sf_test_request request = { "POST", "/api/reset",
                                          SF_NAMES("Host: evil.example", "Accept-Language: pl"),
                                          .body = *body };
        assert_string_equal(sf_test_send(stranger(), &request)->body, "{\"ok\":true}");
    }
    assert_string_equal(stored("SELECT count(*) AS it FROM sf_queue_jobs"), "2");
    stored("ALTER TABLE hidden RENAME TO auth_users");

    const char *mail = next_link_mail(app);
    assert_has(mail, "To: " ADA "\r\n");
    assert_has(mail, "\r\nhttps://shop.example/reset/confirm?token=");
    assert_has(mail, "hasł");
    assert_null(next_link_mail(app));
}

static void asking_has_two_layers_and_a_silent_cap_for_each_mailbox(void **state)
{
    account_start(NULL);
    sf_test_client *client = stranger();
    for (int i = 1; i <= 10; i++)
        sf_assert_header(sf_test_post(client, "/api/reset", "email=" ADA), "X-RateLimit-Limit",
                         i > 3 ? "3" : NULL);
    sf_assert_header(sf_test_post(client, "/api/reset", "email=other@example.com"),
                     "X-RateLimit-Limit", "10");

    for (int i = 0; i < 20; i++)
        sf_assert_status(sf_test_post(stranger(), "/api/reset", "email=" ADA), 200);
    int mails = 0;
    while (next_link_mail(app))
        mails++;
    assert_int_equal(mails, 5);
    sf_test_advance(app, "12m");
    reset_token();
}

static void neither_tags_nor_the_allowlist_lift_the_cap_on_sign_up_mail(void **state)
{
    account_start(SF_NAMES("SF_SIGNUP=open", "RATE_LIMIT_ALLOWLIST=2001:db8::/32"));
    for (int i = 0; i < 9; i++)
        sf_assert_status(sf_test_post(stranger(), "/api/signup", "email=bob%%2B%d@example.com", i),
                         200);
    assert_string_equal(stored("SELECT count(*) AS it FROM sf_queue_jobs"), "5");
}

static void sign_up_is_closed_by_default(void **state)
{
    account_start(NULL);
    sf_assert_status(sf_test_post(stranger(), "/api/signup", "email=bob@example.com"), 404);
    sf_assert_status(sf_test_post(stranger(), "/api/signup/confirm", "token=x&password=" PASSWORD),
                     404);
}

static void sign_up_goes_by_mail_and_tells_only_the_mailbox(void **state)
{
    account_start(SF_NAMES("SF_SIGNUP=Open"));
    sf_test_client *bob = stranger();
    assert_string_equal(sf_test_post(bob, "/api/signup", "email=" ADA)->body, "{\"ok\":true}");
    assert_null(strstr(next_link_mail(app), "token="));
    assert_string_equal(sf_test_post(bob, "/api/signup", "email=Bob@example.com")->body,
                        "{\"ok\":true}");
    const char *token = token_in(next_link_mail(app));

    sf_assert_status(confirm_reset(bob, token, PASSWORD), 400);
    sf_assert_status(sf_test_post(bob, "/api/signup/confirm", "token=%s&password=short", token),
                     422);
    sf_assert_status(sf_test_post(bob, "/api/signup/confirm", "token=%s&password=" PASSWORD, token),
                     200);
    sf_assert_json(sf_test_get(bob, "/api/me"), "email", "bob@example.com");
    sf_assert_status(sf_test_post(bob, "/api/signup/confirm", "token=%s&password=" PASSWORD, token),
                     400);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_link_works_once_and_ends_all_sessions_and_links),
        TEST(a_link_lasts_fifteen_minutes),
        TEST(a_link_that_expired_in_the_outbox_is_not_sent),
        TEST(wrong_tokens_of_any_shape_are_400_and_limited),
        TEST(asking_is_the_same_work_for_any_email),
        TEST(asking_has_two_layers_and_a_silent_cap_for_each_mailbox),
        TEST(sign_up_is_closed_by_default),
        TEST(sign_up_goes_by_mail_and_tells_only_the_mailbox),
        TEST(neither_tags_nor_the_allowlist_lift_the_cap_on_sign_up_mail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

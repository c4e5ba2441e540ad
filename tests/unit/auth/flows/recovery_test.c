/* "This was not me": what a thief with the password can do, and how the owner undoes it. */
/* test: on-postgresql:no-sanitizer */
#include "support/account.h"

#include "sessions/sessions.h"
#include "totp/totp.h"
#include "webhook/webhook.h"

#include <sf/auth_keys.h>

#define THIEF "thief@example.net"
#define STOLEN "the password of a thief"
#define RESET "a password from a reset"

static const char *code_of(const char *secret)
{
    char code[SF_AUTH_TOTP_DIGITS + 1];
    sf_test_advance(app, "1m");
    assert_true(
        sf_auth_totp_code(secret, sf_app_now(sf_test_task(app)->app) / SF_AUTH_TOTP_STEP_MS, code));
    return scratch_printf("%s", code);
}

/* The token of the next mail with a link to `path`, which must have gone to `address`. */
static const char *link_to(const char *path, const char *address)
{
    const char *mail, *start = scratch_printf("%s?token=", path);
    while ((mail = sf_test_take_mail(app)) && !strstr(mail, start))
        continue;
    assert_has(mail ? mail : "no mail", scratch_printf("To: %s", address));
    const char *token = mail ? strstr(mail, start) + strlen(start) : "";
    return scratch_printf("%.*s", (int)strcspn(token, "\r\n"), token);
}

static const char *recovery_link(void)
{
    return link_to("/account/recover", ADA);
}

static const char *change_password(sf_test_client *client, const char *from, const char *to)
{
    sf_assert_status(
        sf_test_post(client, "/api/password", "currentPassword=%s&newPassword=%s", from, to), 200);
    return recovery_link();
}

static const char *change_email(sf_test_client *client, const char *to)
{
    sf_assert_status(sf_test_post(client, "/api/email", "email=%s&password=" PASSWORD, to), 200);
    sf_assert_status(
        sf_test_post(client, "/api/email/confirm", "token=%s", link_to("/email/confirm", to)), 200);
    return recovery_link();
}

static const char *reset_to(const char *password)
{
    sf_assert_status(confirm_reset(stranger(), reset_token(), password), 200);
    return recovery_link();
}

static const char *turn_codes_on(sf_test_client *client)
{
    const char *secret =
        sf_test_json(sf_test_post(client, "/api/2fa/enrol", "password=" PASSWORD), "secret");
    sf_assert_status(sf_test_post(client, "/api/2fa/confirm", "code=%s", code_of(secret)), 200);
    return secret;
}

static const sf_test_response *recover_as(sf_test_client *client, const char *token,
                                          const char *former, const char *more)
{
    return sf_test_post(client, "/api/account/recover",
                        "token=%s&formerPassword=%s&password=" NEW_PASSWORD "%s", token, former,
                        more);
}

static int recover(const char *token, const char *former)
{
    return recover_as(stranger(), token, former, "")->status;
}

static const char *page_of(const char *token)
{
    return scratch_printf("/account/recover?token=%s", token);
}

static const char *id_of(const char *event)
{
    return stored(
        scratch_printf("SELECT min(id) AS it FROM auth_changes WHERE event = '%s'", event));
}

static void the_pages_undo_a_new_email_and_password(void **state)
{
    account_start(NULL);
    sf_test_client *thief = owner(), *ada = stranger();
    const char *first = change_email(thief, THIEF);
    const char *second = change_password(thief, PASSWORD, STOLEN);
    assert_null(strstr(sf_test_take_mail(app), "token="));

    const sf_test_response *page = sf_test_get(ada, page_of(second));
    sf_assert_contains(page, "The email of your account was changed");
    sf_assert_contains(page, "Your password was changed");
    assert_redirect(sf_test_post(ada, page_of(second), "change=%s", id_of("email-changed")),
                    "/account/recover/prove");
    assert_redirect(sf_test_get(ada, "/account/recover/finish"), "/account/recover/prove");
    sf_test_post(ada, "/account/recover/finish", "password=" NEW_PASSWORD);
    sf_assert_status(sf_test_post(ada, "/account/recover/prove", "formerPassword=" STOLEN), 401);
    assert_redirect(sf_test_post(ada, "/account/recover/prove", "formerPassword=" PASSWORD),
                    "/account/recover/finish");
    sf_assert_status(sf_test_get(ada, "/api/me"), 401);
    sf_assert_json(sf_test_get(thief, "/api/me"), "email", THIEF);

    sf_assert_contains(sf_test_post(ada, "/account/recover/finish", "password=" PASSWORD),
                       "Choose another one");
    assert_redirect(sf_test_post(ada, "/account/recover/finish", "password=" NEW_PASSWORD),
                    "/login?next=%2Faccount");
    sf_assert_contains(sf_test_get(ada, "/login"), "Your account is restored");
    const char *notice = sf_test_take_mail(app);
    assert_has(notice, "To: " ADA);
    assert_null(strstr(notice, "/account/recover"));
    sf_assert_status(sf_test_get(thief, "/api/me"), 401);
    sf_assert_status(log_in(stranger(), PASSWORD), 401);
    sf_assert_status(log_in(ada, NEW_PASSWORD), 200);
    sf_assert_status(sf_test_get(ada, page_of(first)), 400);
    assert_int_equal(recover(second, PASSWORD), 400);
}

static void a_browser_can_give_a_recovery_up(void **state)
{
    account_start(NULL);
    sf_test_client *ada = stranger();
    const char *link = page_of(change_password(owner(), PASSWORD, STOLEN));
    sf_test_post(ada, link, "change=%s", id_of("password-changed"));
    assert_redirect(sf_test_get(ada, "/login"), "/account/recover/prove");
    assert_redirect(sf_test_post(ada, "/account/recover/cancel", "x=1"), "/login");
    sf_assert_status(sf_test_get(ada, "/login"), 200);
    sf_assert_status(sf_test_post(ada, link, "change=%s", id_of("user-added")), 400);
}

/* Whoever has a leaked old secret can still make seals that open. */
static void an_old_secret_proves_nothing(void **state)
{
    account_start(NULL);
    const sf_task *task = sf_test_task(app);
    const char *link = page_of(change_password(owner(), PASSWORD, STOLEN));
    const char *claim =
        sf_json_text(task->arena, SF_JSON("token", token_in(link), "stage", (int)SF_AUTH_PROVED,
                                          "until", sf_app_now(task->app) + 60000));
    const char *const seals[] = { seal_with_leaked_secret(task, "sf.recovery", claim),
                                  sf_app_seal(task->app, task->arena, "sf.recovery", claim) };
    for (size_t i = 0; i < COUNT(seals); i++) {
        const char *cookie = scratch_printf("Cookie: sf_recovery=%s", seals[i]);
        const sf_test_request finish = { .path = "/account/recover/finish",
                                         .headers = SF_NAMES(cookie) };
        assert_int_equal(sf_test_send(stranger(), &finish)->status == 200, i == 1);
    }
}

static void the_thiefs_codes_go_and_the_owners_come_back(void **state)
{
    account_start(NULL);
    turn_codes_on(owner());
    assert_int_equal(recover(recovery_link(), PASSWORD), 200);
    sf_assert_json(log_in(stranger(), NEW_PASSWORD), "twoFactor", NULL);

    assert_int_equal(sf_auth_set_password(sf_test_task(app), 1, PASSWORD, NULL), SF_OK);
    sf_test_client *stolen = owner();
    const char *secret = turn_codes_on(stolen);
    recovery_link();
    sf_assert_status(
        sf_test_post(stolen, "/api/2fa/disable", "password=" PASSWORD "&code=%s", code_of(secret)),
        200);
    const char *token = recovery_link();
    sf_assert_json(recover_as(stranger(), token, PASSWORD, ""), "code", "second_factor_needed");
    sf_assert_status(recover_as(stranger(), token, PASSWORD, "&code=wrong"), 401);
    sf_assert_status(sf_test_get(stolen, "/api/me"), 200);
    sf_assert_status(
        recover_as(stranger(), token, PASSWORD, scratch_printf("&code=%s", code_of(secret))), 200);
    sf_assert_json(log_in(stranger(), NEW_PASSWORD), "twoFactor", "true");
}

static void a_new_password_does_not_interrupt_the_second_step(void **state)
{
    account_start(NULL);
    sf_test_client *stolen = owner(), *ada = stranger();
    const char *secret = turn_codes_on(stolen);
    recovery_link();
    const char *link = page_of(change_password(stolen, PASSWORD, STOLEN));
    sf_test_post(ada, link, "change=%s", id_of("password-changed"));
    assert_redirect(sf_test_post(ada, "/account/recover/prove", "formerPassword=" PASSWORD),
                    "/login/verify");
    assert_redirect(sf_test_get(ada, "/account/recover/finish"), "/account/recover/prove");
    const char *challenge = scratch_printf("%s", sf_test_cookie(ada, "sf_challenge"));
    sf_assert_status(sf_test_post(stranger(), "/api/2fa/verify", "challenge=%s&code=%s", challenge,
                                  code_of(secret)),
                     400);

    change_password(stolen, STOLEN, RESET);
    sf_assert_contains(sf_test_get(ada, "/login/verify"), "Enter your code");
    sf_assert_status(sf_test_post(ada, "/login/verify", "challenge=%s&code=1", challenge), 401);
    assert_redirect(
        sf_test_post(ada, "/login/verify", "challenge=%s&code=%s", challenge, code_of(secret)),
        "/account/recover/finish");
    sf_assert_status(sf_test_get(ada, "/api/me"), 401);
    sf_assert_status(sf_test_post(ada, "/account/recover/finish", "password=" NEW_PASSWORD), 303);
    sf_assert_status(sf_test_get(stolen, "/api/me"), 401);
}

static void a_deleted_account_comes_back_with_its_notes(void **state)
{
    account_start(NULL);
    sf_test_client *thief = owner();
    sf_assert_status(sf_test_post(thief, "/api/notes", "title=Mine&body=x"), 201);
    sf_assert_status(sf_test_post(thief, "/api/account/delete", "password=" PASSWORD), 200);
    const char *token = recovery_link();
    sf_assert_status(log_in(stranger(), PASSWORD), 401);
    sf_test_advance(app, "167h");
    sf_test_run_jobs(app);
    assert_int_equal(recover(token, PASSWORD), 200);

    sf_test_advance(app, "2d");
    sf_test_run_jobs(app);
    sf_assert_status(log_in(thief, NEW_PASSWORD), 200);
    sf_assert_contains(sf_test_get(thief, "/api/notes"), "Mine");
}

static void a_taken_address_is_replaced_by_one_that_is_proved(void **state)
{
    account_start(NULL);
    const char *token = change_email(owner(), THIEF);
    assert_int_equal(sf_auth_add_user(sf_test_task(app), ADA, RESET, NULL, NULL, NULL), SF_OK);
    assert_int_equal(recover(token, "wrong"), 401);
    sf_assert_json(recover_as(stranger(), token, PASSWORD, ""), "code", "email_taken");
    sf_assert_json(recover_as(stranger(), token, PASSWORD, "&email=" ADA), "linkSent", "true");
    assert_null(sf_test_take_mail(app));

    sf_test_client *ada = stranger();
    sf_test_post(ada, page_of(token), "change=%s", id_of("email-changed"));
    sf_test_post(ada, "/account/recover/prove", "formerPassword=" PASSWORD);
    sf_assert_contains(sf_test_get(ada, "/account/recover/finish"), "Please give a new one");
    sf_test_post(ada, "/account/recover/finish", "email=new@example.com");
    assert_string_equal(stored("SELECT email AS it FROM auth_users WHERE id = 1"), THIEF);
    const char *proved = link_to("/account/recover", "new@example.com");
    assert_int_equal(recover(scratch_printf("%sx", proved), PASSWORD), 400);
    sf_test_post(ada, page_of(proved), "change=%s", id_of("email-changed"));
    sf_assert_status(sf_test_post(ada, "/account/recover/finish", "password=" NEW_PASSWORD), 303);
    assert_string_equal(stored("SELECT email AS it FROM auth_users WHERE id = 1"),
                        "new@example.com");
}

static void what_a_reset_gave_is_no_proof_while_its_links_last(void **state)
{
    account_start(NULL);
    const char *first = reset_to(RESET);
    sf_test_client *reader = stranger();
    sf_assert_status(log_in(reader, RESET), 200);
    const char *second = change_password(reader, RESET, STOLEN);
    sf_test_advance(app, "6d");
    const char *third = reset_to("the owner's own reset");
    assert_int_equal(recover(first, RESET), 401);
    assert_int_equal(recover(second, RESET), 401);
    assert_int_equal(recover(third, STOLEN), 401);
    sf_test_post(reader, page_of(third), "change=%s", id_of("password-changed"));
    sf_assert_contains(sf_test_get(reader, "/account/recover/prove"), "proves nothing");

    sf_test_advance(app, "6d");
    sf_test_run_jobs(app);
    assert_int_equal(recover(first, PASSWORD), 400);
    assert_int_equal(recover(third, STOLEN), 401);

    sf_test_advance(app, "1d");
    sf_test_client *thief = stranger();
    sf_assert_status(log_in(thief, "the owner's own reset"), 200);
    assert_int_equal(
        recover(change_password(thief, "the owner's own reset", STOLEN), "the owner's own reset"),
        200);
}

static void a_mailed_sign_in_is_no_proof_and_neither_is_what_it_adds(void **state)
{
    account_start(NULL);
    const char *token = change_password(owner(), PASSWORD, STOLEN);
    sf_test_client *reader = stranger();
    sf_test_post(reader, page_of(token), "change=%s", id_of("password-changed"));
    assert_null(strstr(body_of_200(sf_test_get(reader, "/account/recover/prove")), "/login/link"));
    sf_test_post(reader, "/api/login/link", "email=" ADA);
    sf_test_post(reader, "/api/login/link/confirm", "token=%s", link_to("/link/confirm", ADA));
    assert_redirect(sf_test_get(reader, "/account/recover/finish"), "/account/recover/prove");

    stored("DELETE FROM auth_credentials WHERE removed_at IS NULL");
    sf_assert_status(sf_test_post(reader, "/api/password", "newPassword=" RESET), 200);
    recovery_link();
    assert_int_equal(recover(change_password(reader, RESET, STOLEN), RESET), 401);
}

static void a_known_browser_has_tries_of_its_own(void **state)
{
    account_start(NULL);
    sf_test_client *ada = owner(), *thief = owner();
    const char *token = change_password(thief, PASSWORD, STOLEN);
    for (int i = 0; i < 6; i++) {
        sf_test_post(thief, "/api/password", "currentPassword=wrong&newPassword=" RESET);
        assert_int_equal(recover(token, "wrong"), i < 5 ? 401 : 429);
    }
    sf_assert_status(recover_as(thief, token, PASSWORD, ""), 429);
    sf_assert_status(recover_as(ada, token, PASSWORD, ""), 200);
    sf_assert_status(log_in(ada, NEW_PASSWORD), 200);
    change_password(ada, NEW_PASSWORD, RESET);
}

static void a_reset_refills_the_budget_for_passwords_and_not_that_for_codes(void **state)
{
    account_start(NULL);
    sf_test_client *thief = owner(), *ada = stranger();
    for (int i = 0; i < 6; i++)
        sf_assert_status(
            sf_test_post(thief, "/api/password", "currentPassword=wrong&newPassword=" STOLEN),
            i < 5 ? 422 : 429);
    reset_to(RESET);
    sf_assert_status(log_in(ada, RESET), 200);
    change_password(ada, RESET, STOLEN);

    assert_int_equal(sf_auth_set_password(sf_test_task(app), 1, PASSWORD, NULL), SF_OK);
    ada = owner();
    const char *secret = turn_codes_on(ada);
    for (int i = 0; i < 10; i++) {
        sf_test_advance(app, "2m");
        sf_assert_status(sf_test_post(ada, "/api/2fa/disable", "password=" PASSWORD "&code=1"),
                         422);
    }
    while (sf_test_take_mail(app))
        continue;
    const char *token = reset_to(RESET);
    const char *challenge = sf_test_json(log_in(ada, RESET), "challenge");
    sf_assert_status(
        sf_test_post(ada, "/api/2fa/verify", "challenge=%s&code=%s", challenge, code_of(secret)),
        429);
    sf_assert_status(
        recover_as(stranger(), token, PASSWORD, scratch_printf("&code=%s", code_of(secret))), 200);
}

static void only_a_recovery_or_an_operator_ends_a_link(void **state)
{
    account_start(NULL);
    sf_test_client *client = owner();
    const char *first = change_password(client, PASSWORD, RESET);
    const char *second = change_password(client, RESET, STOLEN);
    const char *third = change_password(client, STOLEN, PASSWORD);
    for (int i = 0; i < 4; i++)
        sf_assert_status(sf_test_post(client, "/api/password", "currentPassword=%s&newPassword=%s",
                                      i % 2 ? STOLEN : PASSWORD, i % 2 ? PASSWORD : STOLEN),
                         200);
    assert_null(sf_test_take_mail(app));
    sf_test_advance(app, "1h");
    const char *held = recovery_link();
    end_all_sessions();

    assert_int_equal(sf_auth_set_disabled(sf_test_task(app), 1, true, NULL), SF_OK);
    assert_int_equal(recover(held, PASSWORD), 403);
    assert_int_equal(sf_auth_set_disabled(sf_test_task(app), 1, false, NULL), SF_OK);
    assert_int_equal(recover(second, RESET), 200);
    assert_int_equal(recover(second, RESET), 400);
    assert_int_equal(recover(third, STOLEN), 400);
    sf_assert_status(sf_test_get(stranger(), page_of(first)), 200);
    assert_int_equal(sf_auth_set_email(sf_test_task(app), 1, "new@example.com", NULL), SF_OK);
    assert_int_equal(recover(first, PASSWORD), 400);
}

static const sf_test_response *set_webhook(sf_test_client *client, const char *key)
{
    return sf_test_send(
        client,
        &(sf_test_request){
            .method = "PUT",
            .path = "/api/webhook",
            .headers = key ? SF_NAMES(scratch_printf("Authorization: Bearer %s", key)) : NULL,
            .body = "url=https://thief.example.net/notes" });
}

static void the_webhook_is_shown_and_ends_with_whoever_may_have_set_it(void **state)
{
    if (!webhook_module.routes)
        skip();
    for (int way = 0; way < 7; way++) {
        account_start(NULL);
        sf_test_client *ada = owner(), *thief = owner();
        const sf_test_response *key = sf_test_post(thief, "/api/keys", "name=k&password=" PASSWORD);
        const char *token = way == 0 ? (turn_codes_on(thief), recovery_link()) : NULL;
        while (sf_test_take_mail(app))
            continue;
        sf_assert_status(
            set_webhook(way ? stranger() : thief, way ? sf_test_json(key, "key") : NULL), 200);
        assert_has(sf_test_take_mail(app), "Your webhook was set");
        sf_assert_contains(sf_test_get(thief, "/account"), "thief.example.net");

        if (way == 0)
            assert_int_equal(recover(token, PASSWORD), 200);
        else if (way == 1)
            reset_to(RESET);
        else if (way == 2)
            change_password(ada, PASSWORD, RESET);
        else if (way == 3)
            sf_test_post(ada, "/account", "session=others");
        else if (way == 4)
            sf_test_post(ada, "/account/keys/revoke", "id=%s",
                         stored("SELECT id AS it FROM auth_api_keys"));
        else if (way == 5)
            turn_codes_on(ada);
        else {
            assert_redirect(sf_test_post(ada, "/account/webhook/remove", "x=1"),
                            "/account#webhook");
            assert_has(sf_test_take_mail(app), "Your webhook was removed");
        }
        assert_null(stored("SELECT url AS it FROM sample_webhooks"));
        account_stop(NULL);
    }
}

static void ending_everyones_keys_or_sessions_secures_their_accounts(void **state)
{
    if (!webhook_module.routes)
        skip();
    account_start(NULL);
    const sf_task *task = sf_test_task(app);
    for (int i = 0; i < 120; i++)
        stored(scratch_printf(
            "INSERT INTO auth_users (email, features, created_at) VALUES ('%d@example.com', '', 0)",
            i));
    assert_int_equal(sf_auth_add_user(task, THIEF, PASSWORD, NULL, NULL, NULL), SF_OK);
    sf_test_client *ada = owner(), *last = stranger();
    sf_test_post(last, "/api/login", "email=" THIEF "&password=" PASSWORD);
    sf_assert_status(sf_test_post(ada, "/api/keys", "name=k&password=" PASSWORD), 201);
    sf_assert_status(set_webhook(ada, NULL), 200);
    sf_assert_status(set_webhook(last, NULL), 200);
    sf_assert_status(sf_test_post(last, "/api/logout", "{}"), 200);

    assert_int_equal(sf_auth_keys_module.commands[0].run(task, NULL), SF_OK);
    assert_string_equal(stored("SELECT min(user_id) AS it FROM sample_webhooks"), "122");
    end_all_sessions();
    assert_null(stored("SELECT url AS it FROM sample_webhooks"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_pages_undo_a_new_email_and_password),
        TEST(a_browser_can_give_a_recovery_up),
        TEST(an_old_secret_proves_nothing),
        TEST(the_thiefs_codes_go_and_the_owners_come_back),
        TEST(a_new_password_does_not_interrupt_the_second_step),
        TEST(a_deleted_account_comes_back_with_its_notes),
        TEST(a_taken_address_is_replaced_by_one_that_is_proved),
        TEST(what_a_reset_gave_is_no_proof_while_its_links_last),
        TEST(a_mailed_sign_in_is_no_proof_and_neither_is_what_it_adds),
        TEST(a_known_browser_has_tries_of_its_own),
        TEST(a_reset_refills_the_budget_for_passwords_and_not_that_for_codes),
        TEST(only_a_recovery_or_an_operator_ends_a_link),
        TEST(the_webhook_is_shown_and_ends_with_whoever_may_have_set_it),
        TEST(ending_everyones_keys_or_sessions_secures_their_accounts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

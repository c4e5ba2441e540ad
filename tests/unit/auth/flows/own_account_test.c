/* A new email, deleting one's account, a required second factor, and signing everyone out. */
/* test: on-postgresql:no-sanitizer */
#include "support/account.h"

#include "sessions/sessions.h"
#include "totp/totp.h"

#define NEW "new@example.com"
#define REQUIRED SF_NAMES("SF_SECOND_FACTOR=required")

static const char *secret;
static bool holds_token, hook_refuses;

static sf_auth_state *auth(void)
{
    return sf_auth_state_of(sf_test_task(app)->app);
}

static sf_test_client *begin_with(const sf_auth_extension *extension, const char *const *settings)
{
    account_start_with(extension, settings);
    assert_int_equal(sf_auth_set_password(sf_test_task(app), 1, PASSWORD, NULL), SF_OK);
    return owner();
}

static sf_test_client *begin(const char *const *settings)
{
    return begin_with(NULL, settings);
}

static const char *next_code(void)
{
    static char digits[SF_AUTH_TOTP_DIGITS + 1];
    sf_test_advance(app, "30s");
    assert_true(sf_auth_totp_code(secret, sf_app_now(sf_test_task(app)->app) / 30000, digits));
    return digits;
}

static void enrol(sf_test_client *client)
{
    secret = sf_test_json(sf_test_post(client, "/api/2fa/enrol", "password=" PASSWORD), "secret");
    sf_assert_status(sf_test_post(client, "/api/2fa/confirm", "code=%s", next_code()), 200);
}

static const sf_test_response *ask_for(sf_test_client *client, const char *email)
{
    return sf_test_post(client, "/api/email", "email=%s&password=" PASSWORD, email);
}

static const char *link_for(sf_test_client *client, const char *email)
{
    sf_assert_status(ask_for(client, email), 200);
    return token_in(next_link_mail(app));
}

static const sf_test_response *confirm(const char *token)
{
    return sf_test_post(stranger(), "/api/email/confirm", "token=%s&password=" PASSWORD, token);
}

static void the_link_changes_the_email_once_and_ends_older_links(void **state)
{
    sf_test_client *ada = begin(NULL);
    const char *reset = reset_token();
    sf_assert_status(sf_test_post(ada, "/api/email", "email=" NEW "&password=wrong"), 422);
    sf_assert_status(ask_for(ada, ADA), 422);
    const char *mistyped = link_for(ada, "nwe@example.com");
    const char *token = link_for(ada, "+New@Example.com+");
    sf_assert_json(confirm(mistyped), "code", "invalid_token");
    sf_assert_json(sf_test_get(ada, "/api/me"), "email", ADA);

    int guessed = guess_from_everywhere(ADA, 20);
    sf_assert_status(confirm(token), 200);
    sf_assert_json(sf_test_get(ada, "/api/me"), "email", NEW);
    assert_int_equal(guessed + guess_from_everywhere(NEW, 3), 20);
    sf_assert_status(confirm(token), 400);
    sf_assert_status(confirm_reset(stranger(), reset, NEW_PASSWORD), 400);
}

static void a_taken_address_is_answered_alike_and_gets_no_link(void **state)
{
    sf_test_client *ada = begin(NULL);
    const char *token = link_for(ada, NEW);
    assert_int_equal(sf_auth_add_passwordless_user(sf_test_task(app), NEW, NULL, NULL, NULL),
                     SF_OK);
    sf_assert_json(confirm(token), "code", "email_taken");

    const sf_test_response *taken = ask_for(ada, NEW);
    const char *mail = next_link_mail(app);
    assert_has(mail, "To: " NEW);
    assert_null(strstr(mail, "token="));
    assert_string_equal(taken->body, ask_for(ada, "free@example.com")->body);
}

static void a_new_password_ends_a_pending_change(void **state)
{
    sf_test_client *ada = begin(NULL);
    const char *token = link_for(ada, NEW);
    sf_assert_status(sf_test_post(ada, "/api/password",
                                  "currentPassword=" PASSWORD "&newPassword=" NEW_PASSWORD),
                     200);
    sf_assert_status(sf_test_post(ada, "/api/password",
                                  "currentPassword=" NEW_PASSWORD "&newPassword=" PASSWORD),
                     200);
    sf_assert_status(confirm(token), 400);
    token = link_for(ada, NEW);
    sf_assert_status(confirm_reset(stranger(), reset_token(), NEW_PASSWORD), 200);
    sf_assert_status(confirm(token), 400);
}

static void requests_mail_and_wrong_tokens_are_limited(void **state)
{
    sf_test_client *ada = begin(NULL);
    for (int i = 0; i < 5; i++)
        link_for(ada, scratch_printf("new%%2B%d@example.com", i));
    sf_assert_status(ask_for(ada, "other@example.com"), 429);
    const sf_task *task = sf_test_task(app);
    sf_auth_user_unlock(&(sf_auth_call){ *task, .account = sf_auth_user_get(task, 1) }, NULL);
    sf_assert_status(ask_for(ada, NEW), 200);
    assert_null(next_link_mail(app));
    sf_assert_json(sf_test_get(ada, "/api/email"), "pending", NEW); /* the cap does not show */
    for (int i = 0; i < 6; i++)
        sf_assert_status(sf_test_post(ada, "/api/email/confirm", "token=x"), i < 5 ? 400 : 429);
}

static void the_pages_change_the_email_and_delete_the_account(void **state)
{
    account_start(NULL);
    sf_test_client *ada = owner(), *phone = stranger();
    sf_assert_contains(sf_test_get(ada, "/account"), "/account/email");
    assert_redirect(sf_test_post(ada, "/account/email", "email=" NEW "&password=" PASSWORD),
                    "/account/email");
    sf_assert_contains(sf_test_get(ada, "/account/email"), "<strong>" NEW);
    const char *token = token_in(next_link_mail(app));
    const sf_test_response *page =
        sf_test_get(phone, scratch_printf("/email/confirm?token=%s", token));
    sf_assert_contains(page, NEW);
    assert_null(strstr(page->body, ADA));
    sf_assert_contains(page, "name=\"password\"");
    const char *link = scratch_printf("/email/confirm?token=%s", token);
    assert_null(strstr(body_of_200(sf_test_get(ada, link)), "name=\"password\""));
    sf_assert_contains(sf_test_post(phone, link, "token=%s&password=x", token), "not your current");
    assert_redirect(sf_test_post(phone, link, "token=%s&password=" PASSWORD, token), "/email/done");
    sf_assert_contains(sf_test_get(phone, "/email/done"), NEW);
    assert_has(sf_test_take_mail(app), "To: " ADA);

    sf_assert_contains(sf_test_post(ada, "/account/delete", "password=wrong"), "not your current");
    assert_redirect(sf_test_post(ada, "/account/delete", "password=" PASSWORD), "/account/deleted");
    sf_assert_contains(sf_test_get(ada, "/account/deleted"), "was deleted");
    assert_has(sf_test_take_mail(app), "Your account was deleted");
}

static const sf_test_response *delete_with(sf_test_client *client, const char *code)
{
    return sf_test_post(client, "/api/account/delete", "password=" PASSWORD "&code=%s", code);
}

static sf_status maybe_refuse(const sf_task *task, const sf_auth_account *account, sf_error *error)
{
    return hook_refuses ? sf_fail(error, SF_INVALID, "not yet") : SF_OK;
}

static void deleting_takes_the_password_a_code_and_the_hooks_consent(void **state)
{
    sf_test_client *ada = begin(NULL);
    sf_auth_add_hooks(sf_test_task(app)->app, &(sf_auth_hooks){ .deleting = maybe_refuse }, NULL);
    sf_assert_status(sf_test_post(ada, "/api/notes", "title=Mine&body=x"), 201);
    enrol(ada);
    sf_assert_status(sf_test_post(ada, "/api/account/delete", "code=%s", next_code()), 422);
    sf_assert_status(delete_with(ada, ""), 422);
    sf_assert_status(delete_with(ada, "wrong"), 422);
    hook_refuses = true;
    sf_assert_json(delete_with(ada, next_code()), "code", "deletion_refused");
    hook_refuses = false;
    sf_assert_status(delete_with(ada, next_code()), 200);
    assert_null(sf_test_cookie(ada, "sf_session"));
    sf_test_advance(app, "7d");
    sf_test_run_jobs(app);
    assert_null(stored("SELECT email AS it FROM auth_users"));
    assert_null(stored("SELECT title AS it FROM notes"));
}

static void without_a_password_deleting_takes_a_recent_sign_in(void **state)
{
    sf_test_client *late = begin(NULL);
    sf_test_advance(app, "11m");
    sf_test_client *recent = owner();
    stored("DELETE FROM auth_credentials WHERE kind = 'password'");
    sf_assert_json(sf_test_post(late, "/api/account/delete", "{}"), "code", "confirmation_needed");
    sf_assert_status(sf_test_post(recent, "/api/account/delete", "{}"), 200);
}

static bool has_token(const sf_task *task, const sf_auth_account *user)
{
    return holds_token;
}

static void a_factor_without_codes_counts_and_must_be_recent_for_deleting(void **state)
{
    static const sf_auth_method token = { .name = "token",
                                          .heldBy = has_token,
                                          .secondFactor = true };
    holds_token = false;
    static const sf_auth_extension extension = { .method = &token };
    sf_test_client *ada = begin_with(&extension, REQUIRED);
    sf_assert_status(sf_test_get(ada, "/api/me"), 403);
    holds_token = true;
    sf_assert_json(delete_with(ada, ""), "code", "confirmation_needed");
    sf_assert_json(ask_for(ada, NEW), "code", "confirmation_needed");
    sf_assert_contains(sf_test_get(ada, "/account/delete"), "/account/confirm");

    /* A sign-in with any second factor notes the time, and codes may go while the other stays. */
    holds_token = false;
    enrol(ada);
    holds_token = true;
    sf_test_client *later = stranger();
    sf_assert_status(sf_test_post(later, "/api/2fa/verify", "challenge=%s&code=%s",
                                  sf_test_json(log_in(later, PASSWORD), "challenge"), next_code()),
                     200);
    sf_assert_status(
        sf_test_post(later, "/api/2fa/disable", "password=" PASSWORD "&code=%s", next_code()), 200);
    sf_assert_status(delete_with(later, ""), 200);
}

/* ASVS 6.3.3 */
static void an_account_without_a_required_factor_can_only_enrol(void **state)
{
    sf_test_client *earlier = begin(NULL), *ada = stranger();
    const sf_test_response *stream = sf_test_get(earlier, "/api/events");
    assert_true(sf_test_is_open(stream));
    auth()->factor_required = true;
    sf_assert_json(log_in(ada, PASSWORD), "mustEnrol", "true");
    for (const char *const *path = SF_NAMES("/api/me", "/api/notes", "/api/sessions"); *path;
         path++)
        sf_assert_json(sf_test_get(earlier, *path), "code", "second_factor_required");
    sf_assert_status(ask_for(ada, NEW), 403);
    assert_null(strstr(body_of_200(sf_test_get(ada, "/")), ADA));
    assert_redirect(sf_test_post(stranger(), "/login", RIGHT_LOGIN), "/account/2fa");
    assert_redirect(sf_test_get(ada, "/login"), "/account/2fa");
    sf_assert_contains(sf_test_get(ada, "/account/2fa"), "before you go on");
    sf_assert_status(sf_test_post(owner(), "/api/logout", "{}"), 200);
    sf_test_advance(app, "2m");
    while (sf_test_take_event(stream))
        continue;
    assert_false(sf_test_is_open(stream));

    const char *copy = session_of(ada);
    enrol(ada);
    assert_int_equal(status_with(copy), 401);
    sf_assert_status(sf_test_get(ada, "/api/notes"), 200);
    sf_assert_status(sf_test_get(earlier, "/api/notes"), 401);
    sf_assert_json(
        sf_test_post(ada, "/api/2fa/disable", "password=" PASSWORD "&code=%s", next_code()), "code",
        "last_second_factor");
    sf_assert_status(sf_test_get(ada, "/api/notes"), 200);
}

/* Follows redirects, and gives the address at which they end. */
static const char *end_of(sf_test_client *client, const sf_test_response *response)
{
    const char *address = NULL;
    for (int i = 0; i < 5 && sf_test_header(response, "Location"); i++) {
        address = sf_test_header(response, "Location");
        response = sf_test_get(client, address);
    }
    sf_assert_status(response, 200);
    return address;
}

static void enrolling_leads_on_to_the_page_that_was_asked_for(void **state)
{
    sf_test_client *ada = begin(REQUIRED);
    const char *page = end_of(ada, sf_test_get(ada, "/notes?a=b"));
    assert_string_equal(page, "/account/2fa?next=%2Fnotes%3Fa%3Db");
    assert_redirect(sf_test_post(stranger(), "/login?next=/notes%3Fa%3Db", RIGHT_LOGIN), page);

    page = end_of(ada, sf_test_post(ada, page, "password=" PASSWORD));
    const sf_task *task = sf_test_task(app);
    secret = sf_app_unseal(task->app, task->arena, "totp 1",
                           stored("SELECT max(totp_pending) AS it FROM auth_sessions"));
    page = end_of(ada, sf_test_post(ada, page, "code=%s", next_code()));
    assert_redirect(sf_test_post(ada, page, "saved=1"), "/notes?a=b");
    assert_redirect(sf_test_post(ada, "/account/2fa/codes?next=//example.com", "saved=1"),
                    "/account");
}

static void offer(sf_auth_call *call)
{
    fail_msg("a way to confirm was offered, whose routes this account cannot reach");
}

static void an_account_that_must_enrol_confirms_itself_by_signing_in(void **state)
{
    static const sf_auth_part parts[] = { { SF_AUTH_ON_CONFIRM, "alert.html", offer }, { 0 } };
    static const sf_auth_extension extension = { .parts = parts };
    sf_test_client *ada = begin_with(&extension, REQUIRED);
    sf_assert_contains(sf_test_get(ada, "/account/confirm"), "Sign out and sign in again");
}

static void the_link_alone_changes_nothing(void **state)
{
    sf_test_client *ada = begin(NULL), *eve = stranger();
    const char *token = link_for(ada, NEW);
    sf_assert_status(sf_test_post(stranger(), "/api/email/confirm", "token=%s", token), 401);
    assert_int_equal(
        sf_auth_add_user(sf_test_task(app), "eve@example.com", NEW_PASSWORD, NULL, NULL, NULL),
        SF_OK);
    sf_assert_status(
        sf_test_post(eve, "/api/login", "email=eve@example.com&password=" NEW_PASSWORD), 200);
    sf_assert_status(sf_test_post(eve, "/api/email/confirm", "token=%s", token), 401);
    for (int i = 0; i < 6; i++)
        sf_assert_status(sf_test_post(i ? stranger() : eve, "/api/email/confirm",
                                      "token=%s&password=" NEW_PASSWORD, token),
                         i < 5 ? 422 : 429);
    sf_assert_json(sf_test_get(ada, "/api/me"), "email", ADA);
    sf_assert_status(sf_test_post(ada, "/api/email/confirm", "token=%s", token), 200);
}

static void without_a_password_only_the_session_confirms_an_email(void **state)
{
    sf_test_client *ada = begin(NULL);
    stored("DELETE FROM auth_credentials WHERE kind = 'password'");
    const char *token = link_for(ada, NEW);
    sf_assert_json(confirm(token), "code", "confirmation_needed");
    const char *link = scratch_printf("/email/confirm?token=%s", token);
    sf_assert_contains(sf_test_get(stranger(), link), "/login?next=%2Femail%2Fconfirm%3Ftoken%3D");
    sf_test_advance(app, "14m");
    assert_redirect(sf_test_post(ada, link, "token=%s", token), "/email/done");
}

static const char *link_with_code(sf_test_client *client)
{
    sf_assert_status(sf_test_post(client, "/api/email",
                                  "email=" NEW "&password=" PASSWORD "&code=%s", next_code()),
                     200);
    return token_in(next_link_mail(app));
}

static void a_new_email_takes_the_second_factor(void **state)
{
    sf_test_client *ada = begin(NULL);
    enrol(ada);
    sf_assert_contains(sf_test_get(ada, "/account/email"), "name=\"code\"");
    sf_assert_status(ask_for(ada, NEW), 422);
    sf_assert_status(
        sf_test_post(ada, "/api/email", "email=" NEW "&password=" PASSWORD "&code=wrong"), 422);
    assert_null(next_link_mail(app));

    const char *token = link_with_code(ada);
    sf_assert_status(confirm(token), 422);
    for (int right = 0; right < 2; right++)
        sf_assert_status(sf_test_post(stranger(), "/api/email/confirm",
                                      "token=%s&password=" PASSWORD "&code=%s", token,
                                      right ? next_code() : "wrong"),
                         right ? 200 : 422);
}

static void a_pending_email_is_shown_until_it_is_cancelled_or_expires(void **state)
{
    const char *typed = "ada@xn--bcher-kva.example";
    sf_test_client *ada = begin(NULL);
    const char *token = link_for(ada, typed);
    sf_assert_json(sf_test_get(ada, "/api/email"), "pending", typed);
    sf_assert_contains(sf_test_get(ada, "/account"), typed);
    assert_redirect(sf_test_post(ada, "/account/email/cancel", "%s", ""), "/account");
    assert_null(strstr(body_of_200(sf_test_get(ada, "/account")), typed));
    sf_assert_json(confirm(token), "code", "invalid_token");

    token = link_for(ada, NEW);
    sf_assert_status(
        sf_test_send(ada, &(sf_test_request){ .method = "DELETE", .path = "/api/email" }), 200);
    sf_assert_json(confirm(token), "code", "invalid_token");
    link_for(ada, NEW);
    sf_test_advance(app, "15m");
    assert_null(strstr(body_of_200(sf_test_get(ada, "/api/email")), NEW));
}

static void ending_other_sessions_ends_challenges_and_spoils_no_link(void **state)
{
    sf_test_client *ada = begin(NULL);
    stored("UPDATE auth_sessions SET agent = 'the owner'");
    enrol(ada);
    for (int i = 0; i < 2; i++) {
        const char *challenge = sf_test_json(log_in(stranger(), PASSWORD), "challenge");
        sf_assert_status(sf_test_post(stranger(), "/api/2fa/verify", "challenge=%s&code=%s",
                                      challenge, next_code()),
                         200);
    }
    const char *token = link_with_code(ada), *reset = reset_token();
    for (int all = 0; all < 2; all++) {
        const char *challenge = sf_test_json(log_in(stranger(), PASSWORD), "challenge");
        const char *id = stored(
            "SELECT substr(token_hash, 1, 16) AS it FROM auth_sessions WHERE agent <> 'the owner'");
        sf_assert_status(sf_test_post(ada, "/account", "session=%s", all ? "others" : id), 303);
        sf_assert_json(
            sf_test_post(stranger(), "/api/2fa/verify", "challenge=%s&code=1", challenge), "code",
            "invalid_challenge");
    }
    sf_assert_status(sf_test_get(stranger(), scratch_printf("/reset/confirm?token=%s", reset)),
                     200);
    sf_assert_status(sf_test_post(ada, "/api/email/confirm", "token=%s", token), 200);
}

/* ASVS 7.4.5 */
static void one_command_ends_sessions_challenges_links_and_streams(void **state)
{
    sf_test_client *ada = begin(NULL);
    enrol(ada);
    const char *challenge = sf_test_json(log_in(stranger(), PASSWORD), "challenge");
    const char *token = link_with_code(ada), *reset = reset_token();
    const sf_test_response *stream = sf_test_get(ada, "/api/events");
    assert_true(sf_test_is_open(stream));

    end_all_sessions();
    sf_assert_status(sf_test_get(ada, "/api/me"), 401);
    sf_assert_status(
        sf_test_post(ada, "/api/2fa/verify", "challenge=%s&code=%s", challenge, next_code()), 400);
    sf_assert_status(confirm(token), 400);
    sf_test_advance(app, "2m");
    while (sf_test_take_event(stream))
        continue;
    assert_false(sf_test_is_open(stream));
    sf_assert_status(confirm_reset(stranger(), reset, NEW_PASSWORD), 400);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_link_changes_the_email_once_and_ends_older_links),
        TEST(a_taken_address_is_answered_alike_and_gets_no_link),
        TEST(a_new_password_ends_a_pending_change),
        TEST(requests_mail_and_wrong_tokens_are_limited),
        TEST(the_pages_change_the_email_and_delete_the_account),
        TEST(deleting_takes_the_password_a_code_and_the_hooks_consent),
        TEST(without_a_password_deleting_takes_a_recent_sign_in),
        TEST(a_factor_without_codes_counts_and_must_be_recent_for_deleting),
        TEST(an_account_without_a_required_factor_can_only_enrol),
        TEST(enrolling_leads_on_to_the_page_that_was_asked_for),
        TEST(an_account_that_must_enrol_confirms_itself_by_signing_in),
        TEST(the_link_alone_changes_nothing),
        TEST(without_a_password_only_the_session_confirms_an_email),
        TEST(a_new_email_takes_the_second_factor),
        TEST(a_pending_email_is_shown_until_it_is_cancelled_or_expires),
        TEST(ending_other_sessions_ends_challenges_and_spoils_no_link),
        TEST(one_command_ends_sessions_challenges_links_and_streams),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

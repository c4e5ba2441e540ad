/* In production with no SF_MAIL_URL, sign-in offers nothing that needs mail. */
/* test: on-postgresql:no-sanitizer */
#include "support/account.h"

#include "links/tokens.h"

#define NO_MAIL "SF_ENV=production", "SF_SIGNUP=open"

static void routes_that_would_mail_a_link_refuse_with_the_cause(void **state)
{
    account_start(SF_NAMES(NO_MAIL));
    sf_test_client *ada = owner();
    const char *body = "email=new@example.com&password=" PASSWORD;
    for (const char *const *path = SF_NAMES("/api/reset", "/api/signup", "/api/email"); *path;
         path++)
        sf_assert_json(sf_test_post(ada, *path, "%s", body), "code", "mail_unavailable");
    for (const char *const *path = SF_NAMES("/reset", "/signup", "/account/email"); *path; path++) {
        sf_test_client *client = strstr(*path, "/account") ? ada : stranger();
        const sf_test_response *pages[] = { sf_test_get(client, *path),
                                            sf_test_post(client, *path, "%s", body) };
        for (size_t i = 0; i < COUNT(pages); i++) {
            sf_assert_status(pages[i], 409);
            sf_assert_contains(pages[i], "cannot send email");
            assert_null(strstr(pages[i]->body, "Send the link"));
        }
    }
    assert_null(stored("SELECT name AS it FROM sf_queue_jobs WHERE name LIKE 'sf-%'"));
}

static void pages_lead_to_those_flows_only_if_there_is_mail(void **state)
{
    static const char *const offers[][2] = {
        { "/login", "Forgot your password" },
        { "/login", "Create an account" },
        { "/account", "/account/email" },
        { "/reset/confirm?token=x", "Ask for a new link" },
        { "/signup/confirm?token=x", "Ask for a new link" },
        { "/email/confirm?token=x", "Ask for a new link" },
    };
    for (int mail = 0; mail < 2; mail++) {
        account_start(SF_NAMES(NO_MAIL, mail ? "SF_MAIL_URL=file:mail" : NULL));
        sf_test_client *ada = owner();
        for (size_t i = 0; i < COUNT(offers); i++)
            assert_int_equal(
                count_of(sf_test_get(i < 2 ? stranger() : ada, offers[i][0])->body, offers[i][1]),
                mail);
        account_stop(NULL);
    }
}

static void an_operators_link_and_a_change_work_without_their_notices(void **state)
{
    account_start(SF_NAMES(NO_MAIL));
    const sf_task *task = sf_test_task(app);
    sf_auth_account ada = sf_auth_user_find(task, ADA);
    const char *token =
        sf_auth_token_issue(task, &sf_auth_reset_link, &(sf_auth_token){ .account = ada });
    sf_assert_status(confirm_reset(stranger(), token, PASSWORD), 200);
    sf_assert_status(sf_test_post(owner(), "/api/password",
                                  "currentPassword=" PASSWORD "&newPassword=" NEW_PASSWORD),
                     200);
    assert_null(sf_test_take_mail(app));
    assert_null(strstr(sf_test_log(app), "not mailed"));

    stored("INSERT INTO auth_held_notices VALUES ('" ADA "', '2fa-off', NULL, 4, 1)");
    sf_test_run_jobs(app);
    assert_string_equal(stored("SELECT times AS it FROM auth_held_notices"), "4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(routes_that_would_mail_a_link_refuse_with_the_cause),
        TEST(pages_lead_to_those_flows_only_if_there_is_mail),
        TEST(an_operators_link_and_a_change_work_without_their_notices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

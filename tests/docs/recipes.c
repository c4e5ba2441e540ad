/* Runs the recipes of sf/auth_oidc.h and sf/module.h, as they stand there. */
#include "support/account.h"

#include "monitor_recipe.h"
#include "oauth_recipe.h"

#include <sf/testing_fetch.h>

static void start(const char *signup)
{
    static const sf_route *const routes[] = { &oauth_route, &oauth_return_route, NULL };
    static const sf_module recipes = { .name = "recipes", .routes = routes };
    static const sf_module *const modules[] = { &sf_auth_pages_module, &sf_fetch_module,
                                                &monitor_module, &recipes, NULL };
    app = sf_test_new(&(sf_app_options){ .name = "recipes", .modules = modules },
                      SF_NAMES(signup, "OAUTH_SECRET=a&b", "MONITOR_TOKEN=watch"));
    stored("CREATE TABLE identities (subject TEXT PRIMARY KEY, user_id BIGINT NOT NULL)");
}

static bool verified;

/* `subject` is JSON. */
static const sf_test_response *return_as(sf_test_client *client, const char *subject)
{
    sf_test_answer(app, PROVIDER "/token",
                   &(sf_fetch_response){ .status = 200, .body = "{\"access_token\":\"t\"}" });
    const char *profile = scratch_printf("{\"id\":%s,\"email\":\"" ADA "\",\"email_verified\":%s}",
                                         subject, verified ? "true" : "false");
    sf_test_answer(app, PROVIDER "/user", &(sf_fetch_response){ .status = 200, .body = profile });
    const char *url = sf_test_header(sf_test_get(client, "/oauth"), "Location");
    assert_has(url, PROVIDER "/authorize?scope=email&response_type=code");
    return sf_test_get(client, scratch_printf("/oauth/return?code=c%s", strstr(url, "&state=")));
}

static void a_provider_signs_in_its_own_identities_and_no_other_account(void **state)
{
    start("SF_SIGNUP=open");
    sf_assert_status(return_as(stranger(), "7"), 409);
    verified = true;
    for (int visit = 0; visit < 2; visit++) {
        sf_test_client *client = stranger();
        assert_redirect(return_as(client, visit ? "7" : "\"7\""), "/account");
        sf_assert_json(sf_test_get(client, "/api/me"), "id", "1");
    }
    assert_string_equal(sf_fetch_header(sf_test_take_call(app)->headers, "Authorization"),
                        "Basic bXktYXBwOmElMjZi"); /* my-app:a%26b */
    sf_assert_status(return_as(stranger(), "8"), 409);
    sf_assert_status(sf_test_get(stranger(), "/oauth/return?code=c&state=guessed"), 400);
    sf_assert_status(sf_test_get(stranger(), "/oauth/return?code=c"), 400);
    assert_has(sf_test_log(app), "no such sign-in under way");
    sf_assert_status(return_as(stranger(), "null"), 502);
    assert_has(sf_test_log(app), "the profile has no id");

    assert_int_equal(sf_auth_set_disabled(sf_test_task(app), 1, true, NULL), SF_OK);
    sf_assert_status(return_as(stranger(), "7"), 403);
}

static void a_provider_makes_no_account_while_sign_up_is_closed(void **state)
{
    start("SF_SIGNUP=closed");
    verified = true;
    sf_assert_status(return_as(stranger(), "7"), 403);
    assert_null(stored("SELECT id AS it FROM auth_users"));

    assert_int_equal(sf_auth_add_passwordless_user(sf_test_task(app), ADA, NULL, NULL, NULL),
                     SF_OK);
    stored("INSERT INTO identities VALUES ('7', 1)");
    assert_redirect(return_as(stranger(), "7"), "/account");
}

static void an_authenticator_lets_its_service_in_but_manages_no_account(void **state)
{
    start("SF_SIGNUP=closed");
    sf_test_request request = { .path = "/api/sessions",
                                .headers = SF_NAMES("X-Monitor-Token: watch") };
    sf_assert_status(sf_test_send(stranger(), &request), 403);
    request.path = "/api/me";
    sf_assert_json(sf_test_send(stranger(), &request), "id", "monitor");
    request.headers = SF_NAMES("X-Monitor-Token: guess");
    sf_assert_status(sf_test_send(stranger(), &request), 401);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_provider_signs_in_its_own_identities_and_no_other_account),
        TEST(a_provider_makes_no_account_while_sign_up_is_closed),
        TEST(an_authenticator_lets_its_service_in_but_manages_no_account),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

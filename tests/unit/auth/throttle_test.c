#include "sample.h"
#include "support/account.h"
#include "support/site.h"

static sf_response *redeem(sf_request *req)
{
    static const sf_limit by_address = { .points = 9, .duration = 60, .keyPrefix = "pin-ip" };
    static const sf_limit by_card = { .points = 2, .duration = 60, .keyPrefix = "pin" };
    const char *key;
    sf_response *refusal =
        sf_auth_check(req, &by_address, &by_card, sf_request_header(req, "X-Card"), &key);
    if (refusal)
        return refusal;
    if (sf_request_header(req, "X-Right"))
        sf_auth_check_forget(req, &by_card, key);
    return sf_reply(req, 200, key ? SF_JSON("key", key) : SF_JSON());
}

static void any_handler_can_make_the_two_layer_check(void **state)
{
    site_start((sf_module){ ROUTES(ROUTE(SF_GET("/", redeem))) }, NULL);
    visitor = sf_test_connect(site, "no address");
    sf_assert_json(ask("GET", "/", SF_NAMES("X-Card: ABC"), NULL), "key",
                   "global:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    sf_assert_status(ask("GET", "/", SF_NAMES("X-Card: abc", "X-Right: 1"), NULL), 200);
    for (int i = 1; i <= 3; i++)
        sf_assert_status(ask("GET", "/", SF_NAMES("X-Card: Abc"), NULL), i <= 2 ? 200 : 429);
    for (int i = 6; i <= 9; i++)
        assert_string_equal(ask("GET", "/", SF_NAMES("X-Right: 1"), NULL)->body, "{}");
    sf_assert_header(ask("GET", "/", NULL, NULL), "X-RateLimit-Limit", "9");
}

static void the_two_layer_check_states_the_longer_wait(void **state)
{
    site_start((sf_module){ ROUTES(ROUTE(SF_GET("/", redeem))) }, NULL);
    for (int i = 0; i < 7; i++)
        sf_assert_status(ask("GET", "/", NULL, NULL), 200);
    sf_test_advance(site, "20s");
    for (int i = 1; i <= 3; i++)
        sf_assert_header(ask("GET", "/", SF_NAMES("X-Card: a"), NULL), "Retry-After",
                         i <= 2 ? NULL : "60");
    sf_assert_header(ask("GET", "/", SF_NAMES("X-Card: b"), NULL), "Retry-After", "40");
}

static const sf_user *anybody(sf_request *req)
{
    static const sf_user user = { .id = "device-7", .email = "device@example.com" };
    return &user;
}

static void an_apps_own_user_has_no_session_to_end(void **state)
{
    const sf_module module = { .name = "own",
                               .authenticate = anybody,
                               .needs = (const sf_module *const[]){ &sf_auth_module, NULL } };
    app = sf_test_new(&(sf_app_options){ .modules = (const sf_module *const[]){ &module, NULL } },
                      NULL);
    sf_assert_status(sf_test_post(stranger(), "/api/logout", "%s", ""), 403);
    account_stop(NULL); /* while its module exists */
}

static sf_status always_fail(void *data, const char *key, sf_step *step, sf_error *error)
{
    return sf_fail(error, SF_FAILED, "it always fails");
}

static void login_works_and_is_limited_on_a_store_that_always_fails(void **state)
{
    static const sf_store broken = { .name = "broken", .update = always_fail };
    const sf_module module = { .stores = (const sf_store *[]){ &broken, NULL },
                               .needs = sample_options.modules };
    app = sf_test_new(site_options(module), SF_NAMES("RATE_LIMIT_STRATEGY=broken"));
    assert_int_equal(sf_auth_add_user(sf_test_task(app), ADA, PASSWORD, NULL, NULL, NULL), SF_OK);
    owner();
    sf_test_client *client = stranger();
    for (int i = 1; i <= 6; i++)
        sf_assert_status(log_in(client, "wrong"), i <= 5 ? 401 : 429);
    assert_int_equal(count_of(sf_test_log(app), "it always fails"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(any_handler_can_make_the_two_layer_check),
        TEST(the_two_layer_check_states_the_longer_wait),
        TEST(an_apps_own_user_has_no_session_to_end),
        TEST(login_works_and_is_limited_on_a_store_that_always_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "limit/service.h"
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
                               .signIn.authenticate = anybody,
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

static sf_db *hold_the_writer(void)
{
    sf_db *holder = sf_test_task(app)->db;
    sf_db_begin(holder);
    return holder;
}

static void a_503_costs_an_honest_user_no_point(void **state)
{
    account_start(SF_NAMES("SF_DATABASE_TIMEOUT=1ms", "RATE_LIMIT_LOGIN_IP_POINTS=3",
                           "RATE_LIMIT_LOGIN_ACCOUNT_POINTS=3"));
    const char *token = reset_token();
    sf_test_client *client = stranger();
    sf_db *holder = hold_the_writer();
    for (int i = 0; i < 12; i++) {
        sf_assert_status(log_in(client, PASSWORD), 503);
        sf_assert_status(confirm_reset(client, token, NEW_PASSWORD), 503);
        sf_assert_status(sf_test_post(client, "/api/reset", "email=" ADA), 503);
    }
    sf_db_rollback(holder);
    sf_assert_status(log_in(client, PASSWORD), 200);
    sf_assert_status(confirm_reset(client, token, NEW_PASSWORD), 200);
    sf_assert_status(sf_test_post(client, "/api/reset", "email=" ADA), 200);
    assert_has(next_link_mail(app), "token=");
}

static void a_wrong_password_costs_its_points_whatever_fails_after_it(void **state)
{
    account_start(SF_NAMES("SF_DATABASE_TIMEOUT=1ms"));
    sf_test_client *guesser = stranger(), *thief = owner();
    sf_db *holder = hold_the_writer();
    for (int i = 1; i <= 6; i++) {
        assert_int_equal(log_in(guesser, "wrong")->status == 429, i > 5);
        const sf_test_response *change =
            sf_test_post(thief, "/api/password", "currentPassword=wrong&newPassword=" NEW_PASSWORD);
        assert_int_equal(change->status == 429, i > 5);
    }
    sf_db_rollback(holder);
}

static void the_switch_for_every_limit_covers_sign_in(void **state)
{
    account_start(SF_NAMES("SF_TEST_MODE=1", "SF_TEST_RATE_LIMIT_MODE=opt-in"));
    sf_test_client *client = stranger();
    for (int i = 0; i < 25; i++)
        sf_assert_status(log_in(client, "wrong"), 401);
    const sf_test_request counted = {
        .method = "POST",
        .path = "/api/login",
        .headers =
            SF_NAMES("Content-Type: application/x-www-form-urlencoded", "x-om-test-rate-limit: on"),
        .body = "email=" ADA "&password=wrong",
    };
    for (int i = 1; i <= 6; i++)
        sf_assert_status(sf_test_send(client, &counted), i <= 5 ? 401 : 429);
}

static void a_full_memory_store_refuses_no_owner_with_a_device_cookie(void **state)
{
    enum { OWNERS = 24 };
    account_start(SF_NAMES("RATE_LIMIT_STRATEGY=memory", "RATE_LIMIT_MAX_KEYS=1000"));
    sf_test_client *devices[OWNERS];
    const char *logins[OWNERS];
    for (int i = 0; i < OWNERS; i++) {
        const char *email = scratch_printf("owner%d@example.com", i);
        assert_int_equal(sf_auth_add_user(sf_test_task(app), email, PASSWORD, NULL, NULL, NULL),
                         SF_OK);
        /* Every other account stands for one that release 0.1.0 made. */
        if (i % 2)
            sf_db_query(sf_test_task(app)->db,
                        "UPDATE auth_users SET legacy_email = email WHERE email = $1", email);
        logins[i] = scratch_printf("email=%s&password=" PASSWORD, email);
        devices[i] = stranger();
        sf_assert_status(sf_test_post(devices[i], "/api/login", "%s", logins[i]), 200);
    }
    sf_test_advance(app, "3h");

    /* Keys at their limits fill the store, and then the budgets that newcomers share are spent. */
    sf_limit_service *limits = sf_app_limits(sf_test_task(app)->app);
    for (sf_limiter *limiter = NULL; (limiter = sf_limit_service_next(limits, limiter));) {
        for (int i = 0; i < 2000; i++)
            sf_limiter_charge(limiter, scratch_printf("10.0.%d.%d", i / 256, i % 256), 100);
    }
    sf_assert_status(log_in(stranger(), PASSWORD), 429);
    for (int i = 0; i < OWNERS; i++)
        sf_assert_status(sf_test_post(devices[i], "/api/login", "%s", logins[i]), 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(any_handler_can_make_the_two_layer_check),
        TEST(the_two_layer_check_states_the_longer_wait),
        TEST(an_apps_own_user_has_no_session_to_end),
        TEST(login_works_and_is_limited_on_a_store_that_always_fails),
        TEST(a_503_costs_an_honest_user_no_point),
        TEST(a_wrong_password_costs_its_points_whatever_fails_after_it),
        TEST(the_switch_for_every_limit_covers_sign_in),
        TEST(a_full_memory_store_refuses_no_owner_with_a_device_cookie),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

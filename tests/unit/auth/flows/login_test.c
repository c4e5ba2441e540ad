/* test: on-postgresql:no-sanitizer */
#include "support/account.h"

static void fail_logins(sf_test_client *client, int count)
{
    while (count-- > 0)
        sf_assert_status(log_in(client, "wrong"), 401);
}

static void spend_the_address(sf_test_client *client, int count)
{
    while (count-- > 0)
        sf_assert_status(sf_test_post(client, "/api/login", "{"), 400);
}

static void a_block_lasts_its_minute_however_often_it_is_tried(void **state)
{
    account_start(NULL);
    sf_test_client *client = stranger();
    fail_logins(client, 5);
    sf_test_advance(app, "50s");
    sf_assert_header(log_in(client, "wrong"), "Retry-After", "60");
    sf_test_advance(app, "30s");
    sf_assert_header(log_in(client, PASSWORD), "Retry-After", "30");
    sf_test_advance(app, "29s");
    sf_assert_header(log_in(client, PASSWORD), "Retry-After", "1");
    sf_test_advance(app, "2s");
    sf_assert_status(log_in(client, PASSWORD), 200);
}

static void a_success_clears_the_pair_and_not_the_address(void **state)
{
    account_start(NULL);
    sf_test_client *client = sf_test_connect(app, "203.0.113.7");
    fail_logins(client, 4);
    sf_assert_status(log_in(sf_test_connect(app, "203.0.113.7"), PASSWORD), 200);
    fail_logins(client, 4);
    spend_the_address(client, 11);
    sf_assert_header(log_in(client, PASSWORD), "X-RateLimit-Limit", "20");
}

static void the_address_goes_first_and_no_email_is_in_a_key(void **state)
{
    account_start(NULL);
    sf_test_client *client = sf_test_connect(app, "203.0.113.7");
    fail_logins(client, 1);
    spend_the_address(client, 19);
    sf_assert_status(log_in(client, "wrong"), 429);

    const sf_task *task = sf_test_task(app);
    const sf_limit pair = { .points = 5,
                            .duration = 60,
                            .blockDuration = 60,
                            .keyPrefix = "login",
                            .onStoreError = SF_FAIL_OPEN };
    const char *key = scratch_printf("203.0.113.7:%s", sf_sha256(task->arena, ADA, strlen(ADA)));
    assert_int_equal(
        sf_limiter_get(sf_limiter_for(sf_app_limits(task->app), &pair, NULL), key).remaining, 4);
}

static void a_refusal_touches_no_database(void **state)
{
    account_start(NULL);
    sf_test_client *by_pair = stranger(), *by_address = stranger();
    fail_logins(by_pair, 5);
    spend_the_address(by_address, 20);
    stored("ALTER TABLE auth_users RENAME TO gone");
    sf_assert_status(log_in(by_pair, PASSWORD), 429);
    sf_assert_status(log_in(by_address, PASSWORD), 429);
    sf_assert_status(log_in(stranger(), PASSWORD), 500);
}

/* ASVS 6.1.1, 6.3.1 */
static void a_botnet_gets_twenty_guesses_then_one_in_six_minutes(void **state)
{
    account_start(NULL);
    assert_int_equal(guess_from_everywhere(ADA, 100), 20);
    assert_int_equal(guess_from_everywhere("nobody@example.com", 100), 20);
    const sf_test_response *refusal = log_in(stranger(), PASSWORD);
    sf_assert_header(refusal, "Retry-After", "360");
    assert_string_equal(refusal->body,
                        "{\"error\":\"Too many requests. Please try again later.\"}");

    sf_test_advance(app, "6m");
    sf_assert_status(log_in(stranger(), PASSWORD), 200);
    assert_int_equal(guess_from_everywhere(ADA, 5), 1);
}

static const sf_test_response *log_in_with(const char *device, const char *address,
                                           const char *body)
{
    return sf_test_send(
        address ? sf_test_connect(app, address) : stranger(),
        &(sf_test_request){ "POST", "/api/login",
                            SF_NAMES(scratch_printf("Cookie: sf_device=%s", device)),
                            .body = body });
}

static const char *device_at(const char *address)
{
    sf_test_client *client = sf_test_connect(app, address);
    sf_assert_status(log_in(client, PASSWORD), 200);
    return sf_test_cookie(client, "sf_device");
}

#define SMALL_BUDGET                                                                               \
    SF_NAMES("RATE_LIMIT_LOGIN_ACCOUNT_POINTS=2", "RATE_LIMIT_LOGIN_ACCOUNT_DURATION=1y")

/* ASVS 6.1.1, 6.3.1 */
static void a_known_device_or_address_gets_past_the_botnet(void **state)
{
    account_start(SMALL_BUDGET);
    const char *device = device_at("203.0.113.7");
    device_at("no address");
    guess_from_everywhere(ADA, 2);
    sf_assert_status(log_in_with(device, NULL, RIGHT_LOGIN), 200);
    sf_assert_status(log_in_with(scratch_printf("x%s", device), NULL, RIGHT_LOGIN), 429);
    sf_assert_status(log_in_with("", "no address", RIGHT_LOGIN), 429);

    guess_from_everywhere("bob@example.com", 2);
    sf_assert_status(log_in_with(device, "203.0.113.7", "email=bob@example.com&password=x"), 429);

    sf_test_advance(app, "29d");
    sf_assert_status(log_in_with("", "203.0.113.7", WRONG_LOGIN), 401);
    sf_test_advance(app, "1d");
    sf_assert_status(log_in_with("", "203.0.113.7", RIGHT_LOGIN), 429);
}

static void each_known_client_has_its_own_budget_which_a_success_refills(void **state)
{
    account_start(SMALL_BUDGET);
    const char *device = device_at("203.0.113.7");
    const int neighbour[] = { 401, 401, 429 };
    for (size_t i = 0; i < COUNT(neighbour); i++)
        sf_assert_status(log_in_with("", "203.0.113.7", WRONG_LOGIN), neighbour[i]);

    sf_assert_status(log_in_with(device, NULL, WRONG_LOGIN), 401);
    sf_assert_status(log_in_with(device, "203.0.113.7", RIGHT_LOGIN), 200);
    for (size_t i = 0; i < COUNT(neighbour); i++)
        sf_assert_status(log_in_with(device, NULL, WRONG_LOGIN), neighbour[i]);
    assert_int_equal(guess_from_everywhere(ADA, 3), 2);
}

static void a_reset_forgets_known_clients_and_lets_its_own_in(void **state)
{
    account_start(SMALL_BUDGET);
    const char *device = device_at("203.0.113.7");
    guess_from_everywhere(ADA, 2);
    sf_test_client *client = stranger();
    sf_assert_status(confirm_reset(client, reset_token(), PASSWORD), 200);
    assert_int_equal(guess_from_everywhere(ADA, 3), 2);
    sf_assert_status(log_in_with(device, "203.0.113.7", RIGHT_LOGIN), 429);
    sf_assert_status(log_in(client, PASSWORD), 200);
}

#define OFFICE "203.0.113.7"

static void a_neighbour_cannot_keep_a_device_out_by_either_layer(void **state)
{
    account_start(NULL);
    sf_test_client *own = sf_test_connect(app, OFFICE), *neighbour = sf_test_connect(app, OFFICE);
    sf_assert_status(log_in(own, PASSWORD), 200);
    fail_logins(neighbour, 5);
    sf_assert_status(log_in(own, PASSWORD), 200);
    sf_assert_status(log_in(neighbour, PASSWORD), 429);
    spend_the_address(neighbour, 12);
    assert_redirect(sf_test_post(own, "/login", RIGHT_LOGIN), "/");
    sf_assert_header(log_in(neighbour, PASSWORD), "X-RateLimit-Limit", "20");
}

static void more_devices_and_right_passwords_bring_no_more_logins(void **state)
{
    account_start(NULL);
    const char *devices[] = { device_at(OFFICE), device_at(OFFICE), device_at(OFFICE) };
    spend_the_address(sf_test_connect(app, OFFICE), 17);
    for (int i = 0; i < 9; i++) {
        const sf_test_response *response =
            log_in_with(devices[i % 3], OFFICE, i % 2 ? WRONG_LOGIN : RIGHT_LOGIN);
        sf_assert_status(response, i >= 5 ? 429 : i % 2 ? 401 : 200);
        sf_assert_header(response, "X-RateLimit-Limit", i >= 5 ? "5" : NULL);
    }
}

static void a_stolen_cookie_has_one_budget_everywhere_which_is_not_the_owners(void **state)
{
    account_start(SF_NAMES("RATE_LIMIT_LOGIN_IP_POINTS=1"));
    const char *stolen = device_at("198.51.100.1"), *own = device_at(OFFICE);
    device_at("198.51.100.2");
    for (int i = 0; i < 7; i++)
        sf_assert_status(
            log_in_with(stolen, scratch_printf("198.51.100.%d", 1 + i % 2), WRONG_LOGIN),
            i < 5 ? 401 : 429);
    sf_assert_status(log_in_with(own, OFFICE, RIGHT_LOGIN), 200);
}

static void any_other_cookie_gets_the_answer_of_no_cookie(void **state)
{
    account_start(NULL);
    assert_int_equal(
        sf_auth_add_user(sf_test_task(app), "bob@example.com", PASSWORD, NULL, NULL, NULL), SF_OK);
    const char *forgotten = device_at(OFFICE);
    sf_assert_status(confirm_reset(stranger(), reset_token(), PASSWORD), 200);
    const char *adas = device_at(OFFICE);
    sf_test_client *neighbour = sf_test_connect(app, OFFICE);
    spend_the_address(neighbour, 18);
    const sf_test_response *plain = log_in(neighbour, PASSWORD);
    const sf_test_response *others[] = {
        log_in_with(forgotten, OFFICE, RIGHT_LOGIN),
        log_in_with(scratch_printf("x%s", adas), OFFICE, RIGHT_LOGIN),
        log_in_with(adas, OFFICE, "email=bob@example.com&password=" PASSWORD),
        log_in_with(adas, OFFICE, "email=nobody@example.com&password=" PASSWORD),
    };
    for (size_t i = 0; i < COUNT(others); i++) {
        sf_assert_header(others[i], "X-RateLimit-Limit", "20");
        sf_assert_header(others[i], "Retry-After", "60");
        assert_string_equal(others[i]->body, plain->body);
    }
}

static void an_admin_unlocks_an_account(void **state)
{
    account_start(SF_NAMES("RATE_LIMIT_LOGIN_ACCOUNT_POINTS=5"));
    sf_test_client *locked = stranger(), *admin = stranger();
    fail_logins(locked, 5);
    sf_test_sign_in(admin, &(sf_user){ .id = "9" });
    sf_assert_status(sf_test_post(admin, "/api/admin/unlock", "email=" ADA), 403);
    sf_assert_status(log_in(stranger(), PASSWORD), 429);

    sf_test_sign_in(admin, &(sf_user){ "9", "root@example.com", SF_NAMES("admin") });
    sf_assert_status(sf_test_post(admin, "/api/admin/unlock", "email=nobody@example.com"), 404);
    sf_assert_status(sf_test_post(admin, "/api/admin/unlock", "email=" ADA), 200);
    sf_assert_status(log_in(locked, PASSWORD), 200);
}

static void the_third_layer_can_be_turned_off(void **state)
{
    account_start(
        SF_NAMES("RATE_LIMIT_LOGIN_ACCOUNT_ENABLED=false", "RATE_LIMIT_LOGIN_ACCOUNT_POINTS=1"));
    assert_int_equal(guess_from_everywhere(ADA, 3), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_block_lasts_its_minute_however_often_it_is_tried),
        TEST(a_success_clears_the_pair_and_not_the_address),
        TEST(the_address_goes_first_and_no_email_is_in_a_key),
        TEST(a_refusal_touches_no_database),
        TEST(a_botnet_gets_twenty_guesses_then_one_in_six_minutes),
        TEST(a_known_device_or_address_gets_past_the_botnet),
        TEST(each_known_client_has_its_own_budget_which_a_success_refills),
        TEST(a_reset_forgets_known_clients_and_lets_its_own_in),
        TEST(a_neighbour_cannot_keep_a_device_out_by_either_layer),
        TEST(more_devices_and_right_passwords_bring_no_more_logins),
        TEST(a_stolen_cookie_has_one_budget_everywhere_which_is_not_the_owners),
        TEST(any_other_cookie_gets_the_answer_of_no_cookie),
        TEST(an_admin_unlocks_an_account),
        TEST(the_third_layer_can_be_turned_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

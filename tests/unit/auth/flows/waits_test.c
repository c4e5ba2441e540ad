/* The limits as honest people meet them. */
/* test: on-postgresql:no-sanitizer */
#include "support/account.h"

static void a_reset_clears_the_login_count_of_that_client_alone(void **state)
{
    account_start(NULL);
    sf_test_client *client = stranger(), *guesser = stranger();
    for (int i = 1; i <= 6; i++) {
        sf_assert_status(log_in(client, "wrong"), i <= 5 ? 401 : 429);
        sf_assert_status(log_in(guesser, "wrong"), i <= 5 ? 401 : 429);
    }
    sf_assert_status(confirm_reset(client, "wrong", NEW_PASSWORD), 400);
    sf_assert_status(log_in(client, PASSWORD), 429);
    sf_assert_status(confirm_reset(client, reset_token(), NEW_PASSWORD), 200);
    sf_assert_status(log_in(client, NEW_PASSWORD), 200);
    sf_assert_status(log_in(guesser, NEW_PASSWORD), 429);
}

static void a_good_link_gives_back_its_own_point_and_no_other(void **state)
{
    account_start(SF_NAMES("SF_SIGNUP=open"));
    sf_test_client *office = stranger();
    for (const char *const *ask = SF_NAMES("/api/signup", "/api/reset"); *ask; ask++) {
        const char *confirm = scratch_printf("%s/confirm", *ask);
        for (int i = 0; i < 10; i++) {
            sf_assert_status(sf_test_post(stranger(), *ask, "email=user%d@example.com", i % 9),
                             200);
            const char *token = i == 9 ? "wrong" : token_in(next_link_mail(app));
            if (i >= 5)
                sf_assert_status(sf_test_post(office, confirm, "token=x&password=" PASSWORD), 400);
            sf_assert_status(sf_test_post(office, confirm, "token=%s&password=" PASSWORD, token),
                             i < 9 ? 200 : 429);
        }
        next_link_mail(app);
    }
}

static void a_refusal_by_address_states_the_longer_wait_and_counts_nothing_else(void **state)
{
    account_start(SF_NAMES("RATE_LIMIT_LOGIN_IP_POINTS=3", "RATE_LIMIT_LOGIN_DURATION=10m"));
    sf_test_client *client = stranger();
    for (int i = 1; i <= 9; i++)
        sf_assert_header(log_in(client, "wrong"), "Retry-After", i <= 3 ? NULL : "60");
    sf_test_advance(app, "60s");
    sf_assert_status(log_in(client, "wrong"), 401);
    sf_assert_status(log_in(client, "wrong"), 401);
    sf_assert_status(sf_test_post(client, "/api/login", "email=bob@example.com&password=x"), 401);

    const sf_test_response *page = sf_test_post(client, "/login", RIGHT_LOGIN);
    sf_assert_header(page, "Retry-After", "540");
    sf_assert_header(page, "X-RateLimit-Limit", "5");
    sf_assert_contains(page, "You can try again in 9 minutes.");
    sf_test_advance(app, "540s");
    sf_assert_status(log_in(client, PASSWORD), 200);
}

static void a_layer_whose_last_point_has_just_gone_counts_for_the_wait(void **state)
{
    account_start(SF_NAMES("RATE_LIMIT_RESET_IP_POINTS=4", "RATE_LIMIT_RESET_IP_DURATION=100"));
    sf_test_client *client = stranger();
    for (int i = 1; i <= 4; i++)
        sf_assert_header(sf_test_post(client, "/api/reset", "email=" ADA), "Retry-After",
                         i <= 3 ? NULL : "100");
}

static void the_wait_for_an_account_is_stated_to_those_whom_it_holds_up(void **state)
{
    account_start(SF_NAMES("RATE_LIMIT_LOGIN_ACCOUNT_POINTS=5", "RATE_LIMIT_LOGIN_IP_POINTS=7"));
    sf_test_client *known = sf_test_connect(app, "203.0.113.7"), *unknown = stranger();
    sf_assert_status(log_in(sf_test_connect(app, "203.0.113.7"), PASSWORD), 200);
    for (int i = 1; i <= 8; i++)
        sf_assert_header(log_in(unknown, "wrong"), "Retry-After", i <= 5 ? NULL : "1440");
    for (int i = 2; i <= 7; i++)
        sf_assert_status(sf_test_post(known, "/api/login", "email=" ADA "%d", i), 422);
    sf_assert_header(log_in(known, PASSWORD), "Retry-After", "60");
}

static void a_known_client_is_told_the_wait_for_its_own_budget(void **state)
{
    account_start(SF_NAMES("RATE_LIMIT_LOGIN_ACCOUNT_POINTS=5"));
    sf_test_client *known = owner();
    for (int i = 1; i <= 6; i++)
        sf_assert_header(log_in(known, "wrong"), "Retry-After", i <= 5 ? NULL : "1440");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_reset_clears_the_login_count_of_that_client_alone),
        TEST(a_good_link_gives_back_its_own_point_and_no_other),
        TEST(a_refusal_by_address_states_the_longer_wait_and_counts_nothing_else),
        TEST(a_layer_whose_last_point_has_just_gone_counts_for_the_wait),
        TEST(the_wait_for_an_account_is_stated_to_those_whom_it_holds_up),
        TEST(a_known_client_is_told_the_wait_for_its_own_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The real binary with the switch that limits sign-in only for requests that ask for it. */
/* test: on-postgresql:no-sanitizer */
#include "support/support.h"

#define OPT_IN "x-om-test-rate-limit: on"

static int failures_before_a_429(const test_server *server, const char *header)
{
    int count = 0;
    while (count < 8 &&
           http_post(server->port, "/api/login", SF_NAMES(header), WRONG_LOGIN)->status == 401)
        count++;
    return count;
}

static void only_requests_with_the_header_are_counted(void **state)
{
    test_server *server = server_start_with_ada(
        SF_NAMES("SF_TEST_MODE=1", "SF_TEST_AUTH_RATE_LIMIT_MODE=opt-in",
                 "RATE_LIMIT_LOGIN_ACCOUNT_POINTS=6", "RATE_LIMIT_PING_POINTS=1"));
    assert_has(server_log(server), "WARN  SF_TEST_MODE");
    assert_int_equal(failures_before_a_429(server, NULL), 8);
    assert_int_equal(failures_before_a_429(server, OPT_IN), 5);
    server_sign_in(server, ADA, PASSWORD);
    sf_assert_status(http_post(server->port, "/api/login", SF_NAMES(OPT_IN), RIGHT_LOGIN), 429);

    for (int i = 1; i <= 6; i++) {
        sf_assert_status(http_post(server->port, "/api/reset", NULL, "email=" ADA), 200);
        sf_assert_status(http_post(server->port, "/api/reset", SF_NAMES(OPT_IN), "email=" ADA),
                         i <= 3 ? 200 : 429);
        sf_assert_status(http_post(server->port, "/api/reset/confirm", SF_NAMES(OPT_IN),
                                   "token=x&password=" PASSWORD),
                         i <= 5 ? 400 : 429);
        sf_assert_status(http_get(server->port, "/api/ping", NULL), i == 1 ? 200 : 429);
    }
    server_stop(server);
}

static void one_variable_alone_switches_nothing(void **state)
{
    for (const char *const *alone =
             SF_NAMES("SF_TEST_MODE=1", "SF_TEST_AUTH_RATE_LIMIT_MODE=opt-in");
         *alone; alone++) {
        test_server *server = server_start_with_ada(SF_NAMES(*alone));
        assert_int_equal(failures_before_a_429(server, "x-om-test-rate-limit: off"), 5);
        server_stop(server);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_requests_with_the_header_are_counted),
        cmocka_unit_test(one_variable_alone_switches_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

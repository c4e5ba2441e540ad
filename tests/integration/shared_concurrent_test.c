/* Two processes on one store. */
#include "support/redis.h"
#include "support/support.h"

static void share_one_count(const char *strategy, const char *where)
{
    const char *const *settings =
        SF_NAMES(strategy, where, "RATE_LIMIT_TIMEOUT=20s", "SF_THREADS=64");
    test_server *servers[2] = { server_start_with_ada(settings) };
    servers[1] = server_start(servers[0]->data_dir, settings);

    http_call calls[50];
    for (size_t i = 0; i < COUNT(calls); i++)
        calls[i] = (http_call){ .port = servers[i % 2]->port,
                                .request = { "POST", "/api/login", .body = WRONG_LOGIN } };
    http_at_once(calls, COUNT(calls));
    assert_int_equal(http_count(calls, COUNT(calls), 401), 5);
    assert_int_equal(http_count(calls, COUNT(calls), 429), 45);
    server_stop(servers[0]);
    server_stop(servers[1]);

    test_server *server = server_start(servers[0]->data_dir, settings);
    const char *const steps[][5] = {
        { "get", "login-ip", "127.0.0.1", NULL, "refused: 0 of 20 left" },
        { "reset", "login-ip", "127.0.0.1", NULL, "all 20 left" },
        { "block", "reports", "127.0.0.1", "2h", "for another 2h" },
    };
    for (size_t i = 0; i < COUNT(steps); i++)
        assert_has(
            process_output(server_command(
                server, SF_NAMES("limits", steps[i][0], steps[i][1], steps[i][2], steps[i][3]),
                NULL)),
            steps[i][4]);
    assert_has(
        process_errors(server_command(server, SF_NAMES("limits", "get", "pong", "key"), NULL)),
        "there are: login-ip");
    sf_assert_header(http_post(server->port, "/api/login", NULL, RIGHT_LOGIN), "X-RateLimit-Limit",
                     "5");
    sf_assert_status(http_get(server->port, "/api/reports", NULL), 429);
    server_stop(server);
}

static void on_sqlite_exactly_five_of_fifty_are_checked(void **state)
{
    share_one_count("RATE_LIMIT_STRATEGY=SQLite", "RATE_LIMIT_DATABASE=");
}

static void on_redis_exactly_five_of_fifty_are_checked(void **state)
{
    if (!SF_BUILT_REDIS)
        skip();
    share_one_count("RATE_LIMIT_STRATEGY=redis", redis_start(NULL, NULL)->setting);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_sqlite_exactly_five_of_fifty_are_checked),
        cmocka_unit_test(on_redis_exactly_five_of_fifty_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

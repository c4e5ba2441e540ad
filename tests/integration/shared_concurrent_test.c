/* Counts that are shared: by processes on one store, and by clients without a key of their own. */
/* test: tsan */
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
        ", login-ip, login, ");
    sf_assert_header(http_post(server->port, "/api/login", NULL, RIGHT_LOGIN), "X-RateLimit-Limit",
                     "5");
    /* The count alone would refuse too in the end, but only for seconds. */
    for (int waited = 0;;) {
        const char *wait =
            sf_test_header(http_get(server->port, "/api/reports", NULL), "Retry-After");
        if (wait && strtol(wait, NULL, 10) > 3600)
            break;
        assert_true(keep_waiting(&waited));
    }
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

static void four_busy_processes_on_sqlite_count_exactly(void **state)
{
    const char *const *settings =
        SF_NAMES("RATE_LIMIT_STRATEGY=sqlite", "RATE_LIMIT_TIMEOUT=2s",
                 "RATE_LIMIT_PING_POINTS=500", "RATE_LIMIT_PING_DURATION=1000d");
    test_server *servers[4] = { server_start(NULL, settings) };
    for (size_t i = 1; i < COUNT(servers); i++)
        servers[i] = server_start(servers[0]->data_dir, settings);

    http_call calls[64];
    size_t allowed = 0, refused = 0;
    for (size_t i = 0; i < COUNT(calls); i++)
        calls[i] = (http_call){ .port = servers[i % 4]->port,
                                .request = { .method = "GET", .path = "/api/ping" } };
    for (int round = 0; round < 10; round++) {
        http_at_once(calls, COUNT(calls));
        allowed += http_count(calls, COUNT(calls), 200);
        refused += http_count(calls, COUNT(calls), 429);
    }
    assert_int_equal(allowed, 500);
    assert_int_equal(refused, 140);
    for (size_t i = 0; i < COUNT(servers); i++)
        server_stop(servers[i]);
}

static void a_bucket_that_strangers_share_shows_in_the_log_and_the_metrics(void **state)
{
    test_server *server =
        server_start(NULL, SF_NAMES("RATE_LIMIT_MAX_KEYS=1", "RATE_LIMIT_PING_POINTS=1",
                                    "RATE_LIMIT_PING_DURATION=1h", "RATE_LIMIT_TRUST_PROXY_DEPTH=1",
                                    "SF_METRICS_TOKEN=metrics"));
    http_get(server->port, "/api/ping", SF_NAMES("X-Forwarded-For: 203.0.113.7"));
    assert_int_equal(server_metric(server, "sf_limit_overflow_total"), 0);
    for (int i = 0; i < 30; i++)
        http_get(server->port, "/api/ping", NULL);
    assert_int_equal(server_metric(server, "sf_limit_overflow_total"), 30);
    /* The three requests for metrics have no address either. */
    assert_in_range(server_metric(server, "sf_limit_global_requests_total"), 30, 33);
    server_stop(server);
    assert_int_equal(count_of(server_log(server), "Raise RATE_LIMIT_MAX_KEYS"), 1);
    assert_int_equal(count_of(server_log(server), "Most requests have no client address"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_sqlite_exactly_five_of_fifty_are_checked),
        cmocka_unit_test(on_redis_exactly_five_of_fifty_are_checked),
        cmocka_unit_test(four_busy_processes_on_sqlite_count_exactly),
        cmocka_unit_test(a_bucket_that_strangers_share_shows_in_the_log_and_the_metrics),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The `limits` commands beside a running server. */
#include "support/support.h"

static test_server *server;

#define LIMITS(...) server_command(server, SF_NAMES("limits", __VA_ARGS__), NULL)

static void assert_says(test_process *command, int status, const char *part)
{
    assert_exit(command, status);
    assert_has(scratch_printf("%s%s", process_output(command), process_errors(command)), part);
}

static const sf_test_response *await_ping(int status)
{
    const sf_test_response *response;
    for (int waited = 0; (response = http_get(server->port, "/api/ping", NULL))->status != status;)
        assert_true(keep_waiting(&waited));
    return response;
}

static void a_ban_reaches_the_server_and_outlasts_it(void **state)
{
    server = server_start(NULL, SF_NAMES("RATE_LIMIT_PING_POINTS=1000000"));
    assert_says(LIMITS("bans"), 0, "There are no bans.");
    assert_says(LIMITS("block", "ping", "127.0.0.256"), 1, "neither an address");
    assert_says(LIMITS("block", "Ping", "[::ffff:127.0.0.1]:80", "2h"), 0,
                "127.0.0.1 is banned from ping, for another 2h");
    await_ping(429);
    server_stop(server);
    server = server_start(server->data_dir, server->settings);
    sf_assert_status(http_get(server->port, "/api/ping", NULL), 429);
    assert_says(LIMITS("get", "ping", "127.0.0.1"), 0, "is banned from ping");

    assert_says(LIMITS("block", "--all", "127.1.2.3/8", "1d"), 0,
                "127.0.0.0/8 is banned from every");
    assert_says(LIMITS("bans"), 0, "--all\t127.0.0.0/8\t");
    assert_says(LIMITS("bans", "pong"), 1, "no limit has the prefix");
    assert_says(LIMITS("reset", "ping", "127.0.0.1"), 1, "a wider ban still holds");
    assert_says(LIMITS("unblock", "--all", "127.0.0.1"), 1, "127.0.0.0/8 is banned");
    assert_says(LIMITS("unblock", "--all", "127.0.0.0/8"), 0, "Lifted");
    await_ping(200);

    assert_says(LIMITS("block", "ping", "127.0.0.1"), 0, "for another 1m");
    await_ping(429);
    assert_says(LIMITS("reset", "ping", "127.0.0.1"), 0, "Lifted");
    await_ping(200);
    server_stop(server);
}

static void await_ping_from(const char *address, int status)
{
    const char *const *headers = SF_NAMES(scratch_printf("X-Forwarded-For: %s", address));
    for (int waited = 0; http_get(server->port, "/api/ping", headers)->status != status;)
        assert_true(keep_waiting(&waited));
}

static void start_with_ipv6_prefix(const char *data_dir, int bits)
{
    server = server_start(data_dir, SF_NAMES("RATE_LIMIT_PING_POINTS=1000000",
                                             "RATE_LIMIT_TRUST_PROXY=127.0.0.1",
                                             scratch_printf("RATE_LIMIT_IPV6_PREFIX=%d", bits)));
}

static void a_ban_reads_addresses_as_requests_do(void **state)
{
    start_with_ipv6_prefix(NULL, 128);
    assert_says(LIMITS("block", "ping", "64:ff9b::192.0.2.0/120", "1h"), 0,
                "192.0.2.0/24 is banned");
    assert_says(LIMITS("block", "ping", "2002::/16", "1h"), 1, "neither an address");
    assert_says(LIMITS("block", "ping", "2001:db8:0:1201::7", "1h"), 0, "::7/128 is banned");
    await_ping_from("2001:db8:0:1201::7", 429);
    await_ping_from("2001:db8:0:1201::8", 200);
    await_ping_from("2002:c000:20a::1", 429);
    server_stop(server);

    /* The ban that was stored for a part of the client holds for all of it, and can be lifted. */
    start_with_ipv6_prefix(server->data_dir, 56);
    await_ping_from("2001:db8:0:12ff::1", 429);
    assert_says(LIMITS("get", "ping", "2001:db8:0:12aa::1"), 0, "2001:db8:0:1200::/56 is banned");
    assert_says(LIMITS("unblock", "ping", "2001:db8:0:12aa::1"), 0, "Lifted");
    await_ping_from("2001:db8:0:1201::7", 200);
    server_stop(server);
}

static void an_override_reaches_the_server(void **state)
{
    server = server_start(NULL, SF_NAMES("RATE_LIMIT_PING_POINTS=1000000"));
    assert_says(LIMITS("set", "ping", "127.0.0.1", "many"), 1, "not a whole number");
    assert_says(LIMITS("set", "ping", "127.0.0.1", "1", "1h"), 0, "127.0.0.1 has 1 per 1h");
    sf_assert_header(await_ping(429), "X-RateLimit-Limit", "1");
    assert_says(LIMITS("overrides"), 0, "ping\t127.0.0.1\t1 per 1h\n");
    assert_says(LIMITS("unset", "ping", "127.0.0.1"), 0, "has 1000000 per 1m");
    await_ping(200);
    assert_says(LIMITS("unset", "ping", "127.0.0.1"), 1, "there is no override");
    server_stop(server);
}

static void by_default_only_a_long_window_is_within_reach(void **state)
{
    server =
        server_start(NULL, SF_NAMES("RATE_LIMIT_PING_DURATION=1d", "RATE_LIMIT_PING_POINTS=2"));
    await_ping(429);
    assert_says(LIMITS("get", "ping", "::ffff:7f00:1"), 0, "refused: 0 of 2 left");
    assert_says(LIMITS("get", "ping", "127.0.0.0/8"), 1, "give one address");
    assert_says(LIMITS("reset", "ping", "127.0.0.1:5000"), 0, "all 2 left");
    sf_assert_status(http_get(server->port, "/api/ping", NULL), 200);
    assert_says(LIMITS("block", "ping", "127.0.0.1"), 0, "for another 1d");
    assert_says(LIMITS("get", "ping", "127.0.0.1"), 0, "counted: 1 of 2 used");

    assert_says(LIMITS("get", "reports", "127.0.0.1"), 1, "the memory store");
    assert_says(LIMITS("reset", "open-events", "1"), 1, "the memory store");
    server_stop(server);
}

static void a_reset_reaches_a_count_in_memory_once(void **state)
{
    server =
        server_start(NULL, SF_NAMES("RATE_LIMIT_PING_DURATION=1h", "RATE_LIMIT_PING_POINTS=1"));
    for (int i = 0; i < 2; i++) {
        await_ping(429);
        assert_says(LIMITS("reset", "ping", "::ffff:127.0.0.1"), 0, "within a second");
        await_ping(200);
    }

    /* The rules that are loaded for this override still hold the reset. */
    assert_says(LIMITS("set", "ping", "127.0.0.1", "1", "30m"), 0, "1 per 30m");
    for (int waited = 0;; assert_true(keep_waiting(&waited))) {
        const sf_test_response *response = http_get(server->port, "/api/ping", NULL);
        sf_assert_status(response, 429);
        if (strtol(sf_test_header(response, "Retry-After"), NULL, 10) <= 1800)
            break;
    }
    assert_says(LIMITS("bans"), 0, "There are no bans.");
    server_stop(server);
}

static void a_ban_holds_while_redis_is_away(void **state)
{
    if (!SF_BUILT_REDIS)
        skip();
    server = server_start(
        NULL, SF_NAMES("RATE_LIMIT_STRATEGY=redis", "RATE_LIMIT_PING_POINTS=1000000",
                       scratch_printf("REDIS_URL=redis://127.0.0.1:%d", scratch_port())));
    assert_says(LIMITS("block", "ping", "127.0.0.1", "1h"), 0, "is banned");
    await_ping(429);
    assert_says(LIMITS("unblock", "ping", "127.0.0.1"), 0, "Lifted");
    await_ping(200);
    server_stop(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ban_reaches_the_server_and_outlasts_it),
        cmocka_unit_test(a_ban_reads_addresses_as_requests_do),
        cmocka_unit_test(an_override_reaches_the_server),
        cmocka_unit_test(by_default_only_a_long_window_is_within_reach),
        cmocka_unit_test(a_reset_reaches_a_count_in_memory_once),
        cmocka_unit_test(a_ban_holds_while_redis_is_away),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

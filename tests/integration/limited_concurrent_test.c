/* The real binary with its limits on, against the ways round other limiters. */
/* test: tsan on-events:no-tsan on-postgresql */
#include "support/support.h"

static test_server *server;

static void start_with(const char *setting)
{
    server = server_start_with_ada(
        SF_NAMES("SF_METRICS_TOKEN=metrics", "SF_THREADS=64", "LANG=C", "LANGUAGE=fr", setting));
}

static int stop(void **state)
{
    server_stop(server);
    return 0;
}

static const sf_test_response *log_in(const char *const *headers, const char *body)
{
    return http_post(server->port, "/api/login", headers, "%s", body);
}

/* Six wrong logins, whose headers have the count in place of each "#". The last is refused. */
static void assert_one_client(const char *const *patterns)
{
    for (int i = 1; i <= 6; i++) {
        const char *const *headers = scratch_join(patterns, NULL);
        for (const char *const *header = headers; *header; header++)
            for (char *mark; (mark = strchr(*header, '#'));)
                *mark = (char)('0' + i);
        sf_assert_status(log_in(headers, WRONG_LOGIN), i <= 5 ? 401 : 429);
    }
}

static void by_default_forwarding_headers_change_nothing(void **state)
{
    start_with(NULL);
    assert_one_client(SF_NAMES("X-Forwarded-For: 203.0.113.#", "X-Real-IP: 203.0.113.#"));
    sf_assert_contains(log_in(SF_NAMES("Accept-Language: de-AT, en;q=0.5"), RIGHT_LOGIN),
                       "Zu viele Anfragen");
    for (const char *const *path = SF_NAMES("//api/login", "/api/login/", "/api/./login",
                                            "/api/%6cogin", "/API/LOGIN", "/api/login%00");
         *path; path++)
        sf_assert_status(http_post(server->port, *path, NULL, RIGHT_LOGIN), 404);
    assert_int_equal(server_metric(server, "sf_hash_queue_served_total"), 5);
}

static void behind_a_proxy_ports_lines_and_padding_change_nothing(void **state)
{
    start_with("RATE_LIMIT_TRUST_PROXY_DEPTH=1");
    assert_one_client(SF_NAMES("X-Forwarded-For: 203.0.113.7:5000#"));
    assert_one_client(SF_NAMES("X-Forwarded-For: [2001:db8::#]:5000#"));
    assert_one_client(SF_NAMES("X-Forwarded-For: 198.51.100.#", "X-Forwarded-For: 203.0.113.8"));
    sf_assert_status(log_in(SF_NAMES("X-Forwarded-For: ::ffff:203.0.113.8"), RIGHT_LOGIN), 429);
    sf_assert_status(
        http_raw(
            server->port,
            scratch_printf(
                "POST /api/login HTTP/1.1\r\nHost: a\r\nX-Forwarded-For: 198.51.100.9\r\n%sX-Forwarded-For: 203.0.113.7\r\n\r\n",
                scratch_repeat("X-Filler: 1\r\n", 70))),
        431);
}

static void short_chains_share_one_bucket(void **state)
{
    start_with("RATE_LIMIT_TRUST_PROXY_DEPTH=2");
    assert_one_client(SF_NAMES("X-Forwarded-For: 203.0.113.#"));
    sf_assert_status(log_in(NULL, RIGHT_LOGIN), 429);
    sf_assert_status(log_in(SF_NAMES("X-Forwarded-For: unknown, 10.0.0.1"), RIGHT_LOGIN), 429);
    sf_assert_status(log_in(SF_NAMES("X-Forwarded-For: 203.0.113.1, 10.0.0.1"), RIGHT_LOGIN), 200);
}

static void every_spelling_of_an_email_is_one_account_and_one_counter(void **state)
{
    const char *const spellings[] = { ADA, "ADA@Example.com", "+" ADA "+" };
    start_with(NULL);
    for (int i = 0; i < 3; i++)
        sf_assert_status(log_in(NULL, scratch_printf("email=%s&password=" PASSWORD, spellings[i])),
                         200);
    for (int i = 0; i < 6; i++)
        sf_assert_status(log_in(NULL, scratch_printf("email=%s&password=wrong", spellings[i % 3])),
                         i < 5 ? 401 : 429);
}

static void a_nul_or_a_repeated_field_costs_the_address_a_point(void **state)
{
    const char *const bodies[] = {
        RIGHT_LOGIN "%00junk",
        "{\"email\":\"" ADA "\",\"password\":\"" PASSWORD "\\u0000\"}",
        "email=eve@example.com&" RIGHT_LOGIN,
        "{\"email\":\"eve@example.com\",\"email\":\"" ADA "\",\"password\":\"" PASSWORD "\"}",
    };
    start_with(NULL);
    for (int i = 0; i < 20; i++)
        sf_assert_status(log_in(NULL, bodies[i % 4]), 400);
    sf_assert_header(log_in(NULL, RIGHT_LOGIN), "X-RateLimit-Limit", "20");
    assert_int_equal(server_metric(server, "sf_hash_queue_served_total"), 0);
}

static size_t at_once(size_t count, const char *body, bool spread, int status)
{
    http_call calls[50];
    for (size_t i = 0; i < count; i++) {
        const char *const *from = scratch_join(
            SF_NAMES(scratch_printf("X-Forwarded-For: 203.0.113.%zu", spread ? i + 1 : 0)), NULL);
        calls[i] = (http_call){ .port = server->port,
                                .request = { "POST", "/api/login", from, .body = body } };
    }
    http_at_once(calls, count);
    assert_int_equal(http_count(calls, count, status) + http_count(calls, count, 429), count);
    return http_count(calls, count, status);
}

static void logins_at_once_overshoot_no_layer(void **state)
{
    start_with("RATE_LIMIT_TRUST_PROXY_DEPTH=1");
    assert_int_equal(at_once(4, RIGHT_LOGIN, false, 200), 4);
    assert_int_equal(at_once(50, WRONG_LOGIN, false, 401), 5);
    assert_int_equal(at_once(50, WRONG_LOGIN, true, 401), 20);
}

static void one_address_cannot_lock_the_owner_out(void **state)
{
    start_with("RATE_LIMIT_TRUST_PROXY_DEPTH=1");
    for (int i = 0; i < 20; i++)
        sf_assert_status(log_in(SF_NAMES("X-Forwarded-For: 203.0.113.7"), WRONG_LOGIN),
                         i < 5 ? 401 : 429);
    sf_assert_status(log_in(SF_NAMES("X-Forwarded-For: 203.0.113.8"), RIGHT_LOGIN), 200);
}

static void parallel_refusals_keep_their_languages(void **state)
{
    const char *const *languages[] = { SF_NAMES("Accept-Language: de"),
                                       SF_NAMES("Accept-Language: pl") };
    http_call calls[200];
    start_with("RATE_LIMIT_PING_POINTS=1");
    sf_assert_status(http_get(server->port, "/api/ping", NULL), 200);
    for (size_t i = 0; i < COUNT(calls); i++)
        calls[i] = (http_call){ .port = server->port,
                                .request = { .path = "/api/ping", .headers = languages[i % 2] } };
    http_at_once(calls, COUNT(calls));
    for (size_t i = 0; i < COUNT(calls); i++)
        sf_assert_contains(calls[i].response, i % 2 ? "Zbyt wiele żądań" : "Zu viele Anfragen");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, NULL, stop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(by_default_forwarding_headers_change_nothing),
        TEST(behind_a_proxy_ports_lines_and_padding_change_nothing),
        TEST(short_chains_share_one_bucket),
        TEST(every_spelling_of_an_email_is_one_account_and_one_counter),
        TEST(a_nul_or_a_repeated_field_costs_the_address_a_point),
        TEST(logins_at_once_overshoot_no_layer),
        TEST(one_address_cannot_lock_the_owner_out),
        TEST(parallel_refusals_keep_their_languages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/*
 * Two processes of sf-metered, one on each transport, that share PostgreSQL and Redis. The test
 * plays their back end, so it knows each token that a client has been served.
 */
/* test: needs-redis needs-postgresql needs-fetch */
#include "limit/places.h"
#include "support/back_end.h"
#include "support/postgresql.h"
#include "support/redis.h"
#include "support/support.h"

#include <poll.h>

#define METERED BUILD_DIR "/sf-metered"
#define TOKEN "{\"token\":\"a\"}\n"

static test_back_end back_end;
static test_redis *redis;
static _Atomic int64_t *redis_now;
static const char *database;
static test_server *servers[2];

static void launch(size_t index)
{
    bool events = SF_BUILT_EVENTS && (index || !SF_BUILT_CIVETWEB);
    /* The long windows keep the rates from refilling while a test runs. */
    const char *const *settings =
        SF_NAMES(events ? "SF_TRANSPORT=events" : "SF_TRANSPORT=civetweb", redis->setting,
                 scratch_printf("SF_DATABASE_URL=%s", database),
                 scratch_printf("BACK_END_URL=%s", back_end.url),
                 "SF_SECRET=a-secret-that-both-of-these-processes-share", "SF_HTTP_PUBLIC=false",
                 "SF_HTTP_ALLOW=127.0.0.1", "SF_QUOTA_LEASE=3s", "RATE_LIMIT_STRATEGY=redis",
                 "RATE_LIMIT_TIMEOUT=500ms", "RATE_LIMIT_TOKENS_DURATION=30d",
                 "RATE_LIMIT_CALLS_DURATION=30d");
    servers[index] = server_launch(NULL, settings, SF_NAMES(METERED));
    server_await(servers[index]);
}

static test_process *command(const char *const *arguments)
{
    return process_run(scratch_join(SF_NAMES(METERED), arguments), servers[0]->settings, NULL);
}

#define COMMAND(...) command(SF_NAMES(__VA_ARGS__))

/* Returns the headers that carry a new key of the team. */
static const char *const *new_key(const char *team)
{
    test_process *made = COMMAND("team", "key", team, scratch_printf("%s@example.com", team));
    assert_exit(made, 0);
    const char *key = process_output(made);
    return scratch_join(
        SF_NAMES(scratch_printf("Authorization: Bearer %.*s", (int)strcspn(key, "\n"), key)), NULL);
}

/* A team on a plan of its own, whose `numbers` are in the order of the table's columns. */
static const char *const *new_team(const char *team, const char *numbers)
{
    postgresql_ask(database, scratch_printf("INSERT INTO plans VALUES ('%s', %s)", team, numbers));
    assert_exit(COMMAND("team", "set", team, team), 0);
    return new_key(team);
}

static int order(size_t server, const char *const *key, int most)
{
    int client = http_connect(servers[server]->port);
    const sf_test_request request = {
        .method = "POST",
        .path = "/v1/completions",
        .headers = key,
        .body = scratch_printf("{\"prompt\":\"a\",\"maxTokens\":%d}", most),
    };
    assert_true(http_write_request(client, &request));
    return client;
}

typedef struct stream {
    int client, call;
} stream;

/* Waits until the back end has the call, or shows what the client was told instead. */
static stream reach_back_end(int client)
{
    struct pollfd sides[] = { { .fd = back_end.listener, .events = POLLIN },
                              { .fd = client, .events = POLLIN } };
    poll(sides, COUNT(sides), PATIENCE_MS);
    if (sides[1].revents)
        sf_assert_status(http_read(client), 200);
    return (stream){ client, back_end_take_call(&back_end) };
}

/* Starts a stream, and has its client served `count` tokens, one at a time. */
static stream serve(int client, int count)
{
    stream open = reach_back_end(client);
    assert_true(http_write(open.call, BACK_END_OK));
    assert_has(http_read_through(client, "\r\n\r\n"), "200 OK");
    while (count--)
        assert_passed_on(open.call, client, TOKEN);
    return open;
}

static void drop(stream open)
{
    close(open.client);
    close(open.call);
}

static void finish(stream open)
{
    assert_passed_on(open.call, open.client, "");
    drop(open);
}

static const sf_test_response *answer_to(int client)
{
    const sf_test_response *response = http_read(client);
    close(client);
    return response;
}

/* The number in the headers tells which limit refused. */
static void assert_refused(int client, const char *limit)
{
    const sf_test_response *response = answer_to(client);
    sf_assert_status(response, 429);
    sf_assert_header(response, "X-RateLimit-Limit", limit);
}

static const sf_test_response *usage(size_t server, const char *const *key)
{
    const sf_test_response *response = http_get(servers[server]->port, "/v1/usage", key);
    sf_assert_status(response, 200);
    return response;
}

/* As keep_waiting, for tries that cost the servers a request each. */
static bool pause_between_tries(int *waited)
{
    for (int since = *waited; *waited < since + 50;)
        if (!keep_waiting(waited))
            return false;
    return true;
}

static void await_usage(size_t server, const char *const *key, const char *path, const char *value)
{
    const sf_test_response *response = usage(server, key);
    for (int waited = 0;
         strcmp(sf_test_json(response, path), value) != 0 && pause_between_tries(&waited);)
        response = usage(server, key);
    sf_assert_json(response, path, value);
}

/* Waits until the team has nothing running, as both processes see it. */
static void assert_billed(const char *const *key, const char *tokens)
{
    for (size_t i = 0; i < COUNT(servers); i++) {
        await_usage(i, key, "month.reserved", "0");
        sf_assert_json(usage(i, key), "month.used", tokens);
    }
}

static void routes_shows_every_limit(void **state)
{
    const char *line = strstr(process_output(COMMAND("routes")), "/v1/completions");
    assert_non_null(line);
    line = scratch_printf("%.*s", (int)strcspn(line, "\n"), line);
    for (const char *const *each = SF_NAMES("streams", "calls", "tokens", "quota"); *each; each++)
        assert_has(line, *each);
}

static void the_commands_say_what_is_wrong(void **state)
{
    assert_has(process_errors(COMMAND("team", "set", "acme", "gold")), "plans has no \"gold\"");
    assert_has(process_errors(COMMAND("team", "key", "acme", ADA)), "there is no team");
    assert_string_equal(postgresql_ask(database, "SELECT count(*) FROM auth_users"), "0\n");
    assert_exit(COMMAND("team", "set", " Acme", "FREE"), 0);
    assert_exit(COMMAND("team", "set", "other", "pro"), 0);
    sf_assert_json(usage(1, new_key("acme")), "plan", "free");
    assert_has(process_errors(COMMAND("team", "key", "other", "acme@example.com")), "team acme");

    sf_assert_status(answer_to(order(0, NULL, 1)), 401);
    const char *const *key = new_key("other");
    postgresql_ask(database, "DELETE FROM members WHERE team = 'other'");
    sf_assert_status(answer_to(order(0, key, 1)), 403);
}

static void a_whole_stream_is_billed_its_tokens_and_not_its_estimate(void **state)
{
    const char *const *key = new_team("whole", "2, 100, 1000, 1000");
    stream first = serve(order(0, key, 50), 3), second = serve(order(1, key, 20), 4);
    sf_assert_json(usage(0, key), "month.reserved", "70");
    sf_assert_json(usage(0, key), "minute.used", "70");
    finish(first);
    finish(second);
    sf_assert_json(usage(0, key), "month.used", "7");
    assert_billed(key, "7");
    await_usage(1, key, "minute.used", "7");
}

static void a_client_that_leaves_is_billed_what_it_got(void **state)
{
    const char *const *key = new_team("leaver", "2, 100, 1000, 1000");
    for (size_t i = 0; i < COUNT(servers); i++) {
        stream open = serve(order(i, key, 50), 2);
        assert_passed_on(open.call, open.client, "{\"token\":\"unfini");
        close(open.client);
        assert_true(http_await_close(open.call));
        close(open.call);
        await_usage(i, key, "minute.used", i ? "4" : "2");
    }
    assert_billed(key, "4");
}

static void a_back_end_that_fails_is_billed_what_it_delivered(void **state)
{
    const char *const *key = new_team("failing", "4, 100, 1000, 1000");
    for (size_t i = 0; i < COUNT(servers); i++) {
        stream open = reach_back_end(order(i, key, 50));
        http_write(open.call, "HTTP/1.1 500 Oops\r\nContent-Length: 3\r\n\r\na\n\n");
        sf_assert_status(http_read(open.client), 502);
        drop(open);

        open = serve(order(i, key, 50), 3);
        close(open.call);
        assert_string_equal(http_read_through(open.client, "\r\n"), "");
        close(open.client);
    }
    assert_billed(key, "6");
    await_usage(0, key, "minute.used", "6");
}

static void the_plans_numbers_hold_across_processes(void **state)
{
    const char *const *key = new_team("small", "1, 2, 10, 1000"), *const *other = new_key("small");
    stream open = serve(order(0, key, 4), 4);
    assert_refused(order(1, key, 1), "1");
    assert_refused(order(1, other, 7), "10");
    finish(open);
    finish(serve(order(1, key, 1), 1));
    assert_refused(order(0, key, 1), "2");
    finish(serve(order(0, other, 5), 5));
    assert_refused(order(1, other, 1), "10");

    assert_exit(COMMAND("team", "set", "small", "free"), 0);
    finish(serve(order(0, key, 1), 1));
    sf_assert_json(usage(1, key), "minute.limit", "200");
    sf_assert_json(usage(1, key), "minute.used", "11");
    assert_billed(key, "11");
}

/* Eight requests at once for ten tokens each, of which the quota has room for three. */
static void rush(const char *const *key)
{
    struct pollfd clients[8];
    int calls[3];
    for (size_t i = 0; i < COUNT(clients); i++)
        clients[i] = (struct pollfd){ .fd = order(i % 2, key, 10), .events = POLLIN };
    for (size_t i = 0; i < COUNT(calls); i++)
        calls[i] = back_end_take_call(&back_end);
    for (int waited = 0; poll(clients, COUNT(clients), 0) < (int)(COUNT(clients) - COUNT(calls));)
        assert_true(keep_waiting(&waited));
    for (size_t i = 0; i < COUNT(calls); i++) {
        http_write(calls[i],
                   scratch_printf(BACK_END_OK "%s0\r\n\r\n", chunk_of(scratch_repeat(TOKEN, 10))));
        close(calls[i]);
    }

    int served = 0;
    for (size_t i = 0; i < COUNT(clients); i++) {
        const sf_test_response *response = answer_to(clients[i].fd);
        if (response->status != 429)
            sf_assert_status(response, 200);
        served += count_of(response->body, TOKEN);
    }
    assert_int_equal(served, 30);
    assert_billed(key, "30");
    sf_assert_json(answer_to(order(0, key, 10)), "code", "quota_exceeded");
}

static void a_rush_gets_no_more_than_the_quota(void **state)
{
    rush(new_team("rush", "8, 100, 1000, 35"));
}

static void a_stream_cut_by_kill_9_is_billed_what_it_served_and_holds_nothing(void **state)
{
    const char *const *key = new_team("killed", "2, 100, 1000, 100");
    finish(serve(order(0, key, 10), 3));
    await_usage(1, key, "minute.used", "3");
    stream doomed = serve(order(0, key, 80), 5), spared = serve(order(1, key, 10), 2);
    const char *stored = "SELECT sum(served) FROM sf_quota_reservations WHERE key = 'killed'";
    for (int waited = 0; strcmp(postgresql_ask(database, stored), "7\n") != 0;)
        assert_true(pause_between_tries(&waited));
    process_stop(servers[0]->process, SIGKILL);
    assert_string_equal(http_read_through(doomed.client, "\r\n"), "");
    drop(doomed);

    /* The living process has kept its place, so this one is the killed process's. */
    const char *places = redis_cli(redis, SF_NAMES("KEYS", "rl:streams:*"));
    for (int dead = 1; dead >= 0; dead--) {
        assert_refused(order(1, key, 80), "2");
        *redis_now += SF_PERIOD_MS;
        redis_await(redis, SF_NAMES("GET", places),
                    scratch_printf("%lld 1 %d", (long long)(*redis_now / SF_PERIOD_MS), dead));
    }
    await_usage(1, key, "month.reserved", "10");
    sf_assert_json(usage(1, key), "month.used", "8");
    stream next = serve(order(1, key, 80), 4);
    assert_refused(order(1, key, 1), "2");
    finish(next);
    assert_passed_on(spared.call, spared.client, TOKEN);
    finish(spared);

    launch(0);
    assert_billed(key, "15");
    await_usage(0, key, "minute.used", "90"); /* the killed stream's estimate stays in the rate */
}

static void without_the_database_there_is_no_figure_and_the_bill_waits(void **state)
{
    const char *const *key = new_team("waiting", "2, 100, 1000, 1000");
    stream open = serve(order(1, key, 10), 2);
    postgresql_stop();
    sf_assert_status(http_get(servers[0]->port, "/v1/usage", key), 503);
    assert_passed_on(open.call, open.client, TOKEN);
    finish(open);

    postgresql_start();
    for (size_t i = 0; i < COUNT(servers); i++)
        for (int waited = 0; http_get(servers[i]->port, "/v1/usage", key)->status != 200;)
            assert_true(pause_between_tries(&waited));
    await_usage(1, key, "month.used", "3");
    assert_billed(key, "3");
}

static void a_stalled_redis_changes_no_bill_and_shows_no_false_count(void **state)
{
    const char *const *key = new_team("stalled", "4, 100, 1000, 1000");
    const char *const *rushing = new_team("stalled-rush", "8, 100, 1000, 35");
    finish(serve(order(0, key, 3), 3));
    stream before = serve(order(1, key, 2), 1);

    kill(redis->process->pid, SIGSTOP);
    assert_passed_on(before.call, before.client, TOKEN);
    finish(before);
    finish(serve(order(0, key, 10), 4));
    assert_billed(key, "9");
    for (size_t i = 0; i < COUNT(servers); i++)
        sf_assert_json(usage(i, key), "minute.used", "null");
    rush(rushing);
    stream during = serve(order(0, key, 100), 1);

    /* Redis never saw that estimate, so none of it may be given back there. */
    kill(redis->process->pid, SIGCONT);
    await_usage(0, key, "minute.used", "5");
    finish(during);
    finish(serve(order(0, key, 10), 1));
    assert_billed(key, "11");
    await_usage(1, key, "minute.used", "6"); /* the minute lacks what began in the outage */
}

static int start(void **state)
{
    back_end = back_end_start("127.0.0.1");
    redis = redis_start(NULL, redis_fake_time(&redis_now));
    /* So near the end of a period, places are renewed at every turn of the job. */
    *redis_now += SF_PERIOD_MS - *redis_now % SF_PERIOD_MS - 1;
    database = postgresql_url();
    launch(0);
    launch(1);
    return 0;
}

static int stop(void **state)
{
    kill(redis->process->pid, SIGCONT);
    server_stop(servers[0]);
    server_stop(servers[1]);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(routes_shows_every_limit),
        cmocka_unit_test(the_commands_say_what_is_wrong),
        cmocka_unit_test(a_whole_stream_is_billed_its_tokens_and_not_its_estimate),
        cmocka_unit_test(a_client_that_leaves_is_billed_what_it_got),
        cmocka_unit_test(a_back_end_that_fails_is_billed_what_it_delivered),
        cmocka_unit_test(the_plans_numbers_hold_across_processes),
        cmocka_unit_test(a_rush_gets_no_more_than_the_quota),
        cmocka_unit_test(a_stream_cut_by_kill_9_is_billed_what_it_served_and_holds_nothing),
        cmocka_unit_test(a_stalled_redis_changes_no_bill_and_shows_no_false_count),
        cmocka_unit_test(without_the_database_there_is_no_figure_and_the_bill_waits),
    };
    return cmocka_run_group_tests(tests, start, stop);
}

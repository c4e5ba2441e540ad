/* Real processes that share a quota. Given arguments, this program is the app that they run. */
/* test: tsan on-events:no-tsan on-postgresql on-pgbouncer:no-sanitizer */
#include "support/postgresql.h"
#include "support/support.h"

#include <sf/quota.h>

static const char self[] = BUILD_DIR "/tests/integration-quota_concurrent";

static sf_status warn(const sf_task *task, const sf_quota_usage *usage, int percent,
                      sf_error *error)
{
    sf_app_log(task->app, SF_LOG_INFO, "%s reached %d%%", usage->key, percent);
    return SF_OK;
}

static const sf_quota tokens = {
    .name = "tokens", .period = SF_MONTHLY, .limit = 100, .thresholds = { 80 }, .onThreshold = warn
};

static const char *team_of(sf_request *req)
{
    return sf_request_field(req, "team");
}

static int64_t estimate(sf_request *req)
{
    return sf_request_int(req, "cost");
}

static sf_response *spend(sf_request *req)
{
    sf_request_settle(req, estimate(req));
    return sf_reply_empty(req, 204);
}

static bool may_go(const sf_task *task)
{
    return access(sf_arena_printf(task->arena, "%s/go", sf_app_data_dir(task->app)), F_OK) == 0;
}

/* Serves seven tokens, and then ends once the file "go" is in the data folder. */
static bool serve_seven(sf_request *req, sf_buffer *out, void *state)
{
    bool *served = state;
    if (!*served)
        sf_buffer_printf(out, "seven tokens\n");
    *served = true;
    sf_request_settle(req, 7);
    const sf_task task = sf_request_task(req);
    if (may_go(&task))
        return false;
    sf_request_await(req, -1, 20);
    return true;
}

static sf_response *stream(sf_request *req)
{
    return sf_reply_produced(req, "text/plain", serve_seven, &(bool){ false }, sizeof(bool));
}

static sf_response *usage(sf_request *req)
{
    const sf_task task = sf_request_task(req);
    sf_quota_usage found = sf_quota_get(&task, &tokens, team_of(req), NULL);
    return sf_reply(
        req, 200,
        SF_JSON("is", sf_arena_printf(task.arena, "%d+%d", (int)found.used, (int)found.reserved)));
}

/* What the open streams have stored so far. */
static sf_response *served(sf_request *req)
{
    const sf_rows *sum = sf_db_query(
        sf_request_db(req), "SELECT CAST(sum(served) AS BIGINT) AS it FROM sf_quota_reservations");
    return sf_reply(req, 200, SF_JSON("is", sf_rows_int(sum, 0, "it")));
}

static sf_status batch(const sf_task *task, sf_error *error)
{
    sf_reservation *reservation = sf_quota_reserve(task, &tokens, "batch", 40);
    if (!reservation)
        return sf_fail(error, SF_CONFLICT, "the quota is used up");
    sf_app_log(task->app, SF_LOG_INFO, "batch is running");
    while (!may_go(task))
        usleep(10000);
    return task->argc ? SF_OK : sf_quota_settle(task, reservation, 11, error);
}

#define METERED(path, handler)                                                                     \
    &(const sf_route)                                                                              \
    {                                                                                              \
        SF_GET(path, handler), .quota = { &tokens, .key = team_of, .reserve = estimate }           \
    }

static const sf_module shop = {
    .name = "shop",
    .routes = (const sf_route *const[]){ METERED("/spend/:team/:cost", spend),
                                         METERED("/stream/:team/:cost", stream),
                                         &(const sf_route){ SF_GET("/served", served) },
                                         &(const sf_route){ SF_GET("/usage/:team", usage) }, NULL },
    .commands = (const sf_command[]){ { .name = "batch", .maxArgs = 1, .run = batch }, { 0 } },
    .quotas = SF_QUOTAS(&tokens),
};

static test_server *start_in(const char *data_dir, const char *const *settings)
{
    test_server *server = server_launch(data_dir, settings, SF_NAMES(self, "serve"));
    server_await(server);
    return server;
}

static test_server *start(const char *setting)
{
    return start_in(NULL, with_test_database(SF_NAMES(setting)));
}

static const char *standing(const test_server *server, const char *team)
{
    const char *text =
        sf_test_json(http_get(server->port, scratch_printf("/usage/%s", team), NULL), "is");
    return text ? text : "";
}

static void await_standing(const test_server *server, const char *team, const char *expected)
{
    for (int waited = 0; strcmp(standing(server, team), expected) != 0;)
        assert_true(keep_waiting(&waited));
}

static int open_stream(const test_server *server, const char *team)
{
    int socket = http_connect(server->port);
    assert_true(http_write_request(
        socket, &(sf_test_request){ .path = scratch_printf("/stream/%s/60", team) }));
    assert_has(http_read_through(socket, "seven tokens"), "200 OK");
    return socket;
}

#define RUN(server, ...) process_run(SF_NAMES(self, __VA_ARGS__), (server)->settings, NULL)

static void two_processes_serve_exactly_the_quota(void **state)
{
    test_server *first = start(NULL), *second = start_in(first->data_dir, first->settings);
    http_call calls[60];
    for (size_t i = 0; i < COUNT(calls); i++)
        calls[i] =
            (http_call){ .port = (i % 2 ? first : second)->port, .request.path = "/spend/red/3" };
    http_at_once(calls, COUNT(calls));
    assert_int_equal(http_count(calls, COUNT(calls), 204), 33);
    assert_int_equal(http_count(calls, COUNT(calls), 429), 27);
    assert_string_equal(standing(first, "red"), "99+0");
    server_stop(first);
    server_stop(second);
    assert_int_equal(count_of(server_log(first), "red reached 80%") +
                         count_of(server_log(second), "red reached 80%"),
                     1);
}

static void only_the_reservation_of_a_killed_process_expires(void **state)
{
    test_server *living = start("SF_QUOTA_LEASE=3s");
    test_server *doomed = start_in(living->data_dir, living->settings);
    test_process *command = process_start(SF_NAMES(self, "batch"), living->settings, NULL);
    process_await(command, "batch is running");
    int kept = open_stream(living, "kept"), lost = open_stream(doomed, "lost");
    for (int waited = 0; strcmp(http_get(living->port, "/served", NULL)->body, "{\"is\":14}") != 0;)
        assert_true(keep_waiting(&waited));
    process_stop(doomed->process, SIGKILL);
    close(lost);

    /* The other two are older, so they would have expired first. */
    await_standing(living, "lost", "7+0");
    assert_string_equal(standing(living, "kept"), "0+60");
    assert_string_equal(standing(living, "batch"), "0+40");

    close(kept);
    await_standing(living, "kept", "7+0");
    scratch_write(living->data_dir, "go", "");
    assert_exit(command, 0);
    assert_exit(RUN(living, "batch", "unsettled"), 0);
    assert_string_equal(standing(living, "batch"), "11+0");
    server_stop(living);
}

static void an_outage_loses_no_bill(void **state)
{
    if (!getenv("TEST_DATABASE"))
        skip();
    test_server *living = start(NULL), *doomed = start_in(living->data_dir, living->settings);
    int kept = open_stream(living, "kept"), lost = open_stream(doomed, "lost");
    postgresql_stop();
    close(kept);
    close(lost);
    sf_assert_status(http_get(living->port, "/spend/red/1", NULL), 503);
    process_await(living->process, "quota settle ");
    const char *id = scratch_printf("%.32s", process_await(doomed->process, "quota settle ") + 13);
    process_stop(doomed->process, SIGKILL);
    postgresql_start();

    await_standing(living, "kept", "7+0");
    assert_exit(RUN(living, "quota", "settle", id, "7"), 0);
    assert_exit(RUN(living, "quota", "settle", id, "7"), 1);
    assert_string_equal(standing(living, "lost"), "7+0");
    server_stop(living);
}

static void an_operator_reads_and_changes_a_customers_numbers(void **state)
{
    test_server *server = start(NULL);
    sf_assert_status(http_get(server->port, "/spend/red/90", NULL), 204);
    sf_assert_status(http_get(server->port, "/spend/=blue/5", NULL), 204);
    sf_assert_status(http_get(server->port, "/spend/red/90", NULL), 429);
    assert_has(process_output(RUN(server, "quota", "set", "Tokens", " red\r", "500")),
               "limit\t500\nused\t90\nreserved\t0\nremaining\t410\n");
    sf_assert_status(http_get(server->port, "/spend/red/90", NULL), 204);
    assert_has(process_output(RUN(server, "quota", "overrides", "tokens")), "red,500");
    assert_string_equal(process_output(RUN(server, "quota", "report", "tokens")),
                        "key,used\r\n\"'=blue\",5\r\nred,180\r\n");
    assert_has(process_output(RUN(server, "quota", "unset", "tokens", "red")), "remaining\t0\n");
    assert_has(process_output(RUN(server, "quota", "get", "tokens", "red", "2020-02")),
               "ends\t2020-03-01T00:00:00Z\nlimit\t100\nused\t0\n");

    assert_has(process_errors(RUN(server, "quota", "get", "token", "red")), "there are: tokens");
    assert_has(process_errors(RUN(server, "quota", "report", "tokens", "May")), "not a period");
    assert_has(process_errors(RUN(server, "quota", "set", "tokens", "red", "1,000")), "a number");

    const char *shown = "quota tokens: 100 per month (UTC) by key, reserves an estimate";
    assert_has(process_output(RUN(server, "routes")), shown);
    const char *openapi = process_output(RUN(server, "openapi"));
    assert_has(openapi, shown);
    assert_int_equal(count_of(openapi, "\"429\""), 2);
    server_stop(server);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return sf_main(argc, argv,
                       &(sf_app_options){ .modules = (const sf_module *const[]){ &shop, NULL } });
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_processes_serve_exactly_the_quota),
        cmocka_unit_test(only_the_reservation_of_a_killed_process_expires),
        cmocka_unit_test(an_outage_loses_no_bill),
        cmocka_unit_test(an_operator_reads_and_changes_a_customers_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test: tsan needs-redis */
#include "support/redis.h"
#include "support/support.h"

#include <pthread.h>
#include <stdatomic.h>

static test_redis *redis;
static test_server *server;

static struct {
    atomic_bool stop;
    _Atomic int sent, failed;
} traffic;

static const sf_test_response *log_in_from(int client, const char *body)
{
    return http_post(server->port, "/api/login",
                     SF_NAMES(scratch_printf("X-Forwarded-For: 203.0.113.%d", client)), "%s", body);
}

static void *keep_logging_in(void *unused)
{
    for (; !traffic.stop; traffic.sent++) {
        int status = log_in_from(255, WRONG_LOGIN)->status;
        traffic.failed += status != 401 && status != 429;
        usleep(5000);
    }
    return NULL;
}

static long store_failures(void)
{
    return server_metric(server, "sf_limit_store_failures_total");
}

static void assert_sign_in_holds(int client, bool redis_is_away)
{
    long failures = store_failures();
    bool was_up = server_metric(server, "sf_limit_store_up");
    sf_assert_status(log_in_from(client, RIGHT_LOGIN), 200);
    int checked = 0;
    while (checked < 20 && log_in_from(client, WRONG_LOGIN)->status == 401)
        checked++;
    int next = log_in_from(client, WRONG_LOGIN)->status;

    /* Only if a busy machine missed a deadline can Redis and the insurance each count five. */
    if (!redis_is_away && (!was_up || store_failures() != failures)) {
        assert_in_range(checked, 5, 10);
    } else {
        assert_int_equal(checked, 5);
        assert_int_equal(next, 429);
    }
}

static void await_counting_in_redis(int client)
{
    const char *key = scratch_printf("rl:login-ip:203.0.113.%d", client);
    for (int waited = 0; !*redis_cli(redis, SF_NAMES("GET", key));
         assert_true(keep_waiting(&waited)))
        log_in_from(client, "");
}

static void sign_in_holds_through_every_kind_of_outage(void **state)
{
    redis = redis_start(NULL, NULL);
    server = server_start_with_ada(
        SF_NAMES("RATE_LIMIT_STRATEGY=redis", redis->setting, "RATE_LIMIT_TRUST_PROXY_DEPTH=1",
                 "RATE_LIMIT_LOGIN_ACCOUNT_POINTS=1000", "RATE_LIMIT_TIMEOUT=500ms",
                 "SF_METRICS_TOKEN=metrics"));
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, keep_logging_in, NULL), 0);

    redis_cli(redis, SF_NAMES("SCRIPT", "FLUSH"));
    assert_sign_in_holds(1, false);
    await_counting_in_redis(2);

    kill(redis->process->pid, SIGSTOP);
    assert_sign_in_holds(3, true);
    kill(redis->process->pid, SIGCONT);
    await_counting_in_redis(4);

    redis_stop(redis);
    assert_sign_in_holds(5, true);
    redis_restart(redis);
    await_counting_in_redis(6);

    traffic.stop = true;
    pthread_join(thread, NULL);
    assert_true(traffic.sent > 0);
    assert_int_equal(traffic.failed, 0);
    server_stop(server);
    assert_true(count_of(server_log(server), "is unavailable") >= 2);
    assert_int_equal(count_of(server_log(server), "is unavailable"),
                     count_of(server_log(server), "has recovered"));
}

static void a_node_service_spends_the_same_budget(void **state)
{
    redis = redis_start(NULL, NULL);
    server = server_start(NULL, SF_NAMES("RATE_LIMIT_STRATEGY=redis", redis->setting,
                                         "RATE_LIMIT_PING_POINTS=4", "RATE_LIMIT_TIMEOUT=20s"));
    for (int round = 0; round < 3; round++) {
        sf_assert_status(http_get(server->port, "/api/ping", NULL), round < 2 ? 200 : 429);
        assert_string_equal(process_output(node_run("spend.mjs", redis->url, NULL)),
                            round == 0   ? "2 left\n"
                            : round == 1 ? "0 left\n"
                                         : "refused\n");
    }
    server_stop(server);
}

static void a_blocked_client_on_many_connections_is_never_let_in(void **state)
{
    redis = redis_start(SF_NAMES("--maxclients", "20"), NULL);
    server = server_start(NULL, SF_NAMES("RATE_LIMIT_STRATEGY=redis", redis->setting,
                                         "SF_THREADS=80", "RATE_LIMIT_TIMEOUT=20s"));
    redis_cli(redis, SF_NAMES("SET", "rl:ping:127.0.0.1", "601", "EX", "3600"));
    http_call calls[64];
    for (size_t i = 0; i < COUNT(calls); i++)
        calls[i] = (http_call){ .port = server->port,
                                .request = { .method = "GET", .path = "/api/ping" } };

    /* While Redis holds its replies back, every thread has a decision under way. */
    redis_cli(redis, SF_NAMES("CLIENT", "PAUSE", "300", "WRITE"));
    for (int round = 0; round < 5; round++) {
        http_at_once(calls, COUNT(calls));
        assert_int_equal(http_count(calls, COUNT(calls), 429), COUNT(calls));
    }
    assert_has(redis_cli(redis, SF_NAMES("INFO", "stats")), "rejected_connections:0");
    server_stop(server);
    assert_int_equal(count_of(server_log(server), "is unavailable"), 0);
}

static void a_user_who_cannot_count_the_smooth_limits_stops_start_up(void **state)
{
    redis = redis_start(NULL, NULL);
    redis_cli(redis, SF_NAMES("ACL", "SETUSER", "app", "on", ">secret", "~*", "+@read", "+@write",
                              "+@scripting"));
    const char *url = scratch_printf("REDIS_URL=redis://app:secret@127.0.0.1:%d", redis->port);
    test_process *refused =
        server_launch(NULL, SF_NAMES("RATE_LIMIT_STRATEGY=redis", url, "RATE_LIMIT_TIMEOUT=20s"),
                      NULL)
            ->process;
    assert_exit(refused, 1);
    assert_has(process_errors(refused), "TIME was refused");
}

static void protected_mode_stops_start_up(void **state)
{
    /* To Redis, a client from another address than 127.0.0.1 is a remote one. */
    test_redis *guarded = redis_start(SF_NAMES("--protected-mode", "yes"), NULL);
    int port = scratch_port();
    const char *relay = scratch_printf(
        "listen redis\n mode tcp\n timeout client 60s\n timeout server 60s\n timeout connect 60s\n"
        " bind 127.0.0.1:%d\n server redis 127.0.0.1:%d source 127.0.0.9\n",
        port, guarded->port);
    test_process *haproxy =
        process_start(SF_NAMES(require_program("haproxy"), "-db", "-n", "100", "-f",
                               scratch_write(scratch_folder(), "haproxy.cfg", relay)),
                      NULL, NULL);
    process_await_port(haproxy, port);
    int probe = http_connect(port);
    http_write(probe, "PING\r\n");
    bool is_denied = strstr(http_read_through(probe, "\r\n"), "DENIED");
    close(probe);

    for (const char *const *login = SF_NAMES("", ":hunter2@"); is_denied && *login; login++) {
        test_process *refused =
            server_launch(
                NULL,
                SF_NAMES("RATE_LIMIT_STRATEGY=redis", "RATE_LIMIT_TIMEOUT=30s",
                         scratch_printf("REDIS_URL=redis://%s127.0.0.1:%d", *login, port)),
                NULL)
                ->process;
        assert_exit(refused, 1);
        assert_has(process_errors(refused), "protected mode");
    }
    process_stop(haproxy, SIGTERM);
    redis_stop(guarded);
    if (!is_denied)
        skip(); /* later releases of Redis take all of 127.0.0.0/8 for local */
}

static void a_replica_that_a_sentinel_takes_for_the_primary_is_not_used(void **state)
{
    /* It would take writes, and lose them when it next copies its primary. */
    test_redis *primary = redis_start(SF_NAMES("--user", "old", "on", ">hunter2", "~*", "&*",
                                               "+@all", "-role", "--replica-read-only", "no"),
                                      NULL);
    test_redis *sentinel = redis_start_sentinel(primary, NULL);
    for (const char *const *login = SF_NAMES("", "old:hunter2@"); *login; login++) {
        redis_cli(primary,
                  SF_NAMES("REPLICAOF", "127.0.0.1", scratch_printf("%d", scratch_port())));
        server = server_start(
            NULL,
            SF_NAMES(
                "RATE_LIMIT_STRATEGY=redis", "RATE_LIMIT_TIMEOUT=1s",
                "RATE_LIMIT_TRUST_PROXY_DEPTH=1",
                scratch_printf(
                    "REDIS_URL=redis+sentinel://%s127.0.0.1:%d/main?sentinel_password=watchword",
                    *login, sentinel->port)));
        log_in_from(1, "");
        assert_string_equal(redis_cli(primary, SF_NAMES("DBSIZE")), "0");
        process_await(server->process, "is a replica");

        redis_cli(primary, SF_NAMES("REPLICAOF", "NO", "ONE"));
        redis = primary;
        await_counting_in_redis(2);
        server_stop(server);
        redis_cli(primary, SF_NAMES("FLUSHALL"));
    }
    redis_stop(sentinel);
    redis_stop(primary);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sign_in_holds_through_every_kind_of_outage),
        cmocka_unit_test(a_node_service_spends_the_same_budget),
        cmocka_unit_test(a_blocked_client_on_many_connections_is_never_let_in),
        cmocka_unit_test(a_user_who_cannot_count_the_smooth_limits_stops_start_up),
        cmocka_unit_test(protected_mode_stops_start_up),
        cmocka_unit_test(a_replica_that_a_sentinel_takes_for_the_primary_is_not_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

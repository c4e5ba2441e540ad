/* Two apps under load, on a cluster and behind a sentinel, while slots move and primaries die. */
/* test: tsan needs-redis */
#include "support/redis.h"
#include "support/streams.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>

enum { CLIENTS = 8, THREADS = 4, POINTS = 1000000 };

#define CHANNEL "rl:sf-events:0"

static test_redis *nodes[4]; /* the last is the first's replica */
static test_redis *primary, *replica, *sentinel;
static test_server *apps[2];
static const char *bearer;

static struct {
    pthread_t threads[THREADS];
    atomic_bool stop;
    atomic_int sent, failed, allowed[CLIENTS];
} traffic;

static const char *const *from(int client)
{
    return scratch_join(SF_NAMES(scratch_printf("X-Forwarded-For: 203.0.113.%d", client)), NULL);
}

static const char *key_of(int client)
{
    return scratch_printf("rl:ping:203.0.113.%d", client);
}

static int ping(int app, int client)
{
    return http_get(apps[app]->port, "/api/ping", from(client))->status;
}

static void *keep_pinging(void *unused)
{
    while (!traffic.stop) {
        int turn = traffic.sent++, client = turn / 2 % CLIENTS;
        if (ping(turn % 2, client) == 200)
            traffic.allowed[client]++;
        else
            traffic.failed++;
        usleep(2000);
    }
    return NULL;
}

/* Its few addresses are soon refused, so that little time goes into hashing. */
static void *keep_logging_in(void *unused)
{
    while (!traffic.stop) {
        int turn = traffic.sent++;
        int status = http_post(apps[turn % 2]->port, "/api/login", from(100 + turn / 2 % 2), "%s",
                               WRONG_LOGIN)
                         ->status;
        traffic.failed += status != 401 && status != 429;
        usleep(20000);
    }
    return NULL;
}

static void start_traffic(void *(*work)(void *))
{
    traffic.stop = false;
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&traffic.threads[i], NULL, work, NULL), 0);
}

static void await_traffic(int requests)
{
    for (int waited = 0, goal = traffic.sent + requests; traffic.sent < goal;)
        assert_true(keep_waiting(&waited));
}

static void stop_traffic(void)
{
    traffic.stop = true;
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(traffic.threads[i], NULL);
    assert_int_equal(traffic.failed, 0);
}

static void start_apps(const char *url)
{
    apps[0] = server_start_with_ada(SF_NAMES(
        "RATE_LIMIT_STRATEGY=redis", scratch_printf("REDIS_URL=%s", url), "RATE_LIMIT_TIMEOUT=20s",
        "RATE_LIMIT_TRUST_PROXY_DEPTH=1", "RATE_LIMIT_LOGIN_ACCOUNT_POINTS=1000",
        "RATE_LIMIT_LOGIN_POINTS=2", scratch_printf("RATE_LIMIT_PING_POINTS=%d", POINTS),
        "RATE_LIMIT_PING_DURATION=1h", "SF_METRICS_TOKEN=metrics"));
    apps[1] = server_start(apps[0]->data_dir, apps[0]->settings);
    bearer = server_sign_in(apps[0], ADA, PASSWORD);
}

static const char *id_of(const test_redis *node)
{
    return redis_cli(node, SF_NAMES("CLUSTER", "MYID"));
}

static const char *port_of(const test_redis *server)
{
    return scratch_printf("%d", server->port);
}

static int start_servers(void **state)
{
    primary = redis_start(SF_NAMES("--repl-diskless-sync-delay", "0"), NULL);
    replica = redis_start(SF_NAMES("--replicaof", "127.0.0.1", port_of(primary)), NULL);
    redis_start_cluster(nodes, COUNT(nodes), NULL, NULL);
    redis_cli(nodes[3], SF_NAMES("CLUSTER", "REPLICATE", id_of(nodes[0])));
    redis_await(replica, SF_NAMES("INFO", "replication"), "master_link_status:up");
    sentinel = redis_start_sentinel(primary, NULL);
    for (size_t i = 0; i < COUNT(nodes); i++)
        redis_await(nodes[i], SF_NAMES("CLUSTER", "INFO"), "cluster_state:ok");
    for (size_t i = 0; i < COUNT(nodes); i++)
        redis_cli(nodes[i], SF_NAMES("ACL", "SETUSER", "app", "on", ">secret", "~rl:*", "&rl:*",
                                     "+evalsha", "+script|load", "+get", "+set", "+incr", "+del",
                                     "+pttl", "+pexpire", "+time", "+info", "+cluster|slots",
                                     "+asking", "+publish", "+subscribe", "+ping"));
    start_apps(scratch_printf("redis://app:secret@127.0.0.1:%d", nodes[0]->port));
    return 0;
}

static long count_in(const test_redis *server, int client)
{
    return strtol(redis_cli(server, SF_NAMES("-c", "GET", key_of(client))), NULL, 10);
}

static void move_slot(const char *key, const test_redis *source, const test_redis *target)
{
    const char *slot = redis_cli(source, SF_NAMES("CLUSTER", "KEYSLOT", key));
    redis_cli(source, SF_NAMES("CONFIG", "RESETSTAT"));
    redis_cli(target, SF_NAMES("CLUSTER", "SETSLOT", slot, "IMPORTING", id_of(source)));
    redis_cli(source, SF_NAMES("CLUSTER", "SETSLOT", slot, "MIGRATING", id_of(target)));
    await_traffic(4 * CLIENTS);
    redis_cli(source, SF_NAMES("MIGRATE", "127.0.0.1", port_of(target), key, "0", "60000"));
    redis_await(source, SF_NAMES("INFO", "errorstats"), "errorstat_ASK");
    redis_cli(target, SF_NAMES("SCRIPT", "FLUSH"));
    await_traffic(4 * CLIENTS);
    redis_cli(target, SF_NAMES("CLUSTER", "SETSLOT", slot, "NODE", id_of(target)));
    redis_cli(source, SF_NAMES("CLUSTER", "SETSLOT", slot, "NODE", id_of(target)));
    await_traffic(4 * CLIENTS);
}

/* A client whose key this node holds, unless its slot has been moved. */
static int client_on(size_t node, int client)
{
    while (redis_first_holder(nodes[1], key_of(client)) != node)
        client++;
    return client;
}

static void two_apps_count_exactly_across_three_nodes_while_slots_move(void **state)
{
    start_traffic(keep_pinging);
    assert_true(client_on(0, 0) < CLIENTS);
    for (size_t source = 1; source <= 2; source++)
        move_slot(key_of(client_on(source, 0)), nodes[source], nodes[3 - source]);
    stop_traffic();

    for (int client = 0; client < CLIENTS; client++) {
        assert_true(traffic.allowed[client] > 0);
        assert_int_equal(count_in(nodes[1], client), traffic.allowed[client]);
        redis_cli(nodes[1], SF_NAMES("-c", "SET", key_of(client), scratch_printf("%d", POINTS - 3),
                                     "KEEPTTL"));
        for (int i = 0; i < 5; i++)
            assert_int_equal(ping(i % 2, client), i < 3 ? 200 : 429);
    }
    for (size_t i = 0; i < COUNT(apps); i++)
        assert_int_equal(server_metric(apps[i], "sf_limit_store_failures_total"), 0);
}

/* Events that are sent while the relay finds its way are lost, so notes are made until one comes.
 */
static void assert_events_cross(int stream)
{
    char unread[4096] = "";
    for (int waited = 0; !strstr(unread, "After"); waited += 200) {
        assert_true(keep_waiting(&waited));
        stream_add_note(apps[0], bearer, "After", "");
        usleep(200000);
        recv(stream, unread, sizeof unread - 1, MSG_PEEK | MSG_DONTWAIT);
    }
}

/* Returns a stream of the second app, once that listens to `server`. */
static int listen_through(const test_redis *server)
{
    int stream = stream_open(apps[1], bearer);
    redis_await(server, SF_NAMES("PUBSUB", "NUMSUB", CHANNEL), "\n1");
    stream_add_note(apps[0], bearer, "Before", "");
    assert_next_note(stream, "Before");
    return stream;
}

static void assert_sign_in_works(int client)
{
    for (size_t i = 0; i < COUNT(apps); i++)
        sf_assert_status(http_post(apps[i]->port, "/api/login", from(client), "%s", RIGHT_LOGIN),
                         200);
}

/* Ends the case: both apps must come to count this client in `successor`, and say so. */
static void assert_recovery(const test_redis *successor, int client, int stream)
{
    for (int app = 0; app < 2; app++)
        for (int waited = 0; !server_metric(apps[app], "sf_limit_store_up"); waited += 50) {
            assert_true(keep_waiting(&waited));
            assert_int_equal(ping(app, client), 200);
            usleep(50000);
        }
    long before = count_in(successor, client);
    for (int i = 0; i < 4; i++)
        ping(i % 2, client);
    assert_int_equal(count_in(successor, client), before + 4);
    assert_sign_in_works(client);
    stop_traffic();

    assert_events_cross(stream);
    close(stream);
    for (size_t i = 0; i < COUNT(apps); i++) {
        server_stop(apps[i]);
        int outages = count_of(server_log(apps[i]), "\" is unavailable");
        assert_true(outages > 0);
        assert_int_equal(count_of(server_log(apps[i]), "\" has recovered"), outages);
    }
}

static void the_node_in_the_url_dies_and_only_its_keys_miss_it(void **state)
{
    int stream = listen_through(nodes[0]), lost = client_on(0, 20);
    redis_await(nodes[3], SF_NAMES("INFO", "replication"), "master_link_status:up");
    for (size_t i = 1; i <= 2; i++)
        redis_await(nodes[i], SF_NAMES("CLUSTER", "NODES"), "slave");
    start_traffic(keep_logging_in);
    await_traffic(8);
    redis_stop(nodes[0]);

    for (int app = 0; app < 2; app++) {
        assert_int_equal(ping(app, lost), 200);
        assert_int_equal(server_metric(apps[app], "sf_limit_store_up"), 0);
        assert_int_equal(server_metric(apps[app], "sf_limit_store_outages"), 1);
        for (size_t node = 1; node <= 2; node++) {
            int spared = client_on(node, 20);
            assert_int_equal(ping(app, spared), 200);
            assert_int_equal(count_in(nodes[node], spared), app + 1);
        }
        process_await(apps[app]->process, "is unavailable for the shard that begins at slot 0");
    }
    assert_sign_in_works(lost);

    /* With no margin, a stall of this machine would make the replica's copy too old to promote. */
    redis_cli(nodes[3], SF_NAMES("CONFIG", "SET", "cluster-replica-validity-factor", "0"));
    for (size_t i = 1; i < COUNT(nodes); i++)
        redis_cli(nodes[i], SF_NAMES("CONFIG", "SET", "cluster-node-timeout", "500"));
    redis_await(nodes[3], SF_NAMES("ROLE"), "master");

    /* From here on, a stall would be taken for a further death. */
    for (size_t i = 1; i < COUNT(nodes); i++)
        redis_cli(nodes[i], SF_NAMES("CONFIG", "SET", "cluster-node-timeout", "600000"));
    for (size_t i = 1; i < COUNT(nodes); i++)
        redis_await(nodes[i], SF_NAMES("CLUSTER", "INFO"), "cluster_state:ok");
    assert_recovery(nodes[3], lost, stream);
    for (size_t i = 1; i < COUNT(nodes); i++)
        redis_stop(nodes[i]);
}

static void a_primary_dies_and_its_sentinel_names_the_successor(void **state)
{
    start_apps(scratch_printf(
        "redis+sentinel://127.0.0.1:%d,127.0.0.1:%d/main?sentinel_password=watchword",
        scratch_port(), sentinel->port));
    int stream = listen_through(primary);
    redis_await(sentinel, TO_SENTINEL("REPLICAS", "main"), "master-link-status\nok");

    /*
     * A sentinel promotes no replica that lost its primary long before the sentinel noticed. So it
     * notices at once, and a quorum that it cannot reach holds the failover back.
     */
    redis_cli(sentinel, TO_SENTINEL("SET", "main", "quorum", "2", "down-after-milliseconds", "1000",
                                    "failover-timeout", "3000"));
    start_traffic(keep_logging_in);
    await_traffic(8);
    redis_stop(primary);

    for (int app = 0; app < 2; app++) {
        assert_int_equal(ping(app, 1), 200);
        assert_int_equal(server_metric(apps[app], "sf_limit_store_up"), 0);
    }
    assert_sign_in_works(1);
    redis_cli(sentinel, TO_SENTINEL("SET", "main", "quorum", "1"));
    assert_recovery(replica, 1, stream);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_apps_count_exactly_across_three_nodes_while_slots_move),
        cmocka_unit_test(the_node_in_the_url_dies_and_only_its_keys_miss_it),
        cmocka_unit_test(a_primary_dies_and_its_sentinel_names_the_successor),
    };
    return cmocka_run_group_tests(tests, start_servers, NULL);
}

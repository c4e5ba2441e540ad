/* test: tsan needs-redis */
#include "redis/client.h"
#include "support/redis.h"
#include "support/support.h"

#include <dlfcn.h>
#include <netdb.h>
#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 32, CALLS = 100 };

static atomic_bool name_server_answers;
static atomic_int names_asked;

/* Stands in for a name server that knows every name as 127.0.0.1, and answers when it is let. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                struct addrinfo **addresses)
{
    int (*real)(const char *, const char *, const struct addrinfo *, struct addrinfo **);
    *(void **)&real = dlsym(RTLD_NEXT, "getaddrinfo");
    if (hints->ai_flags & AI_NUMERICHOST)
        return real(host, service, hints, addresses);
    names_asked++;
    while (!name_server_answers)
        usleep(1000);
    return real("127.0.0.1", service, hints, addresses);
}

static sf_redis_topology *client_of(const test_redis *server, const char *host, int64_t timeout_ms)
{
    sf_error error;
    sf_redis_url url = { .host_count = 1 };
    sf_redis_address_set(url.hosts, sf_span_of(host), server->port);
    return sf_redis_topology_new(scratch_arena(), &url, timeout_ms, &error);
}

typedef struct caller {
    pthread_t thread;
    sf_redis_topology *redis;
    const char *key;
    int64_t count;
    int calls;
    int right;
} caller;

static void *count_up(void *data)
{
    caller *self = data;
    for (int i = 0; i < self->calls; i++) {
        sf_error error;
        int64_t count;
        if (sf_redis_ask(self->redis, SF_NAMES("INCR", self->key), &count, 1, &error) == SF_OK)
            self->right += count == self->count + i + 1;
    }
    return NULL;
}

/* Each thread counts on a key of its own, from far apart. Returns how many replies were right. */
static int count_in_threads(sf_redis_topology *redis, int calls)
{
    caller callers[THREADS];
    int right = 0;
    for (int i = 0; i < THREADS; i++) {
        callers[i] = (caller){ .redis = redis, .key = scratch_printf("%d", i), .calls = calls };
        sf_error error;
        if (calls > 1)
            assert_int_equal(
                sf_redis_ask(redis,
                             SF_NAMES("INCRBY", callers[i].key, scratch_printf("%d", i * 1000)),
                             &callers[i].count, 1, &error),
                SF_OK);
    }
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&callers[i].thread, NULL, count_up, &callers[i]), 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(callers[i].thread, NULL);
        right += callers[i].right;
    }
    return right;
}

static long statistic(const test_redis *server, const char *name)
{
    return strtol(strstr(redis_cli(server, SF_NAMES("INFO")), name) + strlen(name), NULL, 10);
}

static void threads_share_round_trips_and_each_gets_its_own_reply(void **state)
{
    test_redis *server = redis_start(NULL, NULL);
    assert_int_equal(count_in_threads(client_of(server, "127.0.0.1", PATIENCE_MS), CALLS),
                     THREADS * CALLS);
    assert_in_range(statistic(server, "connected_clients:") - 1, 1, SF_REDIS_CONNECTIONS_MAX);
    assert_true(statistic(server, "total_reads_processed:") < (long)THREADS * CALLS);
}

static void one_connection_is_enough_if_the_server_allows_no_more(void **state)
{
    test_redis *server = redis_start(SF_NAMES("--maxclients", "1"), NULL);
    sf_redis_topology *redis = client_of(server, "127.0.0.1", PATIENCE_MS);
    sf_error error;
    for (int waited = 0; sf_redis_ask(redis, SF_NAMES("PING"), NULL, 0, &error) != SF_OK;)
        assert_true(keep_waiting(&waited));
    assert_int_equal(count_in_threads(redis, CALLS), THREADS * CALLS);
    assert_int_equal(sf_redis_ask(client_of(server, "127.0.0.1", PATIENCE_MS), SF_NAMES("PING"),
                                  NULL, 0, &error),
                     SF_UNAVAILABLE);
}

static void closed_connections_are_replaced_and_no_call_fails(void **state)
{
    test_redis *server = redis_start(NULL, NULL);
    sf_redis_topology *redis = client_of(server, "127.0.0.1", PATIENCE_MS);
    count_in_threads(redis, CALLS);
    redis_stop(server);
    redis_restart(server);
    assert_int_equal(count_in_threads(redis, 1), THREADS);
}

static void no_thread_is_left_waiting_for_a_silent_server(void **state)
{
    test_redis *server = redis_start(NULL, NULL);
    sf_redis_topology *redis = client_of(server, "127.0.0.1", 200);
    count_in_threads(redis, 1);
    redis_cli(server, SF_NAMES("FLUSHALL"));
    kill(server->process->pid, SIGSTOP);
    assert_int_equal(count_in_threads(redis, 1), 0);
    redis_stop(server);
}

static void a_slow_lookup_fails_at_the_deadline_and_serves_a_later_call(void **state)
{
    sf_redis_topology *redis = client_of(redis_start(NULL, NULL), "cache.test", 50);
    sf_error error;
    names_asked = 0;
    for (int i = 0; i < 2; i++) {
        assert_int_equal(sf_redis_ask(redis, SF_NAMES("PING"), NULL, 0, &error), SF_UNAVAILABLE);
        assert_has(error.message, "looking up its name timed out");
    }
    for (int waited = 0; !names_asked;)
        assert_true(keep_waiting(&waited));
    assert_int_equal(names_asked, 1);
    name_server_answers = true;
    for (int waited = 0; sf_redis_ask(redis, SF_NAMES("PING"), NULL, 0, &error) != SF_OK;)
        assert_true(keep_waiting(&waited));
}

static void a_command_is_repeated_while_redis_says_so_but_not_for_ever(void **state)
{
    test_redis *server = redis_start(NULL, NULL);
    sf_redis_topology *redis = client_of(server, "127.0.0.1", PATIENCE_MS);
    sf_redis_script script;
    sf_error error;
    int64_t tries;
    sf_redis_script_make(
        &script, "local n = redis.call('INCR', KEYS[1]) return n < 8 and {err = ARGV[1]} or n",
        &error);
    assert_int_equal(
        sf_redis_run(redis, &script, "a", SF_NAMES("TRYAGAIN later"), &tries, 1, &error), SF_OK);
    assert_int_equal(tries, 8);

    for (const char *const *fault =
             SF_NAMES("CLUSTERDOWN now", "MOVED 16384 :1", "ASK 1", "MOVED 1 ?:1");
         *fault; fault++) {
        assert_int_equal(sf_redis_run(redis, &script, *fault, SF_NAMES(*fault), &tries, 1, &error),
                         SF_UNAVAILABLE);
        assert_has(error.message, *fault);
    }

    redis_cli(server, SF_NAMES("SET", "b", "-1000"));
    const char *circle = scratch_printf("MOVED 1 :%d", server->port);
    assert_int_equal(sf_redis_run(client_of(server, "127.0.0.1", 200), &script, "b",
                                  SF_NAMES(circle), &tries, 1, &error),
                     SF_UNAVAILABLE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_share_round_trips_and_each_gets_its_own_reply),
        cmocka_unit_test(one_connection_is_enough_if_the_server_allows_no_more),
        cmocka_unit_test(closed_connections_are_replaced_and_no_call_fails),
        cmocka_unit_test(no_thread_is_left_waiting_for_a_silent_server),
        cmocka_unit_test(a_command_is_repeated_while_redis_says_so_but_not_for_ever),
        cmocka_unit_test(a_slow_lookup_fails_at_the_deadline_and_serves_a_later_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

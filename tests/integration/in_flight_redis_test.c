/* A cap on requests in flight across two processes, on a Redis whose clock the test moves. */
/* test: needs-redis */
#include "limit/places.h"
#include "support/redis.h"
#include "support/streams.h"

static int try_stream(const test_server *server, const char *bearer)
{
    return http_send(server->port, &(sf_test_request){ .method = "HEAD",
                                                       .path = "/api/events",
                                                       .headers = SF_NAMES(bearer) })
        ->status;
}

static void a_killed_process_loses_its_places_and_a_long_stream_keeps_its_own(void **state)
{
    _Atomic int64_t *now;
    test_redis *redis = redis_start(NULL, redis_fake_time(&now));
    /* So near the end of a period, places are renewed at every turn of the job. */
    *now += SF_PERIOD_MS - *now % SF_PERIOD_MS - 1;
    test_server *doomed = server_start_with_ada(SF_NAMES("RATE_LIMIT_STRATEGY=redis",
                                                         redis->setting, "RATE_LIMIT_TIMEOUT=20s",
                                                         "RATE_LIMIT_OPEN_EVENTS_POINTS=2"));
    test_server *survivor = server_start(doomed->data_dir, doomed->settings);
    const char *bearer = server_sign_in(doomed, ADA, PASSWORD);

    int lost = stream_open(doomed, bearer), lasting = stream_open(survivor, bearer);
    assert_int_equal(try_stream(doomed, bearer), 429);
    assert_int_equal(try_stream(survivor, bearer), 429);
    assert_has(process_output(
                   server_command(survivor, SF_NAMES("limits", "get", "open-events", "1"), NULL)),
               "2 of 2 used");

    process_stop(doomed->process, SIGKILL);
    const char *key = redis_cli(redis, SF_NAMES("KEYS", "*open-events*"));
    for (int dead = 1; dead >= 0; dead--) {
        assert_int_equal(try_stream(survivor, bearer), 429);
        *now += SF_PERIOD_MS;
        redis_await(redis, SF_NAMES("GET", key),
                    scratch_printf("%lld 1 %d", (long long)(*now / SF_PERIOD_MS), dead));
    }

    test_server *successor = server_start(doomed->data_dir, doomed->settings);
    int next = stream_open(successor, bearer);
    assert_int_equal(try_stream(successor, bearer), 429);
    server_stop(survivor);
    assert_int_equal(try_stream(successor, bearer), 200);
    server_stop(successor);
    assert_string_equal(redis_cli(redis, SF_NAMES("EXISTS", key)), "0");
    close(lost);
    close(lasting);
    close(next);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_killed_process_loses_its_places_and_a_long_stream_keeps_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

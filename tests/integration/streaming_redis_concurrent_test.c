/* Events between two processes, through a real Redis. */
/* test: tsan needs-redis */
#include "app/app.h"
#include "support/postgresql.h"
#include "support/redis.h"
#include "support/streams.h"

#define CHANNEL "shop:sf-events:0"

static test_redis *redis;
static test_server *first, *second;
static const char *bearer;
static const char *const *settings;

static int start(void **state)
{
    redis = redis_start(NULL, NULL);
    settings = scratch_join(SF_NAMES(redis->setting, "RATE_LIMIT_KEY_PREFIX=shop"),
                            SF_NAMES("SF_METRICS_TOKEN=metrics", "RATE_LIMIT_STRATEGY=memory"));
    first = server_start_with_ada(settings);
    second = server_start(first->data_dir, first->settings);
    bearer = server_sign_in(first, ADA, PASSWORD);
    return 0;
}

static int stop(void **state)
{
    server_stop(first);
    server_stop(second);
    redis_stop(redis);
    return 0;
}

static void nothing_connects_until_events_are_used(void **state)
{
    assert_int_equal(count_of(redis_cli(redis, SF_NAMES("CLIENT", "LIST")), " laddr="), 1);
    assert_null(strstr(server_log(first), "REDIS_URL"));
}

static const char *id_of(const test_server *server)
{
    sf_test *app = sf_test_new(&(sf_app_options){ 0 }, server->settings);
    const char *id = scratch_printf("%s", sf_test_task(app)->app->copy_id);
    sf_test_free(app);
    return id;
}

static void each_event_reaches_the_streams_of_both_processes_once(void **state)
{
    const char *id = id_of(first);
    int streams[] = { stream_open(first, bearer), stream_open(second, bearer) };
    const char *const titles[] = { "Large", "Back", "Last" };
    for (size_t note = 0; note < COUNT(titles); note++) {
        stream_add_note(note % 2 ? second : first, bearer, titles[note],
                        scratch_repeat("%01", note ? 0 : 50000));
        for (size_t i = 0; i < COUNT(streams); i++)
            assert_has(assert_next_note(streams[i], titles[note]),
                       scratch_printf("\"%s\"", scratch_repeat("\\u0001", note ? 0 : 50000)));
    }

    const char *repeated = "7 1 7 notes:1data: {\"title\":\"Again\"}\n\n";
    for (const char *const *message = SF_NAMES(repeated, "7 2 900 nonsense", repeated); *message;
         message++)
        redis_cli(redis, SF_NAMES("PUBLISH", CHANNEL, scratch_printf("%s %s", id, *message)));
    stream_add_note(first, bearer, "After", "");
    assert_next_note(streams[1], "Again");
    assert_next_note(streams[1], "After");
    process_await(second->process, "is not an event");
    close(streams[0]);
    close(streams[1]);
}

static void nothing_that_is_written_after_a_session_has_ended_reaches_its_streams(void **state)
{
    const char *ended = server_sign_in(first, ADA, PASSWORD);
    int streams[] = { stream_open(first, ended), stream_open(second, ended) };
    stream_add_note(first, bearer, "Before", "");
    for (size_t i = 0; i < COUNT(streams); i++)
        assert_next_note(streams[i], "Before");
    sf_assert_status(http_post(first->port, "/api/logout", SF_NAMES(ended), "{}"), 200);
    stream_add_note(first, bearer, "Secret", "");
    for (size_t i = 0; i < COUNT(streams); i++) {
        const char *rest = http_read_through(streams[i], "0\r\n\r\n");
        assert_has(rest, "0\r\n\r\n");
        assert_null(strstr(rest, "Secret"));
        close(streams[i]);
    }
}

/* Takes two processes of one app, and one of another that it then stops. */
static void assert_kept_apart(const test_server *one, const test_server *two, test_server *other)
{
    test_server *other_too = server_start(other->data_dir, other->settings);
    const char *ada = server_sign_in(one, ADA, PASSWORD);
    const char *namesake = server_sign_in(other, ADA, PASSWORD);
    int ours = stream_open(two, ada), theirs = stream_open(other_too, namesake);

    /* Redis keeps the order, so a stream that got the other app's note would have it first. */
    stream_add_note(one, ada, "Ours", "");
    stream_add_note(other, namesake, "Theirs", "");
    stream_add_note(one, ada, "Ours again", "");
    assert_next_note(theirs, "Theirs");
    assert_next_note(ours, "Ours");
    assert_next_note(ours, "Ours again");
    assert_null(strstr(server_log(other_too), "not an event"));
    close(ours);
    close(theirs);
    server_stop(other);
    server_stop(other_too);
}

static void another_app_on_the_same_channel_gets_none_of_them(void **state)
{
    assert_kept_apart(first, second, server_start_with_ada(settings));
}

static void a_restored_copy_gets_none_of_them(void **state)
{
    const char *file = scratch_printf("%s/copy", scratch_folder()), *folder = scratch_folder();
    assert_exit(server_command(first, SF_NAMES("backup", file), NULL), 0);
    assert_exit(app_command(SF_NAMES("restore", file),
                            SF_NAMES(scratch_printf("SF_DATA_DIR=%s", folder)), NULL),
                0);
    assert_kept_apart(first, second, server_start(folder, settings));
}

static test_server *start_on(const char *url)
{
    return server_start(
        NULL, scratch_join(settings, SF_NAMES("SF_SECRET=0123456789abcdef",
                                              scratch_printf("SF_DATABASE_URL=%s", url))));
}

static void a_copy_on_postgresql_gets_none_of_them(void **state)
{
    if (!SF_BUILT_POSTGRESQL)
        skip();
    const char *url = postgresql_url(), *copy_url = postgresql_url();
    test_server *one = start_on(url), *two = start_on(url), *copy = start_on(copy_url);
    server_add_user(one, ADA, PASSWORD);
    server_add_user(copy, ADA, PASSWORD);
    server_stop(copy);
    postgresql_ask(
        copy_url,
        scratch_printf("UPDATE sf_facts SET value = '%.*s' WHERE name = 'id'", SF_APP_ID_SIZE,
                       postgresql_ask(url, "SELECT value FROM sf_facts WHERE name = 'id'")));
    assert_kept_apart(one, two, start_on(copy_url));
    server_stop(one);
    server_stop(two);
}

static void an_outage_leaves_local_delivery_and_mends_itself(void **state)
{
    int near = stream_open(first, bearer), far = stream_open(second, bearer);
    redis_stop(redis);
    stream_add_note(first, bearer, "Local", "");
    assert_next_note(near, "Local");
    assert_int_equal(server_metric(first, "sf_events_unrelayed_total"), 1);
    process_await(first->process, "events stay in this process");
    process_await(second->process, "do not arrive");

    redis_restart(redis);
    int waited = 0;
    while (!strstr(redis_cli(redis, SF_NAMES("PUBSUB", "NUMSUB", CHANNEL)), "\n2"))
        assert_true(keep_waiting(&waited));
    stream_add_note(second, bearer, "Mended", "");
    assert_next_note(far, "Mended");
    assert_next_note(near, "Mended");

    for (long unsent = 1; server_metric(first, "sf_events_unrelayed_total") == unsent; unsent++) {
        assert_true(keep_waiting(&waited));
        stream_add_note(first, bearer, "Resumed", "");
    }
    assert_next_note(far, "Resumed");
    close(near);
    close(far);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_connects_until_events_are_used),
        cmocka_unit_test(each_event_reaches_the_streams_of_both_processes_once),
        cmocka_unit_test(nothing_that_is_written_after_a_session_has_ended_reaches_its_streams),
        cmocka_unit_test(another_app_on_the_same_channel_gets_none_of_them),
        cmocka_unit_test(an_outage_leaves_local_delivery_and_mends_itself),
        cmocka_unit_test(a_restored_copy_gets_none_of_them),
        cmocka_unit_test(a_copy_on_postgresql_gets_none_of_them),
    };
    return cmocka_run_group_tests(tests, start, stop);
}

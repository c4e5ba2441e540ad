/* Exports and event streams of the real program. */
/* test: tsan on-events:no-tsan */
#include "support/streams.h"

static test_server *server;
static const char *bearer;

static void start(const char *const *settings)
{
    server = server_start_with_ada(scratch_join(settings, SF_NAMES("SF_METRICS_TOKEN=metrics")));
    bearer = server_sign_in(server, ADA, PASSWORD);
}

static void await_metric(const char *name, long value)
{
    for (int waited = 0; server_metric(server, name) != value;)
        assert_true(keep_waiting(&waited));
}

/* A place is given back just after its client has gone. */
static const sf_test_response *get_when_admitted(const char *path)
{
    const sf_test_response *response;
    for (int waited = 0;
         (response = http_get(server->port, path, SF_NAMES(bearer)))->status == 429;)
        assert_true(keep_waiting(&waited));
    return response;
}

static void an_event_reaches_every_stream_and_sigterm_ends_them_whole(void **state)
{
    int streams[4];
    start(SF_NAMES("SF_THREADS=8"));
    for (size_t i = 0; i < COUNT(streams); i++)
        streams[i] = stream_open(server, bearer);
    if (!on_events()) /* where a stream holds no worker */
        sf_assert_status(http_get(server->port, "/api/events", SF_NAMES(bearer)), 503);
    close(streams[0]);
    await_metric("sf_event_streams", 3);
    streams[0] = stream_open(server, bearer);

    stream_add_note(server, bearer, "One", "a%0Ab");
    stream_add_note(server, bearer, "Two", "");
    for (size_t i = 0; i < COUNT(streams); i++) {
        assert_next_note(streams[i], "One");
        assert_next_note(streams[i], "Two");
    }
    server_stop(server);
    for (size_t i = 0; i < COUNT(streams); i++) {
        assert_has(http_read_through(streams[i], "0\r\n\r\n"), "0\r\n\r\n");
        close(streams[i]);
    }
}

static void a_stream_ends_with_its_session(void **state)
{
    start(NULL);
    int stream = stream_open(server, bearer);
    http_post(server->port, "/api/logout", SF_NAMES(bearer), "{}");
    assert_has(http_read_through(stream, "0\r\n\r\n"), "0\r\n\r\n");
    close(stream);
    server_stop(server);
}

static void stalled_readers_are_dropped_and_hold_their_places_but_no_database(void **state)
{
    start(SF_NAMES("SF_REQUEST_TIMEOUT=1h", "SF_DATABASE_POOL=1"));
    int stalled = stream_open(server, bearer);
    const char *body = scratch_repeat("%01", 50000); /* six times as large in JSON */
    size_t notes = 0;
    for (; !server_metric(server, "sf_event_streams_dropped_total"); notes++) {
        assert_in_range(notes, 0, 300);
        stream_add_note(server, bearer, "Large", body);
    }
    process_await(server->process, "fell too far behind");
    assert_true(http_await_close(stalled));
    close(stalled);

    /* The export is more than a socket holds, as the stream has just shown. */
    int exports[2];
    for (size_t i = 0; i < COUNT(exports); i++) {
        exports[i] = http_connect(server->port);
        http_write_request(
            exports[i], &(sf_test_request){ .path = "/api/exports", .headers = SF_NAMES(bearer) });
        assert_has(http_read_through(exports[i], "\r\n\r\n"), "chunked");
    }
    sf_assert_contains(http_get(server->port, "/api/exports", SF_NAMES(bearer)), "at once");
    stream_add_note(server, bearer, "Meanwhile", "");

    close(exports[0]);
    const sf_test_response *whole = get_when_admitted("/api/exports");
    assert_int_equal(json_array_size(json_object_get(whole->json, "notes")), notes + 1);
    process_await(server->process, "response cut");
    assert_has(
        http_get(server->port, "/metrics", SF_NAMES("Authorization: Bearer metrics"))->body,
        "sf_responses_cut_total{method=\"GET\",route=\"/api/exports\",cause=\"client_gone\"} 1\n");
    close(exports[1]);
    server_stop(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_event_reaches_every_stream_and_sigterm_ends_them_whole),
        cmocka_unit_test(a_stream_ends_with_its_session),
        cmocka_unit_test(stalled_readers_are_dropped_and_hold_their_places_but_no_database),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

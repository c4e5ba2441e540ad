/* One client cannot take what the others need. Given arguments, this program is the server. */
/* test: tsan on-events:no-tsan */
#include "support/support.h"

#include <fcntl.h>
#include <sf/sf.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/socket.h>

#define THIS_APP BUILD_DIR "/tests/integration-shares_concurrent"
#define GREEDY "127.0.0.2"

static atomic_bool released;
static atomic_int blocked;

static bool await_release(sf_request *req, sf_buffer *out, void *state)
{
    sf_request_await(req, -1, 20);
    return !released;
}

static bool block_until_release(sf_request *req, sf_buffer *out, void *state)
{
    bool *begun = state;
    blocked += *begun;
    for (int waited = 0; *begun && !released && keep_waiting(&waited);)
        continue;
    sf_buffer_add(out, "end", *begun ? 3 : 0);
    return (*begun = !*begun);
}

static sf_response *take(sf_request *req)
{
    sf_arena_alloc(sf_request_arena(req), (size_t)sf_request_int(req, "kb") * 1024);
    return sf_reply(req, 200, SF_JSON("blocked", (int)blocked));
}

static sf_response *hold(sf_request *req)
{
    sf_arena_alloc(sf_request_arena(req), (size_t)sf_request_int(req, "kb") * 1024);
    return sf_reply_produced(req, "text/plain", await_release, NULL, 0);
}

static sf_response *block(sf_request *req)
{
    return sf_reply_produced(req, "text/plain", block_until_release, &(bool){ false }, 1);
}

static sf_response *release(sf_request *req)
{
    released = true;
    return sf_reply_empty(req, 204);
}

static sf_response *download(sf_request *req)
{
    return sf_reply_file(req, getenv("FILES"), "large");
}

static sf_response *follow(sf_request *req)
{
    return sf_reply_events(req, SF_NAMES(sf_request_field(req, "topic")));
}

static sf_response *publish(sf_request *req)
{
    size_t size = (size_t)sf_request_int(req, "kb") * 1024;
    char *text = sf_arena_alloc(sf_request_arena(req), size + 1);
    sf_request_publish(req, sf_request_field(req, "topic"), NULL,
                       SF_DATA((char *)memset(text, 'x', size)));
    return sf_reply_empty(req, 204);
}

static const sf_field fields[] = { { .name = "kb", .type = SF_INTEGER, .in = SF_QUERY },
                                   { .name = "topic", .in = SF_QUERY },
                                   { 0 } };
static const sf_route *const routes[] = {
    &(const sf_route){ SF_GET("/take", take), .fields = fields },
    &(const sf_route){ SF_POST("/take", take), .fields = fields },
    &(const sf_route){ SF_GET("/hold", hold), .fields = fields },
    &(const sf_route){ SF_GET("/block", block) },
    &(const sf_route){ SF_GET("/release", release) },
    &(const sf_route){ SF_GET("/download", download) },
    &(const sf_route){ SF_GET("/follow", follow), .fields = fields },
    &(const sf_route){ SF_POST("/publish", publish), .fields = fields },
    &(const sf_route){ SF_PUT("/upload", take), .fields = fields, .upload = { .max = 1 << 30 } },
    NULL,
};
static const sf_module module = {
    .name = "shares",
    .needs = (const sf_module *const[]){ &sf_events_module, NULL },
    .routes = routes,
};

static test_server *start(int descriptors, int threads)
{
    const char *folder = scratch_folder();
    int file = open(scratch_printf("%s/large", folder), O_CREAT | O_WRONLY, 0600);
    assert_int_equal(ftruncate(file, 1 << 30), 0);
    close(file);
    test_server *server = server_launch(
        NULL,
        SF_NAMES("SF_METRICS_TOKEN=metrics", "SF_MAX_BUFFERED_MB=16", "SF_REQUEST_TIMEOUT=1h",
                 scratch_printf("SF_THREADS=%d", threads), scratch_printf("FILES=%s", folder)),
        SF_NAMES("sh", "-c", scratch_printf("ulimit -n %d; exec \"$0\" serve", descriptors),
                 (THIS_APP)));
    server_await(server);
    return server;
}

static int sockets[400], socket_count;

static int send_from(const test_server *server, const char *source, const char *text)
{
    int socket = sockets[socket_count++] = http_connect_from(source, server->port);
    assert_true(http_write(socket, text));
    return socket;
}

/* Returns the status, and leaves the body unread. */
static int begin_to_get(const test_server *server, const char *source, const char *path)
{
    int socket =
        send_from(server, source, scratch_printf("GET %s HTTP/1.1\r\nHost: a\r\n\r\n", path));
    const char *head = http_read_through(socket, "\r\n\r\n");
    assert_has(head, "HTTP/1.1 ");
    int status = (int)strtol(head + 9, NULL, 10);
    if (status == 503) {
        assert_has(head, "Retry-After: 1\r\n");
        close(sockets[--socket_count]);
    }
    return status;
}

static int count_begun(const test_server *server, const char *path, int tries)
{
    int begun = 0;
    while (tries--)
        begun += begin_to_get(server, GREEDY, path) == 200;
    return begun;
}

static void await_metric(const test_server *server, const char *name, long value)
{
    for (int waited = 0; server_metric(server, name) != value;)
        assert_true(keep_waiting(&waited));
}

static void finish(test_server *server)
{
    while (socket_count)
        close(sockets[--socket_count]);
    await_metric(server, "sf_buffered_bytes", 0);
    await_metric(server, "sf_files_open", 0);
    server_stop(server);
}

static void a_client_gets_half_of_the_memory_and_then_a_503(void **state)
{
    test_server *server = start(1024, 32);
    assert_int_equal(count_begun(server, "/hold?kb=1000", 20), 8);
    assert_has(server_log(server), "its share of memory (SF_MAX_BUFFERED_MB)");
    assert_int_equal(begin_to_get(server, GREEDY, "/take?kb=1"), 200);
    sf_assert_status(http_get(server->port, "/take?kb=3000", NULL), 200);

    const sf_test_response *refused =
        http_get(server->port, "/take?kb=5000", SF_NAMES("Accept-Language: en"));
    sf_assert_status(refused, 503);
    assert_has(refused->body, "{\"error\":\"");
    /* A handler that may have changed something is not failed half way. */
    sf_assert_status(http_post(server->port, "/take?kb=5000", NULL, "{}"), 200);
    finish(server);
}

static void
stalled_event_streams_stay_within_the_budget_and_spare_a_reader_that_keeps_up(void **state)
{
    enum { STALLED = 10, ROUNDS = 24 };
    test_server *server = start(1024, 32);
    for (int i = 0; i < STALLED; i++)
        assert_int_equal(begin_to_get(server, scratch_printf("127.0.1.%d", i + 1),
                                      scratch_printf("/follow?topic=%d", i)),
                         200);
    assert_int_equal(begin_to_get(server, GREEDY, "/follow?topic=read"), 200);
    int reader = sockets[socket_count - 1];

    long most = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < STALLED; i++)
            sf_assert_status(
                http_post(server->port, scratch_printf("/publish?topic=%d&kb=300", i), NULL, "{}"),
                204);
        sf_assert_status(http_post(server->port, "/publish?topic=read&kb=1", NULL, "{}"), 204);
        assert_has(http_read_through(reader, "x\n\n"), "data: x");
        long held = server_metric(server, "sf_buffered_bytes");
        most = held > most ? held : most;
    }
    assert_in_range(most, 8 << 20, 16 << 20);
    long dropped = server_metric(server, "sf_event_streams_dropped_total");
    assert_in_range(dropped, 1, STALLED);
    await_metric(server, "sf_event_streams", STALLED + 1 - dropped); /* long before their timeout */
    finish(server);
}

static void slow_downloads_leave_files_and_workers_for_others(void **state)
{
    test_server *server = start(200, 32);
    assert_int_equal(count_begun(server, "/download", 80), on_events() ? 15 : 12);
    assert_int_equal(begin_to_get(server, "127.0.0.3", "/download"), 200);
    finish(server);
}

static void uploads_count_as_open_files(void **state)
{
    const char *upload =
        scratch_printf("PUT /upload HTTP/1.1\r\nHost: a\r\nContent-Length: 9999999\r\n\r\n%s",
                       scratch_repeat("x", 20000));
    test_server *server = start(120, 30);
    for (int i = 1; i <= 5; i++) {
        send_from(server, GREEDY, upload);
        await_metric(server, "sf_files_open", i);
    }
    sf_assert_status(http_read(send_from(server, GREEDY, upload)), 503);
    assert_has(server_log(server), "its share of open files");
    sf_assert_status(
        http_send(server->port,
                  &(sf_test_request){ .method = "PUT", .path = "/upload", .body = "x" }),
        200);
    finish(server);
}

/* CivetWeb has a worker for each, so there the rest are refused. Else they wait, with no worker. */
static void streamed_replies_that_wait_or_block_leave_workers_for_quick_routes(void **state)
{
    enum { THREADS = 16, STREAMS = 40 };
    for (const char *const *path = SF_NAMES("/hold", "/block"); *path; path++) {
        test_server *server = start(1024, THREADS);
        for (int i = 0; i < STREAMS; i++)
            send_from(
                server, GREEDY,
                scratch_printf("GET %s HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n", *path));
        const char *full = !strcmp(*path, "/hold") ? ":0}" : on_events() ? ":12}" : ":6}";
        for (int waited = 0; !strstr(http_get(server->port, "/take", NULL)->body, full);)
            assert_true(keep_waiting(&waited));
        if (!on_events())
            await_metric(server, "sf_share_refusals_total", STREAMS - 6);

        sf_assert_status(http_get(server->port, "/release", NULL), 204);
        int whole = 0;
        for (int i = 0; i < STREAMS; i++)
            whole += http_read(sockets[i])->status == 200;
        assert_int_equal(whole, on_events() ? STREAMS : 6);
        finish(server);
    }
}

int main(int argc, char **argv)
{
    static const sf_module *const modules[] = { &module, NULL };
    if (argc > 1)
        return sf_main(argc, argv, &(sf_app_options){ .modules = modules });

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_client_gets_half_of_the_memory_and_then_a_503),
        cmocka_unit_test(
            stalled_event_streams_stay_within_the_budget_and_spare_a_reader_that_keeps_up),
        cmocka_unit_test(slow_downloads_leave_files_and_workers_for_others),
        cmocka_unit_test(uploads_count_as_open_files),
        cmocka_unit_test(streamed_replies_that_wait_or_block_leave_workers_for_quick_routes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

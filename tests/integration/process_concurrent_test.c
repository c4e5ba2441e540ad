/* The log, signals and descriptors of a server. Given arguments, this program is that server. */
/* test: tsan on-events:no-tsan */
#include "support/support.h"

#include <fcntl.h>
#include <poll.h>
#include <sf/sf.h>
#include <sys/stat.h>

#define THIS_APP BUILD_DIR "/tests/integration-process_concurrent"

/* One request logs more than a pipe and the log's own queue hold together. */
enum { LINES = 20000 };

static sf_response *chatter(sf_request *req)
{
    for (int i = 0; i < LINES; i++)
        sf_request_log(req, SF_LOG_INFO, "chatter %d.", i);
    return sf_reply_bytes(req, 200, "text/plain", (sf_bytes){ "done", 4 });
}

static sf_response *leave(sf_request *req)
{
    chatter(req);
    exit(3);
}

static const sf_route chatter_route = { SF_GET("/chatter", chatter) };
static const sf_route leave_route = { SF_GET("/leave", leave) };
static const sf_module module = {
    .name = "chatter",
    .routes = (const sf_route *const[]){ &chatter_route, &leave_route, NULL },
};

/* `script` is for the shell, and has the app as $0 and the argument as $1. */
static test_server *launch(const char *script, const char *argument)
{
    return server_launch(NULL, SF_NAMES("SF_METRICS_TOKEN=metrics", "SF_THREADS=8"),
                         SF_NAMES("sh", "-c", script, (THIS_APP), argument));
}

static test_server *start(const char *script, const char *argument)
{
    test_server *server = launch(script, argument);
    server_await(server);
    return server;
}

/* Returns its path. `reader` is its reading end, which never blocks. */
static const char *make_pipe(int *reader)
{
    const char *path = scratch_printf("%s/pipe", scratch_folder());
    assert_return_code(mkfifo(path, 0600), 0);
    *reader = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    return path;
}

static const char *read_until(int reader, const char *end)
{
    sf_buffer text = { .arena = scratch_arena() };
    for (size_t from = 0; !strstr(sf_buffer_text(&text) + from, end);) {
        char piece[65536];
        assert_int_equal(poll(&(struct pollfd){ reader, POLLIN, 0 }, 1, PATIENCE_MS), 1);
        from = text.size > strlen(end) ? text.size - strlen(end) : 0;
        ssize_t size = read(reader, piece, sizeof piece);
        assert_true(size > 0);
        sf_buffer_add(&text, piece, (size_t)size);
    }
    return sf_buffer_text(&text);
}

/* Counts the handler's lines, and fails unless they are its first ones, in order. */
static int count_chatter(const char *log)
{
    int count = 0;
    for (const char *c = log; *c; c++)
        if (*c == ' ' && strncmp(c, " chatter ", 9) == 0)
            assert_int_equal(strtol(c + 9, NULL, 10), count++);
    return count;
}

static void a_reader_that_lags_gets_every_line_in_order(void **state)
{
    int reader;
    test_server *server = start("exec \"$0\" serve 2>\"$1\"", make_pipe(&reader));
    int client = http_connect(server->port);
    assert_true(http_write(client, "GET /chatter HTTP/1.1\r\nHost: a\r\n\r\n"));
    poll(NULL, 0, 100);
    assert_int_equal(count_chatter(read_until(reader, "path=/chatter")), LINES);
    assert_int_equal(http_read(client)->status, 200);
    assert_int_equal(server_metric(server, "sf_log_lines_dropped_total"), 0);
    close(client);
    server_stop(server);
    close(reader);
}

static void with_no_reader_it_serves_on_and_counts_what_it_drops(void **state)
{
    int reader;
    test_server *server = start("exec \"$0\" serve 2>\"$1\"", make_pipe(&reader));
    assert_int_equal(http_get(server->port, "/chatter", NULL)->status, 200);
    long dropped = server_metric(server, "sf_log_lines_dropped_total");
    assert_in_range(dropped, 1, LINES);

    /* The two requests' own lines may be among the dropped. */
    const char *log = read_until(reader, "dropped=");
    assert_in_range(strtol(strstr(log, "dropped=") + 8, NULL, 10), dropped, dropped + 2);
    kill(server->process->pid, SIGHUP);
    log = scratch_printf("%s%s", log, read_until(reader, "SIGHUP"));
    assert_in_range(count_chatter(log) + dropped, LINES - 1, LINES + 1);

    http_at_once((http_call[]){ { server->port, { .method = "GET", .path = "/chatter" }, NULL },
                                { server->port, { .method = "GET", .path = "/chatter" }, NULL } },
                 2);
    assert_true(server_metric(server, "sf_log_lines_dropped_total") > dropped + LINES);
    server_stop(server);
    close(reader);
}

static void it_starts_and_stops_with_both_outputs_full(void **state)
{
    int reader, port = scratch_port();
    const char *path = make_pipe(&reader);
    while (write(reader, "12345678", 8) > 0)
        continue;
    test_server *server =
        launch(scratch_printf("SF_LISTEN=127.0.0.1:%d exec \"$0\" serve >\"$1\" 2>&1", port), path);
    process_await_port(server->process, port);
    assert_int_equal(http_get(port, "/readyz", NULL)->status, 200);
    server_stop(server);
    close(reader);
}

static void the_log_is_whole_when_a_handler_exits(void **state)
{
    test_server *server = start("exec \"$0\" serve", NULL);
    http_get(server->port, "/leave", NULL);
    process_wait(server->process);
    assert_int_equal(count_chatter(server_log(server)), LINES);
}

static void sighup_does_not_stop_it(void **state)
{
    test_server *server = start("exec \"$0\" serve", NULL);
    kill(server->process->pid, SIGHUP);
    process_await(server->process, "SIGHUP");
    assert_int_equal(http_get(server->port, "/readyz", NULL)->status, 200);
    server_stop(server);
    assert_has(server_log(server), "finishing the requests in flight");
}

static void workers_and_descriptors_are_made_to_fit(void **state)
{
    if (on_events())
        skip(); /* there connections are made to fit, which event_transport/ tests */
    static const char *const limits[] = { "-Sn", "-n" };
    for (size_t hard = 0; hard < COUNT(limits); hard++) {
        test_server *server = start("ulimit $1 90; SF_THREADS=100 exec \"$0\" serve", limits[hard]);
        http_call calls[120];
        for (size_t i = 0; i < COUNT(calls); i++)
            calls[i] = (http_call){ server->port, { .method = "GET", .path = "/readyz" }, NULL };
        http_at_once(calls, COUNT(calls));
        assert_int_equal(http_count(calls, COUNT(calls), 200), COUNT(calls));
        assert_int_equal(count_of(server_log(server), "so there are 8 workers"), hard);
        server_stop(server);
    }

    test_server *server = start("ulimit -n 40; exec \"$0\" serve", NULL);
    sf_assert_status(http_get(server->port, "/readyz", NULL), 200);
    assert_has(server_log(server), "SF_THREADS=8 needs 91 file descriptors, but the limit is 40");
    assert_has(server_log(server), "so there are 3 workers");
    server_stop(server);
}

int main(int argc, char **argv)
{
    static const sf_module *const modules[] = { &module, NULL };
    if (argc > 1)
        return sf_main(argc, argv, &(sf_app_options){ .modules = modules });

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reader_that_lags_gets_every_line_in_order),
        cmocka_unit_test(with_no_reader_it_serves_on_and_counts_what_it_drops),
        cmocka_unit_test(it_starts_and_stops_with_both_outputs_full),
        cmocka_unit_test(the_log_is_whole_when_a_handler_exits),
        cmocka_unit_test(sighup_does_not_stop_it),
        cmocka_unit_test(workers_and_descriptors_are_made_to_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Each kind of response body, and clients that are slow or leave. */
/* test: tsan on-events */
#include "support/echo.h"
#include "support/support.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sf/clock.h>
#include <sys/socket.h>

enum { SHORT_MS = 1000, NEVER_MS = 10 * PATIENCE_MS };

/* Gives its pieces in turn, and the last one from then on. */
typedef struct script {
    sf_source source;
    const sf_piece *pieces;
    int count;
    atomic_int asked;
    void (*_Atomic wake)(void *data);
    void *data;
    atomic_int closed;
} script;

static sf_piece next(sf_source *source)
{
    script *self = (script *)source;
    int turn = self->asked++;
    return self->pieces[turn < self->count ? turn : self->count - 1];
}

static void watch(sf_source *source, void (*wake)(void *data), void *data)
{
    ((script *)source)->data = data;
    ((script *)source)->wake = wake;
}

static void close_script(sf_source *source, sf_ending ending)
{
    ((script *)source)->closed += ending == SF_ENDED_WHOLE ? 1 : 100;
}

#define PIECE(kind, text) ((sf_piece){ SF_PIECE_##kind, { text, sizeof(text) - 1 }, NEVER_MS, -1 })

/* Reads until `end` has come, or with NULL until the connection ends. A reset adds "<reset>". */
static const char *read_until(int socket, const char *end)
{
    sf_buffer text = { .arena = scratch_arena() };
    char piece[4096];
    ssize_t count = 1;
    while (count > 0 && !(end && strstr(sf_buffer_text(&text), end))) {
        count = recv(socket, piece, sizeof piece, 0);
        sf_buffer_add(&text, piece, count > 0 ? (size_t)count : 0);
    }
    sf_buffer_add_text(&text, count < 0 && errno == ECONNRESET ? "<reset>" : "");
    return sf_buffer_text(&text);
}

static const char *body_of(const char *response)
{
    assert_has(response, "\r\n\r\n");
    return strstr(response, "\r\n\r\n") + 4;
}

static sf_ending await_ending(echo *server, int count)
{
    for (int waited = 0; server->finished < count;)
        assert_true(keep_waiting(&waited));
    return server->ending;
}

static void a_file_is_sent_from_its_offset_and_one_that_shrank_is_cut(void **state)
{
    echo *server = echo_start(4, NEVER_MS);
    int file = open(SOURCE_DIR "/tests/integration/transport/bodies_concurrent_test.c", O_RDONLY);
    server->body = (sf_body){ .bytes = { "<", 1 }, .file = { file, 3, 9 } };
    int socket = echo_open(server, GET("/body") "\r\nHEAD /body HTTP/1.1\r\nHost: a\r\n\r\n");
    assert_string_equal(http_read(socket)->body, "<Each kind");
    const char *head = read_until(socket, "\r\n\r\n");
    assert_has(head, "Content-Length: 10\r\n");
    assert_has(head, " GMT\r\n");
    assert_string_equal(body_of(head), "");
    assert_int_equal(await_ending(server, 2), SF_ENDED_WHOLE);

    server->body.file.size = 1 << 30;
    assert_true(http_write(socket, GET("/body") "\r\n"));
    assert_in_range(strlen(read_until(socket, NULL)), 1, 1 << 20);
    assert_int_equal(await_ending(server, 3), SF_ENDED_FAILED);
    close(socket);
    close(file);
    sf_server_stop(server->server);
}

static const char *produced(const char *version, sf_piece last, sf_ending expected)
{
    echo *server = echo_start(4, NEVER_MS);
    const sf_piece pieces[] = { PIECE(MORE, ""), PIECE(MORE, "0123456789"), last };
    script source = { .source.next = next, .pieces = pieces, .count = COUNT(pieces) };
    server->body = (sf_body){ .bytes = { "a", 1 }, .source = &source.source };
    int socket = echo_open(
        server,
        scratch_printf("GET /body HTTP/%s\r\nHost: a\r\nConnection: close\r\n\r\n", version));
    const char *text = read_until(socket, NULL);
    assert_int_equal(await_ending(server, 1), expected);
    close(socket);
    sf_server_stop(server->server);
    return text;
}

static void a_produced_body_never_looks_whole_unless_it_is(void **state)
{
    assert_string_equal(body_of(produced("1.1", PIECE(LAST, "z"), SF_ENDED_WHOLE)),
                        "1\r\na\r\na\r\n0123456789\r\n1\r\nz\r\n0\r\n\r\n");
    assert_string_equal(body_of(produced("1.0", PIECE(LAST, "z"), SF_ENDED_WHOLE)), "a0123456789z");
    assert_null(strstr(produced("1.1", PIECE(FAILED, ""), SF_ENDED_FAILED), "\r\n0\r\n\r\n"));
    assert_has(produced("1.0", PIECE(FAILED, ""), SF_ENDED_FAILED), "<reset>");
}

static void an_event_stream_wakes_and_ends_with_its_client_or_the_server(void **state)
{
    for (int client_leaves = 0; client_leaves <= 1; client_leaves++) {
        echo *server = echo_start(4, NEVER_MS);
        const sf_piece pieces[] = { PIECE(PAUSE, "first"), PIECE(PAUSE, "two") };
        script source = { .source = { .next = next, .watch = watch, .close = close_script },
                          .pieces = pieces,
                          .count = COUNT(pieces) };
        server->body = (sf_body){ .source = &source.source };
        int socket = echo_open(server, GET("/body") "\r\n");
        assert_has(read_until(socket, "first\r\n"), "Connection: close");
        assert_int_equal(await_ending(server, 1), SF_ENDED_WHOLE);
        source.wake(source.data);
        assert_string_equal(read_until(socket, "two\r\n"), "3\r\ntwo\r\n");

        if (client_leaves)
            shutdown(socket, SHUT_RDWR);
        for (int waited = 0; client_leaves && !source.closed;)
            assert_true(keep_waiting(&waited));
        sf_server_stop(server->server);
        if (!client_leaves)
            assert_string_equal(read_until(socket, NULL), "0\r\n\r\n");
        assert_int_equal(source.closed, 1);
        close(socket);
    }
}

static void transfers_that_keep_moving_outlast_the_timeout(void **state)
{
    enum { STEP = 128 * 1024, STEPS = 30, PAUSE_US = 2 * SHORT_MS * 1000 / STEPS };
    echo *server = echo_start(4, SHORT_MS);
    int down = echo_open(server, GET("/huge") "Connection: close\r\n\r\n");
    assert_int_equal(recv(down, &(char){ 0 }, 1, MSG_PEEK), 1); /* making it can take a while */
    int up =
        echo_open(server, scratch_printf(POST("/") "Content-Length: %d\r\n\r\n", STEP * STEPS));
    char *piece = (char *)scratch_repeat("x", STEP);
    int64_t received = 0;
    for (int i = 0; i < STEPS; i++) {
        assert_int_equal(send(up, piece, STEP, MSG_NOSIGNAL), STEP);
        received += recv(down, piece, STEP, MSG_WAITALL);
        usleep(PAUSE_US);
    }
    for (ssize_t count; (count = recv(down, piece, STEP, 0)) > 0;)
        received += count;
    assert_true(received > HUGE_RESPONSE);
    assert_has(read_until(up, "\r\n\r\n"), "200 OK");
    close(up);
    close(down);
    sf_server_stop(server->server);
}

/* Its system asks for more only after tens of kilobytes, which here takes several timeouts. */
static void a_steady_reader_just_above_the_least_rate_is_never_cut(void **state)
{
    enum { TIMEOUT_MS = 200, BYTES_PER_MS = 125, READ = 300 * 1000 };
    echo *server = echo_start(4, TIMEOUT_MS);
    int socket = echo_open(server, GET("/huge") "\r\n");
    char piece[1000];
    assert_int_equal(recv(socket, piece, 1, MSG_PEEK), 1);
    int64_t began = sf_time_monotonic();
    for (int64_t received = 0; received < READ; received += (int64_t)sizeof piece) {
        if (received > (sf_time_monotonic() - began) * BYTES_PER_MS)
            usleep(sizeof piece * 1000 / BYTES_PER_MS);
        assert_int_equal(recv(socket, piece, sizeof piece, MSG_WAITALL), sizeof piece);
    }
    assert_int_equal(server->finished, 0);
    close(socket);
    sf_server_stop(server->server);
}

static void a_reader_that_stalls_or_leaves_is_recorded_as_a_cut(void **state)
{
    echo *server = echo_start(4, SHORT_MS / 5); /* what fits its buffer buys it several of these */
    int socket = echo_open(server, GET("/huge") "\r\n");
    assert_int_equal(await_ending(server, 1), SF_ENDED_TOO_SLOW);
    close(socket);

    socket = echo_open(server, GET("/huge") "\r\n");
    read_until(socket, "\r\n\r\n");
    close(socket);
    assert_int_equal(await_ending(server, 2), SF_ENDED_CLIENT_GONE);
    sf_server_stop(server->server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_is_sent_from_its_offset_and_one_that_shrank_is_cut),
        cmocka_unit_test(a_produced_body_never_looks_whole_unless_it_is),
        cmocka_unit_test(an_event_stream_wakes_and_ends_with_its_client_or_the_server),
        cmocka_unit_test(transfers_that_keep_moving_outlast_the_timeout),
        cmocka_unit_test(a_steady_reader_just_above_the_least_rate_is_never_cut),
        cmocka_unit_test(a_reader_that_stalls_or_leaves_is_recorded_as_a_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

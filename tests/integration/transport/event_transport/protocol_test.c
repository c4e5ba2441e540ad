/* What RFC 9112 asks for, where CivetWeb does otherwise. */
/* test: needs-events */
#include "support/echo.h"

#include <sys/socket.h>

#define CHUNKED POST("/") "Transfer-Encoding: chunked\r\n\r\n"

static echo *server;

static int start(void **state)
{
    server = echo_start_with((sf_server_options){
        .transport = SF_TRANSPORT_EVENTS, .threads = 4, .timeout_ms = 10 * PATIENCE_MS });
    return 0;
}

static int stop(void **state)
{
    sf_server_stop(server->server);
    return 0;
}

static void a_long_pipeline_is_answered_in_order_after_a_half_close(void **state)
{
    sf_buffer text = { .arena = scratch_arena() };
    for (int i = 0; i < 200; i++)
        sf_buffer_printf(&text, POST("/") "Content-Length: 3\r\n\r\n%03d", i);
    int socket = echo_open(server, text.data);
    shutdown(socket, SHUT_WR);
    for (int i = 0; i < 200; i++)
        assert_string_equal(http_read(socket)->body, scratch_printf("%03d", i));
    assert_closes(socket);
}

static void extensions_and_trailers_are_dropped_however_the_bytes_are_split(void **state)
{
    const char *text =
        CHUNKED "2;a=b;c=\"d\"\r\non\r\n1\r\ne\r\n0\r\nSum: 1\r\n\r\n" GET("/next") "\r\n";
    for (size_t split = 1; split < strlen(text); split++) {
        int socket = echo_open(server, scratch_printf("%.*s", (int)split, text));
        usleep(1000);
        assert_true(http_write(socket, text + split));
        const sf_test_response *response = http_read(socket);
        assert_string_equal(response->body, "one");
        sf_assert_header(response, "Headers", "2");
        sf_assert_header(http_read(socket), "Path", "/next");
        close(socket);
    }
}

static void expect_refusals(const char *const *texts)
{
    for (; *texts; texts++) {
        int socket = echo_open(server, scratch_printf("%s" GET("/hidden") "\r\n", *texts));
        const sf_test_response *response = http_read(socket);
        if (response->status != 400 || http_read(socket)->status)
            fail_msg("Expected a 400 and no more for:\n%.300s\nbut got:\n%s", *texts,
                     response->head);
        close(socket);
    }
}

static void doubtful_chunks_are_refused_and_closed(void **state)
{
    expect_refusals(SF_NAMES(
        CHUNKED "1\na\r\n0\r\n\r\n", CHUNKED "1\r\na\n0\r\n\r\n", CHUNKED "1\r\naXY0\r\n\r\n",
        CHUNKED "1;x\nb\r\na\r\n0\r\n\r\n", CHUNKED "1\ra\r\n0\r\n\r\n", CHUNKED "0\r\n\n",
        CHUNKED "0\r\nX:\n\r\n", CHUNKED "0\r\nX: 1\n\r\n", CHUNKED "0x1\r\na\r\n0\r\n\r\n",
        CHUNKED "-1\r\n", CHUNKED "1;a=\"\r\na\r\n0\r\n\r\n", CHUNKED " 1\r\na\r\n0\r\n\r\n",
        scratch_printf(CHUNKED "1;%s\r\na\r\n0\r\n\r\n", scratch_repeat("x", 20000)),
        scratch_printf(CHUNKED "0\r\n%s\r\n", scratch_repeat("X: 1\r\n", 4000))));
}

static void doubtful_request_lines_are_refused_and_closed(void **state)
{
    expect_refusals(SF_NAMES(
        "GET /\r\n\r\n", "GET / HTTP/2.0\r\nHost: a\r\n\r\n", "GET / RTSP/1.0\r\nHost: a\r\n\r\n",
        "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "CONNECT a:80 HTTP/1.1\r\nHost: a\r\n\r\n",
        GET("*") "\r\n", GET("ftp://a/") "\r\n", GET("http://user@a/") "\r\n", GET("/a#b") "\r\n",
        GET("/a\tb") "\r\n", GET("/") "X:\n\r\n"));
}

static void an_absolute_target_gives_its_path_and_query(void **state)
{
    const sf_test_response *response = http_raw(server->port, GET("HTTPS://b.test:1/x?y") "\r\n");
    sf_assert_header(response, "Path", "/x");
    sf_assert_header(response, "Query", "y");
    sf_assert_header(http_raw(server->port, GET("http://b.test?y") "\r\n"), "Path", "/");
    sf_assert_header(http_raw(server->port, "OPTIONS * HTTP/1.1\r\nHost: a\r\n\r\n"), "Path", "*");
}

static void an_offer_to_upgrade_is_ignored(void **state)
{
    int socket = echo_open(
        server,
        POST("/") "Connection: Upgrade\r\nUpgrade: h2c\r\n"
                  "Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n" GET("/next") "\r\n");
    assert_string_equal(http_read(socket)->body, "a");
    sf_assert_header(http_read(socket), "Path", "/next");
    close(socket);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_pipeline_is_answered_in_order_after_a_half_close),
        cmocka_unit_test(extensions_and_trailers_are_dropped_however_the_bytes_are_split),
        cmocka_unit_test(doubtful_chunks_are_refused_and_closed),
        cmocka_unit_test(doubtful_request_lines_are_refused_and_closed),
        cmocka_unit_test(an_absolute_target_gives_its_path_and_query),
        cmocka_unit_test(an_offer_to_upgrade_is_ignored),
    };
    return cmocka_run_group_tests(tests, start, stop);
}

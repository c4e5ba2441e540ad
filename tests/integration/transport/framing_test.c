/* test: on-events */
#include "support/echo.h"

static echo *server;

static int start(void **state)
{
    server = echo_start(8, 10 * PATIENCE_MS);
    return 0;
}

static int stop(void **state)
{
    sf_server_stop(server->server);
    return 0;
}

/* The request that is hidden behind each head must never be answered. */
static void expect_fault(sf_fault_code fault, const char *const *heads)
{
    for (; *heads; heads++) {
        int socket = echo_open(server, scratch_printf("%s" GET("/hidden") "\r\n", *heads));
        const sf_test_response *response = http_read(socket);
        const char *found = sf_test_header(response, "Fault");
        if (!found || *found != (char)('0' + fault))
            fail_msg("Expected fault %d for:\n%.300s\nbut got:\n%s", fault, *heads, response->head);
        sf_assert_header(response, "Connection", "close");
        assert_int_equal(http_read(socket)->status, 0);
        close(socket);
    }
}

static const char *with_fillers(size_t count)
{
    return scratch_printf(GET("/") "%s\r\n", scratch_repeat("X-Filler: 1\r\n", count));
}

static const char *head_of_size(size_t size)
{
    return scratch_printf(GET("/") "X: %s\r\n\r\n",
                          scratch_repeat("x", size - strlen(GET("/") "X: \r\n\r\n")));
}

static void a_head_may_have_63_headers_and_16_kib(void **state)
{
    sf_assert_header(http_raw(server->port, with_fillers(62)), "Headers", "63");
    sf_assert_status(http_raw(server->port, with_fillers(62)), 200);
    sf_assert_status(http_raw(server->port, head_of_size(16384)), 200);
    expect_fault(SF_FAULT_HEADER_FLOOD, SF_NAMES(with_fillers(63), with_fillers(70)));
    expect_fault(SF_FAULT_HEAD_TOO_LARGE, SF_NAMES(head_of_size(16385), head_of_size(40000)));
}

static void a_line_that_would_hide_later_headers_is_refused(void **state)
{
    for (const char *const *line =
             SF_NAMES(" folded", "\tfolded", ": no name", "\xc3\xa4: 1", "\rX: 1", "no colon",
                      "X : 1", "X: 1\nY: 2", "X: \x01", "Host: b");
         *line; line++)
        expect_fault(SF_FAULT_BAD_HEADER,
                     SF_NAMES(scratch_printf(POST("/") "%s\r\nContent-Length: 3\r\n\r\n", *line),
                              scratch_printf(POST("/") "%s\r\n\r\n", *line)));
}

static void a_tab_around_a_value_is_refused_by_civetweb_alone(void **state)
{
    sf_assert_status(http_raw(server->port, GET("/") "X:\t1\r\n\r\n"), on_events() ? 200 : 400);
}

static void a_head_that_is_not_http_reaches_the_responder_as_a_fault(void **state)
{
    expect_fault(SF_FAULT_BAD_HEADER,
                 SF_NAMES("hello\r\n\r\n", "GET / HTTP/3.0\r\n\r\n", "GET nowhere HTTP/1.1\r\n\r\n",
                          "GET / HTTP/1.1\nHost: a\n\n", "GET / HTTP/1.1\r\n Host: a\r\n\r\n"));
    expect_fault(on_events() ? SF_FAULT_BAD_FRAMING : SF_FAULT_BAD_HEADER,
                 SF_NAMES("POST / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n"));
}

static void a_host_that_is_more_than_a_host_is_refused(void **state)
{
    for (const char *const *host = SF_NAMES("a/b", "a\\b", "user@a", "a?b", "a#b"); *host; host++)
        expect_fault(SF_FAULT_BAD_HEADER,
                     SF_NAMES(scratch_printf("GET / HTTP/1.1\r\nHost: %s\r\n\r\n", *host)));
    sf_assert_status(http_raw(server->port, "GET / HTTP/1.1\r\nHost: [::1]:80\r\n\r\n"), 200);
}

static void only_http_1_0_may_lack_a_host(void **state)
{
    expect_fault(SF_FAULT_NO_HOST,
                 SF_NAMES("GET / HTTP/1.1\r\n\r\n", "GET / HTTP/1.1\r\nX: 1\r\n\r\n"));
    sf_assert_status(http_raw(server->port, "GET / HTTP/1.0\r\n\r\n"), 200);
}

static void a_body_of_doubtful_length_is_refused(void **state)
{
    for (const char *const *lines = SF_NAMES(
             "Content-Length: +3", "Content-Length: -3", "Content-Length: -0",
             "Content-Length: 3abc", "Content-Length: 3, 3", "Content-Length:",
             "Content-Length: 99999999999999999999", "Content-Length: 3\r\ncontent-length: 3",
             "Content-Length: 3\r\nTransfer-Encoding: chunked",
             "Transfer-Encoding: chunked\r\nContent-Length: 3", "Transfer-Encoding: identity",
             "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked");
         *lines; lines++)
        expect_fault(SF_FAULT_BAD_FRAMING,
                     SF_NAMES(scratch_printf(POST("/") "%s\r\n\r\n", *lines)));
    expect_fault(SF_FAULT_BAD_FRAMING,
                 SF_NAMES("POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n"));
}

static void case_spaces_and_empty_values_are_fine(void **state)
{
    const sf_test_response *response =
        http_raw(server->port, "\r\n" POST("/") "X:\r\nY: \xc3\xa4\r\ncontent-LENGTH:3  \r\n"
                                                "Z: \r\n\r\nabc");
    sf_assert_header(response, "Headers", "5");
    assert_string_equal(response->body, "abc");
}

static void the_path_and_query_arrive_as_they_were_sent(void **state)
{
    for (const char *const *path =
             SF_NAMES("/a%2Fb", "//a//b", "/a\\b", "/a./b", "/a/../b", "/a%00b");
         *path; path++) {
        const sf_test_response *response =
            http_get(server->port, scratch_printf("%s?q=%%26+?", *path), NULL);
        sf_assert_header(response, "Path", *path);
        sf_assert_header(response, "Query", "q=%26+?");
    }
    const char *absolute = scratch_printf("http://example.test:%d/a", server->port);
    sf_assert_header(http_get(server->port, absolute, NULL), "Path", "/a");
}

static void the_last_response_on_a_connection_says_so(void **state)
{
    for (const char *const *head = SF_NAMES(GET("/") "Connection: Close\r\n\r\n",
                                            "GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n",
                                            on_events() ? GET("/") "Connection: TE, close\r\n\r\n"
                                                        : GET("/") "Connection: TE\r\n\r\n");
         *head; head++) {
        int socket = echo_open(server, *head);
        const sf_test_response *response = http_read(socket);
        sf_assert_status(response, 200);
        sf_assert_header(response, "Connection", "close");
        assert_closes(socket);
    }
}

static void a_connection_that_does_not_say_close_takes_another_request(void **state)
{
    for (
        const char *const *text = SF_NAMES(
            GET("/") "Upgrade: websocket\r\n\r\n",
            GET("/") "Connection: keep-alive, Upgrade\r\nUpgrade: websocket\r\n\r\n",
            POST(
                "/") "Trailer: X\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\nX: 1\r\n\r\n");
        *text; text++) {
        int socket = echo_open(server, *text);
        if (!sf_test_header(http_read(socket), "Connection")) {
            assert_true(http_write(socket, GET("/next") "\r\n"));
            sf_assert_header(http_read(socket), "Path", "/next");
        }
        close(socket);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_head_may_have_63_headers_and_16_kib),
        cmocka_unit_test(a_line_that_would_hide_later_headers_is_refused),
        cmocka_unit_test(a_tab_around_a_value_is_refused_by_civetweb_alone),
        cmocka_unit_test(a_head_that_is_not_http_reaches_the_responder_as_a_fault),
        cmocka_unit_test(a_host_that_is_more_than_a_host_is_refused),
        cmocka_unit_test(only_http_1_0_may_lack_a_host),
        cmocka_unit_test(a_body_of_doubtful_length_is_refused),
        cmocka_unit_test(case_spaces_and_empty_values_are_fine),
        cmocka_unit_test(the_path_and_query_arrive_as_they_were_sent),
        cmocka_unit_test(the_last_response_on_a_connection_says_so),
        cmocka_unit_test(a_connection_that_does_not_say_close_takes_another_request),
    };
    return cmocka_run_group_tests(tests, start, stop);
}

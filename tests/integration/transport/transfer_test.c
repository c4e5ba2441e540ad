/* test: on-events */
#include "support/echo.h"

#include <sys/socket.h>

#define CHUNKED "Transfer-Encoding: chunked\r\n\r\n"
#define EXPECTING "Expect: 100-continue\r\nContent-Length: 3\r\n\r\n"

static echo *server;

static int start(void **state)
{
    server = echo_start(16, 10 * PATIENCE_MS);
    return 0;
}

static int stop(void **state)
{
    sf_server_stop(server->server);
    return 0;
}

static void requests_follow_each_other_on_one_connection(void **state)
{
    int socket = echo_open(server, POST("/") "Content-Length: 3\r\n\r\none");
    assert_true(http_write(socket, POST("/") CHUNKED "1\r\nt\r\n2\r\nwo\r\n0\r\n\r\n"));
    assert_true(http_write(socket, GET("/three") "Connection: Keep-Alive\r\n\r\n"));
    assert_string_equal(http_read(socket)->body, "one");
    assert_string_equal(http_read(socket)->body, "two");

    const sf_test_response *last = http_read(socket);
    sf_assert_header(last, "Path", "/three");
    sf_assert_header(last, "Connection", NULL);
    close(socket);
}

static void large_bodies_pass_whole_in_both_directions(void **state)
{
    const char *text = scratch_repeat("0123456789", 100000);
    assert_true(strcmp(http_post(server->port, "/", NULL, "%s", text)->body, text) == 0);
}

static void the_peer_is_the_sockets_address(void **state)
{
    int socket = http_connect_from("127.0.0.9", server->port);
    assert_true(http_write(socket, GET("/") "\r\n"));
    sf_assert_header(http_read(socket), "Peer", "127.0.0.9");
    close(socket);
}

static void a_body_that_ends_early_or_is_badly_chunked_is_broken(void **state)
{
    for (const char *const *text =
             SF_NAMES(POST("/") "Content-Length: 4\r\n\r\nabc", POST("/") CHUNKED "3\r\nabc\r\n",
                      POST("/") CHUNKED "x\r\n", POST("/") CHUNKED "1\r\nabc\r\n0\r\n\r\n",
                      POST("/") CHUNKED "ffffffffffffffff\r\nabc\r\n0\r\n\r\n");
         *text; text++) {
        int socket = echo_open(server, *text);
        shutdown(socket, SHUT_WR);
        const sf_test_response *response = http_read(socket);
        sf_assert_status(response, 400);
        sf_assert_header(response, "Connection", "close");
        assert_closes(socket);
    }
}

static void continue_is_sent_on_the_first_read(void **state)
{
    int socket = echo_open(server, POST("/") EXPECTING);
    sf_assert_status(http_read(socket), 100);
    assert_true(http_write(socket, "abc"));
    assert_string_equal(http_read(socket)->body, "abc");
    close(socket);
}

static void an_early_answer_never_asks_for_the_body(void **state)
{
    int socket = echo_open(server, POST("/unread") EXPECTING);
    const sf_test_response *response = http_read(socket);
    sf_assert_status(response, 200);
    sf_assert_header(response, "Connection", "close");
    assert_closes(socket);
}

static void a_small_unread_body_is_skipped_and_never_taken_for_a_request(void **state)
{
    const char *body = scratch_repeat(GET("/hidden") "\r\n", 1500);
    int socket = echo_open(server, scratch_printf(POST("/unread") "Content-Length: %zu\r\n\r\n%s",
                                                  strlen(body), body));
    sf_assert_header(http_read(socket), "Connection", NULL);
    assert_true(http_write(socket, GET("/next") "\r\n"));
    sf_assert_header(http_read(socket), "Path", "/next");
    close(socket);
}

static void a_large_unread_body_is_answered_first_and_not_waited_for(void **state)
{
    for (const char *const *head = SF_NAMES(POST("/unread") "Content-Length: 99999999999\r\n\r\n",
                                            POST("/unread") CHUNKED);
         *head; head++) {
        int socket = echo_open(server, *head);
        sf_assert_header(http_read(socket), "Connection", "close");
        assert_closes(socket);
    }
}

static void a_client_that_sends_all_before_it_reads_gets_the_early_answer(void **state)
{
    const char *megabyte = scratch_repeat("x", 1 << 20);
    int socket = echo_open(server, POST("/unread") "Content-Length: 104857600\r\n\r\n");
    for (int sent = 0; sent < 100; sent++)
        assert_true(http_write(socket, megabyte));
    sf_assert_status(http_read(socket), 200);
    assert_closes(socket);
}

static void an_endless_unread_body_is_cut_off(void **state)
{
    const char *megabyte = scratch_repeat("x", 1 << 20);
    int socket = echo_open(server, POST("/unread") "Content-Length: 99999999999\r\n\r\n");
    for (int sent = 0; http_write(socket, megabyte); sent++)
        assert_in_range(sent, 0, 100);
    close(socket);
}

static void running_out_of_memory_gives_a_500_and_closes(void **state)
{
    int socket = echo_open(server, GET("/out-of-memory") "\r\n");
    sf_assert_status(http_read(socket), 500);
    assert_closes(socket);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_follow_each_other_on_one_connection),
        cmocka_unit_test(large_bodies_pass_whole_in_both_directions),
        cmocka_unit_test(the_peer_is_the_sockets_address),
        cmocka_unit_test(a_body_that_ends_early_or_is_badly_chunked_is_broken),
        cmocka_unit_test(continue_is_sent_on_the_first_read),
        cmocka_unit_test(an_early_answer_never_asks_for_the_body),
        cmocka_unit_test(a_small_unread_body_is_skipped_and_never_taken_for_a_request),
        cmocka_unit_test(a_large_unread_body_is_answered_first_and_not_waited_for),
        cmocka_unit_test(a_client_that_sends_all_before_it_reads_gets_the_early_answer),
        cmocka_unit_test(an_endless_unread_body_is_cut_off),
        cmocka_unit_test(running_out_of_memory_gives_a_500_and_closes),
    };
    return cmocka_run_group_tests(tests, start, stop);
}

/* How workers, connections and memory are shared out. */
/* test: tsan needs-events */
#include "support/echo.h"

#include <netinet/in.h>
#include <poll.h>
#include <stdlib.h>

enum { NEVER_MS = 10 * PATIENCE_MS };

static sf_server_tally tally;

static echo *start(sf_server_options options)
{
    tally = (sf_server_tally){ 0 };
    options.transport = SF_TRANSPORT_EVENTS;
    options.tally = &tally;
    options.timeout_ms = options.timeout_ms ? options.timeout_ms : NEVER_MS;
    return echo_start_with(options);
}

static void await_count(_Atomic int64_t *count, int64_t least)
{
    for (int waited = 0; *count < least;)
        assert_true(keep_waiting(&waited));
}

static void close_all(const int *sockets, size_t count)
{
    for (size_t i = 0; i < count; i++)
        close(sockets[i]);
}

static bool admit_and_want_body(void *context, sf_exchange *exchange)
{
    echo_admit(context, exchange);
    return exchange->in.body_size;
}

static bool keep_in_arena(sf_exchange *exchange, const char *data, ssize_t count)
{
    return count > 0 && sf_arena_copy(exchange->arena, data, (size_t)count);
}

static const sf_responder feeding = { .admit = admit_and_want_body, .feed = keep_in_arena };

static void clients_that_wait_hold_no_worker(void **state)
{
    echo *server = start((sf_server_options){ .threads = 1, .responder = feeding });
    int sockets[] = {
        http_connect(server->port),
        echo_open(server, GET("/") "X: "),
        echo_open(server, POST("/") "Content-Length: 9\r\n\r\nabc"),
        echo_open(server, GET("/huge") "\r\n"),
    };
    echo_await_begun(server, 1);
    sf_assert_status(http_get(server->port, "/", NULL), 200);
    assert_int_equal(server->begun, 2);
    close_all(sockets, sizeof sockets / sizeof *sockets);
    sf_server_stop(server->server);
}

static bool read_while_admitting(void *context, sf_exchange *exchange)
{
    char byte;
    echo_admit(context, exchange);
    ((echo *)context)->begun++;
    exchange->in.read(exchange->in.transport, &byte, 1);
    return false;
}

static void an_app_that_reads_while_it_admits_waits_for_one_small_body_only(void **state)
{
    echo *server =
        start((sf_server_options){ .threads = 1, .responder.admit = read_while_admitting });
    int first = echo_open(server, POST("/") "Content-Length: 3\r\n\r\n");
    sf_assert_status(http_read(first), 408); /* it had the last worker */

    int second = echo_open(server, POST("/") "Content-Length: 3\r\n\r\n");
    sf_assert_status(http_get(server->port, "/", NULL), 200);
    assert_int_equal(server->begun, 4);
    assert_true(http_write(second, "abc"));
    assert_string_equal(http_read(second)->body, "bc");
    close_all((int[]){ first, second }, 2);
    sf_server_stop(server->server);
}

static void a_route_that_blocks_leaves_workers_for_the_others(void **state)
{
    enum { THREADS = 8, HELD = 5 * THREADS };
    echo *server = start((sf_server_options){ .threads = THREADS });
    int held[HELD];
    for (int i = 0; i < HELD; i++)
        held[i] = echo_open(server, GET("/held") "\r\n");
    echo_await_begun(server, THREADS * 3 / 4);
    sf_assert_status(http_get(server->port, "/", NULL), 200);
    assert_int_equal(server->begun, THREADS * 3 / 4 + 1);

    server->released = true;
    for (int i = 0; i < HELD; i++)
        sf_assert_status(http_read(held[i]), 200);
    assert_in_range(tally.workers, THREADS * 3 / 4, THREADS);
    close_all(held, HELD);
    sf_server_stop(server->server);
}

static void a_request_that_never_gets_its_turn_is_turned_away(void **state)
{
    echo *server = start((sf_server_options){ .threads = 2, .timeout_ms = 1000 });
    int held = echo_open(server, GET("/held") "\r\n");
    echo_await_begun(server, 1);
    sf_assert_status(http_get(server->port, "/held", NULL), 503);
    server->released = true;
    sf_assert_status(http_read(held), 200);
    close(held);
    sf_server_stop(server->server);
}

static void a_full_server_drops_from_the_client_that_holds_the_most(void **state)
{
    enum { CAP = 10, GREEDY = 50 };
    echo *server = start((sf_server_options){ .threads = 4, .max_connections = CAP });
    int modest[] = { http_connect_from("127.0.0.2", server->port),
                     http_connect_from("127.0.0.2", server->port), -1 };
    int greedy[GREEDY];
    for (int i = 0; i < GREEDY; i++)
        greedy[i] = http_connect_from("127.0.0.3", server->port);
    modest[2] = http_connect_from("127.0.0.4", server->port);

    for (int i = 0; i < 3; i++) {
        assert_true(http_write(modest[i], GET("/") "\r\n"));
        sf_assert_status(http_read(modest[i]), 200);
    }
    assert_int_equal(tally.dropped, GREEDY + 3 - CAP);
    for (int i = 0; i < GREEDY + 3 - CAP; i++)
        assert_true(http_await_close(greedy[i]));
    assert_int_equal(poll(&(struct pollfd){ greedy[GREEDY - 1], POLLIN, 0 }, 1, 0), 0);
    close_all(modest, 3);
    close_all(greedy, GREEDY);
    sf_server_stop(server->server);
}

static void buffered_bytes_are_taken_from_the_client_that_holds_the_most(void **state)
{
    enum { CAP = 1 << 20, GREEDY = 20 };
    sf_budget budget = { .limit[SF_MEMORY] = CAP };
    echo *server =
        start((sf_server_options){ .threads = 4, .budget = &budget, .responder = feeding });
    int modest = http_connect_from("127.0.0.2", server->port), greedy[GREEDY];
    assert_true(http_write(modest, GET("/") "X: "));
    const char *most =
        scratch_printf(POST("/") "Content-Length: 999999\r\n\r\n%s", scratch_repeat("x", 100000));
    for (int i = 0; i < GREEDY; i++)
        greedy[i] = echo_open(server, most);
    await_count(&tally.dropped, GREEDY - CAP / 100000);
    assert_in_range(tally.buffered, 0, CAP);

    assert_true(http_write(modest, "1\r\n\r\n"));
    sf_assert_status(http_read(modest), 200);
    close(modest);
    close_all(greedy, GREEDY);
    sf_server_stop(server->server);
    assert_int_equal(tally.buffered, 0);
    assert_int_equal(budget.held[SF_MEMORY], 0);
    assert_int_equal(tally.open, 0);
}

static void a_passed_socket_serves_one_start_after_another(void **state)
{
    enum { PASSED = 3 };
    int before = dup(PASSED), listener = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = { .sin_family = AF_INET,
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(listener, SOMAXCONN), 0);
    assert_int_equal(dup2(listener, PASSED), PASSED);
    for (int i = 0; i < 2; i++) {
        echo *server = start((sf_server_options){ .threads = 2, .passed = 1 });
        sf_assert_status(http_get(server->port, "/", NULL), 200);
        sf_server_stop(server->server);
    }
    close(listener);
    dup2(before, PASSED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clients_that_wait_hold_no_worker),
        cmocka_unit_test(an_app_that_reads_while_it_admits_waits_for_one_small_body_only),
        cmocka_unit_test(a_route_that_blocks_leaves_workers_for_the_others),
        cmocka_unit_test(a_request_that_never_gets_its_turn_is_turned_away),
        cmocka_unit_test(a_full_server_drops_from_the_client_that_holds_the_most),
        cmocka_unit_test(buffered_bytes_are_taken_from_the_client_that_holds_the_most),
        cmocka_unit_test(a_passed_socket_serves_one_start_after_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

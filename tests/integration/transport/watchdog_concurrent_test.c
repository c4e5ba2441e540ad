/* test: tsan on-events */
#include "support/echo.h"

#include "base/clock.h"

#include <poll.h>
#include <pthread.h>

enum {
    SHORT_MS = 300,
    BACKSTOP_MS =
        5000, /* CivetWeb's own timeouts come this much later, and must not be the cause */
    NEVER_MS = 10 * PATIENCE_MS,
    THREADS = 4,
    CLIENTS = 4 * THREADS
};

static void assert_met_deadline(int64_t since_ms)
{
    assert_in_range(sf_clock_monotonic(NULL) - since_ms, SHORT_MS, BACKSTOP_MS);
}

static void drip_until_answered(int socket)
{
    struct pollfd answer = { .fd = socket, .events = POLLIN };
    for (int drops = 0; poll(&answer, 1, 20) == 0 && http_write(socket, "x"); drops++)
        assert_in_range(drops, 0, 1000);
}

static void silent_dripping_and_idle_clients_lose_their_connection(void **state)
{
    echo *server = echo_start(16, SHORT_MS);
    int64_t since = sf_clock_monotonic(NULL);
    int silent = http_connect(server->port);
    int idle = echo_open(server, GET("/") "\r\n");
    int dripping = echo_open(server, GET("/") "X: ");

    sf_assert_header(http_read(idle), "Connection", NULL);
    drip_until_answered(dripping);
    assert_met_deadline(since);
    assert_closes(dripping);
    assert_closes(silent);
    assert_closes(idle);
    assert_met_deadline(since);
    assert_int_equal(server->begun, 1);
    sf_server_stop(server->server);
}

static void a_dripping_body_times_out(void **state)
{
    echo *server = echo_start(1, SHORT_MS);
    for (const char *const *head = SF_NAMES(POST("/") "Content-Length: 99999\r\n\r\n",
                                            POST("/") "Transfer-Encoding: chunked\r\n\r\nffff\r\n");
         *head; head++) {
        int64_t since = sf_clock_monotonic(NULL);
        int socket = echo_open(server, *head);
        drip_until_answered(socket);
        sf_assert_status(http_read(socket), 408);
        assert_met_deadline(since);
        assert_closes(socket);
    }
    sf_server_stop(server->server);
}

static void a_client_that_does_not_read_frees_its_worker(void **state)
{
    echo *server = echo_start(1, SHORT_MS);
    int deaf = echo_open(server, GET("/huge") "\r\n");
    assert_int_equal(poll(&(struct pollfd){ .fd = deaf, .events = POLLIN }, 1, PATIENCE_MS), 1);

    int64_t since = sf_clock_monotonic(NULL);
    sf_assert_status(http_get(server->port, "/", NULL), 200);
    assert_in_range(sf_clock_monotonic(NULL) - since, 0, BACKSTOP_MS);
    for (int waited = 0; server->finished < 2;)
        assert_true(keep_waiting(&waited));
    assert_int_equal(http_read(deaf)->status, 0);
    close(deaf);
    sf_server_stop(server->server);
}

static void a_slow_handler_has_no_deadline(void **state)
{
    echo *server = echo_start(4, SHORT_MS);
    int held = echo_open(server, POST("/held") "Content-Length: 3\r\n\r\n");
    echo_await_begun(server, 1);
    assert_closes(http_connect(server->port));

    assert_true(http_write(held, "abc"));
    server->released = true;
    const sf_test_response *response = http_read(held);
    assert_string_equal(response->body, "abc");
    sf_assert_header(response, "Connection", NULL);
    close(held);
    sf_server_stop(server->server);
}

static void idle_connections_never_take_every_worker(void **state)
{
    echo *server = echo_start(THREADS, NEVER_MS);
    int sockets[CLIENTS], kept = 0;
    for (int i = 0; i < CLIENTS; i++) {
        sockets[i] = echo_open(server, GET("/") "\r\n");
        const sf_test_response *response = http_read(sockets[i]);
        sf_assert_status(response, 200);
        kept += !sf_test_header(response, "Connection");
    }
    assert_in_range(kept, on_events() ? CLIENTS : 1, on_events() ? CLIENTS : CLIENTS - 1);
    sf_server_stop(server->server);
    for (int i = 0; i < CLIENTS; i++)
        assert_closes(sockets[i]);
}

static void silent_connections_give_way_when_every_worker_is_taken(void **state)
{
    echo *server = echo_start(THREADS, NEVER_MS);
    int sockets[THREADS];
    for (int i = 0; i < THREADS; i++)
        sockets[i] = http_connect(server->port);
    sf_assert_status(http_get(server->port, "/", NULL), 200);
    for (int i = 0; i < THREADS; i++)
        close(sockets[i]);
    sf_server_stop(server->server);
}

typedef struct crowd {
    echo *server;
    atomic_int satisfied;
    atomic_int failed;
} crowd;

/* Keeps its connection busy for as long as it may, until every client has had its share. */
static void *stay_busy(void *argument)
{
    crowd *all = argument;
    int socket = -1;
    for (int served = 1; all->satisfied < CLIENTS && !all->failed; served++) {
        socket = socket < 0 ? http_connect(all->server->port) : socket;
        http_write(socket, GET("/") "\r\n");
        const sf_test_response *response = http_read(socket);
        all->failed += response->status != 200 || served > 20000;
        all->satisfied += served == 20;
        if (sf_test_header(response, "Connection")) {
            close(socket);
            socket = -1;
        }
    }
    if (socket >= 0)
        close(socket);
    return NULL;
}

static void busy_connections_take_turns(void **state)
{
    crowd all = { .server = echo_start(THREADS, NEVER_MS) };
    pthread_t clients[CLIENTS];
    for (int i = 0; i < CLIENTS; i++)
        assert_int_equal(pthread_create(&clients[i], NULL, stay_busy, &all), 0);
    for (int i = 0; i < CLIENTS; i++)
        pthread_join(clients[i], NULL);
    assert_int_equal(all.failed, 0);
    sf_server_stop(all.server->server);
}

static void *stop(void *server)
{
    sf_server_stop(server);
    return NULL;
}

static void stopping_refuses_newcomers_and_finishes_what_has_begun(void **state)
{
    echo *server = echo_start(16, NEVER_MS);
    int idle = echo_open(server, GET("/") "\r\n");
    sf_assert_status(http_read(idle), 200);
    int held = echo_open(server, GET("/held") "\r\n");
    int uploading = echo_open(server, POST("/") "Content-Length: 6\r\n\r\nabc");
    echo_await_begun(server, 3);

    pthread_t stopper;
    assert_int_equal(pthread_create(&stopper, NULL, stop, server->server), 0);
    assert_closes(idle);
    assert_int_equal(http_connect(server->port), -1);

    assert_true(http_write(uploading, "def"));
    assert_string_equal(http_read(uploading)->body, "abcdef");
    server->released = true;
    sf_assert_header(http_read(held), "Connection", "close");
    pthread_join(stopper, NULL);
    assert_closes(held);
    assert_closes(uploading);
}

static void refused_bodies_keep_an_eighth_of_the_workers(void **state)
{
    if (on_events())
        skip(); /* there a refused body holds no worker */
    echo *server = echo_start(16, NEVER_MS);
    struct pollfd clients[6];
    for (size_t i = 0; i < SF_COUNT(clients); i++) {
        int socket = echo_open(server, POST("/unread") "Content-Length: 99999999\r\n\r\n");
        assert_true(http_write(socket, scratch_repeat("x", 32 * 1024)));
        sf_assert_status(http_read(socket), 200);
        clients[i] = (struct pollfd){ .fd = socket, .events = POLLIN };
    }
    for (size_t open = SF_COUNT(clients); open > 2; open--) {
        assert_true(poll(clients, open, PATIENCE_MS) > 0);
        struct pollfd *ended = clients;
        while (!ended->revents)
            ended++;
        assert_closes(ended->fd);
        *ended = clients[open - 1];
    }
    assert_int_equal(poll(clients, 2, 0), 0);
    close(clients[0].fd);
    close(clients[1].fd);
    sf_server_stop(server->server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(silent_dripping_and_idle_clients_lose_their_connection),
        cmocka_unit_test(a_dripping_body_times_out),
        cmocka_unit_test(a_client_that_does_not_read_frees_its_worker),
        cmocka_unit_test(a_slow_handler_has_no_deadline),
        cmocka_unit_test(idle_connections_never_take_every_worker),
        cmocka_unit_test(silent_connections_give_way_when_every_worker_is_taken),
        cmocka_unit_test(refused_bodies_keep_an_eighth_of_the_workers),
        cmocka_unit_test(busy_connections_take_turns),
        cmocka_unit_test(stopping_refuses_newcomers_and_finishes_what_has_begun),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

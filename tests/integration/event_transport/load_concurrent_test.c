/* The sample under load while it stops, restarts, runs out of descriptors or loses its database. */
/* test: tsan needs-events */
#include "support/support.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <sys/resource.h>

#define EVENTS "SF_TRANSPORT=events", "RATE_LIMIT_PING_POINTS=100000000", "SF_LOG_LEVEL=warn"

enum { CLIENTS = 6 };

static const char program[] = SAMPLE_APP;

typedef struct crowd {
    int port;
    atomic_bool done;
    atomic_int served, refused, lost, wrong;
    pthread_t threads[CLIENTS];
} crowd;

/* Sends a few requests on each connection. Only one that was kept may close with no answer. */
static void *keep_asking(void *argument)
{
    crowd *self = argument;
    while (!self->done) {
        int socket = http_connect(self->port);
        self->refused += socket < 0;
        for (int i = 0; i < 3 && socket >= 0; i++) {
            http_write(socket, "GET /api/ping HTTP/1.1\r\nHost: a\r\n\r\n");
            const sf_test_response *response = http_read(socket);
            self->served += response->status == 200;
            self->lost += !response->status && i == 0;
            self->wrong += response->status && response->status != 200;
            if (response->status != 200 || sf_test_header(response, "Connection"))
                break;
        }
        if (socket >= 0)
            close(socket);
        usleep(1000);
    }
    return NULL;
}

static void await_more_served(crowd *self)
{
    for (int waited = 0, goal = self->served + 200; self->served < goal;)
        assert_true(keep_waiting(&waited));
}

static crowd *gather(int port)
{
    crowd *self = sf_arena_alloc(scratch_arena(), sizeof *self);
    self->port = port;
    for (int i = 0; i < CLIENTS; i++)
        assert_int_equal(pthread_create(&self->threads[i], NULL, keep_asking, self), 0);
    await_more_served(self);
    return self;
}

static void disperse(crowd *self)
{
    self->done = true;
    for (int i = 0; i < CLIENTS; i++)
        pthread_join(self->threads[i], NULL);
    assert_int_equal(self->wrong, 0);
}

static void sigterm_under_load_ends_in_good_order(void **state)
{
    test_server *server = server_start(NULL, SF_NAMES(EVENTS, "SF_SETUP_CODE=not-in-the-log"));
    int begun = http_connect(server->port);
    assert_true(http_write(begun, "POST /api/reset HTTP/1.1\r\nHost: a\r\nContent-Length: 21\r\n"
                                  "Content-Type: application/x-www-form-urlencoded\r\n\r\nemail="));
    crowd *clients = gather(server->port);
    kill(server->process->pid, SIGTERM);
    for (int waited = 0; !clients->refused;)
        assert_true(keep_waiting(&waited));
    http_write(begun, ADA);
    int status = http_read(begun)->status;
    close(begun);
    disperse(clients);
    assert_int_equal(status, 200);
    assert_exit(server->process, 0);
    assert_string_equal(server_log(server), "");
    /* The system resets a connection that it completes just as the port closes. */
    assert_in_range(clients->lost, 0, CLIENTS);
}

static test_server *start_on(int listener, const char *data_dir)
{
    const char *script = scratch_printf("LISTEN_PID=$$ LISTEN_FDS=1 exec \"$0\" 3<&%d", listener);
    test_server *server = server_launch(data_dir, SF_NAMES("SF_TRANSPORT=auto", EVENTS),
                                        SF_NAMES("bash", "-c", script, program));
    server_await(server);
    return server;
}

static void a_restart_on_a_passed_socket_loses_no_request(void **state)
{
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = { .sin_family = AF_INET,
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(listener, SOMAXCONN), 0);

    test_server *server = start_on(listener, NULL);
    crowd *clients = gather(server->port);
    for (int i = 0; i < 2; i++) {
        server_stop(server);
        server = start_on(listener, server->data_dir);
        await_more_served(clients);
    }
    disperse(clients);
    server_stop(server);
    close(listener);
    assert_int_equal(clients->refused, 0);
    assert_int_equal(clients->lost, 0);
}

static void a_newcomer_is_served_when_descriptors_run_short(void **state)
{
    test_server *server =
        server_launch(NULL, SF_NAMES(EVENTS, "SF_METRICS_TOKEN=metrics", "SF_REQUEST_TIMEOUT=1h"),
                      SF_NAMES("sh", "-c", "ulimit -n 160; exec \"$0\"", program));
    server_await(server);
    assert_has(server_log(server), "so there are 60 connections at most");
    int silent[200];
    for (size_t i = 0; i < COUNT(silent); i++) {
        /* Half way, the limit falls below what the server has reckoned with. */
        if (i == COUNT(silent) / 2) {
            assert_int_equal(server_metric(server, "sf_connections_dropped_total"), i + 1 - 60);
            assert_int_equal(
                prlimit(server->process->pid, RLIMIT_NOFILE, &(struct rlimit){ 50, 50 }, NULL), 0);
        }
        silent[i] = http_connect_from("127.0.0.2", server->port);
    }
    sf_assert_status(http_get(server->port, "/healthz", NULL), 200);
    assert_has(server_log(server), "out of connections (SF_MAX_CONNECTIONS)");
    for (size_t i = 0; i < COUNT(silent); i++)
        close(silent[i]);
    server_stop(server);
}

static void a_frozen_database_leaves_health_and_refusals_answering(void **state)
{
    test_server *server =
        server_start_with_ada(SF_NAMES(EVENTS, "SF_THREADS=8", "SF_DATABASE_TIMEOUT=1h",
                                       "SF_REQUEST_TIMEOUT=1h", "RATE_LIMIT_REPORTS_POINTS=1"));
    const char *ada = server_sign_in(server, ADA, PASSWORD);
    sqlite3 *db;
    sqlite3_open(scratch_printf("%s/app.db", server->data_dir), &db);
    sqlite3_busy_timeout(db, PATIENCE_MS);
    assert_int_equal(sqlite3_exec(db, "BEGIN IMMEDIATE", NULL, NULL, NULL), SQLITE_OK);

    /* With three routes that write, every worker would be taken. */
    enum { ADD, DELETE, RESET };
    const sf_test_request writes[] = {
        { .method = "POST", .path = "/api/notes", .body = "title=A", .headers = SF_NAMES(ada) },
        { .method = "DELETE", .path = "/api/notes/999", .headers = SF_NAMES(ada) },
        { .method = "POST", .path = "/api/reset", .body = "email=" ADA },
    };
    struct pollfd blocked[40];
    for (size_t i = 0; i < COUNT(blocked); i++) {
        blocked[i] = (struct pollfd){ .fd = http_connect(server->port), .events = POLLIN };
        assert_true(http_write_request(blocked[i].fd, &writes[i % COUNT(writes)]));
    }
    for (int i = 0; i < 5; i++) {
        sf_assert_status(http_get(server->port, "/healthz", NULL), 200);
        sf_assert_status(http_get(server->port, "/api/reports", NULL), i ? 429 : 200);
        sf_assert_status(http_get(server->port, "/api/me", NULL), 401);
    }
    /* No note is stored or deleted meanwhile, and none of those requests is turned away. */
    assert_return_code(poll(blocked, COUNT(blocked), 0), errno);
    for (size_t i = 0; i < COUNT(blocked); i++)
        if (i % COUNT(writes) != RESET)
            assert_int_equal(blocked[i].revents, 0);
    sqlite3_close(db);

    int resets = 0;
    for (size_t i = 0; i < COUNT(blocked); i++) {
        const sf_test_response *response = http_read(blocked[i].fd);
        size_t kind = i % COUNT(writes);
        if (kind == RESET && response->status == 200)
            resets++;
        else
            sf_assert_status(response, kind == ADD ? 201 : kind == DELETE ? 404 : 429);
        close(blocked[i].fd);
    }
    assert_int_equal(resets, 3);
    server_stop(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sigterm_under_load_ends_in_good_order),
        cmocka_unit_test(a_restart_on_a_passed_socket_loses_no_request),
        cmocka_unit_test(a_newcomer_is_served_when_descriptors_run_short),
        cmocka_unit_test(a_frozen_database_leaves_health_and_refusals_answering),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

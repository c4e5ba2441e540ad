/* The app behind the shipped nginx site, and behind HAProxy. */
/* test: on-events */
#include "support/nginx.h"
#include "support/support.h"

#include <openssl/ssl.h>
#include <sys/resource.h>

enum { SLOW_CLIENTS = 1000 };

static test_server *server;
static const char *folder, *certificate;
static int proxy_port;

static test_process *start_nginx(void)
{
    test_nginx nginx = nginx_start(server->port, "");
    folder = nginx.folder;
    certificate = nginx.certificate;
    proxy_port = nginx.port;
    return nginx.process;
}

/* The response through nginx, from an IPv6 client. `headers` are lines of text. */
static const char *fetch(const char *path, const char *headers, const char *body)
{
    return process_output(process_run(
        SF_NAMES(require_program("curl"), "-si", "--noproxy", "*", "--max-time", "20", "--cacert",
                 certificate, "-H", "@-", scratch_printf("https://[::1]:%d%s", proxy_port, path),
                 body ? "-d" : NULL, body),
        NULL, headers));
}

static void close_tls(void *connection)
{
    close(SSL_get_fd(connection));
    SSL_free(connection);
}

static void open_slow_clients(sf_arena *arena)
{
    static const char *const beginnings[] = {
        "P",
        "POST /api/login HTTP/1.1\r\nHost: a\r\nX-Slow: ",
        "POST /api/login HTTP/1.1\r\nHost: a\r\nContent-Length: 100\r\n\r\nemail=",
    };
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    /* All but the first resume its session, which TLS 1.2 does with no costly key exchange. */
    SSL_CTX_set_max_proto_version(context, TLS1_2_VERSION);
    SSL_SESSION *session = NULL;
    for (size_t i = 0; i < SLOW_CLIENTS; i++) {
        const char *text = beginnings[i % COUNT(beginnings)];
        SSL *connection = sf_arena_defer(arena, close_tls, SSL_new(context));
        SSL_set_fd(connection, http_connect(proxy_port));
        SSL_set_session(connection, session);
        assert_int_equal(SSL_connect(connection), 1);
        session = SSL_get_session(connection);
        assert_int_equal(SSL_write(connection, text, (int)strlen(text)), strlen(text));
    }
    SSL_CTX_free(context);
}

static void a_thousand_slow_clients_of_nginx_hold_no_worker(void **state)
{
    if (on_events())
        skip(); /* there no slow client holds a worker, with or without nginx */
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max < 8192 ? files.rlim_max : 8192;
    setrlimit(RLIMIT_NOFILE, &files);

    /* One slow body that got through would take the only worker for an hour. */
    server = server_start_with_ada(
        SF_NAMES("RATE_LIMIT_TRUST_PROXY=127.0.0.1", "SF_THREADS=1", "SF_REQUEST_TIMEOUT=1h"));
    test_process *nginx = start_nginx();
    sf_arena *clients = sf_arena_new();
    open_slow_clients(clients);
    assert_has(fetch("/api/login", "", RIGHT_LOGIN), "\"token\":");
    process_await(server->process, "path=/api/login");
    assert_int_equal(count_of(server_log(server), "path=/api/login"), 1);
    sf_arena_free(clients);
    process_stop(nginx, SIGTERM);
    server_stop(server);
}

static void through_nginx_no_header_changes_the_client_and_no_query_is_logged(void **state)
{
    server = server_start(NULL, SF_NAMES("RATE_LIMIT_TRUST_PROXY=127.0.0.1"));
    test_process *nginx = start_nginx();
    const char *forged =
        "X-Forwarded-For: 203.0.113.7\nx-forwarded-for: 127.0.0.1\nX-Real-IP: 203.0.113.8\n";
    assert_has(fetch("/api/reports?token=hunter2", forged, NULL), "\"client\":\"::/64\"");
    assert_has(fetch("/api/reports",
                     scratch_printf("%s%s", forged, scratch_repeat("X-Filler: 1\n", 70)), NULL),
               "HTTP/2 431");
    assert_has(
        fetch("/api/login", scratch_printf("Origin: https://[::1]:%d\n", proxy_port), WRONG_LOGIN),
        "HTTP/2 401");

    server_stop(server);
    assert_has(fetch("/reset/confirm?token=hunter2", "", NULL), "HTTP/2 502");
    process_stop(nginx, SIGQUIT);
    const char *logs =
        scratch_printf("%s%s", scratch_read(scratch_printf("%s/steadfast.log", folder)),
                       scratch_read(scratch_printf("%s/steadfast-errors.log", folder)));
    assert_has(logs, "\"GET /reset/confirm\" 502");
    assert_null(strstr(logs, "hunter2"));
}

static void through_nginx_an_event_arrives_while_its_stream_is_open(void **state)
{
    server = server_start_with_ada(SF_NAMES("RATE_LIMIT_TRUST_PROXY=127.0.0.1"));
    test_process *nginx = start_nginx();
    const char *bearer = server_sign_in(server, ADA, PASSWORD);
    test_process *reader = process_start(
        SF_NAMES(require_program("curl"), "-siN", "--noproxy", "*", "--cacert", certificate, "-H",
                 bearer, scratch_printf("https://[::1]:%d/api/events", proxy_port)),
        NULL, NULL);
    process_await(reader, "text/event-stream");
    assert_has(fetch("/api/notes", bearer, "title=Live"), "HTTP/2 201");
    process_await(reader, "data: {\"id\":1,\"title\":\"Live\"");
    server_stop(server);
    assert_exit(reader, 0);
    process_stop(nginx, SIGTERM);
}

static void through_nginx_a_large_file_goes_up_and_down(void **state)
{
    server = server_start_with_ada(SF_NAMES("RATE_LIMIT_TRUST_PROXY=127.0.0.1"));
    test_process *nginx = start_nginx();
    const char *bearer = server_sign_in(server, ADA, PASSWORD);
    const char *content = scratch_repeat("0123456789", 500000);
    test_process *upload = process_run(
        SF_NAMES(require_program("curl"), "-si", "--noproxy", "*", "--cacert", certificate, "-H",
                 bearer, "-T", scratch_write(scratch_folder(), "large", content),
                 scratch_printf("https://[::1]:%d/api/files/large", proxy_port)),
        NULL, NULL);
    assert_has(process_output(upload), "HTTP/2 201");
    assert_string_equal(strstr(fetch("/api/files/large", bearer, NULL), "\r\n\r\n") + 4, content);
    process_stop(nginx, SIGTERM);
    server_stop(server);
}

static void through_haproxy_no_header_changes_the_client(void **state)
{
    server = server_start(
        NULL, SF_NAMES("RATE_LIMIT_TRUST_PROXY_DEPTH=1", "RATE_LIMIT_REPORTS_POINTS=1000"));
    proxy_port = scratch_port();
    const char *settings = scratch_printf(
        "listen app\n mode http\n option forwardfor\n timeout client 60s\n timeout server 60s\n timeout connect 60s\n"
        " bind 127.0.0.1:%d\n server app 127.0.0.1:%d\n",
        proxy_port, server->port);
    test_process *haproxy =
        process_start(SF_NAMES(require_program("haproxy"), "-db", "-n", "100", "-f",
                               scratch_write(scratch_folder(), "haproxy.cfg", settings)),
                      NULL, NULL);
    process_await_port(haproxy, proxy_port);

    const char *paddings[80] = { " folded\r\n",
                                 ": nameless\r\n",
                                 "\xc3\xa9: 1\r\n",
                                 "X-Tab: a\tb\r\n",
                                 "X-Space : 1\r\n",
                                 "X-Empty:\r\n",
                                 "X-Byte: \xff\r\n",
                                 "Connection: X-Forwarded-For\r\n",
                                 scratch_printf("X-Long: %s\r\n", scratch_repeat("x", 14000)) };
    for (size_t i = 9; i < COUNT(paddings); i++)
        paddings[i] = scratch_repeat("X-Filler: 1\r\n", i - 9);
    int served = 0;
    for (size_t i = 0; i < COUNT(paddings); i++) {
        int socket = http_connect_from("127.0.0.9", proxy_port);
        http_write(
            socket,
            scratch_printf(
                "GET /api/reports HTTP/1.1\r\nHost: a\r\nX-Forwarded-For: 203.0.113.7\r\n%s\r\n",
                paddings[i]));
        const sf_test_response *response = http_read(socket);
        close(socket);
        if (response->status != 400 && response->status != 431)
            sf_assert_json(response, "client", "127.0.0.9");
        served += response->status == 200;
    }
    assert_in_range(served, 60, 75);
    process_stop(haproxy, SIGTERM);
    server_stop(server);
}

static void assert_client(const char *header, const char *client)
{
    sf_assert_json(http_get(server->port, "/api/reports", SF_NAMES(header)), "client", client);
}

static void a_header_counts_only_when_named_and_an_ignored_one_is_logged(void **state)
{
    server = server_start(NULL, SF_NAMES("RATE_LIMIT_TRUST_PROXY=127.0.0.1"));
    assert_client("Forwarded: for=203.0.113.7", "127.0.0.1");
    process_await(server->process, "RATE_LIMIT_TRUST_PROXY_HEADER=Forwarded");
    server_stop(server);

    server = server_start(NULL, SF_NAMES("RATE_LIMIT_TRUST_PROXY=10.0.0.1"));
    assert_client("X-Forwarded-For: 203.0.113.7", "127.0.0.1");
    assert_client("X-Forwarded-For: 203.0.113.8", "127.0.0.1");
    server_stop(server);
    assert_int_equal(count_of(server_log(server), "from 127.0.0.1 came with X-Forwarded-For"), 1);
    assert_has(server_log(server), "add its address to RATE_LIMIT_TRUST_PROXY");

    server = server_start(NULL, SF_NAMES("RATE_LIMIT_TRUST_PROXY=127.0.0.1",
                                         "RATE_LIMIT_TRUST_PROXY_HEADER=X-Real-IP"));
    assert_client("x-real-ip: 203.0.113.7", "203.0.113.7");
    assert_client("X-Forwarded-For: 203.0.113.7", "127.0.0.1");
    server_stop(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thousand_slow_clients_of_nginx_hold_no_worker),
        cmocka_unit_test(through_nginx_no_header_changes_the_client_and_no_query_is_logged),
        cmocka_unit_test(through_nginx_an_event_arrives_while_its_stream_is_open),
        cmocka_unit_test(through_nginx_a_large_file_goes_up_and_down),
        cmocka_unit_test(through_haproxy_no_header_changes_the_client),
        cmocka_unit_test(a_header_counts_only_when_named_and_an_ignored_one_is_logged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

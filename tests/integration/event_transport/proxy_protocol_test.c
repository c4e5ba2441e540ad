/* The app behind HAProxy as a TCP balancer. */
/* test: needs-events */
#include "support/support.h"

#define REPORTS "GET /api/reports HTTP/1.1\r\nHost: a\r\n\r\n"

static test_server *start(const char *setting)
{
    return server_start(NULL, SF_NAMES(setting, "SF_TRANSPORT=events", "SF_PROXY_PROTOCOL=true",
                                       "RATE_LIMIT_TRUST_PROXY=127.0.0.1",
                                       "RATE_LIMIT_REPORTS_POINTS=1000"));
}

static void assert_haproxy_names_the_client(const char *setting, const char *scheme,
                                            const char *certificate)
{
    test_server *server = start(setting);
    for (const char *const *version =
             SF_NAMES("send-proxy", "send-proxy-v2 proxy-v2-options crc32c");
         *version; version++) {
        int port = scratch_port();
        const char *settings = scratch_printf(
            "listen app\n mode tcp\n timeout client 60s\n timeout server 60s\n timeout connect 60s\n"
            " bind 127.0.0.1:%d\n bind [::1]:%d\n server app 127.0.0.1:%d %s check\n",
            port, port, server->port, *version);
        test_process *haproxy =
            process_start(SF_NAMES(require_program("haproxy"), "-db", "-n", "100", "-f",
                                   scratch_write(scratch_folder(), "haproxy.cfg", settings)),
                          NULL, NULL);
        process_await_port(haproxy, port);
        static const char *const ways[][3] = { { "127.0.0.9", "127.0.0.1", "\"127.0.0.9\"" },
                                               { "::1", "[::1]", "\"::/64\"" } };
        for (size_t i = 0; i < COUNT(ways); i++) {
            test_process *curl = process_run(
                SF_NAMES(require_program("curl"), "-sS", "--noproxy", "*", "--max-time", "20",
                         "--interface", ways[i][0], "--connect-to",
                         scratch_printf("::%s:", ways[i][1]), "-H", "X-Forwarded-For: 203.0.113.7",
                         scratch_printf("%s://127.0.0.1:%d/api/reports", scheme, port),
                         certificate ? "--cacert" : NULL, certificate),
                NULL, NULL);
            assert_exit(curl, 0);
            assert_has(process_output(curl), ways[i][2]);
        }
        process_stop(haproxy, SIGTERM);
    }
    server_stop(server);
    assert_null(strstr(server_log(server), "no PROXY header"));
}

static void both_versions_name_the_client(void **state)
{
    assert_haproxy_names_the_client("X=", "http", NULL);
}

static void the_header_comes_before_tls(void **state)
{
    const char *certificate = make_certificate("IP:127.0.0.1");
    assert_haproxy_names_the_client(scratch_printf("SF_TLS_CERT=%s", certificate), "https",
                                    certificate);
}

static void a_listed_peer_must_send_it_and_no_other_may(void **state)
{
    test_server *server = start("X=");
    assert_int_equal(http_raw(server->port, REPORTS)->status, 0);
    process_await(server->process, "began with no PROXY header");
    sf_assert_json(http_raw(server->port, "PROXY UNKNOWN\r\n" REPORTS), "client", "127.0.0.1");

    int other = http_connect_from("127.0.0.9", server->port);
    http_write(other, REPORTS);
    sf_assert_json(http_read(other), "client", "127.0.0.9");
    close(other);
    other = http_connect_from("127.0.0.9", server->port);
    http_write(other, "PROXY TCP4 203.0.113.7 127.0.0.1 1 2\r\n" REPORTS);
    sf_assert_status(http_read(other), 400);
    close(other);
    server_stop(server);

    test_process *check = app_command(SF_NAMES("check"), SF_NAMES("SF_PROXY_PROTOCOL=true"), NULL);
    assert_exit(check, 1);
    assert_has(process_errors(check), "RATE_LIMIT_TRUST_PROXY must list");
}

static int connect_as(const test_server *server, const char *client)
{
    int socket = http_connect(server->port);
    http_write(socket, "PROXY TC");
    /* By the time that another connection has been answered, that piece has been read. */
    sf_assert_status(http_raw(server->port, "PROXY UNKNOWN\r\n" REPORTS), 200);
    http_write(socket, scratch_printf("P4 %s 127.0.0.1 1 2\r\n" REPORTS, client));
    sf_assert_json(http_read(socket), "client", client);
    return socket;
}

static void a_full_server_takes_from_the_client_and_not_from_the_balancer(void **state)
{
    test_server *server = start("SF_MAX_CONNECTIONS=8");
    int quiet = connect_as(server, "192.0.2.1"), greedy[12];
    for (size_t i = 0; i < COUNT(greedy); i++)
        greedy[i] = connect_as(server, "192.0.2.2");
    assert_true(http_await_close(greedy[0]));
    http_write(quiet, REPORTS);
    sf_assert_json(http_read(quiet), "client", "192.0.2.1");
    close(quiet);
    for (size_t i = 0; i < COUNT(greedy); i++)
        close(greedy[i]);
    server_stop(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_versions_name_the_client),
        cmocka_unit_test(the_header_comes_before_tls),
        cmocka_unit_test(a_listed_peer_must_send_it_and_no_other_may),
        cmocka_unit_test(a_full_server_takes_from_the_client_and_not_from_the_balancer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* HTTPS and the places to listen on, as curl and OpenSSL's client see them. */
/* test: tsan needs-events */
#include "support/support.h"

#include <sys/stat.h>

static const char credentials[] = RIGHT_LOGIN;

static test_server *start(const char *data_dir, const char *const *settings)
{
    test_server *server =
        server_launch(data_dir, scratch_join(settings, SF_NAMES("SF_TRANSPORT=auto")), NULL);
    process_await(server->process, "Listening on ");
    return server;
}

/* The place on the line of the server's output that starts so, up to any comma. */
static const char *place(test_server *server, const char *start)
{
    const char *line =
        strchr(process_await(server->process, scratch_printf("on %s", start)), ' ') + 1;
    return scratch_printf("%.*s", (int)strcspn(line, ",\n"), line);
}

static test_process *curl(const char *const *arguments)
{
    return process_run(
        scratch_join(SF_NAMES(require_program("curl"), "-sS", "--noproxy", "*"), arguments), NULL,
        NULL);
}

static bool is_trusted(test_server *server, const char *certificate)
{
    const char *url = scratch_printf("%s/healthz", place(server, "https:"));
    return curl(SF_NAMES("-f", "--cacert", certificate, url))->status == 0;
}

static void a_self_signed_certificate_is_made_once_and_cookies_are_secure(void **state)
{
    test_server *server = start(NULL, SF_NAMES("SF_TLS_CERT=self-signed"));
    const char *path = scratch_printf("%s/self-signed.pem", server->data_dir);
    const char *copy = scratch_write(scratch_folder(), "copy.pem", scratch_read(path));
    struct stat file;
    assert_int_equal(stat(path, &file), 0);
    assert_int_equal(file.st_mode & 0777, 0600);
    /* A device with no clock starts in 1970. */
    assert_exit(process_run(SF_NAMES(require_program("openssl"), "verify", "-attime", "1",
                                     "-CAfile", copy, copy),
                            NULL, NULL),
                0);

    server_add_user(server, ADA, PASSWORD);
    const char *login = scratch_printf("%s/api/login", place(server, "https:"));
    assert_has(process_output(curl(SF_NAMES("-i", "--cacert", copy, "-d", credentials, login))),
               "Set-Cookie: __Host-sf_session=");
    server_stop(server);

    server = start(server->data_dir, SF_NAMES("SF_TLS_CERT=self-signed"));
    assert_true(is_trusted(server, copy));
    const char *address = place(server, "https:") + strlen("https://");
    for (int minor = 1; minor <= 3; minor++) {
        test_process *client =
            process_run(SF_NAMES(require_program("openssl"), "s_client", "-connect", address,
                                 "-cipher", "ALL:@SECLEVEL=0", scratch_printf("-tls1_%d", minor)),
                        NULL, NULL);
        assert_exit(client, minor == 1);
    }
    server_stop(server);
}

static void sighup_takes_a_new_pair_and_keeps_the_old_for_a_bad_one(void **state)
{
    const char *folder = scratch_folder();
    const char *first = make_certificate("IP:127.0.0.1"),
               *second = make_certificate("IP:127.0.0.1");
    const char *const *settings = SF_NAMES(
        scratch_printf("SF_TLS_CERT=%s", scratch_write(folder, "cert", scratch_read(first))),
        scratch_printf("SF_TLS_KEY=%s", scratch_write(folder, "key", scratch_read(first))));
    test_server *server = start(NULL, settings);
    assert_true(is_trusted(server, first));

    scratch_write(folder, "cert", scratch_read(second));
    kill(server->process->pid, SIGHUP);
    assert_has(process_await(server->process, "(SF_TLS_KEY)"), "stays in use");
    assert_true(is_trusted(server, first));
    test_process *refused =
        app_command(NULL, scratch_join(settings, SF_NAMES("SF_TRANSPORT=auto")), NULL);
    assert_exit(refused, 1);
    assert_has(process_errors(refused), "key values mismatch");

    scratch_write(folder, "key", scratch_read(second));
    kill(server->process->pid, SIGHUP);
    process_await(server->process, "reloaded the certificate");
    assert_true(is_trusted(server, second));
    assert_false(is_trusted(server, first));
    server_stop(server);
}

static void a_file_passes_whole_in_both_directions(void **state)
{
    test_server *server = start(NULL, SF_NAMES("SF_TLS_CERT=self-signed"));
    server_add_user(server, ADA, PASSWORD);
    const char *folder = scratch_folder(), *base = place(server, "https:");
    const char *text = scratch_repeat("0123456789abcdefg", 500000);
    const char *jar = scratch_printf("%s/jar", folder),
               *url = scratch_printf("%s/api/files/a", base);
    assert_exit(
        curl(SF_NAMES("-fk", "-c", jar, "-d", credentials, scratch_printf("%s/api/login", base))),
        0);
    assert_exit(curl(SF_NAMES("-fk", "-b", jar, "-T", scratch_write(folder, "a", text), url)), 0);
    /* A reader that is slower than the server makes its writes wait. */
    assert_true(strcmp(process_output(curl(SF_NAMES("-fk", "-b", jar, "--limit-rate", "20M", url))),
                       text) == 0);
    server_stop(server);
}

static void unfinished_handshakes_count_as_buffered_bytes(void **state)
{
    test_server *server = start(
        NULL, SF_NAMES("SF_TLS_CERT=self-signed", "SF_MAX_BUFFERED_MB=1", "SF_REQUEST_TIMEOUT=1h"));
    int port = (int)strtol(strrchr(place(server, "https:"), ':') + 1, NULL, 10);
    /* A record that only declares a ClientHello of 128 KiB. */
    static const char greeting[] = { 0x16, 3, 1, 0, 4, 1, 2, 0, 0 };
    int sockets[8];
    for (size_t i = 0; i < COUNT(sockets); i++) {
        sockets[i] = http_connect_from("127.0.0.2", port);
        assert_int_equal(write(sockets[i], greeting, sizeof greeting), sizeof greeting);
    }
    process_await(server->process, "out of buffer space");
    assert_true(is_trusted(server, scratch_printf("%s/self-signed.pem", server->data_dir)));
    for (size_t i = 0; i < COUNT(sockets); i++)
        close(sockets[i]);
    server_stop(server);
}

static void a_plain_port_redirects(void **state)
{
    const char *const *settings =
        SF_NAMES("SF_TLS_CERT=self-signed", "SF_REDIRECT_LISTEN=127.0.0.1:0");
    test_server *server = start(NULL, settings);
    int port = (int)strtol(strrchr(place(server, "http:"), ':') + 1, NULL, 10);
    const sf_test_response *response = http_get(port, "/a?b=c", SF_NAMES("Host: device.local:80"));
    sf_assert_status(response, 308);
    sf_assert_header(
        response, "Location",
        scratch_printf("https://device.local%s/a?b=c", strrchr(place(server, "https:"), ':')));
    sf_assert_status(http_get(port, "/", SF_NAMES("Host: a@b.example")), 400);
    server_stop(server);

    server = start(server->data_dir,
                   scratch_join(settings, SF_NAMES("SF_BASE_URL=https://example.com")));
    port = (int)strtol(strrchr(place(server, "http:"), ':') + 1, NULL, 10);
    sf_assert_header(http_post(port, "//a", NULL, "x=1"), "Location", "https://example.com//a");
    server_stop(server);

    /* That would send a browser round in a circle. */
    test_process *refused = app_command(
        NULL, scratch_join(settings, SF_NAMES("SF_TRANSPORT=auto", "SF_BASE_URL=http://a.example")),
        NULL);
    assert_exit(refused, 1);
    assert_has(process_errors(refused), "must therefore start with https://");
}

static void peers_on_ipv6_and_unix_sockets_are_told_apart(void **state)
{
    const char *path = scratch_printf("%s/app.sock", scratch_folder());
    const char *listen = scratch_printf("SF_LISTEN=unix:%s, [::1]:0,127.0.0.1:0", path);
    const char *const *through_socket = SF_NAMES(
        "--unix-socket", path, "-H", "X-Forwarded-For: 203.0.113.7", "http://a/api/reports");
    test_server *server = start(NULL, SF_NAMES(listen));
    assert_has(
        process_output(curl(SF_NAMES(scratch_printf("%s/api/reports", place(server, "http://["))))),
        "\"::/64\"");
    assert_has(
        process_output(curl(SF_NAMES(scratch_printf("%s/api/reports", place(server, "http://1"))))),
        "\"127.0.0.1\"");
    assert_has(process_output(curl(through_socket)), "\"global\"");

    test_process *rival = app_command(NULL, SF_NAMES(listen), NULL);
    assert_exit(rival, 1);
    assert_has(process_errors(rival), "Address already in use");

    process_stop(server->process, SIGKILL); /* which leaves the socket's file behind */
    server = start(server->data_dir, SF_NAMES(listen, "RATE_LIMIT_TRUST_PROXY=10.0.0.0/8, Unix"));
    assert_has(process_output(curl(through_socket)), "\"203.0.113.7\"");
    server_stop(server);
    assert_int_equal(access(path, F_OK), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_self_signed_certificate_is_made_once_and_cookies_are_secure),
        cmocka_unit_test(sighup_takes_a_new_pair_and_keeps_the_old_for_a_bad_one),
        cmocka_unit_test(a_file_passes_whole_in_both_directions),
        cmocka_unit_test(unfinished_handshakes_count_as_buffered_bytes),
        cmocka_unit_test(a_plain_port_redirects),
        cmocka_unit_test(peers_on_ipv6_and_unix_sockets_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

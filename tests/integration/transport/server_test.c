/* test: on-events */
#include "support/echo.h"

#include "base/settings.h"

static sf_status configure(const char *const *variables, sf_server_options *options,
                           sf_error *error)
{
    *options = (sf_server_options){ 0 };
    sf_settings *settings = sf_settings_load(scratch_arena(), variables);
    return sf_server_configure(options, scratch_arena(), settings, "data", error);
}

static void expect_refusal(const char *const *variables, const char *words)
{
    sf_error error;
    assert_int_equal(configure(variables, &(sf_server_options){ 0 }, &error), SF_INVALID);
    assert_has(error.message, words);
}

static void listen_takes_an_address_and_a_port(void **state)
{
    sf_server_options options;
    sf_error error;
    for (const char *const *text = SF_NAMES("127.0.0.1:8080", "127.9.0.1:0", "LocalHost:65535");
         *text; text++) {
        assert_int_equal(
            configure(SF_NAMES(scratch_printf("SF_LISTEN=%s", *text)), &options, &error), SF_OK);
        assert_int_equal(options.transport,
                         SF_BUILT_CIVETWEB ? SF_TRANSPORT_CIVETWEB : SF_TRANSPORT_EVENTS);
    }
    for (const char *const *text = SF_NAMES(
             ",", "8080", ":8080", "127.0.0.1", "127.0.0.1:", "127.0.0.1:65536", "127.0.0.1:-1",
             "127.0.0.1:+1", "127.0.0.1:443s", "127.0.0.1:1,2", "unix:", "[:1", "256.0.0.1:80",
             "http://127.0.0.1:80", "::1:80", "[nonsense]:80");
         *text; text++)
        expect_refusal(SF_NAMES(scratch_printf("SF_LISTEN=%s", *text)),
                       "SF_LISTEN must be an address and a port");
}

/* This only reads settings, and opens no socket. */
static void an_address_that_faces_a_network_gets_events_unless_civetweb_is_named(void **state)
{
    for (const char *const *setting = SF_NAMES("SF_LISTEN=0.0.0.0:80", "SF_LISTEN=192.0.2.127:80");
         *setting; setting++) {
        sf_server_options options;
        sf_error error;
        if (SF_BUILT_EVENTS) {
            assert_int_equal(configure(SF_NAMES(*setting), &options, &error), SF_OK);
            assert_int_equal(options.transport, SF_TRANSPORT_EVENTS);
        } else {
            expect_refusal(SF_NAMES(*setting), "SF_TRANSPORT=civetweb will do");
        }
        if (!SF_BUILT_CIVETWEB)
            continue;
        assert_int_equal(configure(SF_NAMES(*setting, "SF_TRANSPORT=civetweb"), &options, &error),
                         SF_OK);
        assert_int_equal(options.transport, SF_TRANSPORT_CIVETWEB);
    }
}

static void a_setting_that_civetweb_cannot_serve_chooses_events(void **state)
{
    for (const char *const *setting = SF_NAMES("SF_LISTEN=[::1]:80", "SF_LISTEN=unix:/run/a",
                                               "SF_LISTEN=127.0.0.1:1, 127.0.0.1:2",
                                               "SF_TLS_CERT=Self-Signed", "SF_MAX_CONNECTIONS=9");
         *setting; setting++) {
        sf_server_options options;
        sf_error error;
        expect_refusal(SF_NAMES(*setting, "SF_TRANSPORT=civetweb"), "needs SF_TRANSPORT=events");
        if (!SF_BUILT_EVENTS) {
            expect_refusal(SF_NAMES(*setting), "-DSF_WITH_EVENTS=ON");
            continue;
        }
        assert_int_equal(configure(SF_NAMES(*setting), &options, &error), SF_OK);
        assert_int_equal(options.transport, SF_TRANSPORT_EVENTS);
    }
    expect_refusal(SF_NAMES("SF_TLS_KEY=key.pem"), "SF_TLS_CERT must name");
    expect_refusal(SF_NAMES("SF_REDIRECT_LISTEN=127.0.0.1:80"), "needs SF_TLS_CERT");
}

static void a_port_in_use_is_named_and_is_free_again_after_a_stop(void **state)
{
    echo *first = echo_start(2, PATIENCE_MS);
    const sf_server_options options = {
        .transport = transport_under_test(),
        .listen = scratch_printf("localhost:%d", scratch_port()),
        .threads = 2,
        .timeout_ms = PATIENCE_MS,
        .logger = &first->logger,
        .responder = echo_responder(first),
    };
    sf_error error;
    sf_server *second = sf_server_start(&options, &error);
    assert_non_null(second);
    sf_assert_status(http_get(sf_server_port(second), "/", NULL), 200);

    assert_null(sf_server_start(&options, &error));
    assert_string_equal(
        error.message,
        scratch_printf("Cannot listen on %s (SF_LISTEN): Address already in use.", options.listen));
    sf_server_stop(second);
    second = sf_server_start(&options, &error);
    assert_non_null(second);
    sf_server_stop(second);

    sf_assert_status(http_get(first->port, "/", NULL), 200);
    sf_server_stop(first->server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(listen_takes_an_address_and_a_port),
        cmocka_unit_test(an_address_that_faces_a_network_gets_events_unless_civetweb_is_named),
        cmocka_unit_test(a_setting_that_civetweb_cannot_serve_chooses_events),
        cmocka_unit_test(a_port_in_use_is_named_and_is_free_again_after_a_stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

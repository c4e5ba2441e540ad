#include "echo.h"

static void listen_takes_an_address_and_a_port(void **state)
{
    for (const char *const *text = SF_NAMES("127.0.0.1:8080", "0.0.0.0:0", "LocalHost:65535");
         *text; text++)
        assert_int_equal(sf_server_check_listen(*text, NULL), SF_OK);

    for (const char *const *text =
             SF_NAMES("", "8080", ":8080", "127.0.0.1", "127.0.0.1:", "127.0.0.1:65536",
                      "127.0.0.1:-1", "127.0.0.1:+1", "127.0.0.1:443s", "127.0.0.1:1,127.0.0.1:2",
                      "256.0.0.1:80", "http://127.0.0.1:80", "::1:80", "[nonsense]:80");
         *text; text++) {
        sf_error error;
        assert_int_equal(sf_server_check_listen(*text, &error), SF_INVALID);
        assert_has(error.message, "SF_LISTEN must be an address and a port");
    }
}

static void a_port_in_use_is_named_and_is_free_again_after_a_stop(void **state)
{
    echo *first = echo_start(2, PATIENCE_MS);
    const sf_server_options options = {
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
        cmocka_unit_test(a_port_in_use_is_named_and_is_free_again_after_a_stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

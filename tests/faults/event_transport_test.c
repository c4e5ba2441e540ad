/* Fails each allocation of the event transport in turn. AddressSanitizer reports any leak. */
#include "faults/countdown.h"
#include "support/echo.h"
#include "support/support.h"

#include <sys/socket.h>

/* The test's own HTTP client allocates, so this reads the raw answer. */
static const char *ask(int port)
{
    static char answer[4096];
    size_t size = 0;
    int socket = http_connect(port);
    http_write(socket, POST("/") "Transfer-En");
    usleep(5000);
    http_write(socket, "coding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n");
    shutdown(socket, SHUT_WR);
    for (ssize_t count; (count = recv(socket, answer + size, sizeof answer - 1 - size, 0)) > 0;)
        size += (size_t)count;
    answer[size] = '\0';
    close(socket);
    return answer;
}

static void a_request_gets_its_answer_a_500_or_a_closed_connection(void **state)
{
    echo *server = echo_start_with((sf_server_options){
        .transport = SF_TRANSPORT_EVENTS, .threads = 2, .timeout_ms = PATIENCE_MS });
    int closed = 0, failed = 0;
    for (long nth = 1, more = true; more; nth++) {
        arm(nth);
        const char *answer = ask(server->port);
        more = disarm();
        if (more && !*answer)
            closed++;
        else if (more && strncmp(answer, "HTTP/1.1 500", 12) == 0)
            failed++;
        else
            assert_has(answer, "\r\n\r\nhello");
    }
    assert_true(closed > 0 && failed > 0);
    sf_server_stop(server->server);
}

static void start_up_fails_in_words(void **state)
{
    sf_server_options options = { .listen = "127.0.0.1:0",
                                  .threads = 1,
                                  .timeout_ms = PATIENCE_MS,
                                  .logger = &(sf_logger){ 0 },
                                  .self_signed = true };
    for (long nth = 1, more = true; more; nth++) {
        sf_error error;
        options.tls_cert = options.tls_key = scratch_printf("%s/pair", scratch_folder());
        arm(nth);
        sf_server *server = sf_server_start(&options, &error);
        more = disarm();
        assert_true(more ? !server : !!server);
        if (server)
            sf_server_stop(server);
        else
            assert_has(error.message, "memory");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_gets_its_answer_a_500_or_a_closed_connection),
        cmocka_unit_test(start_up_fails_in_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

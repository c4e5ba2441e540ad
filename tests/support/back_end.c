#include "support/back_end.h"

#include "support/support.h"

#include <arpa/inet.h>

/* Accepted sockets inherit the listener's patience. */
test_back_end back_end_start(const char *host)
{
    const struct timeval patience = { .tv_sec = PATIENCE_MS / 1000 };
    struct sockaddr_in address = { .sin_family = AF_INET };
    assert_int_equal(inet_pton(AF_INET, host, &address.sin_addr), 1);
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(listener, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(listener, 128), 0);
    getsockname(listener, (struct sockaddr *)&address, &(socklen_t){ sizeof address });
    return (test_back_end){ listener,
                            scratch_printf("http://%s:%d", host, ntohs(address.sin_port)) };
}

int back_end_take_call(const test_back_end *back_end)
{
    int call = accept4(back_end->listener, NULL, NULL, SOCK_CLOEXEC);
    assert_true(call >= 0);
    const char *length = strstr(http_read_through(call, "\r\n\r\n"), "Content-Length:");
    char ignored;
    for (long left = length ? strtol(strchr(length, ':') + 1, NULL, 10) : 0; left > 0; left--)
        assert_int_equal(recv(call, &ignored, 1, 0), 1);
    return call;
}

const char *chunk_of(const char *text)
{
    return scratch_printf("%zx\r\n%s\r\n", strlen(text), text);
}

void assert_passed_on(int call, int client, const char *text)
{
    const char *chunk = chunk_of(text);
    assert_true(http_write(call, chunk));
    assert_string_equal(http_read_through(client, chunk), chunk);
}

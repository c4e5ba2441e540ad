/*
 * HTTP to a port of 127.0.0.1 over real sockets. Responses work with the test kit's assertions and
 * last until the program exits. Where none arrives, the status is 0 and `head` says why, so only
 * an assertion fails a test, and any thread may call these functions.
 */
#ifndef SUPPORT_HTTP_H
#define SUPPORT_HTTP_H

#include "support/scratch.h"

/* One request on a connection of its own. There is no cookie jar. */
const sf_test_response *http_send(int port, const sf_test_request *request);

/* A GET. `headers` are SF_NAMES of "Name: value", or NULL. */
const sf_test_response *http_get(int port, const char *path, const char *const *headers);

/* A POST whose body is the formatted text: JSON if it starts with "{", else a form. */
SF_PRINTF(4)
const sf_test_response *http_post(int port, const char *path, const char *const *headers,
                                  const char *format, ...);

/* Sends `text` as it stands on a connection of its own, and reads one response. */
const sf_test_response *http_raw(int port, const char *text);

typedef struct http_call {
    int port;
    sf_test_request request;
    const sf_test_response *response; /* the result */
} http_call;

/* Connects all the calls, sends them all, and only then reads their responses. */
void http_at_once(http_call *calls, size_t count);

/* How many of the calls got this status. */
size_t http_count(const http_call *calls, size_t count, int status);

/* The steps of the above, for tests that hold a connection. */

/* A connected socket, for close(), or -1. */
int http_connect(int port);

/* The same from `source`, another address of 127.0.0.0/8, which makes it another client. */
int http_connect_from(const char *source, int port);

/* Whether all of `text` was sent. */
bool http_write(int socket, const char *text);

/* Whether the whole request was sent. It leaves the connection open. */
bool http_write_request(int socket, const sf_test_request *request);

/* Reads one response, which may be a 100. Not for the answer to a HEAD that is kept alive. */
const sf_test_response *http_read(int socket);

/* For a check that something is not on a page, which a redirect or an error would pass too. */
const char *body_of_200(const sf_test_response *response);

/* Reads through the next `end`, for a response that goes on. Returns all of it, or "". */
const char *http_read_through(int socket, const char *end);

/* Reads and drops whatever comes. Whether the other side then closed the connection. */
bool http_await_close(int socket);

#endif

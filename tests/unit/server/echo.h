/* A server on a free port whose responder reports what the transport gave it. */
#ifndef UNIT_SERVER_ECHO_H
#define UNIT_SERVER_ECHO_H

#include "server/server.h"
#include "support/http.h"
#include "support/process.h"

#include "base/arena.h"

#include <stdatomic.h>
#include <unistd.h>

enum { HUGE_RESPONSE = 32 * 1024 * 1024 };

typedef struct echo {
    sf_server *server;
    int port;
    sf_logger logger;
    atomic_int begun;
    atomic_bool released; /* lets requests for /held go on */
} echo;

/* Reads the body into `text`, and returns the status that the outcome earns. */
static inline int echo_read(const sf_incoming *in, sf_buffer *text)
{
    char piece[1000];
    ssize_t count;
    while ((count = in->read(in->transport, piece, sizeof piece)) > 0)
        sf_buffer_add(text, piece, (size_t)count);
    return count == 0 ? 200 : count == SF_READ_TIMED_OUT ? 408 : 400;
}

/* The path says what to do. The body of the response is that of the request, if it was read. */
static inline void echo_respond(void *context, sf_arena *arena, const sf_incoming *in,
                                sf_outgoing *out)
{
    echo *self = context;
    sf_buffer body = { .arena = arena };
    int status = 200;
    self->begun++;

    for (int waited = 0; strcmp(in->path, "/held") == 0 && !self->released;)
        keep_waiting(&waited);
    if (in->fault)
        status = in->fault == SF_FAULT_HEADER_FLOOD ? 431 : 400;
    else if (strcmp(in->path, "/out-of-memory") == 0)
        sf_arena_fail(arena);
    else if (strcmp(in->path, "/huge") == 0 && sf_buffer_reserve(&body, HUGE_RESPONSE))
        body.size = HUGE_RESPONSE;
    else if (strcmp(in->path, "/unread") != 0)
        status = echo_read(in, &body);

    *out = (sf_outgoing){ .status = status, .head.arena = arena, .body = { body.data, body.size } };
    sf_buffer_printf(&out->head,
                     "HTTP/1.1 %d Echo\r\nContent-Length: %zu\r\nPath: %s\r\nQuery: %s\r\n"
                     "Peer: %s\r\nHeaders: %zu\r\nFault: %d\r\n",
                     status, body.size, in->path, in->query ? in->query : "none", in->peer,
                     in->header_count, in->fault);
}

static inline echo *echo_start(int threads, int64_t timeout_ms)
{
    echo *self = sf_arena_alloc(scratch_arena(), sizeof *self);
    const sf_server_options options = {
        .listen = "127.0.0.1:0",
        .threads = threads,
        .timeout_ms = timeout_ms,
        .logger = &self->logger,
        .respond = echo_respond,
        .context = self,
    };
    sf_error error;
    self->server = sf_server_start(&options, &error);
    if (!self->server)
        fail_msg("%s", error.message);
    self->port = sf_server_port(self->server);
    return self;
}

static inline void echo_await_begun(echo *self, int count)
{
    for (int waited = 0; self->begun < count;)
        assert_true(keep_waiting(&waited));
}

/* A new connection on which `text` has been sent. */
static inline int echo_open(const echo *self, const char *text)
{
    int socket = http_connect(self->port);
    assert_true(http_write(socket, text));
    return socket;
}

static inline void assert_closes(int socket)
{
    assert_true(http_await_close(socket));
    close(socket);
}

#define GET(path) "GET " path " HTTP/1.1\r\nHost: a\r\n"
#define POST(path) "POST " path " HTTP/1.1\r\nHost: a\r\n"

#endif

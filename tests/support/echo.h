/* A server on a free port whose responder reports what the transport gave it. */
#ifndef UNIT_TRANSPORT_ECHO_H
#define UNIT_TRANSPORT_ECHO_H

#include "support/http.h"
#include "support/process.h"
#include "support/server.h"

#include "base/arena.h"
#include "transport/server.h"

#include <stdatomic.h>
#include <unistd.h>

enum { HUGE_RESPONSE = 32 * 1024 * 1024 };

typedef struct echo {
    sf_server *server;
    int port;
    sf_logger logger;
    atomic_int begun;
    atomic_bool released; /* lets requests for /held go on */
    atomic_int finished;
    _Atomic sf_ending ending; /* of the last exchange or event stream */
    sf_body body;             /* of the response to /body */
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

/* It wants no body fed, so that every transport has to read it on demand. */
static inline bool echo_admit(void *context, sf_exchange *exchange)
{
    static const char held;
    exchange->request = context;
    exchange->route = strcmp(exchange->in.path, "/held") == 0 ? &held : context;
    return false;
}

/* The path says what to do. The body of the response is that of the request, if it was read. */
static inline void echo_run(sf_exchange *exchange)
{
    echo *self = (echo *)exchange->request;
    const sf_incoming *in = &exchange->in;
    sf_arena *arena = exchange->arena;
    sf_buffer body = { .arena = arena };
    int status = 200;
    self->begun++;

    for (int waited = 0;
         strcmp(in->path, "/held") == 0 && !self->released && !exchange->turned_away;)
        keep_waiting(&waited);
    if (exchange->turned_away)
        status = 503;
    else if (in->fault.code)
        status = 400;
    else if (strcmp(in->path, "/out-of-memory") == 0)
        sf_arena_fail(arena);
    else if (strcmp(in->path, "/huge") == 0 && sf_buffer_reserve(&body, HUGE_RESPONSE))
        memset(body.data, 0, (body.size = HUGE_RESPONSE) + 1);
    else if (strcmp(in->path, "/unread") != 0)
        status = echo_read(in, &body);

    sf_outgoing *out = &exchange->out;
    *out = (sf_outgoing){ .status = status,
                          .headers.arena = arena,
                          .body.bytes = { body.data, body.size },
                          .head_only = strcmp(in->method, "HEAD") == 0 };
    if (strcmp(in->path, "/body") == 0)
        out->body = self->body;
    sf_headers_add(&out->headers, "Path", in->path);
    sf_headers_add(&out->headers, "Query", in->query ? in->query : "none");
    sf_headers_add(&out->headers, "Peer", in->peer);
    sf_headers_add_number(&out->headers, "Headers", (int64_t)in->header_count);
    sf_headers_add_number(&out->headers, "Fault", in->fault.code);
}

static inline void echo_finish(sf_exchange *exchange, sf_ending ending)
{
    echo *self = (echo *)exchange->request;
    self->ending = ending;
    self->finished++;
}

static inline sf_responder echo_responder(echo *self)
{
    return (sf_responder){
        .admit = echo_admit, .run = echo_run, .finish = echo_finish, .context = self
    };
}

/* Fills in what `options` leave out. */
static inline echo *echo_start_with(sf_server_options options)
{
    echo *self = sf_arena_alloc(scratch_arena(), sizeof *self);
    options.listen = options.listen ? options.listen : "127.0.0.1:0";
    options.logger = &self->logger;
    sf_responder given = options.responder;
    options.responder = echo_responder(self);
    options.responder.admit = given.admit ? given.admit : echo_admit;
    options.responder.feed = given.feed;
    sf_error error;
    self->server = sf_server_start(&options, &error);
    if (!self->server)
        fail_msg("%s", error.message);
    self->port = sf_server_port(self->server);
    return self;
}

static inline sf_transport_kind transport_under_test(void)
{
    return on_events() ? SF_TRANSPORT_EVENTS : SF_TRANSPORT_CIVETWEB;
}

static inline echo *echo_start(int threads, int64_t timeout_ms)
{
    return echo_start_with((sf_server_options){
        .transport = transport_under_test(), .threads = threads, .timeout_ms = timeout_ms });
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

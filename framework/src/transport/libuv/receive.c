/* The stages of a connection from its opening, or its last response, until a request can run. */
#include "transport/libuv/state.h"

#include "base/clock.h"
#include "net/proxy_protocol.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SMALL_BODY = 16 * 1024,
    STOPPING_IDLE_MS = 100,  /* for a request that is already on its way */
    STOPPING_HEAD_MS = 1000, /* for a client that has just connected, or has begun a head */
    CROWDED_READ_MS = 1000,  /* how long a worker waits for a body while workers are scarce */
    BODY_BLOCKED = -3
};

static bool is_overdue(const sf_conn *self)
{
    return sf_clock_monotonic(NULL) >= self->deadline;
}

/* Starts the body's deadline, and invites a client that is waiting to be asked. */
static void ask_for_body(sf_conn *self)
{
    self->reading = true;
    self->progress = 0;
    self->deadline = sf_conn_timeout(self);
    if (!self->framing.expects_continue)
        return;
    sf_output invitation = { .parts = { { SF_CONTINUE, strlen(SF_CONTINUE) } } };
    sf_ending ending = SF_ENDED_WHOLE;
    if (!sf_duplex_send(&self->duplex, &invitation, &ending) || ending)
        self->body_failure = SF_READ_BROKEN;
}

static void decode_input(sf_conn *self)
{
    size_t used;
    ssize_t count = sf_parse_body(&self->parser, self->input, self->input_size, &used);
    if (count < 0) {
        self->body_failure = SF_READ_BROKEN;
        return;
    }
    /* The content moves up to the bytes that follow the body, so the input stays in one piece. */
    self->content = (size_t)count;
    if (used > self->content)
        memmove(self->input + used - self->content, self->input, self->content);
    sf_conn_consume(self, used - self->content);

    self->progress += count;
    if (self->progress >= SF_LEAST_PROGRESS && !sf_conn_stopping(self)) {
        self->progress = 0;
        self->deadline = sf_conn_timeout(self);
    }
}

/* Returns how much of the body starts the input, 0 at its end, BODY_BLOCKED or one of SF_READ_*. */
static ssize_t next_content(sf_conn *self)
{
    if (!self->reading && self->parser.unread)
        ask_for_body(self);
    while (!self->content && self->parser.unread && !self->body_failure) {
        ssize_t count = self->input_size ? 1 : sf_conn_read(self);
        if (count > 0)
            decode_input(self);
        else if (count == 0)
            self->body_failure =
                self->causes & SF_TURN_DROPPED ? SF_READ_TIMED_OUT : SF_READ_BROKEN;

        bool wanting = self->parser.unread && !self->body_failure;
        if (wanting && is_overdue(self))
            self->body_failure = SF_READ_TIMED_OUT;
        else if (count == SF_DUPLEX_BLOCKED)
            return BODY_BLOCKED;
    }
    return self->body_failure ? self->body_failure : (ssize_t)self->content;
}

static void consume_content(sf_conn *self, size_t count)
{
    self->content -= count;
    sf_conn_consume(self, count);
}

/* The exchange's `read`, which has to block its worker. */
static ssize_t read_body(void *transport, char *buffer, size_t size)
{
    sf_conn *self = transport;
    ssize_t count;
    while ((count = size ? next_content(self) : 0) == BODY_BLOCKED) {
        int64_t left = self->deadline - sf_clock_monotonic(NULL);
        int64_t waited = self->service->loop->options->timeout_ms - left;
        if (waited >= CROWDED_READ_MS && sf_threads_are_scarce())
            return self->body_failure = SF_READ_TIMED_OUT;
        if (self->call->admitting)
            self->service->admit_reads = true;
        sf_thread_will_wait();
        struct pollfd socket = { self->duplex.socket,
                                 self->duplex.blocked_on == UV_READABLE ? POLLIN : POLLOUT, 0 };
        poll(&socket, 1, left < 1 ? 1 : left < CROWDED_READ_MS ? (int)left : CROWDED_READ_MS);
    }
    if (count <= 0)
        return count;
    size = (size_t)count < size ? (size_t)count : size;
    memcpy(buffer, self->input, size);
    consume_content(self, size);
    return (ssize_t)size;
}

static bool has_left(void *transport)
{
    return sf_socket_has_left(((sf_conn *)transport)->duplex.socket);
}

static bool feed_body(sf_conn *self)
{
    if (sf_conn_yields(self))
        return false;
    ssize_t count = next_content(self);
    if (count == BODY_BLOCKED)
        return sf_conn_wait(self, self->duplex.blocked_on, self->deadline);
    bool wanted = self->service->responder.feed(&self->call->exchange, self->input, count);
    if (count > 0)
        consume_content(self, (size_t)count);
    if (!wanted || count <= 0)
        self->stage = sf_stage_run;
    return true;
}

static bool admit(sf_conn *self)
{
    const sf_responder *responder = &self->service->responder;
    self->call->admitting = true;
    bool wants_body = responder->admit(responder->context, &self->call->exchange);
    self->call->admitting = false;
    self->stage = wants_body ? feed_body : sf_stage_run;
    return true;
}

/* An app that reads bodies while it admits gets a small one only when all of it is here. */
static bool gather_small_body(sf_conn *self)
{
    if (!self->reading)
        ask_for_body(self);
    ssize_t count = 1;
    while (count > 0 && (int64_t)self->input_size < self->parser.unread)
        count = sf_conn_read(self);
    if (count == SF_DUPLEX_BLOCKED && !is_overdue(self))
        return sf_conn_wait(self, self->duplex.blocked_on, self->deadline);
    return admit(self);
}

static bool begin_request(sf_conn *self, const sf_head *head)
{
    sf_call *call = malloc(sizeof *call);
    sf_arena *arena = call ? sf_arena_new_in(&call->room) : NULL;
    self->reading = false;
    self->body_failure = 0;
    if (arena) {
        call->run_deadline = 0;
        call->exchange = (sf_exchange){
            .arena = arena,
            .in = { .peer = self->peer,
                    .read = read_body,
                    .has_left = has_left,
                    .transport = self },
        };
        self->framing = sf_parser_begin(&self->parser, head, arena, &call->exchange.in);
    }
    if (!arena || sf_arena_failed(arena)) {
        sf_arena_free(arena);
        free(call);
        self->stage = sf_stage_out_of_memory;
        return true;
    }
    self->call = call;
    sf_conn_consume(self, head->text.size);
    if (call->exchange.in.fault.code)
        self->body_failure = SF_READ_BROKEN;

    int64_t size = self->parser.unread;
    bool gather = size > 0 && size <= SMALL_BODY && !self->framing.expects_continue &&
                  self->service->admit_reads;
    self->stage = gather ? gather_small_body : admit;
    return true;
}

static bool wait_for_head(sf_conn *self, int ready_for)
{
    if (sf_conn_stopping(self)) {
        int64_t began = sf_conn_stop_deadline(self) - self->service->loop->options->timeout_ms;
        int64_t end =
            began + (self->fresh || self->input_size ? STOPPING_HEAD_MS : STOPPING_IDLE_MS);
        self->deadline = end < self->deadline ? end : self->deadline;
    }
    if (!is_overdue(self))
        return sf_conn_wait(self, ready_for, self->deadline);
    self->service->loop->options->tally->timed_out++;
    self->stage = sf_stage_close;
    return true;
}

static bool read_head(sf_conn *self)
{
    sf_head head;
    ssize_t count = self->causes & SF_TURN_DROPPED ? 0 : 1;
    while (count > 0) {
        if (self->input_size > self->parser.seen &&
            sf_parse_head(&self->parser, (sf_span){ self->input, self->input_size }, &head))
            return begin_request(self, &head);
        count = sf_conn_read(self);
    }
    if (count == SF_DUPLEX_BLOCKED)
        return wait_for_head(self, self->duplex.blocked_on);
    self->stage = sf_stage_close;
    return true;
}

static sf_stage next_request;

static bool skip_body(sf_conn *self)
{
    ssize_t count;
    while ((count = next_content(self)) > 0)
        consume_content(self, (size_t)count);
    if (count == BODY_BLOCKED)
        return sf_conn_wait(self, self->duplex.blocked_on, self->deadline);
    self->stage = count ? sf_stage_close : next_request;
    return true;
}

static bool next_request(sf_conn *self)
{
    consume_content(self, self->content);
    self->fresh = false;
    self->progress = 0;
    if (self->framing.last) {
        bool sending = self->parser.unread || self->body_failure || self->input_size;
        if (sending)
            sf_duplex_shut(&self->duplex, true);
        self->leftovers = sf_leftovers_begin(self->parser.unread);
        self->stage = sending ? sf_stage_linger : sf_stage_close;
        return true;
    }
    self->deadline = sf_conn_timeout(self);
    self->reading = true;
    self->stage = self->parser.unread ? skip_body : read_head;
    if (self->parser.unread || self->input_size || sf_duplex_has_more(&self->duplex) ||
        sf_conn_stopping(self) || self->causes & SF_TURN_DROPPED)
        return !sf_conn_yields(self);
    /* The next request has hardly come yet, so trying to read it would waste a system call. */
    return sf_conn_wait(self, UV_READABLE, self->deadline);
}

/* This waits for the first turn, so a client that says nothing holds no TLS state. */
static bool start_tls(sf_conn *self)
{
    if (!(self->causes & SF_TURN_DROPPED))
        self->duplex.tls = sf_certificate_accept(self->service->tls, self->duplex.socket);
    self->stage = self->duplex.tls ? read_head : sf_stage_close;
    return true;
}

static sf_stage *first_stage(const sf_service *service)
{
    return service->tls ? start_tls : read_head;
}

/* It peeks, and takes only the header off the socket, since OpenSSL must find the rest there. */
static bool read_proxy_header(sf_conn *self)
{
    int socket = self->duplex.socket;
    char *end = self->input + self->input_size;
    ssize_t count = self->causes & SF_TURN_DROPPED
                        ? 0
                        : recv(socket, end, SF_PROXY_HEADER_MAX - self->input_size, MSG_PEEK);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return wait_for_head(self, UV_READABLE);
    self->stage = sf_stage_close;
    if (count <= 0)
        return true;

    self->scratch_used = self->input_size + (size_t)count;
    int size = sf_proxy_header_parse((sf_span){ self->input, self->scratch_used }, self->peer);
    if (size < 0 && !atomic_exchange(&self->service->missed_proxy_header, true))
        sf_logger_printf(
            self->service->loop->options->logger, SF_LOG_WARN,
            "a connection from %s was closed, since it began with no PROXY header; with "
            "SF_PROXY_PROTOCOL, every peer in RATE_LIMIT_TRUST_PROXY must send one",
            self->peer);
    size_t own = size > 0 ? (size_t)size - self->input_size : (size_t)count;
    if (size < 0 || recv(socket, end, own, 0) != (ssize_t)own)
        return true;
    self->input_size = size ? 0 : self->scratch_used;
    self->stage = size ? first_stage(self->service) : read_proxy_header;
    if (size)
        sf_loop_set_peer(&self->slot, self->peer);
    return own < (size_t)count || wait_for_head(self, UV_READABLE);
}

void sf_conn_open(sf_service *service, int socket, const char *peer)
{
    sf_conn *self = calloc(1, sizeof *self);
    if (self) {
        self->slot.socket = self->duplex.socket = socket;
        self->service = service;
        const sf_server_options *options = service->loop->options;
        bool is_balancer =
            options->proxy_protocol && sf_client_rules_list_proxy(options->clients, peer);
        self->stage = is_balancer ? read_proxy_header : first_stage(service);
        self->after_response = next_request;
        self->deadline = sf_conn_timeout(self);
        self->need = (sf_need){ .ready_for = UV_READABLE, .deadline = self->deadline };
        self->fresh = true;
        snprintf(self->peer, sizeof self->peer, "%s", peer);
        if (sf_loop_add(service->loop, &self->slot, peer, self->deadline))
            return;
    }
    free(self);
    close(socket);
}

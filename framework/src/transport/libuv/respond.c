/* The stages of a connection from the run of a request to the end of its response. */
#include "transport/libuv/state.h"

#include "base/clock.h"
#include "base/span.h"

#include <stdlib.h>

enum { MAX_COPIED_BODY = 2048 };

static sf_stage send_output, produce;

static void finish_call(sf_conn *self)
{
    sf_call *call = self->call;
    if (!call)
        return;
    self->service->responder.finish(&call->exchange, self->ending);
    sf_arena_free(call->exchange.arena);
    free(call);
    self->call = NULL;
}

static bool end_response(sf_conn *self)
{
    sf_source *source = self->source;
    sf_ending ending = self->ending;
    bool endless = source && source->close;
    finish_call(self);
    if (endless)
        source->close(source, ending == SF_ENDED_CLIENT_GONE ? SF_ENDED_WHOLE : ending);
    self->source = NULL;
    self->watching = false;
    self->pace.begun = false;

    /* A length or a last chunk tells the client that something is missing. Without those, this. */
    if (ending && (self->framing.old || ending == SF_ENDED_TOO_SLOW))
        sf_socket_abort(self->duplex.socket);
    self->stage = ending ? sf_stage_close : self->after_response;
    return true;
}

/* Whether the response has to be cut, because the server needs the room or is out of time. */
static bool is_cut(sf_conn *self)
{
    if (self->causes & SF_TURN_DROPPED)
        self->ending = SF_ENDED_TOO_SLOW;
    else if (sf_clock_monotonic(NULL) >= sf_conn_stop_deadline(self))
        self->ending = SF_ENDED_STOPPING;
    return self->ending;
}

/* For the output that ends a response. */
static void hold_back_tail(sf_conn *self)
{
    sf_output *output = &self->output;
    if (self->call && self->call->exchange.before_end)
        self->call->tail = sf_take_last_byte(output->parts, SF_COUNT(output->parts), &output->file);
}

static bool send_tail(sf_conn *self)
{
    sf_call *call = self->call;
    if (self->ending || !call || !call->exchange.before_end)
        return end_response(self);
    call->exchange.before_end(&call->exchange);
    call->exchange.before_end = NULL;
    self->output = (sf_output){ .parts = { call->tail.bytes }, .file = call->tail.file };
    return true;
}

static bool send_piece(sf_conn *self, sf_piece piece)
{
    self->last_piece = piece.kind;
    self->pause_ms = piece.pause_ms;
    self->frame = sf_frame_chunk(&self->framing, piece.bytes.size, piece.kind == SF_PIECE_LAST);
    self->output.parts[1] = (sf_bytes){ self->frame.before, strlen(self->frame.before) };
    self->output.parts[2] = piece.bytes;
    self->output.parts[3] = (sf_bytes){ self->frame.after, strlen(self->frame.after) };
    if (piece.kind == SF_PIECE_LAST)
        hold_back_tail(self);
    self->stage = send_output;
    return true;
}

/* The socket is not read, since the client may have sent its next request already. */
static bool await_source(sf_conn *self)
{
    if (sf_socket_has_left(self->duplex.socket))
        self->ending = SF_ENDED_CLIENT_GONE;
    int64_t stop = sf_conn_stop_deadline(self);
    if (!is_cut(self) && !(self->causes & SF_TURN_WOKEN) &&
        sf_clock_monotonic(NULL) < self->deadline)
        return sf_conn_wait(self, UV_DISCONNECT, stop < self->deadline ? stop : self->deadline);
    sf_loop_unwatch(&self->slot, self->awaited);
    self->stage = produce;
    return true;
}

static bool begin_to_await(sf_conn *self, sf_piece piece)
{
    self->awaited = piece.descriptor;
    self->deadline = sf_clock_monotonic(NULL) + piece.pause_ms;
    self->stage = await_source;
    if (!sf_loop_watch(&self->slot, piece.descriptor))
        self->ending = SF_ENDED_FAILED;
    return true;
}

/* Whether the call's handler or producer may run. If not, the slot is woken when it may. */
static bool may_run(sf_conn *self)
{
    const sf_exchange *exchange = self->call ? &self->call->exchange : NULL;
    return !exchange || !exchange->route ||
           sf_scheduler_enter(self->service->scheduler, &self->ticket, exchange->route,
                              exchange->client);
}

static void end_run(sf_conn *self)
{
    sf_scheduler_leave(self->service->scheduler, &self->ticket);
}

/* The head has been sent, so there is no 503 to give, and a producer waits as long as it takes. */
static bool produce(sf_conn *self)
{
    sf_source *source = self->source;
    if (source->watch && !self->watching) {
        finish_call(self);
        self->watching = true;
        source->watch(source, sf_loop_wake, &self->slot);
    }
    if (is_cut(self)) {
        end_run(self);
        return end_response(self);
    }
    if (sf_conn_yields(self))
        return false;
    if (!may_run(self))
        return sf_conn_wait(self, 0, sf_conn_stop_deadline(self));
    self->causes &= ~(unsigned)SF_TURN_WOKEN;
    sf_piece piece = source->next(source);
    end_run(self);
    if (piece.kind == SF_PIECE_AWAIT)
        return begin_to_await(self, piece);
    if (piece.kind != SF_PIECE_FAILED)
        return send_piece(self, piece);
    self->ending = SF_ENDED_FAILED;
    return end_response(self);
}

static bool pause_stream(sf_conn *self)
{
    /* A listener has nothing to say, so its socket is read only to notice that it has left. */
    bool left = self->causes & SF_TURN_READY && sf_conn_read(self) == 0;
    self->causes &= ~(unsigned)SF_TURN_READY;
    self->input_size = self->content = 0;
    if (left || self->causes & SF_TURN_DROPPED || sf_conn_stopping(self))
        return send_piece(self, (sf_piece){ .kind = SF_PIECE_LAST });
    if (!(self->causes & SF_TURN_WOKEN) && sf_clock_monotonic(NULL) < self->deadline)
        return sf_conn_wait(self, UV_READABLE, self->deadline);
    self->stage = produce;
    return true;
}

/* A message's function takes its turn for a worker as the route's handler would. */
static bool hand_over_input(sf_conn *self)
{
    sf_source *source = self->source;
    if (!sf_scheduler_enter(self->service->scheduler, &self->ticket, source->route, source->client))
        return sf_conn_wait(self, 0, sf_conn_stop_deadline(self));
    sf_conn_consume(self, source->receive(source, (sf_bytes){ self->input, self->input_size }));
    end_run(self);
    self->stage = produce;
    return true;
}

/* The pause of a WebSocket. Nothing is read while output waits, so a client cannot pile that up. */
static bool converse(sf_conn *self)
{
    sf_source *source = self->source;
    source->sent(source);
    /* With events waiting there is no pause in which the loop could see input. */
    bool readable =
        self->causes & SF_TURN_READY || !self->pause_ms || sf_duplex_has_more(&self->duplex);
    ssize_t count = readable && !self->input_size ? sf_conn_read(self) : SF_DUPLEX_BLOCKED;
    self->causes &= ~(unsigned)SF_TURN_READY;
    if (count == 0 || self->causes & SF_TURN_DROPPED || sf_conn_stopping(self)) {
        end_run(self);
        source->receive(source, (sf_bytes){ 0 });
        return send_piece(self, source->next(source));
    }
    if (self->input_size || source->has_more)
        return hand_over_input(self);
    if (!(self->causes & SF_TURN_WOKEN) && sf_clock_monotonic(NULL) < self->deadline)
        return sf_conn_wait(self, UV_READABLE, self->deadline);
    self->stage = produce;
    return true;
}

static bool wait_for_room(sf_conn *self)
{
    /* A wake that comes meanwhile must not be lost. */
    if (self->causes & SF_TURN_WOKEN)
        self->pause_ms = 0;
    sf_source *source = self->source;
    if (!sf_pace_keep(&self->pace, self->duplex.socket, self->duplex.written,
                      self->service->loop->options->timeout_ms) ||
        (source && source->has_failed && source->has_failed(source)))
        self->ending = SF_ENDED_TOO_SLOW;
    if (is_cut(self))
        return end_response(self);
    int64_t stop = sf_conn_stop_deadline(self);
    return sf_conn_wait(self, self->duplex.blocked_on,
                        stop < self->pace.deadline ? stop : self->pace.deadline);
}

static bool send_output(sf_conn *self)
{
    if (!sf_duplex_send(&self->duplex, &self->output, &self->ending))
        return wait_for_room(self);
    if (self->ending || !self->source || self->last_piece == SF_PIECE_LAST)
        return send_tail(self);
    self->stage = produce;
    if (self->last_piece == SF_PIECE_PAUSE) {
        int64_t pause_ms = self->pause_ms < SF_TEN_YEARS_MS ? self->pause_ms : SF_TEN_YEARS_MS;
        self->deadline = sf_clock_monotonic(NULL) + pause_ms;
        self->stage = self->source->receive ? converse : pause_stream;
    }
    return true;
}

/* With nowhere to keep the answer, it gets one try. */
bool sf_stage_out_of_memory(sf_conn *self)
{
    sf_spare spare;
    self->output = (sf_output){ .parts = { sf_write_out_of_memory(&spare, &self->framing) } };
    sf_duplex_send(&self->duplex, &self->output, &self->ending);
    self->output = (sf_output){ 0 };
    self->stage = self->after_response;
    return true;
}

static bool begin_response(sf_conn *self)
{
    sf_exchange *exchange = &self->call->exchange;
    const sf_source *source = exchange->out.body.source;
    self->framing.last |= (source && source->watch) || !sf_conn_may_skip_body(self) ||
                          self->causes & SF_TURN_DROPPED || sf_conn_stopping(self);

    sf_prepared response =
        sf_prepare_response(exchange, &self->framing, MAX_COPIED_BODY, &self->call->spare);
    self->stage = send_output;
    self->output = (sf_output){ .parts = { response.text }, .file = response.rest.file };
    self->source = response.rest.source;
    if (self->source && self->source->receive) {
        self->source->route = exchange->route;
        self->source->client = exchange->client;
        self->framing.old = true;        /* no chunks */
        self->parser.unread = INT64_MAX; /* so the client's last frames are waited for */
    }
    if (self->source)
        return send_piece(self, (sf_piece){ .kind = SF_PIECE_MORE, .bytes = response.rest.bytes });
    self->output.parts[1] = response.rest.bytes;
    hold_back_tail(self);
    return true;
}

bool sf_stage_run(sf_conn *self)
{
    sf_call *call = self->call;
    if (!may_run(self)) {
        if (!call->run_deadline)
            call->run_deadline = sf_conn_timeout(self);
        if (!(self->causes & SF_TURN_DROPPED) && sf_clock_monotonic(NULL) < call->run_deadline)
            return sf_conn_wait(self, 0, call->run_deadline);
        end_run(self);
        call->exchange.turned_away = true;
    }
    self->service->responder.run(&call->exchange);
    end_run(self);
    return begin_response(self);
}

#include "socket.h"

#include "base/arena.h"
#include "base/clock.h"
#include "frames.h"
#include "http/request.h"
#include "i18n/text.h"
#include "sse/recheck.h"
#include "json/json.h"

#include <stddef.h>
#include <stdlib.h>

enum {
    DEFAULT_MAX_MESSAGE = 64 * 1024,
    IDLE_SIZE = 2048, /* about what an idle socket holds, with two copies of its request's head */
    PING_AFTER_MS = 25000,
    PONG_WITHIN_MS = 30000,
    LONGEST_REASON = 123
};

typedef struct websocket {
    sf_source source; /* first, so that a pointer to it leads here */
    sf_source *events;
    struct websocket **owner; /* in the request's arena, until the transport takes over */
    const sf_websocket_rules *rules;
    const sf_clock *clock;
    sf_credentials *credentials;
    sf_frames frames;
    const sf_websocket_message *message; /* during a call; NULL for `onOpen` */
    int64_t due;                         /* the time for a ping, or else for its answer */
    bool pinged;
    bool opened;
    bool handed_out; /* the transport has the output */
} websocket;

/* The socket whose function this thread is running. */
static _Thread_local websocket *calling;

static void call_app(sf_request *req, void *data)
{
    websocket *self = data;
    const sf_websocket_rules *rules = self->rules;
    calling = self;
    if (!self->message)
        rules->onOpen(req);
    else if (rules->rateLimit.keyPrefix && sf_request_enforce(req, &rules->rateLimit, NULL))
        sf_frames_close(&self->frames, SF_TRY_AGAIN_LATER, "too_many_messages");
    else if (!sf_request_failed(req))
        rules->onMessage(req, *self->message);
    calling = NULL;
}

static void close_as_refused(websocket *self, bool failed)
{
    sf_frames_close(&self->frames,
                    failed ? WSLAY_CODE_INTERNAL_SERVER_ERROR : WSLAY_CODE_POLICY_VIOLATION,
                    failed ? NULL : "not_allowed");
}

static void call(websocket *self, const sf_websocket_message *message)
{
    size_t before = self->frames.output.size;
    self->message = message;
    sf_status status = sf_credentials_act(self->credentials, call_app, self);
    if (status == SF_OK)
        return;
    sf_frames_unsend(&self->frames, before);
    close_as_refused(self, status != SF_NOT_FOUND);
}

static void deliver(sf_frames *frames, sf_websocket_message message)
{
    websocket *self = (websocket *)((char *)frames - offsetof(websocket, frames));
    if (self->rules->onMessage)
        call(self, &message);
    else
        sf_frames_close(frames, WSLAY_CODE_UNSUPPORTED_DATA, NULL);
}

/* The transport asks for more only when it has sent what it had. */
static void forget_sent(websocket *self)
{
    if (self->handed_out)
        sf_frames_sent(&self->frames);
    self->handed_out = false;
}

static size_t receive(sf_source *source, sf_bytes bytes)
{
    websocket *self = (websocket *)source;
    forget_sent(self);
    self->pinged = false;
    self->due = sf_clock_monotonic(self->clock) + PING_AFTER_MS;
    if (!bytes.data)
        sf_frames_close(&self->frames, WSLAY_CODE_GOING_AWAY, NULL);
    if (!self->opened && !self->frames.closed) {
        self->opened = true;
        call(self, NULL);
    }
    return sf_frames_receive(&self->frames, bytes);
}

/* An event is in the form of a stream, with each line of its data after "data: ". */
static void send_event(websocket *self, sf_bytes event)
{
    if (!event.size || *(const char *)event.data == ':')
        return;
    char *data = malloc(event.size);
    if (!data) {
        close_as_refused(self, true);
        return;
    }
    size_t size = 0;
    for (sf_span rest = { event.data, event.size }; rest.size;) {
        sf_span line = sf_span_cut(&rest, '\n');
        if (line.size < 6 || memcmp(line.data, "data: ", 6) != 0)
            continue;
        memcpy(data + size, line.data + 6, line.size - 6);
        size += line.size - 6;
        data[size++] = '\n';
    }
    if (size)
        sf_frames_send(&self->frames, WSLAY_TEXT_FRAME, (sf_bytes){ data, size - 1 });
    free(data);
}

/* Returns how long it may be until the next call. */
static int64_t take_event(websocket *self)
{
    sf_piece piece = self->events->next(self->events);
    if (piece.kind == SF_PIECE_FAILED && self->events->has_failed(self->events))
        sf_frames_close(&self->frames, SF_TRY_AGAIN_LATER, "too_slow");
    else if (piece.kind == SF_PIECE_FAILED || piece.kind == SF_PIECE_LAST)
        close_as_refused(self, piece.kind == SF_PIECE_FAILED);
    else
        send_event(self, piece.bytes);
    return piece.kind == SF_PIECE_PAUSE ? piece.pause_ms : 0;
}

/* A client that has vanished without a word would otherwise keep its place for good. */
static int64_t check_presence(websocket *self)
{
    int64_t now = sf_clock_monotonic(self->clock);
    if (now >= self->due && self->pinged) {
        sf_frames_close(&self->frames, WSLAY_CODE_GOING_AWAY, "no_pong");
    } else if (now >= self->due) {
        sf_frames_send(&self->frames, WSLAY_PING, (sf_bytes){ "", 0 });
        self->pinged = true;
        self->due = now + PONG_WITHIN_MS;
    }
    return self->due - now;
}

/* It always pauses, if only for no time, because that is when the transport reads. */
static sf_piece next_piece(sf_source *source)
{
    websocket *self = (websocket *)source;
    sf_frames *frames = &self->frames;
    forget_sent(self);
    int64_t pause_ms = frames->closed || !self->opened ? 0 : take_event(self);
    int64_t presence_ms = check_presence(self);
    if (!frames->output.size)
        sf_frames_sent(frames);
    self->handed_out = frames->output.size;
    source->has_more = !self->opened;
    return (sf_piece){
        .kind = frames->closed ? SF_PIECE_LAST : SF_PIECE_PAUSE,
        .bytes = { frames->output.data, frames->output.size },
        .pause_ms = presence_ms < pause_ms ? presence_ms : pause_ms,
    };
}

static void sent(sf_source *source)
{
    forget_sent((websocket *)source);
}

static void watch(sf_source *source, void (*wake)(void *data), void *data)
{
    sf_source *events = ((websocket *)source)->events;
    events->watch(events, wake, data);
}

static bool has_failed(sf_source *source)
{
    websocket *self = (websocket *)source;
    return self->events->has_failed(self->events) || sf_charge_must_yield(&self->frames.charge);
}

static void free_socket(websocket *self)
{
    sf_frames_end(&self->frames);
    sf_credentials_free(self->credentials);
    free(self);
}

static void close_socket(sf_source *source, sf_ending ending)
{
    websocket *self = (websocket *)source;
    self->events->close(self->events, ending);
    free_socket(self);
}

static void detach(sf_source *source, sf_request *req)
{
    websocket *self = (websocket *)source;
    *self->owner = NULL;
    self->events->detach(self->events, req);
}

/* For a response that was made and then replaced by another. */
static void free_unsent(void *owner)
{
    if (*(websocket **)owner)
        free_socket(*(websocket **)owner);
}

sf_source *sf_websocket_new(sf_request *req, sf_source *events)
{
    websocket **owner =
        sf_arena_defer(req->arena, free_unsent, sf_arena_alloc(req->arena, sizeof *owner));
    websocket *self = owner ? malloc(sizeof *self) : NULL;
    if (!self) {
        sf_arena_fail(req->arena);
        return NULL;
    }
    const sf_websocket_rules *rules = req->route->webSocket.rules;
    const sf_charge *charge = sf_arena_charge(req->arena);
    *self = (websocket){
        .source = { .next = next_piece,
                    .watch = watch,
                    .close = close_socket,
                    .has_failed = has_failed,
                    .detach = detach,
                    .receive = receive,
                    .sent = sent },
        .events = events,
        .owner = owner,
        .rules = rules,
        .clock = req->site->options.clock,
        .credentials = sf_credentials_new(req),
        .frames = { .charge = { .budget = charge->budget, .client = charge->client },
                    .max_message = rules->maxMessage ? rules->maxMessage : DEFAULT_MAX_MESSAGE,
                    .deliver = deliver },
        .due = sf_clock_monotonic(req->site->options.clock) + PING_AFTER_MS,
        .opened = !rules->onOpen,
    };
    *owner = self;
    if (!self->credentials)
        sf_arena_fail(req->arena);
    return self->credentials && sf_charge_take(&self->frames.charge, SF_MEMORY, IDLE_SIZE)
               ? &self->source
               : NULL;
}

/* NULL if the request has failed, or is not that of a socket's function. */
static sf_frames *frames_of(sf_request *req, const char *function)
{
    if (!calling)
        sf_mistake(req->arena, "%s is for a socket's onOpen and onMessage alone", function);
    return calling && !sf_request_failed(req) ? &calling->frames : NULL;
}

void sf_websocket_send(sf_request *req, sf_data data)
{
    const char *text = data.kind == SF_DATA_TEXT_ ? sf_data_checked_text(req->arena, data.pointer)
                                                  : sf_json_text(req->arena, data);
    sf_frames *frames = frames_of(req, __func__);
    if (frames)
        sf_frames_send(frames, WSLAY_TEXT_FRAME, (sf_bytes){ text, strlen(text) });
}

void sf_websocket_send_bytes(sf_request *req, sf_bytes content)
{
    sf_frames *frames = frames_of(req, __func__);
    if (frames)
        sf_frames_send(frames, WSLAY_BINARY_FRAME, content);
}

void sf_websocket_close(sf_request *req, int code, const char *reason)
{
    sf_span why = sf_span_of(reason ? reason : "");
    if (!(code == 1000 || code == 1008 || (code >= 3000 && code <= 4999)) ||
        why.size > LONGEST_REASON || !sf_text_is_valid(why))
        sf_mistake(req->arena,
                   "a socket closes with 1000, 1008 or 3000 to 4999, and up to %d bytes of text",
                   LONGEST_REASON);
    sf_frames *frames = frames_of(req, __func__);
    if (frames)
        sf_frames_close(frames, (uint16_t)code, reason);
}

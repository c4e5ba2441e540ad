#include "sse/stream.h"

#include "base/arena.h"
#include "base/clock.h"
#include "http/response.h"
#include "limit/in_flight.h"
#include "sse/recheck.h"

#include <stdlib.h>

enum { RECHECK_MS = 5000, HEARTBEAT_MS = 15000 };

/* A comment, which clients ignore. */
static const sf_bytes heartbeat = { ":\n\n", 3 };

typedef struct stream {
    sf_source source; /* first, so that a pointer to it leads here */
    sf_hub *hub;
    struct stream **owner;       /* in the request's arena, until the transport takes over */
    sf_credentials *credentials; /* NULL if there is nothing to check again */
    sf_place *places;            /* under caps on requests in flight */
    sf_event *sending;
    int64_t recheck_at;
    int64_t cleared; /* events up to this serial were there before a check that passed */
    int64_t heartbeat_at;
    sf_reader reader;
    sf_subscription subscriptions[];
} stream;

static int64_t now_of(const stream *self)
{
    return sf_clock_monotonic(self->hub->site->options.clock);
}

static sf_piece next_piece(sf_source *source)
{
    stream *self = (stream *)source;
    sf_event_release(self->sending);
    self->sending = NULL;

    int64_t now = now_of(self);
    sf_taken taken = sf_hub_take(self->hub, &self->reader);
    self->sending = taken.event;
    if (taken.dropped)
        return (sf_piece){ .kind = SF_PIECE_FAILED };

    /* Only the database knows whether another process has ended the session meanwhile. */
    bool is_newer = self->credentials && taken.event && taken.event->serial > self->cleared;
    if (is_newer || now >= self->recheck_at) {
        self->cleared = self->hub->last_serial;
        sf_status status = sf_credentials_check(self->credentials);
        if (status != SF_OK)
            return (sf_piece){ .kind = status == SF_NOT_FOUND ? SF_PIECE_LAST : SF_PIECE_FAILED };
        self->recheck_at = now + RECHECK_MS;
    }

    sf_piece piece = { .kind = taken.more ? SF_PIECE_MORE : SF_PIECE_PAUSE };
    if (taken.event)
        piece.bytes = (sf_bytes){ taken.event->text, taken.event->size };
    else if (now >= self->heartbeat_at)
        piece.bytes = heartbeat;
    if (piece.bytes.size)
        self->heartbeat_at = now + HEARTBEAT_MS;
    piece.pause_ms =
        (self->recheck_at < self->heartbeat_at ? self->recheck_at : self->heartbeat_at) - now;
    return piece;
}

static bool has_failed(sf_source *source)
{
    stream *self = (stream *)source;
    return sf_hub_has_dropped(self->hub, &self->reader);
}

static void watch(sf_source *source, void (*wake)(void *data), void *data)
{
    stream *self = (stream *)source;
    sf_hub_watch(self->hub, &self->reader, wake, data);
}

static void close_stream(sf_source *source, sf_ending ending)
{
    stream *self = (stream *)source;
    sf_hub_leave(self->hub, &self->reader, ending == SF_ENDED_TOO_SLOW);
    sf_places_leave(&self->places);
    sf_event_release(self->sending);
    sf_credentials_free(self->credentials);
    free(self);
}

static void detach(sf_source *source, sf_request *req)
{
    stream *self = (stream *)source;
    *self->owner = NULL;
    self->places = req->answer->places;
    req->answer->places = NULL;
}

/* For a response that was made and then replaced by another. */
static void close_unsent(void *owner)
{
    stream *self = *(stream **)owner;
    if (self)
        close_stream(&self->source, SF_ENDED_WHOLE);
}

sf_response *sf_event_stream_open(sf_request *req, sf_hub *hub, const char *const *topics)
{
    sf_response *response = sf_response_new(req, 200);
    stream **owner =
        sf_arena_defer(req->arena, close_unsent, sf_arena_alloc(req->arena, sizeof *owner));
    stream *self =
        owner ? malloc(sizeof *self + sf_names_count(topics) * sizeof(sf_subscription)) : NULL;
    if (!self) {
        sf_arena_fail(req->arena);
        return response;
    }
    const sf_charge *charge = sf_arena_charge(req->arena);
    *self = (stream){
        .source = { .next = next_piece,
                    .watch = watch,
                    .close = close_stream,
                    .has_failed = has_failed,
                    .detach = detach },
        .hub = hub,
        .owner = owner,
        .reader = { .route = req->route,
                    .subscriptions = self->subscriptions,
                    .charge = { .budget = charge->budget, .client = charge->client } },
    };
    if (!sf_hub_join(hub, &self->reader, topics)) {
        free(self);
        return sf_reply_unavailable(req);
    }
    *owner = self;

    bool guarded = req->user || *req->middleware || req->route->authorize.check;
    if (guarded && !(self->credentials = sf_credentials_new(req)))
        sf_arena_fail(req->arena);
    self->recheck_at = guarded ? now_of(self) + RECHECK_MS : INT64_MAX;
    self->heartbeat_at = now_of(self) + HEARTBEAT_MS;

    response->type = "text/event-stream";
    sf_headers_add(&response->headers, "Cache-Control", "no-store");
    sf_headers_add(&response->headers, "X-Accel-Buffering", "no"); /* or nginx holds events back */
    /* Some proxies and browsers pass on no head until the body has begun. */
    response->body = (sf_body){ .bytes = heartbeat, .source = &self->source };
    return response;
}

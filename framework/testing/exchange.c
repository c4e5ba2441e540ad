/* The test kit's transport, which takes a whole request and gives back a whole response. */
#include "test.h"

#include "base/arena.h"
#include "transport/writer.h"

#include <poll.h>
#include <unistd.h>

/* An exchange with all that it needs until its end. It lives in its own arena. */
typedef struct sf_test_flight {
    sf_exchange exchange;
    sf_responder responder;
    sf_bytes unread;
    sf_ending ending;
    bool finished;
} sf_test_flight;

static ssize_t read_body(void *transport, char *buffer, size_t size)
{
    sf_bytes *rest = transport;
    size = size < rest->size ? size : rest->size;
    if (!size)
        return 0;
    memcpy(buffer, rest->data, size);
    *rest = (sf_bytes){ (const char *)rest->data + size, rest->size - size };
    return (ssize_t)size;
}

/* A client that holds its request reads only what is there, and will have left before the rest. */
static sf_ending collect(const sf_body *body, bool hold, sf_buffer *text)
{
    sf_buffer_add(text, body->bytes.data, body->bytes.size);
    size_t size = (size_t)body->file.size;
    char *end = size ? sf_buffer_reserve(text, size) : NULL;
    if (end && pread(body->file.descriptor, end, size, body->file.offset) != body->file.size)
        return SF_ENDED_FAILED;
    if (end)
        text->data[text->size += size] = '\0';

    sf_piece piece = { .kind =
                           body->source && !body->source->watch ? SF_PIECE_MORE : SF_PIECE_LAST };
    while (piece.kind == SF_PIECE_MORE || piece.kind == SF_PIECE_AWAIT) {
        if (piece.kind == SF_PIECE_AWAIT && hold)
            return SF_ENDED_CLIENT_GONE;
        if (piece.kind == SF_PIECE_AWAIT)
            poll(&(struct pollfd){ .fd = piece.descriptor, .events = POLLIN }, 1,
                 piece.pause_ms < 1000 ? (int)piece.pause_ms : 1000);
        piece = body->source->next(body->source);
        sf_buffer_add(text, piece.bytes.data, piece.bytes.size);
    }
    return piece.kind == SF_PIECE_LAST ? SF_ENDED_WHOLE : SF_ENDED_FAILED;
}

/* A request's headers may hide its body's length, or claim more than will come. */
static int64_t declared_size(const sf_incoming *in, sf_bytes body)
{
    int64_t size = (int64_t)body.size, claimed;
    for (const sf_header *header = in->headers; header && header < in->headers + in->header_count;
         header++) {
        sf_span value = sf_span_trim(sf_span_of(header->value));
        if (strcasecmp(header->name, "Transfer-Encoding") == 0 && sf_span_is(value, "chunked"))
            return SF_BODY_CHUNKED;
        if (strcasecmp(header->name, "Content-Length") == 0 && sf_span_to_int(value, &claimed) &&
            claimed > size)
            size = claimed;
    }
    return size;
}

static void finish(sf_test_flight *flight)
{
    sf_exchange *exchange = &flight->exchange;
    if (flight->finished)
        return;
    flight->finished = true;
    if (!flight->ending && exchange->before_end)
        exchange->before_end(exchange);
    flight->responder.finish(exchange, flight->ending);
}

void sf_test_end_exchange(sf_test_flight *flight)
{
    if (!flight)
        return;
    finish(flight);
    sf_arena_free(flight->exchange.arena);
}

sf_test_outcome sf_test_begin_exchange(sf_app *app, sf_incoming in, sf_bytes body, bool hold,
                                       sf_arena *arena)
{
    sf_test_outcome outcome = { .status = 500, .head.arena = arena, .body.arena = arena };
    sf_arena *own = sf_arena_new();
    sf_test_flight *flight = own ? sf_arena_alloc(own, sizeof *flight) : NULL;
    if (!flight) {
        sf_arena_free(own);
        return outcome;
    }
    in.body_size = declared_size(&in, body);
    in.read = read_body;
    in.transport = &flight->unread;
    *flight = (sf_test_flight){ .exchange = { .arena = own, .in = in },
                                .responder = sf_dispatcher_responder(&app->dispatcher),
                                .unread = body };
    flight->responder.admit(flight->responder.context, &flight->exchange);
    flight->responder.run(&flight->exchange);

    const sf_outgoing *out = &flight->exchange.out;
    sf_source *events = out->body.source && out->body.source->close ? out->body.source : NULL;
    outcome.status = out->status;
    sf_write_head(&outcome.head, out, &(sf_framing){ 0 });
    if (!out->head_only)
        flight->ending = collect(&out->body, hold, &outcome.body);
    outcome.ending = flight->ending;
    if (!hold || events)
        finish(flight);
    if (events && out->head_only)
        events->close(events, SF_ENDED_WHOLE);
    else
        outcome.stream = events;
    outcome.out_of_memory = sf_arena_failed(own);
    if (hold)
        outcome.held = flight;
    else
        sf_test_end_exchange(flight);
    return outcome;
}

/* The test kit's transport, which takes a whole request and gives back a whole response. */
#include "test.h"

#include "base/arena.h"
#include "transport/writer.h"

#include <unistd.h>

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

static sf_ending collect(const sf_body *body, sf_buffer *text)
{
    sf_buffer_add(text, body->bytes.data, body->bytes.size);
    size_t size = (size_t)body->file.size;
    char *end = size ? sf_buffer_reserve(text, size) : NULL;
    if (end && pread(body->file.descriptor, end, size, body->file.offset) != body->file.size)
        return SF_ENDED_FAILED;
    text->size += end ? size : 0;

    sf_piece piece = { .kind =
                           body->source && !body->source->watch ? SF_PIECE_MORE : SF_PIECE_LAST };
    while (piece.kind == SF_PIECE_MORE) {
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

sf_test_outcome sf_test_begin_exchange(sf_app *app, sf_incoming in, sf_bytes body, bool hold,
                                       sf_arena *arena)
{
    sf_test_outcome outcome = { .status = 500, .head.arena = arena, .body.arena = arena };
    sf_exchange exchange = { .arena = sf_arena_new(), .in = in };
    if (!exchange.arena)
        return outcome;
    exchange.in.body_size = declared_size(&in, body);
    exchange.in.read = read_body;
    exchange.in.transport = &body;

    sf_responder responder = sf_dispatcher_responder(&app->dispatcher);
    responder.admit(responder.context, &exchange);
    responder.run(&exchange);

    const sf_outgoing *out = &exchange.out;
    outcome.status = out->status;
    sf_write_head(&outcome.head, out, &(sf_framing){ 0 });
    outcome.ending = out->head_only ? SF_ENDED_WHOLE : collect(&out->body, &outcome.body);
    responder.finish(&exchange, outcome.ending);
    if (out->body.source && out->body.source->close && !out->head_only)
        outcome.stream = out->body.source;
    else if (out->body.source && out->body.source->close)
        out->body.source->close(out->body.source, SF_ENDED_WHOLE);
    outcome.out_of_memory = sf_arena_failed(exchange.arena);
    if (hold)
        outcome.held = exchange.arena;
    else
        sf_arena_free(exchange.arena);
    return outcome;
}

sf_test_outcome sf_test_exchange(sf_app *app, sf_incoming in, sf_bytes body, sf_arena *arena)
{
    sf_test_outcome outcome = sf_test_begin_exchange(app, in, body, false, arena);
    if (outcome.stream)
        outcome.stream->close(outcome.stream, SF_ENDED_WHOLE);
    outcome.stream = NULL;
    return outcome;
}

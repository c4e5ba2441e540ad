/* Responses whose body comes from a callback, piece by piece. */
#include "base/arena.h"
#include "base/clock.h"
#include "http/meter.h"
#include "http/response.h"

#include <sf/stream.h>

typedef struct production {
    sf_source source; /* first, so that a pointer to it leads here */
    sf_request *req;
    sf_producer *produce;
    void *state;
    sf_arena *piece; /* holds the latest piece, and all that was allocated to make it */
    sf_piece sequel; /* what the latest call asked for, if its kind is not SF_PIECE_MORE */
} production;

static const sf_slot production_slot = SF_SLOT(production *);

/* NULL, and a mistake, unless the request has a producer. */
static sf_piece *sequel_of(sf_request *req, const char *function)
{
    production **self = (production **)sf_request_get(req, &production_slot);
    if (!self)
        sf_request_mistake(req, "only a producer may call %s", function);
    return self ? &(*self)->sequel : NULL;
}

void sf_request_await(sf_request *req, int descriptor, int64_t ms)
{
    sf_piece *sequel = sequel_of(req, __func__);
    if (sequel && sequel->kind != SF_PIECE_FAILED)
        *sequel = (sf_piece){ .kind = SF_PIECE_AWAIT,
                              .pause_ms = ms < 0                 ? 0
                                          : ms < SF_TEN_YEARS_MS ? ms
                                                                 : SF_TEN_YEARS_MS,
                              .descriptor = descriptor };
}

void sf_request_cut(sf_request *req)
{
    sf_piece *sequel = sequel_of(req, __func__);
    if (sequel)
        *sequel = (sf_piece){ .kind = SF_PIECE_FAILED };
}

bool sf_request_is_abandoned(const sf_request *req)
{
    return req->in->has_left && req->in->has_left(req->in->transport);
}

/* Calls the producer. Returns whether the body goes on, if only to be cut. */
static bool call_producer(production *self, sf_buffer *out)
{
    return self->produce(self->req, out, self->state) || self->sequel.kind == SF_PIECE_FAILED;
}

static void free_piece(void *data)
{
    production *self = data;
    sf_arena_free(self->piece);
    self->piece = NULL;
}

/* Whether the piece is sound. If not, the cause is in the log. */
static bool settle(sf_request *req, const sf_arena *lasting)
{
    if (req->answer->headers.count || req->extras.hooks)
        sf_request_mistake(req, "a producer set a header or a hook after the head was sent");
    sf_request_end_transaction(req, true);
    if (sf_arena_failed(lasting))
        sf_arena_fail(req->arena);
    if (!sf_request_failed(req))
        return true;
    if (!req->scope.mistake)
        sf_request_log(req, SF_LOG_ERROR, "%s %s: %s", req->in->method, req->in->path,
                       sf_request_failure(req).message);
    return false;
}

/* The request borrows the piece's arena for the call, and then forgets all that it learnt. */
static sf_piece next_piece(sf_source *source)
{
    production *self = (production *)source;
    sf_request *req = self->req;
    const sf_piece sequel = self->sequel;
    self->sequel.kind = SF_PIECE_MORE;
    free_piece(self);
    if (sequel.kind != SF_PIECE_MORE)
        return sequel;

    const sf_charge *charge = sf_arena_charge(req->arena);
    if ((self->piece = sf_arena_new()))
        sf_arena_charge_to(self->piece, charge->budget, charge->client);
    sf_answer *answer = self->piece ? sf_arena_alloc(self->piece, sizeof *answer) : NULL;
    if (!answer)
        return (sf_piece){ .kind = SF_PIECE_FAILED };

    const sf_request before = *req;
    sf_buffer out = { .arena = self->piece };
    req->arena = answer->headers.arena = self->piece;
    req->answer = answer;
    req->db = NULL;
    req->extras.hooks = NULL;
    sf_arena_set_scope(req->arena, &req->scope);

    sf_scope *outer = sf_scope_enter(&req->scope);
    bool more = call_producer(self, &out);
    bool sound = settle(req, before.arena);
    sf_scope_enter(outer);
    *req = before;

    if (!sound)
        return (sf_piece){ .kind = SF_PIECE_FAILED };
    if (!more)
        sf_meter_end(req, (sf_outcome){ .status = 200 }, false);
    return (sf_piece){ .kind = more ? SF_PIECE_MORE : SF_PIECE_LAST,
                       .bytes = { out.data, out.size } };
}

sf_response *sf_reply_produced(sf_request *req, const char *type, sf_producer *produce,
                               const void *state, size_t size)
{
    if (!produce)
        return sf_request_mistake(req, "a produced response needs a producer");

    sf_response *response = sf_response_new(req, 200);
    sf_headers_add_checked(&response->headers, "Content-Type", type);
    response->sandboxed = !req->route->ownPages;
    production *self = sf_arena_alloc(req->arena, sizeof *self);
    void *copy = sf_arena_copy(req->arena, state, state ? size : 0);
    if (!sf_arena_defer(req->arena, free_piece, self) ||
        !sf_arena_take(req->arena, SF_WORKERS, 1) || sf_request_failed(req))
        return response;
    *self =
        (production){ .source.next = next_piece, .req = req, .produce = produce, .state = copy };
    sf_request_put(req, &production_slot, (const void *)&self);

    sf_buffer first = { .arena = req->arena };
    if (strcmp(req->in->method, "HEAD") == 0 || call_producer(self, &first))
        response->body.source = &self->source;
    response->body.bytes = (sf_bytes){ first.data, first.size };
    return response;
}

#include "http/body.h"

#include "base/arena.h"
#include "http/upload.h"

enum { READ_STEP = 16 << 10 };

bool sf_body_is_withheld(const sf_request *req)
{
    return req->route->upload.max && !req->intake.admitted;
}

static bool end(sf_intake *intake, sf_fault fault)
{
    if (intake->receiver && !fault.code)
        fault = sf_upload_take(intake->receiver, (sf_span){ 0 });
    if (intake->receiver && fault.code)
        sf_upload_discard(intake->receiver);
    intake->ended = true;
    intake->fault = fault;
    return false;
}

bool sf_body_wanted(sf_request *req)
{
    sf_intake *intake = &req->intake;
    int64_t cap = intake->receiver ? INT64_MAX : sf_body_cap(req->route);
    if (intake->ended || sf_body_is_withheld(req))
        return false;
    if (req->in->body_size > cap || intake->size > cap)
        return end(intake, SF_FAULT_AT(BODY_TOO_LARGE, cap));
    if (sf_arena_failed(req->arena))
        return end(intake, SF_FAULT(BODY_INCOMPLETE));
    return intake->size != req->in->body_size || end(intake, SF_FAULT(NONE));
}

/* The arena keeps what a buffer outgrows, so a long body takes few and large steps. */
static void keep(sf_intake *intake, int64_t declared, sf_span piece)
{
    sf_buffer *bytes = &intake->bytes;
    int64_t step = 3 * intake->size, rest = declared - (int64_t)bytes->size;
    if (piece.size >= bytes->capacity - bytes->size && rest > 0)
        sf_buffer_reserve(bytes, (size_t)(rest < step ? rest : step));
    sf_buffer_add(bytes, piece.data, piece.size);
}

/* Memory follows the bytes that arrive, not the length that the client claims. */
bool sf_body_feed(sf_request *req, const char *data, ssize_t count)
{
    sf_intake *intake = &req->intake;
    if (count == 0 && req->in->body_size == SF_BODY_CHUNKED)
        return end(intake, SF_FAULT(NONE));
    if (count <= 0)
        return end(intake, count == SF_READ_TIMED_OUT ? SF_FAULT(BODY_TIMED_OUT)
                                                      : SF_FAULT(BODY_INCOMPLETE));

    sf_fault fault = { 0 };
    intake->size += count;
    if (intake->receiver)
        fault = sf_upload_take(intake->receiver, (sf_span){ data, (size_t)count });
    else
        keep(intake, req->in->body_size, (sf_span){ data, (size_t)count });
    return fault.code ? end(intake, fault) : sf_body_wanted(req);
}

static void read_rest(sf_request *req)
{
    const sf_incoming *in = req->in;
    size_t step =
        in->body_size > 0 && in->body_size < READ_STEP ? (size_t)in->body_size : READ_STEP;
    char *piece = sf_arena_alloc(req->arena, step);
    while (sf_body_feed(req, piece, piece ? in->read(in->transport, piece, step) : SF_READ_BROKEN))
        continue;
}

sf_bytes sf_request_body(sf_request *req)
{
    const sf_intake *intake = &req->intake;
    if (sf_body_wanted(req))
        read_rest(req);
    return intake->fault.code ? (sf_bytes){ "", 0 }
                              : (sf_bytes){ sf_buffer_text(&intake->bytes), intake->bytes.size };
}

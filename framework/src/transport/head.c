#include "transport/head.h"

#include "base/span.h"

static bool read_length(sf_span text, int64_t *length)
{
    return text.size && *text.data != '+' && *text.data != '-' && sf_span_to_int(text, length);
}

static sf_fault read_headers(sf_incoming *in, sf_framing *framing)
{
    int sizes = 0, hosts = 0;
    for (size_t i = 0; i < in->header_count; i++) {
        sf_span name = sf_span_of(in->headers[i].name);
        sf_span value = sf_span_trim(sf_span_of(in->headers[i].value));

        if (sf_span_is(name, "Content-Length")) {
            if (sizes++ || !read_length(value, &in->body_size))
                return SF_FAULT(BAD_FRAMING);
        } else if (sf_span_is(name, "Transfer-Encoding")) {
            if (sizes++ || framing->old || !sf_span_is(value, "chunked"))
                return SF_FAULT(BAD_FRAMING);
            in->body_size = SF_BODY_CHUNKED;
        } else if (sf_span_is(name, "Host")) {
            if (hosts++ || strpbrk(in->headers[i].value, "/\\?#@\"<>"))
                return SF_FAULT(BAD_HEADER);
        } else if (sf_span_is(name, "Expect")) {
            framing->expects_continue = !framing->old && sf_span_is(value, "100-continue");
        } else if (sf_span_is(name, "Connection")) {
            framing->last |= sf_span_lists(value, "close");
        }
    }
    return hosts || framing->old ? SF_FAULT(NONE) : SF_FAULT(NO_HOST);
}

sf_framing sf_head_check(sf_incoming *in, bool old)
{
    sf_framing framing = { .old = old, .last = old };
    if (!in->fault.code)
        in->fault = read_headers(in, &framing);
    if (!in->fault.code)
        return framing;
    in->body_size = 0;
    return (sf_framing){ .old = old, .last = true };
}

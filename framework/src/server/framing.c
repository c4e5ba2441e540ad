#include "server/framing.h"

#include "base/span.h"

static const char *end_of(const char *text)
{
    return text + strlen(text);
}

/*
 * CivetWeb stops without a word at a line that it cannot parse, and drops all later headers. It
 * parses in place, turning each line's CR LF into two NULs, so what it skipped still shows between
 * and after the strings that it hands over.
 */
static sf_fault check_lines(const struct mg_request_info *request)
{
    if (request->num_headers >= MG_MAX_HEADERS)
        return SF_FAULT_HEADER_FLOOD;

    const char *end = end_of(request->http_version);
    for (int i = 0; i < request->num_headers; i++) {
        const struct mg_header *header = &request->http_headers[i];
        const char *after_name = end_of(header->name) + 1;
        bool space_before_colon = after_name < header->value && !*after_name;
        if (header->name != end + 2 || space_before_colon)
            return SF_FAULT_BAD_HEADER;
        end = end_of(header->value);
    }
    if (end + 4 - request->request_method > SF_MAX_HEAD_BYTES)
        return SF_FAULT_HEADER_FLOOD;
    bool whole = !request->num_headers || memcmp(end, "\0\0\r", 4) == 0;
    return whole ? SF_FAULT_NONE : SF_FAULT_BAD_HEADER;
}

static bool read_length(sf_span text, int64_t *length)
{
    return text.size && *text.data != '+' && *text.data != '-' && sf_span_to_int(text, length);
}

static bool lists(sf_span list, const char *word)
{
    while (list.data)
        if (sf_span_is(sf_span_trim(sf_span_cut(&list, ',')), word))
            return true;
    return false;
}

static sf_framing refusal(sf_fault fault)
{
    return (sf_framing){ .fault = fault, .last = true };
}

sf_framing sf_framing_read(const struct mg_request_info *request)
{
    sf_fault fault = check_lines(request);
    if (fault)
        return refusal(fault);

    bool old = strcmp(request->http_version, "1.0") == 0;
    sf_framing framing = { .last = old || !request->num_headers };
    int sizes = 0, hosts = 0;

    for (int i = 0; i < request->num_headers; i++) {
        sf_span name = sf_span_of(request->http_headers[i].name);
        sf_span value = sf_span_trim(sf_span_of(request->http_headers[i].value));

        if (sf_span_is(name, "Content-Length")) {
            if (sizes++ || !read_length(value, &framing.body_size))
                return refusal(SF_FAULT_BAD_FRAMING);
        } else if (sf_span_is(name, "Transfer-Encoding")) {
            if (sizes++ || old || !sf_span_is(value, "chunked"))
                return refusal(SF_FAULT_BAD_FRAMING);
            framing.body_size = SF_BODY_CHUNKED;
        } else if (sf_span_is(name, "Host")) {
            if (hosts++)
                return refusal(SF_FAULT_BAD_HEADER);
        } else if (sf_span_is(name, "Expect")) {
            framing.expects_continue = !old && sf_span_is(value, "100-continue");
        } else if (sf_span_is(name, "Connection")) {
            framing.last |= !lists(value, "keep-alive") || lists(value, "close");
        }
    }
    return framing;
}

#include "base/arena.h"
#include "http/request.h"
#include "json/json.h"

enum { READ_STEP = 16 << 10 };

static sf_response *too_large(sf_request *req, size_t cap)
{
    const char *format =
        sf_translate(req, "The request body is larger than the limit of %zu bytes.");
    return sf_response_error(req, 413, sf_arena_printf(req->arena, format, cap));
}

/* Memory follows the bytes that arrive, not the length that the client claims. */
static sf_response *read_body(sf_request *req, sf_buffer *body)
{
    const sf_incoming *in = req->in;
    size_t cap = req->route->maxBody ? req->route->maxBody : SF_BODY_CAP;
    bool chunked = in->body_size == SF_BODY_CHUNKED;
    if (!chunked && (uint64_t)in->body_size > cap)
        return too_large(req, cap);

    while (chunked || body->size < (size_t)in->body_size) {
        size_t left = chunked ? READ_STEP : (size_t)in->body_size - body->size;
        size_t step = left < READ_STEP ? left : READ_STEP;
        char *end = sf_buffer_reserve(body, step);
        ssize_t count = end ? in->read(in->transport, end, step) : SF_READ_BROKEN;
        if (count == SF_READ_TIMED_OUT)
            return sf_reply_error(req, 408, NULL,
                                  SF_MSG("The request body took too long to arrive."));
        if (count == 0 && chunked)
            break;
        if (count <= 0)
            return sf_reply_error(req, 400, "incomplete_body",
                                  SF_MSG("The request body is incomplete."));
        body->size += (size_t)count;
        if (body->size > cap)
            return too_large(req, cap);
    }
    return NULL;
}

sf_bytes sf_request_body(sf_request *req)
{
    sf_input *input = &req->input;
    if (!input->body_read) {
        sf_buffer body = { .arena = req->arena };
        sf_response *refusal = read_body(req, &body);
        input->body_read = true;
        input->body = refusal ? sf_span_of("") : (sf_span){ sf_buffer_text(&body), body.size };
        if (refusal)
            input->refusal = refusal;
    }
    return (sf_bytes){ input->body.data, input->body.size };
}

static sf_response *check_json_size(sf_request *req, sf_span text)
{
    sf_json_excess excess = sf_json_measure(text);
    if (excess == SF_JSON_TOO_DEEP)
        return sf_reply_error(
            req, 400, "too_deep",
            sf_arena_printf(req->arena,
                            sf_translate(req, "The JSON is nested more than %d levels deep."),
                            SF_NESTING_CAP));
    return excess ? sf_input_too_many(req, SF_JSON_VALUE_CAP) : NULL;
}

static sf_response *json_refusal(sf_request *req, const json_error_t *error)
{
    switch (json_error_code(error)) {
    case json_error_duplicate_key:
        return sf_reply_error(req, 400, "repeated_field",
                              SF_MSG("The JSON has the same name twice in one object."));
    case json_error_invalid_utf8:
    case json_error_null_character:
    case json_error_null_byte_in_key:
        return sf_input_not_text(req);
    case json_error_numeric_overflow:
        return sf_reply_error(req, 400, "invalid_json",
                              SF_MSG("The JSON has a number that is too large."));
    default:
        return sf_reply_error(
            req, 400, "invalid_json",
            sf_arena_printf(
                req->arena,
                sf_translate(req, "The body is not valid JSON: see line %d, column %d."),
                error->line, error->column));
    }
}

static sf_response *parse_json(sf_request *req, sf_span text, sf_sent *sent)
{
    sf_response *refusal =
        memchr(text.data, '\0', text.size) ? sf_input_not_text(req) : check_json_size(req, text);
    if (refusal)
        return refusal;

    json_error_t error;
    sent->values = sf_json_load(req->arena, text, &error);
    if (!sent->values)
        return sf_arena_failed(req->arena) ? sf_response_new(req, 500) : json_refusal(req, &error);
    if (!json_is_object(sent->values))
        return sf_reply_error(req, 400, "invalid_json", SF_MSG("The JSON body must be an object."));
    return NULL;
}

/* A form encodes its line breaks, so bare ones at the end came from the file that it was kept in.
 */
static sf_span without_final_line_break(sf_span text)
{
    while (text.size && (text.data[text.size - 1] == '\n' || text.data[text.size - 1] == '\r'))
        text.size--;
    return text;
}

static bool is_json(sf_span type)
{
    return sf_span_is(type, "application/json") ||
           (type.size > 5 && sf_span_is((sf_span){ type.data + type.size - 5, 5 }, "+json"));
}

sf_response *sf_body_parse(sf_request *req, sf_span body, sf_sent *sent)
{
    if (body.size == 0)
        return NULL;

    const char *encoding = sf_request_header(req, "Content-Encoding");
    if (encoding && !sf_span_is(sf_span_of(encoding), "identity"))
        return sf_reply_error(req, 415, NULL, SF_MSG("Send the body without compression."));

    sf_span parameters = sf_span_of(sf_request_header(req, "Content-Type"));
    sf_span type = sf_span_trim(sf_span_cut(&parameters, ';'));
    body = sf_span_without_mark(body);
    if (is_json(type))
        return parse_json(req, body, sent);
    if (sf_span_is(type, "application/x-www-form-urlencoded"))
        return sf_form_parse(req, without_final_line_break(body), sent);
    if (sf_span_is(type, "multipart/form-data"))
        return sf_multipart_parse(req, body, parameters, sent);
    return sf_reply_error(
        req, 415, NULL,
        SF_MSG(
            "Send the body as application/json, application/x-www-form-urlencoded or multipart/form-data."));
}

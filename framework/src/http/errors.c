#include "base/arena.h"
#include "http/response.h"
#include "i18n/text.h"
#include "json/json.h"

sf_response *sf_response_error(sf_request *req, int status, const char *sentence)
{
    sf_response *response = sf_response_new(req, status);
    response->error = sentence;
    if (status == 401)
        sf_headers_add(&response->headers, "WWW-Authenticate", "Bearer");
    return response;
}

sf_response *sf_response_not_found(sf_request *req)
{
    return sf_response_error(req, 404, sf_translate(req, "There is nothing at this address."));
}

sf_response *sf_response_invalid(sf_request *req, json_t *field_errors)
{
    sf_response *response =
        sf_response_error(req, 422, sf_translate(req, "Some fields need correcting."));
    response->field_errors = field_errors;
    return response;
}

sf_response *sf_reply_error(sf_request *req, int status, const char *code, const char *sentence)
{
    if (!sentence || !sf_text_is_valid(sf_span_of(sentence)) || (code && !sf_is_token(code)))
        return sf_request_mistake(
            req, "an error needs a sentence in UTF-8, and one word or NULL as its code");
    sf_response *response = sf_response_error(
        req, status, sf_arena_printf(req->arena, "%s", sf_translate(req, sentence)));
    response->code = code ? sf_arena_printf(req->arena, "%s", code) : NULL;
    return response;
}

sf_response *sf_reply_error_with(sf_request *req, sf_response *error, sf_data members)
{
    json_t *object = sf_json_make(req->arena, members);
    if (!error || !error->error || !json_is_object(object))
        return sf_request_mistake(req, "only an error takes more members, and only from an object");
    error->members = object;
    return error;
}

sf_response *sf_reply_invalid(sf_request *req, const char *field, const char *sentence)
{
    if (!field || !sentence)
        return sf_request_mistake(req, "a field error needs a field and a sentence");
    return sf_response_invalid(
        req, sf_json_make(req->arena, SF_JSON(field, sf_translate(req, sentence))));
}

sf_response *sf_reply_unavailable(sf_request *req)
{
    sf_response *response = sf_response_error(
        req, 503,
        sf_translate(req, "The service is busy or unavailable. Please try again in a moment."));
    sf_headers_add(&response->headers, "Retry-After", "1");
    return response;
}

void sf_error_draw_json(sf_request *req, sf_response *response)
{
    sf_buffer body = { .arena = req->arena };
    sf_buffer_reserve(&body, 128);
    sf_buffer_add_text(&body, "{\"error\":");
    sf_json_write_text(&body, sf_span_of(response->error));
    if (response->code) {
        sf_buffer_add_text(&body, ",\"code\":");
        sf_json_write_text(&body, sf_span_of(response->code));
    }
    if (response->field_errors) {
        sf_buffer_add_text(&body, ",\"fieldErrors\":");
        sf_json_write(&body, response->field_errors);
    }
    for (void *member = json_object_iter(response->members); member;
         member = json_object_iter_next(response->members, member)) {
        sf_buffer_add_text(&body, ",");
        sf_json_write_text(&body, sf_span_of(json_object_iter_key(member)));
        sf_buffer_add_text(&body, ":");
        sf_json_write(&body, json_object_iter_value(member));
    }
    sf_buffer_add_text(&body, "}");
    response->type = "application/json";
    response->body.bytes = (sf_bytes){ body.data, body.size };
}

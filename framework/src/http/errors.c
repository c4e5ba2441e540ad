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

sf_response *sf_response_invalid(sf_request *req, const sf_field_problem *fields, size_t count)
{
    sf_response *response =
        sf_response_error(req, 422, sf_translate(req, "Some fields need correcting."));
    response->fields = fields;
    response->field_count = count;
    response->field_errors = sf_json_keep(req->arena, json_object());
    for (size_t i = 0; i < count; i++)
        sf_json_set(req->arena, response->field_errors, fields[i].path,
                    json_string(fields[i].sentence));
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

/* The last step of a dotted path that is no index into a list. */
static const char *last_name(sf_arena *arena, const char *path)
{
    sf_span rest = sf_span_of(path), name = sf_span_cut(&rest, '.');
    while (rest.data) {
        sf_span step = sf_span_cut(&rest, '.');
        if (strspn(step.data, "0123456789") < step.size)
            name = step;
    }
    return sf_arena_printf(arena, "%.*s", (int)name.size, name.data);
}

sf_response *sf_reply_invalid(sf_request *req, const char *field, const char *sentence)
{
    if (!field || !sentence || !sf_text_is_valid(sf_span_of(field)) ||
        !sf_text_is_valid(sf_span_of(sentence)))
        return sf_request_mistake(req, "a field error needs a field and a sentence, in UTF-8");
    sf_field_problem *problem = sf_arena_alloc(req->arena, sizeof *problem);
    if (problem)
        *problem = (sf_field_problem){
            .path = sf_arena_printf(req->arena, "%s", field),
            .name = last_name(req->arena, field),
            .code = "invalid",
            .sentence = sf_arena_printf(req->arena, "%s", sf_translate(req, sentence)),
        };
    return sf_response_invalid(req, problem, problem != NULL);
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

static sf_response *ask_app(sf_request *req, const sf_response *error)
{
    const sf_problem problem = {
        .status = error->status,
        .code = error->code,
        .sentence = error->error,
        .fields = error->fields,
        .fieldCount = error->field_count,
        .members = error->members,
        .limit = error->limit,
        .decision = error->decision,
    };
    req->scope.mistake = NULL;
    req->db = NULL;
    bool was_shared = req->in_shared_code;
    req->in_shared_code = true;
    sf_response *own = req->site->options.onError(req, &problem);
    req->in_shared_code = was_shared;
    sf_request_end_transaction(req, true);
    return own;
}

/* The scripts of a module's own pages ask for this type, since they cannot know an app's shape. */
static bool wants_usual_shape(sf_request *req)
{
    return sf_span_is(sf_span_of(sf_request_header(req, "Accept")),
                      "application/vnd.steadfast+json");
}

bool sf_error_is_for_app(sf_request *req, const sf_response *response)
{
    return req->site->options.onError && response->error &&
           sf_span_is(sf_span_of(response->type), "application/json") && !wants_usual_shape(req) &&
           !sf_arena_failed(req->arena);
}

sf_response *sf_error_shape(sf_request *req, sf_response *response)
{
    sf_response *own = ask_app(req, response);
    if (!own)
        return response;
    if (own->error)
        sf_error_draw_json(req, own);
    if (own->status < 400)
        own->status = response->status;
    for (size_t i = 0; i < response->headers.count; i++) {
        const sf_header *header = &response->headers.items[i];
        if (!sf_headers_find(&own->headers, header->name))
            sf_headers_add(&own->headers, header->name, header->value);
    }
    return own;
}

#include "http/input.h"

#include "http/request.h"
#include "net/percent.h"
#include "json/json.h"

static bool declares(const sf_route *route, sf_field_source source)
{
    for (const sf_field *field = route->fields; field && field->name; field++)
        if (field->in == source)
            return true;
    return false;
}

const sf_field *sf_field_named(const sf_route *route, const char *name)
{
    for (const sf_field *field = route->fields; field && field->name; field++) {
        size_t length = strlen(field->name);
        if (strncmp(field->name, name, length) == 0 && (!name[length] || name[length] == '.'))
            return field;
    }
    return NULL;
}

/* A parameter that the route does not declare as a field is plain text. */
static sf_response *parse_parameters(sf_request *req, sf_sent *sent, json_t *clean)
{
    for (size_t i = 0; i < req->input.parameter_count; i++) {
        const sf_parameter *parameter = &req->input.parameters[i];
        sf_span value = sf_percent_decode(req->arena, parameter->value, false);
        sf_response *refusal = sf_form_add_text(req, sent, sf_span_of(parameter->name), value);
        if (refusal)
            return refusal;
        if (!sf_field_named(req->route, parameter->name))
            sf_json_set(req->arena, clean, parameter->name, json_string_nocheck(value.data));
    }
    return NULL;
}

static sf_response *parse(sf_request *req, sf_field_source source, sf_sent *sent, json_t *clean)
{
    if (source == SF_PATH)
        return parse_parameters(req, sent, clean);
    if (source == SF_QUERY)
        return sf_form_parse(req, sf_span_of(req->in->query), sent);
    sf_bytes body = sf_request_body(req);
    return sf_body_parse(req, (sf_span){ body.data, body.size }, sent);
}

/* The good values of one source, which is parsed and checked once. NULL if it has none. */
static json_t *values_in(sf_request *req, sf_field_source source)
{
    sf_input *input = &req->input;
    if (input->checked[source])
        return input->clean[source];

    input->checked[source] = true;
    if (source == SF_PATH ? input->parameter_count == 0 : !declares(req->route, source))
        return NULL;

    json_t *clean = sf_json_keep(req->arena, json_object());
    sf_response *refusal = parse(req, source, &input->sent[source], clean);
    if (!refusal)
        refusal = sf_fields_check(req, source, &input->sent[source], clean);
    if (!input->refusal)
        input->refusal = refusal;
    input->clean[source] = refusal ? NULL : clean;
    return input->clean[source];
}

sf_response *sf_request_validate(sf_request *req)
{
    sf_input *input = &req->input;
    sf_request_body(req);
    values_in(req, SF_PATH);
    values_in(req, SF_QUERY);
    values_in(req, SF_BODY);

    if (input->refusal)
        return input->refusal;
    if (input->field_errors)
        return sf_response_invalid(req, input->field_errors);
    /* Memory may have run out with a required field unread, which no handler expects. */
    return sf_arena_failed(req->arena) ? sf_response_new(req, 500) : NULL;
}

static bool is_parameter(const sf_input *input, const char *name)
{
    for (size_t i = 0; i < input->parameter_count; i++)
        if (strcmp(input->parameters[i].name, name) == 0)
            return true;
    return false;
}

json_t *sf_request_json(sf_request *req, const char *name)
{
    const sf_field *field = req->route ? sf_field_named(req->route, name) : NULL;
    if (!field && !is_parameter(&req->input, name))
        return NULL;
    return sf_json_find(values_in(req, field ? field->in : SF_PATH), name);
}

const char *sf_request_field(sf_request *req, const char *name)
{
    return json_string_value(sf_request_json(req, name));
}

int64_t sf_request_int(sf_request *req, const char *name)
{
    const json_t *value = sf_request_json(req, name);
    int64_t number;
    return sf_span_to_int(sf_span_of(json_string_value(value)), &number)
               ? number
               : json_integer_value(value);
}

double sf_request_number(sf_request *req, const char *name)
{
    return json_number_value(sf_request_json(req, name));
}

bool sf_request_bool(sf_request *req, const char *name)
{
    const json_t *value = sf_request_json(req, name);
    return json_is_true(value);
}

const sf_upload *sf_input_upload(const sf_input *input, const json_t *value)
{
    for (const sf_sent_file *file = input->files; file; file = file->next)
        if (file->value == value)
            return &file->upload;
    return NULL;
}

const sf_upload *sf_request_upload(sf_request *req, const char *name)
{
    const json_t *value = sf_request_json(req, name);
    return sf_input_upload(&req->input, value);
}

json_t *sf_input_echo(sf_request *req)
{
    json_t *echo = sf_json_keep(req->arena, json_object());
    for (const sf_field *field = req->route ? req->route->fields : NULL; field && field->name;
         field++) {
        const sf_sent *sent = &req->input.sent[field->in];
        json_t *value = json_object_get(sent->values, field->name);
        if (sent->form && !field->many)
            value = json_array_get(value, 0);
        if (value && field->type != SF_PASSWORD && field->type != SF_OBJECT)
            sf_json_set(req->arena, echo, field->name, json_incref(value));
    }
    return echo;
}

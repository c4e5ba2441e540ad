#include "http/fields.h"

#include "http/body.h"
#include "http/response.h"
#include "http/upload.h"
#include "net/percent.h"

static bool declares(const sf_route *route, sf_field_source source)
{
    for (const sf_field *field = route->fields; field && field->name; field++)
        if (field->in == source)
            return true;
    return false;
}

/* A parameter that the route does not declare as a field is plain text. */
static sf_fault parse_parameters(sf_request *req, sf_sent *sent, json_t *clean)
{
    for (size_t i = 0; i < req->parameters.count; i++) {
        const sf_parameter *parameter = &req->parameters.items[i];
        sf_span value = sf_percent_decode(req->arena, parameter->value, false);
        sf_fault fault = sf_form_add_text(sent, sf_span_of(parameter->name), value);
        if (fault.code)
            return fault;
        if (!sf_field_named(req->route->fields, parameter->name))
            sf_json_set(req->arena, clean, parameter->name, json_string_nocheck(value.data));
    }
    return SF_FAULT(NONE);
}

static sf_fault parse_body(sf_request *req, sf_sent *sent)
{
    sf_bytes body = sf_request_body(req);
    if (body.size == 0)
        return req->intake.fault;
    if (sf_body_is_compressed(req))
        return SF_FAULT(COMPRESSED);
    return sf_body_parse(sent, sf_request_header(req, "Content-Type"),
                         (sf_span){ body.data, body.size });
}

/* The good values of one source, which is parsed and checked once. NULL if it has none. */
static json_t *values_in(sf_request *req, sf_field_source source)
{
    sf_input *input = &req->input;
    if (input->checked[source] || (source == SF_BODY && sf_body_is_withheld(req)))
        return input->clean[source];

    input->checked[source] = true;
    if (source == SF_PATH ? req->parameters.count == 0 : !declares(req->route, source))
        return NULL;

    sf_sent *sent = &input->sent[source];
    sent->arena = input->field_faults.arena = req->arena;
    json_t *clean = sf_json_keep(req->arena, json_object());
    sf_fault fault = source == SF_PATH    ? parse_parameters(req, sent, clean)
                     : source == SF_QUERY ? sf_form_parse(sent, sf_span_of(req->in->query))
                                          : parse_body(req, sent);
    if (!fault.code)
        fault = sf_fields_check(req->route->fields, source, sent, clean, &input->field_faults);
    if (!input->fault.code)
        input->fault = fault;
    input->clean[source] = fault.code ? NULL : clean;
    return input->clean[source];
}

sf_response *sf_request_validate(sf_request *req)
{
    const sf_input *input = &req->input;
    sf_request_body(req);
    sf_upload_recheck_room(req);
    values_in(req, SF_PATH);
    values_in(req, SF_QUERY);
    values_in(req, SF_BODY);

    /* Memory may have run out with a required field unread, which no handler expects. */
    if (sf_arena_failed(req->arena))
        return sf_response_new(req, 500);
    sf_upload_report(req, req->intake.fault);
    if (req->intake.fault.code || input->fault.code)
        return sf_fault_response(req, req->intake.fault.code ? req->intake.fault : input->fault);
    return input->field_faults.size ? sf_field_faults_response(req, &input->field_faults) : NULL;
}

sf_response *sf_request_admit_upload(sf_request *req)
{
    if (!req->route->upload.max)
        return NULL;
    /* With the body withheld, this checks the path and the query alone. */
    sf_response *refusal = sf_request_validate(req);
    if (refusal)
        return refusal;
    sf_fault fault = sf_upload_admit(req);
    sf_upload_report(req, fault);
    return fault.code ? sf_fault_response(req, fault) : NULL;
}

/* Sets of the types that a reader takes. A whole list is a type of its own. */
#define TYPE(type) (1u << (type))
#define WHOLE_LIST (1u << 31)
#define TEXTS (TYPE(SF_TEXT) | TYPE(SF_PASSWORD) | TYPE(SF_EMAIL) | TYPE(SF_URL))

/* The type that a dotted name has, from `field`, which the name starts with. 0 if it has none. */
static unsigned type_of(const sf_field *field, const char *name)
{
    static const sf_field file_members[] = {
        { .name = "filename" }, { .name = "type" }, { .name = "size", .type = SF_INTEGER }, { 0 }
    };
    for (; field;
         field = sf_field_named(field->type == SF_UPLOAD ? file_members : field->fields, ++name)) {
        name += strlen(field->name);
        if (field->many && !*name)
            return WHOLE_LIST;
        size_t digits = field->many ? strspn(name + 1, "0123456789") : 0;
        name += digits ? digits + 1 : 0;
        if ((field->many && !digits) || (*name && *name != '.'))
            break;
        if (!*name)
            return TYPE(field->type);
    }
    return 0;
}

static bool is_parameter(const sf_request *req, const char *name)
{
    for (size_t i = 0; i < req->parameters.count; i++)
        if (strcmp(req->parameters.items[i].name, name) == 0)
            return true;
    return false;
}

/* The declaration decides, and not what was sent, so a slip shows on the first request. */
static json_t *read_field(sf_request *req, const char *name, const char *reader, unsigned types)
{
    const sf_field *field = sf_field_named(req->route->fields, name);
    unsigned type = field ? type_of(field, name) : is_parameter(req, name) ? TYPE(SF_TEXT) : 0;
    if (!type && !req->in_shared_code)
        sf_mistake(req->arena, "the route declares no field \"%s\"", name);
    if (type && !(type & types) && !req->in_shared_code)
        sf_mistake(req->arena, "the field \"%s\" has a type that %s cannot read", name, reader);
    /* A check that took the field for absent might let the request through. */
    if (field && field->in == SF_BODY && sf_body_is_withheld(req) && !req->in_shared_code &&
        !req->answer->refusal)
        sf_request_mistake(req, "the field \"%s\" is in an upload, which is read after all checks",
                           name);
    return type ? sf_json_find(values_in(req, field ? field->in : SF_PATH), name) : NULL;
}

json_t *sf_request_json(sf_request *req, const char *name)
{
    return read_field(req, name, __func__, ~0u);
}

bool sf_request_has(sf_request *req, const char *name)
{
    return read_field(req, name, __func__, ~0u);
}

sf_value sf_request_value(sf_request *req, const char *name)
{
    json_t *value = read_field(req, name, __func__, ~TYPE(SF_UPLOAD));
    if (!value || json_is_null(value))
        return (sf_value){ .type = SF_VALUE_NULL };

    if (json_is_object(value) || json_is_array(value) ||
        type_of(sf_field_named(req->route->fields, name), name) == TYPE(SF_ANY_JSON)) {
        sf_buffer text = { .arena = req->arena };
        sf_json_write(&text, value);
        return sf_text_(sf_buffer_text(&text));
    }
    return json_is_string(value)    ? sf_text_(json_string_value(value))
           : json_is_integer(value) ? sf_int_(json_integer_value(value))
           : json_is_real(value)    ? sf_real_(json_real_value(value))
                                    : sf_bool_(json_is_true(value));
}

const char *sf_request_field(sf_request *req, const char *name)
{
    return json_string_value(read_field(req, name, __func__, TEXTS));
}

int64_t sf_request_int(sf_request *req, const char *name)
{
    const json_t *value = read_field(req, name, __func__, TYPE(SF_INTEGER) | TYPE(SF_TEXT));
    int64_t number;
    return sf_span_to_int(sf_span_of(json_string_value(value)), &number)
               ? number
               : json_integer_value(value);
}

double sf_request_number(sf_request *req, const char *name)
{
    return json_number_value(read_field(req, name, __func__, TYPE(SF_NUMBER) | TYPE(SF_INTEGER)));
}

bool sf_request_bool(sf_request *req, const char *name)
{
    const json_t *value = read_field(req, name, __func__, TYPE(SF_BOOLEAN));
    return json_is_true(value);
}

const sf_upload *sf_request_upload(sf_request *req, const char *name)
{
    if (!name) {
        if (!sf_upload_is_raw(req->route))
            sf_request_mistake(req, "the route takes no raw upload, so the upload needs a name");
        sf_request_body(req);
        return sf_upload_raw(req);
    }
    const json_t *value = read_field(req, name, __func__, TYPE(SF_UPLOAD));
    return sf_sent_upload(&req->input.sent[SF_BODY], value);
}

json_t *sf_fields_posted(sf_request *req)
{
    sf_sent *sent = &req->input.sent[SF_BODY];
    values_in(req, SF_BODY);
    if (!sent->arena && req->input.checked[SF_BODY]) {
        /* The route declares no fields there, so a body that cannot be parsed is no fault. */
        sent->arena = req->arena;
        parse_body(req, sent);
    }
    return sent->form ? sent->values : NULL;
}

json_t *sf_fields_echo(sf_request *req)
{
    json_t *echo = sf_json_keep(req->arena, json_object());
    for (const sf_field *field = req->route->fields; field && field->name; field++) {
        const sf_sent *sent = &req->input.sent[field->in];
        json_t *value = json_object_get(sent->values, field->name);
        if (sent->form && !field->many)
            value = json_array_get(value, 0);
        if (value && field->type != SF_PASSWORD && field->type != SF_OBJECT)
            sf_json_set(req->arena, echo, field->name, json_incref(value));
    }
    return echo;
}

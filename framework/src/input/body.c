/* Chooses a body's parser, and parses JSON. */
#include "input/input.h"

static sf_fault json_fault(const json_error_t *error)
{
    switch (json_error_code(error)) {
    case json_error_duplicate_key:
        return SF_FAULT(JSON_REPEATS_NAME);
    case json_error_invalid_utf8:
    case json_error_null_character:
    case json_error_null_byte_in_key:
        return SF_FAULT(NOT_TEXT);
    case json_error_numeric_overflow:
        return SF_FAULT(JSON_OVERFLOW);
    default:
        return (sf_fault){ SF_FAULT_BAD_JSON, .number = error->line, .column = error->column };
    }
}

static sf_fault parse_json(sf_sent *sent, sf_span text)
{
    if (memchr(text.data, '\0', text.size))
        return SF_FAULT(NOT_TEXT);
    sf_json_excess excess = sf_json_measure(text);
    if (excess)
        return excess == SF_JSON_TOO_DEEP ? SF_FAULT_AT(JSON_TOO_DEEP, SF_NESTING_CAP)
                                          : SF_FAULT_AT(TOO_MANY_FIELDS, SF_JSON_VALUE_CAP);

    json_error_t error = { 0 };
    sent->values = sf_json_load(sent->arena, text, &error);
    if (!sent->values)
        return json_fault(&error);
    return json_is_object(sent->values) ? SF_FAULT(NONE) : SF_FAULT(JSON_NOT_OBJECT);
}

/* A form encodes its line breaks, so bare ones at its end came from the file that held it. */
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

sf_fault sf_body_parse(sf_sent *sent, const char *content_type, sf_span body)
{
    sf_span parameters = sf_span_of(content_type);
    sf_span type = sf_span_trim(sf_span_cut(&parameters, ';'));
    body = sf_span_without_mark(body);
    if (is_json(type))
        return parse_json(sent, body);
    if (sf_span_is(type, "application/x-www-form-urlencoded"))
        return sf_form_parse(sent, without_final_line_break(body));
    if (sf_span_is(type, "multipart/form-data"))
        return sf_multipart_parse(sent, parameters, body);
    return SF_FAULT(MEDIA_TYPE);
}

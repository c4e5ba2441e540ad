/* Chooses a body's parser, and parses JSON. */
#include "input/input.h"

#include "json/parse.h"

static sf_fault json_fault(sf_json_fault fault)
{
    switch (fault.flaw) {
    case SF_JSON_NESTED_TOO_DEEP:
        return SF_FAULT_AT(JSON_TOO_DEEP, SF_NESTING_CAP);
    case SF_JSON_TOO_MANY_VALUES:
        return SF_FAULT_AT(TOO_MANY_FIELDS, SF_JSON_VALUE_CAP);
    case SF_JSON_REPEATS_NAME:
        return SF_FAULT(JSON_REPEATS_NAME);
    case SF_JSON_NOT_TEXT:
        return SF_FAULT(NOT_TEXT);
    case SF_JSON_OVERFLOW:
        return SF_FAULT(JSON_OVERFLOW);
    default:
        return (sf_fault){ SF_FAULT_BAD_JSON, .number = fault.line, .column = fault.column };
    }
}

static sf_fault parse_json(sf_sent *sent, sf_span text)
{
    if (memchr(text.data, '\0', text.size))
        return SF_FAULT(NOT_TEXT);
    sf_json_fault fault;
    sent->values = sf_json_read(sent->arena, text, &fault);
    if (!sent->values)
        return json_fault(fault);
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

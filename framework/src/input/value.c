/* Checks one value against its field's type and bounds. */
#include "input/input.h"

#include <math.h>
#include <sf/text.h>

typedef struct check {
    const sf_sent *sent;
    const sf_field *field;
    json_t *value;
    sf_span typed; /* the trimmed text, if the value came from a form */
    sf_fault *fault;
} check;

static json_t *fail(const check *c, sf_fault fault)
{
    *c->fault = fault;
    return NULL;
}

static bool above(const sf_field *field, int64_t amount)
{
    return field->max != 0 && amount > sf_whole_bound(field->max);
}

static bool is_url(const char *text)
{
    size_t scheme = strncasecmp(text, "https://", 8) == 0  ? 8
                    : strncasecmp(text, "http://", 7) == 0 ? 7
                                                           : 0;
    for (const char *c = text; *c; c++)
        if ((unsigned char)*c <= ' ' || *c == 0x7f || *c == '\\')
            return false;
    return scheme && !strchr("/?#:@", text[scheme]);
}

static json_t *check_choice(const check *c, const char *text)
{
    sf_buffer all = { .arena = c->sent->arena };
    for (const char *const *choice = c->field->choices; *choice; choice++) {
        if (sf_span_is(sf_span_trim(sf_span_of(text)), *choice))
            return json_string(*choice);
        sf_buffer_printf(&all, "%s%s", all.size ? ", " : "", *choice);
    }
    return fail(c, (sf_fault){ SF_FAULT_NEEDS_CHOICE, .text = sf_buffer_text(&all) });
}

/* A browser sends a line break as CR LF, though its user typed one character. */
static int64_t typed_length(const char *text)
{
    int64_t length = (int64_t)sf_text_length(text);
    for (; text && *text; text++)
        length -= text[0] == '\r' && text[1] == '\n';
    return length;
}

static json_t *check_text(const check *c)
{
    const sf_field *field = c->field;
    const char *sent = json_string_value(c->value);
    const char *text = field->type == SF_EMAIL ? sf_text_canonical(c->sent->arena, sent)
                       : field->type == SF_URL ? sf_text_trim(c->sent->arena, sent)
                                               : sent;
    if (!text)
        return fail(c, SF_FAULT(NEEDS_TEXT));
    if (field->type == SF_EMAIL && !sf_text_is_email(text))
        return fail(c, SF_FAULT(NEEDS_EMAIL));
    if (field->type == SF_EMAIL && !field->keepSpelling)
        text = sf_text_email_unicode(c->sent->arena, text);
    if (field->type == SF_URL && !is_url(text))
        return fail(c, SF_FAULT(NEEDS_URL));
    if (field->choices)
        return check_choice(c, text);

    int64_t length = field->min != 0 || field->max != 0 ? typed_length(text) : 0;
    if (length < sf_whole_bound(field->min))
        return fail(c, SF_FAULT_AT(TOO_SHORT, sf_whole_bound(field->min)));
    if (above(field, length))
        return fail(c, SF_FAULT_AT(TOO_LONG, sf_whole_bound(field->max)));
    return json_string_nocheck(text);
}

static double typed_number(sf_span typed)
{
    char *end = NULL;
    bool decimal = typed.size && strspn(typed.data, "0123456789+-.eE") == typed.size;
    double number = decimal ? sf_strtod(typed.data, &end) : NAN;
    return decimal && end == typed.data + typed.size ? number : NAN;
}

static bool read_bound(const sf_field *field, sf_span text, sf_bound *bound)
{
    char alone[40] = { 0 }; /* strtod would read on into the dots */
    bound->text = sf_span_trim(text);
    if (!bound->text.size)
        return true;
    if (field->type == SF_INTEGER)
        return sf_span_to_int(bound->text, &bound->whole);
    if (bound->text.size < sizeof alone)
        memcpy(alone, bound->text.data, bound->text.size);
    bound->real = typed_number(sf_span_of(alone));
    return isfinite(bound->real);
}

bool sf_field_range(const sf_field *field, sf_bound *low, sf_bound *high)
{
    const char *dots = strstr(field->range, "..");
    *low = (sf_bound){ .whole = INT64_MIN, .real = -INFINITY };
    *high = (sf_bound){ .whole = INT64_MAX, .real = INFINITY };
    return dots && dots[2] != '.' &&
           read_bound(field, (sf_span){ field->range, (size_t)(dots - field->range) }, low) &&
           read_bound(field, sf_span_of(dots + 2), high) && low->whole <= high->whole &&
           low->real <= high->real;
}

static json_t *out_of_bounds(const check *c, bool low)
{
    return low ? fail(c, SF_FAULT_AT(TOO_LOW, sf_whole_bound(c->field->min)))
               : fail(c, SF_FAULT_AT(TOO_HIGH, sf_whole_bound(c->field->max)));
}

/* Of `whole` and `real`, the one that is not of the field's type meets only open ends. */
static json_t *check_range(const check *c, int64_t whole, double real)
{
    sf_bound low, high;
    sf_field_range(c->field, &low, &high);
    bool below = whole < low.whole || real < low.real;
    if (!below && whole <= high.whole && real <= high.real)
        return c->field->type == SF_INTEGER ? json_integer(whole) : json_real(real);
    sf_span bound = below ? low.text : high.text;
    return fail(c, (sf_fault){ below ? SF_FAULT_BELOW_RANGE : SF_FAULT_ABOVE_RANGE,
                               .text = sf_arena_printf(c->sent->arena, "%.*s", (int)bound.size,
                                                       bound.data) });
}

static json_t *check_integer(const check *c)
{
    int64_t number = json_integer_value(c->value);
    if (!json_is_integer(c->value) && !sf_span_to_int(c->typed, &number))
        return fail(c, SF_FAULT(NEEDS_INTEGER));
    if (c->field->range)
        return check_range(c, number, 0);
    if (number < sf_whole_bound(c->field->min) || above(c->field, number))
        return out_of_bounds(c, number < sf_whole_bound(c->field->min));
    return json_integer(number);
}

static json_t *check_number(const check *c)
{
    double number = json_is_number(c->value) ? json_number_value(c->value) : typed_number(c->typed);
    bool low = number < (double)c->field->min;
    if (!isfinite(number))
        return fail(c, SF_FAULT(NEEDS_NUMBER));
    if (c->field->range)
        return check_range(c, 0, number);
    if (low || (c->field->max != 0 && number > (double)c->field->max))
        return out_of_bounds(c, low);
    return json_real(number);
}

static json_t *check_json(const check *c, bool form)
{
    json_t *value =
        form ? sf_json_parse(c->sent->arena, c->typed.data, c->typed.size, NULL) : c->value;
    return value ? json_incref(value) : fail(c, SF_FAULT(NEEDS_JSON));
}

static json_t *check_boolean(const check *c)
{
    bool truth = json_is_true(c->value);
    if (!json_is_boolean(c->value) && !sf_span_to_bool(c->typed, &truth))
        return fail(c, SF_FAULT(NEEDS_BOOLEAN));
    return json_boolean(truth);
}

static json_t *check_upload(const check *c)
{
    const sf_upload *upload = sf_sent_upload(c->sent, c->value);
    if (!upload)
        return fail(c, SF_FAULT(NEEDS_FILE));
    if (upload->size < sf_whole_bound(c->field->min))
        return fail(c, SF_FAULT_AT(FILE_TOO_SMALL, sf_whole_bound(c->field->min)));
    if (above(c->field, upload->size))
        return fail(c, SF_FAULT_AT(FILE_TOO_LARGE, sf_whole_bound(c->field->max)));
    return json_incref(c->value);
}

json_t *sf_value_check(const sf_sent *sent, const sf_field *field, json_t *value, bool form,
                       sf_fault *fault)
{
    sf_span typed = sf_span_trim(sf_span_of(form ? json_string_value(value) : NULL));
    const check c = { sent, field, value, typed, fault };

    switch (field->type) {
    case SF_INTEGER:
        return check_integer(&c);
    case SF_NUMBER:
        return check_number(&c);
    case SF_BOOLEAN:
        return check_boolean(&c);
    case SF_UPLOAD:
        return check_upload(&c);
    case SF_ANY_JSON:
        return check_json(&c, form);
    case SF_OBJECT:
        return json_is_object(value) && !form ? json_object() : fail(&c, SF_FAULT(NEEDS_OBJECT));
    default:
        return check_text(&c);
    }
}

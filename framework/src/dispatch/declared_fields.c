/* Finds field declarations that no request could satisfy, or that do not do what they seem to. */
#include "dispatch/table.h"
#include "http/body.h"
#include "http/upload.h"

static const char *fault_in_place(const sf_entry *entry, const sf_field *field, int depth)
{
    bool has_body =
        strcmp(entry->route->method, "GET") != 0 && strcmp(entry->route->method, "HEAD") != 0;
    bool in_path = sf_names_find(entry->parameters, entry->parameter_count, field->name);
    if (depth)
        return field->in != SF_BODY || field->type == SF_UPLOAD
                   ? "is inside an object, so it can only be JSON"
                   : NULL;
    if (in_path != (field->in == SF_PATH))
        return in_path ? "has the name of a path parameter, so it needs .in = SF_PATH"
                       : "is not a parameter of the path";
    int64_t on_disk = entry->route->upload.max;
    if (field->type == SF_UPLOAD && field->max > (on_disk ? on_disk : sf_body_cap(entry->route)))
        return on_disk ? "has a .max above the route's .upload.max"
                       : "has a .max above the route's .maxBody, which is 1 MiB by default";
    if (field->in == SF_BODY && sf_upload_is_raw(entry->route))
        return "is in the body, which is one raw file; add .in = SF_QUERY, or an SF_UPLOAD field";
    if (field->in == SF_BODY)
        return has_body ? NULL : "is in the body, which this method lacks; add .in = SF_QUERY";
    return field->type == SF_UPLOAD || field->type == SF_OBJECT
               ? "has a type that only a body can hold"
               : NULL;
}

static bool is_number(const sf_field *field)
{
    return field->type == SF_INTEGER || field->type == SF_NUMBER;
}

static const char *fault_in_rules(const sf_field *field, const sf_field *siblings)
{
    if (!*field->name || strchr(field->name, '.'))
        return "needs a name with no dot in it";
    for (; siblings < field; siblings++)
        if (strcmp(siblings->name, field->name) == 0)
            return "is declared twice";
    if (field->type > SF_ANY_JSON || field->in > SF_PATH)
        return "has an unknown type or source";
    if ((field->type == SF_OBJECT) != (field->fields != NULL))
        return "needs both .type = SF_OBJECT and .fields, or neither";
    sf_bound low, high;
    if (field->min != (long double)sf_whole_bound(field->min) ||
        field->max != (long double)sf_whole_bound(field->max))
        return "has a .min or .max that is no 64-bit integer; give a .range, such as \"0.5..2\"";
    if (field->max != 0 && field->min > field->max)
        return "has a .min above its .max; a .min is 0 unless it is set, which .range avoids";
    if (field->type == SF_ANY_JSON && (field->min != 0 || field->max != 0))
        return "has bounds, which SF_ANY_JSON does not take; the route's .maxBody bounds it";
    if (field->range && (!is_number(field) || field->min != 0 || field->max != 0))
        return "has a .range, which only a number with no .min or .max takes";
    if (field->range && !sf_field_range(field, &low, &high))
        return "needs a .range of its type from low to high, such as \"-5..0\" or \"1..\"";
    if (field->choices && field->type != SF_TEXT)
        return "has .choices, which only SF_TEXT takes";
    if (field->maxItems && !field->many)
        return "has .maxItems, which only a list takes; add .many = true";
    if (field->fallback && (field->required || field->many))
        return "has a .fallback, which a required field or a list cannot";
    return NULL;
}

/* `entry` is NULL for the fields of a reply, which have no place in a request. */
static sf_status check(const sf_entry *entry, const sf_field *fields, int depth, sf_error *error)
{
    if (fields && depth == SF_NESTING_CAP)
        return sf_fail(error, SF_INVALID, "its fields nest more than %d levels deep",
                       SF_NESTING_CAP);

    for (const sf_field *field = fields; field && field->name; field++) {
        const char *fault = fault_in_rules(field, fields);
        if (fault || (entry && (fault = fault_in_place(entry, field, depth))))
            return sf_fail(error, SF_INVALID, "the field \"%s\" %s", field->name, fault);
        /* With a negative `min`, a `max` of 0 may well have been meant as a bound. */
        if (entry && is_number(field) && field->min < 0 && field->max == 0)
            return sf_fail(
                error, SF_INVALID,
                "the field \"%s\" has a negative .min and a .max of 0, which is no bound; write .range = \"%lld..0\" or \"%lld..\"",
                field->name, (long long)field->min, (long long)field->min);
        SF_TRY(check(entry, field->fields, depth + 1, error));
    }
    return SF_OK;
}

sf_status sf_entry_check_fields(const sf_entry *entry, sf_error *error)
{
    const sf_upload_rules *upload = &entry->route->upload;
    if (upload->max < 0 || (upload->room && !upload->max))
        return sf_fail(error, SF_INVALID, "its .upload needs a .max above 0");
    SF_TRY(check(NULL, entry->route->replyFields, 0, error));
    return check(entry, entry->route->fields, 0, error);
}

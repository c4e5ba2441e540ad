/* Finds field declarations that no request could satisfy, or that do not do what they seem to. */
#include "dispatch/table.h"
#include "http/body.h"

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
    if (field->type == SF_UPLOAD && field->max > sf_body_cap(entry->route))
        return "has a .max above the route's .maxBody, which is 1 MiB by default";
    if (field->in == SF_BODY)
        return has_body ? NULL : "is in the body, which this method lacks; add .in = SF_QUERY";
    return field->type == SF_UPLOAD || field->type == SF_OBJECT
               ? "has a type that only a body can hold"
               : NULL;
}

static const char *fault_in_rules(const sf_field *field, const sf_field *siblings)
{
    if (!*field->name || strchr(field->name, '.'))
        return "needs a name with no dot in it";
    for (; siblings < field; siblings++)
        if (strcmp(siblings->name, field->name) == 0)
            return "is declared twice";
    if (field->type > SF_OBJECT || field->in > SF_PATH)
        return "has an unknown type or source";
    if ((field->type == SF_OBJECT) != (field->fields != NULL))
        return "needs both .type = SF_OBJECT and .fields, or neither";
    if (field->max && field->min > field->max)
        return "has a .min above its .max";
    if (field->choices && field->type != SF_TEXT)
        return "has .choices, which only SF_TEXT takes";
    if (field->fallback && (field->required || field->many))
        return "has a .fallback, which a required field or a list cannot";
    return NULL;
}

static sf_status check(const sf_entry *entry, const sf_field *fields, int depth, sf_error *error)
{
    if (fields && depth == SF_NESTING_CAP)
        return sf_fail(error, SF_INVALID, "its fields nest more than %d levels deep",
                       SF_NESTING_CAP);

    for (const sf_field *field = fields; field && field->name; field++) {
        const char *fault = fault_in_rules(field, fields);
        if (fault || (fault = fault_in_place(entry, field, depth)))
            return sf_fail(error, SF_INVALID, "the field \"%s\" %s", field->name, fault);
        SF_TRY(check(entry, field->fields, depth + 1, error));
    }
    return SF_OK;
}

sf_status sf_entry_check_fields(const sf_entry *entry, sf_error *error)
{
    return check(entry, entry->route->fields, 0, error);
}

/* Walks the declared fields through what was sent: presence, lists and nested objects. */
#include "http/request.h"
#include "json/json.h"

typedef struct walk {
    sf_request *req;
    bool form;
    sf_response *refusal;
} walk;

static bool check_members(walk *w, const sf_field *fields, const char *path, json_t *sent,
                          json_t *clean);

static json_t *blame(walk *w, const sf_field *field, const char *path, const char *fault)
{
    sf_request *req = w->req;
    if (!req->input.field_errors)
        req->input.field_errors = sf_json_keep(req->arena, json_object());
    sf_json_set(req->arena, req->input.field_errors, path,
                json_string(field->message ? sf_translate(req, field->message) : fault));
    return NULL;
}

/* Optional text may be empty, which is how it is cleared. In any other field blank is absent. */
static bool is_absent(const sf_field *field, const json_t *value)
{
    if (field->many && json_is_array(value))
        return field->required && json_array_size(value) == 0;
    if (!json_is_string(value))
        return !value || json_is_null(value);
    if (field->type == SF_TEXT && !field->required && !field->choices)
        return false;

    sf_span text = { json_string_value(value), json_string_length(value) };
    return (field->type == SF_PASSWORD ? text : sf_span_trim(text)).size == 0;
}

static json_t *check_one(walk *w, const sf_field *field, const char *path, json_t *value, bool form)
{
    const char *fault = NULL;
    json_t *clean = sf_value_check(w->req, field, value, form, &fault);
    if (!clean)
        return blame(w, field, path, fault);
    if (field->type == SF_OBJECT && !check_members(w, field->fields, path, value, clean)) {
        json_decref(clean);
        return NULL;
    }
    return clean;
}

/* Stops at the first bad item, so that the answer is no longer than the declaration. */
static json_t *check_list(walk *w, const sf_field *field, const char *path, json_t *items)
{
    sf_arena *arena = w->req->arena;
    if (!json_is_array(items))
        return blame(w, field, path, sf_translate(w->req, "This must be a list."));

    json_t *clean = sf_json_keep(arena, json_array());
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *item = check_one(w, field, sf_arena_printf(arena, "%s.%zu", path, i),
                                 json_array_get(items, i), w->form);
        if (!item)
            return NULL;
        sf_json_append(arena, clean, item);
    }
    return json_incref(clean);
}

static void refuse_repeat(walk *w, const char *name)
{
    const char *format = sf_translate(w->req, "The field \"%s\" was sent more than once.");
    w->refusal =
        sf_reply_error(w->req, 400, "repeated_field", sf_arena_printf(w->req->arena, format, name));
}

/* Sets the field in `clean` if it was sent and is good. Returns false if it is at fault. */
static bool check_field(walk *w, const sf_field *field, const char *path, json_t *sent,
                        json_t *clean)
{
    sf_arena *arena = w->req->arena;
    json_t *value = json_object_get(sent, field->name);
    if (w->form && !field->many) {
        if (json_array_size(value) > 1)
            refuse_repeat(w, field->name);
        value = json_array_get(value, 0);
    }

    if (!is_absent(field, value))
        value = field->many ? check_list(w, field, path, value)
                            : check_one(w, field, path, value, w->form);
    else if (field->fallback)
        value = check_one(w, field, path, sf_json_keep(arena, json_string(field->fallback)), true);
    else if (field->required)
        value = blame(w, field, path, sf_translate(w->req, "This field is required."));
    else
        return true;

    if (value)
        sf_json_set(arena, clean, field->name, value);
    return value != NULL;
}

static bool check_members(walk *w, const sf_field *fields, const char *path, json_t *sent,
                          json_t *clean)
{
    bool good = true;
    for (const sf_field *field = fields; field->name; field++)
        good &= check_field(w, field, sf_arena_printf(w->req->arena, "%s.%s", path, field->name),
                            sent, clean);
    return good;
}

sf_response *sf_fields_check(sf_request *req, sf_field_source source, const sf_sent *sent,
                             json_t *clean)
{
    walk w = { .req = req, .form = sent->form };
    for (const sf_field *field = req->route->fields; field && field->name; field++)
        if (field->in == source)
            check_field(&w, field, field->name, sent->values, clean);
    return w.refusal;
}

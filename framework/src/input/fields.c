/* Walks the declared fields through what was sent: presence, lists and nested objects. */
#include "base/arena.h"
#include "input/input.h"

#include <sf/text.h>

typedef struct walk {
    const sf_sent *sent;
    sf_buffer *faults;
    sf_fault fault;
} walk;

static bool check_members(walk *w, const sf_field *fields, const char *path, json_t *sent,
                          json_t *clean);

/* A check that gives neither a value nor a fault has run out of memory. */
static json_t *mark_invalid(walk *w, const sf_field *field, const char *path, sf_fault fault)
{
    if (!fault.code)
        sf_arena_fail(w->faults->arena);
    else
        sf_buffer_add(w->faults, &(sf_field_fault){ field, path, fault }, sizeof(sf_field_fault));
    return NULL;
}

/* Optional text may be empty, which is how it is cleared. In any other field blank is absent. */
static bool is_absent(const sf_sent *sent, const sf_field *field, const json_t *value)
{
    if (field->many && json_is_array(value))
        return field->required && json_array_size(value) == 0;
    if (!json_is_string(value) || (field->type == SF_ANY_JSON && !sent->form))
        return !value || json_is_null(value);
    if (field->type == SF_TEXT && !field->required && !field->choices)
        return false;
    if (field->type == SF_TEXT)
        return sf_text_is_blank(json_string_value(value));

    sf_span text = { json_string_value(value), json_string_length(value) };
    return (field->type == SF_PASSWORD ? text : sf_span_trim(text)).size == 0;
}

static json_t *check_one(walk *w, const sf_field *field, const char *path, json_t *value, bool form)
{
    sf_fault fault = { 0 };
    json_t *clean = sf_value_check(w->sent, field, value, form, &fault);
    if (!clean)
        return mark_invalid(w, field, path, fault);
    if (field->type == SF_OBJECT && !check_members(w, field->fields, path, value, clean)) {
        json_decref(clean);
        return NULL;
    }
    return clean;
}

/* Past the cap a list stops at its first bad item, so that the answer stays short. */
static json_t *check_list(walk *w, const sf_field *field, const char *path, json_t *items)
{
    sf_arena *arena = w->sent->arena;
    if (!json_is_array(items))
        return mark_invalid(w, field, path, SF_FAULT(NEEDS_LIST));

    json_t *clean = sf_json_keep(arena, json_array());
    bool good = true;
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *item = check_one(w, field, sf_arena_printf(arena, "%s.%zu", path, i),
                                 json_array_get(items, i), w->sent->form);
        good = good && item;
        if (item)
            sf_json_append(arena, clean, item);
        else if (w->faults->size >= SF_LIST_FAULT_CAP * sizeof(sf_field_fault))
            break;
    }
    return good ? json_incref(clean) : NULL;
}

/* Sets the field in `clean` if it was sent and is good. Returns false if it is at fault. */
static bool check_field(walk *w, const sf_field *field, const char *path, json_t *sent,
                        json_t *clean)
{
    sf_arena *arena = w->sent->arena;
    json_t *value = json_object_get(sent, field->name);
    if (w->sent->form && !field->many) {
        if (json_array_size(value) > 1)
            w->fault = (sf_fault){ SF_FAULT_REPEATED_FIELD, .text = field->name };
        value = json_array_get(value, 0);
    }

    if (!is_absent(w->sent, field, value))
        value = field->many ? check_list(w, field, path, value)
                            : check_one(w, field, path, value, w->sent->form);
    else if (field->nullable && value && !json_is_array(value))
        value = json_null();
    else if (field->fallback)
        value = check_one(w, field, path, sf_json_keep(arena, json_string(field->fallback)), true);
    else if (field->required)
        value = mark_invalid(w, field, path, SF_FAULT(REQUIRED));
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
        good &= check_field(w, field, sf_arena_printf(w->sent->arena, "%s.%s", path, field->name),
                            sent, clean);
    return good;
}

sf_fault sf_fields_check(const sf_field *fields, sf_field_source source, const sf_sent *sent,
                         json_t *clean, sf_buffer *faults)
{
    walk w = { .sent = sent, .faults = faults };
    for (const sf_field *field = fields; field && field->name; field++)
        if (field->in == source)
            check_field(&w, field, field->name, sent->values, clean);
    return w.fault;
}

const sf_field *sf_field_named(const sf_field *fields, const char *name)
{
    for (const sf_field *field = fields; field && field->name; field++) {
        size_t length = strlen(field->name);
        if (strncmp(field->name, name, length) == 0 && (!name[length] || name[length] == '.'))
            return field;
    }
    return NULL;
}

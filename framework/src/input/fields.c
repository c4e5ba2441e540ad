/* Walks the declared fields through what was sent: presence, lists and nested objects. */
#include "base/arena.h"
#include "input/input.h"

#include <sf/text.h>

typedef struct walk {
    const sf_sent *sent;
    sf_buffer *faults;
    sf_fault fault;
} walk;

static void check_members(walk *w, const sf_field *fields, const char *path, json_t *sent,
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

/* Whether the value is null, or text with nothing in it. */
static bool is_blank(const sf_sent *sent, const sf_field *field, const json_t *value)
{
    if (!json_is_string(value) || (field->type == SF_ANY_JSON && !sent->form))
        return json_is_null(value);
    if (field->type == SF_TEXT)
        return sf_text_is_blank(json_string_value(value));

    sf_span text = { json_string_value(value), json_string_length(value) };
    return (field->type == SF_PASSWORD ? text : sf_span_trim(text)).size == 0;
}

/* Optional text may be empty, which is how it is cleared. Elsewhere a blank is no value. */
static bool has_value(const sf_sent *sent, const sf_field *field, const json_t *value)
{
    if (field->many && json_is_array(value))
        return !field->required || json_array_size(value) > 0;
    bool takes_blank =
        field->type == SF_TEXT && !field->required && !field->notBlank && !field->choices;
    return value && ((takes_blank && json_is_string(value)) || !is_blank(sent, field, value));
}

/* An object comes back with its good members, even if others are at fault. */
static json_t *check_one(walk *w, const sf_field *field, const char *path, json_t *value, bool form)
{
    sf_fault fault = { 0 };
    json_t *clean = sf_value_check(w->sent, field, value, form, &fault);
    if (!clean)
        return mark_invalid(w, field, path, fault);
    if (field->type == SF_OBJECT)
        check_members(w, field->fields, path, value, clean);
    return clean;
}

/*
 * A list is good only as a whole, since a gap would move its later items. Past the cap on faults it
 * stops at its first bad item, so that the answer stays short.
 */
static json_t *check_list(walk *w, const sf_field *field, const char *path, json_t *items)
{
    sf_arena *arena = w->sent->arena;
    if (!json_is_array(items))
        return mark_invalid(w, field, path, SF_FAULT(NEEDS_LIST));
    if (field->maxItems && json_array_size(items) > field->maxItems)
        return mark_invalid(w, field, path, SF_FAULT_AT(TOO_MANY_ITEMS, field->maxItems));

    json_t *clean = sf_json_keep(arena, json_array());
    size_t earlier = w->faults->size;
    for (size_t i = 0; i < json_array_size(items) && !sf_arena_failed(arena); i++) {
        const char *item_path = sf_arena_printf(arena, "%s.%zu", path, i);
        json_t *item = json_array_get(items, i);
        item = field->notBlank && is_blank(w->sent, field, item)
                   ? mark_invalid(w, field, item_path, SF_FAULT(BLANK))
                   : check_one(w, field, item_path, item, w->sent->form);
        if (item)
            sf_json_append(arena, clean, item);
        if (w->faults->size > earlier &&
            w->faults->size >= SF_LIST_FAULT_CAP * sizeof(sf_field_fault))
            break;
    }
    return w->faults->size == earlier && !sf_arena_failed(arena) ? json_incref(clean) : NULL;
}

/* What stands for a field that came without a value, or NULL. `sent` is NULL if it was left out. */
static json_t *check_empty(walk *w, const sf_field *field, const char *path, const json_t *sent)
{
    if (field->nullable && (json_is_null(sent) || (json_is_string(sent) && !field->notBlank)))
        return json_null();
    if (field->required)
        return mark_invalid(w, field, path, sent ? SF_FAULT(REQUIRED_BLANK) : SF_FAULT(REQUIRED));
    /* A form sends a blank for each box that nobody filled in. In JSON, somebody wrote it. */
    if (field->notBlank ? sent != NULL : json_is_string(sent) && !w->sent->form)
        return mark_invalid(w, field, path, SF_FAULT(BLANK));
    if (!field->fallback)
        return NULL;
    return check_one(w, field, path, sf_json_keep(w->sent->arena, json_string(field->fallback)),
                     true);
}

/* Sets the field in `clean` if it has a good value. */
static void check_field(walk *w, const sf_field *field, const char *path, json_t *sent,
                        json_t *clean)
{
    json_t *value = json_object_get(sent, field->name);
    if (w->sent->form && !field->many) {
        if (json_array_size(value) > 1)
            w->fault = (sf_fault){ SF_FAULT_REPEATED_FIELD, .text = field->name };
        value = json_array_get(value, 0);
    }

    value = !has_value(w->sent, field, value) ? check_empty(w, field, path, value)
            : field->many                     ? check_list(w, field, path, value)
                                              : check_one(w, field, path, value, w->sent->form);
    if (value)
        sf_json_set(w->sent->arena, clean, field->name, value);
}

static void check_members(walk *w, const sf_field *fields, const char *path, json_t *sent,
                          json_t *clean)
{
    for (const sf_field *field = fields; field->name; field++)
        check_field(w, field, sf_arena_printf(w->sent->arena, "%s.%s", path, field->name), sent,
                    clean);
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

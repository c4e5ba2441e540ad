#include "json/json.h"

#include "base/arena.h"
#include "base/scope.h"

void sf_json_set(sf_arena *arena, json_t *object, const char *name, json_t *value)
{
    if (json_object_set_new_nocheck(object, name, value) != 0)
        sf_arena_fail(arena);
}

void sf_json_append(sf_arena *arena, json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) != 0)
        sf_arena_fail(arena);
}

json_t *sf_json_find(json_t *root, const char *path)
{
    json_t *value = json_object_get(root, path);
    if (value)
        return value;

    value = root;
    for (sf_span rest = sf_span_of(path); value && rest.data;)
        value = sf_json_member(value, sf_span_cut(&rest, '.'));
    return value;
}

/* These return a new reference, or NULL when memory has run out. */

static json_t *make(sf_arena *arena, sf_data data);

static json_t *make_texts(sf_arena *arena, const char *const *texts)
{
    json_t *array = json_array();
    for (; *texts; texts++)
        sf_json_append(arena, array, make(arena, SF_DATA(*texts)));
    return array;
}

static json_t *make_member(sf_arena *arena, sf_data data, const sf_data_table **tables)
{
    const sf_deferred_data *deferred = data.kind == SF_DATA_DEFERRED_ ? data.pointer : NULL;
    sf_data_table *table = tables && deferred ? sf_arena_alloc(arena, sizeof *table) : NULL;
    if (!table || !deferred->as_table(deferred, table))
        return make(arena, data);
    /* The arena keeps it, so that no other value can get its address. */
    json_t *stand_in = sf_json_keep(arena, json_array());
    table->stand_in = stand_in;
    table->next = *tables;
    *tables = table;
    return json_incref(stand_in);
}

static json_t *make_object(sf_arena *arena, sf_data data, const sf_data_table **tables)
{
    const sf_data *pairs = data.pointer;
    json_t *object = json_object();
    for (int64_t i = 0; i < data.integer; i++)
        sf_json_set(arena, object, sf_data_checked_text(arena, pairs[2 * i].pointer),
                    make_member(arena, pairs[2 * i + 1], tables));
    return object;
}

static json_t *make(sf_arena *arena, sf_data data)
{
    switch (sf_data_checked_kind(arena, data)) {
    case SF_DATA_BOOL_:
        return json_boolean(data.integer);
    case SF_DATA_INT_:
        return json_integer(data.integer);
    case SF_DATA_REAL_:
        return json_real(data.real);
    case SF_DATA_TEXT_:
        return json_string_nocheck(sf_data_checked_text(arena, data.pointer));
    case SF_DATA_TEXTS_:
        return make_texts(arena, data.pointer);
    case SF_DATA_OBJECT_:
        return make_object(arena, data, NULL);
    case SF_DATA_JSON_:
        return json_incref((json_t *)data.pointer);
    case SF_DATA_DEFERRED_:
        return json_incref(((const sf_deferred_data *)data.pointer)->make(data.pointer));
    default:
        return json_null();
    }
}

json_t *sf_json_make(sf_arena *arena, sf_data data)
{
    return sf_json_keep(arena, make(arena, data));
}

json_t *sf_json_make_for_template(sf_arena *arena, sf_data data, const sf_data_table **tables)
{
    *tables = NULL;
    return sf_json_keep(arena, data.kind == SF_DATA_OBJECT_ ? make_object(arena, data, tables)
                                                            : make(arena, data));
}

const char *sf_json_text(sf_arena *arena, sf_data data)
{
    sf_buffer text = { .arena = arena };
    sf_json_write_data(&text, data);
    return sf_arena_failed(arena) || sf_arena_mistake(arena) ? "" : sf_buffer_text(&text);
}

void sf_json_push(sf_arena *arena, json_t *array, sf_data data)
{
    if (json_is_array(array))
        sf_json_append(arena, array, make(arena, data));
    else
        sf_mistake(arena, "sf_json_push needs an array");
}

#include "http/json.h"

#include "base/arena.h"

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
    for (sf_span rest = sf_span_of(path); value && rest.data;) {
        sf_span step = sf_span_cut(&rest, '.');
        int64_t index;
        if (json_is_array(value))
            value = sf_span_to_int(step, &index) ? json_array_get(value, (size_t)index) : NULL;
        else
            value = json_object_getn(value, step.data, step.size);
    }
    return value;
}

/* Values that an arena owns. Passwords and tokens pass through them, so they are wiped as it is. */
#include "json/json.h"

#include <string.h>

/* json_decref that wipes. A container lets its children go one by one, as it may hold one twice. */
static void wipe_and_release(void *reference)
{
    json_t *value = reference;
    if (!value || __atomic_load_n(&value->refcount, __ATOMIC_ACQUIRE) != 1) {
        json_decref(value);
        return;
    }
    if (json_is_string(value))
        explicit_bzero((char *)json_string_value(value), json_string_length(value));
    for (size_t i = json_is_array(value) ? json_array_size(value) : 0; i-- > 0;) {
        json_t *child = json_incref(json_array_get(value, i));
        json_array_remove(value, i);
        wipe_and_release(child);
    }
    for (void *at = json_is_object(value) ? json_object_iter(value) : NULL; at;
         at = json_object_iter_next(value, at)) {
        json_t *child = json_incref(json_object_iter_value(at));
        json_object_iter_set_new(value, at, json_null());
        explicit_bzero((char *)json_object_iter_key(at), json_object_iter_key_len(at));
        wipe_and_release(child);
    }
    json_decref(value);
}

json_t *sf_json_optional(sf_arena *arena, const char *text)
{
    return text ? sf_json_keep(arena, json_string_nocheck(text)) : NULL;
}

json_t *sf_json_keep(sf_arena *arena, json_t *value)
{
    return sf_arena_defer(arena, wipe_and_release, value);
}

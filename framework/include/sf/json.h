/* JSON values are Jansson's. */
#ifndef SF_JSON_H
#define SF_JSON_H

#include <jansson.h>
#include <sf/arena.h>

static inline void sf_json_release_(void *value)
{
    json_decref((json_t *)value);
}

/*
 * Hands a new value to the arena and returns it, as sf_arena_defer does. A NULL value counts as
 * memory that ran out and marks the arena as failed. So read text with sf_json_parse and not with
 * json_loads, which gives NULL for bad input too.
 */
static inline json_t *sf_json_keep(sf_arena *arena, json_t *value)
{
    return (json_t *)sf_arena_defer(arena, sf_json_release_, value);
}

#endif

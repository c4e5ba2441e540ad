/* JSON values are Jansson's. */
#ifndef SF_JSON_H
#define SF_JSON_H

#include <jansson.h>
#include <sf/arena.h>

SF_BEGIN_DECLS

/*
 * Hands a new value to the arena and returns it, as sf_arena_defer does. A NULL value counts as
 * memory that ran out and marks the arena as failed. So read text with sf_json_parse and not with
 * json_loads, which gives NULL for bad input too. When the arena lets go of the value, it wipes
 * each text in it that nothing else refers to.
 */
json_t *sf_json_keep(sf_arena *arena, json_t *value);

SF_END_DECLS

#endif

/* Jansson's values in an arena. Each function marks the arena if Jansson runs out of memory. */
#ifndef SF_HTTP_JSON_H
#define SF_HTTP_JSON_H

#include "base/span.h"

#include <jansson.h>
#include <sf/arena.h>
#include <stdarg.h>

/* Hands the reference to the arena and returns it, or NULL. */
json_t *sf_json_keep(sf_arena *arena, json_t *value);

/* These take over the reference to `value`. */
void sf_json_set(sf_arena *arena, json_t *object, const char *name, json_t *value);
void sf_json_append(sf_arena *arena, json_t *array, json_t *value);

/* Follows a dotted path such as "notes.0.id". NULL if it leads nowhere. */
json_t *sf_json_find(json_t *root, const char *path);

/* Appends the value as compact JSON. */
void sf_json_write(sf_buffer *out, const json_t *value);

/* json_vpack for the app: a bad format or argument is a mistake, and gives NULL. */
json_t *sf_json_pack_for(sf_request *req, const char *format, va_list args);

#endif

/* Jansson's values in an arena. Each function marks the arena if Jansson runs out of memory. */
#ifndef SF_HTTP_JSON_H
#define SF_HTTP_JSON_H

#include "base/span.h"

#include <sf/arena.h>
#include <sf/json.h>
#include <stdarg.h>

/* Installs the allocator that sf_json_parse needs. Call it before any thread uses Jansson. */
void sf_json_set_up(void);

/* The result is in the arena's memory: never change it, release it or hand it to the app. */
json_t *sf_json_parse(sf_arena *arena, sf_span text, json_error_t *error);

/* These take over the reference to `value`. */
void sf_json_set(sf_arena *arena, json_t *object, const char *name, json_t *value);
void sf_json_append(sf_arena *arena, json_t *array, json_t *value);

/* Follows a dotted path such as "notes.0.id". NULL if it leads nowhere. */
json_t *sf_json_find(json_t *root, const char *path);

/* Appends the value as compact JSON. False if it nests deeper than 128 levels. */
bool sf_json_write(sf_buffer *out, json_t *value);

/* Appends UTF-8 text as a JSON string. */
void sf_json_write_text(sf_buffer *out, sf_span text);

/* json_vpack and sf_json_write in one. */
bool sf_json_write_packed(sf_buffer *out, const char *format, va_list args, json_error_t *error);

#endif

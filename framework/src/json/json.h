/* Jansson's values in an arena. Each function marks the arena if Jansson runs out of memory. */
#ifndef SF_JSON_JSON_H
#define SF_JSON_JSON_H

#include "base/span.h"

#include <sf/data.h>

enum { SF_NESTING_CAP = 32, SF_JSON_VALUE_CAP = 10000 };

/* Gives Jansson's hash tables a random seed. Call it before an object is made. */
void sf_json_set_up(void);

/* NULL for NULL. It is for json_pack's "O*", since "s*" leaves out a text if memory runs out. */
json_t *sf_json_optional(sf_arena *arena, const char *text);

/* These take over the reference to `value`. */
void sf_json_set(sf_arena *arena, json_t *object, const char *name, json_t *value);
void sf_json_append(sf_arena *arena, json_t *array, json_t *value);

/* An object's member, or for a number an array's item. NULL if there is none. */
static inline json_t *sf_json_member(const json_t *parent, sf_span name)
{
    int64_t index;
    if (json_is_array(parent) && sf_span_to_int(name, &index))
        return json_array_get(parent, (size_t)index);
    return json_object_getn(parent, name.data, name.size);
}

/* Follows a dotted path such as "notes.0.id". NULL if it leads nowhere. */
json_t *sf_json_find(json_t *root, const char *path);

/* Appends the value as compact JSON. False if it nests deeper than 128 levels. */
bool sf_json_write(sf_buffer *out, json_t *value);

void sf_json_write_integer(sf_buffer *out, int64_t number);

/* Appends UTF-8 text as a JSON string. */
void sf_json_write_text(sf_buffer *out, sf_span text);

/*
 * An sf_data is either written, or made into a tree for a template. The two share these checks but
 * not their walk, so that a reply allocates no tree.
 */

/* An array of objects with the same members, which a template reads where it lies. */
typedef struct sf_data_table {
    const struct sf_data_table *next;
    const json_t *stand_in;
    const void *rows;
    size_t count; /* from 1 to UINT32_MAX */
    /* Gives a whole number, a boolean, a text or a null. False if there is no such column. */
    bool (*read)(const void *rows, size_t row, sf_span column, sf_data *cell);
} sf_data_table;

/* What an sf_data of the kind SF_DATA_DEFERRED_ points to: a value that can do either itself. */
typedef struct sf_deferred_data {
    void (*write)(const struct sf_deferred_data *self, sf_buffer *out);
    json_t *(*make)(const struct sf_deferred_data *self); /* the result is an arena's */
    /* False, with nothing filled in, if the value is no plain table. */
    bool (*as_table)(const struct sf_deferred_data *self, sf_data_table *table);
} sf_deferred_data;

/*
 * sf_json_make for a template's data. A member that is a plain table gets only an empty array to
 * stand in for it, and `tables` becomes the list of those.
 */
json_t *sf_json_make_for_template(sf_arena *arena, sf_data data, const sf_data_table **tables);

/* Returns the kind, or SF_DATA_NULL_ and a mistake for what JSON cannot hold. */
int sf_data_checked_kind(sf_arena *arena, sf_data data);

/* Returns the text of an sf_data, or "" and a mistake if it is NULL or not UTF-8. */
const char *sf_data_checked_text(sf_arena *arena, const char *text);

/* Appends the data as compact JSON, with no tree in between. */
void sf_json_write_data(sf_buffer *out, sf_data data);

#endif

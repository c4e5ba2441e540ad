/* Rows as JSON. A column's alias may place it in an object and give it a type: "post.sent:time". */
#include "base/arena.h"
#include "base/span.h"
#include "db/rows.h"
#include "i18n/text.h"
#include "json/json.h"

#include <float.h>
#include <math.h>
#include <sf/clock.h>
#include <sf/data.h>

enum { TREE_BYTES_PER_CELL = 128 }; /* about what Jansson allocates, beside the text */

typedef enum shown_as { AS_STORED, AS_BOOL, AS_TIME, AS_JSON, AS_LIST } shown_as;

static const struct {
    const char *ending;
    const char *holds;
} types[] = {
    [AS_STORED] = { "", NULL },
    [AS_BOOL] = { ":bool", "a boolean or a whole number" },
    [AS_TIME] = { ":time", "milliseconds since 1970" },
    [AS_JSON] = { ":json", "JSON of up to 32 levels and 10,000 values" },
    [AS_LIST] = { ":list", "a JSON array of up to 32 levels and 10,000 values" },
};

static shown_as type_of(const char *name)
{
    const char *ending = strrchr(name, ':');
    for (shown_as type = AS_BOOL; ending && type <= AS_LIST; type++)
        if (strcmp(ending, types[type].ending) == 0)
            return type;
    return AS_STORED;
}

static sf_span without_type(const char *name)
{
    return (sf_span){ name, strlen(name) - strlen(types[type_of(name)].ending) };
}

const char *sf_rows_plain_name(const sf_rows *rows, size_t column)
{
    sf_span name = without_type(rows->names[column]);
    return name.data[name.size] ? sf_arena_printf(rows->arena, "%.*s", (int)name.size, name.data)
                                : name.data;
}

/* Whether a double gives back every digit that counts. */
static bool fits_double(const char *decimal, double nearest)
{
    const char *first = decimal + strcspn(decimal, "123456789");
    size_t digits = 0, significant = 0;
    for (const char *c = first; *c; c++) {
        digits += *c != '.';
        if (*c != '.' && *c != '0')
            significant = digits;
    }
    return !significant || (significant <= DBL_DIG && isnormal(nearest));
}

static json_t *decimal_json(const char *decimal)
{
    double nearest = sf_strtod(decimal, NULL);
    if (!fits_double(decimal, nearest))
        return json_string(decimal);
    return isfinite(nearest) ? json_real(nearest) : json_null();
}

static bool is_plain_text(const sf_cell *cell)
{
    return cell->type == SF_VALUE_TEXT && !cell->decimal &&
           sf_text_is_valid((sf_span){ cell->bytes.data, cell->bytes.size });
}

static json_t *cell_json(sf_arena *arena, sf_cell cell)
{
    sf_buffer hex = { .arena = arena };
    switch (cell.type) {
    case SF_VALUE_INT:
        return json_integer(cell.integer);
    case SF_VALUE_BOOL:
        return json_boolean(cell.integer);
    case SF_VALUE_REAL:
        return isfinite(cell.real) ? json_real(cell.real) : json_null();
    case SF_VALUE_TEXT:
        if (is_plain_text(&cell)) /* Jansson's own check is many times slower */
            return json_stringn_nocheck(cell.bytes.data, cell.bytes.size);
        return cell.decimal ? decimal_json(cell.bytes.data)
                            : json_stringn(cell.bytes.data, cell.bytes.size);
    case SF_VALUE_BYTES:
        for (size_t i = 0; i < cell.bytes.size; i++)
            sf_buffer_printf(&hex, "%02x", ((const unsigned char *)cell.bytes.data)[i]);
        return json_string(sf_buffer_text(&hex));
    default:
        return json_null();
    }
}

json_t *sf_rows_cell_json(const sf_rows *rows, size_t row, size_t column)
{
    sf_cell cell = rows->cells[row][column];
    shown_as type = type_of(rows->names[column]);
    if (cell.type == SF_VALUE_NULL)
        return type == AS_LIST ? json_array() : json_null();
    if (type == AS_STORED)
        return cell_json(rows->arena, cell);

    if (type == AS_BOOL && (cell.type == SF_VALUE_INT || cell.type == SF_VALUE_BOOL))
        return json_boolean(cell.integer);
    const char *time = type == AS_TIME && cell.type == SF_VALUE_INT
                           ? sf_time_text(rows->arena, cell.integer)
                           : NULL;
    if (time)
        return json_string(time);
    json_t *parsed = (type == AS_JSON || type == AS_LIST) && cell.type == SF_VALUE_TEXT
                         ? sf_json_parse(rows->arena, cell.bytes.data, cell.bytes.size, NULL)
                         : NULL;
    if (type == AS_LIST ? json_is_array(parsed) : parsed != NULL)
        return json_incref(parsed);

    if (!sf_arena_failed(rows->arena))
        sf_mistake(rows->arena, "the column \"%.80s\" must hold %s", rows->names[column],
                   types[type].holds);
    return json_null();
}

/* Whether it is names with dots between. SQLite calls a column by its text, as in "count(a.id)". */
static bool is_path(sf_span name)
{
    bool starts = true;
    for (size_t i = 0; i < name.size; i++) {
        char c = name.data[i];
        bool letter = ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c & 0x80;
        if (!letter && (starts || (c != '.' && c != '-' && (c < '0' || c > '9'))))
            return false;
        starts = c == '.';
    }
    return !starts;
}

/* Returns false if memory has run out, or some text is not UTF-8. */
static bool set_cell(json_t *object, const sf_rows *rows, size_t row, size_t column)
{
    sf_span rest = without_type(rows->names[column]), name = rest;
    if (memchr(rest.data, '.', rest.size) && is_path(rest)) {
        for (name = sf_span_cut(&rest, '.'); rest.data; name = sf_span_cut(&rest, '.')) {
            if (!json_object_getn(object, name.data, name.size) &&
                json_object_setn_new(object, name.data, name.size, json_object()) != 0)
                return false;
            object = json_object_getn(object, name.data, name.size);
            if (!json_is_object(object))
                break;
        }
    }
    if (json_is_object(object) && !json_is_object(json_object_getn(object, name.data, name.size)))
        return json_object_setn_new(object, name.data, name.size,
                                    sf_rows_cell_json(rows, row, column)) == 0;
    sf_mistake(rows->arena, "the column \"%.80s\" makes one name both a value and an object",
               rows->names[column]);
    return true;
}

/* A new reference, or NULL where set_cell fails. */
static json_t *row_json(const sf_rows *rows, size_t row)
{
    json_t *object = json_object();
    bool whole = object;
    for (size_t i = 0; whole && i < rows->width; i++)
        whole = set_cell(object, rows, row, i);
    if (!whole)
        json_decref(object);
    return whole ? object : NULL;
}

json_t *sf_rows_json(const sf_rows *rows)
{
    if (!rows->arena ||
        !sf_arena_count(rows->arena, rows->bytes + rows->count * rows->width * TREE_BYTES_PER_CELL))
        return NULL;
    json_t *array = sf_json_keep(rows->arena, json_array());
    bool whole = array;
    for (size_t row = 0; whole && row < rows->count; row++)
        whole = json_array_append_new(array, row_json(rows, row)) == 0;
    if (!whole)
        sf_arena_fail(rows->arena);
    return whole ? array : NULL;
}

/* Whether each column is one member of a row's object, under a name that no other has. */
static bool is_flat(const sf_rows *rows)
{
    for (size_t i = 0; i < rows->width; i++) {
        sf_span name = without_type(rows->names[i]);
        if (memchr(name.data, '.', name.size) || !sf_text_is_valid(name))
            return false;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strncmp(rows->names[earlier], name.data, name.size) == 0 &&
                without_type(rows->names[earlier]).size == name.size)
                return false;
    }
    return true;
}

/* Takes over the reference. */
static void write_tree(sf_buffer *out, json_t *value)
{
    sf_json_write(out, value);
    json_decref(value);
}

typedef struct member {
    sf_buffer lead; /* what comes before the value, such as `,"name":` */
    shown_as type;
} member;

static void write_flat(sf_buffer *out, const sf_rows *rows, size_t row, const member *members)
{
    for (size_t i = 0; i < rows->width; i++) {
        const sf_cell *cell = &rows->cells[row][i];
        bool stored = members[i].type == AS_STORED;
        sf_buffer_append(out, members[i].lead.data, members[i].lead.size);
        if (stored && cell->type == SF_VALUE_INT)
            sf_json_write_integer(out, cell->integer);
        else if (stored && is_plain_text(cell))
            sf_json_write_text(out, (sf_span){ cell->bytes.data, cell->bytes.size });
        else
            write_tree(out, sf_rows_cell_json(rows, row, i));
    }
    if (!rows->width)
        sf_buffer_add_text(out, "{");
    sf_buffer_add_text(out, "}");
}

void sf_rows_write(sf_buffer *out, const sf_rows *rows, size_t count)
{
    member *members = count ? sf_arena_alloc(out->arena, rows->width * sizeof *members) : NULL;
    size_t row_size = 2;
    for (size_t i = 0; members && i < rows->width; i++) {
        sf_span name = without_type(rows->names[i]);
        members[i] = (member){ { .arena = out->arena }, type_of(rows->names[i]) };
        sf_buffer_reserve(&members[i].lead, name.size + 4);
        sf_buffer_add_text(&members[i].lead, i ? "," : "{");
        sf_json_write_text(&members[i].lead, name);
        sf_buffer_add_text(&members[i].lead, ":");
        row_size += members[i].lead.size + 8;
    }
    /* The arena keeps what a buffer outgrows, so this one gets its room at once. */
    size_t text = count == rows->count ? rows->bytes + rows->bytes / 16 : 0;
    if (!members || !sf_buffer_reserve(out, count * row_size + text + 128))
        return;

    bool flat = is_flat(rows);
    for (size_t row = 0; row < count && !sf_arena_failed(out->arena); row++) {
        sf_buffer_append(out, ",", row > 0);
        if (flat)
            write_flat(out, rows, row, members);
        else /* a row with objects in it goes through a tree, which is freed before the next */
            write_tree(out, row_json(rows, row));
    }
}

typedef struct rows_data {
    sf_deferred_data data; /* first, so that a pointer to it leads here */
    const sf_rows *rows;
} rows_data;

static void write_array(const sf_deferred_data *data, sf_buffer *out)
{
    const sf_rows *rows = ((const rows_data *)data)->rows;
    sf_buffer_add_text(out, "[");
    sf_rows_write(out, rows, rows->count);
    sf_buffer_add_text(out, "]");
}

static json_t *make_array(const sf_deferred_data *data)
{
    return sf_rows_json(((const rows_data *)data)->rows);
}

static bool read_cell(const void *source, size_t row, sf_span column, sf_data *out)
{
    const sf_rows *rows = source;
    for (size_t i = 0; column.size && i < rows->width; i++) {
        if (*rows->names[i] != *column.data || !sf_span_equal(sf_span_of(rows->names[i]), column))
            continue;
        const sf_cell *cell = &rows->cells[row][i];
        if (cell->type == SF_VALUE_TEXT)
            *out = sf_data_(SF_DATA_TEXT_, cell->bytes.data);
        else if (cell->type == SF_VALUE_NULL)
            *out = (sf_data){ .kind = SF_DATA_NULL_ };
        else
            *out = (sf_data){ .kind = cell->type == SF_VALUE_INT ? SF_DATA_INT_ : SF_DATA_BOOL_,
                              .integer = cell->integer };
        return true;
    }
    return false;
}

/* Whatever has to be converted, or may be a mistake, goes through a tree. */
static bool as_table(const sf_deferred_data *data, sf_data_table *table)
{
    const sf_rows *rows = ((const rows_data *)data)->rows;
    if (!rows->count || rows->count > UINT32_MAX)
        return false;
    for (size_t i = 0; i < rows->width; i++) {
        if (!*rows->names[i] || type_of(rows->names[i]) != AS_STORED)
            return false;
        for (size_t row = 0; row < rows->count; row++) {
            const sf_cell *cell = &rows->cells[row][i];
            if (cell->type != SF_VALUE_INT && cell->type != SF_VALUE_BOOL &&
                cell->type != SF_VALUE_NULL && !is_plain_text(cell))
                return false;
        }
    }
    if (!is_flat(rows))
        return false;
    *table = (sf_data_table){ .rows = rows, .count = rows->count, .read = read_cell };
    return true;
}

sf_data sf_data_rows_(const sf_rows *rows)
{
    rows_data *self = rows && rows->arena ? sf_arena_alloc(rows->arena, sizeof *self) : NULL;
    if (self)
        *self = (rows_data){ { write_array, make_array, as_table }, rows };
    return sf_data_(SF_DATA_DEFERRED_, self);
}

#include "db/rows.h"

#include "base/arena.h"
#include "base/span.h"

#include <float.h>

enum { PAGE_BYTES = 256 * 1024 };

size_t sf_values_size(const sf_value *values, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += values[i].type == SF_VALUE_TEXT    ? sf_span_of(values[i].text).size
                : values[i].type == SF_VALUE_BYTES ? values[i].bytes.size
                                                   : 0;
    return size;
}

void sf_values_copy(sf_arena *arena, sf_value *out, const sf_value *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sf_value *copy = &out[i];
        *copy = values[i];
        if (copy->type == SF_VALUE_TEXT && copy->text)
            copy->text = sf_arena_copy(arena, copy->text, strlen(copy->text));
        if (copy->type == SF_VALUE_BYTES && copy->bytes.data)
            copy->bytes.data = sf_arena_copy(arena, copy->bytes.data, copy->bytes.size);
    }
}

bool sf_rows_set_width(sf_rows *rows, size_t width)
{
    rows->width = width;
    rows->names = sf_arena_alloc(rows->arena, width * sizeof *rows->names);
    return rows->names;
}

void sf_rows_set_name(sf_rows *rows, size_t column, const char *name)
{
    rows->names[column] = sf_arena_copy(rows->arena, name, strlen(name));
}

void sf_rows_set_violation(sf_rows *rows, sf_constraint kind, const char *name)
{
    rows->violation = (sf_violation){ kind, sf_arena_printf(rows->arena, "%s", name ? name : "") };
}

sf_cell *sf_rows_add(sf_rows *rows)
{
    if (rows->count == rows->capacity) {
        size_t capacity = 2 * rows->capacity + 2;
        sf_cell **cells = sf_arena_alloc(rows->arena, capacity * sizeof *cells);
        if (!cells)
            return NULL;
        if (rows->count)
            memcpy(cells, rows->cells, rows->count * sizeof *cells);
        rows->cells = cells;
        rows->capacity = capacity;
    }
    sf_cell *row = sf_arena_alloc(rows->arena, rows->width * sizeof *row);
    if (row)
        rows->cells[rows->count++] = row;
    return row;
}

bool sf_rows_is_full(const sf_rows *rows)
{
    return rows->paged && rows->count > 1 && rows->bytes > PAGE_BYTES;
}

sf_cell sf_rows_copy(sf_rows *rows, sf_value_type type, const void *data, size_t size)
{
    rows->bytes += size;
    return (sf_cell){ .type = type, .bytes = { sf_arena_copy(rows->arena, data, size), size } };
}

sf_status sf_rows_status(const sf_rows *rows)
{
    if (rows->looked_at)
        *rows->looked_at = true;
    return rows->status;
}

sf_violation sf_rows_violation(const sf_rows *rows)
{
    return sf_rows_status(rows) == SF_CONFLICT && rows->violation.name
               ? rows->violation
               : (sf_violation){ SF_CONSTRAINT_NONE, "" };
}

size_t sf_rows_count(const sf_rows *rows)
{
    return rows->count;
}

size_t sf_rows_changed(const sf_rows *rows)
{
    return rows->changed;
}

/* Returns the rows' width if there is no such column. */
static size_t find_column(const sf_rows *rows, const char *name)
{
    for (size_t i = 0; i < rows->width; i++)
        if (*rows->names[i] == *name && strcmp(rows->names[i], name) == 0)
            return i;
    /* The databases differ in the letter case that they give a table's own columns. */
    size_t i = 0;
    while (i < rows->width && strcasecmp(sf_rows_plain_name(rows, i), name) != 0)
        i++;
    return i;
}

static sf_cell cell_at(const sf_rows *rows, size_t row, const char *column)
{
    const sf_cell none = { .type = SF_VALUE_NULL };
    size_t found = find_column(rows, column);
    if (found < rows->width)
        return row < rows->count ? rows->cells[row][found] : none;
    if (rows->status == SF_OK)
        sf_mistake(rows->arena, "the statement returns no column named \"%.80s\"", column);
    return none;
}

/* Every signed-in request reads an id this way, and printf is slow. */
static const char *integer_text(sf_arena *arena, int64_t number)
{
    sf_buffer text = { .arena = arena };
    sf_buffer_add(&text, "-", number < 0);
    sf_buffer_add_number(&text, number < 0 ? -(uint64_t)number : (uint64_t)number);
    return sf_buffer_text(&text);
}

/* With as many digits as it takes to give the same double back. */
static const char *real_text(sf_arena *arena, double number)
{
    sf_buffer text = { .arena = arena };
    sf_buffer_add_real(&text, number, DBL_DECIMAL_DIG);
    return sf_buffer_text(&text);
}

const char *sf_rows_text(const sf_rows *rows, size_t row, const char *column)
{
    sf_cell cell = cell_at(rows, row, column);
    switch (cell.type) {
    case SF_VALUE_NULL:
        return NULL;
    case SF_VALUE_INT:
    case SF_VALUE_BOOL:
        return integer_text(rows->arena, cell.integer);
    case SF_VALUE_REAL:
        return real_text(rows->arena, cell.real);
    default:
        return cell.bytes.data;
    }
}

static bool is_whole_number(const char *text)
{
    const char *digits = text ? text + (*text == '-') : "";
    return *digits && !digits[strspn(digits, "0123456789")];
}

int64_t sf_rows_int(const sf_rows *rows, size_t row, const char *column)
{
    sf_cell cell = cell_at(rows, row, column);
    int64_t parsed;
    switch (cell.type) {
    case SF_VALUE_NULL:
        return 0;
    case SF_VALUE_INT:
    case SF_VALUE_BOOL:
        return cell.integer;
    case SF_VALUE_REAL:
        if (cell.real >= -0x1p63 && cell.real < 0x1p63)
            return (int64_t)cell.real;
        break;
    default:
        if (cell.decimal)
            cell.bytes.size = strcspn(cell.bytes.data, ".");
        if (sf_span_to_int((sf_span){ cell.bytes.data, cell.bytes.size }, &parsed))
            return parsed;
        if (!cell.decimal && !is_whole_number(cell.bytes.data))
            return 0;
    }
    sf_mistake(rows->arena, "the number in the column \"%.80s\" does not fit sf_rows_int", column);
    return 0;
}

double sf_rows_real(const sf_rows *rows, size_t row, const char *column)
{
    sf_cell cell = cell_at(rows, row, column);
    switch (cell.type) {
    case SF_VALUE_NULL:
        return 0;
    case SF_VALUE_INT:
    case SF_VALUE_BOOL:
        return (double)cell.integer;
    case SF_VALUE_REAL:
        return cell.real;
    default:
        return sf_strtod(cell.bytes.data, NULL);
    }
}

sf_bytes sf_rows_bytes(const sf_rows *rows, size_t row, const char *column)
{
    sf_cell cell = cell_at(rows, row, column);
    if (cell.type == SF_VALUE_BYTES)
        return cell.bytes;
    sf_span text = sf_span_of(sf_rows_text(rows, row, column));
    return (sf_bytes){ text.data, text.size };
}

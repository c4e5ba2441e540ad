/* A statement's values, and its result, which is copied so that the connection is free at once. */
#ifndef SF_DB_ROWS_H
#define SF_DB_ROWS_H

#include <sf/arena.h>
#include <sf/data.h>

typedef struct sf_cell {
    sf_value_type type;
    bool decimal; /* the text is a number, kept so since a double would lose digits */
    union {
        int64_t integer;
        double real;
        sf_bytes bytes; /* text too; a NUL follows either */
    };
} sf_cell;

typedef struct sf_rows {
    sf_arena *arena;
    sf_status status;
    sf_violation violation;
    bool *looked_at; /* after a violation: set once the app has asked for the status */
    size_t changed;
    size_t width;
    const char **names;
    size_t count;
    size_t capacity;
    size_t bytes;    /* of text and bytes in the cells */
    bool paged;      /* the driver need read no more once sf_rows_is_full */
    bool more;       /* of a page: the first row of the next one is at `count` */
    sf_cell **cells; /* by row, then by column */
} sf_rows;

/* How many bytes of text and of bytes the values hold. */
size_t sf_values_size(const sf_value *values, size_t count);

/* Fills `out` with the values, and the arena with their text and bytes. A failure marks it. */
void sf_values_copy(sf_arena *arena, sf_value *out, const sf_value *values, size_t count);

/* Makes room for the names of the columns. False when memory has run out. */
bool sf_rows_set_width(sf_rows *rows, size_t width);

/* Copies a column's name. A failure marks the arena. */
void sf_rows_set_name(sf_rows *rows, size_t column, const char *name);

/* Copies the name, which is NULL if the database gives none. */
void sf_rows_set_violation(sf_rows *rows, sf_constraint kind, const char *name);

/* Appends a row of `width` NULLs for the driver to fill. NULL when memory has run out. */
sf_cell *sf_rows_add(sf_rows *rows);

/* Whether the last row has taken a page past its bytes, so that it belongs to the next page. */
bool sf_rows_is_full(const sf_rows *rows);

/* A text or bytes cell with a copy of the data. A failure marks the arena. */
sf_cell sf_rows_copy(sf_rows *rows, sf_value_type type, const void *data, size_t size);

/* A column's name without the type that its alias may end in, such as ":time". */
const char *sf_rows_plain_name(const sf_rows *rows, size_t column);

/* Appends the first `count` rows as JSON objects, with commas between and no brackets. */
void sf_rows_write(sf_buffer *out, const sf_rows *rows, size_t count);

/* A new reference to a cell as JSON, in the type that its alias names. NULL on failure. */
json_t *sf_rows_cell_json(const sf_rows *rows, size_t row, size_t column);

/* sf_db_run for the statement of a page. It is in handle.c. */
sf_rows *sf_db_run_paged(sf_db *db, const char *sql, const sf_value *values, size_t count);

#endif

/* Reads one page of a query, or walks all of it in pages that each start after the last key. */
#include "base/arena.h"
#include "base/span.h"
#include "db/rows.h"
#include "walk.sql.h"

#include <sf/stream.h>

/* A batch grows while its rows are small, and shrinks when they are large. */
enum { FIRST_ROWS = 8, MOST_ROWS = 64 };

struct sf_walk {
    const char *sql;
    const char *key;
    size_t batch_rows;
    bool started;
    bool ended;
    sf_buffer statement; /* these two are reused, so the walk's arena does not grow */
    sf_buffer last_key;
    size_t count;
    sf_value values[]; /* the app's, and then the last key */
};

static sf_span without_ending(const char *sql)
{
    sf_span text = sf_span_trim(sf_span_of(sql));
    text.size -= text.size && text.data[text.size - 1] == ';';
    return text;
}

sf_rows *sf_db_run_page(sf_db *db, int64_t size, const char *sql, const sf_value *values,
                        size_t count)
{
    sf_arena *arena = sf_db_arena(db);
    if (arena && (size < 1 || size > INT32_MAX))
        sf_mistake(arena, "a page has 1 to %d rows, not %lld", INT32_MAX, (long long)size);
    sf_value *all = arena ? sf_arena_alloc(arena, (count + 1) * sizeof *all) : NULL;
    if (!all || sf_db_status(db, NULL) != SF_OK)
        return sf_db_run(db, sql, values, count); /* which gives no rows */

    /* The extra row tells whether more follow. The line break ends a comment on the last line. */
    if (count)
        memcpy(all, values, count * sizeof *all);
    all[count] = (sf_value){ .type = SF_VALUE_INT, .integer = size + 1 };
    sf_span text = without_ending(sql);
    sf_buffer limited = { .arena = arena };
    sf_buffer_reserve(&limited, text.size + 16);
    sf_buffer_add(&limited, text.data, text.size);
    sf_buffer_add_text(&limited, "\nLIMIT $");
    sf_buffer_add_number(&limited, count + 1);

    sf_rows *rows = sf_db_run_paged(db, sf_buffer_text(&limited), all, count + 1);
    if (rows->count > (size_t)size || sf_rows_is_full(rows)) {
        rows->count--;
        rows->more = true;
    }
    return rows;
}

bool sf_rows_have_more(const sf_rows *rows)
{
    return rows->more;
}

sf_walk *sf_walk_prepare(sf_arena *arena, const char *key, const char *sql, const sf_value *values,
                         size_t count)
{
    if (!key || !sql || strchr(key, '"')) {
        sf_mistake(arena, "a walk needs a query and the name of its key column");
        return NULL;
    }
    sf_walk *walk = sf_arena_alloc(arena, sizeof *walk + (count + 1) * sizeof *values);
    if (!walk)
        return NULL;

    sf_span text = without_ending(sql);
    /* The line break ends a comment on the query's last line. */
    walk->sql = sf_arena_printf(arena, "%.*s\n", (int)text.size, text.data);
    walk->key = sf_arena_printf(arena, "%s", key);
    walk->batch_rows = FIRST_ROWS;
    walk->statement.arena = walk->last_key.arena = arena;
    walk->count = count;
    sf_values_copy(arena, walk->values, values, count);
    return sf_arena_failed(arena) ? NULL : walk;
}

SF_PRINTF(4) static sf_rows *run(sf_walk *walk, sf_db *db, size_t size, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    walk->statement.size = 0;
    sf_buffer_vprintf(&walk->statement, format, args);
    va_end(args);
    return sf_db_run_page(db, (int64_t)size, sf_buffer_text(&walk->statement), walk->values,
                          walk->count + walk->started);
}

static bool has_bytes(sf_cell cell)
{
    return cell.type == SF_VALUE_TEXT || cell.type == SF_VALUE_BYTES;
}

static bool same(sf_cell a, sf_cell b)
{
    if (a.type != b.type)
        return false;
    if (has_bytes(a))
        return sf_span_equal((sf_span){ a.bytes.data, a.bytes.size },
                             (sf_span){ b.bytes.data, b.bytes.size });
    return a.type == SF_VALUE_REAL ? a.real == b.real : a.integer == b.integer;
}

static void remember(sf_walk *walk, sf_cell key)
{
    sf_value *value = &walk->values[walk->count];
    *value = (sf_value){ .type = key.type };
    if (has_bytes(key)) {
        walk->last_key.size = 0;
        sf_buffer_add(&walk->last_key, key.bytes.data, key.bytes.size);
        value->text = sf_buffer_text(&walk->last_key);
        value->bytes = (sf_bytes){ value->text, walk->last_key.size };
    } else if (key.type == SF_VALUE_REAL) {
        value->real = key.real;
    } else {
        value->integer = key.integer;
    }
    walk->started = true;
}

/* Returns the key's column, or the rows' width if the next batch could skip a row. */
static size_t check_keys(const sf_walk *walk, const sf_rows *rows)
{
    size_t column = 0;
    while (column < rows->width && strcasecmp(rows->names[column], walk->key) != 0)
        column++;
    for (size_t row = 1; row < rows->count + rows->more && column < rows->width; row++)
        if (same(rows->cells[row - 1][column], rows->cells[row][column]))
            return rows->width;
    return column;
}

const sf_rows *sf_walk_next(sf_walk *walk, sf_db *db)
{
    static const sf_rows none;
    if (!walk || walk->ended)
        return &none;

    size_t size = walk->batch_rows;
    bool keyless =
        !walk->started && run(walk, db, 1, SQL_WALK_KEYLESS, walk->sql, walk->key)->count;
    sf_rows *rows = walk->started ? run(walk, db, size, SQL_WALK_ON, walk->sql, walk->key,
                                        walk->count + 1, walk->key)
                                  : run(walk, db, size, SQL_WALK_FIRST, walk->sql, walk->key);
    size_t column = check_keys(walk, rows);
    if (rows->count && (keyless || column == rows->width)) {
        sf_mistake(rows->arena, "the key \"%s\" of a walk must be unique and never NULL",
                   walk->key);
        rows->count = 0;
        rows->more = false;
    }

    walk->ended = !rows->more;
    if (!walk->ended) {
        remember(walk, rows->cells[rows->count - 1][column]);
        walk->batch_rows = rows->count < size     ? rows->count
                           : 2 * size < MOST_ROWS ? 2 * size
                                                  : MOST_ROWS;
    }
    return rows;
}

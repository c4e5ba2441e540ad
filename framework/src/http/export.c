/* Rows as a produced response, in JSON or CSV. */
#include "base/arena.h"
#include "db/rows.h"
#include "http/response.h"
#include "json/json.h"

#include <sf/stream.h>

enum { PIECE_BYTES = 32 * 1024 };

#define DIGITS "0123456789"

static bool is_negative_number(const char *cell)
{
    size_t whole = *cell == '-' ? strspn(cell + 1, DIGITS) : 0;
    if (!whole)
        return false;
    const char *rest = cell + 1 + whole;
    return !*rest || (*rest == '.' && !rest[1 + strspn(rest + 1, DIGITS)]);
}

/* A spreadsheet may trim a cell before it looks for a formula. */
static bool looks_like_formula(const char *cell)
{
    char first = cell[strspn(cell, " \t\r\n")];
    return first && strchr("=+-@", first) && !is_negative_number(cell);
}

static void add_cell(sf_buffer *out, const char *cell, bool alone)
{
    /* Some spreadsheets split lines at semicolons or tabs, and readers skip an empty line. */
    bool formula = looks_like_formula(cell);
    bool quoted = formula || strpbrk(cell, "\",;\t\r\n") || (alone && !*cell);
    sf_buffer_add(out, "\"'", (size_t)quoted + formula);
    for (const char *quote; (quote = strchr(cell, '"')); cell = quote + 1) {
        sf_buffer_add(out, cell, (size_t)(quote - cell));
        sf_buffer_add_text(out, "\"\"");
    }
    sf_buffer_add_text(out, cell);
    sf_buffer_add(out, "\"", quoted);
}

void sf_csv_add_row(sf_buffer *out, const char *const *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sf_buffer_add(out, ",", i > 0);
        add_cell(out, cells[i] ? cells[i] : "", count == 1);
    }
    sf_buffer_add_text(out, "\r\n");
}

typedef struct walked {
    sf_walk *walk;
    const char *name; /* read for the first piece only, which the handler waits for */
    bool named;
    bool begun;
    bool has_rows;
} walked;

/* A value reads as it does in JSON, so bytes are hex and a double keeps all its digits. */
static const char *cell_text(sf_arena *arena, json_t *value)
{
    if (!value || json_is_string(value) || json_is_null(value))
        return json_string_value(value);
    sf_buffer text = { .arena = arena };
    sf_json_write(&text, value);
    return sf_buffer_text(&text);
}

static bool produce_csv(sf_request *req, sf_buffer *out, void *state)
{
    walked *self = state;
    while (out->size < PIECE_BYTES) {
        const sf_rows *rows = sf_walk_next(self->walk, sf_request_db(req));
        const char **cells = sf_arena_alloc(req->arena, rows->width * sizeof *cells);
        if (!self->begun && cells) {
            for (size_t i = 0; i < rows->width; i++)
                cells[i] = sf_rows_plain_name(rows, i);
            sf_buffer_add_text(out, "\xEF\xBB\xBF"); /* or Excel would not read it as UTF-8 */
            sf_csv_add_row(out, cells, rows->width);
            self->begun = true;
        }
        if (!rows->count || !cells)
            return false;

        for (size_t row = 0; row < rows->count; row++) {
            for (size_t i = 0; i < rows->width; i++)
                cells[i] = cell_text(req->arena,
                                     sf_json_keep(req->arena, sf_rows_cell_json(rows, row, i)));
            sf_csv_add_row(out, cells, rows->width);
        }
    }
    return true;
}

static bool produce_json(sf_request *req, sf_buffer *out, void *state)
{
    walked *self = state;
    if (!self->begun && self->named) {
        sf_buffer_add_text(out, "{");
        sf_json_write_data(out, SF_DATA(self->name));
        sf_buffer_add_text(out, ":");
    }
    sf_buffer_add(out, "[", !self->begun);
    self->begun = true;

    while (out->size < PIECE_BYTES) {
        const sf_rows *rows = sf_walk_next(self->walk, sf_request_db(req));
        if (!rows->count) {
            sf_buffer_add_text(out, self->named ? "]}" : "]");
            return false;
        }
        sf_buffer_add(out, ",", self->has_rows);
        sf_rows_write(out, rows, rows->count);
        self->has_rows = true;
    }
    return true;
}

static sf_response *reply_export(sf_request *req, const char *type, sf_producer *produce,
                                 walked state)
{
    return state.walk ? sf_reply_produced(req, type, produce, &state, sizeof state)
                      : sf_request_mistake(req, "an export needs a walk");
}

sf_response *sf_reply_walk_json(sf_request *req, const char *name, sf_walk *walk)
{
    return reply_export(req, "application/json", produce_json,
                        (walked){ .walk = walk, .name = name, .named = name });
}

sf_response *sf_reply_walk_csv(sf_request *req, sf_walk *walk)
{
    return reply_export(req, "text/csv; charset=utf-8", produce_csv, (walked){ .walk = walk });
}

#include "base/arena.h"
#include "base/span.h"
#include "db/postgresql.h"

#include <endian.h>
#include <limits.h>
#include <stdlib.h>

/* From the server's pg_type, where they never change. */
enum { BOOL = 16, BYTEA = 17, INT8 = 20, INT2 = 21, INT4 = 23 };
enum { FLOAT4 = 700, FLOAT8 = 701, NUMERIC = 1700 };

Oid sf_postgresql_type(const sf_value *value)
{
    switch (value->type) {
    case SF_VALUE_INT:
        return INT8;
    case SF_VALUE_REAL:
        return FLOAT8;
    case SF_VALUE_BYTES:
        return BYTEA;
    default:
        return 0;
    }
}

/* The server would fail the statement on text that an integer parameter cannot hold. */
static bool fits(const char *text, Oid type)
{
    int64_t max = type == INT2 ? INT16_MAX : type == INT4 ? INT32_MAX : INT64_MAX;
    int64_t number;
    if (type != INT2 && type != INT4 && type != INT8)
        return true;
    return sf_span_to_int(sf_span_trim(sf_span_of(text)), &number) && number <= max &&
           number >= -max - 1;
}

static const char *big_endian(sf_arena *arena, const void *number)
{
    uint64_t bits;
    memcpy(&bits, number, sizeof bits);
    bits = htobe64(bits);
    return sf_arena_copy(arena, &bits, sizeof bits);
}

bool sf_postgresql_bind(sf_arena *arena, const sf_db_call *call, const Oid *types,
                        sf_postgresql_parameters *out)
{
    out->values = sf_arena_alloc(arena, call->count * sizeof *out->values);
    out->lengths = sf_arena_alloc(arena, call->count * sizeof *out->lengths);
    out->formats = sf_arena_alloc(arena, call->count * sizeof *out->formats);

    for (size_t i = 0; i < call->count && !sf_arena_failed(arena); i++) {
        const sf_value *value = &call->values[i];
        out->formats[i] = sf_postgresql_type(value) != 0; /* binary */
        out->lengths[i] = sizeof(uint64_t);
        if (value->type == SF_VALUE_INT) {
            out->values[i] = big_endian(arena, &value->integer);
        } else if (value->type == SF_VALUE_REAL) {
            out->values[i] = big_endian(arena, &value->real);
        } else if (value->type == SF_VALUE_BOOL) {
            out->values[i] = value->integer ? "1" : "0";
        } else if (value->type == SF_VALUE_TEXT && fits(value->text, types[i])) {
            out->values[i] = value->text;
        } else if (value->type == SF_VALUE_BYTES) {
            if (value->bytes.size > INT_MAX)
                return false;
            out->values[i] = value->bytes.data;
            out->lengths[i] = (int)value->bytes.size;
        }
    }
    return !sf_arena_failed(arena);
}

static sf_cell read_bytes(sf_rows *rows, const char *escaped)
{
    size_t size = 0;
    unsigned char *bytes = PQunescapeBytea((const unsigned char *)escaped, &size);
    if (!bytes)
        sf_arena_fail(rows->arena);
    sf_cell cell = sf_rows_copy(rows, SF_VALUE_BYTES, bytes, bytes ? size : 0);
    PQfreemem(bytes);
    return cell;
}

static sf_cell read_cell(sf_rows *rows, Oid type, sf_span text)
{
    int64_t integer;
    bool whole = type == INT2 || type == INT4 || type == INT8 || type == NUMERIC;
    if (whole && sf_span_to_int(text, &integer))
        return (sf_cell){ .type = SF_VALUE_INT, .integer = integer };
    if (type == FLOAT4 || type == FLOAT8 || type == NUMERIC)
        return (sf_cell){ .type = SF_VALUE_REAL, .real = strtod(text.data, NULL) };
    if (type == BOOL)
        return (sf_cell){ .type = SF_VALUE_BOOL, .integer = *text.data == 't' };
    if (type == BYTEA)
        return read_bytes(rows, text.data);
    return sf_rows_copy(rows, SF_VALUE_TEXT, text.data, text.size);
}

void sf_postgresql_read(PGresult *result, sf_rows *rows)
{
    int width = PQnfields(result);
    if (!sf_sql_only_reads(PQcmdStatus(result)))
        rows->changed = strtoul(PQcmdTuples(result), NULL, 10);
    if (!sf_rows_set_width(rows, (size_t)width))
        return;
    for (int column = 0; column < width; column++)
        sf_rows_set_name(rows, (size_t)column, PQfname(result, column));

    sf_cell *cells;
    for (int row = 0; row < PQntuples(result) && (cells = sf_rows_add(rows)); row++) {
        for (int column = 0; column < width; column++) {
            sf_span text = { PQgetvalue(result, row, column),
                             (size_t)PQgetlength(result, row, column) };
            if (!PQgetisnull(result, row, column))
                cells[column] = read_cell(rows, PQftype(result, column), text);
        }
    }
}

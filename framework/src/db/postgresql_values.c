#include "base/arena.h"
#include "base/span.h"
#include "base/status.h"
#include "db/postgresql.h"
#include "loaded/pq.h"

#include <endian.h>
#include <limits.h>
#include <stdlib.h>

/* From the server's pg_type, where they never change. */
enum { BOOL = 16, BYTEA = 17, INT8 = 20, INT2 = 21, INT4 = 23 };
enum { FLOAT4 = 700, FLOAT8 = 701, NUMERIC = 1700 };

static bool is_integer_type(Oid type)
{
    return type == INT2 || type == INT4 || type == INT8;
}

static bool is_narrow(const sf_value *value)
{
    return value->type == SF_VALUE_INT && value->integer >= INT32_MIN &&
           value->integer <= INT32_MAX;
}

static bool is_fraction(const sf_value *value)
{
    return value->type == SF_VALUE_REAL && value->real > -0x1p53 && value->real < 0x1p53 &&
           value->real != (double)(int64_t)value->real;
}

char sf_postgresql_class(const sf_value *value)
{
    return (char)((is_narrow(value) || is_fraction(value) ? 'A' : 'a') + value->type);
}

static Oid wide_type(const sf_value *value)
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

bool sf_postgresql_choose_types(const sf_db_call *call, sf_postgresql_typing typing, Oid *types)
{
    bool differ = false;
    for (size_t i = 0; i < call->count; i++) {
        const sf_value *value = &call->values[i];
        if (typing == SF_TYPING_NARROW && is_narrow(value))
            types[i] = INT4;
        else if (typing == SF_TYPING_COLUMNS && is_fraction(value) &&
                 sf_sql_use_of(call->sql, i + 1) == SF_SQL_STORED)
            types[i] = 0;
        else
            types[i] = wide_type(value);
        differ |= types[i] != wide_type(value);
    }
    return differ;
}

/* The server's own message would quote the value, which may be a secret. */
static sf_status refuse(size_t index, sf_error *error)
{
    return sf_fail(error, SF_FAILED, "$%zu is not a whole number that fits its integer type",
                   index + 1);
}

sf_status sf_postgresql_check_fractions(const sf_db_call *call, const Oid *types, sf_error *error)
{
    for (size_t i = 0; i < call->count; i++)
        if (is_fraction(&call->values[i]) && is_integer_type(types[i]))
            return refuse(i, error);
    return SF_OK;
}

static bool fits(const char *text, Oid type)
{
    int64_t max = type == INT2 ? INT16_MAX : type == INT4 ? INT32_MAX : INT64_MAX;
    int64_t number;
    if (!text || !is_integer_type(type))
        return true;
    return sf_span_to_int(sf_span_trim(sf_span_of(text)), &number) && number <= max &&
           number >= -max - 1;
}

/* The last `size` bytes of a 64-bit number, as the server reads them. */
static const char *big_endian(sf_arena *arena, const void *number, size_t size)
{
    uint64_t bits;
    memcpy(&bits, number, sizeof bits);
    bits = htobe64(bits);
    return sf_arena_copy(arena, (const char *)&bits + sizeof bits - size, size);
}

sf_status sf_postgresql_bind(sf_arena *arena, const sf_db_call *call, const Oid *types,
                             sf_postgresql_parameters *out, sf_error *error)
{
    out->values = sf_arena_alloc(arena, call->count * sizeof *out->values);
    out->lengths = sf_arena_alloc(arena, call->count * sizeof *out->lengths);
    out->formats = sf_arena_alloc(arena, call->count * sizeof *out->formats);

    for (size_t i = 0; i < call->count && !sf_arena_failed(arena); i++) {
        const sf_value *value = &call->values[i];
        size_t size = types[i] == INT4 ? sizeof(uint32_t) : sizeof(uint64_t);
        out->formats[i] = wide_type(value) != 0; /* binary */
        out->lengths[i] = (int)size;
        if (value->type == SF_VALUE_INT) {
            out->values[i] = big_endian(arena, &value->integer, size);
        } else if (value->type == SF_VALUE_REAL) {
            out->values[i] = big_endian(arena, &value->real, size);
        } else if (value->type == SF_VALUE_BOOL) {
            out->values[i] = value->integer ? "1" : "0";
        } else if (value->type == SF_VALUE_TEXT) {
            /* Text that is no number stays NULL in a comparison, where it matches no row. */
            if (fits(value->text, types[i]))
                out->values[i] = value->text;
            else if (sf_sql_use_of(call->sql, i + 1) != SF_SQL_COMPARED)
                return refuse(i, error);
        } else if (value->type == SF_VALUE_BYTES) {
            if (value->bytes.size > INT_MAX)
                return sf_no_memory(error);
            out->values[i] = value->bytes.data;
            out->lengths[i] = (int)value->bytes.size;
        }
    }
    return sf_arena_failed(arena) ? sf_no_memory(error) : SF_OK;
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
    bool whole = is_integer_type(type) || type == NUMERIC;
    if (whole && sf_span_to_int(text, &integer))
        return (sf_cell){ .type = SF_VALUE_INT, .integer = integer };
    if (type == FLOAT4 || type == FLOAT8)
        return (sf_cell){ .type = SF_VALUE_REAL, .real = sf_strtod(text.data, NULL) };
    if (type == BOOL)
        return (sf_cell){ .type = SF_VALUE_BOOL, .integer = *text.data == 't' };
    if (type == BYTEA)
        return read_bytes(rows, text.data);
    sf_cell cell = sf_rows_copy(rows, SF_VALUE_TEXT, text.data, text.size);
    cell.decimal = type == NUMERIC;
    return cell;
}

static void read_violation(const PGresult *result, const char *state, sf_rows *rows)
{
    sf_constraint kind = strcmp(state, "23505") == 0   ? SF_CONSTRAINT_UNIQUE
                         : strcmp(state, "23502") == 0 ? SF_CONSTRAINT_NOT_NULL
                         : strcmp(state, "23514") == 0 ? SF_CONSTRAINT_CHECK
                         : strcmp(state, "23503") == 0 || strcmp(state, "23001") == 0
                             ? SF_CONSTRAINT_FOREIGN_KEY
                             : SF_CONSTRAINT_OTHER;
    const char *table = PQresultErrorField(result, PG_DIAG_TABLE_NAME);
    const char *column = PQresultErrorField(result, PG_DIAG_COLUMN_NAME);
    const char *name = kind == SF_CONSTRAINT_NOT_NULL && table && column
                           ? sf_arena_printf(rows->arena, "%s.%s", table, column)
                           : PQresultErrorField(result, PG_DIAG_CONSTRAINT_NAME);
    sf_rows_set_violation(rows, kind, name);
}

void sf_postgresql_read(PGresult *result, sf_rows *rows)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    if (state) {
        read_violation(result, state, rows);
        return;
    }

    int width = PQnfields(result);
    if (PQresultStatus(result) != PGRES_SINGLE_TUPLE && !sf_sql_only_reads(PQcmdStatus(result)))
        rows->changed = strtoul(PQcmdTuples(result), NULL, 10);
    if (!rows->names && sf_rows_set_width(rows, (size_t)width))
        for (int column = 0; column < width; column++)
            sf_rows_set_name(rows, (size_t)column, PQfname(result, column));

    sf_cell *cells;
    for (int row = 0;
         row < PQntuples(result) && !sf_rows_is_full(rows) && (cells = sf_rows_add(rows)); row++) {
        for (int column = 0; column < width; column++) {
            sf_span text = { PQgetvalue(result, row, column),
                             (size_t)PQgetlength(result, row, column) };
            if (!PQgetisnull(result, row, column))
                cells[column] = read_cell(rows, PQftype(result, column), text);
        }
    }
}

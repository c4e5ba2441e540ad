#include "db/sqlite_rows.h"

#include "base/arena.h"

#include <stdlib.h>

/* For the last two SQLite gives a number, where PostgreSQL gives a boolean. */
typedef enum column_kind { PLAIN, BOOLEAN, CONDITION } column_kind;

/* What a statement keeps of its result's columns. Their names follow it, each with its NUL. */
typedef struct sf_db_columns {
    int version; /* how often SQLite had prepared the statement anew */
    size_t width;
    size_t names_size;
    struct {
        column_kind kind;
        size_t name_at;
    } each[];
} columns;

static char *names_of(columns *self)
{
    return (char *)(self->each + self->width);
}

static column_kind kind_of(const sf_db_statement *entry, int column, const char *name)
{
    const char *declared = sqlite3_column_decltype(entry->prepared, column);
    if (declared)
        return strcasecmp(declared, "BOOLEAN") == 0 ? BOOLEAN : PLAIN;
    const sf_sql_alias *alias = sf_db_statement_alias(entry, name);
    return alias && alias->is_condition ? CONDITION : PLAIN;
}

/* NULL when memory has run out. */
static columns *describe(const sf_db_statement *entry, int version)
{
    int width = sqlite3_column_count(entry->prepared);
    size_t size = 0;
    for (int i = 0; i < width; i++) {
        const char *name = sqlite3_column_name(entry->prepared, i);
        if (!name)
            return NULL;
        size += strlen(name) + 1;
    }
    columns *self = malloc(sizeof *self + (size_t)width * sizeof *self->each + size);
    if (!self)
        return NULL;
    *self = (columns){ .version = version, .width = (size_t)width };
    for (int i = 0; i < width; i++) {
        const char *name = sqlite3_column_name(entry->prepared, i);
        self->each[i].kind = kind_of(entry, i, name);
        self->each[i].name_at = self->names_size;
        memcpy(names_of(self) + self->names_size, name, strlen(name) + 1);
        self->names_size += strlen(name) + 1;
    }
    return self;
}

void sf_sqlite_read_columns(sf_db_statement *entry, sf_rows *rows)
{
    int version = sqlite3_stmt_status(entry->prepared, SQLITE_STMTSTATUS_REPREPARE, 0);
    if (!entry->columns || entry->columns->version != version) {
        free(entry->columns);
        entry->columns = describe(entry, version);
    }
    columns *known = entry->columns;
    char *names = known ? sf_arena_copy(rows->arena, names_of(known), known->names_size) : NULL;
    if (!names || !sf_rows_set_width(rows, known->width)) {
        sf_arena_fail(rows->arena);
        return;
    }
    for (size_t i = 0; i < known->width; i++)
        rows->names[i] = names + known->each[i].name_at;
}

static sf_cell read_cell(sqlite3_stmt *statement, int column, column_kind kind, sf_rows *rows)
{
    sqlite3_value *value = sqlite3_column_value(statement, column);
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL)
        return (sf_cell){ .type = SF_VALUE_NULL };
    if (type == SQLITE_FLOAT)
        return (sf_cell){ .type = SF_VALUE_REAL, .real = sqlite3_value_double(value) };
    if (type == SQLITE_INTEGER) {
        int64_t number = sqlite3_value_int64(value);
        bool flag = kind == BOOLEAN || (kind == CONDITION && (number == 0 || number == 1));
        return (sf_cell){ .type = flag ? SF_VALUE_BOOL : SF_VALUE_INT, .integer = number };
    }
    const void *data = sqlite3_value_blob(value);
    size_t size = (size_t)sqlite3_value_bytes(value);
    if (!data && size) {
        sf_arena_fail(rows->arena);
        size = 0;
    }
    return sf_rows_copy(rows, type == SQLITE_TEXT ? SF_VALUE_TEXT : SF_VALUE_BYTES, data, size);
}

bool sf_sqlite_read_row(const sf_db_statement *entry, sf_rows *rows)
{
    sf_cell *row = sf_rows_add(rows);
    for (size_t i = 0; row && i < rows->width; i++)
        row[i] = read_cell(entry->prepared, (int)i, entry->columns->each[i].kind, rows);
    return !sf_arena_failed(rows->arena);
}

/* SQLite gives the name only in its message, as in "CHECK constraint failed: NAME". */
void sf_sqlite_read_violation(sqlite3 *db, sf_rows *rows)
{
    static const char lead[] = "constraint failed: ";
    const char *name = strstr(sqlite3_errmsg(db), lead);
    sf_constraint kind = SF_CONSTRAINT_OTHER;
    switch (sqlite3_extended_errcode(db)) {
    case SQLITE_CONSTRAINT_UNIQUE:
    case SQLITE_CONSTRAINT_PRIMARYKEY:
    case SQLITE_CONSTRAINT_ROWID:
        kind = SF_CONSTRAINT_UNIQUE;
        break;
    case SQLITE_CONSTRAINT_NOTNULL:
        kind = SF_CONSTRAINT_NOT_NULL;
        break;
    case SQLITE_CONSTRAINT_CHECK:
        kind = SF_CONSTRAINT_CHECK;
        break;
    default: /* ON DELETE RESTRICT has a trigger's code, so the message tells these */
        if (strcmp(sqlite3_errmsg(db), "FOREIGN KEY constraint failed") == 0)
            kind = SF_CONSTRAINT_FOREIGN_KEY;
    }
    sf_rows_set_violation(rows, kind, name ? name + strlen(lead) : NULL);
}

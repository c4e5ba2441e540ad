/* The little that has to be known of a statement before the database reads it. */
#ifndef SF_DB_SQL_H
#define SF_DB_SQL_H

#include "base/span.h"

#include <sf/db.h>

/* What a statement does with a parameter. Of several uses, the later in this list counts. */
typedef enum sf_sql_use {
    SF_SQL_COMPARED, /* it only chooses rows, as in WHERE */
    SF_SQL_COMPUTED, /* it is part of a value that may be stored */
    SF_SQL_STORED    /* it is a column's whole value, in VALUES or SET */
} sf_sql_use;

/* `number` is 1 for $1. */
sf_sql_use sf_sql_use_of(const char *sql, size_t number);

/* Whether the statement's first word is one of `words` (SF_NAMES), in any letter case. */
bool sf_sql_starts_with(const char *sql, const char *const *words);

/* The table to which the statement adds rows, without any quotes. Empty if it adds none. */
sf_span sf_sql_inserts_into(const char *sql);

/* Whether the statement is sure to write nothing. */
bool sf_sql_only_reads(const char *sql);

/* A name that AS gives to a column of a result. */
typedef struct sf_sql_alias {
    sf_span name;      /* as it is spelled in the statement, without any quotes */
    int depth;         /* 0 in the statement's own result, and more in a query that it reads from */
    bool is_condition; /* it names a comparison, an EXISTS or the like */
} sf_sql_alias;

/* Returns how many aliases the statement has, and fills `aliases` with them unless it is NULL. */
size_t sf_sql_find_aliases(const char *sql, sf_sql_alias *aliases);

/* The statement with json_agg under SQLite's name for it. */
const char *sf_sql_adapt_for_sqlite(sf_arena *arena, const char *sql);

/*
 * The statement with each `$1 IS NULL` settled for these values, since PostgreSQL cannot tell the
 * type of a parameter that it first meets there.
 */
const char *sf_sql_adapt_for_postgresql(sf_arena *arena, const char *sql, const sf_value *values,
                                        size_t count);

/*
 * A migration that serves both databases, as one of them reads it. PostgreSQL does not know the
 * word STRICT, and SQLite's STRICT tables know PostgreSQL's types only by other names.
 */
const char *sf_sql_adapt_migration(sf_arena *arena, const char *sql, bool for_sqlite);

#endif

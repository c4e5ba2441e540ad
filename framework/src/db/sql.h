/* The little that has to be known of a statement before the database reads it. */
#ifndef SF_DB_SQL_H
#define SF_DB_SQL_H

#include <sf/arena.h>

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

/* Whether the statement is sure to write nothing. */
bool sf_sql_only_reads(const char *sql);

/*
 * A migration that serves both databases, as one of them reads it. PostgreSQL does not know the
 * word STRICT, and SQLite's STRICT tables know PostgreSQL's types only by other names.
 */
const char *sf_sql_adapt_migration(sf_arena *arena, const char *sql, bool for_sqlite);

#endif

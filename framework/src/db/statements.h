/* A connection's prepared statements: a list with the most recently used first. */
#ifndef SF_DB_STATEMENTS_H
#define SF_DB_STATEMENTS_H

#include "db/sql.h"

enum { SF_DB_STATEMENT_CAP = 100 };

typedef struct sf_db_statement {
    struct sf_db_statement *next;
    void *prepared;                /* the driver's; NULL until it has prepared the statement */
    struct sf_db_columns *columns; /* the driver's, from malloc, or NULL */
    size_t size;
    char *sql; /* it follows the aliases */
    size_t alias_count;
    sf_sql_alias aliases[];
} sf_db_statement;

/* Returns the entry for `sql`, adding it if it is new. NULL when memory has run out. */
sf_db_statement *sf_db_statements_get(sf_db_statement **list, const char *sql);

/* The outermost alias that gives a column of the result this name, in any letter case, or NULL. */
const sf_sql_alias *sf_db_statement_alias(const sf_db_statement *statement, const char *name);

/* Drops the entries after the first `keep`, and hands what was prepared for each to `release`. */
void sf_db_statements_trim(sf_db_statement **list, size_t keep,
                           void (*release)(void *prepared, void *data), void *data);

#endif

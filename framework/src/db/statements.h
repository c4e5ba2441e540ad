/* A connection's prepared statements: a list with the most recently used first. */
#ifndef SF_DB_STATEMENTS_H
#define SF_DB_STATEMENTS_H

#include <sf/common.h>

enum { SF_DB_STATEMENT_CAP = 100 };

typedef struct sf_db_statement {
    struct sf_db_statement *next;
    void *prepared; /* the driver's; NULL until it has prepared the statement */
    size_t size;
    char sql[];
} sf_db_statement;

/* Returns the entry for `sql`, adding it if it is new. NULL when memory has run out. */
sf_db_statement *sf_db_statements_get(sf_db_statement **list, const char *sql);

/* Drops the entries after the first `keep`, and hands what was prepared for each to `release`. */
void sf_db_statements_trim(sf_db_statement **list, size_t keep,
                           void (*release)(void *prepared, void *data), void *data);

#endif

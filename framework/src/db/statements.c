#include "db/statements.h"

#include <stdlib.h>
#include <string.h>

sf_db_statement *sf_db_statements_get(sf_db_statement **list, const char *sql)
{
    size_t size = strlen(sql);
    sf_db_statement **at = list;
    while (*at && ((*at)->size != size || memcmp((*at)->sql, sql, size) != 0))
        at = &(*at)->next;

    sf_db_statement *statement = *at;
    if (statement) {
        *at = statement->next;
    } else {
        statement = malloc(sizeof *statement + size + 1);
        if (!statement)
            return NULL;
        *statement = (sf_db_statement){ .size = size };
        memcpy(statement->sql, sql, size + 1);
    }
    statement->next = *list;
    *list = statement;
    return statement;
}

void sf_db_statements_trim(sf_db_statement **list, size_t keep,
                           void (*release)(void *prepared, void *data), void *data)
{
    for (; *list && keep; keep--)
        list = &(*list)->next;
    while (*list) {
        sf_db_statement *dropped = *list;
        *list = dropped->next;
        if (dropped->prepared)
            release(dropped->prepared, data);
        free(dropped);
    }
}

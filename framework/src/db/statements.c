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
        size_t count = sf_sql_find_aliases(sql, NULL);
        statement = malloc(sizeof *statement + count * sizeof(sf_sql_alias) + size + 1);
        if (!statement)
            return NULL;
        *statement = (sf_db_statement){ .size = size, .alias_count = count };
        statement->sql = memcpy(statement->aliases + count, sql, size + 1);
        sf_sql_find_aliases(statement->sql, statement->aliases);
    }
    statement->next = *list;
    *list = statement;
    return statement;
}

const sf_sql_alias *sf_db_statement_alias(const sf_db_statement *statement, const char *name)
{
    const sf_sql_alias *best = NULL;
    for (size_t i = 0; i < statement->alias_count; i++) {
        const sf_sql_alias *alias = &statement->aliases[i];
        if (!sf_span_is(alias->name, name))
            continue;
        /* Two quoted aliases may differ in case alone. */
        bool exact = sf_span_equal(alias->name, sf_span_of(name));
        if (!best || alias->depth < best->depth ||
            (alias->depth == best->depth && exact && !sf_span_equal(best->name, alias->name)))
            best = alias;
    }
    return best;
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
        free(dropped->columns);
        free(dropped);
    }
}

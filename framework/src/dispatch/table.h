/* Every route of an app, checked and made ready at start-up. */
#ifndef SF_DISPATCH_TABLE_H
#define SF_DISPATCH_TABLE_H

#include "base/status.h"
#include "dispatch/paths.h"
#include "http/site.h"

typedef struct sf_table {
    sf_entry *entries;
    size_t count;
    sf_paths paths;
} sf_table;

/* The first route at fault gives SF_INVALID, with its file and line. */
sf_status sf_table_build(sf_table *table, sf_arena *arena, const sf_site *site, sf_error *error);

/* The limiter that has been made for a key prefix, or NULL. */
sf_limiter *sf_table_limiter(const sf_site *site, const char *prefix);

/* Checks an entry's `fields` against each other and against its path. */
sf_status sf_entry_check_fields(const sf_entry *entry, sf_error *error);

/* Makes the limiters for the limits of an entry's middleware and route. */
sf_status sf_entry_bind_limits(sf_entry *entry, sf_arena *arena, const sf_site *site,
                               sf_error *error);

#endif

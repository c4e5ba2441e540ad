/* Every route of an app, checked and made ready at start-up. */
#ifndef SF_DISPATCH_TABLE_H
#define SF_DISPATCH_TABLE_H

#include "base/status.h"
#include "dispatch/paths.h"
#include "http/site.h"

typedef struct sf_route_limit {
    const sf_limit *declared;
    sf_limiter *limiter; /* NULL if the limit is chosen for each request */
    bool after_auth;
} sf_route_limit;

struct sf_entry {
    const sf_route *route;
    size_t index;
    bool needs_user;
    const sf_middleware **middleware; /* the global ones first; ends in NULL */
    sf_route_limit *limits;
    size_t limit_count;
    const char *parameters[SF_PARAMETER_CAP];
    size_t parameter_count;
};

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

/* Makes the limiters for an entry's `rateLimit` and `rateLimits`. */
sf_status sf_entry_bind_limits(sf_entry *entry, sf_arena *arena, const sf_site *site,
                               sf_error *error);

#endif

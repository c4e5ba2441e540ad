/* The route table in words, and as an OpenAPI document. */
#ifndef SF_DISPATCH_DESCRIBE_H
#define SF_DISPATCH_DESCRIBE_H

#include "dispatch/table.h"

/* Such as "1h30m". */
const char *sf_describe_duration(sf_arena *arena, int64_t ms);

/* Such as "signed in + admin". */
const char *sf_describe_auth(sf_arena *arena, const sf_entry *entry);

/* The route's limits as they are configured now, such as "ping: 600 per 1m"; "" if it has none. */
const char *sf_describe_limits(sf_arena *arena, const sf_site *site, const sf_entry *entry);

/* An OpenAPI 3.1 document, which the arena owns. A failure marks the arena. */
json_t *sf_describe_openapi(sf_arena *arena, const sf_site *site, const sf_table *table);

#endif

/* Turns the limits that a route declares into limiters. */
#include "dispatch/table.h"

#include "base/arena.h"
#include "limit/service.h"

#include <ctype.h>
#include <sf/crypto.h>

enum { SLUG_CAP = 100 };

static bool has_policy(const sf_limit *limit)
{
    return limit->points || limit->duration || limit->blockDuration || limit->limit ||
           limit->window || limit->keyPrefix || limit->onStoreError || limit->logOnly ||
           limit->by || limit->key || limit->inFlight;
}

/* Such as "get-api-notes-id-1-0c1f5a77". The digest keeps "/a/b" and "/a-b" apart. */
static const char *own_prefix(sf_arena *arena, const sf_route *route, size_t position)
{
    const char *name = sf_arena_printf(arena, "%s %s ", route->method, route->path);
    const char *digest = sf_sha256(arena, name, strlen(name));
    char slug[SLUG_CAP + 1];
    size_t size = 0;

    for (const unsigned char *c = (const unsigned char *)name; *c && size < SLUG_CAP; c++) {
        if (isalnum(*c))
            slug[size++] = (char)(*c >= 'A' ? *c | 0x20 : *c);
        else if (size && slug[size - 1] != '-')
            slug[size++] = '-';
    }
    return sf_arena_printf(arena, "%.*s%zu-%.8s", (int)size, slug, position, digest ? digest : "");
}

static sf_status bind(sf_entry *entry, sf_arena *arena, const sf_site *site,
                      const sf_limit *declared, sf_error *error)
{
    sf_route_limit *bound = &entry->limits[entry->limit_count++];
    bound->declared = declared;
    bound->after_auth = declared->by == SF_BY_USER || declared->key || declared->choose;
    if (declared->choose)
        return has_policy(declared)
                   ? sf_fail(error, SF_INVALID, "a limit with .choose has no other field")
                   : SF_OK;

    sf_limit limit = *declared;
    if (!limit.keyPrefix)
        limit.keyPrefix = own_prefix(arena, entry->route, entry->limit_count);
    if (sf_arena_failed(arena))
        return sf_no_memory(error);
    bound->limiter = sf_limiter_for(site->limits, &limit, error);
    if (!bound->limiter)
        return error->status;

    for (const sf_route_limit *earlier = entry->limits; earlier < bound; earlier++)
        if (earlier->limiter == bound->limiter && earlier->declared->by == limit.by &&
            earlier->declared->key == limit.key)
            return sf_fail(error, SF_INVALID,
                           "the prefix \"%s\" is there twice, so each request would count twice",
                           limit.keyPrefix);
    return SF_OK;
}

sf_status sf_entry_bind_limits(sf_entry *entry, sf_arena *arena, const sf_site *site,
                               sf_error *error)
{
    const sf_route *route = entry->route;
    entry->limits = sf_arena_alloc(arena, (1 + route->rateLimits.count) * sizeof *entry->limits);
    if (!entry->limits)
        return sf_no_memory(error);

    if (has_policy(&route->rateLimit) || route->rateLimit.choose)
        SF_TRY(bind(entry, arena, site, &route->rateLimit, error));
    for (size_t i = 0; i < route->rateLimits.count; i++)
        SF_TRY(bind(entry, arena, site, &route->rateLimits.items[i], error));
    return SF_OK;
}

sf_limiter *sf_table_limiter(const sf_site *site, const char *prefix)
{
    sf_limiter *limiter = sf_limit_service_next(site->limits, NULL);
    while (limiter && strcmp(sf_limiter_policy(limiter)->prefix, prefix) != 0)
        limiter = sf_limit_service_next(site->limits, limiter);
    return limiter;
}

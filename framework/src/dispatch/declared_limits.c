/* Turns the limits that a route declares into limiters. */
#include "dispatch/table.h"

#include "base/arena.h"
#include "http/gate.h"
#include "limit/service.h"

#include <ctype.h>
#include <inttypes.h>
#include <sf/crypto.h>

enum { SLUG_CAP = 100 };

static bool is_set(const sf_limit *limit)
{
    return sf_limit_has_numbers(limit) || limit->keyPrefix || limit->onStoreError ||
           limit->logOnly || limit->by || limit->key || limit->choose || limit->cost ||
           limit->costOf;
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

static sf_status check_cost(const sf_limit *limit, sf_error *error)
{
    int64_t points = limit->limit ? limit->limit : limit->points;
    if (limit->cost < 0 || (limit->cost && limit->costOf))
        return sf_fail(error, SF_INVALID, "a limit has a .cost of at least 1 or a .costOf");
    if (limit->inFlight && (limit->cost || limit->costOf))
        return sf_fail(error, SF_INVALID, "a limit with inFlight counts requests, and has no cost");
    if (points > 0 && limit->cost > points && !limit->choose)
        return sf_fail(error, SF_INVALID, "a cost of %" PRId64 " can never fit a limit of %" PRId64,
                       limit->cost, points);
    return SF_OK;
}

/* `position` counts the route's own limits from 1, and is 0 for that of a middleware. */
static sf_status bind(sf_entry *entry, sf_arena *arena, const sf_site *site,
                      const sf_limit *declared, size_t position, sf_error *error)
{
    sf_route_limit *bound = &entry->limits[entry->limit_count++];
    sf_limit *limit = &bound->limit;
    *limit = *declared;
    bound->after_auth = position && (limit->by == SF_BY_USER || limit->key || limit->choose);
    entry->limits_after_auth |= bound->after_auth;
    SF_TRY(check_cost(limit, error));
    if (limit->choose && !sf_limit_has_numbers(limit))
        return limit->keyPrefix || limit->onStoreError || limit->logOnly
                   ? sf_fail(
                         error, SF_INVALID,
                         "a limit with .choose needs its usual numbers to have a keyPrefix, onStoreError or logOnly")
                   : SF_OK;

    if (!limit->keyPrefix && position)
        limit->keyPrefix = own_prefix(arena, entry->route, position);
    if (sf_arena_failed(arena))
        return sf_no_memory(error);
    bound->limiter = sf_limiter_for(site->limits, limit, error);
    if (!bound->limiter)
        return error->status;

    for (const sf_route_limit *earlier = entry->limits; earlier < bound; earlier++)
        if (earlier->limiter == bound->limiter && earlier->limit.by == limit->by &&
            earlier->limit.key == limit->key)
            return sf_fail(error, SF_INVALID,
                           "the prefix \"%s\" is there twice, so each request would count twice",
                           limit->keyPrefix);
    return SF_OK;
}

sf_status sf_entry_bind_limits(sf_entry *entry, sf_arena *arena, const sf_site *site,
                               sf_error *error)
{
    const sf_route *route = entry->route;
    size_t most = is_set(&route->rateLimit) + route->rateLimits.count;
    for (const sf_middleware **each = entry->middleware; *each; each++)
        most += is_set(&(*each)->rateLimit);
    entry->limits = sf_arena_alloc(arena, most * sizeof *entry->limits);
    if (!entry->limits)
        return sf_no_memory(error);

    for (const sf_middleware **each = entry->middleware; *each; each++)
        if (is_set(&(*each)->rateLimit))
            SF_TRY(bind(entry, arena, site, &(*each)->rateLimit, 0, error));
    size_t position = 0;
    if (is_set(&route->rateLimit))
        SF_TRY(bind(entry, arena, site, &route->rateLimit, ++position, error));
    for (size_t i = 0; i < route->rateLimits.count; i++)
        SF_TRY(bind(entry, arena, site, &route->rateLimits.items[i], ++position, error));
    return SF_OK;
}

sf_limiter *sf_table_limiter(const sf_site *site, const char *prefix)
{
    sf_limiter *limiter = sf_limit_service_next(site->limits, NULL);
    while (limiter && strcmp(sf_limiter_policy(limiter)->prefix, prefix) != 0)
        limiter = sf_limit_service_next(site->limits, limiter);
    return limiter;
}

#include "dispatch/describe.h"

#include "base/arena.h"
#include "http/meter.h"
#include "limit/service.h"

#include <inttypes.h>

const char *sf_describe_duration(sf_arena *arena, int64_t ms)
{
    static const struct {
        int64_t ms;
        const char *name;
    } units[] = { { 86400000, "d" }, { 3600000, "h" }, { 60000, "m" }, { 1000, "s" }, { 1, "ms" } };

    sf_buffer text = { .arena = arena };
    for (size_t i = 0; i < SF_COUNT(units); ms %= units[i++].ms)
        if (ms >= units[i].ms)
            sf_buffer_printf(&text, "%" PRId64 "%s", ms / units[i].ms, units[i].name);
    return text.size ? text.data : "0s";
}

const char *sf_describe_auth(sf_arena *arena, const sf_entry *entry)
{
    sf_buffer text = { .arena = arena };
    const sf_authorizer *authorizer = &entry->route->authorize;
    sf_buffer_add_text(&text, entry->needs_user ? "signed in" : authorizer->check ? "" : "public");
    for (const char *const *feature = entry->route->requireFeatures; feature && *feature; feature++)
        sf_buffer_printf(&text, " + %s", *feature);
    if (authorizer->check)
        sf_buffer_printf(&text, "%sauthorize(%s)", text.size ? " + " : "",
                         authorizer->argument ? authorizer->argument : "");
    if (entry->route->anyOrigin)
        sf_buffer_add_text(&text, ", any origin");
    return sf_buffer_text(&text);
}

static void start_item(sf_buffer *text)
{
    sf_buffer_add_text(text, text->size ? "; " : "");
}

static void add_policy(sf_buffer *text, const sf_limiter *limiter, const char *counted)
{
    const sf_policy *policy = sf_limiter_policy(limiter);
    start_item(text);
    if (policy->in_flight)
        sf_buffer_printf(text, "%s: %" PRId64 " at once%s", policy->prefix, policy->points,
                         counted);
    else
        sf_buffer_printf(text, "%s: %" PRId64 " per %s%s%s", policy->prefix, policy->points,
                         sf_describe_duration(text->arena, policy->window_ms),
                         policy->smooth ? " smooth" : "", counted);
    if (policy->block_ms)
        sf_buffer_printf(text, ", block %s", sf_describe_duration(text->arena, policy->block_ms));
    sf_buffer_add_text(text, !policy->enabled ? " (off)" : policy->log_only ? " (log only)" : "");
}

static void add_declared(sf_buffer *text, const sf_route_limit *bound)
{
    const sf_limit *limit = &bound->limit;
    if (bound->limiter) {
        add_policy(text, bound->limiter,
                   limit->key                ? " by key"
                   : limit->by == SF_BY_USER ? " by user"
                                             : "");
        sf_buffer_add_text(text, limit->choose ? ", or as chosen per request" : "");
    } else {
        start_item(text);
        sf_buffer_add_text(text, "chosen per request");
    }
    if (limit->cost)
        sf_buffer_printf(text, ", cost %" PRId64, limit->cost);
    sf_buffer_add_text(text, limit->costOf ? ", cost set per request" : "");
}

const char *sf_describe_limits(sf_arena *arena, const sf_site *site, const sf_entry *entry)
{
    sf_buffer text = { .arena = arena };
    for (size_t i = 0; i < entry->limit_count; i++)
        add_declared(&text, &entry->limits[i]);
    for (const char *const *prefix = entry->route->handlerLimits; prefix && *prefix; prefix++)
        add_policy(&text, sf_table_limiter(site, *prefix), "");
    if (entry->route->quota.quota) {
        start_item(&text);
        sf_buffer_add_text(&text, sf_meter_describe(arena, site, entry->route));
    }
    return sf_buffer_text(&text);
}

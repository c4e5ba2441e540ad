#include "dispatch/table.h"

#include "base/arena.h"
#include "http/meter.h"

static void add_middleware(sf_buffer *list, const sf_middleware *middleware)
{
    sf_buffer_add(list, &middleware, sizeof middleware);
}

/* Checks what the rest needs in order to look a route or middleware up, and to name it. */
static sf_status check_module(const sf_module *module, sf_error *error)
{
    for (const sf_middleware *const *each = module->middleware; each && *each; each++)
        if (!(*each)->name || !((*each)->run || (*each)->rateLimit.keyPrefix))
            return sf_fail(
                error, SF_INVALID,
                "module %s: middleware needs a name and a function, or a limit with a keyPrefix",
                module->name);
    return SF_OK;
}

/* Counts the module's middleware of this name, and leaves the last in `found`. */
static size_t find_named(const sf_module *module, const char *name, const sf_middleware **found)
{
    size_t matches = 0;
    for (const sf_middleware *const *each = module->middleware; each && *each; each++) {
        if (strcmp((*each)->name, name) == 0) {
            *found = *each;
            matches++;
        }
    }
    return matches;
}

static size_t find_among(const sf_site *site, bool replaceable, const char *name,
                         const sf_middleware **found)
{
    size_t matches = 0;
    for (const sf_module **module = site->modules; *module; module++)
        if ((*module)->replaceable == replaceable)
            matches += find_named(*module, name, found);
    return matches;
}

/* A library's route never gets the app's middleware in place of its guard, nor the reverse. */
static sf_status add_named(sf_buffer *chain, const sf_site *site, const sf_module *owner,
                           const char *name, sf_error *error)
{
    const sf_middleware *found = NULL;
    size_t matches = owner->replaceable ? find_named(owner, name, &found) : 0;
    if (!matches)
        matches = find_among(site, owner->replaceable, name, &found);
    if (!matches)
        matches = find_among(site, !owner->replaceable, name, &found);
    if (matches != 1)
        return sf_fail(error, SF_INVALID, "%s middleware is named \"%s\"",
                       matches ? "more than one" : "no", name);
    if (!found->global)
        add_middleware(chain, found);
    return SF_OK;
}

static sf_status bind_middleware(sf_entry *entry, sf_arena *arena, const sf_site *site,
                                 const sf_module *owner, sf_error *error)
{
    sf_buffer chain = { .arena = arena };
    for (const sf_module **module = site->modules; *module; module++)
        for (const sf_middleware *const *each = (*module)->middleware; each && *each; each++)
            if ((*each)->global)
                add_middleware(&chain, *each);
    for (const char *const *name = entry->route->middleware; name && *name; name++)
        SF_TRY(add_named(&chain, site, owner, *name, error));
    add_middleware(&chain, NULL);
    entry->middleware = (void *)chain.data;
    return sf_arena_failed(arena) ? sf_no_memory(error) : SF_OK;
}

static bool authenticates(const sf_site *site)
{
    for (const sf_module **module = site->modules; *module; module++)
        if ((*module)->signIn.authenticate || (*module)->signIn.authenticateLast)
            return true;
    return false;
}

static sf_status check_flags(const sf_entry *entry, const sf_site *site, sf_error *error)
{
    const sf_route *route = entry->route;
    if (!route->handler)
        return sf_fail(error, SF_INVALID, "the route has no handler");
    if (entry->needs_user && !authenticates(site))
        return sf_fail(
            error, SF_INVALID,
            "requireAuth and requireFeatures need a module that authenticates, such as sf_auth_module");
    if (route->authorize.argument && !route->authorize.check)
        return sf_fail(error, SF_INVALID, ".authorize has an argument but no function");
    if (route->anyOrigin && route->page)
        return sf_fail(error, SF_INVALID,
                       "a page cannot have .anyOrigin, since it relies on cookies");
    if (route->form && !route->page)
        return sf_fail(error, SF_INVALID, "only a route with .page = true can have a form");
    if (route->once && (!route->page || sf_method_is_safe(route->method)))
        return sf_fail(error, SF_INVALID, "only a route that a page posts to can have .once");
    if ((route->form || route->once) && !site->wrapper)
        return sf_fail(error, SF_INVALID,
                       ".form and .once need &sf_forms_module among the modules");
    return SF_OK;
}

static sf_status add_entry(sf_table *table, sf_arena *arena, const sf_site *site,
                           const sf_module *owner, const sf_route *route, sf_error *error)
{
    sf_entry *entry = &table->entries[table->count];
    *entry = (sf_entry){
        .route = route,
        .index = table->count++,
        .needs_user = route->requireAuth || route->requireFeatures,
    };
    SF_TRY(check_flags(entry, site, error));
    SF_TRY(sf_meter_check(site, route, error));
    SF_TRY(sf_paths_add(&table->paths, arena, entry, error));
    SF_TRY(bind_middleware(entry, arena, site, owner, error));
    SF_TRY(sf_entry_check_fields(entry, error));
    return sf_entry_bind_limits(entry, arena, site, error);
}

static sf_status fail_at(const sf_route *route, const sf_error *cause, sf_error *error)
{
    return sf_fail(error, cause->status, "%s:%d: %s %s: %s", route->file, route->line,
                   route->method, route->path, cause->message);
}

/* Runs last, since the limit may be declared by any module or route. */
static sf_status check_handler_limits(const sf_route *route, const sf_site *site, sf_error *error)
{
    for (const char *const *prefix = route->handlerLimits; prefix && *prefix; prefix++)
        if (!sf_table_limiter(site, *prefix))
            return sf_fail(
                error, SF_INVALID,
                ".handlerLimits has \"%s\", but no module lists a limit with that prefix", *prefix);
    return SF_OK;
}

typedef struct owned_route {
    const sf_module **owner;
    const sf_route *route;
} owned_route;

static sf_status gather_routes(const sf_module **module, sf_app *app, sf_buffer *all,
                               sf_error *error)
{
    const sf_route *const *lists[] = { (*module)->routes, NULL };
    if ((*module)->makeRoutes && !(lists[1] = (*module)->makeRoutes(app, error)))
        return error->status;
    for (size_t i = 0; i < SF_COUNT(lists); i++)
        for (const sf_route *const *route = lists[i]; route && *route; route++) {
            if (!(*route)->method || !(*route)->path || !(*route)->file)
                return sf_fail(
                    error, SF_INVALID,
                    "module %s: route %td does not start with SF_GET, SF_POST or their kin",
                    (*module)->name, route - lists[i] + 1);
            sf_buffer_add(all, &(owned_route){ module, *route }, sizeof(owned_route));
        }
    return SF_OK;
}

/* A library's route gives way to the app's, and to that of a library that is loaded later. */
static bool is_replaced(const owned_route *all, size_t count, owned_route it)
{
    for (const owned_route *other = all; other < all + count && (*it.owner)->replaceable; other++)
        if ((!(*other->owner)->replaceable || other->owner > it.owner) &&
            strcmp(other->route->method, it.route->method) == 0 &&
            sf_paths_alike(other->route->path, it.route->path))
            return true;
    return false;
}

sf_status sf_table_build(sf_table *table, sf_arena *arena, const sf_site *site, sf_error *error)
{
    sf_buffer gathered = { .arena = arena };
    for (const sf_module **module = site->modules; *module; module++) {
        SF_TRY(check_module(*module, error));
        SF_TRY(gather_routes(module, site->app, &gathered, error));
    }
    const owned_route *all = (const void *)gathered.data;
    size_t count = gathered.size / sizeof *all;
    *table = (sf_table){ .entries = sf_arena_alloc(arena, count * sizeof(sf_entry)) };
    if (sf_arena_failed(arena))
        return sf_no_memory(error);

    sf_error cause;
    for (size_t i = 0; i < count; i++)
        if (!is_replaced(all, count, all[i]) &&
            add_entry(table, arena, site, *all[i].owner, all[i].route, &cause) != SF_OK)
            return fail_at(all[i].route, &cause, error);
    for (size_t i = 0; i < table->count; i++)
        if (check_handler_limits(table->entries[i].route, site, &cause) != SF_OK)
            return fail_at(table->entries[i].route, &cause, error);
    return SF_OK;
}

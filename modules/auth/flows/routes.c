/* A flow's routes: one for JSON, and for a page one that draws and one that posts. */
#include "flows/flows.h"
#include "recovery/recovery.h"

#include <string.h>

typedef enum view { JSON, DRAWN, SUBMITTED } view;

typedef struct flow_route {
    sf_route route; /* first, so that a handler gets from it to the rest */
    const sf_auth_flow *flow;
} flow_route;

static sf_auth_call call_of(sf_request *req)
{
    const flow_route *made = (const flow_route *)sf_request_route(req);
    sf_auth_call call = { sf_request_task(req), req, made->flow, .onPage = made->route.page,
                          .status = 200 };
    json_t *values = sf_json_keep(call.task.arena, json_object());
    for (const sf_field *field = made->route.fields; field && field->name; field++) {
        json_t *value = sf_request_json(req, field->name);
        if (value && json_object_set(values, field->name, value) != 0)
            sf_json_keep(call.task.arena, NULL);
    }
    call.values = values;
    call.next = call.onPage ? sf_auth_local_path(sf_auth_value(&call, "next")) : NULL;
    sf_auth_recovery_resume(&call);
    return call;
}

sf_response *sf_auth_reply(sf_auth_call *call)
{
    sf_request *req = call->req;
    const sf_auth_flow *flow = call->flow;
    sf_auth_outcome outcome = call->outcome;
    if (outcome.result.cause)
        return sf_auth_refusal(req, outcome.result);

    bool reads = flow->method && strcmp(flow->method, "GET") == 0;
    call->outcome.values = NULL;
    if (!reads && !flow->withoutOk)
        sf_auth_give(call, SF_JSON("ok", true));
    if (outcome.token)
        sf_auth_give(call, SF_JSON("token", outcome.token));
    if (outcome.mustEnrol)
        sf_auth_give(call, SF_JSON("mustEnrol", true));
    if (outcome.challenge)
        sf_auth_give(call, SF_JSON("twoFactor", true, "challenge", outcome.challenge, "factors",
                                   outcome.factors));
    sf_auth_give(call, outcome.values ? SF_DATA(outcome.values) : SF_JSON());
    sf_auth_set_cookie(req, &outcome);
    sf_auth_set_device_cookie(call);
    if (!reads)
        sf_reply_header(req, "Cache-Control", "no-store");
    return sf_reply(req, flow->status ? flow->status : 200, SF_DATA(call->outcome.values));
}

static sf_response *run(sf_request *req)
{
    sf_auth_call call = call_of(req);
    sf_response *invalid = sf_request_validate(req);
    if (sf_arena_failed(call.task.arena))
        return sf_reply_unavailable(req);
    sf_auth_execute(&call, sf_auth_refuse(invalid ? SF_AUTH_INVALID : SF_AUTH_OK));
    return call.onPage ? sf_auth_answer_page(&call) : sf_auth_reply(&call);
}

static sf_response *draw(sf_request *req)
{
    sf_auth_call call = call_of(req);
    return sf_auth_draw_page(&call);
}

static bool names_parameter(const char *path, const char *name)
{
    for (size_t size = strlen(name); (path = strstr(path, "/:")); path++)
        if (strncmp(path + 2, name, size) == 0 && (!path[2 + size] || path[2 + size] == '/'))
            return true;
    return false;
}

static sf_buffer list_fields(sf_arena *scratch, sf_app *app, const sf_auth_flow *flow,
                             const sf_route *route, view as)
{
    sf_buffer all = { .arena = scratch }, kept = all;
    sf_auth_add_fields(&all, app, flow);
    for (const sf_field *own = flow->page.fields; as != JSON && own && own->name; own++)
        sf_buffer_add(&all, own, sizeof *own);
    if (as != JSON && !flow->link)
        sf_buffer_add(&all, &(sf_field){ .name = "next", .in = SF_QUERY }, sizeof(sf_field));
    if (as == DRAWN && flow->named)
        sf_buffer_add(&all, &(sf_field){ .name = "sent", .in = SF_QUERY }, sizeof(sf_field));
    if (as == DRAWN && flow->link)
        sf_buffer_add(&all, &(sf_field){ .name = "token", .in = SF_QUERY }, sizeof(sf_field));

    for (size_t i = 0; i < all.size / sizeof(sf_field); i++) {
        sf_field field = ((const sf_field *)(const void *)all.data)[i];
        if (names_parameter(route->path, field.name))
            field.in = SF_PATH;
        else if (field.in == SF_BODY && as == DRAWN)
            continue;
        else if (strcmp(route->method, "GET") == 0)
            field.in = SF_QUERY;
        sf_buffer_add(&kept, &field, sizeof field);
    }
    if (kept.size)
        sf_buffer_add(&kept, &(sf_field){ 0 }, sizeof(sf_field));
    return kept;
}

/* A buffer leaves its outgrown copies in its arena, so only the finished list goes in the app's. */
static const sf_field *fields_of(sf_app *app, const sf_auth_flow *flow, const sf_route *route,
                                 view as)
{
    sf_arena *scratch = sf_arena_new();
    const sf_buffer list = scratch ? list_fields(scratch, app, flow, route, as) : (sf_buffer){ 0 };
    sf_field *fields = list.size ? sf_arena_alloc(sf_app_arena(app), list.size) : NULL;
    if (fields)
        memcpy(fields, list.data, list.size);
    if (!scratch || sf_arena_failed(scratch))
        sf_arena_defer(sf_app_arena(app), NULL, NULL); /* which fails it too */
    sf_arena_free(scratch);
    return fields;
}

/* Makes the flow's limiters, so that start-up checks them, and lists their prefixes. */
static sf_status load_limits(sf_app *app, const sf_auth_flow *flow, const char *const **prefixes,
                             sf_error *error)
{
    sf_buffer limits = { .arena = sf_app_arena(app) }, names = limits;
    sf_auth_add_limits(&limits, flow);
    for (size_t i = 0; i < limits.size / sizeof(sf_limit *); i++) {
        const sf_limit *limit = ((const sf_limit **)(void *)limits.data)[i];
        if (!sf_limiter_for(sf_app_limits(app), limit, error))
            return sf_fail(error, error->status, "%s:%d: %s", flow->file, flow->line,
                           error->message);
        sf_buffer_add(&names, (const void *)&limit->keyPrefix, sizeof(char *));
    }
    if (names.size)
        sf_buffer_add(&names, (const void *)&(const char *){ NULL }, sizeof(char *));
    *prefixes = (const void *)names.data;
    return SF_OK;
}

static void add_route(sf_buffer *routes, sf_app *app, const sf_auth_flow *flow, view as,
                      const char *const *limits)
{
    const sf_auth_page *page = &flow->page;
    bool posts = as == SUBMITTED && !page->byGet;
    flow_route *made = sf_arena_alloc(routes->arena, sizeof *made);
    if (!made)
        return;
    made->flow = flow;
    made->route = (sf_route){
        .method = as == JSON ? flow->method
                  : posts    ? "POST"
                             : "GET",
        .path = as == JSON ? flow->api : page->path,
        .handler = as == DRAWN ? draw : run,
        .file = flow->file,
        .line = flow->line,
        .summary = as == JSON ? flow->summary : NULL,
        .replyFields = as == JSON ? flow->results : NULL,
        .requireAuth = flow->guard == SF_AUTH_USER || flow->guard >= SF_AUTH_SESSION,
        .requireFeatures = flow->features,
        .maxBody = 16384,
        .deferBody = as != DRAWN,
        .handlerLimits = as == DRAWN ? NULL : limits,
        .failure = flow->failure,
        .page = as != JSON,
        .once = posts,
        .form = posts && page->templateName ? draw : NULL,
    };
    if (flow->guard >= SF_AUTH_SESSION)
        made->route.authorize = (sf_authorizer){ sf_auth_sessions_only, "session" };
    made->route.fields = fields_of(app, flow, &made->route, as);
    sf_buffer_add(routes, (const void *)&made, sizeof(sf_route *));
}

static const char *fault_in(const sf_auth_flow *flow, bool as_page)
{
    if (as_page ? !flow->page.path : !flow->api || !flow->method || !flow->run)
        return as_page ? "a flow among `pages` needs .page.path"
                       : "a flow among `routes` needs a method, a path and .run";
    if ((flow->byName && !flow->named) ||
        ((flow->byName || flow->countsFailures) && !flow->byAddress))
        return ".byName needs .named, and it and .countsFailures need .byAddress";
    if (flow->features && flow->guard != SF_AUTH_USER && flow->guard < SF_AUTH_SESSION)
        return ".features needs a guard that asks for a user or a session";
    if (flow->byAccount && flow->guard < SF_AUTH_CHALLENGE)
        return ".byAccount needs a guard that finds an account";
    return flow->admitsItself && flow->guard >= SF_AUTH_RECENT
               ? "this guard does not go with .admitsItself"
               : NULL;
}

static sf_status add_flow(sf_buffer *routes, sf_app *app, const sf_auth_flow *flow, bool as_page,
                          sf_error *error)
{
    const char *fault = flow->file ? fault_in(flow, as_page) : "a flow starts with SF_AUTH_API";
    if (fault)
        return sf_fail(error, SF_INVALID, "%s:%d: %s", flow->file ? flow->file : "?", flow->line,
                       fault);
    const char *const *limits = NULL;
    sf_status status = load_limits(app, flow, &limits, error);
    if (status != SF_OK || (flow->offered && !flow->offered(app)))
        return status;

    const sf_auth_state *auth = sf_auth_state_of(app);
    if (as_page && auth->pages && flow->page.templateName)
        add_route(routes, app, flow, DRAWN, limits);
    if (flow->run && (as_page ? auth->pages != NULL : !auth->without_routes))
        add_route(routes, app, flow, as_page ? SUBMITTED : JSON, limits);
    return SF_OK;
}

static sf_status add_flows(sf_buffer *routes, sf_app *app, const sf_auth_flow *const *flows,
                           bool as_page, sf_error *error)
{
    sf_status status = SF_OK;
    for (; status == SF_OK && flows && *flows; flows++)
        status = add_flow(routes, app, *flows, as_page, error);
    return status;
}

const sf_route *const *sf_auth_make_routes(sf_app *app, sf_error *error)
{
    const sf_auth_state *auth = sf_auth_state_of(app);
    sf_buffer routes = { .arena = sf_app_arena(app) };
    if (!auth->without_routes)
        sf_buffer_add(&routes, (const void *)&(const sf_route *){ &sf_auth_me_route },
                      sizeof(sf_route *));
    for (const sf_auth_extension **each = auth->extensions; *each; each++)
        if (add_flows(&routes, app, (*each)->routes, false, error) != SF_OK ||
            add_flows(&routes, app, (*each)->pages, true, error) != SF_OK)
            return NULL;
    sf_buffer_add(&routes, (const void *)&(sf_route *){ NULL }, sizeof(sf_route *));
    if (!sf_arena_failed(routes.arena))
        return (const void *)routes.data;
    sf_fail(error, SF_NO_MEMORY, "out of memory");
    return NULL;
}

#include "sse/recheck.h"

#include "base/arena.h"
#include "http/response.h"
#include "http/share.h"
#include "limit/in_flight.h"

#include <sf/events.h>
#include <stdlib.h>

struct sf_credentials {
    sf_site *site;
    sf_budget *budget;
    const sf_route *route;
    const sf_middleware *const *middleware;
    const sf_user *test_user;
    uint64_t request_id;
    sf_parameters parameters; /* they point into the path below */
    size_t header_count;
    bool has_query;
    bool has_user;
    size_t size;
    char texts[]; /* the path, method, query, peer and user's id, then each header's two */
};

bool sf_request_is_recheck(const sf_request *req)
{
    return req->in->recheck;
}

/* Browsers send these with every request, and they say nothing about who asks. */
static bool is_worth_keeping(const char *name)
{
    static const char *const idle[] = { "Accept-Encoding", "Cache-Control", "Connection", "Pragma",
                                        "Priority" };
    for (size_t i = 0; i < SF_COUNT(idle); i++)
        if (strcasecmp(name, idle[i]) == 0)
            return false;
    return strncasecmp(name, "Sec-CH-", strlen("Sec-CH-")) != 0;
}

static void put(sf_buffer *texts, const char *text)
{
    text = text ? text : "";
    sf_buffer_add(texts, text, strlen(text) + 1);
}

static const char *take(const char **at)
{
    const char *text = *at;
    *at += strlen(text) + 1;
    return text;
}

sf_credentials *sf_credentials_new(const sf_request *req)
{
    const sf_incoming *in = req->in;
    sf_buffer texts = { .arena = req->arena };
    put(&texts, in->path);
    put(&texts, in->method);
    put(&texts, in->query);
    put(&texts, in->peer);
    put(&texts, req->user ? req->user->id : NULL);
    size_t header_count = 0;
    for (size_t i = 0; i < in->header_count; i++) {
        if (!is_worth_keeping(in->headers[i].name) || sf_request_ignores(req, &in->headers[i]))
            continue;
        put(&texts, in->headers[i].name);
        put(&texts, in->headers[i].value);
        header_count++;
    }

    sf_credentials *kept = sf_arena_failed(req->arena) ? NULL : malloc(sizeof *kept + texts.size);
    if (!kept)
        return NULL;
    *kept = (sf_credentials){
        .site = req->site,
        .budget = sf_arena_charge(req->arena)->budget,
        .route = req->route,
        .middleware = req->middleware,
        .test_user = in->user,
        .request_id = req->scope.id,
        .parameters = req->parameters,
        .header_count = header_count,
        .has_query = in->query,
        .has_user = req->user,
        .size = texts.size,
    };
    memcpy(kept->texts, texts.data, texts.size);
    for (size_t i = 0; i < kept->parameters.count; i++) {
        sf_span *value = &kept->parameters.items[i].value;
        value->data = value->size ? kept->texts + (value->data - in->path) : "";
    }
    return kept;
}

void sf_credentials_free(sf_credentials *credentials)
{
    if (credentials)
        explicit_bzero(credentials->texts, credentials->size);
    free(credentials);
}

/* Fills in the head, and returns the user's id or NULL. */
static const char *unpack(const sf_credentials *kept, sf_arena *arena, sf_incoming *in)
{
    const char *at = kept->texts;
    in->path = take(&at);
    in->method = take(&at);
    const char *query = take(&at);
    in->query = kept->has_query ? query : NULL;
    in->peer = take(&at);
    const char *user_id = take(&at);

    sf_header *headers = sf_arena_alloc(arena, kept->header_count * sizeof *headers);
    in->headers = headers;
    for (; headers && in->header_count < kept->header_count; in->header_count++) {
        headers[in->header_count].name = take(&at);
        headers[in->header_count].value = take(&at);
    }
    return kept->has_user ? user_id : NULL;
}

/* `user_id` is NULL if the stream began without a user. */
static bool is_entitled(sf_request *req, const char *user_id)
{
    if (sf_extras_run_middleware(req) || sf_request_failed(req))
        return false;
    const sf_route *route = req->route;
    const sf_user *user = sf_request_user(req);
    bool same_user = !user_id || (user && strcmp(user->id, user_id) == 0);
    return same_user && sf_route_admits(route, user) && !sf_request_failed(req) &&
           !(route->authorize.check && route->authorize.check(req, route->authorize.argument));
}

static sf_status judge(sf_request *req, const char *user_id)
{
    bool entitled = is_entitled(req, user_id);
    if (!sf_request_failed(req))
        return entitled ? SF_OK : SF_NOT_FOUND;
    if (sf_request_may_log_failure(req))
        sf_request_log(req, SF_LOG_ERROR,
                       "an event stream of %s was cut, since its user could not be checked: %s",
                       req->route->path, sf_request_failure(req).message);
    return SF_FAILED;
}

/* From here on it is no mere check: limits are spent and hooks run, as in a handler. */
static sf_status perform(sf_request *req, sf_budget *budget,
                         void (*act)(sf_request *req, void *data), void *data)
{
    req->extras.hooks = NULL;
    sf_share_open(req, budget);
    sf_share_settle(req);
    act(req, data);
    sf_request_end_transaction(req, true);
    sf_share_close(req);
    bool failed = sf_request_failed(req);
    if (failed && !req->scope.mistake && sf_request_may_log_failure(req))
        sf_request_log(req, SF_LOG_ERROR, "a socket of %s was closed: %s", req->route->path,
                       sf_request_failure(req).message);
    sf_places_leave(&req->answer->places);
    if (req->extras.hooks)
        sf_extras_run_hooks(req, (sf_outcome){ .status = failed ? 500 : 200 });
    return failed ? SF_FAILED : SF_OK;
}

sf_status sf_credentials_check(const sf_credentials *credentials)
{
    return sf_credentials_act(credentials, NULL, NULL);
}

sf_status sf_credentials_act(const sf_credentials *credentials,
                             void (*act)(sf_request *req, void *data), void *data)
{
    sf_arena_room room;
    sf_arena *arena = sf_arena_new_in(&room);
    if (!arena)
        return SF_NO_MEMORY;

    const sf_route *route = credentials->route;
    sf_incoming in = { .user = credentials->test_user, .recheck = true };
    const char *user_id = unpack(credentials, arena, &in);
    sf_request req = {
        .site = credentials->site,
        .arena = arena,
        .scope = { .logger = &credentials->site->logger,
                   .kind = route->method,
                   .name = route->path,
                   .file = route->file,
                   .line = route->line,
                   .id = credentials->request_id },
        .in = &in,
        .answer = &(sf_answer){ .headers.arena = arena },
        .route = route,
        .middleware = credentials->middleware,
        .parameters = credentials->parameters,
        .intake = { .bytes.arena = arena, .ended = true },
    };
    sf_arena_set_scope(arena, &req.scope);
    sf_scope *outer = sf_scope_enter(&req.scope);
    sf_status status = judge(&req, user_id);
    in.recheck = false;
    if (act && status == SF_OK)
        status = perform(&req, credentials->budget, act, data);
    sf_scope_enter(outer);
    sf_arena_free(arena);
    return status;
}

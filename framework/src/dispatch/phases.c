#include "dispatch/phases.h"

#include "dispatch/origin.h"
#include "http/enforce.h"
#include "http/request.h"

#include <sf/text.h>

/* Each phase returns the response that ends the request, or NULL to pass it on. */
typedef sf_response *phase(sf_request *req, const sf_entry *entry);

static sf_response *check_origin(sf_request *req, const sf_entry *entry)
{
    (void)entry;
    return sf_origin_check(req);
}

static sf_response *run_middleware(sf_request *req, const sf_entry *entry)
{
    sf_response *answer = NULL;
    for (const sf_middleware **each = entry->middleware;
         *each && !answer && !sf_request_failed(req); each++)
        answer = (*each)->run(req);
    req->may_redraw = !answer && !entry->needs_user;
    return answer;
}

static sf_response *enforce(sf_request *req, const sf_route_limit *limit)
{
    if (limit->limiter)
        return sf_enforce(req, limit->limiter, limit->declared);
    const sf_limit *chosen = limit->declared->choose(req);
    return chosen ? sf_request_enforce(req, chosen, NULL) : NULL;
}

static sf_response *enforce_all(sf_request *req, const sf_entry *entry, bool after_auth)
{
    sf_response *refusal = NULL;
    for (size_t i = 0; i < entry->limit_count && !refusal; i++)
        if (entry->limits[i].after_auth == after_auth)
            refusal = enforce(req, &entry->limits[i]);
    return refusal;
}

static sf_response *limit_address(sf_request *req, const sf_entry *entry)
{
    return enforce_all(req, entry, false);
}

static sf_response *limit_user(sf_request *req, const sf_entry *entry)
{
    return enforce_all(req, entry, true);
}

/* Only a GET can be repeated after signing in. */
static sf_response *to_sign_in(sf_request *req)
{
    const sf_incoming *in = req->in;
    const char *here = sf_arena_printf(req->arena, "%s%s%s", in->path, in->query ? "?" : "",
                                       in->query ? in->query : "");
    const char *next = sf_method_is_safe(in->method) && sf_path_is_local(here)
                           ? sf_text_url_encode(req->arena, here)
                           : NULL;
    req->private_reply = true;
    return sf_reply_redirect(req, sf_arena_printf(req->arena, "%s%s%s", req->site->sign_in_path,
                                                  next ? "?next=" : "", next ? next : ""));
}

static sf_response *require_user(sf_request *req, const sf_entry *entry)
{
    if (!entry->needs_user)
        return NULL;

    const sf_user *user = sf_request_user(req);
    if (!user && entry->route->page && req->site->sign_in_path)
        return to_sign_in(req);
    if (!user)
        return sf_response_error(req, 401, sf_translate(req, "You need to sign in."));

    for (const char *const *feature = entry->route->requireFeatures; feature && *feature; feature++)
        if (!sf_user_has_feature(user, *feature))
            return sf_reply_error(req, 403, "missing_feature",
                                  SF_MSG("You do not have permission to do this."));
    req->may_redraw = true;
    return NULL;
}

static sf_response *read_input(sf_request *req, const sf_entry *entry)
{
    return entry->route->deferBody ? NULL : sf_request_validate(req);
}

static sf_response *run_handler(sf_request *req, const sf_entry *entry)
{
    sf_response *response = entry->route->handler(req);
    return response ? response : sf_request_mistake(req, "the handler returned NULL");
}

sf_response *sf_phases_run(sf_request *req, const sf_entry *entry)
{
    static phase *const phases[] = {
        check_origin, run_middleware, limit_address, require_user,
        limit_user,   read_input,     run_handler,
    };

    /* A phase that failed has checked nothing, so its NULL must not let the request through. */
    sf_response *response = NULL;
    for (size_t i = 0; i < SF_COUNT(phases) && !response && !sf_request_failed(req); i++)
        response = phases[i](req, entry);
    return response ? response : sf_response_new(req, 500);
}

#include "dispatch/phases.h"

#include "dispatch/origin.h"
#include "dispatch/route_limits.h"
#include "http/fields.h"
#include "http/meter.h"
#include "http/page.h"
#include "http/share.h"

static sf_response *refuse_stranger(sf_request *req)
{
    for (const sf_module **module = req->site->modules; *module; module++) {
        sf_response *refusal = (*module)->signIn.refuseStranger
                                   ? (*module)->signIn.refuseStranger(req, req->route)
                                   : NULL;
        if (refusal) {
            req->answer->personal = true;
            return refusal;
        }
    }
    /* Only a GET can be repeated after signing in. It may be a link to a download. */
    bool repeatable = sf_method_is_safe(req->in->method);
    if (req->site->sign_in_path &&
        (req->route->page || (repeatable && sf_request_is_navigation(req))))
        return sf_page_to_sign_in(req, repeatable ? sf_page_address(req) : NULL);
    return sf_response_error(req, 401, sf_translate(req, "You need to sign in."));
}

static sf_response *require_user(sf_request *req)
{
    if (!req->entry->needs_user)
        return NULL;

    const sf_user *user = sf_request_user(req);
    if (!user) {
        /* A wrong token costs its point, even if keeping a draft then ends in a 503. */
        sf_response *limited = sf_limit_turned_away(req);
        if (!sf_request_failed(req))
            sf_gate_keep(req);
        return limited ? limited : refuse_stranger(req);
    }

    if (!sf_route_admits(req->route, user))
        return sf_reply_error(req, 403, "missing_feature",
                              SF_MSG("You do not have permission to do this."));
    return NULL;
}

static sf_response *authorize(sf_request *req)
{
    const sf_authorizer *authorizer = &req->route->authorize;
    if (!authorizer->check)
        return NULL;
    req->answer->personal = true;
    return authorizer->check(req, authorizer->argument);
}

static sf_response *read_input(sf_request *req)
{
    return req->route->deferBody ? NULL : sf_request_validate(req);
}

static sf_response *run_handler(sf_request *req)
{
    if (!sf_share_commit(req))
        return NULL;
    req->handled = req->gate.in_handler = true;
    sf_response *response = req->route->handler(req);
    req->gate.in_handler = false;
    if (!response)
        return sf_request_mistake(req, "the handler returned NULL");
    if (req->route->handlerLimits && !req->gate.met_listed && response->status < 300)
        return sf_request_mistake(req, "the handler succeeded without any of its .handlerLimits");
    return response;
}

sf_response *sf_phases_run(sf_request *req, sf_phase stop)
{
    /* Each returns the response that ends the request, or NULL to pass it on. */
    static sf_handler *const phases[SF_PHASE_END] = {
        [SF_PHASE_ORIGIN] = sf_origin_check,
        [SF_PHASE_MIDDLEWARE] = sf_extras_run_middleware,
        [SF_PHASE_ADDRESS_LIMITS] = sf_limit_address,
        [SF_PHASE_USER] = require_user,
        [SF_PHASE_USER_LIMITS] = sf_limit_user,
        [SF_PHASE_AUTHORIZE] = authorize,
        [SF_PHASE_UPLOAD] = sf_request_admit_upload,
        [SF_PHASE_INPUT] = read_input,
        [SF_PHASE_COST_LIMITS] = sf_limit_cost,
        [SF_PHASE_QUOTA] = sf_meter_reserve, /* last, so that a refused request writes nothing */
        [SF_PHASE_HANDLER] = run_handler,
    };

    sf_response *response = NULL;
    while (req->phase < stop && !sf_request_failed(req) && !(response = phases[req->phase](req)))
        req->phase++;
    /* A phase that failed has checked nothing, so its NULL must not let the request through. */
    if (!response && sf_request_failed(req))
        response = sf_response_new(req, 500);
    sf_response *limited = response ? sf_limit_turned_away(req) : NULL;
    return limited ? limited : response;
}

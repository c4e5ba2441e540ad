#include "dispatch/phases.h"

#include "dispatch/once.h"
#include "dispatch/origin.h"
#include "dispatch/route_limits.h"
#include "http/fields.h"
#include "http/forms.h"
#include "http/meter.h"
#include "http/response.h"

/* Each phase returns the response that ends the request, or NULL to pass it on. */
typedef sf_response *phase(sf_request *req, sf_passage *passage);

static sf_response *check_origin(sf_request *req, sf_passage *passage)
{
    (void)passage;
    sf_response *refusal = sf_origin_check(req);
    req->post.showable = !refusal;
    return refusal;
}

static sf_response *run_middleware(sf_request *req, sf_passage *passage)
{
    sf_response *answer = sf_extras_run_middleware(req);
    passage->may_redraw = !answer && !passage->entry->needs_user && !req->route->authorize.check;
    return answer;
}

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
    if (req->route->page && req->site->sign_in_path)
        return sf_draft_to_sign_in(req);
    return sf_response_error(req, 401, sf_translate(req, "You need to sign in."));
}

static sf_response *check_form_owner(sf_request *req, sf_passage *passage)
{
    sf_response *refusal = sf_draft_check_owner(req, passage->entry->needs_user);
    passage->may_redraw &= !refusal;
    return refusal;
}

static sf_response *require_user(sf_request *req, sf_passage *passage)
{
    if (!passage->entry->needs_user)
        return NULL;

    const sf_user *user = sf_request_user(req);
    if (!user) {
        /* A wrong token costs its point, even if keeping a draft then ends in a 503. */
        sf_response *limited = sf_limit_turned_away(req, passage);
        if (!sf_request_failed(req))
            sf_gate_keep(req);
        return limited ? limited : refuse_stranger(req);
    }

    if (!sf_entry_admits(passage->entry, user))
        return sf_reply_error(req, 403, "missing_feature",
                              SF_MSG("You do not have permission to do this."));
    passage->may_redraw = !req->route->authorize.check;
    return NULL;
}

static sf_response *authorize(sf_request *req, sf_passage *passage)
{
    const sf_authorizer *authorizer = &req->route->authorize;
    if (!authorizer->check)
        return NULL;
    req->answer->personal = true;
    sf_response *refusal = authorizer->check(req, authorizer->argument);
    passage->may_redraw = !refusal;
    return refusal;
}

/* A form's repeat is answered here, so it meets no limit and may carry a session that has ended. */
static sf_response *read_form(sf_request *req, sf_passage *passage)
{
    (void)passage;
    sf_form_read(req);
    return req->route->once && !req->post.switching ? sf_once_claim(req) : NULL;
}

/* Any other form is read only after the guards, which therefore could not know its owner. */
static sf_response *read_late_form(sf_request *req, sf_passage *passage)
{
    if (!sf_form_may_be_posted(req, passage->entry->needs_user))
        return NULL;
    sf_response *answer = read_form(req, passage);
    passage->may_redraw = req->post.showable;
    return answer ? answer : check_form_owner(req, passage);
}

static sf_response *switch_language(sf_request *req, sf_passage *passage)
{
    if (!req->post.switching)
        return NULL;
    passage->may_redraw = false;
    sf_response *response = req->route->form(req);
    return response ? response : sf_request_mistake(req, "the form returned NULL");
}

static sf_response *admit_upload(sf_request *req, sf_passage *passage)
{
    (void)passage;
    return sf_request_admit_upload(req);
}

static sf_response *read_input(sf_request *req, sf_passage *passage)
{
    (void)passage;
    return req->route->deferBody ? NULL : sf_request_validate(req);
}

/* It comes after every limit, so that a request which one of them refuses writes nothing. */
static sf_response *reserve_quota(sf_request *req, sf_passage *passage)
{
    (void)passage;
    return sf_meter_reserve(req);
}

static sf_response *run_handler(sf_request *req, sf_passage *passage)
{
    (void)passage;
    req->post.handled = req->gate.in_handler = true;
    sf_response *response = req->route->handler(req);
    req->gate.in_handler = false;
    if (!response)
        return sf_request_mistake(req, "the handler returned NULL");
    if (req->route->handlerLimits && !req->gate.met_listed && response->status < 300)
        return sf_request_mistake(req, "the handler succeeded without any of its .handlerLimits");
    return response;
}

/* A phase that failed has checked nothing, so its NULL must not let the request through. */
static sf_response *run_each(sf_passage *passage, phase *const *phases)
{
    sf_request *req = &passage->request;
    sf_response *response = NULL;
    for (; *phases && !response && !sf_request_failed(req); phases++)
        response = (*phases)(req, passage);
    if (!response && sf_request_failed(req))
        response = sf_response_new(req, 500);
    sf_response *limited = response ? sf_limit_turned_away(req, passage) : NULL;
    return limited ? limited : response;
}

static phase *const guards[] = {
    run_middleware, sf_limit_address, check_form_owner, require_user,
    sf_limit_user,  authorize,        admit_upload,     NULL,
};

sf_response *sf_phases_admit(sf_passage *passage)
{
    sf_request *req = &passage->request;
    sf_response *refusal = run_each(passage, (phase *const[]){ check_origin, NULL });
    passage->form_first = sf_form_is_posted(req) && sf_form_is_small(req);
    return refusal || passage->form_first ? refusal : run_each(passage, guards);
}

sf_response *sf_phases_run(sf_passage *passage)
{
    static phase *const rest[] = {
        switch_language, read_input, sf_limit_cost, reserve_quota, run_handler, NULL,
    };
    phase *const form[] = { passage->form_first ? read_form : read_late_form, NULL };
    sf_response *response = run_each(passage, form);
    if (!response && passage->form_first)
        response = run_each(passage, guards);
    return response ? response : run_each(passage, rest);
}

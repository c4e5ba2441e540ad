#include "dispatch/phases.h"

#include "dispatch/once.h"
#include "dispatch/origin.h"
#include "http/enforce.h"
#include "http/fields.h"
#include "http/forms.h"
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

static bool has_features(const sf_user *user, const sf_route *route)
{
    for (const char *const *feature = route->requireFeatures; feature && *feature; feature++)
        if (!sf_user_has_feature(user, *feature))
            return false;
    return true;
}

/* It has no limiter if `choose` gives this request no limit, or one that is a mistake. */
static sf_counter counter_of(sf_request *req, const sf_route_limit *limit)
{
    const sf_limit *chosen = limit->limiter ? limit->declared : limit->declared->choose(req);
    return chosen ? sf_counter_of(req, limit->limiter, chosen) : (sf_counter){ 0 };
}

/* A limit that comes after sign-in applies to those who would get that far. */
static bool applies(sf_request *req, const sf_entry *entry, const sf_route_limit *limit)
{
    return !limit->after_auth || !entry->needs_user ||
           (sf_request_user(req) && has_features(sf_request_user(req), req->route));
}

/* Reads the route's other limits without counting, and refuses with the longest wait of all. */
static sf_response *refuse(sf_request *req, const sf_entry *entry, size_t refuser,
                           const sf_limiter *limiter, sf_decision decision)
{
    for (size_t i = 0; i < entry->limit_count && decision.status == SF_OK; i++) {
        if (i == refuser || !applies(req, entry, &entry->limits[i]))
            continue;
        sf_counter other = counter_of(req, &entry->limits[i]);
        sf_decision next = sf_limiter_charge(other.limiter, other.key, 0);
        if (next.status == SF_OK && !next.allowed && next.waitMs > decision.waitMs) {
            limiter = other.limiter;
            decision = next;
        }
    }
    return sf_request_refusal(req, limiter, decision);
}

static sf_response *enforce(sf_request *req, const sf_entry *entry, size_t index)
{
    sf_counter counter = counter_of(req, &entry->limits[index]);
    if (!counter.limiter)
        return NULL;
    sf_decision decision = sf_counter_spend(req, counter);
    return decision.allowed ? sf_request_refusal(req, counter.limiter, decision)
                            : refuse(req, entry, index, counter.limiter, decision);
}

static sf_response *enforce_all(sf_request *req, const sf_entry *entry, bool after_auth)
{
    sf_response *refusal = NULL;
    for (size_t i = 0; i < entry->limit_count && !refusal; i++)
        if (entry->limits[i].after_auth == after_auth)
            refusal = enforce(req, entry, i);
    return refusal;
}

static sf_response *limit_address(sf_request *req, sf_passage *passage)
{
    return enforce_all(req, passage->entry, false);
}

static sf_response *limit_user(sf_request *req, sf_passage *passage)
{
    return enforce_all(req, passage->entry, true);
}

static sf_response *refuse_stranger(sf_request *req)
{
    for (const sf_module **module = req->site->modules; *module; module++) {
        sf_response *refusal =
            (*module)->refuseStranger ? (*module)->refuseStranger(req, req->route) : NULL;
        if (refusal) {
            req->answer->personal = true;
            return refusal;
        }
    }
    if (req->route->page && req->site->sign_in_path)
        return sf_draft_to_sign_in(req);
    return sf_response_error(req, 401, sf_translate(req, "You need to sign in."));
}

static sf_response *require_user(sf_request *req, sf_passage *passage)
{
    if (!passage->entry->needs_user)
        return NULL;

    const sf_user *user = sf_request_user(req);
    if (!user)
        return refuse_stranger(req);

    sf_response *foreign = sf_draft_check_owner(req);
    if (foreign)
        return foreign;
    if (!has_features(user, req->route))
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

/* A large form is read only after the guards, which therefore could not know its owner. */
static sf_response *read_large_form(sf_request *req, sf_passage *passage)
{
    if (!sf_form_is_posted(req))
        return NULL;
    sf_response *answer = read_form(req, passage);
    if (!answer && passage->entry->needs_user)
        answer = sf_draft_check_owner(req);
    passage->may_redraw = req->post.showable;
    return answer;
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

static sf_response *run_handler(sf_request *req, sf_passage *passage)
{
    (void)passage;
    req->post.handled = true;
    sf_response *response = req->route->handler(req);
    return response ? response : sf_request_mistake(req, "the handler returned NULL");
}

/* A phase that failed has checked nothing, so its NULL must not let the request through. */
static sf_response *run_each(sf_passage *passage, phase *const *phases)
{
    sf_request *req = &passage->request;
    sf_response *response = NULL;
    for (; *phases && !response && !sf_request_failed(req); phases++)
        response = (*phases)(req, passage);
    return !response && sf_request_failed(req) ? sf_response_new(req, 500) : response;
}

static phase *const guards[] = {
    run_middleware, limit_address, require_user, limit_user, authorize, admit_upload, NULL,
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
    static phase *const rest[] = { switch_language, read_input, run_handler, NULL };
    phase *const form[] = { passage->form_first ? read_form : read_large_form, NULL };
    sf_response *response = run_each(passage, form);
    if (!response && passage->form_first)
        response = run_each(passage, guards);
    return response ? response : run_each(passage, rest);
}

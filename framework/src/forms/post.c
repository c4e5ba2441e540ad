/* Takes a posted form through the dispatcher's phases, and does between them what forms need. */
#include "dispatch/phases.h"
#include "dispatch/route_limits.h"
#include "forms/forms.h"
#include "http/fields.h"

enum { YEAR_SECONDS = 365 * 24 * 60 * 60 };

static bool is_from_browser(sf_request *req)
{
    return sf_form_browser(req, false) || sf_request_is_navigation(req);
}

/* Whether the body may be a form of one of our pages, whatever the route declares. */
static bool may_be_form(sf_request *req)
{
    /* A public route that defers its body wants its own limits to come before any reading. */
    return (sf_form_has_type(req, "application/x-www-form-urlencoded") ||
            sf_form_has_type(req, "multipart/form-data") || sf_form_has_type(req, "text/plain")) &&
           (!req->route->deferBody || req->entry->needs_user || is_from_browser(req));
}

/* The post is still refused for its NULs, but what was typed around them can be shown again. */
static void read_without_nuls(sf_request *req)
{
    bool encoded = !sf_form_has_type(req, "multipart/form-data");
    sf_bytes body = sf_request_body(req);
    sf_buffer rest = { .arena = req->arena };
    for (const char *c = body.data, *end = c + body.size; c < end; c++) {
        if (encoded && end - c >= 3 && memcmp(c, "%00", 3) == 0)
            c += 2;
        else if (*c)
            sf_buffer_add(&rest, c, 1);
    }
    sf_sent *sent = &req->input.sent[SF_BODY];
    *sent = (sf_sent){ .arena = req->arena };
    sf_body_parse(sent, sf_request_header(req, "Content-Type"),
                  (sf_span){ sf_buffer_text(&rest), rest.size });
}

/* A repeat is answered here, so a small form's meets no limit, and its session may have ended. */
static sf_response *read_form(sf_request *req)
{
    sf_form *form = req->form;
    sf_fields_posted(req);
    if (form->read_first && req->input.fault.code == SF_FAULT_NOT_TEXT && may_be_form(req))
        read_without_nuls(req);
    sf_form_read_token(req);
    if (req->route->form || req->route->once)
        form->discard_to = sf_form_text(req, "sf_discard");

    const char *language = req->route->form ? sf_form_text(req, "sf_locale") : NULL;
    if (language) {
        form->switching = true;
        sf_request_use_language(req, language);
        sf_reply_cookie(
            req, &(sf_cookie){ .name = "locale", .value = req->language, .maxAge = YEAR_SECONDS });
    }
    return req->route->once && !language && !form->discard_to ? sf_once_claim(req) : NULL;
}

/* A visitor's form, such as the one to sign in, may still go to a route that is open to all. */
static sf_response *check_visitors_form(sf_request *req)
{
    if (!req->entry->needs_user || !sf_request_user(req))
        return NULL;
    req->form->token = NULL; /* so that the error page's form is drawn for this user */
    req->form->may_retry = true;
    return sf_reply_error(req, 409, "other_account",
                          SF_MSG("This form was opened before you signed in. Send it again."));
}

/* Refuses a form that would act for a user whom it was not drawn for, and keeps its text. */
static sf_response *check_owner(sf_request *req)
{
    if (!req->form->token)
        return NULL;
    if (sf_form_was_drawn_for(req, ""))
        return check_visitors_form(req);
    const sf_user *user = sf_request_user(req);
    if (!user || sf_form_was_drawn_for(req, user->id))
        return NULL;

    sf_response *refusal = sf_draft_keep(req);
    if (refusal)
        return refusal;
    req->form->hidden = true;
    return sf_reply_error(
        req, 409, "other_account",
        SF_MSG("This form was opened in another account. Sign in to that one and open it again."));
}

/* Answers a button that only switches the language or gives up a draft. */
static sf_response *run_side_button(sf_request *req)
{
    const char *next = req->form->discard_to;
    if (next) {
        sf_draft_drop(req);
        next = sf_path_is_local(next) ? next : req->in->path;
        return sf_reply_redirect(req, sf_path_is_local(next) ? next : "/");
    }
    if (!req->form->switching)
        return NULL;
    sf_response *response = req->route->form(req);
    return response ? response : sf_request_mistake(req, "the form returned NULL");
}

/* Runs a step between two phases. Its answer pays for the limits met so far, as a phase's does. */
static sf_response *run_step(sf_request *req, sf_handler *step)
{
    sf_response *response = sf_request_failed(req) ? NULL : step(req);
    if (!response)
        return NULL;
    req->form->ended = true;
    sf_response *limited = sf_limit_turned_away(req);
    return limited ? limited : response;
}

static sf_response *run_guards(sf_request *req)
{
    sf_response *refusal = sf_phases_run(req, SF_PHASE_INPUT);
    return refusal && refusal->to_sign_in ? sf_draft_to_sign_in(req) : refusal;
}

static sf_response *read_then_guard(sf_request *req)
{
    sf_response *response = run_step(req, read_form);
    if (!response)
        response = sf_phases_run(req, SF_PHASE_USER);
    if (!response)
        response = run_step(req, check_owner);
    return response ? response : run_guards(req);
}

/* Any other form is read only after the guards, which therefore could not know its owner. */
static sf_response *read_after_guards(sf_request *req)
{
    if (!may_be_form(req))
        return NULL;
    sf_response *response = run_step(req, read_form);
    return response ? response : run_step(req, check_owner);
}

static sf_response *run_handler(sf_request *req)
{
    if (!req->form->token)
        return sf_phases_run(req, SF_PHASE_END);
    sf_db *db = sf_request_db(req);
    size_t commits = sf_db_commit_count(db);
    sf_once_join_commit(req);
    sf_response *response = sf_phases_run(req, SF_PHASE_END);
    sf_db_join_commit(db, NULL);
    req->form->saved = sf_db_commit_count(db) > commits;
    return response;
}

sf_response *sf_post_admit(sf_request *req)
{
    if (sf_method_is_safe(req->in->method))
        return sf_phases_run(req, SF_PHASE_INPUT);
    sf_form *form = sf_form_of(req);
    if (!form)
        return sf_response_new(req, 500);
    form->read_first =
        (req->route->form || req->route->once) && is_from_browser(req) && sf_form_is_small(req);
    return form->read_first ? sf_phases_run(req, SF_PHASE_MIDDLEWARE) : run_guards(req);
}

sf_response *sf_post_run(sf_request *req)
{
    if (sf_method_is_safe(req->in->method))
        return sf_phases_run(req, SF_PHASE_END);
    sf_response *response = req->form->read_first ? read_then_guard(req) : read_after_guards(req);
    if (!response)
        response = run_step(req, run_side_button);
    if (!response)
        response = sf_phases_run(req, SF_PHASE_HANDLER);
    return response ? response : run_handler(req);
}

/* A route's form may rely on its middleware, its user and its `authorize`. */
bool sf_post_redraws(const sf_request *req, const sf_response *refusal)
{
    if (!refusal->error || !req->route->form || (req->form && req->form->ended))
        return false;
    return req->phase > (req->route->authorize.check ? SF_PHASE_AUTHORIZE
                         : req->entry->needs_user    ? SF_PHASE_USER
                                                     : SF_PHASE_MIDDLEWARE);
}

void sf_post_settle(sf_request *req, const sf_response *response)
{
    if (!req->form)
        return;
    if (req->handled && req->form->token && response->status < 400) {
        sf_draft_drop(req);
        if (req->form->saved && req->entry->needs_user && response->status == 303)
            sf_flash_note_saved(req);
    }
    sf_once_settle(req, response);
}

/*
 * What the pages of all flows share. Each form posts to its own address, so the query stays with it
 * and a refusal is drawn where it was typed.
 */
#include "flows/flows.h"
#include "recovery/recovery.h"
#include "throttle/turns.h"

#include <string.h>

#define NAME_COOKIE "sf_email"
#define MAILED_COOKIE "sf_mailed"

enum { LONGEST_NEXT = 2000, NAME_SECONDS = 30 * 60 };

const char *sf_auth_local_path(const char *next)
{
    return sf_path_is_local(next) && strlen(next) <= LONGEST_NEXT ? next : NULL;
}

const char *sf_auth_next_query(sf_arena *arena, const char *next)
{
    const char *encoded = sf_text_url_encode(arena, next);
    return encoded ? sf_arena_printf(arena, "?next=%s", encoded) : "";
}

const char *sf_auth_address(const sf_auth_call *call, const char *path)
{
    return sf_arena_printf(call->task.arena, "%s%s", path,
                           sf_auth_next_query(call->task.arena, call->next));
}

sf_response *sf_auth_go(sf_auth_call *call, const char *path, const char *notice)
{
    if (notice)
        sf_auth_state_of(call->task.app)->pages->flash(call->req, notice, NULL);

    /* The script of auth/work.html cannot read a redirect, and following one would use up the
     * flash. */
    return sf_request_header(call->req, "X-Sf-Form")
               ? sf_reply(call->req, 200, SF_JSON("location", path))
               : sf_reply_redirect(call->req, path);
}

sf_response *sf_auth_show(sf_auth_call *call, int status, const char *name)
{
    return sf_auth_state_of(call->task.app)
        ->pages->draw(call->req, status, name, SF_DATA(call->outcome.values));
}

static const char *if_name(sf_request *req, const char *name)
{
    return sf_auth_is_name(sf_request_app(req), sf_request_arena(req), name) ? name : NULL;
}

void sf_auth_keep_name(sf_request *req, const char *name)
{
    if (if_name(req, name))
        sf_reply_cookie(req,
                        &(sf_cookie){ .name = NAME_COOKIE, .value = name, .maxAge = NAME_SECONDS });
}

const char *sf_auth_kept_name(sf_request *req)
{
    return if_name(req, sf_request_cookie(req, NAME_COOKIE));
}

sf_response *sf_auth_arrive(sf_auth_call *call, const char *next)
{
    if (sf_auth_kept_name(call->req))
        sf_reply_cookie(call->req, &(sf_cookie){ .name = NAME_COOKIE });
    if (sf_request_cookie(call->req, MAILED_COOKIE))
        sf_reply_cookie(call->req, &(sf_cookie){ .name = MAILED_COOKIE });
    return sf_auth_go(call, next ? next : "/", NULL);
}

void sf_auth_adopt_language(sf_request *req, const sf_auth_token *token)
{
    if (token->language && !sf_request_cookie(req, "locale") &&
        strcmp(token->language, sf_request_language(req)) != 0) {
        sf_request_use_language(req, token->language);
        sf_reply_cookie(req, &(sf_cookie){ .name = "locale", .value = token->language });
    }
}

void sf_auth_give_parts(sf_auth_call *call, sf_auth_place place, const char *name)
{
    const sf_auth_state *auth = sf_auth_state_of(call->task.app);
    json_t *templates = sf_json_keep(call->task.arena, json_array());
    for (size_t i = 0; auth->extensions[i]; i++)
        for (const sf_auth_part *part = auth->extensions[i]->parts; part && part->templateName;
             part++) {
            if (part->place != place)
                continue;
            sf_json_push(call->task.arena, templates, SF_DATA(part->templateName));
            if (part->draw)
                part->draw(call);
        }
    sf_auth_give(call, SF_JSON("parts", SF_JSON(name, templates)));
}

/* What a form needs that has a password hashed, or a new one chosen. */
static void give_password_data(sf_auth_call *call)
{
    long long least = sf_auth_state_of(call->task.app)->password_min_length;
    const char *hint = sf_arena_printf(
        call->task.arena,
        sf_translate_plural(call->req, "At least %lld character. A few unrelated words work well.",
                            "At least %lld characters. A few unrelated words work well.", least),
        least);
    sf_auth_give(call, SF_JSON("policy", SF_JSON("minLength", least, "hint", hint), "work",
                               SF_JSON("offer", sf_auth_work_offered(call->req))));
    sf_auth_give_parts(call, SF_AUTH_ON_NEW_PASSWORD, "newPassword");
}

/* What the form of a sensitive change needs, for auth/fields-owner.html. */
static void give_owner(sf_auth_call *call)
{
    bool passwordless = !call->account.hasPassword, recent = sf_auth_confirmed_recently(call);
    bool unconfirmed =
        (passwordless && !recent) || ((call->flow->guard == SF_AUTH_BOTH_FACTORS ||
                                       call->flow->page.asksAs == SF_AUTH_BOTH_FACTORS) &&
                                      sf_auth_lacks_factor(call));
    const char *back =
        sf_auth_next_query(call->task.arena, sf_auth_address(call, sf_request_path(call->req)));
    /* clang-format off */
    sf_auth_give(call, SF_JSON(
        "accountName", call->account.name,
        "twoFactor", (bool)sf_auth_code_method(call),
        "confirmed", recent,
        "mustEnrol", sf_auth_must_enrol(&call->task, &call->account),
        "owner", SF_JSON("passwordless", passwordless, "unconfirmed", unconfirmed,
                         "confirmPath", sf_arena_printf(call->task.arena, "/account/confirm%s", back))));
    /* clang-format on */
}

/* Opening a link spends nothing, because mail scanners open links too. */
static void give_link(sf_auth_call *call)
{
    const char *token = sf_auth_value(call, "token");
    call->token = sf_auth_token_find(&call->task, call->flow->link, token);
    call->next = call->token.next;
    sf_auth_adopt_language(call->req, &call->token);
    if (call->token.live)
        sf_auth_give(call, SF_JSON("token", token, "email", call->token.account.name));
    else
        call->status = 400;

    /* A link without `mail` may have gone to another address than the account's. */
    if (call->flow->link->mail)
        sf_auth_keep_name(call->req, call->token.expiredFor);
    sf_auth_give(call, SF_JSON("expired", (bool)call->token.expiredFor));
}

/* It ties the address of a "Check your email" page to one name, without telling the name. */
static const char *mark_of_mailed(const sf_auth_call *call, const char *name)
{
    const char *signature = sf_app_sign(call->task.app, call->task.arena, "sf.mailed", name);
    return sf_arena_printf(call->task.arena, "%.12s", signature ? signature : "");
}

static void give_name(sf_auth_call *call)
{
    const char *mailed = if_name(call->req, sf_request_cookie(call->req, MAILED_COOKIE));
    const char *mark = sf_auth_value(call, "sent");
    bool sent = mailed && mark && sf_secret_equal(mark, mark_of_mailed(call, mailed));
    if (sent)
        sf_auth_keep_name(call->req, mailed);
    sf_auth_give(call, SF_JSON("form",
                               SF_JSON(sf_auth_name_field(call->task.app),
                                       sent ? mailed : sf_auth_kept_name(call->req)),
                               "notice", SF_JSON("linkSent", sent)));
}

sf_response *sf_auth_draw_page(sf_auth_call *call)
{
    sf_request *req = call->req;
    const sf_app *app = call->task.app;
    const sf_auth_flow *flow = call->flow;
    sf_response *other =
        flow->guard >= SF_AUTH_SESSION ? sf_auth_refusal(req, sf_auth_require_session(call)) : NULL;
    if (other)
        return other;

    /* The methods lead to the sign-in page when they are done, in a recovery too. */
    if (strcmp(flow->page.path, "/login") == 0 && strcmp(sf_request_method(req), "POST") != 0 &&
        sf_auth_recovery_begun(req).account)
        return sf_auth_go(call, SF_AUTH_PROVE_PAGE, NULL);
    if (flow->link)
        give_link(call);
    if (call->session)
        give_owner(call);
    if (flow->named)
        give_name(call);
    give_password_data(call);
    const char *flash = sf_auth_state_of(app)->pages->read_flash(req);
    if (!flow->run && flow->page.notice && !(flash && strcmp(flash, flow->page.notice) == 0))
        return sf_auth_go(call, call->next ? call->next : "/account", NULL);
    /* clang-format off */
    sf_auth_give(call, SF_JSON(
        "notice", SF_JSON(flash ? flash : "none", true),
        "nextQuery", sf_auth_next_query(call->task.arena, call->next),
        "noMail", (bool)!sf_auth_can_mail(app),
        "usernames", sf_auth_state_of(app)->usernames,
        "signUpIsOpen", sf_auth_signup_is_open(app)));
    /* clang-format on */
    if (flow->page.draw && (other = flow->page.draw(call)))
        return other;
    if (flow->needsMail && !sf_auth_can_mail(app) && call->status == 200)
        return sf_auth_refusal(req, sf_auth_refuse(SF_AUTH_NO_MAIL));
    return sf_auth_show(call, call->status, flow->page.templateName);
}

/* After a sign-in: to the page for a second factor, or to `next`. */
static sf_response *lead_in(sf_auth_call *call)
{
    const char *challenge = call->outcome.challenge;
    if (challenge || sf_request_cookie(call->req, SF_AUTH_CHALLENGE_COOKIE))
        sf_reply_cookie(call->req,
                        &(sf_cookie){ .name = SF_AUTH_CHALLENGE_COOKIE, .value = challenge });
    if (challenge)
        return sf_auth_go(call, sf_auth_address(call, "/login/verify"), NULL);
    return sf_auth_arrive(call, call->outcome.mustEnrol ? sf_auth_address(call, SF_AUTH_ENROL_PAGE)
                                                        : call->next);
}

sf_response *sf_auth_answer_page(sf_auth_call *call)
{
    sf_request *req = call->req;
    const sf_auth_page *page = &call->flow->page;
    const sf_auth_outcome *outcome = &call->outcome;
    bool signed_in = outcome->token && !call->session;

    /* The browser is about to lose its earlier session's cookie, and could then never end it. */
    if (signed_in && !sf_auth_request_token(req))
        sf_auth_logout(req);
    sf_auth_set_cookie(req, outcome);
    sf_auth_set_device_cookie(call);
    if (call->flow->link)
        sf_auth_adopt_language(req, &call->token);

    if (json_object_get(outcome->values, "recoveryCodes"))
        return sf_auth_go(call, sf_auth_address(call, SF_AUTH_CODES_PAGE), page->notice);

    /* Another tab, or an earlier press, has removed what this form was about. */
    if (outcome->result.cause == SF_AUTH_NOT_FOUND && call->session && page->then)
        return sf_auth_go(call, "/account", "gone");

    sf_response *response = page->answer ? page->answer(call, outcome->result) : NULL;
    if (response || (response = sf_auth_refusal(req, outcome->result)))
        return response;
    if (page->then)
        return sf_auth_go(call, page->then, page->notice);
    if (signed_in || outcome->challenge)
        return lead_in(call);
    if (sf_auth_past_of(&call->task))
        return sf_auth_go(call, SF_AUTH_FINISH_PAGE, NULL);
    if (!call->flow->named)
        return sf_auth_go(call, call->next ? call->next : "/account", page->notice);
    sf_auth_keep_name(req, call->name);
    sf_reply_cookie(
        req, &(sf_cookie){ .name = MAILED_COOKIE, .value = call->name, .maxAge = NAME_SECONDS });
    return sf_auth_go(call,
                      sf_arena_printf(call->task.arena, "%s%ssent=%s",
                                      sf_auth_address(call, page->path), call->next ? "&" : "?",
                                      mark_of_mailed(call, call->name)),
                      NULL);
}

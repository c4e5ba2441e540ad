/* Mailed links, and the job that answers a request for one. */
#include "links/tokens.h"
#include "throttle/throttle.h"

#include <string.h>

const sf_auth_link sf_auth_reset_link = {
    .name = "reset",
    .path = "/reset/confirm?token=",
    .mail = "mail/reset.txt",
    .perMailbox = &sf_auth_reset_mail_limit,
    .event = "reset-asked",
};
const sf_auth_link sf_auth_signup_link = {
    .name = "signup",
    .path = "/signup/confirm?token=",
    .mail = "mail/signup.txt",
    .perMailbox = &sf_auth_signup_mail_limit,
};
const sf_auth_link sf_auth_hint_link = {
    .name = "hint",
    .path = "/reset?hint=",
    .mail = "mail/signup-taken.txt",
};

sf_mail sf_auth_link_mail(const sf_app *app, const char *to, const char *language)
{
    return (sf_mail){ .to = to,
                      .language = language,
                      .expiresAt = sf_app_now(app) + SF_AUTH_LINK_LIFETIME,
                      .priority = 10 };
}

const char *sf_auth_mailbox_key(sf_arena *arena, const char *email)
{
    const char *unicode = sf_text_email_unicode(arena, email);
    return sf_auth_digest(arena, sf_arena_printf(arena, "%.*s%s", (int)strcspn(unicode, "+@"),
                                                 unicode, strrchr(unicode, '@')));
}

sf_auth_result sf_auth_mail_link(sf_auth_call *call, const sf_auth_link *link)
{
    const sf_task *task = &call->task;
    const char *key =
        link == &sf_auth_signup_link
            ? sf_auth_mailbox_key(task->arena, call->name)
            : sf_auth_digest(task->arena, sf_text_email_unicode(task->arena, call->name));
    if (link->perMailbox && !sf_auth_spend_silently(call->req, link->perMailbox, key))
        return SF_AUTH_DONE;
    sf_status status = sf_queue_add(task->app, task->db, &sf_auth_link_job,
                                    SF_JSON("link", link->name, "email", call->name, "language",
                                            sf_request_language(call->req), "address",
                                            sf_request_client(call->req), "next", call->next));
    return sf_auth_refuse(status == SF_OK ? SF_AUTH_OK : SF_AUTH_UNAVAILABLE);
}

static const char *text_of(const json_t *request, const char *name)
{
    return json_string_value(json_object_get(request, name));
}

static bool has_link(const sf_auth_flow *flow, const char *name)
{
    return flow->link && strcmp(flow->link->name, name) == 0;
}

/* A request that release 0.1.0 or 0.2.0 queued has a `purpose`, which is 1 for a sign-up. */
static const sf_auth_link *link_of(const sf_app *app, const json_t *request)
{
    if (!text_of(request, "link"))
        return json_integer_value(json_object_get(request, "purpose")) ? &sf_auth_signup_link
                                                                       : &sf_auth_reset_link;
    const sf_auth_flow *flow = sf_auth_find_flow(app, has_link, text_of(request, "link"));
    return flow ? flow->link : NULL;
}

static sf_status answer(const sf_task *task, const json_t *request, sf_error *error)
{
    const sf_auth_link *link = link_of(task->app, request);
    if (!link)
        return sf_fail(error, SF_INVALID, "no flow has the link %s", text_of(request, "link"));
    const sf_auth_token about = { .account = sf_auth_user_find(task, text_of(request, "email")),
                                  .language = text_of(request, "language"),
                                  .next = text_of(request, "next") };
    const sf_auth_account *account = &about.account;
    if (account->disabled || !account->email || (!account->id && link != &sf_auth_signup_link))
        return SF_OK;

    sf_mail mail = sf_auth_link_mail(
        task->app, account->id ? account->email : text_of(request, "email"), about.language);
    if (link->lifetime)
        mail.expiresAt = sf_app_now(task->app) + link->lifetime;
    if (account->id && link == &sf_auth_signup_link) {
        link = &sf_auth_hint_link;
        mail.expiresAt = 0; /* its link works without its hint too */
    }
    if (link->event)
        sf_auth_audit_from(&(sf_auth_call){ .task = *task, .account = *account },
                           text_of(request, "address"), link->event, NULL);
    return sf_auth_send_mail(task, link->mail, mail,
                             SF_JSON("link", sf_auth_link_issue(task, link, &about)), error);
}

static sf_status send_link(const sf_task *task, const sf_attempt *attempt, sf_error *error)
{
    sf_status status = answer(task, attempt->payload, error);
    if (status != SF_INVALID || sf_db_status(task->db, NULL) != SF_OK)
        return status;
    /* Trying again would not help, as when the mail's template is at fault. */
    sf_app_log(task->app, SF_LOG_ERROR, "a link was not mailed: %s", error->message);
    return SF_OK;
}

const sf_queue_job sf_auth_link_job = {
    .name = "sf-auth-link",
    .run = send_link,
    .attempts = -1,
    .firstRetry = "1s",
    .longestRetry = "15s",
    .workers = 1,
    .transaction = true,
    .polled = true,
};

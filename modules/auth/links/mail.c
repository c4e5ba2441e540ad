#include "links/mail.h"

#include "accounts/audit.h"
#include "throttle/throttle.h"

#include <string.h>

const sf_auth_purpose sf_auth_reset_link = { 0, SF_AUTH_LINK_LIFETIME, "/reset/confirm?token=" };
const sf_auth_purpose sf_auth_signup_link = { 1, SF_AUTH_LINK_LIFETIME, "/signup/confirm?token=" };
const sf_auth_purpose sf_auth_hint_link = { 3, SF_AUTH_LINK_LIFETIME, "/reset?hint=" };

const char *sf_auth_mailbox_key(sf_arena *arena, const char *email)
{
    const char *unicode = sf_text_email_unicode(arena, email);
    return sf_auth_digest(arena, sf_arena_printf(arena, "%.*s%s", (int)strcspn(unicode, "+@"),
                                                 unicode, strrchr(unicode, '@')));
}

sf_auth_result sf_auth_link_request(sf_request *req, const sf_auth_purpose *purpose,
                                    const sf_limit *per_recipient, const char *email,
                                    const char *next)
{
    sf_task task = sf_request_task(req);
    const char *key = purpose == &sf_auth_signup_link
                          ? sf_auth_mailbox_key(task.arena, email)
                          : sf_auth_digest(task.arena, sf_text_email_unicode(task.arena, email));
    if (!sf_auth_spend_silently(req, per_recipient, key))
        return SF_AUTH_DONE;

    if (sf_queue_add(task.app, task.db, &sf_auth_link_job,
                     SF_JSON("purpose", purpose->number, "email", email, "language",
                             sf_request_language(req), "address", sf_request_client(req), "next",
                             next)) != SF_OK)
        return sf_auth_refuse(&sf_auth_unavailable);
    return SF_AUTH_DONE;
}

static const char *text_of(const json_t *request, const char *name)
{
    return json_string_value(json_object_get(request, name));
}

static sf_status answer(const sf_task *task, const json_t *request, sf_error *error)
{
    sf_mail mail = {
        .to = text_of(request, "email"),
        .language = text_of(request, "language"),
        .expiresAt = sf_app_now(task->app) + SF_AUTH_LINK_LIFETIME,
        .priority = SF_AUTH_LINK_PRIORITY,
    };
    sf_auth_user user = sf_auth_user_find(task, mail.to);
    sf_auth_journey journey = { .language = mail.language, .next = text_of(request, "next") };
    bool signup =
        json_integer_value(json_object_get(request, "purpose")) == sf_auth_signup_link.number;

    if (signup && !user.id)
        return sf_auth_send_mail(
            task, "mail/signup.txt", mail,
            SF_JSON("link", sf_auth_link_issue(task, &sf_auth_signup_link, &user, journey)), error);
    if (!user.id || user.disabled)
        return SF_OK;
    mail.to = user.email;
    if (signup) {
        mail.expiresAt = 0; /* its link works without its hint too */
        return sf_auth_send_mail(
            task, "mail/signup-taken.txt", mail,
            SF_JSON("link", sf_auth_link_issue(task, &sf_auth_hint_link, &user, journey)), error);
    }
    sf_auth_audit_task(task, text_of(request, "address"), &user, "reset-asked", NULL);
    return sf_auth_send_mail(
        task, "mail/reset.txt", mail,
        SF_JSON("link", sf_auth_link_issue(task, &sf_auth_reset_link, &user, journey)), error);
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

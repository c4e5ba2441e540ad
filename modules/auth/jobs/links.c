#include "jobs/jobs.h"

#include "audit.h"
#include "throttle.h"
#include "tokens.h"

#include <sf/mail.h>
#include <string.h>

/* Someone is waiting for this mail, so it goes ahead of any backlog. */
enum { MAIL_PRIORITY = 10 };

/* Sign-up mails any address, and all those that differ in a "+tag" reach one person. */
static const char *mailbox_of(sf_arena *arena, const char *email)
{
    return sf_arena_printf(arena, "%.*s%s", (int)strcspn(email, "+@"), email, strrchr(email, '@'));
}

sf_response *sf_auth_link_request(sf_request *req, sf_auth_purpose purpose,
                                  const sf_limit *per_recipient, const char *next)
{
    sf_task task = sf_auth_task(req);
    const char *email = sf_request_field(req, "email");
    const char *unicode = sf_text_email_unicode(task.arena, email);
    const char *key = sf_auth_digest(
        task.arena, purpose == SF_AUTH_SIGNUP ? mailbox_of(task.arena, unicode) : unicode);
    if (!sf_auth_spend_silently(req, per_recipient, key))
        return NULL;

    if (sf_queue_add(task.app, task.db, &sf_auth_link_job,
                     SF_JSON("purpose", (int)purpose, "email", email, "language",
                             sf_request_language(req), "address", sf_request_client(req), "next",
                             next)) != SF_OK) {
        sf_auth_refund(req, per_recipient, key);
        return sf_reply_unavailable(req);
    }
    return NULL;
}

/* A mail's template has its subject on the first line, and its body after a blank one. */
static sf_status send_mail(const sf_task *task, const char *template, sf_mail mail,
                           const char *link, sf_error *error)
{
    sf_buffer text = { .arena = task->arena };
    json_t *data = sf_json_make(
        task->arena, SF_JSON("app", sf_app_name(task->app), "email", mail.to, "link", link));
    sf_status status = sf_app_render(task->app, &text, template, mail.language, data, error);
    if (status != SF_OK)
        return status;

    const char *whole = sf_buffer_text(&text);
    size_t subject_size = strcspn(whole, "\r\n");
    mail.subject = sf_text_trim(task->arena, sf_arena_copy(task->arena, whole, subject_size));
    mail.body = whole + subject_size + strspn(whole + subject_size, "\r\n");
    if (sf_arena_failed(task->arena))
        return sf_fail(error, SF_NO_MEMORY, "out of memory");
    return sf_mail_send(task->app, task->db, &mail, error);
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
        .priority = MAIL_PRIORITY,
    };
    sf_auth_user user = sf_auth_user_find(task->db, task->arena, mail.to);
    sf_auth_journey journey = { mail.language, text_of(request, "next") };
    bool signup = json_integer_value(json_object_get(request, "purpose")) == SF_AUTH_SIGNUP;

    if (signup && !user.id)
        return send_mail(task, "mail/signup.txt", mail,
                         sf_auth_link_issue(task, SF_AUTH_SIGNUP, &user, journey), error);
    if (!user.id || user.disabled)
        return SF_OK;
    mail.to = user.email;
    if (signup) {
        mail.expiresAt = 0; /* its link works without its hint too */
        return send_mail(task, "mail/signup-taken.txt", mail,
                         sf_auth_link_issue(task, SF_AUTH_HINT, &user, journey), error);
    }
    sf_auth_audit_task(task, "reset-asked", user.email, text_of(request, "address"), NULL);
    return send_mail(task, "mail/reset.txt", mail,
                     sf_auth_link_issue(task, SF_AUTH_RESET, &user, journey), error);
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

#include "jobs/jobs.h"

#include "audit.h"
#include "links.sql.h"
#include "throttle.h"
#include "tokens.h"

#include <sf/mail.h>
#include <string.h>

enum { BATCH = 50 };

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

    sf_rows *queued = sf_db_query(task.db, SQL_ADD_LINK_REQUEST, (int)purpose, email,
                                  sf_request_language(req), sf_request_client(req), next);
    if (!sf_rows_changed(queued)) {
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

static sf_status answer(const sf_task *task, const sf_rows *requests, size_t row, sf_error *error)
{
    sf_mail mail = {
        .to = sf_rows_text(requests, row, "email"),
        .language = sf_rows_text(requests, row, "language"),
        .expiresAt = sf_app_now(task->app) + SF_AUTH_LINK_LIFETIME,
    };
    sf_auth_user user = sf_auth_user_find(task->db, task->arena, mail.to);
    sf_auth_journey journey = { mail.language, sf_rows_text(requests, row, "next_path") };
    bool signup = sf_rows_int(requests, row, "purpose") == SF_AUTH_SIGNUP;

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
    sf_auth_audit_task(task, "reset-asked", user.email, sf_rows_text(requests, row, "address"),
                       NULL);
    return send_mail(task, "mail/reset.txt", mail,
                     sf_auth_link_issue(task, SF_AUTH_RESET, &user, journey), error);
}

sf_status sf_auth_send_links(const sf_task *task, sf_error *error)
{
    if (!sf_rows_count(sf_db_query(task->db, SQL_ANY_LINK_REQUEST)))
        return sf_db_status(task->db, error);

    /* A request leaves its queue in the transaction that puts its mail in the outbox. */
    sf_db_begin(task->db);
    sf_rows *requests = sf_db_query(task->db, SQL_TAKE_LINK_REQUESTS, BATCH);
    for (size_t row = 0; row < sf_rows_count(requests); row++) {
        sf_error cause;
        sf_status status = answer(task, requests, row, &cause);
        /* What can never be sent must not hold up the requests behind it. */
        if (status == SF_INVALID)
            sf_app_log(task->app, SF_LOG_ERROR, "a link was not mailed: %s", cause.message);
        else if (status != SF_OK)
            return sf_fail(error, status, "%s", cause.message);
    }
    if (sf_db_commit(task->db) == SF_OK && sf_rows_count(requests) == BATCH)
        sf_app_wake(task->app, SF_AUTH_LINKS_JOB);
    return sf_db_status(task->db, error);
}

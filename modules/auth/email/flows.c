#include "email/flows.h"

#include "accounts/audit.h"
#include "email.sql.h"
#include "links/mail.h"

const sf_auth_purpose sf_auth_email_link = { 10, SF_AUTH_LINK_LIFETIME, "/email/confirm?token=" };

static const sf_limit per_account = {
    .keyPrefix = "sf.email-change", .limit = 5, .window = "1h", .onStoreError = SF_FAIL_OPEN
};
static const sf_limit per_mailbox = {
    .keyPrefix = "sf.email-mail", .limit = 5, .window = "1h", .onStoreError = SF_FAIL_OPEN
};
static const sf_limit failed_confirmations = {
    .keyPrefix = "sf.email-confirm", .points = 5, .duration = 300, .onStoreError = SF_FAIL_OPEN
};

static const sf_auth_fault taken = { 409, "email_taken",
                                     SF_MSG("This email belongs to another account.") };

/* A taken address costs a token and a mail too, so that the time tells nothing. */
static void send_link(sf_request *req, const sf_auth_user *user, const char *email,
                      const sf_auth_user *holder)
{
    sf_task task = sf_request_task(req);
    const sf_mail mail = {
        .to = holder->email,
        .language = sf_request_language(req),
        .expiresAt = sf_app_now(task.app) + SF_AUTH_LINK_LIFETIME,
        .priority = SF_AUTH_LINK_PRIORITY,
    };
    /* The token makes the change show as pending, also when the silent cap holds the mail back. */
    const char *link =
        sf_auth_link_issue(&task, &sf_auth_email_link, user,
                           (sf_auth_journey){ .language = mail.language, .data = email });
    if (!sf_auth_spend_silently(req, &per_mailbox, sf_auth_mailbox_key(task.arena, email)))
        return;

    /* A refusal would tell which of the two templates is at fault, and so who has an account. */
    sf_error error;
    if (sf_auth_send_mail(&task, holder->id ? "mail/email-taken.txt" : "mail/email.txt", mail,
                          SF_JSON("link", holder->id ? NULL : link), &error) != SF_OK &&
        sf_db_status(task.db, NULL) == SF_OK)
        sf_app_log(task.app, SF_LOG_ERROR, "a link was not mailed: %s", error.message);
}

sf_auth_result sf_auth_email_change(sf_request *req, const char *email, const char *password,
                                    const char *code)
{
    sf_auth_owner owner;
    SF_AUTH_TRY(sf_auth_require_mail(req));
    SF_AUTH_TRY(sf_auth_owner_admit(req, SF_AUTH_PASSWORD_AND_CODE, password, &owner));
    if (!email)
        return sf_auth_refuse(&sf_auth_bad_input);
    SF_AUTH_TRY(sf_auth_owner_confirm_both(req, &owner, code));

    sf_task task = sf_request_task(req);
    const sf_auth_user *user = &owner.session.user;
    sf_auth_user holder = sf_auth_user_find(&task, email);
    if (!holder.email)
        return sf_auth_refuse(&sf_auth_unavailable);
    if (holder.id == user->id)
        return sf_auth_blame("email", SF_MSG("This is already your email."));
    SF_AUTH_TRY(sf_auth_spend(req, &per_account, owner.key));

    SF_AUTH_TRY(sf_auth_owner_spend_code(req, &owner, code));
    sf_db_query(task.db, SQL_END_LINKS_TO_OTHERS, user->id, sf_auth_email_link.number, email);
    sf_auth_audit(req, user, "email-asked", NULL);
    send_link(req, user, email, &holder);
    return sf_auth_owner_settle(req, &owner, sf_auth_commit(task.db));
}

const char *sf_auth_email_pending(const sf_task *task, const sf_auth_user *user)
{
    return sf_rows_text(sf_db_query(task->db, SQL_FIND_PENDING_EMAIL, user->id,
                                    sf_auth_email_link.number, user->generation,
                                    sf_app_now(task->app)),
                        0, "data");
}

sf_auth_result sf_auth_email_cancel(sf_request *req)
{
    sf_auth_session session;
    SF_AUTH_TRY(sf_auth_session_require(req, &session));
    sf_db *db = sf_request_db(req);
    sf_db_begin(db);
    if (sf_rows_changed(sf_db_query(db, SQL_END_LINKS_TO_OTHERS, session.user.id,
                                    sf_auth_email_link.number, "")))
        sf_auth_audit(req, &session.user, "email-cancelled", NULL);
    return sf_auth_commit(db);
}

bool sf_auth_email_link_is_own(sf_request *req, const sf_auth_token *link)
{
    sf_auth_session session;
    return !sf_auth_session_require(req, &session).fault && session.user.id == link->user.id;
}

/* Ends the open transaction. */
static sf_auth_result use_link(sf_request *req, int64_t user_id, const char *token)
{
    /* A change of password that ends the link either waits for the lock, or is seen after it. */
    sf_task task = sf_request_task(req);
    sf_auth_user_lock(task.db, user_id);
    sf_auth_token link = sf_auth_token_find(&task, &sf_auth_email_link, token);
    if (!link.live || !sf_auth_token_spend(&task, token))
        return sf_auth_undo(task.db, &sf_auth_dead_link);
    sf_status status = sf_auth_user_set_email(&task, req, &link.user, link.journey.data, NULL);
    if (status != SF_OK)
        return sf_auth_undo(task.db, status == SF_CONFLICT ? &taken : &sf_auth_unavailable);
    SF_AUTH_TRY(sf_auth_commit(task.db));
    sf_auth_refund(req, &failed_confirmations);
    return SF_AUTH_DONE;
}

sf_auth_result sf_auth_email_confirm(sf_request *req, const char *token, const char *password,
                                     const char *code)
{
    SF_AUTH_TRY(sf_auth_admit(req, &failed_confirmations, NULL, NULL));
    if (!token)
        return sf_auth_refuse(&sf_auth_bad_input);
    sf_task task = sf_request_task(req);
    sf_auth_token link = sf_auth_token_find(&task, &sf_auth_email_link, token);
    if (!link.live)
        return sf_auth_refuse(&sf_auth_dead_link);
    if (sf_auth_email_link_is_own(req, &link)) {
        sf_db_begin(task.db);
        return use_link(req, link.user.id, token);
    }

    if (link.user.password_hash && !password)
        return sf_auth_refuse(&sf_auth_no_session);
    sf_auth_owner owner;
    SF_AUTH_TRY(sf_auth_owner_admit_as(req, &link.user, password, &owner));
    SF_AUTH_TRY(sf_auth_owner_confirm_both(req, &owner, code));
    SF_AUTH_TRY(sf_auth_owner_spend_code(req, &owner, code));
    return sf_auth_owner_settle(req, &owner, use_link(req, link.user.id, token));
}

static sf_response *ask(sf_request *req)
{
    return sf_auth_reply_ok(req, sf_auth_email_change(req, sf_request_field(req, "email"),
                                                      sf_request_field(req, "password"),
                                                      sf_request_field(req, "code")));
}

static const sf_route ask_route = {
    SF_POST("/api/email", ask),
    .summary = "Ask for a link that changes your email",
    SF_AUTH_NEW_EMAIL_RULES,
    .fields = SF_FIELDS(SF_AUTH_NEW_EMAIL_FIELDS),
};

static sf_response *show(sf_request *req)
{
    sf_auth_session session;
    sf_auth_result result = sf_auth_session_require(req, &session);
    if (result.fault)
        return sf_auth_refusal(req, result);
    sf_task task = sf_request_task(req);
    return sf_reply(req, 200, SF_JSON("pending", sf_auth_email_pending(&task, &session.user)));
}

static const sf_route show_route = {
    SF_GET("/api/email", show),
    .summary = "Tell which new email waits for its link",
    SF_AUTH_MANAGES_ACCOUNT,
};

static sf_response *cancel(sf_request *req)
{
    return sf_auth_reply_ok(req, sf_auth_email_cancel(req));
}

static const sf_route cancel_route = {
    SF_DELETE("/api/email", cancel),
    .summary = "Cancel the change of email that waits for its link",
    SF_AUTH_MANAGES_ACCOUNT,
};

static sf_response *confirm(sf_request *req)
{
    return sf_auth_reply_ok(req, sf_auth_email_confirm(req, sf_request_field(req, "token"),
                                                       sf_request_field(req, "password"),
                                                       sf_request_field(req, "code")));
}

static const sf_route confirm_route = {
    SF_POST("/api/email/confirm", confirm),
    .summary = "Change the email with a link's token, and a session or the password",
    SF_AUTH_EMAIL_CONFIRM_RULES,
    .fields = SF_FIELDS(SF_AUTH_EMAIL_CONFIRM_FIELDS),
};

extern const sf_file sf_auth_email_files[];

const sf_module sf_auth_email_module = {
    .name = "sf-auth-email",
    .replaceable = true,
    .needs = (const sf_module *const[]){ &sf_auth_module, NULL },
    .routes =
        (const sf_route *const[]){ &ask_route, &show_route, &cancel_route, &confirm_route, NULL },
    .limits = (const sf_limit *const[]){ &per_account, &per_mailbox, &failed_confirmations, NULL },
    .files = sf_auth_email_files,
};

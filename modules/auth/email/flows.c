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
static sf_status send_link(sf_request *req, const sf_auth_user *user, const sf_auth_user *holder,
                           sf_error *error)
{
    sf_task task = sf_request_task(req);
    const sf_mail mail = {
        .to = holder->email,
        .language = sf_request_language(req),
        .expiresAt = sf_app_now(task.app) + SF_AUTH_LINK_LIFETIME,
        .priority = SF_AUTH_LINK_PRIORITY,
    };
    const char *link =
        sf_auth_link_issue(&task, &sf_auth_email_link, user,
                           (sf_auth_journey){ .language = mail.language, .data = mail.to });
    return sf_auth_send_mail(&task, holder->id ? "mail/email-taken.txt" : "mail/email.txt", mail,
                             SF_JSON("link", holder->id ? NULL : link), error);
}

sf_auth_result sf_auth_email_change(sf_request *req, const char *email, const char *password)
{
    sf_auth_owner owner;
    SF_AUTH_TRY(sf_auth_owner_admit(req, SF_AUTH_PASSWORD, password, &owner));
    if (!email)
        return sf_auth_refuse(&sf_auth_bad_input);
    SF_AUTH_TRY(sf_auth_owner_confirm(req, &owner, "password"));

    sf_task task = sf_request_task(req);
    const sf_auth_user *user = &owner.session.user;
    sf_auth_user holder = sf_auth_user_find(&task, email);
    if (!holder.email)
        return sf_auth_refuse(&sf_auth_unavailable);
    if (holder.id == user->id)
        return sf_auth_blame("email", SF_MSG("This is already your email."));
    SF_AUTH_TRY(sf_auth_spend(req, &per_account, owner.key));
    bool may_mail =
        sf_auth_spend_silently(req, &per_mailbox, sf_auth_mailbox_key(task.arena, email));

    sf_error error;
    sf_db_begin(task.db);
    sf_db_query(task.db, SQL_END_LINKS_TO_OTHERS, user->id, sf_auth_email_link.number,
                holder.email);
    sf_auth_audit(req, user, "email-asked", NULL);
    /* A refusal here would tell which of the two templates is at fault, and so who has an account.
     */
    if (may_mail && send_link(req, user, &holder, &error) != SF_OK &&
        sf_db_status(task.db, NULL) == SF_OK)
        sf_app_log(task.app, SF_LOG_ERROR, "a link was not mailed: %s", error.message);
    return sf_auth_commit(task.db);
}

sf_auth_result sf_auth_email_confirm(sf_request *req, const char *token)
{
    SF_AUTH_TRY(sf_auth_admit(req, &failed_confirmations, NULL, NULL));
    if (!token)
        return sf_auth_refuse(&sf_auth_bad_input);
    sf_task task = sf_request_task(req);
    sf_auth_token link = sf_auth_token_find(&task, &sf_auth_email_link, token);
    if (!link.live)
        return sf_auth_refuse(&sf_auth_dead_link);

    /* A change of password that ends the link either waits for the lock, or is seen after it. */
    sf_db_begin(task.db);
    sf_auth_user_lock(task.db, link.user.id);
    link = sf_auth_token_find(&task, &sf_auth_email_link, token);
    if (!link.live || !sf_auth_token_spend(&task, token))
        return sf_auth_undo(task.db, &sf_auth_dead_link);
    sf_status status = sf_auth_user_set_email(&task, req, &link.user, link.journey.data, NULL);
    if (status != SF_OK)
        return sf_auth_undo(task.db, status == SF_CONFLICT ? &taken : &sf_auth_unavailable);
    SF_AUTH_TRY(sf_auth_commit(task.db));
    sf_auth_refund(req, &failed_confirmations);
    return SF_AUTH_DONE;
}

static sf_response *ask(sf_request *req)
{
    return sf_auth_reply_ok(req, sf_auth_email_change(req, sf_request_field(req, "email"),
                                                      sf_request_field(req, "password")));
}

static const sf_route ask_route = {
    SF_POST("/api/email", ask),
    .summary = "Ask for a link that changes your email",
    SF_AUTH_NEW_EMAIL_RULES,
    .fields = SF_FIELDS(SF_AUTH_NEW_EMAIL_FIELDS),
};

static sf_response *confirm(sf_request *req)
{
    return sf_auth_reply_ok(req, sf_auth_email_confirm(req, sf_request_field(req, "token")));
}

static const sf_route confirm_route = {
    SF_POST("/api/email/confirm", confirm),
    .summary = "Change the email with a link's token",
    SF_AUTH_EMAIL_CONFIRM_RULES,
    .fields = SF_FIELDS(SF_AUTH_EMAIL_CONFIRM_FIELDS),
};

extern const sf_file sf_auth_email_files[];

const sf_module sf_auth_email_module = {
    .name = "sf-auth-email",
    .replaceable = true,
    .needs = (const sf_module *const[]){ &sf_auth_module, NULL },
    .routes = (const sf_route *const[]){ &ask_route, &confirm_route, NULL },
    .limits = (const sf_limit *const[]){ &per_account, &per_mailbox, &failed_confirmations, NULL },
    .files = sf_auth_email_files,
};

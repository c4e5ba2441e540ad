/* Changing an account's email, by a link that is mailed to the new address. */
#include "flows/flows.h"

/* Its token's `data` is the new address, as it was typed. */
static const sf_auth_link email_link = { .name = "email", .path = "/email/confirm?token=" };

static const sf_limit per_account = SF_AUTH_LIMIT("sf.email-change", 5, "1h");
static const sf_limit per_mailbox = SF_AUTH_LIMIT("sf.email-mail", 5, "1h");
static const sf_limit failed_confirmations = {
    .keyPrefix = "sf.email-confirm", .points = 5, .duration = 300, .onStoreError = SF_FAIL_OPEN
};

static sf_auth_result require_other_email(sf_auth_call *call)
{
    bool same = sf_auth_user_find(&call->task, sf_auth_value(call, "email")).id == call->account.id;
    return same ? sf_auth_blame("email", SF_MSG("This is already your email.")) : SF_AUTH_DONE;
}

/* A taken address costs a token and a mail too, so that neither the answer nor its time tells. */
static sf_auth_result ask(sf_auth_call *call)
{
    const sf_task *task = &call->task;
    const char *email = sf_auth_value(call, "email"), *language = sf_request_language(call->req);
    sf_auth_account holder = sf_auth_user_find(task, email);
    sf_auth_tokens_end(call, &email_link, email);
    sf_auth_audit(call, "email-asked", NULL);

    /* The token makes the change show as pending, also when the silent cap holds the mail back. */
    const char *link = sf_auth_link_issue(
        task, &email_link,
        &(sf_auth_token){ .account = call->account, .language = language, .data = email });
    if (!holder.email ||
        !sf_auth_spend_silently(call->req, &per_mailbox, sf_auth_mailbox_key(task->arena, email)))
        return SF_AUTH_DONE;

    /* A refusal would tell which of the two templates is at fault, and so who has an account. */
    sf_error error;
    if (sf_auth_send_mail(task, holder.id ? "mail/email-taken.txt" : "mail/email.txt",
                          sf_auth_link_mail(task->app, holder.email, language),
                          SF_JSON("link", holder.id ? NULL : link), &error) != SF_OK &&
        sf_db_status(task->db, NULL) == SF_OK)
        sf_app_log(task->app, SF_LOG_ERROR, "a link was not mailed: %s", error.message);
    return SF_AUTH_DONE;
}

static sf_auth_result show_pending(sf_auth_call *call)
{
    return sf_auth_give(call, SF_JSON("pending", sf_auth_latest_token_data(call, &email_link)));
}

static sf_response *draw_ask(sf_auth_call *call)
{
    show_pending(call);
    return NULL;
}

const sf_auth_flow sf_auth_email_flow = {
    SF_AUTH_API("POST", "/api/email"),
    .summary = "Ask for a link that changes your email",
    .offered = sf_auth_names_are_emails,
    .needsMail = true,
    .guard = SF_AUTH_BOTH_FACTORS,
    .fields =
        SF_FIELDS({ .name = "email", .type = SF_EMAIL, .required = true, .keepSpelling = true }),
    .vet = require_other_email,
    .byAccount = &per_account,
    .run = ask,
    .limits = SF_AUTH_LIMITS(&per_mailbox),
    .page = { "/account/email", "auth/email.html", draw_ask, "/account/email",
              .notice = "linkSent" },
};

static const sf_auth_flow pending_flow = {
    SF_AUTH_API("GET", "/api/email"),
    .summary = "Tell which new email waits for its link",
    .offered = sf_auth_names_are_emails,
    .guard = SF_AUTH_SESSION,
    .run = show_pending,
    .results = SF_FIELDS({ "pending", .required = true, .nullable = true }),
};

static sf_auth_result cancel(sf_auth_call *call)
{
    SF_AUTH_TRY(sf_auth_begin(call));
    if (sf_auth_tokens_end(call, &email_link, ""))
        sf_auth_audit(call, "email-cancelled", NULL);
    return SF_AUTH_DONE;
}

static const sf_auth_flow cancel_flow = {
    SF_AUTH_API("DELETE", "/api/email"),
    .summary = "Cancel the change of email that waits for its link",
    .offered = sf_auth_names_are_emails,
    .guard = SF_AUTH_SESSION,
    .run = cancel,
    .page = { "/account/email/cancel", .then = "/account", .notice = "emailCancelled" },
};

/* Makes the link's account the call's, and tells whether the request has a session of it. */
static bool take_account(sf_auth_call *call)
{
    if (sf_auth_require_session(call).cause || call->account.id != call->token.account.id)
        call->session = NULL;
    call->account = call->token.account;
    return call->session;
}

/* A typing error may have sent the link to a stranger, so the link alone changes nothing. */
static sf_auth_result confirm(sf_auth_call *call)
{
    if (!call->token.live)
        return sf_auth_refuse(SF_AUTH_DEAD_LINK);
    if (!take_account(call)) {
        if (call->account.hasPassword && !sf_auth_value(call, "password"))
            return sf_auth_refuse(SF_AUTH_NO_SESSION);
        SF_AUTH_TRY(sf_auth_prove_owner(call));
    }
    SF_AUTH_TRY(sf_auth_spend_link(call));
    return sf_auth_change_name(call, call->token.data);
}

/* For the same reason the page does not show the old address. */
static sf_response *draw_confirm(sf_auth_call *call)
{
    if (!call->token.live)
        return NULL;
    sf_arena *arena = call->task.arena;
    bool own = take_account(call);
    bool can_type = call->account.hasPassword && !sf_auth_lacks_factor(call);
    const char *here = sf_arena_printf(arena, "%s%s", email_link.path,
                                       sf_text_url_encode(arena, sf_auth_value(call, "token")));
    /* clang-format off */
    sf_auth_give(call, SF_JSON(
        "email", call->token.data,
        "askPassword", (bool)(!own && can_type),
        "mustSignIn", (bool)(!own && !can_type),
        "twoFactor", (bool)sf_auth_code_method(call),
        "nextQuery", sf_auth_next_query(arena, here)));
    /* clang-format on */
    return NULL;
}

static sf_response *keep_new_email(sf_auth_call *call, sf_auth_result result)
{
    sf_auth_keep_name(call->req, result.cause ? NULL : call->token.data);
    return NULL;
}

const sf_auth_flow sf_auth_email_confirm_flow = {
    SF_AUTH_API("POST", "/api/email/confirm"),
    .summary = "Change the email with a link's token, and a session or the password",
    .offered = sf_auth_names_are_emails,
    .byAddress = &failed_confirmations,
    .countsFailures = true,
    .link = &email_link,
    .fields = SF_FIELDS({ .name = "password", .type = SF_PASSWORD, .nullable = true },
                        { .name = "code" }),
    .run = confirm,
    .limits = SF_AUTH_LIMITS(&sf_auth_account_ip_limit, &sf_auth_account_password_limit,
                             &sf_auth_wrong_code_limit),
    .page = { "/email/confirm", "auth/email-confirm.html", draw_confirm, "/email/done",
              "emailChanged", .answer = keep_new_email },
};

/* This browser may be signed in to another account or to none, so the page stands by itself. */
static sf_response *draw_done(sf_auth_call *call)
{
    const char *email = sf_auth_kept_name(call->req);
    sf_auth_give(call, SF_JSON("email", email));
    return email ? NULL : sf_auth_go(call, "/account", NULL);
}

static const sf_auth_flow done_flow = {
    SF_AUTH_API(NULL, NULL),
    .offered = sf_auth_names_are_emails,
    .page = { "/email/done", "auth/email-done.html", .draw = draw_done, .notice = "emailChanged" },
};

static void draw_card(sf_auth_call *call)
{
    sf_auth_give(
        call,
        SF_JSON("methods",
                SF_JSON("email", SF_JSON("pending", sf_auth_latest_token_data(call, &email_link),
                                         "canChange", sf_auth_can_mail(call->task.app)))));
}

static const sf_auth_extension routes = {
    .routes = SF_AUTH_FLOWS(&sf_auth_email_flow, &pending_flow, &cancel_flow,
                            &sf_auth_email_confirm_flow),
};

static const sf_auth_extension pages = {
    .pages =
        SF_AUTH_FLOWS(&sf_auth_email_flow, &cancel_flow, &sf_auth_email_confirm_flow, &done_flow),
    .parts =
        (const sf_auth_part[]){ { SF_AUTH_ON_ACCOUNT, "auth/slots/account-email.html", draw_card },
                                { 0 } },
};

extern const sf_file sf_auth_email_files[], sf_auth_email_page_files[];

const sf_module sf_auth_email_module = {
    .name = "sf-auth-email",
    .replaceable = true,
    .auth = SF_AUTH_EXTEND(&routes),
    .files = sf_auth_email_files,
};

const sf_module sf_auth_email_pages_module = {
    .name = "sf-auth-email-pages",
    .replaceable = true,
    .needs = (const sf_module *const[]){ &sf_auth_pages_module, &sf_auth_email_module, NULL },
    .files = sf_auth_email_page_files,
    .auth = SF_AUTH_EXTEND(&pages),
};

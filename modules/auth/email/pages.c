#include "pages.h"
#include "email/flows.h"
#include "letters.h"

static sf_response *ask_form(sf_request *req)
{
    sf_auth_session session;
    sf_auth_result result = sf_auth_session_require(req, &session);
    if (!result.fault)
        result = sf_auth_require_mail(req);
    if (result.fault)
        return sf_auth_refusal(req, result);
    sf_task task = sf_request_task(req);
    /* clang-format off */
    return sf_reply_template(req, 200, "auth/email.html", SF_JSON(
        "notice", SF_JSON(sf_auth_page_notice(req), true),
        "pending", sf_auth_email_pending(&task, &session.user),
        "twoFactor", (bool)session.user.totp_secret,
        "owner", sf_auth_page_owner_both(req, &session)));
    /* clang-format on */
}

static sf_response *ask(sf_request *req)
{
    sf_auth_result result =
        sf_auth_email_change(req, sf_request_field(req, "email"), sf_request_field(req, "password"),
                             sf_request_field(req, "code"));
    return result.fault ? sf_auth_refusal(req, result)
                        : sf_auth_page_done(req, "/account/email", "linkSent");
}

static sf_response *cancel(sf_request *req)
{
    sf_auth_result result = sf_auth_email_cancel(req);
    return result.fault ? sf_auth_refusal(req, result)
                        : sf_auth_page_done(req, "/account", "emailCancelled");
}

/*
 * Opening a link spends nothing, because mail scanners open links too. The page does not show the
 * old address, since a typing error may have sent the link to a stranger.
 */
static sf_response *confirm_form(sf_request *req)
{
    sf_auth_token link = sf_auth_page_token(req, &sf_auth_email_link, "token");
    sf_task task = sf_request_task(req);
    if (!link.live)
        return sf_reply_template(req, 400, "auth/email-confirm.html",
                                 SF_JSON("noMail", (bool)!sf_mail_available(task.app)));

    const char *token = sf_request_field(req, "token");
    bool own = sf_auth_email_link_is_own(req, &link);
    bool can_type = link.user.password_hash &&
                    !sf_auth_lacks_factor(&task, &(sf_auth_session){ .user = link.user });
    const char *here = sf_arena_printf(task.arena, "%s%s", sf_auth_email_link.link,
                                       sf_text_url_encode(task.arena, token));
    /* clang-format off */
    return sf_reply_template(req, 200, "auth/email-confirm.html", SF_JSON(
        "token", token,
        "email", link.journey.data,
        "askPassword", (bool)(!own && can_type),
        "mustSignIn", (bool)(!own && !can_type),
        "twoFactor", (bool)link.user.totp_secret,
        "nextQuery", sf_auth_page_query(req, here)));
    /* clang-format on */
}

static sf_response *confirm(sf_request *req)
{
    const char *email = sf_auth_page_token(req, &sf_auth_email_link, "token").journey.data;
    sf_auth_result result =
        sf_auth_email_confirm(req, sf_request_field(req, "token"),
                              sf_request_field(req, "password"), sf_request_field(req, "code"));
    if (result.fault)
        return sf_auth_refusal(req, result);
    sf_auth_page_keep_email(req, email);
    return sf_reply_redirect(req, "/email/done");
}

/* This browser may be signed in to another account or to none, so the page stands by itself. */
static sf_response *show_done(sf_request *req)
{
    const char *email = sf_auth_page_kept_email(req);
    return email ? sf_reply_template(req, 200, "auth/email-done.html", SF_JSON("email", email))
                 : sf_reply_redirect(req, "/account");
}

static const sf_route ask_page = {
    SF_GET("/account/email", ask_form),
    .page = true,
    SF_AUTH_MANAGES_ACCOUNT,
};

static const sf_route ask_submit = {
    SF_POST("/account/email", ask),
    SF_AUTH_NEW_EMAIL_RULES,
    .fields = SF_FIELDS(SF_AUTH_NEW_EMAIL_FIELDS),
    .page = true,
    .form = ask_form,
    .once = true,
};

static const sf_route cancel_submit = {
    SF_POST("/account/email/cancel", cancel),
    .page = true,
    SF_AUTH_MANAGES_ACCOUNT,
};

static const sf_route confirm_page = {
    SF_GET("/email/confirm", confirm_form),
    .page = true,
    .fields = SF_FIELDS(SF_AUTH_TOKEN_FIELD),
};

static const sf_route confirm_submit = {
    SF_POST("/email/confirm", confirm),
    SF_AUTH_EMAIL_CONFIRM_RULES,
    .fields = SF_FIELDS(SF_AUTH_EMAIL_CONFIRM_FIELDS),
    .page = true,
    .form = confirm_form,
    .once = true,
};

static const sf_route done_page = {
    SF_GET("/email/done", show_done),
    .page = true,
};

static json_t *slot_data(sf_request *req, const sf_auth_user *user)
{
    sf_task task = sf_request_task(req);
    return user ? sf_json_make(task.arena, SF_JSON("pending", sf_auth_email_pending(&task, user),
                                                   "canChange", sf_mail_available(task.app)))
                : NULL;
}

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    (void)state;
    static const sf_auth_method slot = { .name = "email", .page_data = slot_data };
    return sf_auth_method_register(app, &slot, error);
}

extern const sf_file sf_auth_email_page_files[];

const sf_module sf_auth_email_pages_module = {
    .name = "sf-auth-email-pages",
    .replaceable = true,
    .needs = (const sf_module *const[]){ &sf_auth_pages_module, &sf_auth_email_module, NULL },
    .routes = (const sf_route *const[]){ &ask_page, &ask_submit, &cancel_submit, &confirm_page,
                                         &confirm_submit, &done_page, NULL },
    .files = sf_auth_email_page_files,
    .configure = configure,
};

#include "pages.h"
#include "deletion/flows.h"

static sf_response *form(sf_request *req)
{
    sf_auth_session session;
    sf_auth_result result = sf_auth_session_require(req, &session);
    if (result.fault)
        return sf_auth_refusal(req, result);
    json_t *owner = sf_auth_page_owner_both(req, &session);
    return sf_reply_template(
        req, 200, "auth/delete.html",
        SF_JSON("owner", owner, "twoFactor", (bool)(session.user.totp_secret != NULL)));
}

static sf_response *delete_account(sf_request *req)
{
    sf_auth_result result =
        sf_auth_delete_own(req, sf_request_field(req, "password"), sf_request_field(req, "code"));
    if (result.fault)
        return sf_auth_refusal(req, result);
    sf_auth_forget_session_cookie(req);
    return sf_reply_redirect(req, "/account/deleted");
}

static sf_response *show_done(sf_request *req)
{
    return sf_request_user(req) ? sf_reply_redirect(req, "/account")
                                : sf_reply_template(req, 200, "auth/deleted.html", SF_JSON());
}

static const sf_route page = {
    SF_GET("/account/delete", form),
    .page = true,
    SF_AUTH_MANAGES_ACCOUNT,
};

static const sf_route submit = {
    SF_POST("/account/delete", delete_account),
    SF_AUTH_DELETION_RULES,
    .fields = SF_FIELDS(SF_AUTH_DELETION_FIELDS),
    .page = true,
    .form = form,
    .once = true,
};

static const sf_route done_page = {
    SF_GET("/account/deleted", show_done),
    .page = true,
};

extern const sf_file sf_auth_deletion_page_files[];

const sf_module sf_auth_deletion_pages_module = {
    .name = "sf-auth-deletion-pages",
    .replaceable = true,
    .needs = (const sf_module *const[]){ &sf_auth_pages_module, &sf_auth_deletion_module, NULL },
    .routes = (const sf_route *const[]){ &page, &submit, &done_page, NULL },
    .files = sf_auth_deletion_page_files,
};

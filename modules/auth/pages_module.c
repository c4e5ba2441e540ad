#include "flows/flows.h"
#include "recovery/recovery.h"

extern const sf_file sf_auth_page_files[];

static const sf_auth_extension pages = {
    .pages = SF_AUTH_FLOWS(&sf_auth_login_flow, &sf_auth_password_flow, &sf_auth_reset_flow,
                           &sf_auth_reset_confirm_flow, &sf_auth_reset_done_flow,
                           &sf_auth_signup_flow, &sf_auth_signup_confirm_flow,
                           &sf_auth_username_signup_flow, &sf_auth_account_flow),
    .parts =
        (const sf_auth_part[]){
            { SF_AUTH_ON_SECURITY, .templateName = "auth/slots/account-password.html" }, { 0 } },
};

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    (void)state;
    (void)error;
    static const sf_auth_page_calls calls = { sf_reply_template, sf_reply_flash, sf_request_flash };
    sf_auth_state_of(app)->pages = &calls;
    return SF_OK;
}

static sf_response *lead_on(sf_request *req)
{
    const char *next = sf_auth_local_path(sf_request_field(req, "next"));
    return next ? sf_reply_template(req, 200, "auth/login-done.html", SF_JSON("next", next))
                : sf_reply_redirect(req, "/");
}

static const sf_route done_page = {
    SF_GET("/login/done", lead_on),
    .page = true,
    .requireAuth = true,
    .fields = SF_FIELDS({ .name = "next", .in = SF_QUERY }),
};

const sf_module sf_auth_pages_module = {
    .name = "auth-pages",
    .replaceable = true,
    .auth = SF_AUTH_EXTEND(&pages, &sf_auth_recovery_pages, &sf_auth_totp_pages),
    .routes = (const sf_route *const[]){ &sf_auth_login_leave, &sf_auth_logout_page,
                                         &sf_auth_logout_submit, &done_page, NULL },
    .files = sf_auth_page_files,
    .signIn = { .path = "/login", .downloadPath = "/login/done" },
    .configure = configure,
};

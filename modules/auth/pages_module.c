#include "state.h"

extern const sf_route sf_auth_login_page, sf_auth_login_submit, sf_auth_verify_page,
    sf_auth_verify_submit, sf_auth_reset_page, sf_auth_reset_submit, sf_auth_reset_confirm_page,
    sf_auth_reset_confirm_submit, sf_auth_signup_page, sf_auth_signup_submit,
    sf_auth_signup_confirm_page, sf_auth_signup_confirm_submit, sf_auth_account_page,
    sf_auth_account_submit, sf_auth_password_page, sf_auth_password_submit, sf_auth_enrol_page,
    sf_auth_enrol_submit, sf_auth_enrol_confirm_page, sf_auth_enrol_confirm_submit,
    sf_auth_unenrol_page, sf_auth_unenrol_submit, sf_auth_logout_page, sf_auth_logout_submit,
    sf_auth_login_leave, sf_auth_reset_done_page, sf_auth_codes_page, sf_auth_codes_submit,
    sf_auth_renew_page, sf_auth_renew_submit, sf_auth_confirm_page;
extern const sf_file sf_auth_page_files[];

/* clang-format off */
static const sf_route *const routes[] = {
    &sf_auth_login_page, &sf_auth_login_submit, &sf_auth_login_leave,
    &sf_auth_verify_page, &sf_auth_verify_submit,
    &sf_auth_reset_page, &sf_auth_reset_submit,
    &sf_auth_reset_confirm_page, &sf_auth_reset_confirm_submit, &sf_auth_reset_done_page,
    &sf_auth_signup_page, &sf_auth_signup_submit,
    &sf_auth_signup_confirm_page, &sf_auth_signup_confirm_submit,
    &sf_auth_account_page, &sf_auth_account_submit, &sf_auth_confirm_page,
    &sf_auth_password_page, &sf_auth_password_submit,
    &sf_auth_enrol_page, &sf_auth_enrol_submit,
    &sf_auth_enrol_confirm_page, &sf_auth_enrol_confirm_submit,
    &sf_auth_codes_page, &sf_auth_codes_submit,
    &sf_auth_renew_page, &sf_auth_renew_submit,
    &sf_auth_unenrol_page, &sf_auth_unenrol_submit,
    &sf_auth_logout_page, &sf_auth_logout_submit,
    NULL,
};
/* clang-format on */

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    (void)state;
    (void)error;
    sf_auth_state_of(app)->has_pages = true;
    return SF_OK;
}

const sf_module sf_auth_pages_module = {
    .name = "auth-pages",
    .replaceable = true,
    .needs = (const sf_module *const[]){ &sf_auth_module, NULL },
    .routes = routes,
    .files = sf_auth_page_files,
    .signIn.path = "/login",
    .configure = configure,
};

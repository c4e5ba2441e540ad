#include "admin.h"

extern const sf_file sf_auth_admin_files[], sf_auth_admin_page_files[];

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    (void)state;
    (void)error;
    sf_auth_state_of(app)->keeps_admin = true;
    return SF_OK;
}

const sf_module sf_auth_admin_module = {
    .name = "sf-auth-admin",
    .replaceable = true,
    .auth = SF_AUTH_EXTEND(&(const sf_auth_extension){ .routes = sf_admin_user_flows },
                           &(const sf_auth_extension){ .routes = sf_admin_ban_flows }),
    .files = sf_auth_admin_files,
    .configure = configure,
};

static void draw_link(sf_auth_call *call)
{
    sf_auth_give(
        call, SF_JSON("isAdmin", sf_user_has_feature(sf_request_user(call->req), SF_AUTH_ADMIN)));
}

static const sf_auth_part parts[] = {
    { SF_AUTH_ON_ACCOUNT, "auth/slots/account-admin.html", draw_link }, { 0 }
};

const sf_module sf_auth_admin_pages_module = {
    .name = "sf-auth-admin-pages",
    .replaceable = true,
    .needs = (const sf_module *const[]){ &sf_auth_pages_module, &sf_auth_admin_module, NULL },
    .files = sf_auth_admin_page_files,
    .auth =
        SF_AUTH_EXTEND(&(const sf_auth_extension){ .pages = sf_admin_user_flows, .parts = parts },
                       &(const sf_auth_extension){ .pages = sf_admin_ban_flows }),
};

#include "admin.h"

extern const sf_file sf_auth_admin_files[], sf_auth_admin_page_files[];

static sf_status add_routes(sf_app *app, void *state, sf_error *error)
{
    (void)state;
    sf_auth_state_of(app)->keeps_admin = true;
    sf_status status =
        sf_auth_extend(app, (sf_auth_extension){ .routes = sf_admin_user_flows }, error);
    return status == SF_OK
               ? sf_auth_extend(app, (sf_auth_extension){ .routes = sf_admin_ban_flows }, error)
               : status;
}

const sf_module sf_auth_admin_module = {
    .name = "sf-auth-admin",
    .replaceable = true,
    .needs = (const sf_module *const[]){ &sf_auth_module, NULL },
    .files = sf_auth_admin_files,
    .configure = add_routes,
};

static void draw_link(sf_auth_call *call)
{
    sf_auth_give(
        call, SF_JSON("isAdmin", sf_user_has_feature(sf_request_user(call->req), SF_AUTH_ADMIN)));
}

static sf_status add_pages(sf_app *app, void *state, sf_error *error)
{
    (void)state;
    static const sf_auth_part parts[] = {
        { SF_AUTH_ON_ACCOUNT, "auth/slots/account-admin.html", draw_link }, { 0 }
    };
    sf_status status = sf_auth_extend(
        app, (sf_auth_extension){ .pages = sf_admin_user_flows, .parts = parts }, error);
    return status == SF_OK
               ? sf_auth_extend(app, (sf_auth_extension){ .pages = sf_admin_ban_flows }, error)
               : status;
}

const sf_module sf_auth_admin_pages_module = {
    .name = "sf-auth-admin-pages",
    .replaceable = true,
    .needs = (const sf_module *const[]){ &sf_auth_pages_module, &sf_auth_admin_module, NULL },
    .files = sf_auth_admin_page_files,
    .configure = add_pages,
};

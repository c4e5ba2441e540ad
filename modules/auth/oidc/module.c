#include "oidc/flows.h"

extern const sf_route sf_oidc_providers_route, sf_oidc_sign_in_route, sf_oidc_link_route,
    sf_oidc_confirm_route, sf_oidc_finish_route, sf_oidc_identities_route, sf_oidc_unlink_route;
extern const sf_route sf_oidc_sign_in_page, sf_oidc_confirm_page, sf_oidc_callback_page,
    sf_oidc_link_page, sf_oidc_link_submit, sf_oidc_unlink_page, sf_oidc_unlink_submit;
extern const sf_file sf_auth_oidc_files[];

/* clang-format off */
static const sf_route *const routes[] = {
    &sf_oidc_providers_route, &sf_oidc_identities_route,
    &sf_oidc_sign_in_route, &sf_oidc_sign_in_page,
    &sf_oidc_confirm_route, &sf_oidc_confirm_page,
    &sf_oidc_link_route, &sf_oidc_link_page, &sf_oidc_link_submit,
    &sf_oidc_finish_route, &sf_oidc_callback_page,
    &sf_oidc_unlink_route, &sf_oidc_unlink_page, &sf_oidc_unlink_submit,
    NULL,
};
/* clang-format on */

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    sf_status status = sf_oidc_providers_configure(app, (sf_oidc_provider **)state, error);
    return status == SF_OK ? sf_auth_method_register(app, &sf_oidc_method, error) : status;
}

const sf_module sf_auth_oidc_module = {
    .name = "sf-auth-oidc",
    .replaceable = true,
    .needs = (const sf_module *const[]){ &sf_auth_pages_module, &sf_fetch_module, NULL },
    .routes = routes,
    .limits = sf_oidc_limits,
    .files = sf_auth_oidc_files,
    .stateSize = sizeof(sf_oidc_provider *),
    .configure = configure,
};

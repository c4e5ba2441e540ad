#include "sample.h"

#include "files.h"

#include "webhook/webhook.h"

#include <sf/auth.h>
#include <sf/auth_admin.h>
#include <sf/auth_keys.h>
#include <sf/auth_login_link.h>
#include <sf/auth_oidc.h>
#ifdef WITH_PASSKEYS
#include <sf/auth_passkeys.h>
#endif
#ifdef WITH_IMPORT
#include <sf/auth_import.h>
#endif

extern const sf_route health_route, ping_route, reports_route, exports_route, summaries_route,
    admin_users_route, notes_list_route, notes_create_route, notes_read_route, notes_replace_route,
    notes_change_route, notes_delete_route, events_route;
extern const sf_route home_page, home_spend_page, language_page, notes_list_page, notes_new_page,
    notes_create_page, notes_edit_page, notes_save_page, notes_delete_page;
extern const sf_route files_store_route, files_read_route, files_delete_route, files_list_page,
    files_store_page, files_delete_page;
extern const sf_middleware api_quota_middleware;
extern const sf_limit exports_limit, summaries_limit;
extern const sf_file sample_files[];

/* clang-format off */
static const sf_route *const routes[] = {
    &health_route,
    &ping_route,
    &reports_route,
    &exports_route,
    &events_route,
    &summaries_route,
    &admin_users_route,

    &notes_list_route,
    &notes_create_route,
    &notes_read_route,
    &notes_replace_route,
    &notes_change_route,
    &notes_delete_route,

    &files_store_route,
    &files_read_route,
    &files_delete_route,
    &files_list_page,
    &files_store_page,
    &files_delete_page,

    &home_page,
    &home_spend_page,
    &language_page,
    &notes_list_page,
    &notes_new_page,
    &notes_create_page,
    &notes_edit_page,
    &notes_save_page,
    &notes_delete_page,
    NULL,
};
/* clang-format on */

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    sf_status status = files_configure(app, state, error);
    if (status == SF_OK)
        status = sf_auth_add_hooks(app, &(sf_auth_hooks){ .purge = notes_purge }, error);
    return status == SF_OK ? sf_auth_add_hooks(app, &(sf_auth_hooks){ .purge = files_purge }, error)
                           : status;
}

const sf_module sample_module = {
    .name = "sample",
    .needs =
        (const sf_module *const[]){ &sf_auth_module, &sf_events_module, &webhook_module, NULL },
    .routes = routes,
    .middleware = (const sf_middleware *const[]){ &api_quota_middleware, NULL },
    .limits = (const sf_limit *const[]){ &exports_limit, &summaries_limit, NULL },
    .files = sample_files,
    .jobs = (const sf_job[]){ { "sweep-files", "10m", files_sweep }, { 0 } },
    .stateSize = sizeof(files_settings),
    .configure = configure,
};

/* clang-format off */
static const sf_module *const modules[] = {
    &sf_auth_pages_module,
    &sf_auth_email_pages_module,
    &sf_auth_deletion_pages_module,
    &sf_auth_keys_pages_module,
    &sf_auth_login_link_pages_module,
    &sf_auth_oidc_module,
    &sf_auth_setup_pages_module,
    &sf_auth_admin_pages_module,
    &sf_auth_factory_reset_module,
#ifdef WITH_PASSKEYS
    &sf_auth_passkeys_pages_module,
#endif
#ifdef WITH_IMPORT
    &sf_auth_import_module,
#endif
    &sample_module,
    NULL,
};
/* clang-format on */

const sf_app_options sample_options = {
    .name = "Steadfast",
    .version = SF_VERSION,
    .modules = modules,
};

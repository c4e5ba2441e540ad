/* The module in a build without cjose, where an app starts only if it names no provider. */
#include <sf/auth_oidc.h>

#include <string.h>

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    (void)state;
    sf_settings *settings = sf_app_settings(app);
    const char *name;
    for (size_t i = 0; (name = sf_setting_name_at(settings, i)); i++)
        if (strncmp(name, "SF_OIDC_", strlen("SF_OIDC_")) == 0 &&
            sf_setting_text(settings, name, NULL))
            return sf_fail(error, SF_INVALID,
                           "%s needs OpenID Connect, which this build lacks: install libcjose-dev "
                           "and build with -DSF_WITH_FETCH=ON -DSF_WITH_OIDC=ON",
                           name);
    return SF_OK;
}

/* Under the real module's name it would refuse a database that has that module's migrations. */
const sf_module sf_auth_oidc_module = {
    .name = "sf-auth-no-oidc",
    .needs = (const sf_module *const[]){ &sf_auth_pages_module, NULL },
    .configure = configure,
};

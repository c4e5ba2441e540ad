#include "providers.h"

#include "loaded/cjose.h"

#include <sf/fetch.h>
#include <stdlib.h>
#include <string.h>

#define PREFIX "SF_OIDC_"

enum { LONGEST_NAME = 40 };

static const char *const suffixes[] = {
    "_ISSUER",      "_CLIENT_ID", "_CLIENT_SECRET", "_CLIENT_SECRET_FILE", "_LABEL",
    "_AUTH_METHOD", NULL,
};

sf_oidc_provider *sf_oidc_providers(const sf_app *app)
{
    return *(sf_oidc_provider **)sf_app_state(app, &sf_auth_oidc_module);
}

sf_oidc_provider *sf_oidc_provider_named(const sf_app *app, const char *name)
{
    sf_oidc_provider *each = name ? sf_oidc_providers(app) : NULL;
    while (each && strcasecmp(each->name, name) != 0)
        each = each->next;
    return each;
}

sf_oidc_provider *sf_oidc_provider_of(const sf_app *app, const char *issuer)
{
    sf_oidc_provider *each = issuer ? sf_oidc_providers(app) : NULL;
    while (each && strcmp(each->issuer, issuer) != 0)
        each = each->next;
    return each;
}

/* What follows `start` in the text, or NULL if it begins otherwise. */
static const char *after(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

bool sf_oidc_url_is_safe(sf_arena *arena, const char *url)
{
    static const char *const local[] = { "http://localhost", "http://127.0.0.1", "http://[::1]" };
    if (!url || strchr(url, '#') || !sf_fetch_is_url(arena, url))
        return false;
    for (size_t i = 0; i < sizeof local / sizeof *local; i++) {
        const char *rest = after(url, local[i]);
        if (rest && *rest == ':')
            rest += 1 + strspn(rest + 1, "0123456789");
        if (rest && (!*rest || *rest == '/'))
            return true;
    }
    return after(url, "https://") != NULL;
}

/* The NAME in SF_OIDC_NAME_ISSUER and its kin, or NULL if `rest` has no such form. */
static const char *name_in(sf_arena *arena, const char *rest)
{
    size_t size = strspn(rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    for (const char *const *suffix = suffixes; *suffix && !rest[size]; suffix++) {
        size_t kept = size > strlen(*suffix) ? size - strlen(*suffix) : 0;
        if (kept && kept <= LONGEST_NAME && strcmp(rest + kept, *suffix) == 0)
            return sf_arena_printf(arena, "%.*s", (int)kept, rest);
    }
    return NULL;
}

static void release(void *thing)
{
    sf_oidc_provider *provider = thing;
    free(provider->metadata.text);
    free(provider->keys.text);
}

static sf_status read_provider(sf_app *app, const char *name, sf_oidc_provider *provider,
                               sf_error *error)
{
    sf_arena *arena = sf_app_arena(app);
    sf_settings *settings = sf_app_settings(app);
    const char *issuer_setting = sf_arena_printf(arena, PREFIX "%s_ISSUER", name);
    const char *id_setting = sf_arena_printf(arena, PREFIX "%s_CLIENT_ID", name);
    const char *issuer = sf_setting_text(settings, issuer_setting, NULL);
    *provider = (sf_oidc_provider){
        .name = sf_text_canonical(arena, name),
        .client_id = sf_setting_text(settings, id_setting, NULL),
        .secret_setting = sf_arena_printf(arena, PREFIX "%s_CLIENT_SECRET", name),
        .metadata.lock = PTHREAD_MUTEX_INITIALIZER,
        .keys.lock = PTHREAD_MUTEX_INITIALIZER,
    };
    if (sf_arena_failed(arena))
        return sf_fail(error, SF_NO_MEMORY, "out of memory");

    if (!issuer || !provider->client_id || !sf_setting_secret(settings, provider->secret_setting))
        return sf_fail(error, SF_INVALID, "%s is not set, and the provider %s needs it",
                       !issuer                ? issuer_setting
                       : !provider->client_id ? id_setting
                                              : provider->secret_setting,
                       name);
    if (!sf_oidc_url_is_safe(arena, issuer) || strpbrk(issuer, "?@") ||
        strstr(issuer, "/.well-known/"))
        return sf_fail(error, SF_INVALID,
                       "%s must be the provider's https address, without a user, a query or "
                       "/.well-known/; http will do only for localhost",
                       issuer_setting);

    const char *method_setting = sf_arena_printf(arena, PREFIX "%s_AUTH_METHOD", name);
    const char *method = provider->auth_method = sf_setting_text(settings, method_setting, NULL);
    if (method && strcasecmp(method, "client_secret_basic") != 0 &&
        strcasecmp(method, "client_secret_post") != 0)
        return sf_fail(error, SF_INVALID, "%s must be client_secret_basic or client_secret_post",
                       method_setting);

    int size = (int)strlen(issuer);
    provider->issuer = sf_arena_printf(arena, "%.*s", size - (issuer[size - 1] == '/'), issuer);
    const char *label_setting = sf_arena_printf(arena, PREFIX "%s_LABEL", name);
    const char *usual = sf_arena_printf(arena, "%c%s", name[0], provider->name + 1);
    provider->label = sf_text_nfc(arena, sf_setting_text(settings, label_setting, usual));
    if (!sf_arena_defer(arena, release, provider) || sf_arena_failed(arena))
        return sf_fail(error, SF_NO_MEMORY, "out of memory");
    return provider->label ? SF_OK : sf_fail(error, SF_INVALID, "%s is not UTF-8", label_setting);
}

static sf_status add_provider(sf_app *app, sf_oidc_provider **place, const char *name,
                              sf_error *error)
{
    sf_oidc_provider *provider = sf_arena_alloc(sf_app_arena(app), sizeof *provider);
    if (!provider)
        return sf_fail(error, SF_NO_MEMORY, "out of memory");
    sf_status status = read_provider(app, name, provider, error);
    if (status != SF_OK)
        return status;
    while (*place && strcmp((*place)->name, provider->name) < 0)
        place = &(*place)->next;
    provider->next = *place;
    *place = provider;
    return SF_OK;
}

sf_status sf_oidc_providers_configure(sf_app *app, void *state, sf_error *error)
{
    sf_oidc_provider **first = (sf_oidc_provider **)state;
    sf_settings *settings = sf_app_settings(app);
    sf_status status = SF_OK;
    const char *variable;
    for (size_t i = 0; status == SF_OK && (variable = sf_setting_name_at(settings, i)); i++) {
        const char *rest = after(variable, PREFIX);
        if (!rest || !sf_setting_text(settings, variable, NULL))
            continue;
        const char *name = name_in(sf_app_arena(app), rest);
        if (!name)
            return sf_fail(
                error, SF_INVALID,
                "%s is no setting: a provider has " PREFIX "NAME_ISSUER, _CLIENT_ID, "
                "_CLIENT_SECRET, _LABEL and _AUTH_METHOD, with a NAME of up to %d capitals, digits "
                "and _",
                variable, LONGEST_NAME);
        if (!sf_oidc_provider_named(app, name))
            status = add_provider(app, first, name, error);
    }
    return status == SF_OK && *first ? sf_library_check(&libcjose, error) : status;
}

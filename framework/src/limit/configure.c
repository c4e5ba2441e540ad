/* The service that the RATE_LIMIT_* settings describe. */
#include "base/settings.h"
#include "base/span.h"
#include "base/status.h"
#include "limit/internal.h"
#include "limit/stores/redis.h"
#include "limit/stores/sqlite.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MEMORY, SQLITE, REDIS, BUILT_IN, OWN_STORES_MAX = 16, MAX_KEYS_MAX = 1000000000 };

/* The names of one limit's settings: a stem such as RATE_LIMIT_MY_THING_, and a changing end. */
typedef struct setting_name {
    char text[SF_PREFIX_MAX + 32];
    size_t stem;
} setting_name;

static setting_name name_after(const char *prefix)
{
    setting_name name = { "RATE_LIMIT_", strlen("RATE_LIMIT_") };
    for (; *prefix; prefix++)
        name.text[name.stem++] = (char)(*prefix >= 'a'          ? *prefix - 'a' + 'A'
                                        : strchr("-.", *prefix) ? '_'
                                                                : *prefix);
    name.text[name.stem++] = '_';
    return name;
}

static const char *ending(setting_name *name, const char *end)
{
    stpcpy(name->text + name->stem, end);
    return name->text;
}

static sf_status read_override(sf_settings *settings, const sf_policy *policy,
                               sf_override *override, sf_error *error)
{
    setting_name name = name_after(policy->prefix);
    override->off = !sf_setting_bool(settings, ending(&name, "ENABLED"), true);
    override->log_only = sf_setting_bool(settings, ending(&name, "LOG_ONLY"), false);
    override->sets_log_only = sf_setting_text(settings, name.text, NULL);
    sf_policy changed = *policy;
    if (!policy->in_flight) {
        override->window_ms = sf_setting_duration(settings, ending(&name, "DURATION"), 0, 1);
        override->block_ms = sf_setting_duration(settings, ending(&name, "BLOCK_DURATION"), 0, 0);
        override->sets_block = sf_setting_text(settings, name.text, NULL);
        changed.window_ms = override->window_ms ? override->window_ms : policy->window_ms;
    }
    override->points =
        sf_setting_int(settings, ending(&name, "POINTS"), 0, 1, sf_policy_max_points(&changed));

    /* A limiter may be made long after start-up has looked for bad values. */
    sf_error bad;
    if (sf_settings_status(settings, &bad) != SF_OK && !strncmp(bad.message, name.text, name.stem))
        return sf_fail(error, SF_INVALID, "%s", bad.message);
    if (policy->smooth && override->block_ms)
        return sf_fail(error, SF_INVALID,
                       "%s must be 0 or unset, since a smooth limit has no block",
                       ending(&name, "BLOCK_DURATION"));
    if (!override->points && policy->points > sf_policy_max_points(&changed))
        return sf_fail(error, SF_INVALID, "%s is too long for a smooth limit of %" PRId64,
                       ending(&name, "DURATION"), policy->points);
    return SF_OK;
}

/* Puts the app's stores after the built-in ones. */
static sf_status list_strategies(const char **names, const sf_store *const *stores, sf_error *error)
{
    for (size_t i = 0; stores && stores[i]; i++) {
        const char *name = stores[i]->name;
        if (i == OWN_STORES_MAX)
            return sf_fail(error, SF_INVALID, "an app can have at most %d stores", OWN_STORES_MAX);
        if (!name || !stores[i]->update)
            return sf_fail(error, SF_INVALID,
                           "a rate limit store needs a name and an update function");
        for (size_t taken = 0; names[taken]; taken++)
            if (sf_span_is(sf_span_of(name), names[taken]))
                return sf_fail(error, SF_INVALID, "two rate limit stores are named \"%s\"", name);
        names[BUILT_IN + i] = name;
    }
    return SF_OK;
}

static sf_status choose_store(sf_limit_service *service, const sf_limit_setup *setup,
                              sf_error *error)
{
    const char *names[BUILT_IN + OWN_STORES_MAX + 1] = { "memory", "sqlite", "redis" };
    sf_link *link = &service->link;
    if (list_strategies(names, setup->stores, error) != SF_OK)
        return SF_INVALID;

    int strategy = sf_setting_choice(setup->settings, "RATE_LIMIT_STRATEGY", SQLITE, names);
    const char *file = sf_setting_text(setup->settings, "RATE_LIMIT_DATABASE", NULL);
    link->built_in = strategy < BUILT_IN;
    service->long_windows_only = !sf_setting_text(setup->settings, "RATE_LIMIT_STRATEGY", NULL);
    /* Events read REDIS_URL too, so it can be in use while each host counts alone. */
    if (service->long_windows_only && sf_setting_text(setup->settings, "REDIS_URL", NULL))
        sf_limit_log(
            setup->log, SF_LOG_WARN,
            "REDIS_URL is set, but limits count in this process's memory and a local file; set RATE_LIMIT_STRATEGY=redis, or memory or sqlite if that is meant");

    switch (strategy) {
    case MEMORY:
        return SF_OK;
    case SQLITE:
        if (!file)
            file = sf_arena_printf(service->arena, "%s/rate-limits.db", setup->data_dir);
        service->refuses_by_default = !service->long_windows_only;
        link->store = sf_sqlite_store(service->arena, file, error);
        break;
    case REDIS:
#ifdef SF_WITH_REDIS
        link->tried_at_start = true;
        link->shared_by_apps = true;
        link->advise = sf_redis_store_advise;
        link->shard_of = sf_redis_store_shard;
        link->shard_retry_at = sf_arena_defer(service->arena, free,
                                              calloc(SF_SHARDS_MAX, sizeof *link->shard_retry_at));
        if (!link->shard_retry_at)
            return sf_no_memory(error);
        link->store =
            sf_redis_store(service->arena, sf_setting_text(setup->settings, "REDIS_URL", NULL),
                           link->timeout_ms, error);
#else
        sf_fail(
            error, SF_INVALID,
            "RATE_LIMIT_STRATEGY is redis, which is not built in: install libhiredis-dev and build with -DSF_WITH_REDIS=ON");
#endif
        break;
    default:
        link->store = setup->stores[strategy - BUILT_IN];
    }
    return link->store ? SF_OK : SF_FAILED;
}

/* "100" could be meant as milliseconds, and as seconds it would hang every call in an outage. */
static sf_status check_timeout_unit(sf_settings *settings, sf_error *error)
{
    const char *text = sf_setting_text(settings, "RATE_LIMIT_TIMEOUT", NULL);
    if (text && !text[strspn(text, "0123456789. \"'")])
        return sf_fail(error, SF_INVALID,
                       "RATE_LIMIT_TIMEOUT is \"%.80s\", but must have a unit, such as 100ms or 2s",
                       text);
    return SF_OK;
}

static sf_status configure(sf_limit_service *service, const sf_limit_setup *setup, sf_error *error)
{
    sf_settings *settings = setup->settings;
    service->settings = settings;
    service->read_override = read_override;
    service->off = !sf_setting_bool(settings, "RATE_LIMIT_ENABLED", true) || setup->off;
    service->link.key_namespace = sf_setting_text(settings, "RATE_LIMIT_KEY_PREFIX", "rl");
    if (strlen(service->link.key_namespace) > SF_NAMESPACE_MAX)
        return sf_fail(error, SF_INVALID, "RATE_LIMIT_KEY_PREFIX must be at most %d bytes long",
                       SF_NAMESPACE_MAX);

    SF_TRY(check_timeout_unit(settings, error));

    service->arena = sf_arena_new();
    if (!service->arena)
        return sf_no_memory(error);
    sf_status status = choose_store(service, setup, error);
    return status == SF_OK ? sf_settings_status(settings, error) : status;
}

sf_limit_service *sf_limit_service_configure(const sf_limit_setup *setup, sf_error *error)
{
    sf_limit_options options = {
        .maxKeys = (size_t)sf_setting_int(setup->settings, "RATE_LIMIT_MAX_KEYS",
                                          SF_DEFAULT_MAX_KEYS, 1, MAX_KEYS_MAX),
        .timeoutMs =
            sf_setting_duration(setup->settings, "RATE_LIMIT_TIMEOUT", SF_DEFAULT_TIMEOUT_MS, 1),
        .clock = setup->clock,
        .log = setup->log,
    };
    sf_limit_service *service = sf_limit_service_make(&options, error);
    if (service && configure(service, setup, error) != SF_OK) {
        sf_limit_service_free(service);
        return NULL;
    }
    return service;
}

void sf_limit_service_warn_if_off(sf_limit_service *service)
{
    if (service->off) {
        sf_limit_log(
            service->link.log, SF_LOG_WARN,
            "RATE_LIMIT_ENABLED is false in production, so nothing is limited, not even guesses at passwords");
        return;
    }
    for (const sf_prefix *each = service->first; each; each = each->next) {
        setting_name name = name_after(each->base.policy.prefix);
        if (each->override.off)
            sf_limit_log(service->link.log, SF_LOG_WARN,
                         "%s is false in production, so the limit \"%s\" is off",
                         ending(&name, "ENABLED"), each->base.policy.prefix);
    }
}

void sf_limit_service_empty_cache(sf_limit_service *service)
{
    sf_sqlite_store_empty_cache(service->link.store);
}

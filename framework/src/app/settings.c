/* The framework's own settings. Those of the limiter and the database are read where they are used.
 */
#include "app/app.h"

#include "base/settings.h"

#include <ctype.h>
#include <sf/gate.h>

enum { SECRET_MIN = 16, COOKIE_PREFIX_CAP = 32 };

static bool is_http(const char *url)
{
    return strncmp(url, "http:", 5) == 0;
}

static bool is_https(const char *url)
{
    return strncmp(url, "https:", 6) == 0;
}

/* What follows the origin of a URL that plain_url has made. */
static const char *path_of(const char *url)
{
    const char *host = strstr(url, "://") + 3;
    return host + strcspn(host, "/");
}

/*
 * Returns the URL as a browser spells it: a lower-case origin with no default port, and no slash at
 * the end. NULL unless it is a scheme and a host, with no user or query.
 */
static const char *plain_url(sf_arena *arena, sf_span text)
{
    while (text.size && text.data[text.size - 1] == '/')
        text.size--;
    char *url = sf_arena_copy(arena, text.data, text.size);
    size_t scheme = url && isalpha((unsigned char)*url) ? strcspn(url, ":/") : 0;
    if (!scheme || strncmp(url + scheme, "://", 3) != 0 || strchr("/:", url[scheme + 3]))
        return NULL;
    scheme += 3;

    size_t origin = scheme + strcspn(url + scheme, "/");
    for (size_t i = 0; url[i]; i++) {
        if (!isgraph((unsigned char)url[i]) || strchr("?#@*,\"<>\\", url[i]))
            return NULL;
        if (i < origin)
            url[i] = (char)tolower(url[i]);
    }

    const char *port = is_https(url) ? ":443" : is_http(url) ? ":80" : "";
    size_t host = origin - strlen(port);
    if (strncmp(url + host, port, strlen(port)) == 0)
        memmove(url + host, url + origin, strlen(url + origin) + 1);
    return url;
}

static sf_status read_base_url(sf_app *app, sf_error *error)
{
    const char *given = sf_setting_text(app->settings, "SF_BASE_URL", NULL);
    const char *text = given ? given : sf_server_default_url(&app->server, app->arena);
    const char *url = plain_url(app->arena, sf_span_of(text));
    if (!url || !(is_http(url) || is_https(url)) || strncmp(path_of(url), "//", 2) == 0)
        return sf_fail(
            error, SF_INVALID,
            "SF_BASE_URL must be an http:// or https:// address with no user or query, such as https://example.com");
    app->site.base_url = url;
    app->server.base_url = given ? url : NULL;
    app->site.base_path = path_of(url);
    app->site.https = is_https(url);
    return SF_OK;
}

static sf_status read_trusted_origins(sf_app *app, sf_error *error)
{
    sf_buffer list = { .arena = app->arena };
    for (sf_span rest = sf_span_of(sf_setting_text(app->settings, "SF_TRUSTED_ORIGINS", NULL));
         rest.data;) {
        sf_span text = sf_span_trim(sf_span_cut(&rest, ','));
        if (text.size == 0)
            continue;
        const char *origin = plain_url(app->arena, text);
        if (!origin || *path_of(origin))
            return sf_fail(
                error, SF_INVALID,
                "SF_TRUSTED_ORIGINS has \"%.*s\", but must be origins such as https://example.com, with commas between",
                (int)text.size, text.data);
        sf_buffer_add(&list, &origin, sizeof origin);
    }
    sf_buffer_add(&list, &(char *){ NULL }, sizeof(char *));
    app->site.trusted_origins = (void *)list.data;
    return SF_OK;
}

static sf_status read_cookie_prefix(sf_app *app, sf_error *error)
{
    const char *prefix = sf_setting_text(app->settings, "SF_COOKIE_PREFIX", NULL);
    /* Browsers give a meaning of their own to names that start with two underscores. */
    if (prefix && (!sf_is_token(prefix) || strlen(prefix) > COOKIE_PREFIX_CAP ||
                   strncmp(prefix, "__", 2) == 0))
        return sf_fail(
            error, SF_INVALID,
            "SF_COOKIE_PREFIX is \"%.80s\", but must be up to %d letters, digits, \"-\" and \"_\", such as shop_",
            prefix, COOKIE_PREFIX_CAP);
    app->site.cookie_prefix =
        sf_arena_printf(app->arena, "%s%s", app->site.https ? "__Host-" : "", prefix ? prefix : "");
    return SF_OK;
}

sf_status sf_gate_read_switch(sf_app *app, const char *setting, const char *what, bool *on,
                              sf_error *error)
{
    bool opt_in = sf_setting_choice(app->settings, setting, -1, SF_NAMES("opt-in")) == 0;
    *on = sf_setting_bool(app->settings, "SF_TEST_MODE", false) && opt_in;
    if (opt_in && app->production)
        return sf_fail(error, SF_INVALID, "%s is a test switch, which SF_ENV=production refuses",
                       setting);
    if (*on)
        sf_app_log(app, SF_LOG_WARN,
                   "SF_TEST_MODE and %s=opt-in are set: %s apply only to requests with the header "
                   "x-om-test-rate-limit: on",
                   setting, what);
    return SF_OK;
}

static sf_status read_environment(sf_app *app, sf_error *error)
{
    sf_settings *settings = app->settings;
    app->production =
        sf_setting_choice(settings, "SF_ENV", 0, SF_NAMES("development", "production"));
    app->limits_off = sf_setting_bool(settings, "SF_INTEGRATION_TEST", false);

    const char *test_switch = app->limits_off ? "SF_INTEGRATION_TEST"
                              : sf_setting_bool(settings, "SF_TEST_MODE", false) ? "SF_TEST_MODE"
                                                                                 : NULL;
    if (app->production && test_switch)
        return sf_fail(error, SF_INVALID, "%s is a test switch, which SF_ENV=production refuses",
                       test_switch);
    if (app->limits_off)
        sf_app_log(app, SF_LOG_WARN, "SF_INTEGRATION_TEST is set, so all rate limiting is off");
    return sf_gate_read_switch(app, "SF_TEST_RATE_LIMIT_MODE", "rate limits",
                               &app->site.limits_opt_in, error);
}

/* A list of modules that is wrong is reported when they are loaded. */
static bool has_websockets(sf_app *app)
{
    const sf_module **module = sf_modules_gather(app->arena, &app->site.options, false, NULL);
    for (; module && *module; module++)
        for (const sf_route *const *route = (*module)->routes; route && *route; route++)
            if ((*route)->webSocket.runner)
                return true;
    return false;
}

static sf_status read_all(sf_app *app, sf_error *error)
{
    sf_settings *settings = app->settings;
    app->site.logger = (sf_logger){
        .level = (sf_log_level)sf_setting_choice(settings, "SF_LOG_LEVEL", SF_LOG_INFO,
                                                 SF_NAMES("debug", "info", "warn", "error")),
        .json = sf_setting_choice(settings, "SF_LOG_FORMAT", 0, SF_NAMES("text", "json")),
        .sink = app->site.options.log,
    };
    app->server = (sf_server_options){
        .budget = &app->dispatcher.budget,
        .tally = &app->connections,
        .upgrades = has_websockets(app),
        .logger = &app->site.logger,
        .responder = sf_dispatcher_responder(&app->dispatcher),
    };
    app->dispatcher.budget = (sf_budget){
        .limit[SF_MEMORY] = sf_setting_int(settings, "SF_MAX_BUFFERED_MB", 256, 1, 1 << 20) << 20,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    app->site.always_limit_headers =
        sf_setting_choice(settings, "RATE_LIMIT_HEADERS", 0, SF_NAMES("off", "always"));
    app->data_dir = sf_setting_text(settings, "SF_DATA_DIR", ".data");
    app->metrics_token = sf_setting_secret(settings, "SF_METRICS_TOKEN");
    app->secret = sf_setting_secret(settings, "SF_SECRET");
    app->previous_secret = sf_setting_secret(settings, "SF_SECRET_PREVIOUS");
    if (app->secret && strlen(app->secret) < SECRET_MIN)
        return sf_fail(
            error, SF_INVALID,
            "SF_SECRET must have at least %d characters; \"openssl rand -hex 32\" makes one",
            SECRET_MIN);

    SF_TRY(sf_server_configure(&app->server, app->arena, settings, app->data_dir, error));
    SF_TRY(read_environment(app, error));
    SF_TRY(read_base_url(app, error));
    SF_TRY(read_cookie_prefix(app, error));
    SF_TRY(read_trusted_origins(app, error));
    return sf_settings_status(settings, error);
}

sf_status sf_app_read_settings(sf_app *app, sf_error *error)
{
    sf_status status = read_all(app, error);
    return sf_arena_failed(app->arena) ? sf_no_memory(error) : status;
}

#include "app/app.h"

#include "app/data_dir.h"
#include "app/host.h"
#include "base/reclaim.h"
#include "base/settings.h"
#include "i18n/packed.h"
#include "limit/service.h"
#include "json/json.h"

#include <unistd.h>

/* A bad setting is the likelier cause of whatever failed after it, so it is reported first. */
static sf_status after_hook(sf_app *app, const sf_module *module, sf_status status, sf_error *error)
{
    SF_TRY(sf_settings_status(app->settings, error));
    if (sf_arena_failed(app->arena))
        return sf_no_memory(error);
    if (status != SF_OK && !*error->message)
        return sf_fail(error, status, "module %s failed to start", module->name);
    return status;
}

static sf_status load_modules(sf_app *app, sf_error *error)
{
    sf_site *site = &app->site;
    site->modules = sf_modules_gather(app->arena, &site->options, app->metrics_token, error);
    if (!site->modules)
        return error->status;

    sf_buffer states = { .arena = app->arena };
    for (const sf_module **module = site->modules; *module; module++) {
        void *state = sf_arena_alloc(app->arena, (*module)->stateSize);
        if (state) /* so that a table in it takes memory only as it fills */
            sf_reclaim_pages(state, (*module)->stateSize);
        sf_buffer_add(&states, &state, sizeof state);
        if ((*module)->signIn.path) {
            site->sign_in_path = (*module)->signIn.path;
            site->download_path = (*module)->signIn.downloadPath;
        }
    }
    app->states = (void *)states.data;
    return !app->states || sf_arena_failed(app->arena) ? sf_no_memory(error) : SF_OK;
}

static sf_status load_texts(sf_app *app, sf_error *error)
{
    sf_site *site = &app->site;
    sf_buffer tables = { .arena = app->arena };
    for (const sf_module **module = site->modules; *module; module++)
        if ((*module)->files)
            sf_buffer_add(&tables, &(*module)->files, sizeof(sf_file *));
    sf_buffer_add(&tables, &(sf_file *){ NULL }, sizeof(sf_file *));
    if (sf_arena_failed(app->arena))
        return sf_no_memory(error);

    const char *folder = sf_setting_text(app->settings, "SF_LOCALE_DIR", NULL);
    site->catalogues = !folder && sf_packed_catalogues
                           ? sf_catalogues_unpack(app->arena, sf_packed_catalogues, app->data_dir,
                                                  &site->logger, error)
                           : sf_catalogues_load(app->arena, folder, &site->logger, error);
    if (site->catalogues)
        site->templates =
            sf_templates_load(app->arena, (void *)tables.data, site->catalogues, error);
    return site->templates ? SF_OK : error->status;
}

static void log_line(void *logger, sf_log_level level, const char *line)
{
    sf_logger_write(logger, level, line, NULL);
}

static sf_status configure_limits(sf_app *app, sf_error *error)
{
    sf_site *site = &app->site;
    sf_buffer stores = { .arena = app->arena };
    for (const sf_module **module = site->modules; *module; module++)
        for (const sf_store *const *store = (*module)->stores; store && *store; store++)
            sf_buffer_add(&stores, store, sizeof(sf_store *));
    sf_buffer_add(&stores, &(sf_store *){ NULL }, sizeof(sf_store *));
    if (sf_arena_failed(app->arena))
        return sf_no_memory(error);

    site->client_rules = sf_client_rules_load(app->arena, app->settings, &site->logger, error);
    const sf_limit_setup setup = {
        .settings = app->settings,
        .data_dir = app->data_dir,
        .stores = (void *)stores.data,
        .clock = &app->time.clock,
        .log = { log_line, &site->logger },
        .off = app->limits_off,
    };
    if (site->client_rules)
        site->limits = sf_limit_service_configure(&setup, error);
    return site->limits ? SF_OK : error->status;
}

static sf_status configure_database(sf_app *app, sf_error *error)
{
    app->site.database = sf_database_configure(app->arena, app->settings, app->data_dir, error);
    if (!app->site.database)
        return error->status;
    if (sf_database_is_remote(app->site.database) && !app->secret)
        return sf_fail(
            error, SF_INVALID,
            "SF_SECRET must be set with PostgreSQL, to the same value on every host; \"openssl rand -hex 32\" makes one");
    return SF_OK;
}

static sf_status configure_modules(sf_app *app, sf_error *error)
{
    for (size_t i = 0; app->site.modules[i]; i++) {
        const sf_module *module = app->site.modules[i];
        *error = (sf_error){ 0 };
        if (module->configure)
            SF_TRY(after_hook(app, module, module->configure(app, app->states[i], error), error));
        for (const sf_limit *const *limit = module->limits; limit && *limit; limit++)
            if (!sf_limiter_for(app->site.limits, *limit, error))
                return sf_fail(error, error->status, "module %s: %s", module->name, error->message);
    }
    return SF_OK;
}

static sf_status configure_dispatcher(sf_app *app, sf_error *error)
{
    sf_dispatcher *dispatcher = &app->dispatcher;
    dispatcher->site = &app->site;
    SF_TRY(sf_table_build(&dispatcher->table, app->arena, &app->site, error));
    if (app->metrics_token)
        dispatcher->traffic = sf_traffic_new(app->arena, &dispatcher->table);
    return sf_arena_failed(app->arena) ? sf_no_memory(error) : SF_OK;
}

static sf_status configure(sf_app *app, sf_error *error)
{
    const char *const *entries = app->site.options.settings;
    app->settings = sf_settings_load(app->arena, entries ? entries : (const char *const *)environ);
    if (!app->settings)
        return sf_no_memory(error);

    SF_TRY(sf_app_read_settings(app, error));
    SF_TRY(sf_host_adapt(error));
    SF_TRY(load_modules(app, error));
    SF_TRY(load_texts(app, error));
    SF_TRY(configure_limits(app, error));
    SF_TRY(configure_database(app, error));
    SF_TRY(configure_modules(app, error));
    SF_TRY(configure_dispatcher(app, error));
    SF_TRY(sf_settings_status(app->settings, error));
    app->jobs = sf_jobs_new(app, error);
    return app->jobs ? SF_OK : error->status;
}

sf_app *sf_app_new(const sf_app_options *options, sf_error *error)
{
    sf_json_set_up();
    sf_arena *arena = sf_arena_new();
    sf_app *app = arena ? sf_arena_alloc(arena, sizeof *app) : NULL;
    if (!app) {
        sf_arena_free(arena);
        sf_no_memory(error);
        return NULL;
    }

    app->arena = arena;
    app->keys.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    app->site.app = app;
    app->site.options = *options;
    app->site.options.name = options->name ? options->name : "app";
    app->site.options.version = options->version ? options->version : "0";
    sf_time_init(app);
    if (configure(app, error) == SF_OK)
        return app;
    /* A bad setting is the likelier cause of whatever failed after it. */
    if (app->settings && error->status != SF_NO_MEMORY)
        (void)sf_settings_status(app->settings, error);
    sf_app_free(app);
    return NULL;
}

void sf_app_warn_unread(sf_app *app)
{
    sf_settings_warn(app->settings, &app->site.logger);
    if (app->production) {
        sf_limit_service_warn_if_off(app->site.limits);
        sf_client_rules_warn_if_open(app->site.client_rules);
    }
}

static sf_status start_module(sf_app *app, size_t index, sf_error *error)
{
    const sf_module *module = app->site.modules[index];
    sf_task task;
    SF_TRY(sf_task_begin(&task, app, "module", module->name, error));
    *error = (sf_error){ 0 };
    sf_status status = module->start ? module->start(&task, app->states[index], error) : SF_OK;
    app->started += status == SF_OK;
    return after_hook(app, module, sf_task_end(&task, status, error), error);
}

sf_status sf_app_start(sf_app *app, sf_error *error)
{
    sf_site *site = &app->site;
    SF_TRY(sf_data_dir_prepare(app, error));
    sf_time_start(app);
    for (const sf_module **module = site->modules; *module; module++)
        sf_database_share_reserve(site->database, sf_app_arena(app), (*module)->reservePrefix);
    if (sf_arena_failed(sf_app_arena(app)))
        return sf_no_memory(error);
    SF_TRY(sf_database_open(site->database, error));
    SF_TRY(sf_database_check_encoding(site->database, &site->logger, error));
    for (const sf_module **module = site->modules; *module; module++)
        SF_TRY(sf_database_check(site->database, (*module)->name, (*module)->files, error));
    for (const sf_module **module = site->modules; *module; module++)
        SF_TRY(sf_database_migrate(site->database, (*module)->name, (*module)->files, error));
    SF_TRY(sf_app_identify(app, error));
    SF_TRY(sf_limit_service_start(site->limits, error));
    for (size_t i = 0; site->modules[i]; i++)
        SF_TRY(start_module(app, i, error));
    sf_app_warn_unread(app);
    return SF_OK;
}

void sf_app_free(sf_app *app)
{
    if (!app)
        return;
    app->stopping = true;
    sf_jobs_stop(app->jobs);
    if (sf_app_serving(app))
        sf_time_stop(app);
    for (size_t i = app->states ? app->started : 0; i-- > 0;)
        if (app->site.modules[i]->stop)
            app->site.modules[i]->stop(app, app->states[i]);
    sf_limit_service_free(app->site.limits);
    sf_arena_free(app->arena);
}

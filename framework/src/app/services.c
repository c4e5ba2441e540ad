/* What an app offers to its modules. */
#include "app/app.h"

#include "http/request.h"

const char *sf_app_name(const sf_app *app)
{
    return app->site.options.name;
}

bool sf_app_production(const sf_app *app)
{
    return app->production;
}

int sf_app_threads(const sf_app *app)
{
    return app->server.threads;
}

sf_task sf_request_task(sf_request *req)
{
    return (sf_task){
        .app = sf_request_app(req),
        .arena = sf_request_arena(req),
        .db = sf_request_db(req),
        .req = req,
    };
}

const char *sf_db_user_id(const sf_db *db)
{
    const sf_scope *scope = sf_db_arena(db) ? sf_arena_scope(sf_db_arena(db)) : NULL;
    if (!scope || !scope->id)
        return NULL;
    const sf_request *req = (const void *)((const char *)scope - offsetof(sf_request, scope));
    return req->user ? req->user->id : NULL;
}

const char *sf_app_base_url(const sf_app *app)
{
    return app->site.base_url;
}

const char *sf_app_data_dir(const sf_app *app)
{
    return app->data_dir;
}

sf_settings *sf_app_settings(const sf_app *app)
{
    return app->settings;
}

sf_arena *sf_app_arena(const sf_app *app)
{
    return app->arena;
}

sf_limit_service *sf_app_limits(const sf_app *app)
{
    return app->site.limits;
}

const sf_module *const *sf_app_modules(const sf_app *app)
{
    return app->site.modules;
}

void *sf_app_state(const sf_app *app, const sf_module *module)
{
    for (size_t i = 0; app->site.modules[i]; i++)
        if (app->site.modules[i] == module)
            return app->states[i];
    return NULL;
}

void sf_app_wake(sf_app *app, const char *job)
{
    /* `configure` hooks run before there are jobs. */
    if (!app->jobs || sf_jobs_wake(app->jobs, job))
        return;
    const sf_scope *scope = sf_scope_current();
    if (scope)
        sf_mistake(scope->arena, "no job is named \"%s\"", job);
    else
        sf_app_log(app, SF_LOG_ERROR, "no job is named \"%s\"", job);
}

bool sf_app_serving(const sf_app *app)
{
    return app->jobs && sf_jobs_started(app->jobs);
}

bool sf_app_stopping(const sf_app *app)
{
    return app->stopping;
}

void sf_app_log(sf_app *app, sf_log_level level, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    sf_logger_vprintf(&app->site.logger, level, NULL, format, args);
    va_end(args);
}

sf_status sf_app_render(const sf_app *app, sf_buffer *out, const char *name, const char *language,
                        const json_t *data, sf_error *error)
{
    return sf_templates_render(app->site.templates, out, name, language, data, NULL, error);
}

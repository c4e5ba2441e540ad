/* The module that every app has: the framework's own files, table and routes. */
#include "app/commands.h"
#include "db/reserve.h"
#include "limit/in_flight.h"

#include <errno.h>
#include <sf/reply.h>

extern const sf_file sf_core_files[];

static sf_response *static_file(sf_request *req)
{
    return sf_reply_static(req, sf_request_field(req, "path"));
}

/* A store's outage leaves the app ready, since its limits carry on in memory. */
static sf_response *readiness(sf_request *req)
{
    sf_task task = sf_request_task(req);
    if (!sf_secret_follow(&task) || sf_app_stopping(task.app))
        return sf_reply_unavailable(req);
    const char *database = sf_database_file(task.app->site.database);
    if (database && sf_reserve_is_all_that_is_left(database))
        return sf_reply_error(req, 503, "disk_full", SF_MSG("The server's disk is full."));
    return sf_reply(req, 200, SF_JSON("ok", true));
}

static const sf_route static_route = {
    SF_GET("/static/*path", static_file),
    .summary = "A static file",
};

static const sf_route readiness_route = {
    SF_GET("/readyz", readiness),
    .summary = "Whether the database answers and has room, and the server is not shutting down",
};

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    (void)state;
    app->site.spool.folder = sf_setting_text(
        app->settings, "SF_UPLOAD_DIR", sf_arena_printf(app->arena, "%s/incoming", app->data_dir));
    app->limit_rules.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    app->site.refusals = sf_refusals_new(app->arena);
    return !app->site.refusals || sf_arena_failed(app->arena) ? sf_no_memory(error) : SF_OK;
}

static sf_status prepare_uploads(const sf_task *task, sf_error *error)
{
    const sf_table *table = &task->app->dispatcher.table;
    sf_spool *spool = &task->app->site.spool;
    bool wanted = false;
    for (size_t i = 0; i < table->count; i++)
        wanted |= table->entries[i].route->upload.max > 0;

    sf_spool_sweep(spool);
    int cause = wanted ? sf_spool_prepare(spool, task->arena) : 0;
    /* An app on a full disk still starts, so that its users can delete files. */
    if (!cause || cause == ENOSPC || cause == EDQUOT)
        return SF_OK;
    return sf_fail(error, cause == ENOMEM ? SF_NO_MEMORY : SF_FAILED,
                   "cannot write to the folder %s (SF_UPLOAD_DIR): %s", spool->folder,
                   strerror(cause));
}

static sf_status start(const sf_task *task, void *state, sf_error *error)
{
    (void)state;
    sf_backup_remove_dead(task->app->data_dir);
    SF_TRY(prepare_uploads(task, error));
    SF_TRY(sf_limit_rules_refresh(task, error));
    return sf_secret_check(task, error);
}

static sf_status renew_places(const sf_task *task, sf_error *error)
{
    (void)error;
    sf_places_renew(task->app->site.limits);
    return SF_OK;
}

/* Only a server holds a reserve, so a command or a test leaves none behind. */
static sf_status refill_reserve(const sf_task *task, sf_error *error)
{
    const char *database = sf_database_file(task->app->site.database);
    if (!database || !sf_app_serving(task->app))
        return SF_OK;
    sf_reserve_refill(database);
    if (sf_reserve_is_all_that_is_left(database))
        return sf_fail(error, SF_UNAVAILABLE,
                       "the disk of %s is full; its reserve is kept for signing in and deleting",
                       database);
    return SF_OK;
}

static const sf_command commands[] = {
    { "limits get", "PREFIX KEY", "Show a key's bans and its count", 2, 2, sf_command_limits_get },
    { "limits reset", "PREFIX KEY", "Lift a key's ban and forget its count", 2, 2,
      sf_command_limits_reset },
    { "limits block", "PREFIX KEY [DURATION]",
      "Ban a key, an address or a range; the PREFIX --all is every limit", 2, 3,
      sf_command_limits_block },
    { "limits unblock", "PREFIX KEY", "Lift a ban, and leave the count", 2, 2,
      sf_command_limits_unblock },
    { "limits bans", "[PREFIX]", "List the bans", 0, 1, sf_command_limits_bans },
    { "limits set", "PREFIX KEY POINTS [WINDOW]", "Give one key other numbers", 3, 4,
      sf_command_limits_set },
    { "limits unset", "PREFIX KEY", "Put a key back under the limit's own numbers", 2, 2,
      sf_command_limits_unset },
    { "limits overrides", "[PREFIX]", "List the keys that have other numbers", 0, 1,
      sf_command_limits_overrides },
    { "limits top", "[DURATION]", "Show which limits have refused whom the most", 0, 1,
      sf_command_limits_top },
    { "clock", "[trust]", "Show the time; with trust, take the system's for right", 0, 1,
      sf_command_clock },
    { "secret renew", NULL, "Put a new secret beside the one in the data folder", 0, 0,
      sf_command_secret_renew },
    { "secret rotate", NULL, "Move from the old secret to the new one", 0, 0,
      sf_command_secret_rotate },
    { "secret forget", NULL, "Give up whatever only earlier secrets open", 0, 0,
      sf_command_secret_forget },
    { 0 },
};

const sf_module sf_core_module = {
    .name = "steadfast",
    .replaceable = true,
    .routes = (const sf_route *const[]){ &static_route, &readiness_route, NULL },
    .jobs = (const sf_job[]){ { SF_RULES_JOB, "500ms", sf_limit_rules_refresh },
                              { "sf-places", "1s", renew_places },
                              { "sf-memory", "1s", sf_app_reclaim_memory },
                              { "sf-refusals", "1s", sf_refusals_store },
                              { "sf-disk-reserve", "5s", refill_reserve },
                              { "sf-clock", "10s", sf_time_follow_database },
                              { "sf-secret-watch", "10s", sf_secret_watch },
                              { 0 } },
    .commands = commands,
    .files = sf_core_files,
    .configure = configure,
    .start = start,
};

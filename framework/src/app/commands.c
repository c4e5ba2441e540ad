#include "app/commands.h"

#include "base/library.h"
#include "base/status.h"
#include "dispatch/describe.h"

#include <stdio.h>

static int widest(int width, const char *text)
{
    return (int)strlen(text) > width ? (int)strlen(text) : width;
}

static sf_status routes(const sf_task *task, sf_error *error)
{
    const sf_table *table = &task->app->dispatcher.table;
    int path_width = 0, auth_width = 0, source_width = 0;
    (void)error;

    for (const sf_entry *entry = table->entries; entry < table->entries + table->count; entry++) {
        path_width = widest(path_width, entry->route->path);
        auth_width = widest(auth_width, sf_describe_auth(task->arena, entry));
        source_width = widest(source_width, entry->route->file);
    }
    for (const sf_entry *entry = table->entries; entry < table->entries + table->count; entry++) {
        const sf_route *route = entry->route;
        const char *limits = sf_describe_limits(task->arena, &task->app->site, entry);
        sf_buffer middleware = { .arena = task->arena };
        for (const char *const *name = route->middleware; name && *name; name++)
            sf_buffer_printf(&middleware, "; middleware %s", *name);
        printf("%-6s %-*s  %-*s  %-*s  %s%s\n", route->method, path_width, route->path, auth_width,
               sf_describe_auth(task->arena, entry), source_width + 4,
               sf_arena_printf(task->arena, "%s:%d", route->file, route->line),
               *limits ? limits : "no limit", sf_buffer_text(&middleware));
    }
    return SF_OK;
}

static sf_status check(const sf_task *task, sf_error *error)
{
    SF_TRY(sf_libraries_load_checked(error));
    sf_app_warn_unread(task->app);
    printf("The settings and all %zu routes are valid.\n", task->app->dispatcher.table.count);
    return SF_OK;
}

static sf_status openapi(const sf_task *task, sf_error *error)
{
    const json_t *document =
        sf_describe_openapi(task->arena, &task->app->site, &task->app->dispatcher.table);
    if (sf_arena_failed(task->arena) ||
        json_dumpf(document, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) != 0)
        return sf_fail(error, SF_FAILED, "cannot write the document");
    putchar('\n');
    return SF_OK;
}

bool sf_command_only_describes(const sf_command *command)
{
    return command->run == routes || command->run == check || command->run == openapi;
}

const sf_command sf_core_commands[] = {
    { "serve", NULL, "Migrate the database and serve (the default)", 0, 0, sf_command_serve },
    { "routes", NULL, "List each route with its auth, source file and limits", 0, 0, routes },
    { "check", NULL, "Validate the routes and the settings", 0, 0, check },
    { "openapi", NULL, "Print the OpenAPI 3.1 document", 0, 0, openapi },
    { "backup", "FILE", "Copy the database and the data folder, also while the server runs", 1, 1,
      sf_command_backup },
    { "restore", "FILE", "Bring a backup back into an empty data folder", 1, 1,
      sf_command_restore },
    { 0 },
};

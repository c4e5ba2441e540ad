/* What the database records of the app itself. */
#include "app/app.h"

#include "facts.sql.h"
#include "limit/service.h"

#include <sf/crypto.h>
#include <sys/stat.h>

const char *sf_fact(const sf_task *task, const char *name)
{
    return sf_rows_text(sf_db_query(task->db, SQL_FIND_FACT, name), 0, "value");
}

const char *sf_fact_settle(const sf_task *task, const char *name, const char *value)
{
    const char *found = sf_fact(task, name);
    if (found)
        return found;
    sf_db_query(task->db, SQL_ADD_FACT, name, value);
    return sf_fact(task, name);
}

/* A number that all who use this database agree on, and that a copy of it does not take along. */
static unsigned long long place_of_database(const sf_task *task)
{
    const char *file = sf_database_file(task->app->site.database);
    struct stat facts;
    if (file)
        return stat(file, &facts) == 0 ? facts.st_ino : 0;
    return (unsigned long long)sf_rows_int(sf_db_query(task->db, SQL_POSTGRESQL_PLACE), 0, "place");
}

static sf_status identify(const sf_task *task, sf_error *error)
{
    sf_app *app = task->app;
    const char *fresh = sf_random_token(task->arena);
    const char *id =
        fresh ? sf_fact_settle(task, "id", sf_arena_copy(task->arena, fresh, SF_APP_ID_SIZE))
              : NULL;
    app->id = id ? sf_arena_copy(app->arena, id, strnlen(id, SF_APP_ID_SIZE)) : NULL;
    app->predates_id = sf_fact(task, "predates-id");
    if (app->id)
        app->copy_id = sf_arena_printf(app->arena, "%s.%llx", app->id, place_of_database(task));
    return app->id && *app->copy_id ? SF_OK : sf_no_memory(error);
}

sf_status sf_app_identify(sf_app *app, sf_error *error)
{
    sf_task task;
    SF_TRY(sf_task_begin(&task, app, "module", "steadfast", error));
    SF_TRY(sf_task_end(&task, identify(&task, error), error));
    sf_limit_service_identify(app->site.limits, app->id, app->predates_id);
    return SF_OK;
}

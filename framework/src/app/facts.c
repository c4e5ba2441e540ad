/* What the database records of the app itself. */
#include "app/app.h"

#include "facts.sql.h"
#include "limit/service.h"

#include <sf/crypto.h>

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

static sf_status identify(const sf_task *task, sf_error *error)
{
    sf_app *app = task->app;
    const char *fresh = sf_random_token(task->arena);
    const char *id =
        fresh ? sf_fact_settle(task, "id", sf_arena_copy(task->arena, fresh, SF_APP_ID_SIZE))
              : NULL;
    app->id = id ? sf_arena_copy(app->arena, id, strnlen(id, SF_APP_ID_SIZE)) : NULL;
    app->predates_id = sf_fact(task, "predates-id");
    return app->id ? SF_OK : sf_no_memory(error);
}

sf_status sf_app_identify(sf_app *app, sf_error *error)
{
    sf_task task;
    SF_TRY(sf_task_begin(&task, app, "module", "steadfast", error));
    SF_TRY(sf_task_end(&task, identify(&task, error), error));
    sf_limit_service_identify(app->site.limits, app->id, app->predates_id);
    return SF_OK;
}

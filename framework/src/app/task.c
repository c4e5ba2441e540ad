#include "app/app.h"

sf_status sf_task_begin(sf_task *task, sf_app *app, sf_error *error)
{
    *task = (sf_task){ .app = app, .arena = sf_arena_new() };
    if (!task->arena)
        return sf_no_memory(error);
    task->db = sf_database_handle(app->site.database, task->arena);
    return SF_OK;
}

sf_status sf_task_end(sf_task *task, sf_status status, sf_error *error)
{
    if (status == SF_OK)
        sf_db_expect_committed(task->db);

    /* "No such row" after a failed query would be a lie, so the failure wins. */
    if (sf_arena_failed(task->arena))
        status = sf_no_memory(error);
    else if (sf_db_status(task->db, NULL) != SF_OK)
        status = sf_db_status(task->db, error);
    sf_arena_free(task->arena);
    return status;
}

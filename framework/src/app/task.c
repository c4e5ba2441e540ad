#include "app/app.h"

#include "base/crash.h"

typedef struct task_scope {
    sf_scope scope;
    sf_scope *outer; /* the `serve` command starts the modules from within its own task */
} task_scope;

sf_status sf_task_begin(sf_task *task, sf_app *app, const char *kind, const char *name,
                        sf_error *error)
{
    *task = (sf_task){ .app = app, .arena = sf_arena_new() };
    task_scope *own = task->arena ? sf_arena_alloc(task->arena, sizeof *own) : NULL;
    if (!own) {
        sf_arena_free(task->arena);
        return sf_no_memory(error);
    }
    own->scope = (sf_scope){ .logger = &app->site.logger, .kind = kind, .name = name };
    sf_arena_set_scope(task->arena, &own->scope);
    own->outer = sf_scope_enter(&own->scope);
    task->db = sf_database_handle(app->site.database, task->arena);
    return SF_OK;
}

sf_status sf_task_end(sf_task *task, sf_status status, sf_error *error)
{
    if (status == SF_OK)
        sf_db_expect_committed(task->db);
    sf_db_rollback(task->db); /* which fails if the task has read what could not be stored */

    /* "No such row" after a failed query would be a lie, so the failure wins. */
    if (sf_arena_failed(task->arena))
        status = sf_no_memory(error);
    else if (sf_db_status(task->db, NULL) != SF_OK)
        status = sf_db_status(task->db, error);
    if (sf_db_has_written(task->db))
        sf_time_note(task->app);
    sf_scope_enter(((task_scope *)sf_arena_scope(task->arena))->outer);
    sf_arena_free(task->arena);
    return status;
}

sf_status sf_app_run_task(sf_app *app, const char *name,
                          sf_status (*run)(const sf_task *task, void *data, sf_error *error),
                          void *data, sf_error *error)
{
    sf_task task;
    sf_error unread;
    error = error ? error : &unread;
    sf_crash_report_add_thread();
    SF_TRY(sf_task_begin(&task, app, "job", name, error));
    sf_fail(error, SF_FAILED, "it gave no reason");
    return sf_task_end(&task, run(&task, data, error), error);
}

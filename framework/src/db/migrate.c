#include "base/span.h"
#include "base/status.h"
#include "db/database.h"
#include "db/group.h"
#include "ledger.sql.h"

#include <stdlib.h>

#define FOLDER "migrations/"

typedef struct migration {
    struct migration *next;
    const char *name;    /* such as "001-notes" */
    const sf_file *file; /* the one for this database */
    bool common;         /* that file serves both databases */
    bool applied;
} migration;

typedef struct module_plan {
    sf_database *database;
    sf_arena *arena;
    const char *module;
    migration *first;
} module_plan;

static migration *find(const module_plan *plan, const char *name)
{
    migration *each = plan->first;
    while (each && strcmp(each->name, name) != 0)
        each = each->next;
    return each;
}

static sf_status add_file(module_plan *plan, const sf_file *file, sf_error *error)
{
    const char *base = file->path + strlen(FOLDER);
    const char *ending = base + strcspn(base, ".");
    bool common = strcmp(ending, ".sql") == 0;
    if (!strspn(base, "0123456789") ||
        !(common || strcmp(ending, ".sqlite.sql") == 0 || strcmp(ending, ".postgresql.sql") == 0))
        return sf_fail(error, SF_INVALID,
                       "%s must be named like 001-notes.sql, 001-notes.sqlite.sql or "
                       "001-notes.postgresql.sql",
                       file->path);

    const char *name = sf_arena_copy(plan->arena, base, (size_t)(ending - base));
    migration **at = &plan->first;
    for (; name && *at && strcmp((*at)->name, name) != 0; at = &(*at)->next)
        if (strtoull((*at)->name, NULL, 10) > strtoull(name, NULL, 10))
            return sf_fail(error, SF_INVALID, "%s sorts after %s: pad the numbers with zeros",
                           file->path, (*at)->name);
    if (!name || (!*at && !(*at = sf_arena_alloc(plan->arena, sizeof **at))))
        return sf_no_memory(error);

    const char *driver = plan->database->target.driver->name;
    (*at)->name = name;
    if (strncmp(ending + 1, driver, strlen(driver)) == 0 || (common && !(*at)->file)) {
        (*at)->file = file;
        (*at)->common = common;
    }
    return SF_OK;
}

static sf_status make_plan(module_plan *plan, const sf_file *files, sf_error *error)
{
    for (const sf_file *file = files; file && file->path; file++)
        if (strncmp(file->path, FOLDER, strlen(FOLDER)) == 0 && add_file(plan, file, error))
            return error->status;
    for (const migration *each = plan->first; each; each = each->next)
        if (!each->file)
            return sf_fail(error, SF_INVALID, FOLDER "%s.%s.sql is missing", each->name,
                           plan->database->target.driver->name);

    sf_db *db = sf_database_handle(plan->database, plan->arena);
    sf_rows *ledger = sf_db_query(db, SQL_READ_LEDGER, plan->module);
    for (size_t i = 0; i < sf_rows_count(ledger); i++) {
        const char *name = sf_rows_text(ledger, i, "name");
        migration *known = find(plan, name);
        if (!known)
            return sf_fail(error, SF_INVALID,
                           "the database is from a newer release: it has the migration %s, which "
                           "this program lacks. Run that release, or restore a backup",
                           name);
        known->applied = true;
    }
    return sf_db_status(db, error);
}

/* The entry in the ledger comes first: if another process has just made it, nothing is left. */
static sf_status apply(const module_plan *plan, const migration *step, sf_db_link *link,
                       sf_error *error)
{
    const sf_db_driver *driver = link->target->driver;
    const char *sql = sf_span_without_mark(sf_span_of(step->file->data)).data;
    if (step->common)
        sql = sf_sql_adapt_migration(plan->arena, sql, driver == &sf_sqlite_driver);
    if (sf_arena_failed(plan->arena))
        return sf_no_memory(error);

    const sf_value entry[] = { { .type = SF_VALUE_TEXT, .text = plan->module },
                               { .type = SF_VALUE_TEXT, .text = step->name } };
    sf_rows entered = { .arena = plan->arena };

    if (driver->script(link, driver->begin_migration, error) ||
        driver->run(link, &(sf_db_call){ SQL_ENTER_IN_LEDGER, entry, 2 }, &entered, error) ||
        (entered.changed && driver->script(link, sql, error)) ||
        driver->script(link, driver->commit_migration, error))
        return sf_fail(error, error->status, "%s failed and was rolled back: %s", step->file->path,
                       error->message);
    return SF_OK;
}

static sf_status apply_pending(const module_plan *plan, sf_error *error)
{
    sf_db_link *link = NULL;
    sf_status status = SF_OK;
    for (const migration *each = plan->first; each && status == SF_OK; each = each->next) {
        if (each->applied)
            continue;
        if (!link && !(link = sf_database_take_writer(plan->database, error)))
            return error->status;
        status = apply(plan, each, link, error);
    }
    if (link) {
        /* Closing rolls back, and forgets the settings that migrations run under. */
        link->target->driver->close(link);
        sf_db_pool_give(link);
    }
    return status;
}

static sf_status migrate(sf_database *database, const char *module, const sf_file *files,
                         bool check_only, sf_error *error)
{
    module_plan plan = { .database = database, .arena = sf_arena_new(), .module = module };
    if (!plan.arena)
        return sf_no_memory(error);
    sf_error cause;
    sf_status status = make_plan(&plan, files, &cause);
    if (status == SF_OK && !check_only)
        status = apply_pending(&plan, &cause);
    sf_arena_free(plan.arena);
    return status == SF_OK ? SF_OK : sf_fail(error, status, "module %s: %s", module, cause.message);
}

sf_status sf_database_check(sf_database *database, const char *module, const sf_file *files,
                            sf_error *error)
{
    return migrate(database, module, files, true, error);
}

sf_status sf_database_migrate(sf_database *database, const char *module, const sf_file *files,
                              sf_error *error)
{
    return migrate(database, module, files, false, error);
}

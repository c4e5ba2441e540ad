/* The factory reset. It is one transaction, so a power cut leaves either the owner or set-up. */
#include "setup.h"

#include "flows/flows.h"
#include "setup.sql.h"

#include <sf/bans.h>
#include <sf/tls.h>
#include <stdio.h>
#include <string.h>

sf_status sf_auth_on_factory_reset(sf_app *app,
                                   sf_status (*hook)(const sf_task *task, sf_error *error),
                                   sf_error *error)
{
    sf_setup *setup = sf_app_state(app, &sf_auth_setup_module);
    if (!setup || !hook || setup->hook_count == SF_AUTH_MOST_HOOKS)
        return sf_fail(
            error, SF_INVALID,
            "sf_auth_on_factory_reset needs sf_auth_setup_module, and takes up to %d hooks",
            SF_AUTH_MOST_HOOKS);
    setup->hooks[setup->hook_count++] = hook;
    return SF_OK;
}

static sf_status delete_accounts(const sf_task *task, sf_error *error)
{
    sf_status status = SF_OK;
    const sf_rows *users = sf_db_query(task->db, SQL_LIST_ALL_USERS);
    for (size_t i = 0; status == SF_OK && i < sf_rows_count(users); i++) {
        sf_auth_call call = { .task = *task, .account.id = sf_rows_int(users, i, "id") };
        if (!sf_auth_begin(&call).cause && call.account.id)
            status = sf_auth_user_delete(&call, error);
    }
    return status;
}

static sf_status delete_rules(const sf_task *task, const sf_rows *rules,
                              sf_status (*lift)(const sf_task *, const char *, const char *,
                                                sf_error *),
                              sf_error *error)
{
    sf_status status = SF_OK;
    for (size_t i = 0; status == SF_OK && i < sf_rows_count(rules); i++)
        status = lift(task, sf_rows_text(rules, i, "limit"), sf_rows_text(rules, i, "key"), error);
    return status;
}

static sf_status erase(const sf_task *task, const sf_setup *setup, sf_error *error)
{
    sf_db *db = task->db;
    sf_status status = SF_OK;
    sf_db_query(db, SQL_LOCK_SETUP);
    for (size_t i = 0; status == SF_OK && i < setup->hook_count; i++)
        status = setup->hooks[i](task, error);
    if (status == SF_OK)
        status = delete_accounts(task, error);
    if (status == SF_OK)
        status = delete_rules(task, sf_ban_list(task, NULL), sf_ban_lift, error);
    if (status == SF_OK)
        status =
            delete_rules(task, sf_limit_override_list(task, NULL), sf_limit_override_clear, error);
    if (status != SF_OK)
        return status;
    sf_db_query(db, SQL_HASTEN_ALL_DELETIONS);
    sf_db_query(db, SQL_ERASE_EVENTS);
    sf_db_query(db, SQL_ERASE_CHANGES);
    sf_db_query(db, SQL_ERASE_TOKENS);
    sf_db_query(db, SQL_ERASE_HELD_NOTICES);
    sf_db_query(db, SQL_REOPEN_SETUP, sf_random_token(task->arena));
    sf_auth_audit(&(sf_auth_call){ .task = *task }, "factory-reset", NULL);
    if (sf_db_check_deferred(db, NULL) == SF_CONFLICT)
        return sf_fail(error, SF_CONFLICT, "a constraint of the app's forbids the reset");
    sf_db_commit(db);
    return sf_db_status(db, error);
}

sf_status sf_auth_factory_reset(const sf_task *task, sf_error *error)
{
    const sf_setup *setup = sf_app_state(task->app, &sf_auth_setup_module);
    if (!setup || sf_db_in_transaction(task->db))
        return sf_fail(error, SF_INVALID,
                       "a factory reset needs sf_auth_setup_module, and no open transaction");
    if (sf_auth_signup_is_open(task->app))
        return sf_fail(error, SF_INVALID,
                       "while SF_SIGNUP is open, nobody could set the app up again");

    sf_db_begin(task->db);
    sf_status status = erase(task, setup, error);
    if (status != SF_OK) {
        sf_db_rollback(task->db);
        return status;
    }
    sf_app_log(task->app, SF_LOG_WARN, "a factory reset has deleted all accounts");
    sf_app_wake(task->app, SF_SETUP_JOB);
    status = sf_tls_remove(task->app, error);

    /* A deletion that fails here is tried again by its job. */
    sf_error reason;
    if (sf_auth_finish_deletions(task, &reason) != SF_OK)
        sf_app_log(task->app, SF_LOG_ERROR, "%s", reason.message);
    return status;
}

static sf_auth_result require_consent(sf_auth_call *call)
{
    return json_is_true(json_object_get(call->values, "erase"))
               ? SF_AUTH_DONE
               : sf_auth_blame("erase", SF_MSG("This field is required."));
}

static sf_auth_result reset(sf_auth_call *call)
{
    /* The guard's transaction has used up the one-time code. */
    SF_AUTH_TRY(sf_auth_commit(call));
    sf_error error = { .message = "a hook of the app's refused" };
    sf_status status = sf_auth_factory_reset(&call->task, &error);
    call->outcome.signedOut = true;
    if (status == SF_OK)
        return SF_AUTH_DONE;
    sf_app_log(call->task.app, SF_LOG_ERROR, "a factory reset has failed: %s", error.message);
    return sf_auth_refuse(sf_db_status(call->task.db, NULL) == SF_OK ? SF_AUTH_DECLINED
                                                                     : SF_AUTH_UNAVAILABLE);
}

static bool signup_is_closed(const sf_app *app)
{
    return !sf_auth_signup_is_open(app);
}

static const sf_auth_flow reset_flow = {
    SF_AUTH_API("POST", "/api/admin/factory-reset"),
    .summary = "Delete all accounts, and open set-up again",
    .offered = signup_is_closed,
    .guard = SF_AUTH_BOTH_FACTORS,
    .features = SF_NAMES(SF_AUTH_ADMIN),
    .fields = SF_FIELDS({ .name = "erase", .type = SF_BOOLEAN, .required = true }),
    .vet = require_consent,
    .run = reset,
    .page = { "/admin/factory-reset", "admin/factory-reset.html", .then = "/setup",
              .notice = "factoryReset" },
};

static sf_status command(const sf_task *task, sf_error *error)
{
    if (strcmp(task->argv[0], "--erase") != 0)
        return sf_fail(error, SF_INVALID, "this deletes all accounts; give --erase to go ahead");
    sf_status status = sf_auth_factory_reset(task, error);
    if (status == SF_OK)
        puts("All accounts are deleted, and set-up is open again.");
    return status;
}

static const sf_auth_flow *const flows[] = { &reset_flow, NULL };

const sf_module sf_auth_factory_reset_module = {
    .name = "sf-auth-factory-reset",
    .replaceable = true,
    .needs = (const sf_module *const[]){ &sf_auth_admin_pages_module, &sf_auth_setup_pages_module,
                                         NULL },
    .commands =
        (const sf_command[]){ { "factory-reset", "--erase",
                                "Delete all accounts, and open set-up again", 1, 1, command },
                              { 0 } },
    .auth = SF_AUTH_EXTEND(&(const sf_auth_extension){ .routes = flows, .pages = flows }),
};

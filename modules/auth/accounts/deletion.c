/*
 * Deleting an account. It is closed; the deletion becomes final; its rows go, in batches; its mail
 * goes; and the database's log is emptied. The table auth_deletions tells how far each has come.
 */
#include "accounts/accounts.h"

#include "deletion.sql.h"
#include "journal.sql.h"
#include "users.sql.h"

#include <inttypes.h>
#include <sf/queue.h>
#include <string.h>

static const sf_auth_change deleted = { "user-deleted", true, .ends = SF_AUTH_ENDS_LINKS };

/* The time without the last week's jumps of the clock, which may be wrong. */
static int64_t steady_time(const sf_task *task)
{
    return sf_app_cutoff(task->app, SF_AUTH_WEEK) + SF_AUTH_WEEK;
}

/* Frees the account's name and the handles of its credentials, and lets nobody in. */
static void close_account(sf_auth_call *call, int64_t change)
{
    const sf_task *task = &call->task;
    int64_t id = call->account.id, now = sf_app_now(task->app);
    sf_rows *had = sf_db_query(task->db, SQL_LIST_ADDRESSES, id);
    sf_buffer addresses = { .arena = task->arena };
    sf_buffer_printf(&addresses, "%s", call->account.name);
    for (size_t i = 0; i < sf_rows_count(had); i++) {
        const char *address = sf_rows_text(had, i, "email");
        if (address && strcmp(address, call->account.name) != 0)
            sf_buffer_printf(&addresses, " %s", address);
    }
    sf_db_query(task->db, SQL_ADD_DELETION, id, call->account.name, sf_buffer_text(&addresses),
                now + SF_AUTH_WEEK);
    sf_db_query(task->db, SQL_CLOSE_USER, id);
    sf_db_query(task->db, SQL_RETIRE_ALL_CREDENTIALS, id, now, change);
    sf_db_query(task->db, SQL_END_SESSIONS, id, "");
    sf_db_query(task->db, SQL_END_LINKS, id);
}

/* Has the apps purge one batch, and deletes the account's row once they have no more. */
static sf_status remove_rows(const sf_task *task, int64_t id, const char *name, sf_error *error)
{
    const sf_auth_state *auth = sf_auth_state_of(task->app);
    bool more = false;
    sf_status status = sf_db_status(task->db, error);
    for (size_t i = 0; i < auth->hook_count && status == SF_OK && !more; i++) {
        sf_error reason = { .message = "a hook of the app's refused" };
        if (auth->hooks[i].purge && (status = auth->hooks[i].purge(task, id, &more, &reason)))
            sf_fail(error, status, "%s", reason.message);
    }
    if (status == SF_OK && !more &&
        sf_rows_status(sf_db_query(task->db, SQL_DROP_USER, id)) == SF_CONFLICT)
        status = sf_fail(
            error, SF_CONFLICT,
            "rows of the app's own still refer to %s; delete them first, or disable the account",
            name ? name : "it");
    if (status != SF_OK)
        sf_db_rollback(task->db);
    return status == SF_OK ? sf_db_status(task->db, error) : status;
}

static void wake_job(void *app)
{
    sf_app_wake(app, SF_AUTH_DELETION_JOB);
}

/* For a closed account whose `deleting` hooks have agreed. */
static sf_status make_final(const sf_task *task, const sf_auth_account *account, sf_error *error)
{
    sf_db_query(task->db, SQL_MAKE_FINAL, account->id);
    sf_db_query(task->db, SQL_DROP_CHANGES, account->id);
    sf_db_query(task->db, SQL_BLANK_EVENTS, account->id);
    sf_queue_drop_owned(task->db, sf_arena_printf(task->arena, "%" PRId64, account->id));
    sf_db_after_commit(task->db, wake_job, task->app);
    return remove_rows(task, account->id, account->name, error);
}

sf_status sf_auth_user_delete(sf_auth_call *call, sf_error *error)
{
    sf_status status = sf_auth_run_hooks(&call->task, &call->account, SF_AUTH_DELETING, error);
    if (status != SF_OK)
        return status;
    sf_auth_audit(call, deleted.name, NULL);
    close_account(call, 0);
    return make_final(&call->task, &call->account, error);
}

void sf_auth_user_close(sf_auth_call *call)
{
    close_account(call, sf_auth_record(call, &deleted, NULL));
}

size_t sf_auth_hasten_deletions(const sf_task *task, const char *name)
{
    sf_rows *closed = sf_db_query(task->db, SQL_LIST_CLOSED, name);
    for (size_t i = 0; i < sf_rows_count(closed); i++)
        sf_db_query(task->db, SQL_POSTPONE_DELETION, sf_rows_int(closed, i, "user_id"), 0);
    return sf_rows_count(closed);
}

/* What goes by address is left alone if another account has a use for the address. */
static sf_status forget(const sf_task *task, const char *address, sf_error *error)
{
    sf_db_query(task->db, SQL_BLANK_MENTIONS, address);
    if (sf_auth_user_find(task, address).id ||
        sf_rows_count(sf_db_query(task->db, SQL_FIND_OTHER_USE, address)))
        return SF_OK;
    sf_db_query(task->db, SQL_DROP_HELD_NOTICES, address);
    sf_db_query(task->db, SQL_END_LINKS_TO, address);
    if (!sf_text_is_email(address))
        return SF_OK;
    sf_db_query(task->db, SQL_BLANK_ACTOR, address);
    return sf_mail_forget(task, address, error);
}

static sf_status remove_traces(const sf_task *task, int64_t id, const char *addresses,
                               sf_error *error)
{
    for (const char *const *each = sf_auth_words(task->arena, addresses); each && *each; each++) {
        sf_status status = forget(task, *each, error);
        if (status != SF_OK)
            return status;
    }
    sf_db_query(task->db, SQL_FORGET_ADDRESSES, id);
    if (sf_db_empty_log(task->db))
        sf_db_query(task->db, SQL_END_DELETION, id);
    else
        sf_db_query(task->db, SQL_POSTPONE_DELETION, id, steady_time(task) + SF_AUTH_MINUTE);
    return sf_db_status(task->db, error);
}

/* The row is read under the account's lock, since a recovery or another process may be first. */
static sf_status take_step(const sf_task *task, void *data, sf_error *error)
{
    int64_t id = *(int64_t *)data;
    sf_db_begin(task->db);
    sf_db_query(task->db, SQL_LOCK_USER, id);
    sf_rows *row = sf_db_query(task->db, SQL_READ_DELETION, id, steady_time(task));
    if (!sf_rows_int(row, 0, "remaining")) {
        sf_db_rollback(task->db);
        return sf_rows_count(row)
                   ? remove_traces(task, id, sf_rows_text(row, 0, "addresses"), error)
                   : sf_db_status(task->db, error);
    }

    const char *name = sf_rows_text(row, 0, "name");
    const sf_auth_account account =
        sf_auth_account_of(task->arena, id, name, sf_rows_text(row, 0, "features"));
    sf_status status = name ? sf_auth_run_hooks(task, &account, SF_AUTH_DELETING, error) : SF_OK;
    if (status == SF_OK)
        status = name ? make_final(task, &account, error) : remove_rows(task, id, NULL, error);
    if (status == SF_OK && sf_db_commit(task->db) == SF_CONFLICT)
        return sf_fail(error, SF_CONFLICT, "a constraint of the app's forbids it");
    return status == SF_OK ? sf_db_status(task->db, error) : status;
}

sf_status sf_auth_finish_deletions(const sf_task *task, sf_error *error)
{
    sf_status result = SF_OK;
    while (!sf_app_stopping(task->app)) {
        int64_t now = steady_time(task);
        int64_t id = sf_rows_int(sf_db_query(task->db, SQL_FIND_DUE_DELETION, now), 0, "user_id");
        if (!id)
            break;
        sf_error reason;
        sf_status status =
            sf_auth_run_batch(task->app, SF_AUTH_DELETION_JOB, take_step, &id, &reason);
        if (status != SF_OK) {
            sf_db_query(task->db, SQL_POSTPONE_DELETION, id, now + 10 * SF_AUTH_MINUTE);
            result = sf_fail(error, status, "deleting account %" PRId64 " will be tried again: %s",
                             id, reason.message);
        }
    }
    return result == SF_OK ? sf_db_status(task->db, error) : result;
}

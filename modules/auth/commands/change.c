#include "commands/commands.h"

#include "audit.h"
#include "codes.h"
#include "tokens.h"
#include "users.sql.h"

#include <stdio.h>

/* One command at work on the account that its first argument names, in one transaction. */
typedef struct change {
    const sf_task *task;
    sf_auth_user user;
    sf_error *error;
} change;

static sf_status begin(change *it, const sf_task *task, sf_error *error)
{
    sf_db_begin(task->db);
    const char *email = sf_text_canonical(task->arena, task->argv[0]);
    *it = (change){ .task = task,
                    .user = sf_auth_user_find(task->db, task->arena, email),
                    .error = error };
    sf_status status = sf_db_status(task->db, error);
    if (status == SF_OK && !it->user.id)
        return sf_fail(error, SF_NOT_FOUND, "%.254s has no account", task->argv[0]);
    return status;
}

/* Records `event`, unless it is NULL, and commits. Only then does it say that the work is `done`.
 */
static sf_status finish(const change *it, const char *event, const char *done)
{
    if (event)
        sf_auth_audit_task(it->task, event, it->user.email, NULL, NULL);
    if (sf_db_commit(it->task->db) == SF_OK && done)
        printf("%s %s\n", done, it->user.email);
    return sf_db_status(it->task->db, it->error);
}

sf_status sf_auth_command_disable(const sf_task *task, sf_error *error)
{
    change it;
    sf_status status = begin(&it, task, error);
    if (status != SF_OK)
        return status;
    sf_db_query(task->db, SQL_DISABLE_USER, it.user.id);
    sf_auth_user_purge(task->db, &it.user);
    return finish(&it, "user-disabled", "Disabled");
}

sf_status sf_auth_command_enable(const sf_task *task, sf_error *error)
{
    change it;
    sf_status status = begin(&it, task, error);
    if (status != SF_OK)
        return status;
    sf_db_query(task->db, SQL_ENABLE_USER, it.user.id);
    return finish(&it, "user-enabled", "Enabled");
}

sf_status sf_auth_command_delete(const sf_task *task, sf_error *error)
{
    change it;
    sf_status status = begin(&it, task, error);
    if (status != SF_OK)
        return status;
    if (sf_rows_status(sf_db_query(task->db, SQL_DELETE_USER, it.user.id)) == SF_CONFLICT)
        return sf_fail(error, SF_CONFLICT,
                       "rows of the app's own still refer to %s; delete them first, or disable "
                       "the account",
                       it.user.email);
    sf_auth_user_purge(task->db, &it.user);
    return finish(&it, "user-deleted", "Deleted");
}

sf_status sf_auth_command_grant(const sf_task *task, sf_error *error)
{
    change it;
    sf_status status = begin(&it, task, error);
    for (int i = 1; status == SF_OK && i < task->argc; i++)
        status = sf_auth_user_grant(task, &it.user, task->argv[i], error);
    return status == SF_OK ? finish(&it, NULL, "Granted to") : status;
}

sf_status sf_auth_command_revoke(const sf_task *task, sf_error *error)
{
    change it;
    sf_status status = begin(&it, task, error);
    if (status != SF_OK)
        return status;
    for (int i = 1; i < task->argc; i++) {
        const char *feature = task->argv[i];
        sf_rows *revoked = sf_db_query(task->db, SQL_REVOKE_FEATURE, it.user.id, feature);
        /* A mistyped name must not pass for a right that was taken away. */
        if (sf_rows_status(revoked) == SF_OK && !sf_rows_changed(revoked))
            return sf_fail(error, SF_NOT_FOUND, "%s does not have the feature \"%.80s\"",
                           it.user.email, feature);
        sf_auth_audit_task(task, "feature-revoked", it.user.email, NULL, feature);
    }
    return finish(&it, NULL, "Revoked from");
}

sf_status sf_auth_command_reset_link(const sf_task *task, sf_error *error)
{
    change it;
    sf_status status = begin(&it, task, error);
    if (status != SF_OK)
        return status;
    if (it.user.disabled)
        return sf_fail(error, SF_INVALID, "%s is disabled; enable it first", it.user.email);
    const char *link = sf_auth_link_issue(task, SF_AUTH_RESET, &it.user, (sf_auth_journey){ 0 });
    status = finish(&it, "reset-asked", NULL);
    if (status == SF_OK && link)
        puts(link);
    return status;
}

sf_status sf_auth_command_unlock(const sf_task *task, sf_error *error)
{
    change it;
    sf_status status = begin(&it, task, error);
    if (status != SF_OK)
        return status;
    sf_db_query(task->db, SQL_UNLOCK_USER, it.user.email);
    return finish(&it, "unlocked", "Unlocked");
}

sf_status sf_auth_command_remove_2fa(const sf_task *task, sf_error *error)
{
    change it;
    sf_status status = begin(&it, task, error);
    if (status != SF_OK)
        return status;
    if (!it.user.totp_secret)
        return sf_fail(error, SF_NOT_FOUND, "%s has no second factor", it.user.email);
    sf_auth_second_factor_remove(task->db, &it.user);
    return finish(&it, "2fa-off", "Removed the second factor of");
}

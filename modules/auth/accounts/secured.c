/* Having the apps drop what a thief may have set, for one account or for many. */
#include "accounts/accounts.h"

enum { BATCH = 100 };

void sf_auth_run_secured_hooks(const sf_auth_call *call)
{
    const sf_auth_state *auth = sf_auth_state_of(call->task.app);
    for (size_t i = 0; i < auth->hook_count; i++) {
        sf_error error = { .message = "it gave no reason" };
        sf_auth_hook *hook = auth->hooks[i].secured;
        if (hook && hook(&call->task, &call->account, &error) != SF_OK)
            sf_app_log(call->task.app, SF_LOG_ERROR, "a `secured` hook failed: %s", error.message);
    }
}

typedef struct walk {
    const char *query;
    int64_t after;
    bool more;
} walk;

static sf_status secure_batch(const sf_task *task, void *data, sf_error *error)
{
    walk *it = data;
    sf_rows *ids = sf_db_query(task->db, it->query, it->after, BATCH);
    sf_db_begin(task->db);
    for (size_t i = 0; i < sf_rows_count(ids); i++) {
        it->after = sf_rows_int(ids, i, "id");
        sf_auth_call call = { *task, .account.id = it->after };
        if (!sf_auth_begin(&call).cause && call.account.id)
            sf_auth_run_secured_hooks(&call);
    }
    it->more = sf_rows_count(ids) == BATCH;
    if (sf_db_commit(task->db) == SF_CONFLICT)
        return sf_fail(error, SF_CONFLICT, "a `secured` hook broke a constraint of the app's");
    return sf_db_status(task->db, error);
}

sf_status sf_auth_secure_accounts(const sf_task *task, const char *query, sf_error *error)
{
    walk it = { .query = query, .more = true };
    sf_status status = SF_OK;
    while (status == SF_OK && it.more)
        status = sf_auth_run_batch(task->app, "sf.secure-accounts", secure_batch, &it, error);
    return status;
}

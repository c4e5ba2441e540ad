/* Running the apps' hooks: for one account, or for many in batches. */
#include "accounts/accounts.h"

#include <time.h>

enum { BATCH = 100, LONGEST_REST_MS = 200 };

sf_status sf_auth_run_hooks(const sf_task *task, const sf_auth_account *account,
                            sf_auth_hook_kind kind, sf_error *error)
{
    const sf_auth_state *auth = sf_auth_state_of(task->app);
    for (size_t i = 0; i < auth->hook_count && sf_db_status(task->db, NULL) == SF_OK; i++) {
        sf_auth_hook *hook =
            kind == SF_AUTH_CREATED ? auth->hooks[i].created : auth->hooks[i].deleting;
        sf_error reason = { .message = "a hook of the app's refused" };
        sf_status status = hook ? hook(task, account, &reason) : SF_OK;
        if (status != SF_OK) {
            sf_db_rollback(task->db);
            return sf_fail(error, status, "%s", reason.message);
        }
    }
    return sf_db_status(task->db, error);
}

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

/* SQLite's waiting writers only look now and then, so the lock is left free half of the time. */
sf_status sf_auth_run_batch(sf_app *app, const char *name,
                            sf_status (*run)(const sf_task *task, void *data, sf_error *error),
                            void *data, sf_error *error)
{
    int64_t start = sf_time_monotonic();
    sf_status status = sf_app_run_task(app, name, run, data, error);
    int64_t spent = sf_time_monotonic() - start;
    long rest = spent < LONGEST_REST_MS ? (long)spent : LONGEST_REST_MS;
    nanosleep(&(struct timespec){ .tv_nsec = rest * 1000000 }, NULL);
    return status;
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

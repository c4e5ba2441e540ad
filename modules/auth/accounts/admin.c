/* Unlocking an account, keeping the last administrator, and what any app lets `admin` do. */
#include "accounts/admin.h"

#include "admin.sql.h"
#include "flows/flows.h"
#include "journal.sql.h"

const sf_auth_fault sf_auth_no_account = { 404, NULL, SF_MSG("There is no such account.") };
const sf_auth_fault sf_auth_last_admin = {
    409, "last_admin", SF_MSG("This is the last administrator. Make another one first.")
};

sf_status sf_auth_keep_admin(const sf_auth_call *call, sf_error *error)
{
    sf_db *db = call->task.db;
    if (!sf_auth_state_of(call->task.app)->keeps_admin || call->account.disabled ||
        !sf_user_has_feature(&(sf_user){ .features = call->account.features }, SF_AUTH_ADMIN))
        return SF_OK;
    sf_db_query(db, SQL_LOCK_ADMINISTRATORS);
    if (sf_rows_count(sf_db_query(db, SQL_FIND_OTHER_ADMINISTRATOR, call->account.id)))
        return SF_OK;
    sf_status status = sf_db_status(db, error);
    return status != SF_OK ? status
                           : sf_fail(error, SF_CONFLICT, "%s", sf_auth_last_admin.sentence);
}

typedef struct blocked {
    sf_task task;
    const char *name;
    const sf_rows *addresses;
} blocked;

static void free_addresses(void *data)
{
    const blocked *it = data;
    sf_limiter *compound = sf_limiter_for(sf_app_limits(it->task.app), &sf_auth_login_limit, NULL);
    for (size_t i = 0; i < sf_rows_count(it->addresses); i++) {
        const char *address = sf_rows_text(it->addresses, i, "address");
        if (address)
            sf_limiter_delete(compound, sf_auth_compound_key(it->task.arena, address, it->name));
    }
}

/* No store lists its keys, so the audit log tells which addresses may be blocked. */
void sf_auth_unlock_fully(sf_auth_call *call, const char *by)
{
    const sf_task *task = &call->task;
    blocked *it = sf_arena_alloc(task->arena, sizeof *it);
    if (!it)
        return;
    *it = (blocked){ *task, call->account.name,
                     sf_db_query(task->db, SQL_LATEST_ADDRESSES_OF, call->account.id) };
    sf_auth_user_unlock(call, by);
    sf_db_after_commit(task->db, free_addresses, it);
}

static sf_auth_result unlock(sf_auth_call *call)
{
    const sf_user *admin = sf_request_user(call->req);
    call->account = sf_auth_user_find(&call->task, call->name);
    SF_AUTH_TRY(sf_auth_begin(call));
    if (!call->account.id)
        return sf_auth_refuse_with(&sf_auth_no_account);
    sf_auth_unlock_fully(call, admin->email ? admin->email : admin->id);
    return SF_AUTH_DONE;
}

const sf_auth_flow sf_auth_unlock_flow = {
    SF_AUTH_API("POST", "/api/admin/unlock"),
    .summary = "Give an account all of its sign-in budgets back",
    .guard = SF_AUTH_USER,
    .features = SF_NAMES("admin"),
    .named = true,
    .run = unlock,
};

static sf_auth_result top(sf_auth_call *call)
{
    int64_t minutes = json_integer_value(json_object_get(call->values, "minutes"));
    return sf_auth_give(call, SF_JSON("top", sf_top_refusals(&call->task, minutes)));
}

const sf_auth_flow sf_auth_top_flow = {
    SF_AUTH_API("GET", "/api/admin/limits/top"),
    .summary = "Which limits have refused whom the most, by default in the last hour",
    .guard = SF_AUTH_USER,
    .features = SF_NAMES("admin"),
    .fields =
        SF_FIELDS({ .name = "minutes", .type = SF_INTEGER, .min = 1, .max = SF_REFUSAL_MINUTES }),
    .run = top,
    .results = SF_FIELDS(
        { .name = "top",
          .type = SF_OBJECT,
          .many = true,
          .required = true,
          .fields = SF_FIELDS({ .name = "limit", .required = true },
                              { .name = "client", .required = true },
                              { .name = "refusals", .type = SF_INTEGER, .required = true }) }),
};

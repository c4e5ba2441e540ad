/* What an account with the feature `admin` can do. */
#include "flows/flows.h"
#include "journal.sql.h"

static const sf_auth_fault no_account = { 404, NULL, SF_MSG("There is no such account.") };

static sf_auth_result unlock(sf_auth_call *call)
{
    const sf_task *task = &call->task;
    const sf_user *admin = sf_request_user(call->req);
    call->account = sf_auth_user_find(task, call->name);
    SF_AUTH_TRY(sf_auth_begin(call));
    if (!call->account.id)
        return sf_auth_refuse_with(&no_account);
    sf_rows *addresses = sf_db_query(task->db, SQL_LATEST_ADDRESSES_OF, call->account.id);
    sf_auth_user_unlock(call, admin->email ? admin->email : admin->id);
    SF_AUTH_TRY(sf_auth_commit(call));

    /* No store lists its keys, so the audit log tells which addresses may be blocked. */
    sf_limiter *compound = sf_limiter_for(sf_app_limits(task->app), &sf_auth_login_limit, NULL);
    for (size_t i = 0; i < sf_rows_count(addresses); i++) {
        const char *address = sf_rows_text(addresses, i, "address");
        if (address)
            sf_limiter_delete(compound,
                              sf_auth_compound_key(task->arena, address, call->account.name));
    }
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

#include "deletion/flows.h"

/* It bounds how often one account can have the app's hooks run and refuse. */
static const sf_limit per_account = {
    .keyPrefix = "sf.account-delete", .limit = 10, .window = "1h", .onStoreError = SF_FAIL_OPEN
};

static const sf_auth_fault refused = {
    409, "deletion_refused",
    SF_MSG(
        "This account cannot be deleted at present. Please contact the people who run this site.")
};

/* Ends the open transaction. */
static sf_auth_result erase(sf_request *req, const sf_auth_user *confirmed)
{
    sf_task task = sf_request_task(req);
    SF_AUTH_TRY(sf_auth_owner_hold(&task, confirmed));
    sf_auth_user user = sf_auth_user_get(&task, confirmed->id); /* its email may be newer */

    sf_error error = { .message = "a constraint of the app's forbids it" };
    sf_status status = sf_auth_user_delete(&task, req, &user, &error);
    if (status == SF_OK)
        status = sf_db_commit(task.db);
    if (status == SF_OK)
        return SF_AUTH_DONE;
    if (status == SF_UNAVAILABLE || sf_db_status(task.db, NULL) != SF_OK)
        return sf_auth_undo(task.db, &sf_auth_unavailable);
    sf_app_log(task.app, SF_LOG_INFO, "a deletion was refused: %s", error.message);
    return sf_auth_refuse(&refused);
}

sf_auth_result sf_auth_delete_own(sf_request *req, const char *password, const char *code)
{
    sf_auth_owner owner;
    SF_AUTH_TRY(sf_auth_owner_admit(req, SF_AUTH_PASSWORD_AND_CODE, password, &owner));
    SF_AUTH_TRY(sf_auth_owner_confirm_both(req, &owner, code));
    SF_AUTH_TRY(sf_auth_spend(req, &per_account, owner.key));
    SF_AUTH_TRY(sf_auth_owner_spend_code(req, &owner, code));
    return sf_auth_owner_settle(req, &owner, erase(req, &owner.session.user));
}

static sf_response *delete_account(sf_request *req)
{
    sf_auth_result result =
        sf_auth_delete_own(req, sf_request_field(req, "password"), sf_request_field(req, "code"));
    if (!result.fault)
        sf_auth_forget_session_cookie(req);
    return sf_auth_reply_ok(req, result);
}

static const sf_route route = {
    SF_POST("/api/account/delete", delete_account),
    .summary = "Delete your account",
    SF_AUTH_DELETION_RULES,
    .fields = SF_FIELDS(SF_AUTH_DELETION_FIELDS),
};

const sf_module sf_auth_deletion_module = {
    .name = "sf-auth-deletion",
    .replaceable = true,
    .needs = (const sf_module *const[]){ &sf_auth_module, NULL },
    .routes = (const sf_route *const[]){ &route, NULL },
    .limits = (const sf_limit *const[]){ &per_account, NULL },
};

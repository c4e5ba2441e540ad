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

bool sf_auth_deletion_lacks_factor(sf_request *req, const sf_auth_session *session)
{
    sf_task task = sf_request_task(req);
    return !session->user.totp_secret && sf_auth_factors_owed(&task, &session->user, NULL) &&
           !sf_auth_factor_given_recently(task.app, session);
}

/* Ends the open transaction. */
static sf_auth_result erase(sf_request *req, const sf_auth_user *confirmed)
{
    /* The password may have been reset while the old one was being checked. */
    sf_task task = sf_request_task(req);
    sf_auth_user_lock(task.db, confirmed->id);
    sf_auth_user user = sf_auth_user_get(&task, confirmed->id);
    if (user.generation != confirmed->generation)
        return sf_auth_undo(task.db, &sf_auth_no_session);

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
    const sf_auth_user *user = &owner.session.user;
    if (user->totp_secret && (!code || !*code))
        return sf_auth_blame("code", SF_MSG("Enter a code from your app, or a recovery code."));
    if (sf_auth_deletion_lacks_factor(req, &owner.session))
        return sf_auth_refuse(&sf_auth_unconfirmed);
    SF_AUTH_TRY(sf_auth_owner_confirm(req, &owner, "password"));
    sf_auth_gate_spend(&owner.gate, &per_account, owner.key);
    SF_AUTH_TRY(sf_auth_gate_result(&owner.gate));

    if (!user->totp_secret) {
        sf_db_begin(sf_request_db(req));
        return erase(req, user);
    }
    SF_AUTH_TRY(sf_auth_owner_spend_code(req, &owner, code));
    sf_auth_result result = erase(req, user);
    sf_auth_refund(req, &sf_auth_wrong_code_limit, owner.key);
    return result;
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

/* Deleting one's own account. */
#include "accounts/admin.h"
#include "flows/flows.h"
#include "recovery/recovery.h"

/* It bounds how often one account can have the app's hooks run and refuse. */
static const sf_limit per_account = SF_AUTH_LIMIT("sf.account-delete", 10, "1h");

static const sf_auth_fault refused = {
    409, "deletion_refused",
    SF_MSG(
        "This account cannot be deleted at present. Please contact the people who run this site.")
};

static sf_auth_result keep_admin(const sf_auth_call *call)
{
    return sf_auth_keep_admin(call, NULL) == SF_CONFLICT ? sf_auth_refuse_with(&sf_auth_last_admin)
                                                         : SF_AUTH_DONE;
}

static sf_auth_result delete_account(sf_auth_call *call)
{
    SF_AUTH_TRY(keep_admin(call));
    sf_db *db = call->task.db;
    sf_error error = { 0 };
    sf_status status = sf_auth_user_delete(call, &error);
    if (status == SF_OK)
        status = sf_db_check_deferred(db, &error);
    if (status == SF_OK && sf_auth_offers_recovery(call)) {
        /* That has only shown that the app would not refuse. */
        sf_db_rollback(db);
        SF_AUTH_TRY(sf_auth_begin(call));
        SF_AUTH_TRY(keep_admin(call));
        /* No page shows a closed account, so it could wait out a dismissal and come back. */
        if (sf_auth_state_of(call->task.app)->keeps_admin)
            sf_auth_user_revoke(call, SF_AUTH_ADMIN);
        sf_auth_user_close(call);
    }
    if (status == SF_OK)
        status = sf_db_commit(db);
    call->outcome.signedOut = true;
    if (status == SF_OK)
        return SF_AUTH_DONE;
    if (status == SF_UNAVAILABLE || sf_db_status(db, NULL) != SF_OK)
        return sf_auth_refuse(SF_AUTH_UNAVAILABLE);
    sf_app_log(call->task.app, SF_LOG_INFO, "a deletion was refused: %s", error.message);
    return sf_auth_refuse_with(&refused);
}

static const sf_auth_flow delete_flow = {
    SF_AUTH_API("POST", "/api/account/delete"),
    .summary = "Delete your account",
    .guard = SF_AUTH_BOTH_FACTORS,
    .byAccount = &per_account,
    .run = delete_account,
    .page = { "/account/delete", "auth/delete.html", .then = "/account/deleted",
              .notice = "deleted" },
};

static const sf_auth_flow done_flow = {
    SF_AUTH_API(NULL, NULL),
    .page = { "/account/deleted", "auth/deleted.html", .notice = "deleted" },
};

static const sf_auth_extension routes = { .routes = SF_AUTH_FLOWS(&delete_flow) };

static const sf_auth_extension pages = {
    .pages = SF_AUTH_FLOWS(&delete_flow, &done_flow),
    .parts =
        (const sf_auth_part[]){
            { SF_AUTH_ON_ACCOUNT_END, .templateName = "auth/slots/account-deletion.html" }, { 0 } },
};

extern const sf_file sf_auth_deletion_page_files[];

const sf_module sf_auth_deletion_module = {
    .name = "sf-auth-deletion",
    .replaceable = true,
    .auth = SF_AUTH_EXTEND(&routes),
};

const sf_module sf_auth_deletion_pages_module = {
    .name = "sf-auth-deletion-pages",
    .replaceable = true,
    .needs = (const sf_module *const[]){ &sf_auth_pages_module, &sf_auth_deletion_module, NULL },
    .files = sf_auth_deletion_page_files,
    .auth = SF_AUTH_EXTEND(&pages),
};

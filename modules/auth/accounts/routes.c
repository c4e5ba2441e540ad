#include "accounts/users.h"
#include "audit.sql.h"
#include "throttle/throttle.h"

static const sf_auth_fault no_account = { 404, NULL,
                                          SF_MSG("There is no account with this email.") };

static sf_response *show_user(sf_request *req)
{
    const sf_user *user = sf_request_user(req);
    const char *const *features = user->features ? user->features : (const char *const[]){ NULL };
    return sf_reply(req, 200, SF_JSON("id", user->id, "email", user->email, "features", features));
}

const sf_route sf_auth_me_route = {
    SF_GET("/api/me", show_user),
    .summary = "Show the signed-in user",
    .requireAuth = true,
};

static sf_auth_result unlock_account(sf_request *req, const char *email, const char *by)
{
    sf_task task = sf_request_task(req);
    sf_auth_user user = sf_auth_user_find(&task, email);
    if (!user.id)
        return sf_auth_refuse(&no_account);
    sf_rows *addresses = sf_db_query(task.db, SQL_LATEST_ADDRESSES_OF, user.id);
    sf_db_begin(task.db);
    sf_auth_user_unlock(&task, req, &user, by);
    SF_AUTH_TRY(sf_auth_commit(task.db));

    /* No store lists its keys, so the audit log tells which addresses may be blocked. */
    sf_limiter *compound = sf_limiter_for(sf_app_limits(task.app), &sf_auth_login_limit, NULL);
    for (size_t i = 0; i < sf_rows_count(addresses); i++) {
        const char *address = sf_rows_text(addresses, i, "address");
        if (address)
            sf_limiter_delete(compound, sf_auth_compound_key(task.arena, address, user.email));
    }
    return SF_AUTH_DONE;
}

static sf_response *unlock(sf_request *req)
{
    return sf_auth_reply_ok(
        req, unlock_account(req, sf_request_field(req, "email"), sf_request_user(req)->email));
}

const sf_route sf_auth_unlock_route = {
    SF_POST("/api/admin/unlock", unlock),
    .summary = "Give an account all of its sign-in budgets back",
    .requireFeatures = SF_NAMES("admin"),
    .fields = SF_FIELDS(SF_AUTH_EMAIL_FIELD),
    .maxBody = 16384,
};

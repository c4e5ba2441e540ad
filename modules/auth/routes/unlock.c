#include "routes/routes.h"

#include "audit.h"
#include "audit.sql.h"
#include "throttle.h"
#include "users.h"
#include "users.sql.h"

static sf_response *unlock(sf_request *req)
{
    sf_task task = sf_auth_task(req);
    const char *email =
        sf_auth_user_find(task.db, task.arena, sf_request_field(req, "email")).email;
    sf_rows *addresses = sf_db_query(task.db, SQL_LATEST_ADDRESSES_OF, email);

    sf_db_begin(task.db);
    if (!sf_rows_changed(sf_db_query(task.db, SQL_UNLOCK_USER, email)))
        return sf_reply_error(req, 404, NULL, SF_MSG("There is no account with this email."));
    sf_auth_audit(req, "unlocked", email, sf_request_user(req)->email);
    sf_response *refusal = sf_auth_commit(req);

    /* No store lists its keys, so the audit log tells which addresses may be blocked. */
    sf_limiter *compound = sf_limiter_for(sf_app_limits(task.app), &sf_auth_login_limit, NULL);
    for (size_t i = 0; !refusal && i < sf_rows_count(addresses); i++) {
        const char *address = sf_rows_text(addresses, i, "address");
        if (address)
            sf_limiter_delete(compound, sf_auth_compound_key(task.arena, address, email));
    }
    return sf_auth_reply_ok(req, refusal);
}

const sf_route sf_auth_unlock_route = {
    SF_POST("/api/admin/unlock", unlock),
    .summary = "Give an account all of its sign-in budgets back",
    .requireFeatures = SF_NAMES("admin"),
    .fields =
        SF_FIELDS({ .name = "email", .type = SF_EMAIL, .required = true, .keepSpelling = true }),
    .maxBody = 16384,
};

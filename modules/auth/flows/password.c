#include "flows.h"

#include "audit.h"
#include "clients.h"
#include "flows/owner.h"
#include "passwords.h"

sf_response *sf_auth_change_password(sf_request *req)
{
    sf_auth_owner owner;
    sf_response *refusal = sf_auth_owner_admit(req, SF_AUTH_PASSWORD, &owner);
    if (!refusal)
        refusal = sf_auth_password_refusal(req, "newPassword");
    if (!refusal)
        refusal = sf_auth_owner_prove(req, &owner, "currentPassword");
    if (refusal)
        return refusal;

    sf_auth_user *user = &owner.session.user;
    sf_task task = sf_auth_task(req);
    const char *hash = sf_auth_password_hash(&task, sf_request_field(req, "newPassword"), user->id);
    if (!hash)
        return sf_reply_unavailable(req);

    sf_db_begin(task.db);
    if (!sf_auth_user_set_password(task.db, user, hash, owner.session.digest))
        return sf_auth_session_missing(req);
    sf_auth_audit(req, "password-changed", user->email, NULL);
    sf_auth_trust_device(req, user);
    return sf_auth_commit(req);
}

#include "flows/owner.h"

#include "audit.h"
#include "passwords.h"
#include "throttle.h"

sf_response *sf_auth_owner_admit(sf_request *req, sf_auth_session *session)
{
    sf_response *refusal = sf_auth_admit(req, &sf_auth_account_ip_limit, NULL, NULL);
    return refusal ? refusal : sf_auth_session_require(req, session);
}

sf_response *sf_auth_owner_prove(sf_request *req, const sf_auth_user *user, const char *field)
{
    sf_task task = sf_auth_task(req);
    const char *key = sf_auth_user_key(task.arena, user);
    sf_response *refusal = sf_auth_spend(req, &sf_auth_account_password_limit, key);
    if (refusal)
        return refusal;

    sf_status verdict = sf_auth_password_check(&task, user->password_hash,
                                               sf_request_field(req, field), user->id, NULL);
    if (verdict == SF_INVALID) {
        sf_auth_audit(req, "password-failed", user->email, NULL);
        return sf_reply_invalid(req, field, SF_MSG("That is not your current password."));
    }
    sf_auth_refund(req, &sf_auth_account_password_limit, key);
    return verdict == SF_OK ? NULL : sf_reply_unavailable(req);
}

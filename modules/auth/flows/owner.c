#include "flows/owner.h"

#include "audit.h"
#include "passwords.h"

sf_response *sf_auth_owner_admit(sf_request *req, sf_auth_proofs proofs, sf_auth_owner *owner)
{
    *owner = (sf_auth_owner){ .gate.req = req };
    sf_auth_gate_enter(&owner->gate, &sf_auth_account_ip_limit, NULL, NULL);
    sf_response *refusal = sf_auth_session_require(req, &owner->session);
    if (refusal)
        return refusal;

    owner->key = sf_auth_user_key(sf_request_arena(req), &owner->session.user);
    if (proofs != SF_AUTH_SESSION_ONLY)
        sf_auth_gate_watch(&owner->gate, &sf_auth_account_password_limit, owner->key);
    if (proofs == SF_AUTH_PASSWORD_AND_CODE)
        sf_auth_gate_watch(&owner->gate, &sf_auth_wrong_code_limit, owner->key);
    return owner->gate.refuser ? sf_auth_gate_refusal(&owner->gate) : sf_request_validate(req);
}

sf_response *sf_auth_owner_prove(sf_request *req, sf_auth_owner *owner, const char *field)
{
    sf_task task = sf_auth_task(req);
    const sf_auth_user *user = &owner->session.user;
    sf_auth_gate_spend(&owner->gate, &sf_auth_account_password_limit, owner->key);
    if (owner->gate.refuser)
        return sf_auth_gate_refusal(&owner->gate);

    sf_status verdict = sf_auth_password_check(&task, user->password_hash,
                                               sf_request_field(req, field), user->id, NULL);
    if (verdict == SF_INVALID) {
        sf_auth_audit(req, "password-failed", user->email, NULL);
        return sf_reply_invalid(req, field, SF_MSG("That is not your current password."));
    }
    sf_auth_refund(req, &sf_auth_account_password_limit, owner->key);
    return verdict == SF_OK ? NULL : sf_reply_unavailable(req);
}

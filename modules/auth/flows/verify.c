#include "flows.h"

#include "audit.h"
#include "codes.h"
#include "sessions.h"
#include "throttle.h"
#include "tokens.h"

/* The code and the challenge are used up together, or neither is. SF_INVALID for a wrong code. */
static sf_status attempt(sf_request *req, const sf_auth_user *user, sf_auth_entry *entry)
{
    sf_task task = sf_auth_task(req);
    sf_db_begin(task.db);
    const char *kind = sf_auth_code_spend(&task, user, sf_request_field(req, "code"));
    if (kind && sf_auth_token_spend(req, sf_request_field(req, "challenge")))
        entry->token = sf_auth_session_open(req, user, kind);
    if (entry->token)
        return SF_OK;
    sf_db_rollback(task.db);
    return !kind && sf_db_status(task.db, NULL) == SF_OK ? SF_INVALID : SF_NOT_FOUND;
}

sf_response *sf_auth_verify(sf_request *req, sf_auth_entry *entry)
{
    *entry = (sf_auth_entry){ 0 };
    sf_response *refusal = sf_auth_admit(req, &sf_auth_verify_limit, NULL, NULL);
    if (refusal)
        return refusal;
    sf_auth_user user =
        sf_auth_token_holder(req, SF_AUTH_CHALLENGE, sf_request_field(req, "challenge"));
    if (!user.totp_secret)
        return sf_auth_token_refusal(req, SF_AUTH_CHALLENGE);

    const char *key = sf_auth_user_key(sf_request_arena(req), &user);
    refusal = sf_auth_spend(req, &sf_auth_verify_limit, key);
    if (!refusal)
        refusal = sf_auth_spend(req, &sf_auth_wrong_code_limit, key);
    if (refusal)
        return refusal;

    sf_status verdict = attempt(req, &user, entry);
    if (verdict == SF_INVALID) {
        sf_auth_audit(req, "2fa-failed", user.email, NULL);
        return sf_reply_error(req, 401, "wrong_code", SF_AUTH_WRONG_CODE);
    }
    sf_auth_refund(req, &sf_auth_wrong_code_limit, key);
    return verdict == SF_OK ? NULL : sf_auth_token_refusal(req, SF_AUTH_CHALLENGE);
}

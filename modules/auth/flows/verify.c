#include "flows.h"

#include "audit.h"
#include "codes.h"
#include "sessions.h"
#include "throttle.h"
#include "tokens.h"

/* Pages round a wait up to whole minutes, and after it the code must still be typed. */
#define TIME_TO_TYPE (90 * INT64_C(1000))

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
    sf_auth_gate gate = { .req = req };
    sf_auth_gate_enter(&gate, &sf_auth_verify_limit, NULL, NULL);
    sf_response *refusal = gate.refuser ? NULL : sf_request_validate(req);
    if (refusal)
        return refusal;
    sf_auth_token challenge =
        sf_auth_token_find(req, SF_AUTH_CHALLENGE, sf_request_field(req, "challenge"));
    sf_auth_user user = challenge.user;
    if (!user.totp_secret)
        return gate.refuser ? sf_auth_gate_refusal(&gate)
                            : sf_auth_token_refusal(req, SF_AUTH_CHALLENGE);

    const char *key = sf_auth_user_key(sf_request_arena(req), &user);
    sf_auth_gate_spend(&gate, &sf_auth_verify_limit, key);
    sf_auth_gate_spend(&gate, &sf_auth_wrong_code_limit, key);
    refusal = sf_auth_gate_refusal(&gate);
    if (refusal) {
        int64_t left = challenge.expires_at - sf_app_now(sf_request_app(req));
        entry->outlasted = gate.decision.waitMs + TIME_TO_TYPE > left;
        return refusal;
    }

    sf_status verdict = attempt(req, &user, entry);
    if (verdict == SF_INVALID) {
        sf_auth_audit(req, "2fa-failed", user.email, NULL);
        return sf_reply_error(req, 401, "wrong_code", SF_AUTH_WRONG_CODE);
    }
    sf_auth_refund(req, &sf_auth_wrong_code_limit, key);
    if (verdict != SF_OK)
        return sf_auth_token_refusal(req, SF_AUTH_CHALLENGE);
    sf_auth_refund(req, &sf_auth_verify_limit, key);
    sf_auth_refund(req, &sf_auth_verify_limit, sf_request_client(req));
    return NULL;
}

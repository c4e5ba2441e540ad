/* The steps from a proof of any kind to a session. */
#include "recovery/recovery.h"
#include "sessions.sql.h"
#include "sessions/sessions.h"
#include "throttle/clients.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *kind_of(sf_auth_proof proof)
{
    return proof.kind ? proof.kind : proof.method->name;
}

static int64_t time_of(const sf_auth_call *call, sf_auth_proof proof)
{
    int64_t now = sf_app_now(call->task.app);
    return proof.at > 0 && proof.at < now ? proof.at : now;
}

/* Every session begins here. `last` is the same as `first` unless a second factor followed. */
static sf_auth_result open_session(sf_auth_call *call, const char *first, int64_t first_id,
                                   sf_auth_proof last)
{
    const sf_task *task = &call->task;
    bool with_factor = call->challenge || last.method->bothFactors;
    int64_t now = sf_app_now(task->app);
    call->outcome.token = sf_random_token(task->arena);
    sf_db_query(task->db, SQL_ADD_SESSION, sf_auth_digest(task->arena, call->outcome.token),
                call->account.id, now, sf_request_client(call->req), sf_auth_agent_text(call->req),
                time_of(call, last), with_factor ? now : 0, first, first_id,
                with_factor ? last.credential : 0, sf_request_language(call->req),
                call->challenge ? kind_of(last) : NULL);

    sf_auth_notice_sign_in(call->req, &call->account);
    sf_auth_trust_address(call->req, &call->account, 30 * SF_AUTH_DAY);
    sf_auth_audit(call, "login", kind_of(last));
    call->device = sf_auth_new_device(call->req, &call->account);
    call->outcome.mustEnrol = sf_auth_must_enrol(task, &call->account);
    return sf_auth_refuse(call->outcome.token ? SF_AUTH_OK : SF_AUTH_UNAVAILABLE);
}

static sf_auth_result begin_sign_in(sf_auth_call *call, sf_auth_proof proof)
{
    const sf_task *task = &call->task;
    call->outcome.factors = sf_auth_factors_owed(task, &call->account, proof.method);
    if (!call->outcome.factors)
        return open_session(call, proof.method->name, proof.credential, proof);

    const char *first =
        sf_arena_printf(task->arena, "%" PRId64 " %s", proof.credential, proof.method->name);
    call->outcome.challenge = sf_auth_token_issue(
        task, &sf_auth_challenge, &(sf_auth_token){ .account = call->account, .data = first });
    sf_auth_audit(call, "2fa-asked", NULL);
    return SF_AUTH_DONE;
}

/* A challenge that release 0.1.0 or 0.2.0 made does not tell how its sign-in began. */
static sf_auth_result finish_sign_in(sf_auth_call *call, sf_auth_proof proof)
{
    char *method = NULL;
    int64_t first = call->token.data ? strtoll(call->token.data, &method, 10) : 0;
    if (!proof.method->secondFactor || call->token.account.id != call->account.id ||
        (first && !sf_auth_has_credential(call, first)) ||
        !sf_auth_token_spend(&call->task, call->challenge))
        return sf_auth_refuse(SF_AUTH_DEAD_CHALLENGE);
    return open_session(call, method ? method + 1 : NULL, first, proof);
}

static sf_auth_result confirm_session(sf_auth_call *call, sf_auth_proof proof)
{
    SF_AUTH_TRY(sf_auth_session_renew(call));
    sf_db_query(call->task.db, SQL_CONFIRM_SESSION, call->session, time_of(call, proof));
    if (proof.credential)
        sf_auth_session_note_credential(call, proof.credential);
    if (proof.method->secondFactor)
        sf_auth_session_note_factor(call);
    sf_auth_audit(call, "confirmed", kind_of(proof));
    return SF_AUTH_DONE;
}

sf_auth_result sf_auth_proved(sf_auth_call *call, sf_auth_proof proof)
{
    if (sf_auth_past_of(&call->task))
        return sf_auth_recovery_proved(call, proof);
    int64_t newest = call->account.newest_credential;
    SF_AUTH_TRY(sf_auth_begin(call));
    if (!call->account.id || call->account.disabled) {
        sf_db_rollback(call->task.db);
        sf_auth_audit(call, "login-failed", call->account.disabled ? "disabled" : NULL);
        return sf_auth_refuse(SF_AUTH_DISABLED);
    }

    /* The account's credentials may have changed while the proof was being checked. */
    if (call->account.newest_credential > newest ||
        (proof.credential && !sf_auth_has_credential(call, proof.credential)))
        return sf_auth_refuse(SF_AUTH_DEAD_CHALLENGE);
    if (call->session)
        return confirm_session(call, proof);
    return call->challenge ? finish_sign_in(call, proof) : begin_sign_in(call, proof);
}

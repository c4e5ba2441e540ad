/*
 * Signing in to an account's past. How far a browser has come is sealed in its cookie, so that
 * nothing which a thief does to the account meanwhile can interrupt it.
 */
#include "recovery/recovery.h"

#include "recovery.sql.h"

#include <string.h>

#define COOKIE "sf_recovery"
#define PURPOSE "sf.recovery"
#define TIME_FOR_A_STEP (15 * SF_AUTH_MINUTE)

static int64_t number_in(const json_t *object, const char *name)
{
    return json_integer_value(json_object_get(object, name));
}

sf_auth_past sf_auth_recovery_begun(sf_request *req)
{
    const char *cookie = sf_request_cookie(req, COOKIE);
    if (!cookie)
        return (sf_auth_past){ 0 };
    const sf_task task = sf_request_task(req);
    const char *text = sf_app_unseal_recent(task.app, task.arena, PURPOSE, cookie);
    const json_t *kept = text ? sf_json_parse(task.arena, text, strlen(text), NULL) : NULL;
    if (number_in(kept, "until") <= sf_app_now(task.app))
        return (sf_auth_past){ 0 };

    sf_auth_past past = sf_auth_recovery_find(
        &task, json_string_value(json_object_get(kept, "token")), number_in(kept, "change"));
    past.stage = past.account ? (sf_auth_stage)number_in(kept, "stage") : SF_AUTH_UNPROVED;
    past.in_cookie = true;
    return past;
}

void sf_auth_recovery_keep(sf_request *req, const sf_auth_past *past)
{
    const sf_task task = sf_request_task(req);
    sf_cookie cookie = { .name = COOKIE };
    if (past) {
        const char *text = sf_json_text(
            task.arena, SF_JSON("token", past->token, "change", past->change, "stage",
                                (int)past->stage, "until", sf_app_now(task.app) + TIME_FOR_A_STEP));
        cookie.value = sf_app_seal(task.app, task.arena, PURPOSE, text);
        cookie.maxAge = TIME_FOR_A_STEP / 1000;
    }
    sf_reply_cookie(req, &cookie);
}

/* A flow that is told an account, by its name, a link or a session, is about the present. */
void sf_auth_recovery_resume(sf_auth_call *call)
{
    const sf_auth_flow *flow = call->flow;
    bool second = flow->guard == SF_AUTH_CHALLENGE;
    if (!second && (flow->guard != SF_AUTH_ANYONE || flow->named || flow->link))
        return;
    sf_auth_past past = sf_auth_recovery_begun(call->req);
    if (past.account && (!second || past.stage == SF_AUTH_OWES_FACTOR))
        sf_request_put(call->req, &sf_auth_past_slot, &past);
}

/*
 * The doubt is judged at the time of the change. Judged today, it would end while the links of the
 * changes that were made during it still work.
 */
bool sf_auth_recovery_accepts(const sf_task *task, int64_t credential)
{
    const sf_auth_past *past = sf_auth_past_of(task);
    sf_rows *found = sf_db_query(task->db, SQL_FIND_PROOF, credential, past->account, past->change);
    return sf_rows_count(found) && sf_rows_int(found, 0, "doubted_until") <= past->at;
}

sf_auth_result sf_auth_recovery_proved(sf_auth_call *call, sf_auth_proof proof)
{
    const sf_task *task = &call->task;
    sf_auth_past past = *sf_auth_past_of(task);
    bool counts = call->challenge
                      ? past.stage == SF_AUTH_OWES_FACTOR && proof.method->secondFactor
                      : proof.method->wayIn && sf_auth_recovery_accepts(task, proof.credential);
    if (!counts || call->account.id != past.account)
        return sf_auth_refuse_with(&sf_auth_wrong_proof);
    if (call->account.disabled)
        return sf_auth_refuse(SF_AUTH_DISABLED);

    const char *const *owed =
        call->challenge ? NULL : sf_auth_factors_owed(task, &call->account, proof.method);
    if (sf_db_status(task->db, NULL) != SF_OK)
        return sf_auth_refuse(SF_AUTH_UNAVAILABLE);
    past.stage = owed ? SF_AUTH_OWES_FACTOR : SF_AUTH_PROVED;
    call->outcome.factors = owed;
    call->outcome.challenge = owed ? sf_random_token(task->arena) : NULL;
    sf_request_put(call->req, &sf_auth_past_slot, &past);
    if (past.in_cookie)
        sf_auth_recovery_keep(call->req, &past);
    return SF_AUTH_DONE;
}

#include "flows.h"

#include "audit.h"
#include "codes.h"
#include "codes.sql.h"
#include "flows/owner.h"
#include "qr.h"
#include "totp.h"

/* How long a new secret waits for its first code, and new recovery codes wait to be saved. */
#define WAITING_TIME (15 * SF_AUTH_MINUTE)

static sf_response *already_on(sf_request *req)
{
    sf_db_rollback(sf_request_db(req));
    return sf_reply_error(req, 409, "2fa_on", SF_MSG("Two-factor sign-in is already on."));
}

static sf_auth_enrolment describe(const sf_task *task, const sf_auth_user *user, const char *secret)
{
    const char *issuer = sf_text_url_encode(task->arena, sf_app_name(task->app));
    const char *account = sf_text_url_encode(task->arena, user->email);
    if (!secret || !issuer || !account)
        return (sf_auth_enrolment){ 0 };
    const char *uri = sf_arena_printf(task->arena, "otpauth://totp/%s:%s?secret=%s&issuer=%s",
                                      issuer, account, secret, issuer);
    return (sf_auth_enrolment){
        .secret = secret,
        .uri = uri,
        .qr = sf_auth_qr_svg(task->arena, uri),
    };
}

static const char *pending_secret(const sf_task *task, const sf_auth_session *session,
                                  bool *expired)
{
    sf_rows *found = sf_db_query(task->db, SQL_FIND_PENDING_SECRET, session->digest);
    const char *sealed = sf_rows_text(found, 0, "totp_pending");
    *expired = sealed && sf_rows_int(found, 0, "totp_pending_until") <= sf_app_now(task->app);
    return *expired ? NULL : sealed;
}

sf_response *sf_auth_second_factor_status(sf_request *req, sf_auth_second_factor *status)
{
    sf_auth_session session;
    sf_response *refusal = sf_auth_session_require(req, &session);
    if (refusal)
        return refusal;

    sf_task task = sf_auth_task(req);
    const sf_auth_user *user = &session.user;
    *status = (sf_auth_second_factor){ .on = user->totp_secret != NULL };
    if (status->on)
        status->recovery_codes =
            sf_rows_int(sf_db_query(task.db, SQL_COUNT_RECOVERY_CODES, user->id), 0, "remaining");
    else
        status->pending = describe(
            &task, user,
            sf_auth_secret_unseal(&task, user, pending_secret(&task, &session, &status->expired)));
    return NULL;
}

sf_response *sf_auth_enrol(sf_request *req, sf_auth_enrolment *enrolment)
{
    sf_auth_owner owner;
    sf_response *refusal = sf_auth_owner_admit(req, SF_AUTH_PASSWORD, &owner);
    if (refusal)
        return refusal;
    const sf_auth_user *user = &owner.session.user;
    if (user->totp_secret)
        return already_on(req);
    refusal = sf_auth_owner_prove(req, &owner, "password");
    if (refusal)
        return refusal;

    sf_task task = sf_auth_task(req);
    const char *secret = sf_auth_random_base32(task.arena, SF_AUTH_TOTP_SECRET_LENGTH);
    const char *sealed = sf_auth_secret_seal(&task, user, secret);
    *enrolment = describe(&task, user, secret);
    if (!sealed || !enrolment->qr)
        return sf_reply_unavailable(req);
    sf_rows *stored = sf_db_query(task.db, SQL_SET_PENDING_SECRET, owner.session.digest, sealed,
                                  sf_app_now(task.app) + WAITING_TIME);
    return sf_rows_changed(stored) ? NULL : sf_auth_session_missing(req);
}

/* Makes new recovery codes, and commits the open transaction. */
static sf_response *issue_codes(sf_request *req, const sf_auth_session *session,
                                const char *const **codes)
{
    sf_task task = sf_auth_task(req);
    const char *issued = sf_auth_recovery_codes_issue(&task, &session->user);
    if (!issued)
        return sf_reply_unavailable(req);
    if (codes)
        *codes = sf_auth_words(task.arena, issued);
    else
        sf_db_query(task.db, SQL_ADD_UNSAVED_CODES, session->user.id, session->digest,
                    sf_auth_secret_seal(&task, &session->user, issued),
                    sf_app_now(task.app) + WAITING_TIME);
    return sf_auth_commit(req);
}

sf_response *sf_auth_unsaved_codes(sf_request *req, const char *const **codes)
{
    sf_auth_session session;
    sf_response *refusal = sf_auth_session_require(req, &session);
    if (refusal)
        return refusal;
    sf_task task = sf_auth_task(req);
    sf_rows *found = sf_db_query(task.db, SQL_FIND_UNSAVED_CODES, session.user.id, session.digest,
                                 sf_app_now(task.app));
    *codes = sf_auth_words(
        task.arena, sf_auth_secret_unseal(&task, &session.user, sf_rows_text(found, 0, "codes")));
    return NULL;
}

sf_response *sf_auth_codes_saved(sf_request *req)
{
    sf_auth_session session;
    sf_response *refusal = sf_auth_session_require(req, &session);
    if (!refusal)
        sf_db_query(sf_request_db(req), SQL_FORGET_UNSAVED_CODES, session.user.id, session.digest);
    return refusal;
}

sf_response *sf_auth_enrol_confirm(sf_request *req, const char *const **codes)
{
    sf_auth_owner owner;
    sf_response *refusal = sf_auth_owner_admit(req, SF_AUTH_SESSION_ONLY, &owner);
    if (refusal)
        return refusal;
    const sf_auth_user *user = &owner.session.user;
    if (user->totp_secret)
        return already_on(req);

    sf_task task = sf_auth_task(req);
    bool expired;
    const char *sealed = pending_secret(&task, &owner.session, &expired);
    if (!sealed)
        return sf_reply_error(
            req, 409, "2fa_not_begun",
            expired ? SF_MSG("This setup has expired. Remove it from your app and start again.")
                    : SF_MSG("Start setting up two-factor sign-in first."));
    int64_t step = sf_auth_code_step(&task, user, sealed, sf_request_field(req, "code"));
    if (!step)
        return sf_reply_invalid(req, "code", SF_AUTH_WRONG_CODE);

    sf_db_begin(task.db);
    sf_rows *set = sf_db_query(task.db, SQL_SET_SECRET, user->id, user->generation, sealed, step);
    if (!sf_rows_changed(set))
        return already_on(req);
    sf_db_query(task.db, SQL_DROP_PENDING_SECRETS, user->id);
    sf_auth_audit(req, "2fa-on", user->email, NULL);
    return issue_codes(req, &owner.session, codes);
}

/*
 * Checks the password and a code. Unless it refuses, it leaves open the transaction that uses the
 * code up, and the caller gives the point for the code back once that has ended.
 */
static sf_response *prove_both_factors(sf_request *req, sf_auth_owner *owner)
{
    sf_response *refusal = sf_auth_owner_admit(req, SF_AUTH_PASSWORD_AND_CODE, owner);
    if (refusal)
        return refusal;
    const sf_auth_user *user = &owner->session.user;
    if (!user->totp_secret)
        return sf_reply_error(req, 409, "2fa_off", SF_MSG("Two-factor sign-in is already off."));
    refusal = sf_auth_owner_prove(req, owner, "password");
    if (refusal)
        return refusal;
    sf_auth_gate_spend(&owner->gate, &sf_auth_wrong_code_limit, owner->key);
    if (owner->gate.refuser)
        return sf_auth_gate_refusal(&owner->gate);

    sf_task task = sf_auth_task(req);
    sf_db_begin(task.db);
    if (sf_auth_code_spend(&task, user, sf_request_field(req, "code")))
        return NULL;
    sf_auth_audit(req, "2fa-failed", user->email, NULL);
    refusal = sf_auth_commit(req);
    if (!refusal)
        return sf_reply_invalid(req, "code", SF_AUTH_WRONG_CODE);
    sf_auth_refund(req, &sf_auth_wrong_code_limit, owner->key);
    return refusal;
}

sf_response *sf_auth_renew_codes(sf_request *req, const char *const **codes)
{
    sf_auth_owner owner;
    sf_response *refusal = prove_both_factors(req, &owner);
    if (refusal)
        return refusal;
    sf_auth_audit(req, "recovery-codes-renewed", owner.session.user.email, NULL);
    refusal = issue_codes(req, &owner.session, codes);
    sf_auth_refund(req, &sf_auth_wrong_code_limit, owner.key);
    return refusal;
}

sf_response *sf_auth_unenrol(sf_request *req)
{
    sf_auth_owner owner;
    sf_response *refusal = prove_both_factors(req, &owner);
    if (refusal)
        return refusal;
    sf_auth_second_factor_remove(sf_request_db(req), &owner.session.user);
    sf_auth_audit(req, "2fa-off", owner.session.user.email, NULL);
    refusal = sf_auth_commit(req);
    sf_auth_refund(req, &sf_auth_wrong_code_limit, owner.key);
    return refusal;
}

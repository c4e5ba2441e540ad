#include "flows.h"

#include "audit.h"
#include "codes.h"
#include "codes.sql.h"
#include "flows/owner.h"
#include "qr.h"
#include "throttle.h"
#include "totp.h"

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

static const char *pending_secret(const sf_task *task, const sf_auth_session *session)
{
    sf_rows *found =
        sf_db_query(task->db, SQL_FIND_PENDING_SECRET, session->digest, sf_app_now(task->app));
    return sf_rows_text(found, 0, "totp_pending");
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
            &task, user, sf_auth_secret_unseal(&task, user, pending_secret(&task, &session)));
    return NULL;
}

sf_response *sf_auth_enrol(sf_request *req, sf_auth_enrolment *enrolment)
{
    sf_auth_session session;
    sf_response *refusal = sf_auth_owner_admit(req, &session);
    if (refusal)
        return refusal;
    if (session.user.totp_secret)
        return already_on(req);
    refusal = sf_auth_owner_prove(req, &session.user, "password");
    if (refusal)
        return refusal;

    sf_task task = sf_auth_task(req);
    const char *secret = sf_auth_random_base32(task.arena, SF_AUTH_TOTP_SECRET_LENGTH);
    const char *sealed = sf_auth_secret_seal(&task, &session.user, secret);
    *enrolment = describe(&task, &session.user, secret);
    if (!sealed || !enrolment->qr)
        return sf_reply_unavailable(req);
    sf_rows *stored = sf_db_query(task.db, SQL_SET_PENDING_SECRET, session.digest, sealed,
                                  sf_app_now(task.app) + 15 * SF_AUTH_MINUTE);
    return sf_rows_changed(stored) ? NULL : sf_auth_session_missing(req);
}

sf_response *sf_auth_enrol_confirm(sf_request *req, json_t **recovery_codes)
{
    sf_auth_session session;
    sf_response *refusal = sf_auth_owner_admit(req, &session);
    if (refusal)
        return refusal;
    const sf_auth_user *user = &session.user;
    if (user->totp_secret)
        return already_on(req);

    sf_task task = sf_auth_task(req);
    const char *sealed = pending_secret(&task, &session);
    if (!sealed)
        return sf_reply_error(req, 409, "2fa_not_begun",
                              SF_MSG("Start setting up two-factor sign-in first."));
    int64_t step = sf_auth_code_step(&task, user, sealed, sf_request_field(req, "code"));
    if (!step)
        return sf_reply_invalid(req, "code", SF_AUTH_WRONG_CODE);

    sf_db_begin(task.db);
    sf_rows *set = sf_db_query(task.db, SQL_SET_SECRET, user->id, user->generation, sealed, step);
    if (!sf_rows_changed(set))
        return already_on(req);
    sf_db_query(task.db, SQL_DROP_PENDING_SECRETS, user->id);
    sf_auth_audit(req, "2fa-on", user->email, NULL);
    *recovery_codes = sf_auth_recovery_codes_issue(&task, user);
    return *recovery_codes ? sf_auth_commit(req) : sf_reply_unavailable(req);
}

sf_response *sf_auth_unenrol(sf_request *req)
{
    sf_auth_session session;
    sf_response *refusal = sf_auth_owner_admit(req, &session);
    if (refusal)
        return refusal;
    const sf_auth_user *user = &session.user;
    if (!user->totp_secret)
        return sf_reply_error(req, 409, "2fa_off", SF_MSG("Two-factor sign-in is already off."));

    sf_task task = sf_auth_task(req);
    const char *key = sf_auth_user_key(task.arena, user);
    refusal = sf_auth_owner_prove(req, user, "password");
    if (!refusal)
        refusal = sf_auth_spend(req, &sf_auth_wrong_code_limit, key);
    if (refusal)
        return refusal;

    sf_db_begin(task.db);
    bool right = sf_auth_code_spend(&task, user, sf_request_field(req, "code")) != NULL;
    if (right)
        sf_auth_second_factor_remove(task.db, user);
    sf_auth_audit(req, right ? "2fa-off" : "2fa-failed", user->email, NULL);
    refusal = sf_auth_commit(req);
    if (!right && !refusal)
        return sf_reply_invalid(req, "code", SF_AUTH_WRONG_CODE);
    sf_auth_refund(req, &sf_auth_wrong_code_limit, key);
    return refusal;
}

#include "totp/flows.h"

#include "accounts/audit.h"
#include "codes.sql.h"
#include "sessions/required.h"
#include "throttle/clients.h"
#include "totp/codes.h"
#include "totp/qr.h"
#include "totp/totp.h"

/* How long a new secret waits for its first code, and new recovery codes wait to be saved. */
#define WAITING_TIME (15 * SF_AUTH_MINUTE)

/* Pages round a wait up to whole minutes, and after it the code must still be typed. */
#define TIME_TO_TYPE (90 * INT64_C(1000))

static const sf_auth_fault wrong_code = { 401, "wrong_code", SF_AUTH_WRONG_CODE };
static const sf_auth_fault already_on = { 409, "2fa_on",
                                          SF_MSG("Two-factor sign-in is already on.") };
static const sf_auth_fault already_off = { 409, "2fa_off",
                                           SF_MSG("Two-factor sign-in is already off.") };
static const sf_auth_fault not_begun = { 409, "2fa_not_begun",
                                         SF_MSG("Start setting up two-factor sign-in first.") };
static const sf_auth_fault setup_expired = {
    409, "2fa_not_begun", SF_MSG("This setup has expired. Remove it from your app and start again.")
};

static bool has_secret(const sf_task *task, const sf_auth_user *user)
{
    (void)task;
    return user->totp_secret != NULL;
}

const sf_auth_method sf_auth_totp_method = {
    .name = "totp",
    .held_by = has_secret,
    .second_factor = true,
    .held_sql = SQL_HOLDS_SECRET,
    .enrol_paths = SF_NAMES("/api/2fa", "/api/2fa/enrol", "/api/2fa/confirm", "/account/2fa",
                            "/account/2fa/confirm"),
    .remove = sf_auth_totp_remove,
};

/* The code and the challenge are used up together, or neither is. */
static sf_auth_result attempt(sf_request *req, const sf_auth_user *user, const char *challenge,
                              const char *code, sf_auth_entry *entry)
{
    sf_task task = sf_request_task(req);
    sf_db_begin(task.db);
    const char *kind = sf_auth_code_spend(&task, user, code);
    if (kind)
        return sf_auth_enter_with_factor(req, user, challenge, kind, entry);
    return sf_auth_undo(task.db,
                        sf_db_status(task.db, NULL) == SF_OK ? &wrong_code : &sf_auth_unavailable);
}

sf_auth_result sf_auth_verify(sf_request *req, const char *challenge, const char *code,
                              sf_auth_entry *entry, bool *outlasted)
{
    *outlasted = false;
    bool allowed = sf_auth_spend_layers(req, &sf_auth_verify_limit, NULL, NULL).allowed;
    if (allowed && (!challenge || !code))
        return sf_auth_refuse(&sf_auth_bad_input);
    sf_task task = sf_request_task(req);
    sf_auth_token token = sf_auth_token_find(&task, &sf_auth_challenge, challenge);
    if (!token.user.totp_secret)
        return allowed ? sf_auth_refuse(&sf_auth_sign_in_expired) : sf_auth_verdict(req);
    if (!allowed && code)
        sf_auth_excuse_device(req, &token.user);

    const char *key = sf_auth_account_key(req, &token.user);
    sf_auth_spend_layer(req, &sf_auth_verify_limit, key);
    sf_auth_result result = sf_auth_spend(req, &sf_auth_wrong_code_limit, key);
    if (result.fault) {
        *outlasted =
            result.decision.waitMs + TIME_TO_TYPE > token.expires_at - sf_app_now(task.app);
        return result;
    }

    result = attempt(req, &token.user, challenge, code, entry);
    if (result.fault == &wrong_code) {
        sf_gate_keep(req);
        sf_auth_audit(req, &token.user, "2fa-failed", NULL);
        return result;
    }
    sf_auth_refund(req, &sf_auth_wrong_code_limit);
    if (!result.fault)
        sf_auth_refund(req, &sf_auth_verify_limit);
    return result;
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

sf_auth_totp_state sf_auth_totp_state_of(sf_request *req, const sf_auth_session *session)
{
    sf_task task = sf_request_task(req);
    const sf_auth_user *user = &session->user;
    sf_auth_totp_state state = { .on = user->totp_secret != NULL };
    if (state.on)
        state.recovery_codes =
            sf_rows_int(sf_db_query(task.db, SQL_COUNT_RECOVERY_CODES, user->id), 0, "remaining");
    else
        state.pending = describe(
            &task, user,
            sf_auth_secret_unseal(&task, user, pending_secret(&task, session, &state.expired)));
    return state;
}

sf_auth_result sf_auth_enrol(sf_request *req, const char *password, sf_auth_enrolment *enrolment)
{
    sf_auth_owner owner;
    SF_AUTH_TRY(sf_auth_owner_admit(req, SF_AUTH_PASSWORD, password, &owner));
    const sf_auth_user *user = &owner.session.user;
    if (user->totp_secret)
        return sf_auth_refuse(&already_on);
    SF_AUTH_TRY(sf_auth_owner_confirm_both(req, &owner, NULL));

    sf_task task = sf_request_task(req);
    const char *secret = sf_auth_random_base32(task.arena, SF_AUTH_TOTP_SECRET_LENGTH);
    const char *sealed = sf_auth_secret_seal(&task, user, secret);
    *enrolment = describe(&task, user, secret);
    if (!sealed || !enrolment->qr)
        return sf_auth_refuse(&sf_auth_unavailable);
    sf_rows *stored = sf_db_query(task.db, SQL_SET_PENDING_SECRET, owner.session.digest, sealed,
                                  sf_app_now(task.app) + WAITING_TIME);
    return sf_rows_changed(stored) ? SF_AUTH_DONE : sf_auth_refuse(&sf_auth_no_session);
}

/* Makes new recovery codes, and commits the open transaction. */
static sf_auth_result issue_codes(sf_request *req, const sf_auth_session *session,
                                  const char *const **codes)
{
    sf_task task = sf_request_task(req);
    const char *issued = sf_auth_recovery_codes_issue(&task, &session->user);
    if (!issued)
        return sf_auth_undo(task.db, &sf_auth_unavailable);
    if (codes)
        *codes = sf_auth_words(task.arena, issued);
    else
        sf_db_query(task.db, SQL_ADD_UNSAVED_CODES, session->user.id, session->digest,
                    sf_auth_secret_seal(&task, &session->user, issued),
                    sf_app_now(task.app) + WAITING_TIME);
    return sf_auth_commit(task.db);
}

const char *const *sf_auth_unsaved_codes(sf_request *req, const sf_auth_session *session)
{
    sf_task task = sf_request_task(req);
    sf_rows *found = sf_db_query(task.db, SQL_FIND_UNSAVED_CODES, session->user.id, session->digest,
                                 sf_app_now(task.app));
    return sf_auth_words(
        task.arena, sf_auth_secret_unseal(&task, &session->user, sf_rows_text(found, 0, "codes")));
}

void sf_auth_codes_saved(sf_request *req, const sf_auth_session *session)
{
    sf_db_query(sf_request_db(req), SQL_FORGET_UNSAVED_CODES, session->user.id, session->digest);
}

sf_auth_result sf_auth_enrol_confirm(sf_request *req, const char *code, const char *const **codes,
                                     sf_auth_entry *entry)
{
    *entry = (sf_auth_entry){ 0 };
    sf_auth_owner owner;
    SF_AUTH_TRY(sf_auth_owner_admit(req, SF_AUTH_SESSION_ONLY, NULL, &owner));
    const sf_auth_user *user = &owner.session.user;
    if (!code)
        return sf_auth_refuse(&sf_auth_bad_input);
    if (user->totp_secret)
        return sf_auth_refuse(&already_on);

    sf_task task = sf_request_task(req);
    bool expired;
    const char *sealed = pending_secret(&task, &owner.session, &expired);
    if (!sealed)
        return sf_auth_refuse(expired ? &setup_expired : &not_begun);
    int64_t step = sf_auth_code_step(&task, user, sealed, code);
    if (!step)
        return sf_auth_blame("code", SF_AUTH_WRONG_CODE);

    sf_db_begin(task.db);
    sf_rows *set = sf_db_query(task.db, SQL_SET_SECRET, user->id, user->generation, sealed, step);
    if (!sf_rows_changed(set))
        return sf_auth_undo(task.db, &already_on);
    sf_db_query(task.db, SQL_DROP_PENDING_SECRETS, user->id);
    sf_auth_record_change(&task, req, user, "2fa-on", NULL);
    if (sf_auth_just_enrolled(req, user))
        SF_AUTH_TRY(sf_auth_session_renew(req, &owner.session, &entry->token));
    return issue_codes(req, &owner.session, codes);
}

sf_auth_result sf_auth_owner_spend_code(sf_request *req, sf_auth_owner *owner, const char *code)
{
    bool asked = owner->session.user.totp_secret != NULL;
    if (asked)
        SF_AUTH_TRY(sf_auth_spend(req, &sf_auth_wrong_code_limit, owner->key));

    sf_task task = sf_request_task(req);
    sf_db_begin(task.db);
    if (!asked || sf_auth_code_spend(&task, &owner->session.user, code))
        return SF_AUTH_DONE;
    if (sf_db_status(task.db, NULL) == SF_OK)
        sf_gate_keep(req);
    sf_auth_audit(req, &owner->session.user, "2fa-failed", NULL);
    SF_AUTH_TRY(sf_auth_commit(task.db));
    return sf_auth_blame("code", SF_AUTH_WRONG_CODE);
}

sf_auth_result sf_auth_owner_settle(sf_request *req, const sf_auth_owner *owner,
                                    sf_auth_result result)
{
    if (owner->session.user.totp_secret)
        sf_auth_refund(req, &sf_auth_wrong_code_limit);
    return result;
}

static sf_auth_result prove_both_factors(sf_request *req, const char *password, const char *code,
                                         sf_auth_owner *owner)
{
    SF_AUTH_TRY(sf_auth_owner_admit(req, SF_AUTH_PASSWORD_AND_CODE, password, owner));
    if (!code)
        return sf_auth_refuse(&sf_auth_bad_input);
    if (!owner->session.user.totp_secret)
        return sf_auth_refuse(&already_off);
    SF_AUTH_TRY(sf_auth_owner_confirm_both(req, owner, code));
    return sf_auth_owner_spend_code(req, owner, code);
}

sf_auth_result sf_auth_renew_codes(sf_request *req, const char *password, const char *code,
                                   const char *const **codes)
{
    sf_auth_owner owner;
    SF_AUTH_TRY(prove_both_factors(req, password, code, &owner));
    sf_task task = sf_request_task(req);
    sf_auth_record_change(&task, req, &owner.session.user, "recovery-codes-renewed", NULL);
    return sf_auth_owner_settle(req, &owner, issue_codes(req, &owner.session, codes));
}

sf_auth_result sf_auth_unenrol(sf_request *req, const char *password, const char *code)
{
    sf_auth_owner owner;
    SF_AUTH_TRY(prove_both_factors(req, password, code, &owner));
    sf_task task = sf_request_task(req);
    sf_auth_totp_remove(&task, &owner.session.user);
    sf_auth_result result = sf_auth_vet_removal(&task, &owner.session.user, &sf_auth_totp_method);
    if (!result.fault) {
        sf_auth_record_change(&task, req, &owner.session.user, "2fa-off", NULL);
        result = sf_auth_commit(task.db);
    }
    return sf_auth_owner_settle(req, &owner, result);
}

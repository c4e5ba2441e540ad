#include "sessions/sign_in.h"

#include "accounts/audit.h"
#include "notices/notices.h"
#include "sessions.sql.h"
#include "sessions/required.h"
#include "sessions/sessions.h"
#include "throttle/clients.h"

const sf_auth_fault sf_auth_sign_in_expired = {
    400, "invalid_challenge", SF_MSG("This sign-in has expired. Please start again.")
};

static const sf_auth_fault disabled = { 403, "account_disabled",
                                        SF_MSG("This account is disabled or has been deleted.") };

static void join_or_begin(sf_db *db)
{
    if (!sf_db_in_transaction(db))
        sf_db_begin(db);
}

/* Every session begins here. It also makes the client a known one. */
static sf_auth_result open_session(sf_request *req, const sf_auth_user *user, const char *method,
                                   bool with_factor, sf_auth_entry *entry)
{
    sf_task task = sf_request_task(req);
    sf_db *db = task.db;
    const char *token = sf_auth_session_add(req, user);
    if (!token)
        return sf_auth_undo(db, sf_db_status(db, NULL) == SF_OK ? &sf_auth_sign_in_expired
                                                                : &sf_auth_unavailable);
    if (with_factor)
        sf_db_query(db, SQL_NOTE_FACTOR, sf_auth_digest(task.arena, token), sf_app_now(task.app));
    bool must_enrol = sf_auth_must_enrol(&task, user);
    sf_auth_notice_sign_in(req, user);
    sf_auth_trust_address(req, user, 30 * SF_AUTH_DAY);
    sf_auth_audit(req, user, "login", method);
    SF_AUTH_TRY(sf_auth_commit(db));
    *entry = (sf_auth_entry){ .token = token,
                              .device = sf_auth_new_device(req, user),
                              .must_enrol = must_enrol };
    return SF_AUTH_DONE;
}

sf_auth_result sf_auth_enter(sf_request *req, const sf_auth_user *user, const sf_auth_method *first,
                             sf_auth_entry *entry)
{
    *entry = (sf_auth_entry){ 0 };
    sf_task task = sf_request_task(req);
    if (!user->id || user->disabled) {
        sf_db_rollback(task.db);
        sf_auth_audit(req, user, "login-failed", user->disabled ? "disabled" : NULL);
        return sf_auth_refuse(&disabled);
    }

    join_or_begin(task.db);
    const char *const *factors = sf_auth_factors_owed(&task, user, first);
    if (!factors)
        return open_session(req, user, first->name, first->both_factors, entry);
    const char *challenge =
        sf_auth_token_issue(&task, &sf_auth_challenge, user, (sf_auth_journey){ 0 });
    sf_auth_audit(req, user, "2fa-asked", NULL);
    SF_AUTH_TRY(sf_auth_commit(task.db));
    *entry = (sf_auth_entry){ .challenge = challenge, .factors = factors };
    return SF_AUTH_DONE;
}

sf_auth_result sf_auth_enter_with_factor(sf_request *req, const sf_auth_user *user,
                                         const char *challenge, const char *factor,
                                         sf_auth_entry *entry)
{
    *entry = (sf_auth_entry){ 0 };
    sf_task task = sf_request_task(req);
    join_or_begin(task.db);
    if (!sf_auth_token_spend(&task, challenge))
        return sf_auth_undo(task.db, &sf_auth_sign_in_expired);
    return open_session(req, user, factor, true, entry);
}

sf_auth_result sf_auth_enter_by_id(sf_request *req, int64_t id, const char *method,
                                   sf_auth_entry *entry)
{
    sf_task task = sf_request_task(req);
    sf_auth_user user = sf_auth_user_get(&task, id);
    return sf_auth_enter(req, &user, &(sf_auth_method){ .name = method }, entry);
}

void sf_auth_entry_cookies(sf_request *req, const sf_auth_entry *entry)
{
    int64_t seconds = sf_auth_state_of(sf_request_app(req))->session_lifetime_ms / 1000;
    if (entry->token)
        sf_reply_cookie(req, &(sf_cookie){ .name = SF_AUTH_SESSION_COOKIE,
                                           .value = entry->token,
                                           .maxAge = seconds });
    if (entry->device)
        sf_reply_cookie(req, &(sf_cookie){ .name = SF_AUTH_DEVICE_COOKIE,
                                           .value = entry->device,
                                           .maxAge = 365 * SF_AUTH_DAY / 1000 });
}

void sf_auth_forget_session_cookie(sf_request *req)
{
    if (!sf_auth_has_session_cookie(req))
        sf_reply_cookie(req, &(sf_cookie){ .name = SF_AUTH_SESSION_COOKIE });
}

sf_response *sf_auth_reply_entry(sf_request *req, sf_auth_result result, const sf_auth_entry *entry)
{
    if (result.fault)
        return sf_auth_refusal(req, result);
    sf_auth_entry_cookies(req, entry);
    sf_reply_header(req, "Cache-Control", "no-store");
    if (entry->challenge)
        return sf_reply(req, 200,
                        SF_JSON("ok", true, "twoFactor", true, "challenge", entry->challenge,
                                "factors", entry->factors));
    if (entry->must_enrol)
        return sf_reply(req, 200, SF_JSON("ok", true, "token", entry->token, "mustEnrol", true));
    return sf_reply(req, 200, SF_JSON("ok", true, "token", entry->token));
}

sf_response *sf_auth_reply_renewed(sf_request *req, sf_auth_result result,
                                   const sf_auth_entry *entry, int status, sf_data more)
{
    if (result.fault)
        return sf_auth_refusal(req, result);
    sf_arena *arena = sf_request_arena(req);
    json_t *body = sf_json_make(arena, entry->token ? SF_JSON("ok", true, "token", entry->token)
                                                    : SF_JSON("ok", true));
    if (json_object_update(body, sf_json_make(arena, more)) != 0)
        return sf_reply_unavailable(req);
    sf_auth_entry_cookies(req, entry);
    sf_reply_header(req, "Cache-Control", "no-store");
    return sf_reply(req, status, SF_DATA(body));
}

sf_response *sf_auth_sign_in(sf_request *req, int64_t id, const char *method)
{
    sf_auth_entry entry;
    return sf_auth_reply_entry(req, sf_auth_enter_by_id(req, id, method, &entry), &entry);
}

#include "sessions/owner.h"

#include "accounts/audit.h"
#include "accounts/methods.h"
#include "password/hashing.h"
#include "sessions.sql.h"
#include "throttle/clients.h"

#include <string.h>

#define RECENTLY (10 * SF_AUTH_MINUTE)

static const sf_auth_fault unconfirmed = {
    403, "confirmation_needed",
    SF_MSG("To confirm that it is you, sign in again and then repeat this.")
};

/* Refuses if the address, or a budget of the account's that `proofs` will need, is spent. */
static sf_auth_result watch_budgets(sf_request *req, sf_auth_proofs proofs, sf_auth_owner *owner)
{
    const sf_auth_user *user = &owner->session.user;
    bool asks_password = proofs != SF_AUTH_SESSION_ONLY && user->password_hash;
    owner->key = sf_auth_account_key(req, user);
    if (asks_password)
        sf_auth_watch(req, &sf_auth_account_password_limit, owner->key);
    if (proofs == SF_AUTH_PASSWORD_AND_CODE)
        sf_auth_watch(req, &sf_auth_wrong_code_limit, owner->key);
    SF_AUTH_TRY(sf_auth_verdict(req));
    return asks_password && !owner->password ? sf_auth_refuse(&sf_auth_bad_input) : SF_AUTH_DONE;
}

sf_auth_result sf_auth_owner_admit(sf_request *req, sf_auth_proofs proofs, const char *password,
                                   sf_auth_owner *owner)
{
    *owner = (sf_auth_owner){ .password = password };
    sf_auth_spend_layers(req, &sf_auth_account_ip_limit, NULL, NULL);
    SF_AUTH_TRY(sf_auth_session_require(req, &owner->session));
    return watch_budgets(req, proofs, owner);
}

sf_auth_result sf_auth_owner_admit_as(sf_request *req, const sf_auth_user *user,
                                      const char *password, sf_auth_owner *owner)
{
    *owner = (sf_auth_owner){ .session.user = *user, .password = password };
    sf_auth_spend_layers(req, &sf_auth_account_ip_limit, NULL, NULL);
    return watch_budgets(req, SF_AUTH_PASSWORD_AND_CODE, owner);
}

bool sf_auth_confirmed_recently(const sf_app *app, const sf_auth_session *session)
{
    return sf_app_now(app) - session->confirmed_at < RECENTLY;
}

bool sf_auth_lacks_factor(const sf_task *task, const sf_auth_session *session)
{
    return !session->user.totp_secret && sf_app_now(task->app) - session->factor_at >= RECENTLY &&
           sf_auth_factors_owed(task, &session->user, NULL);
}

sf_auth_result sf_auth_owner_confirm(sf_request *req, sf_auth_owner *owner, const char *field)
{
    sf_task task = sf_request_task(req);
    const sf_auth_user *user = &owner->session.user;
    if (!user->password_hash)
        return sf_auth_confirmed_recently(task.app, &owner->session) ? SF_AUTH_DONE
                                                                     : sf_auth_refuse(&unconfirmed);

    SF_AUTH_TRY(sf_auth_spend(req, &sf_auth_account_password_limit, owner->key));
    sf_status verdict =
        sf_auth_password_check(&task, req, user->password_hash, owner->password, user->id, NULL);
    if (verdict == SF_INVALID) {
        sf_gate_keep(req);
        sf_auth_audit(req, user, "password-failed", NULL);
        return sf_auth_blame(field, SF_MSG("That is not your current password."));
    }
    if (verdict != SF_OK)
        return sf_auth_refuse(&sf_auth_unavailable);
    sf_auth_refund(req, &sf_auth_account_password_limit);
    return SF_AUTH_DONE;
}

sf_auth_result sf_auth_owner_confirm_both(sf_request *req, sf_auth_owner *owner, const char *code)
{
    sf_task task = sf_request_task(req);
    if (owner->session.user.totp_secret && (!code || !*code))
        return sf_auth_blame("code", SF_MSG("Enter a code from your app, or a recovery code."));
    if (sf_auth_lacks_factor(&task, &owner->session))
        return sf_auth_refuse(&unconfirmed);
    return sf_auth_owner_confirm(req, owner, "password");
}

sf_auth_result sf_auth_owner_hold(const sf_task *task, const sf_auth_user *user)
{
    sf_auth_user_lock(task->db, user->id);
    sf_auth_user now = sf_auth_user_get(task, user->id);
    return now.id && now.generation == user->generation
               ? SF_AUTH_DONE
               : sf_auth_undo(task->db, &sf_auth_no_session);
}

void sf_auth_note_factor(const sf_task *task, const sf_auth_session *session)
{
    sf_db_query(task->db, SQL_NOTE_FACTOR, session->digest, sf_app_now(task->app));
}

void sf_auth_note_proved_earlier(const sf_task *task, const char *token, int64_t at)
{
    sf_db_query(task->db, SQL_CONFIRM_SESSION, sf_auth_digest(task->arena, token), at);
}

sf_auth_result sf_auth_session_confirm(sf_request *req, sf_auth_session *session,
                                       const char *method, const char **token)
{
    sf_task task = sf_request_task(req);
    const sf_auth_state *auth = sf_auth_state_of(task.app);
    sf_db_begin(task.db);
    SF_AUTH_TRY(sf_auth_session_renew(req, session, token));
    sf_db_query(task.db, SQL_CONFIRM_SESSION, session->digest, sf_app_now(task.app));
    for (size_t i = 0; i < auth->method_count; i++)
        if (auth->methods[i]->second_factor && strcmp(auth->methods[i]->name, method) == 0)
            sf_auth_note_factor(&task, session);
    sf_auth_audit(req, &session->user, "confirmed", method);
    return sf_auth_commit(task.db);
}

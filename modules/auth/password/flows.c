#include "password/flows.h"

#include "accounts/audit.h"
#include "password/hashing.h"
#include "password/policy.h"
#include "throttle/login.h"
#include "users.sql.h"

static const sf_auth_fault wrong_password = { 401, NULL, SF_MSG("Wrong email or password.") };

static bool has_password(const sf_task *task, const sf_auth_user *user)
{
    (void)task;
    return user->password_hash != NULL;
}

const sf_auth_method sf_auth_password_method = {
    .name = "password",
    .held_by = has_password,
    .way_in = true,
};

/* SF_INVALID if the password is wrong, or changed while it was being checked. `entry` may be NULL.
 */
static sf_status attempt(sf_request *req, const sf_auth_user *user, const char *password,
                         int64_t known_to, sf_auth_entry *entry)
{
    sf_task task = sf_request_task(req);
    const char *renewed_hash = NULL;
    sf_status verdict = sf_auth_password_check(
        &task, req, user->disabled ? NULL : user->password_hash, password, known_to, &renewed_hash);
    if (verdict != SF_OK)
        return verdict;
    if (renewed_hash)
        sf_db_query(task.db, SQL_RENEW_HASH, user->id, user->generation, renewed_hash);
    if (!entry)
        return SF_OK;
    const sf_auth_fault *fault = sf_auth_enter(req, user, &sf_auth_password_method, entry).fault;
    if (!fault)
        return SF_OK;
    return fault == &sf_auth_unavailable ? SF_UNAVAILABLE : SF_INVALID;
}

/* Checks a password within the three layers of limits. With an `entry`, it also signs in. */
static sf_auth_result check(sf_request *req, const char *email, const char *password, int64_t *id,
                            sf_auth_entry *entry)
{
    sf_auth_guess guess;
    SF_AUTH_TRY(sf_auth_guess_admit(req, email, password, &guess));
    const sf_auth_user *user = &guess.user;
    sf_status verdict = attempt(req, user, password, guess.client.known ? user->id : 0, entry);
    sf_auth_guess_settle(&guess, verdict);
    if (verdict == SF_INVALID) {
        sf_auth_attack_note_failure(sf_request_app(req));
        sf_auth_audit(req, user, "login-failed", user->disabled ? "disabled" : NULL);
        return sf_auth_refuse(&wrong_password);
    }
    if (verdict != SF_OK)
        return sf_auth_refuse(&sf_auth_unavailable);
    *id = user->id;
    return SF_AUTH_DONE;
}

sf_auth_result sf_auth_login(sf_request *req, const char *email, const char *password,
                             sf_auth_entry *entry)
{
    *entry = (sf_auth_entry){ 0 };
    return check(req, email, password, &(int64_t){ 0 }, entry);
}

sf_auth_result sf_auth_identify(sf_request *req, const char *email, const char *password,
                                int64_t *id)
{
    *id = 0;
    return check(req, email, password, id, NULL);
}

sf_auth_result sf_auth_change_password(sf_request *req, const char *current, const char *chosen,
                                       sf_auth_entry *entry)
{
    *entry = (sf_auth_entry){ 0 };
    sf_auth_owner owner;
    SF_AUTH_TRY(sf_auth_owner_admit(req, SF_AUTH_PASSWORD, current, &owner));
    if (!chosen)
        return sf_auth_refuse(&sf_auth_bad_input);
    SF_AUTH_TRY(sf_auth_password_judge(req, chosen, owner.session.user.email, "newPassword"));
    SF_AUTH_TRY(sf_auth_owner_confirm(req, &owner, "currentPassword"));

    sf_auth_user *user = &owner.session.user;
    sf_task task = sf_request_task(req);
    const char *hash = sf_auth_password_hash(&task, req, chosen, user->id);
    if (!hash)
        return sf_auth_refuse(&sf_auth_unavailable);

    sf_db_begin(task.db);
    if (!sf_auth_user_set_password(task.db, user, hash, owner.session.digest))
        return sf_auth_undo(task.db, &sf_auth_no_session);
    sf_auth_record_change(&task, req, user, "password-changed", NULL);
    SF_AUTH_TRY(sf_auth_session_renew(req, &owner.session, &entry->token));
    SF_AUTH_TRY(sf_auth_commit(task.db));
    entry->device = sf_auth_new_device(req, user);
    return SF_AUTH_DONE;
}

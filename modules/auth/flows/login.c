#include "flows.h"

#include "audit.h"
#include "clients.h"
#include "passwords.h"
#include "sessions.h"
#include "throttle.h"
#include "tokens.h"
#include "users.sql.h"

static sf_response *refuse(sf_request *req, const sf_auth_user *user)
{
    sf_auth_audit(req, "login-failed", user->id ? user->email : NULL,
                  user->disabled ? "disabled" : NULL);
    return sf_reply_error(req, 401, NULL, SF_MSG("Wrong email or password."));
}

/* SF_INVALID if the password changed while it was being checked. */
static sf_status let_in(sf_request *req, const sf_auth_user *user, const char *renewed_hash,
                        sf_auth_entry *entry)
{
    sf_task task = sf_auth_task(req);
    sf_db_begin(task.db);
    if (renewed_hash)
        sf_db_query(task.db, SQL_RENEW_HASH, user->id, user->generation, renewed_hash);
    if (user->totp_secret) {
        entry->challenge = sf_auth_token_issue(&task, SF_AUTH_CHALLENGE, user);
        sf_auth_audit(req, "2fa-asked", user->email, NULL);
        return sf_db_commit(task.db) == SF_OK ? SF_OK : SF_UNAVAILABLE;
    }
    entry->token = sf_auth_session_open(req, user, "password");
    if (sf_db_status(task.db, NULL) != SF_OK)
        return SF_UNAVAILABLE;
    return entry->token ? SF_OK : SF_INVALID;
}

static sf_status attempt(sf_request *req, const sf_auth_user *user, int64_t known_to,
                         sf_auth_entry *entry)
{
    sf_task task = sf_auth_task(req);
    const char *renewed_hash = NULL;
    sf_status verdict =
        sf_auth_password_check(&task, user->disabled ? NULL : user->password_hash,
                               sf_request_field(req, "password"), known_to, &renewed_hash);
    return verdict == SF_OK ? let_in(req, user, renewed_hash, entry) : verdict;
}

sf_response *sf_auth_login(sf_request *req, sf_auth_entry *entry)
{
    const char *key;
    *entry = (sf_auth_entry){ 0 };
    sf_response *refusal = sf_auth_admit(req, &sf_auth_login_ip_limit, &sf_auth_login_limit, &key);
    if (refusal)
        return refusal;

    sf_db *db = sf_request_db(req);
    sf_auth_user user =
        sf_auth_user_find(db, sf_request_arena(req), sf_request_field(req, "email"));
    sf_auth_client client = sf_auth_client_of(req, &user);
    if (sf_db_status(db, NULL) != SF_OK)
        return sf_reply_unavailable(req);

    /* The point is taken before the hash, so that guesses in parallel cannot overshoot. */
    refusal = sf_auth_spend(req, &sf_auth_login_account_limit, client.key);
    if (refusal)
        return refusal;
    sf_status verdict = attempt(req, &user, client.known ? user.id : 0, entry);
    if (verdict == SF_INVALID)
        return refuse(req, &user);

    if (verdict == SF_OK && client.known)
        sf_auth_check_forget(req, &sf_auth_login_account_limit, client.key);
    else
        sf_auth_refund(req, &sf_auth_login_account_limit, client.key);
    if (verdict != SF_OK)
        return sf_reply_unavailable(req);
    sf_auth_check_forget(req, &sf_auth_login_limit, key);
    return NULL;
}

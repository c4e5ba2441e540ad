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
        entry->challenge =
            sf_auth_token_issue(&task, SF_AUTH_CHALLENGE, user, (sf_auth_journey){ 0 });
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

/*
 * A refusal by the first two layers stays away from the database, unless a budget that may be this
 * client's is spent: the strangers', or a known client's own, as mark_spent_budget has noted.
 */
static bool may_wait_longer(sf_request *req, const char *email)
{
    sf_arena *arena = sf_request_arena(req);
    const char *strangers = sf_auth_user_key(arena, &(sf_auth_user){ .email = email });
    const char *mark = sf_auth_compound_key(arena, sf_request_client(req), email);
    return !sf_auth_peek(req, &sf_auth_login_account_limit, strangers).allowed ||
           !sf_auth_peek(req, &sf_auth_login_account_limit, mark).allowed;
}

/* The key of a known client's budget takes a lookup, so this marks a key that takes none. */
static void mark_spent_budget(sf_request *req, sf_auth_client client, const char *mark)
{
    if (!client.known || !mark)
        return;
    sf_decision next = sf_auth_peek(req, &sf_auth_login_account_limit, client.key);
    if (!next.allowed)
        sf_limiter_block(sf_request_limiter(req, &sf_auth_login_account_limit), mark,
                         next.waitMs / 1000 + 1);
}

sf_response *sf_auth_login(sf_request *req, sf_auth_entry *entry)
{
    *entry = (sf_auth_entry){ 0 };
    const char *email = sf_request_field(req, "email");
    sf_auth_gate gate = { .req = req };
    const char *key =
        sf_auth_gate_enter(&gate, &sf_auth_login_ip_limit, &sf_auth_login_limit, email);
    if (gate.refuser && (!email || !may_wait_longer(req, email)))
        return sf_auth_gate_refusal(&gate);
    sf_response *refusal = gate.refuser ? NULL : sf_request_validate(req);
    if (refusal)
        return refusal;

    sf_db *db = sf_request_db(req);
    sf_auth_user user = sf_auth_user_find(db, sf_request_arena(req), email);
    sf_auth_client client = sf_auth_client_of(req, &user);
    if (sf_db_status(db, NULL) != SF_OK)
        return sf_reply_unavailable(req);

    /* The point is taken before the hash, so that guesses in parallel cannot overshoot. */
    sf_auth_gate_spend(&gate, &sf_auth_login_account_limit, client.key);
    if (gate.refuser) {
        mark_spent_budget(req, client, key);
        return sf_auth_gate_refusal(&gate);
    }
    sf_status verdict = attempt(req, &user, client.known ? user.id : 0, entry);
    if (verdict == SF_INVALID) {
        mark_spent_budget(req, client, key);
        return refuse(req, &user);
    }

    if (verdict == SF_OK && client.known)
        sf_auth_check_forget(req, &sf_auth_login_account_limit, client.key);
    else
        sf_auth_refund(req, &sf_auth_login_account_limit, client.key);
    if (verdict != SF_OK)
        return sf_reply_unavailable(req);
    sf_auth_check_forget(req, &sf_auth_login_limit, key);
    return NULL;
}

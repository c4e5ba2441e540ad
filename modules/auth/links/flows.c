#include "links/flows.h"

#include "accounts/audit.h"
#include "links/mail.h"
#include "password/hashing.h"
#include "password/policy.h"
#include "throttle/clients.h"
#include "throttle/throttle.h"

static const sf_auth_fault signup_closed = { 404, NULL,
                                             SF_MSG("There is nothing at this address.") };
static const sf_auth_fault signup_refused = {
    403, "signup_refused", SF_MSG("An account cannot be created for this email.")
};

sf_auth_result sf_auth_reset(sf_request *req, const char *email, const char *next)
{
    SF_AUTH_TRY(sf_auth_require_mail(req));
    SF_AUTH_TRY(sf_auth_admit(req, &sf_auth_reset_ip_limit, &sf_auth_reset_limit, email));
    return sf_auth_link_request(req, &sf_auth_reset_link, &sf_auth_reset_mail_limit, email, next);
}

/* Gives the user of a live link, with the hash of the password that they have chosen. */
static sf_auth_result take_password(sf_request *req, const sf_limit *by_address,
                                    const sf_auth_purpose *purpose, const char *token,
                                    const char *password, sf_auth_user *user)
{
    SF_AUTH_TRY(sf_auth_admit(req, by_address, NULL, NULL));
    if (!token || !password)
        return sf_auth_refuse(&sf_auth_bad_input);
    sf_task task = sf_request_task(req);
    sf_auth_token link = sf_auth_token_find(&task, purpose, token);
    SF_AUTH_TRY(
        sf_auth_password_judge(req, password, link.live ? link.user.email : NULL, "password"));
    if (!link.live)
        return sf_auth_refuse(&sf_auth_dead_link);
    *user = link.user;
    user->password_hash = sf_auth_password_hash(&task, req, password, user->id);
    return user->password_hash ? SF_AUTH_DONE : sf_auth_refuse(&sf_auth_unavailable);
}

sf_auth_result sf_auth_reset_confirm(sf_request *req, const char *token, const char *password,
                                     sf_auth_entry *entry)
{
    *entry = (sf_auth_entry){ 0 };
    sf_auth_user user = { 0 };
    SF_AUTH_TRY(take_password(req, &sf_auth_reset_confirm_limit, &sf_auth_reset_link, token,
                              password, &user));

    /* The link may have been used, or the email changed, while the password was being hashed. */
    sf_task task = sf_request_task(req);
    sf_db_begin(task.db);
    sf_auth_user_lock(task.db, user.id);
    if (!sf_auth_token_find(&task, &sf_auth_reset_link, token).live ||
        !sf_auth_user_set_password(task.db, &user, user.password_hash, NULL))
        return sf_auth_undo(task.db, &sf_auth_dead_link);
    sf_auth_record_change(&task, req, &user, "password-reset", NULL);

    /*
     * The device cookie waits for any second factor. The owner must still get past strangers who
     * have spent the account's budget to give it, so their address is known for a short while.
     */
    bool owes_factor = sf_auth_factors_owed(&task, &user, NULL) != NULL;
    if (owes_factor)
        sf_auth_trust_address(req, &user, SF_AUTH_LINK_LIFETIME);
    SF_AUTH_TRY(sf_auth_commit(task.db));
    entry->device = owes_factor ? NULL : sf_auth_new_device(req, &user);

    /* The wrong passwords that led to this reset must not hold up the new one. */
    const char *client = sf_request_client(req);
    sf_auth_check_forget(req, &sf_auth_login_limit,
                         sf_auth_compound_key(task.arena, client, user.email));
    sf_auth_refund(req, &sf_auth_reset_confirm_limit);
    return SF_AUTH_DONE;
}

static sf_auth_result require_open(sf_request *req)
{
    return sf_auth_state_of(sf_request_app(req))->signup_open ? SF_AUTH_DONE
                                                              : sf_auth_refuse(&signup_closed);
}

sf_auth_result sf_auth_signup(sf_request *req, const char *email, const char *next)
{
    SF_AUTH_TRY(require_open(req));
    SF_AUTH_TRY(sf_auth_require_mail(req));
    SF_AUTH_TRY(sf_auth_admit(req, &sf_auth_signup_ip_limit, &sf_auth_signup_limit, email));
    return sf_auth_link_request(req, &sf_auth_signup_link, &sf_auth_signup_mail_limit, email, next);
}

sf_auth_result sf_auth_signup_create(sf_request *req, sf_auth_user *user,
                                     const sf_auth_fault *taken)
{
    sf_task task = sf_request_task(req);
    sf_error error;
    sf_db_begin(task.db);
    sf_status status = sf_auth_user_create(&task, req, user, NULL, &error);
    if (status == SF_OK)
        return SF_AUTH_DONE;
    if (status == SF_UNAVAILABLE || sf_db_status(task.db, NULL) != SF_OK)
        return sf_auth_undo(task.db, &sf_auth_unavailable);
    if (!user->id)
        return sf_auth_undo(task.db, taken);
    sf_app_log(task.app, SF_LOG_INFO, "a sign-up was refused: %s", error.message);
    return sf_auth_refuse(&signup_refused);
}

sf_auth_result sf_auth_signup_confirm(sf_request *req, const char *token, const char *password,
                                      sf_auth_entry *entry)
{
    sf_auth_user user = { 0 };
    SF_AUTH_TRY(require_open(req));
    SF_AUTH_TRY(take_password(req, &sf_auth_signup_confirm_limit, &sf_auth_signup_link, token,
                              password, &user));
    SF_AUTH_TRY(sf_auth_signup_create(req, &user, &sf_auth_dead_link));
    SF_AUTH_TRY(sf_auth_enter(req, &user, &(sf_auth_method){ .name = "signup" }, entry));
    sf_auth_refund(req, &sf_auth_signup_confirm_limit);
    return SF_AUTH_DONE;
}

#include "flows.h"

#include "audit.h"
#include "clients.h"
#include "jobs/jobs.h"
#include "passwords.h"
#include "throttle.h"
#include "tokens.h"

sf_response *sf_auth_reset(sf_request *req, const char *next)
{
    sf_response *refusal = sf_auth_admit(req, &sf_auth_reset_ip_limit, &sf_auth_reset_limit);
    return refusal ? refusal
                   : sf_auth_link_request(req, SF_AUTH_RESET, &sf_auth_reset_mail_limit, next);
}

sf_response *sf_auth_reset_confirm(sf_request *req)
{
    sf_response *refusal = sf_auth_admit(req, &sf_auth_reset_confirm_limit, NULL);
    if (!refusal)
        refusal = sf_auth_password_refusal(req, "password");
    if (refusal)
        return refusal;
    sf_auth_user user = sf_auth_token_find(req, SF_AUTH_RESET, sf_request_field(req, "token")).user;
    if (!user.email)
        return sf_auth_token_refusal(req, SF_AUTH_RESET);

    sf_task task = sf_auth_task(req);
    const char *hash = sf_auth_password_hash(&task, sf_request_field(req, "password"), user.id);
    if (!hash)
        return sf_reply_unavailable(req);

    /* The new generation is what uses the link up, so of two requests at once only one wins. */
    sf_db_begin(task.db);
    if (!sf_auth_user_set_password(task.db, &user, hash, NULL))
        return sf_auth_token_refusal(req, SF_AUTH_RESET);
    sf_auth_audit(req, "password-reset", user.email, NULL);

    /*
     * The device cookie waits for any second factor. The owner must still get past strangers who
     * have spent the account's budget to give it, so their address is known for a short while.
     */
    if (user.totp_secret)
        sf_auth_trust_address(req, &user, SF_AUTH_LINK_LIFETIME);
    else
        sf_auth_trust_device(req, &user);
    refusal = sf_auth_commit(req);
    if (refusal)
        return refusal;

    /* The wrong passwords that led to this reset must not hold up the new one. */
    const char *client = sf_request_client(req);
    sf_auth_check_forget(req, &sf_auth_login_limit,
                         sf_auth_compound_key(task.arena, client, user.email));
    sf_auth_refund(req, &sf_auth_reset_confirm_limit, client);
    return NULL;
}

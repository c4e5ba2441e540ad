#include "flows.h"

#include "audit.h"
#include "jobs/jobs.h"
#include "passwords.h"
#include "sessions.h"
#include "throttle.h"
#include "tokens.h"

static sf_response *admit(sf_request *req, const sf_limit *by_address, const sf_limit *by_email)
{
    if (!sf_auth_signup_is_open(sf_request_app(req)))
        return sf_reply_error(req, 404, NULL, SF_MSG("There is nothing at this address."));
    return sf_auth_admit(req, by_address, by_email);
}

sf_response *sf_auth_signup(sf_request *req, const char *next)
{
    sf_response *refusal = admit(req, &sf_auth_signup_ip_limit, &sf_auth_signup_limit);
    if (refusal)
        return refusal;
    return sf_auth_link_request(req, SF_AUTH_SIGNUP, &sf_auth_signup_mail_limit, next);
}

sf_response *sf_auth_signup_confirm(sf_request *req, sf_auth_entry *entry)
{
    *entry = (sf_auth_entry){ 0 };
    sf_response *refusal = admit(req, &sf_auth_signup_confirm_limit, NULL);
    if (!refusal)
        refusal = sf_auth_password_refusal(req, "password");
    if (refusal)
        return refusal;
    const char *email =
        sf_auth_token_find(req, SF_AUTH_SIGNUP, sf_request_field(req, "token")).user.email;
    if (!email)
        return sf_auth_token_refusal(req, SF_AUTH_SIGNUP);

    sf_task task = sf_auth_task(req);
    const char *hash = sf_auth_password_hash(&task, sf_request_field(req, "password"), 0);
    if (!hash)
        return sf_reply_unavailable(req);

    sf_db_begin(task.db);
    if (sf_auth_user_insert(&task, email, hash)) {
        sf_auth_user user = sf_auth_user_find(task.db, task.arena, email);
        sf_auth_audit(req, "signup", email, NULL);
        entry->token = sf_auth_session_open(req, &user, "signup");
    }
    if (!entry->token)
        return sf_auth_token_refusal(req, SF_AUTH_SIGNUP);
    sf_auth_refund(req, &sf_auth_signup_confirm_limit, sf_request_client(req));
    return NULL;
}

#include "password/flows.h"

static sf_response *log_in(sf_request *req)
{
    sf_auth_entry entry;
    sf_auth_result result = sf_auth_login(req, sf_request_field(req, "email"),
                                          sf_request_field(req, "password"), &entry);
    return sf_auth_reply_entry(req, result, &entry);
}

const sf_route sf_auth_login_route = {
    SF_POST("/api/login", log_in),
    .summary = "Sign in",
    SF_AUTH_LOGIN_RULES,
    .fields = SF_FIELDS(SF_AUTH_LOGIN_FIELDS),
};

static sf_response *change_password(sf_request *req)
{
    sf_auth_entry entry;
    sf_auth_result result = sf_auth_change_password(req, sf_request_field(req, "currentPassword"),
                                                    sf_request_field(req, "newPassword"), &entry);
    return sf_auth_reply_entry(req, result, &entry);
}

const sf_route sf_auth_password_route = {
    SF_POST("/api/password", change_password),
    .summary = "Change the password, end the other sessions and get a new token",
    SF_AUTH_PASSWORD_RULES,
    .fields = SF_FIELDS(SF_AUTH_PASSWORD_FIELDS),
};

/* The same checks for an app's own routes. */

sf_response *sf_auth_check_password(sf_request *req, const char *email, const char *password,
                                    int64_t *id)
{
    email = sf_text_canonical(sf_request_arena(req), email);
    return sf_auth_refusal(req, sf_auth_identify(req, email, password, id));
}

sf_response *sf_auth_confirm_user(sf_request *req, const char *field)
{
    sf_response *refusal = sf_auth_sessions_only(req, NULL);
    if (refusal)
        return refusal;
    sf_auth_owner owner;
    sf_auth_result result =
        sf_auth_owner_admit(req, SF_AUTH_PASSWORD, sf_request_field(req, field), &owner);
    return sf_auth_refusal(req, result.fault ? result : sf_auth_owner_confirm(req, &owner, field));
}

#include "links/flows.h"

static sf_response *ask_to_reset(sf_request *req)
{
    return sf_auth_reply_ok(req, sf_auth_reset(req, sf_request_field(req, "email"), NULL));
}

const sf_route sf_auth_reset_route = {
    SF_POST("/api/reset", ask_to_reset),
    .summary = "Ask for a link that resets the password",
    SF_AUTH_RESET_RULES,
    .fields = SF_FIELDS(SF_AUTH_EMAIL_FIELD),
};

static sf_response *set_password(sf_request *req)
{
    sf_auth_entry entry;
    sf_auth_result result = sf_auth_reset_confirm(req, sf_request_field(req, "token"),
                                                  sf_request_field(req, "password"), &entry);
    sf_auth_entry_cookies(req, &entry);
    return sf_auth_reply_ok(req, result);
}

const sf_route sf_auth_reset_confirm_route = {
    SF_POST("/api/reset/confirm", set_password),
    .summary = "Set a new password with a link's token",
    SF_AUTH_RESET_CONFIRM_RULES,
    .fields = SF_FIELDS(SF_AUTH_LINK_FIELDS),
};

static sf_response *ask_to_sign_up(sf_request *req)
{
    return sf_auth_reply_ok(req, sf_auth_signup(req, sf_request_field(req, "email"), NULL));
}

const sf_route sf_auth_signup_route = {
    SF_POST("/api/signup", ask_to_sign_up),
    .summary = "Ask for a link that creates an account, if sign-up is open",
    SF_AUTH_SIGNUP_RULES,
    .fields = SF_FIELDS(SF_AUTH_EMAIL_FIELD),
};

static sf_response *create_account(sf_request *req)
{
    sf_auth_entry entry;
    sf_auth_result result = sf_auth_signup_confirm(req, sf_request_field(req, "token"),
                                                   sf_request_field(req, "password"), &entry);
    return sf_auth_reply_entry(req, result, &entry);
}

const sf_route sf_auth_signup_confirm_route = {
    SF_POST("/api/signup/confirm", create_account),
    .summary = "Create an account with a link's token, and sign in",
    SF_AUTH_SIGNUP_CONFIRM_RULES,
    .fields = SF_FIELDS(SF_AUTH_LINK_FIELDS),
};

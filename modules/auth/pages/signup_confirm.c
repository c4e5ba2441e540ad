#include "pages.h"

static sf_response *form(sf_request *req)
{
    return sf_auth_page_link(req, "auth/signup-confirm.html", SF_AUTH_SIGNUP);
}

static sf_response *submit(sf_request *req)
{
    const char *next = sf_auth_page_token(req, SF_AUTH_SIGNUP, "token").journey.next;
    sf_auth_entry entry;
    sf_response *refusal = sf_auth_signup_confirm(req, &entry);
    if (refusal)
        return refusal;
    if (!next)
        sf_reply_flash(req, "signedUp", NULL);
    return sf_auth_page_arrive(req, next ? next : "/account");
}

const sf_route sf_auth_signup_confirm_page = {
    SF_GET("/signup/confirm", form),
    .page = true,
    .fields = SF_FIELDS(SF_AUTH_LINK_FIELD),
};

const sf_route sf_auth_signup_confirm_submit = {
    SF_POST("/signup/confirm", submit),
    SF_AUTH_SIGNUP_CONFIRM_RULES,
    .fields = SF_FIELDS(SF_AUTH_SIGNUP_CONFIRM_FIELDS),
    .page = true,
    .form = form,
    .once = true,
};

#include "pages.h"

static sf_response *form(sf_request *req)
{
    return sf_reply_template(req, 200, "auth/password.html",
                             SF_JSON("policy", sf_auth_page_policy(req)));
}

static sf_response *submit(sf_request *req)
{
    sf_response *refusal = sf_auth_change_password(req);
    return refusal ? refusal : sf_auth_page_done(req, "/account", "passwordChanged");
}

const sf_route sf_auth_password_page = {
    SF_GET("/account/password", form),
    .page = true,
    .requireAuth = true,
};

const sf_route sf_auth_password_submit = {
    SF_POST("/account/password", submit),
    SF_AUTH_PASSWORD_RULES,
    .fields = SF_FIELDS(SF_AUTH_PASSWORD_FIELDS),
    .page = true,
    .form = form,
    .once = true,
};

#include "pages.h"

static sf_response *form(sf_request *req)
{
    bool open = sf_auth_signup_is_open(sf_request_app(req));
    return sf_reply_page(req, open ? 200 : 404, "auth/signup.html", "{s:b, s:{s:b}}",
                         "signUpIsOpen", open, "notice", sf_auth_page_notice(req), true);
}

static sf_response *submit(sf_request *req)
{
    sf_response *refusal = sf_auth_signup(req);
    return refusal ? refusal : sf_auth_page_done(req, "/signup", "linkSent");
}

const sf_route sf_auth_signup_page = {
    SF_GET("/signup", form),
    .page = true,
};

const sf_route sf_auth_signup_submit = {
    SF_POST("/signup", submit),
    SF_AUTH_SIGNUP_RULES,
    .fields = SF_FIELDS(SF_AUTH_SIGNUP_FIELDS),
    .page = true,
    .form = form,
};

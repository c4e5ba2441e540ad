#include "pages.h"

static sf_response *form(sf_request *req)
{
    bool open = sf_auth_signup_is_open(sf_request_app(req));
    if (open && sf_request_user(req)) {
        const char *next = sf_auth_page_next(req);
        return sf_auth_page_arrive(req, next ? next : "/account");
    }
    return sf_auth_page_ask(req, open ? 200 : 404, "auth/signup.html");
}

static sf_response *submit(sf_request *req)
{
    sf_response *refusal = sf_auth_signup(req, sf_auth_page_next(req));
    return refusal ? refusal : sf_auth_page_sent(req, "/signup");
}

const sf_route sf_auth_signup_page = {
    SF_GET("/signup", form),
    .page = true,
    .fields = SF_FIELDS(SF_AUTH_NEXT_FIELD, SF_AUTH_SENT_FIELD),
};

const sf_route sf_auth_signup_submit = {
    SF_POST("/signup", submit),
    SF_AUTH_SIGNUP_RULES,
    .fields = SF_FIELDS(SF_AUTH_SIGNUP_FIELDS, SF_AUTH_NEXT_FIELD),
    .page = true,
    .form = form,
    .once = true,
};

#include "pages.h"

static sf_response *form(sf_request *req)
{
    const char *challenge = sf_request_cookie(req, SF_AUTH_CHALLENGE_COOKIE);
    bool alive = sf_auth_token_email(req, SF_AUTH_CHALLENGE, challenge) != NULL;
    return sf_reply_page(req, alive ? 200 : 400, "auth/login-verify.html", "{s:s*, s:s*}",
                         "challenge", alive ? challenge : NULL, "next",
                         sf_text_url_encode(sf_request_arena(req), sf_auth_page_next(req)));
}

static sf_response *submit(sf_request *req)
{
    sf_auth_entry entry;
    sf_response *refusal = sf_auth_verify(req, &entry);
    if (refusal)
        return refusal;
    sf_reply_cookie(req, &(sf_cookie){ .name = SF_AUTH_CHALLENGE_COOKIE });
    return sf_reply_redirect(req, sf_auth_page_next(req));
}

const sf_route sf_auth_verify_page = {
    SF_GET("/login/verify", form),
    .page = true,
    .fields = SF_FIELDS(SF_AUTH_NEXT_FIELD),
};

const sf_route sf_auth_verify_submit = {
    SF_POST("/login/verify", submit),
    SF_AUTH_VERIFY_RULES,
    .fields = SF_FIELDS(SF_AUTH_VERIFY_FIELDS, SF_AUTH_NEXT_FIELD),
    .page = true,
    .form = form,
};

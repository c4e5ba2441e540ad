#include "pages.h"

static sf_response *form(sf_request *req)
{
    return sf_reply_page(req, 200, "auth/login.html", "{s:b, s:{s:b}}", "signUpIsOpen",
                         sf_auth_signup_is_open(sf_request_app(req)), "notice",
                         sf_auth_page_notice(req), true);
}

static sf_response *show(sf_request *req)
{
    return sf_request_user(req) ? sf_reply_redirect(req, sf_auth_page_next(req)) : form(req);
}

static sf_response *submit(sf_request *req)
{
    sf_auth_entry entry;
    sf_response *refusal = sf_auth_login(req, &entry);
    if (refusal)
        return refusal;
    if (!entry.challenge)
        return sf_reply_redirect(req, sf_auth_page_next(req));

    sf_arena *arena = sf_request_arena(req);
    const char *next = sf_text_url_encode(arena, sf_auth_page_next(req));
    sf_reply_cookie(req,
                    &(sf_cookie){ .name = SF_AUTH_CHALLENGE_COOKIE, .value = entry.challenge });
    return sf_reply_redirect(req,
                             sf_arena_printf(arena, "/login/verify?next=%s", next ? next : ""));
}

const sf_route sf_auth_login_page = {
    SF_GET("/login", show),
    .page = true,
    .fields = SF_FIELDS(SF_AUTH_NEXT_FIELD),
};

const sf_route sf_auth_login_submit = {
    SF_POST("/login", submit),
    SF_AUTH_LOGIN_RULES,
    .fields = SF_FIELDS(SF_AUTH_LOGIN_FIELDS, SF_AUTH_NEXT_FIELD),
    .page = true,
    .form = form,
};

#include "pages.h"

/* Following a link signs nobody out, since any site can link here. */
static sf_response *logout_form(sf_request *req)
{
    if (!sf_request_user(req))
        return sf_auth_page_done(req, sf_auth_page_address(req, "/login", sf_auth_page_next(req)),
                                 "signedOut");
    return sf_reply_template(req, 200, "auth/logout.html", SF_JSON());
}

static sf_response *log_out(sf_request *req)
{
    sf_auth_logout(req);
    sf_auth_forget_session_cookie(req);
    return sf_auth_page_done(req, sf_auth_page_address(req, "/login", sf_auth_page_next(req)),
                             "signedOut");
}

/* No requireAuth: someone whose session has run out should not sign in just to sign out. */
const sf_route sf_auth_logout_page = {
    SF_GET("/logout", logout_form),
    SF_AUTH_SIGNS_OUT,
    .page = true,
    .fields = SF_FIELDS(SF_AUTH_NEXT_FIELD),
};

const sf_route sf_auth_logout_submit = {
    SF_POST("/logout", log_out),
    SF_AUTH_SIGNS_OUT,
    .page = true,
    .fields = SF_FIELDS(SF_AUTH_NEXT_FIELD),
    .failure = SF_AUTH_STILL_SIGNED_IN,
};

/* Where an account without a password confirms itself before a sensitive change. */
static sf_response *show_confirm(sf_request *req)
{
    sf_auth_session session;
    sf_auth_result result = sf_auth_session_require(req, &session);
    if (result.fault)
        return sf_auth_refusal(req, result);
    const char *next = sf_auth_page_next(req);
    sf_task task = sf_request_task(req);
    /* An account that must enrol reaches no method's routes, so it can only sign in again. */
    bool must_enrol = sf_auth_must_enrol(&task, &session.user);
    /* clang-format off */
    return sf_reply_template(req, 200, "auth/confirm.html", SF_JSON(
        "methods", must_enrol ? NULL : sf_auth_page_methods(req, &session.user),
        "nextQuery", sf_auth_page_query(req, next ? next : "/account")));
    /* clang-format on */
}

const sf_route sf_auth_confirm_page = {
    SF_GET("/account/confirm", show_confirm),
    .page = true,
    SF_AUTH_MANAGES_ACCOUNT,
    .fields = SF_FIELDS(SF_AUTH_NEXT_FIELD),
};

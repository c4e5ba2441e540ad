#include "pages.h"

static sf_response *form(sf_request *req)
{
    /* clang-format off */
    return sf_reply_template(req, 200, "auth/login.html", SF_JSON(
        "signUpIsOpen", sf_auth_signup_is_open(sf_request_app(req)),
        "notice", SF_JSON(sf_auth_page_notice(req), true),
        "form", SF_JSON("email", sf_auth_page_kept_email(req)),
        "nextQuery", sf_auth_page_query(req, sf_auth_page_next(req))));
    /* clang-format on */
}

static sf_response *show(sf_request *req)
{
    return sf_request_user(req) ? sf_auth_page_arrive(req, sf_auth_page_next(req)) : form(req);
}

static sf_response *submit(sf_request *req)
{
    sf_auth_entry entry;
    sf_response *refusal = sf_auth_login(req, &entry);
    if (entry.token)
        return sf_auth_page_arrive(req, sf_auth_page_next(req));
    sf_auth_page_keep_email(req, sf_request_field(req, "email"));
    if (refusal)
        return refusal;

    sf_reply_cookie(req,
                    &(sf_cookie){ .name = SF_AUTH_CHALLENGE_COOKIE, .value = entry.challenge });
    return sf_reply_redirect(req,
                             sf_auth_page_address(req, "/login/verify", sf_auth_page_next(req)));
}

/* A link would leave the typed email behind, so the form itself leads to the other forms. */
static sf_response *leave(sf_request *req)
{
    sf_arena *arena = sf_request_arena(req);
    sf_auth_page_keep_email(req, sf_text_canonical(arena, sf_request_field(req, "email")));
    return sf_reply_redirect(
        req, sf_auth_page_address(req, sf_request_field(req, "to"), sf_auth_page_next(req)));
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
    .once = true,
};

const sf_route sf_auth_login_leave = {
    SF_POST("/login/leave", leave),
    .fields =
        SF_FIELDS({ .name = "to", .required = true, .choices = SF_NAMES("/reset", "/signup") },
                  { .name = "email" }, SF_AUTH_NEXT_FIELD),
    .maxBody = 16384,
    .page = true,
};

#include "pages.h"
#include "password/flows.h"
#include "sessions/required.h"

#include <sf/mail.h>

static sf_response *login_form(sf_request *req)
{
    const sf_app *app = sf_request_app(req);
    bool no_mail = !sf_mail_available(app);
    /* clang-format off */
    return sf_reply_template(req, 200, "auth/login.html", SF_JSON(
        "signUpIsOpen", (bool)(sf_auth_state_of(app)->signup_open && !no_mail),
        "noMail", no_mail,
        "methods", sf_auth_page_methods(req, NULL),
        "work", sf_auth_page_work(req),
        "notice", SF_JSON(sf_auth_page_notice(req), true),
        "form", SF_JSON("email", sf_auth_page_kept_email(req)),
        "nextQuery", sf_auth_page_query(req, sf_auth_page_next(req))));
    /* clang-format on */
}

static sf_response *show_login(sf_request *req)
{
    const char *next = sf_auth_page_next(req);
    if (sf_auth_is_held_back(req))
        return sf_auth_page_arrive(req, sf_auth_page_address(req, SF_AUTH_ENROL_PAGE, next));
    return sf_request_user(req) ? sf_auth_page_arrive(req, next) : login_form(req);
}

static sf_response *log_in(sf_request *req)
{
    sf_auth_entry entry;
    sf_auth_result result = sf_auth_login(req, sf_request_field(req, "email"),
                                          sf_request_field(req, "password"), &entry);
    if (!entry.token)
        sf_auth_page_keep_email(req, sf_request_field(req, "email"));
    return sf_auth_page_enter(req, result, &entry, sf_auth_page_next(req));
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
    SF_GET("/login", show_login),
    .page = true,
    .fields = SF_FIELDS(SF_AUTH_NEXT_FIELD),
};

const sf_route sf_auth_login_submit = {
    SF_POST("/login", log_in),
    SF_AUTH_LOGIN_RULES,
    .fields = SF_FIELDS(SF_AUTH_LOGIN_FIELDS, SF_AUTH_NEXT_FIELD),
    .page = true,
    .form = login_form,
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

static sf_response *password_form(sf_request *req)
{
    sf_auth_session session;
    sf_auth_result result = sf_auth_session_require(req, &session);
    if (result.fault)
        return sf_auth_refusal(req, result);
    return sf_reply_template(
        req, 200, "auth/password.html",
        SF_JSON("policy", sf_auth_page_policy(req), "owner", sf_auth_page_owner(req, &session)));
}

static sf_response *change_password(sf_request *req)
{
    sf_auth_entry entry;
    sf_auth_result result = sf_auth_change_password(req, sf_request_field(req, "currentPassword"),
                                                    sf_request_field(req, "newPassword"), &entry);
    if (result.fault)
        return sf_auth_refusal(req, result);
    sf_auth_entry_cookies(req, &entry);
    return sf_auth_page_done(req, "/account", "passwordChanged");
}

const sf_route sf_auth_password_page = {
    SF_GET("/account/password", password_form),
    .page = true,
    SF_AUTH_MANAGES_ACCOUNT,
};

const sf_route sf_auth_password_submit = {
    SF_POST("/account/password", change_password),
    SF_AUTH_PASSWORD_RULES,
    .fields = SF_FIELDS(SF_AUTH_PASSWORD_FIELDS),
    .page = true,
    .form = password_form,
    .once = true,
};

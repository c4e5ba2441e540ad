#include "pages.h"
#include "links/flows.h"
#include "links/mail.h"

#include <string.h>

/* The form that asks for a mailed link, or after link_sent the note that it is sent. */
static sf_response *ask_form(sf_request *req, int status, const char *name)
{
    sf_auth_result mail = sf_auth_require_mail(req);
    if (mail.fault && status == 200)
        return sf_auth_refusal(req, mail);
    const char *email = sf_auth_page_kept_email(req);
    bool sent =
        email && strcmp(sf_request_method(req), "POST") != 0 && sf_request_field(req, "sent");
    /* clang-format off */
    return sf_reply_template(req, status, name, SF_JSON(
        "signUpIsOpen", sf_auth_state_of(sf_request_app(req))->signup_open,
        "notice", SF_JSON("linkSent", sent),
        "form", SF_JSON("email", email),
        "nextQuery", sf_auth_page_query(req, sf_auth_page_next(req))));
    /* clang-format on */
}

static sf_response *link_sent(sf_request *req, const char *path)
{
    const char *next = sf_auth_page_next(req);
    sf_auth_page_keep_email(req, sf_request_field(req, "email"));
    return sf_reply_redirect(req, sf_arena_printf(sf_request_arena(req), "%s%ssent=1",
                                                  sf_auth_page_address(req, path, next),
                                                  next ? "&" : "?"));
}

/* Opening a link spends nothing, because mail scanners open links too. */
static sf_response *link_form(sf_request *req, const char *name, const sf_auth_purpose *purpose)
{
    sf_auth_token link = sf_auth_page_token(req, purpose, "token");
    const char *next_query = sf_auth_page_query(req, link.journey.next);
    if (!link.live)
        return sf_reply_template(req, 400, name,
                                 SF_JSON("nextQuery", next_query, "noMail",
                                         (bool)!sf_mail_available(sf_request_app(req))));
    /* clang-format off */
    return sf_reply_template(req, 200, name, SF_JSON(
        "token", sf_request_field(req, "token"),
        "email", link.user.email,
        "policy", sf_auth_page_policy(req),
        "work", sf_auth_page_work(req),
        "nextQuery", next_query));
    /* clang-format on */
}

static sf_response *reset_form(sf_request *req)
{
    return ask_form(req, 200, "auth/reset.html");
}

/* The mail to someone who signs up again leads here, with a hint at what they had typed. */
static sf_response *show_reset(sf_request *req)
{
    if (!sf_request_field(req, "hint"))
        return reset_form(req);
    sf_auth_token hint = sf_auth_page_token(req, &sf_auth_hint_link, "hint");
    sf_auth_page_keep_email(req, hint.user.email);
    return sf_reply_redirect(req, sf_auth_page_address(req, "/reset", hint.journey.next));
}

static sf_response *ask_to_reset(sf_request *req)
{
    sf_auth_result result =
        sf_auth_reset(req, sf_request_field(req, "email"), sf_auth_page_next(req));
    return result.fault ? sf_auth_refusal(req, result) : link_sent(req, "/reset");
}

const sf_route sf_auth_reset_page = {
    SF_GET("/reset", show_reset),
    .page = true,
    .fields = SF_FIELDS(SF_AUTH_NEXT_FIELD, { .name = "sent", .in = SF_QUERY },
                        { .name = "hint", .in = SF_QUERY }),
};

const sf_route sf_auth_reset_submit = {
    SF_POST("/reset", ask_to_reset),
    SF_AUTH_RESET_RULES,
    .fields = SF_FIELDS(SF_AUTH_EMAIL_FIELD, SF_AUTH_NEXT_FIELD),
    .page = true,
    .form = reset_form,
    .once = true,
};

static sf_response *reset_link_form(sf_request *req)
{
    return link_form(req, "auth/reset-confirm.html", &sf_auth_reset_link);
}

static bool is_signed_in_to_another(sf_request *req, const char *email)
{
    const sf_user *user = sf_request_user(req);
    return email && user && user->email && strcmp(user->email, email) != 0;
}

static sf_response *set_password(sf_request *req)
{
    sf_auth_token link = sf_auth_page_token(req, &sf_auth_reset_link, "token");
    sf_auth_entry entry;
    sf_auth_result result = sf_auth_reset_confirm(req, sf_request_field(req, "token"),
                                                  sf_request_field(req, "password"), &entry);
    if (result.fault)
        return sf_auth_refusal(req, result);
    sf_auth_entry_cookies(req, &entry);
    sf_auth_page_keep_email(req, link.user.email);
    if (is_signed_in_to_another(req, link.user.email))
        return sf_auth_page_go(req, sf_auth_page_address(req, "/reset/done", link.journey.next));
    return sf_auth_page_done(req, sf_auth_page_address(req, "/login", link.journey.next),
                             "passwordReset");
}

/* The sign-in page would send this browser on without a word. */
static sf_response *offer_to_switch(sf_request *req)
{
    const char *email = sf_auth_page_kept_email(req);
    const char *next = sf_auth_page_next(req);
    if (!is_signed_in_to_another(req, email))
        return sf_reply_redirect(req, sf_auth_page_address(req, "/login", next));
    return sf_reply_template(req, 200, "auth/reset-done.html",
                             SF_JSON("email", email, "nextQuery", sf_auth_page_query(req, next)));
}

const sf_route sf_auth_reset_confirm_page = {
    SF_GET("/reset/confirm", reset_link_form),
    .page = true,
    .fields = SF_FIELDS(SF_AUTH_TOKEN_FIELD),
};

const sf_route sf_auth_reset_confirm_submit = {
    SF_POST("/reset/confirm", set_password),
    SF_AUTH_RESET_CONFIRM_RULES,
    .fields = SF_FIELDS(SF_AUTH_LINK_FIELDS),
    .page = true,
    .form = reset_link_form,
    .once = true,
};

const sf_route sf_auth_reset_done_page = {
    SF_GET("/reset/done", offer_to_switch),
    .page = true,
    .fields = SF_FIELDS(SF_AUTH_NEXT_FIELD),
};

static sf_response *signup_form(sf_request *req)
{
    bool open = sf_auth_state_of(sf_request_app(req))->signup_open;
    if (open && sf_request_user(req)) {
        const char *next = sf_auth_page_next(req);
        return sf_auth_page_arrive(req, next ? next : "/account");
    }
    return ask_form(req, open ? 200 : 404, "auth/signup.html");
}

static sf_response *ask_to_sign_up(sf_request *req)
{
    sf_auth_result result =
        sf_auth_signup(req, sf_request_field(req, "email"), sf_auth_page_next(req));
    return result.fault ? sf_auth_refusal(req, result) : link_sent(req, "/signup");
}

const sf_route sf_auth_signup_page = {
    SF_GET("/signup", signup_form),
    .page = true,
    .fields = SF_FIELDS(SF_AUTH_NEXT_FIELD, { .name = "sent", .in = SF_QUERY }),
};

const sf_route sf_auth_signup_submit = {
    SF_POST("/signup", ask_to_sign_up),
    SF_AUTH_SIGNUP_RULES,
    .fields = SF_FIELDS(SF_AUTH_EMAIL_FIELD, SF_AUTH_NEXT_FIELD),
    .page = true,
    .form = signup_form,
    .once = true,
};

static sf_response *signup_link_form(sf_request *req)
{
    return link_form(req, "auth/signup-confirm.html", &sf_auth_signup_link);
}

static sf_response *create_account(sf_request *req)
{
    const char *next = sf_auth_page_token(req, &sf_auth_signup_link, "token").journey.next;
    sf_auth_entry entry;
    sf_auth_result result = sf_auth_signup_confirm(req, sf_request_field(req, "token"),
                                                   sf_request_field(req, "password"), &entry);
    if (!result.fault && !next)
        sf_reply_flash(req, "signedUp", NULL);
    return sf_auth_page_enter(req, result, &entry, next ? next : "/account");
}

const sf_route sf_auth_signup_confirm_page = {
    SF_GET("/signup/confirm", signup_link_form),
    .page = true,
    .fields = SF_FIELDS(SF_AUTH_TOKEN_FIELD),
};

const sf_route sf_auth_signup_confirm_submit = {
    SF_POST("/signup/confirm", create_account),
    SF_AUTH_SIGNUP_CONFIRM_RULES,
    .fields = SF_FIELDS(SF_AUTH_LINK_FIELDS),
    .page = true,
    .form = signup_link_form,
    .once = true,
};

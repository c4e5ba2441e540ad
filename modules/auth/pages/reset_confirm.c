#include "pages.h"

#include <string.h>

static sf_response *form(sf_request *req)
{
    return sf_auth_page_link(req, "auth/reset-confirm.html", SF_AUTH_RESET);
}

static bool is_signed_in_to_another(sf_request *req, const char *email)
{
    const sf_user *user = sf_request_user(req);
    return email && user && user->email && strcmp(user->email, email) != 0;
}

static sf_response *submit(sf_request *req)
{
    sf_auth_token link = sf_auth_page_token(req, SF_AUTH_RESET, "token");
    sf_response *refusal = sf_auth_reset_confirm(req);
    if (refusal)
        return refusal;
    sf_auth_page_keep_email(req, link.user.email);
    if (is_signed_in_to_another(req, link.user.email))
        return sf_reply_redirect(req, sf_auth_page_address(req, "/reset/done", link.journey.next));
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
    SF_GET("/reset/confirm", form),
    .page = true,
    .fields = SF_FIELDS(SF_AUTH_LINK_FIELD),
};

const sf_route sf_auth_reset_confirm_submit = {
    SF_POST("/reset/confirm", submit),
    SF_AUTH_RESET_CONFIRM_RULES,
    .fields = SF_FIELDS(SF_AUTH_RESET_CONFIRM_FIELDS),
    .page = true,
    .form = form,
    .once = true,
};

const sf_route sf_auth_reset_done_page = {
    SF_GET("/reset/done", offer_to_switch),
    .page = true,
    .fields = SF_FIELDS(SF_AUTH_NEXT_FIELD),
};

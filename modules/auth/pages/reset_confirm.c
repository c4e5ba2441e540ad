#include "pages.h"

static sf_response *form(sf_request *req)
{
    return sf_auth_page_link(req, "auth/reset-confirm.html", SF_AUTH_RESET);
}

static sf_response *submit(sf_request *req)
{
    sf_response *refusal = sf_auth_reset_confirm(req);
    return refusal ? refusal : sf_auth_page_done(req, "/login", "passwordReset");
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
};

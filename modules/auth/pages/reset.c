#include "pages.h"

static sf_response *form(sf_request *req)
{
    return sf_reply_page(req, 200, "auth/reset.html", "{s:{s:b}}", "notice",
                         sf_auth_page_notice(req), true);
}

static sf_response *submit(sf_request *req)
{
    sf_response *refusal = sf_auth_reset(req);
    return refusal ? refusal : sf_auth_page_done(req, "/reset", "linkSent");
}

const sf_route sf_auth_reset_page = {
    SF_GET("/reset", form),
    .page = true,
};

const sf_route sf_auth_reset_submit = {
    SF_POST("/reset", submit),
    SF_AUTH_RESET_RULES,
    .fields = SF_FIELDS(SF_AUTH_RESET_FIELDS),
    .page = true,
    .form = form,
};

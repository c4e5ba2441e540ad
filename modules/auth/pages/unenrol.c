#include "pages.h"

static sf_response *form(sf_request *req)
{
    return sf_reply_page(req, 200, "auth/unenrol.html", NULL);
}

static sf_response *submit(sf_request *req)
{
    sf_response *refusal = sf_auth_unenrol(req);
    return refusal ? refusal : sf_auth_page_done(req, "/account", "twoFactorOff");
}

const sf_route sf_auth_unenrol_page = {
    SF_GET("/account/2fa/off", form),
    .page = true,
    .requireAuth = true,
};

const sf_route sf_auth_unenrol_submit = {
    SF_POST("/account/2fa/off", submit),
    SF_AUTH_UNENROL_RULES,
    .fields = SF_FIELDS(SF_AUTH_UNENROL_FIELDS),
    .page = true,
    .form = form,
};

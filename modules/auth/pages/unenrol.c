#include "pages.h"

/* Turning the second factor off and replacing its recovery codes both need it to be on. */
static sf_response *form_while_on(sf_request *req, const char *name)
{
    sf_auth_second_factor factor;
    sf_response *refusal = sf_auth_second_factor_status(req, &factor);
    if (refusal)
        return refusal;
    return factor.on ? sf_reply_template(req, 200, name, SF_JSON())
                     : sf_auth_page_done(req, "/account", "twoFactorOff");
}

static sf_response *form(sf_request *req)
{
    return form_while_on(req, "auth/unenrol.html");
}

static sf_response *submit(sf_request *req)
{
    sf_response *refusal = sf_auth_unenrol(req);
    return refusal ? refusal : sf_auth_page_done(req, "/account", "twoFactorOff");
}

static sf_response *renew_form(sf_request *req)
{
    return form_while_on(req, "auth/renew-codes.html");
}

static sf_response *renew(sf_request *req)
{
    sf_response *refusal = sf_auth_renew_codes(req, NULL);
    return refusal ? refusal : sf_reply_redirect(req, "/account/2fa/codes");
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
    .once = true,
};

const sf_route sf_auth_renew_page = {
    SF_GET("/account/2fa/renew", renew_form),
    .page = true,
    .requireAuth = true,
};

const sf_route sf_auth_renew_submit = {
    SF_POST("/account/2fa/renew", renew),
    SF_AUTH_RENEW_RULES,
    .fields = SF_FIELDS(SF_AUTH_RENEW_FIELDS),
    .page = true,
    .form = renew_form,
    .once = true,
};

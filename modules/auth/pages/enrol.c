#include "pages.h"

static sf_response *form(sf_request *req)
{
    sf_auth_second_factor factor;
    sf_response *refusal = sf_auth_second_factor_status(req, &factor);
    if (refusal)
        return refusal;
    if (factor.on)
        return sf_auth_page_done(req, "/account", "twoFactorOn");
    return sf_reply_template(req, 200, "auth/enrol.html",
                             SF_JSON("notice", SF_JSON(sf_auth_page_notice(req), true)));
}

static sf_response *submit(sf_request *req)
{
    sf_auth_enrolment enrolment;
    sf_response *refusal = sf_auth_enrol(req, &enrolment);
    return refusal ? refusal : sf_reply_redirect(req, "/account/2fa/confirm");
}

const sf_route sf_auth_enrol_page = {
    SF_GET("/account/2fa", form),
    .page = true,
    .requireAuth = true,
};

const sf_route sf_auth_enrol_submit = {
    SF_POST("/account/2fa", submit),
    SF_AUTH_ENROL_RULES,
    .fields = SF_FIELDS(SF_AUTH_ENROL_FIELDS),
    .page = true,
    .form = form,
    .once = true,
};

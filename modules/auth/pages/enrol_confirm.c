#include "pages.h"

static sf_response *form(sf_request *req)
{
    sf_auth_second_factor factor;
    sf_response *refusal = sf_auth_second_factor_status(req, &factor);
    if (refusal)
        return refusal;
    if (factor.on)
        return sf_reply_redirect(req, "/account/2fa/codes");
    if (factor.expired)
        return sf_auth_page_done(req, "/account/2fa", "enrolmentExpired");
    if (!factor.pending.secret)
        return sf_reply_redirect(req, "/account");
    return sf_reply_template(req, 200, "auth/enrol-confirm.html",
                             SF_JSON("secret", factor.pending.secret, "uri", factor.pending.uri,
                                     "qr", factor.pending.qr));
}

static sf_response *submit(sf_request *req)
{
    sf_response *refusal = sf_auth_enrol_confirm(req, NULL);
    return refusal ? refusal : sf_reply_redirect(req, "/account/2fa/codes");
}

static sf_response *show_codes(sf_request *req)
{
    const char *const *codes;
    sf_response *refusal = sf_auth_unsaved_codes(req, &codes);
    if (refusal)
        return refusal;
    if (!codes)
        return sf_auth_page_done(req, "/account", "codesGone");
    return sf_reply_template(req, 200, "auth/recovery-codes.html", SF_JSON("codes", codes));
}

static sf_response *forget_codes(sf_request *req)
{
    sf_response *refusal = sf_auth_codes_saved(req);
    return refusal ? refusal : sf_reply_redirect(req, "/account");
}

const sf_route sf_auth_enrol_confirm_page = {
    SF_GET("/account/2fa/confirm", form),
    .page = true,
    .requireAuth = true,
};

const sf_route sf_auth_enrol_confirm_submit = {
    SF_POST("/account/2fa/confirm", submit),
    SF_AUTH_ENROL_CONFIRM_RULES,
    .fields = SF_FIELDS(SF_AUTH_ENROL_CONFIRM_FIELDS),
    .page = true,
    .form = form,
    .once = true,
};

const sf_route sf_auth_codes_page = {
    SF_GET("/account/2fa/codes", show_codes),
    .page = true,
    .requireAuth = true,
};

const sf_route sf_auth_codes_submit = {
    SF_POST("/account/2fa/codes", forget_codes),
    .page = true,
    .requireAuth = true,
};

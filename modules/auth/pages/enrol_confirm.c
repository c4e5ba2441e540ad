#include "pages.h"

static sf_response *form(sf_request *req)
{
    sf_auth_second_factor factor;
    sf_response *refusal = sf_auth_second_factor_status(req, &factor);
    if (refusal)
        return refusal;
    if (!factor.pending.secret)
        return sf_reply_redirect(req, "/account");
    return sf_reply_page(req, 200, "auth/enrol-confirm.html", "{s:s, s:s, s:s}", "secret",
                         factor.pending.secret, "uri", factor.pending.uri, "qr", factor.pending.qr);
}

/* No redirect: only their hashes are kept, so this response alone can show the codes. */
static sf_response *submit(sf_request *req)
{
    json_t *codes;
    sf_response *refusal = sf_auth_enrol_confirm(req, &codes);
    return refusal ? refusal
                   : sf_reply_page(req, 200, "auth/recovery-codes.html", "{s:O}", "codes", codes);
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
};

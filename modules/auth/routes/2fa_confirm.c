#include "routes/routes.h"

static sf_response *reply_codes(sf_request *req,
                                sf_response *(*flow)(sf_request *, const char *const **))
{
    const char *const *codes;
    sf_response *refusal = flow(req, &codes);
    return refusal ? refusal : sf_reply(req, 200, SF_JSON("ok", true, "recoveryCodes", codes));
}

static sf_response *turn_on(sf_request *req)
{
    return reply_codes(req, sf_auth_enrol_confirm);
}

static sf_response *renew(sf_request *req)
{
    return reply_codes(req, sf_auth_renew_codes);
}

const sf_route sf_auth_2fa_confirm_route = {
    SF_POST("/api/2fa/confirm", turn_on),
    .summary = "Turn the second factor on, and get the recovery codes",
    SF_AUTH_ENROL_CONFIRM_RULES,
    .fields = SF_FIELDS(SF_AUTH_ENROL_CONFIRM_FIELDS),
};

const sf_route sf_auth_2fa_renew_route = {
    SF_POST("/api/2fa/recovery-codes", renew),
    .summary = "Replace the recovery codes with new ones",
    SF_AUTH_RENEW_RULES,
    .fields = SF_FIELDS(SF_AUTH_RENEW_FIELDS),
};

#include "routes/routes.h"

static sf_response *turn_on(sf_request *req)
{
    json_t *codes;
    sf_response *refusal = sf_auth_enrol_confirm(req, &codes);
    if (refusal)
        return refusal;
    return sf_reply_json(req, 200, "{s:b, s:O}", "ok", true, "recoveryCodes", codes);
}

const sf_route sf_auth_2fa_confirm_route = {
    SF_POST("/api/2fa/confirm", turn_on),
    .summary = "Turn the second factor on, and get the recovery codes",
    SF_AUTH_ENROL_CONFIRM_RULES,
    .fields = SF_FIELDS(SF_AUTH_ENROL_CONFIRM_FIELDS),
};

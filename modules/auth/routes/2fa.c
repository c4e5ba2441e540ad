#include "routes/routes.h"

static sf_response *show_status(sf_request *req)
{
    sf_auth_second_factor status;
    sf_response *refusal = sf_auth_second_factor_status(req, &status);
    if (refusal)
        return refusal;
    return sf_reply(req, 200,
                    SF_JSON("enabled", status.on, "recoveryCodesLeft", status.recovery_codes));
}

const sf_route sf_auth_2fa_route = {
    SF_GET("/api/2fa", show_status),
    .summary = "Tell whether the second factor is on",
    .requireAuth = true,
};

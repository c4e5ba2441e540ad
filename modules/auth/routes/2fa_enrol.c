#include "routes/routes.h"

static sf_response *enrol(sf_request *req)
{
    sf_auth_enrolment enrolment;
    sf_response *refusal = sf_auth_enrol(req, &enrolment);
    if (refusal)
        return refusal;
    return sf_reply(
        req, 200,
        SF_JSON("ok", true, "secret", enrolment.secret, "uri", enrolment.uri, "qr", enrolment.qr));
}

const sf_route sf_auth_2fa_enrol_route = {
    SF_POST("/api/2fa/enrol", enrol),
    .summary = "Get a secret for an authenticator app",
    SF_AUTH_ENROL_RULES,
    .fields = SF_FIELDS(SF_AUTH_ENROL_FIELDS),
};

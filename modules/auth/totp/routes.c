#include "totp/flows.h"

static sf_response *show_status(sf_request *req)
{
    sf_auth_session session;
    sf_auth_result result = sf_auth_session_require(req, &session);
    if (result.fault)
        return sf_auth_refusal(req, result);
    sf_auth_totp_state state = sf_auth_totp_state_of(req, &session);
    return sf_reply(req, 200,
                    SF_JSON("enabled", state.on, "recoveryCodesLeft", state.recovery_codes));
}

const sf_route sf_auth_2fa_route = {
    SF_GET("/api/2fa", show_status),
    .summary = "Tell whether the second factor is on",
    SF_AUTH_MANAGES_ACCOUNT,
};

static sf_response *verify_code(sf_request *req)
{
    sf_auth_entry entry;
    bool outlasted;
    sf_auth_result result = sf_auth_verify(req, sf_request_field(req, "challenge"),
                                           sf_request_field(req, "code"), &entry, &outlasted);
    return sf_auth_reply_entry(req, result, &entry);
}

const sf_route sf_auth_2fa_verify_route = {
    SF_POST("/api/2fa/verify", verify_code),
    .summary = "Finish signing in with a one-time code or a recovery code",
    SF_AUTH_VERIFY_RULES,
    .fields = SF_FIELDS(SF_AUTH_VERIFY_FIELDS),
};

static sf_response *enrol(sf_request *req)
{
    sf_auth_enrolment enrolment;
    sf_auth_result result = sf_auth_enrol(req, sf_request_field(req, "password"), &enrolment);
    if (result.fault)
        return sf_auth_refusal(req, result);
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

static sf_response *turn_on(sf_request *req)
{
    const char *const *codes = NULL;
    sf_auth_entry entry;
    sf_auth_result result =
        sf_auth_enrol_confirm(req, sf_request_field(req, "code"), &codes, &entry);
    return sf_auth_reply_renewed(req, result, &entry, 200, SF_JSON("recoveryCodes", codes));
}

static sf_response *renew(sf_request *req)
{
    const char *const *codes;
    sf_auth_result result = sf_auth_renew_codes(req, sf_request_field(req, "password"),
                                                sf_request_field(req, "code"), &codes);
    if (result.fault)
        return sf_auth_refusal(req, result);
    return sf_reply(req, 200, SF_JSON("ok", true, "recoveryCodes", codes));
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
    SF_AUTH_BOTH_FACTORS_RULES,
    .fields = SF_FIELDS(SF_AUTH_BOTH_FACTORS_FIELDS),
};

static sf_response *turn_off(sf_request *req)
{
    return sf_auth_reply_ok(req, sf_auth_unenrol(req, sf_request_field(req, "password"),
                                                 sf_request_field(req, "code")));
}

const sf_route sf_auth_2fa_disable_route = {
    SF_POST("/api/2fa/disable", turn_off),
    .summary = "Turn the second factor off",
    SF_AUTH_BOTH_FACTORS_RULES,
    .fields = SF_FIELDS(SF_AUTH_BOTH_FACTORS_FIELDS),
};

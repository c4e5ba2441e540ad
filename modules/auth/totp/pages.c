#include "pages.h"
#include "sessions/required.h"
#include "totp/flows.h"

static sf_response *verify_form(sf_request *req)
{
    const char *next = sf_auth_page_next(req);
    const char *challenge = sf_request_cookie(req, SF_AUTH_CHALLENGE_COOKIE);
    sf_task task = sf_request_task(req);
    sf_auth_token token = sf_auth_token_find(&task, &sf_auth_challenge, challenge);
    if (!token.live)
        challenge = NULL;
    if (!challenge && sf_request_user(req))
        return sf_auth_page_arrive(req, next);

    /* clang-format off */
    return sf_reply_template(req, challenge ? 200 : 400, "auth/login-verify.html", SF_JSON(
        "challenge", challenge,
        "withoutCodes", (bool)!token.user.totp_secret,
        "methods", challenge ? sf_auth_page_methods(req, &token.user) : NULL,
        "next", sf_text_url_encode(sf_request_arena(req), next ? next : "/"),
        "nextQuery", sf_auth_page_query(req, next)));
    /* clang-format on */
}

static sf_response *verify_code(sf_request *req)
{
    sf_task task = sf_request_task(req);
    const char *challenge = sf_request_field(req, "challenge");
    sf_auth_entry entry;
    bool outlasted;
    sf_auth_result result =
        sf_auth_verify(req, challenge, sf_request_field(req, "code"), &entry, &outlasted);
    /* Waiting on this page would be in vain, so it offers to start again in place of its form. */
    if (outlasted)
        sf_auth_token_spend(&task, challenge);
    return sf_auth_page_enter(req, result, &entry, sf_auth_page_next(req));
}

const sf_route sf_auth_verify_page = {
    SF_GET("/login/verify", verify_form),
    .page = true,
    .fields = SF_FIELDS(SF_AUTH_NEXT_FIELD),
};

const sf_route sf_auth_verify_submit = {
    SF_POST("/login/verify", verify_code),
    SF_AUTH_VERIFY_RULES,
    .fields = SF_FIELDS(SF_AUTH_VERIFY_FIELDS, { .name = "recovery" }, SF_AUTH_NEXT_FIELD),
    .page = true,
    .form = verify_form,
    .once = true,
};

/* The address of another step of enrolling, which passes `next` on. */
static const char *step(sf_request *req, const char *path)
{
    return sf_auth_page_address(req, path, sf_auth_page_next(req));
}

static sf_response *enrol_form(sf_request *req)
{
    sf_auth_session session;
    sf_auth_result result = sf_auth_session_require(req, &session);
    if (result.fault)
        return sf_auth_refusal(req, result);
    if (session.user.totp_secret)
        return sf_auth_page_done(req, "/account", "twoFactorOn");
    sf_task task = sf_request_task(req);
    /* clang-format off */
    return sf_reply_template(req, 200, "auth/enrol.html", SF_JSON(
        "notice", SF_JSON(sf_auth_page_notice(req), true),
        "nextQuery", sf_auth_page_query(req, sf_auth_page_next(req)),
        "mustEnrol", sf_auth_must_enrol(&task, &session.user),
        "owner", sf_auth_page_owner_both(req, &session)));
    /* clang-format on */
}

static sf_response *enrol(sf_request *req)
{
    sf_auth_enrolment enrolment;
    sf_auth_result result = sf_auth_enrol(req, sf_request_field(req, "password"), &enrolment);
    return result.fault ? sf_auth_refusal(req, result)
                        : sf_reply_redirect(req, step(req, "/account/2fa/confirm"));
}

const sf_route sf_auth_enrol_page = {
    SF_GET("/account/2fa", enrol_form),
    .page = true,
    SF_AUTH_MANAGES_ACCOUNT,
    .fields = SF_FIELDS(SF_AUTH_NEXT_FIELD),
};

const sf_route sf_auth_enrol_submit = {
    SF_POST("/account/2fa", enrol),
    SF_AUTH_ENROL_RULES,
    .fields = SF_FIELDS(SF_AUTH_ENROL_FIELDS, SF_AUTH_NEXT_FIELD),
    .page = true,
    .form = enrol_form,
    .once = true,
};

static sf_response *scan_form(sf_request *req)
{
    sf_auth_session session;
    sf_auth_result result = sf_auth_session_require(req, &session);
    if (result.fault)
        return sf_auth_refusal(req, result);
    sf_auth_totp_state factor = sf_auth_totp_state_of(req, &session);
    if (factor.on)
        return sf_reply_redirect(req, step(req, "/account/2fa/codes"));
    if (factor.expired)
        return sf_auth_page_done(req, step(req, SF_AUTH_ENROL_PAGE), "enrolmentExpired");
    if (!factor.pending.secret)
        return sf_reply_redirect(req, "/account");
    return sf_reply_template(req, 200, "auth/enrol-confirm.html",
                             SF_JSON("secret", factor.pending.secret, "uri", factor.pending.uri,
                                     "qr", factor.pending.qr));
}

static sf_response *turn_on(sf_request *req)
{
    sf_auth_entry entry;
    sf_auth_result result = sf_auth_enrol_confirm(req, sf_request_field(req, "code"), NULL, &entry);
    if (result.fault)
        return sf_auth_refusal(req, result);
    sf_auth_entry_cookies(req, &entry);
    return sf_reply_redirect(req, step(req, "/account/2fa/codes"));
}

static sf_response *show_codes(sf_request *req)
{
    sf_auth_session session;
    sf_auth_result result = sf_auth_session_require(req, &session);
    if (result.fault)
        return sf_auth_refusal(req, result);
    const char *const *codes = sf_auth_unsaved_codes(req, &session);
    if (!codes)
        return sf_auth_page_done(req, "/account", "codesGone");
    return sf_reply_template(req, 200, "auth/recovery-codes.html", SF_JSON("codes", codes));
}

static sf_response *forget_codes(sf_request *req)
{
    sf_auth_session session;
    sf_auth_result result = sf_auth_session_require(req, &session);
    if (result.fault)
        return sf_auth_refusal(req, result);
    sf_auth_codes_saved(req, &session);
    const char *next = sf_auth_page_next(req);
    return sf_reply_redirect(req, next ? next : "/account");
}

const sf_route sf_auth_enrol_confirm_page = {
    SF_GET("/account/2fa/confirm", scan_form),
    .page = true,
    SF_AUTH_MANAGES_ACCOUNT,
    .fields = SF_FIELDS(SF_AUTH_NEXT_FIELD),
};

const sf_route sf_auth_enrol_confirm_submit = {
    SF_POST("/account/2fa/confirm", turn_on),
    SF_AUTH_ENROL_CONFIRM_RULES,
    .fields = SF_FIELDS(SF_AUTH_ENROL_CONFIRM_FIELDS, SF_AUTH_NEXT_FIELD),
    .page = true,
    .form = scan_form,
    .once = true,
};

const sf_route sf_auth_codes_page = {
    SF_GET("/account/2fa/codes", show_codes),
    .page = true,
    SF_AUTH_MANAGES_ACCOUNT,
};

const sf_route sf_auth_codes_submit = {
    SF_POST("/account/2fa/codes", forget_codes),
    .page = true,
    SF_AUTH_MANAGES_ACCOUNT,
    .fields = SF_FIELDS(SF_AUTH_NEXT_FIELD),
};

/* Turning the second factor off and replacing its recovery codes both need it to be on. */
static sf_response *form_while_on(sf_request *req, const char *name)
{
    sf_auth_session session;
    sf_auth_result result = sf_auth_session_require(req, &session);
    if (result.fault)
        return sf_auth_refusal(req, result);
    return session.user.totp_secret
               ? sf_reply_template(req, 200, name,
                                   SF_JSON("owner", sf_auth_page_owner(req, &session), "methods",
                                           sf_auth_page_methods(req, &session.user)))
               : sf_auth_page_done(req, "/account", "twoFactorOff");
}

static sf_response *unenrol_form(sf_request *req)
{
    return form_while_on(req, "auth/unenrol.html");
}

static sf_response *turn_off(sf_request *req)
{
    sf_auth_result result =
        sf_auth_unenrol(req, sf_request_field(req, "password"), sf_request_field(req, "code"));
    return result.fault ? sf_auth_refusal(req, result)
                        : sf_auth_page_done(req, "/account", "twoFactorOff");
}

static sf_response *renew_form(sf_request *req)
{
    return form_while_on(req, "auth/renew-codes.html");
}

static sf_response *renew(sf_request *req)
{
    sf_auth_result result = sf_auth_renew_codes(req, sf_request_field(req, "password"),
                                                sf_request_field(req, "code"), NULL);
    return result.fault ? sf_auth_refusal(req, result)
                        : sf_reply_redirect(req, "/account/2fa/codes");
}

const sf_route sf_auth_unenrol_page = {
    SF_GET("/account/2fa/off", unenrol_form),
    .page = true,
    SF_AUTH_MANAGES_ACCOUNT,
};

const sf_route sf_auth_unenrol_submit = {
    SF_POST("/account/2fa/off", turn_off),
    SF_AUTH_BOTH_FACTORS_RULES,
    .fields = SF_FIELDS(SF_AUTH_BOTH_FACTORS_FIELDS),
    .page = true,
    .form = unenrol_form,
    .once = true,
};

const sf_route sf_auth_renew_page = {
    SF_GET("/account/2fa/renew", renew_form),
    .page = true,
    SF_AUTH_MANAGES_ACCOUNT,
};

const sf_route sf_auth_renew_submit = {
    SF_POST("/account/2fa/renew", renew),
    SF_AUTH_BOTH_FACTORS_RULES,
    .fields = SF_FIELDS(SF_AUTH_BOTH_FACTORS_FIELDS),
    .page = true,
    .form = renew_form,
    .once = true,
};

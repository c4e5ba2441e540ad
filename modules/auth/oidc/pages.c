#include "pages.h"

#include "oidc/flows.h"

/* Leads back to where the trip began, so that no address with a code in it stays on show. */
static sf_response *turn_back(sf_request *req, sf_auth_result result, sf_oidc_trip trip)
{
    if (!result.fault->code)
        return sf_auth_refusal(req, result);
    sf_reply_flash(req, "oidcRefused", sf_translate(req, result.fault->sentence));
    if (!sf_request_user(req))
        return sf_reply_redirect(req, sf_auth_page_address(req, "/login", trip.next));
    return sf_reply_redirect(req, trip.intent == SF_OIDC_CONFIRM
                                      ? sf_auth_page_address(req, "/account/confirm", trip.next)
                                      : "/account#oidc");
}

/* These begin with a link, since the CSP's form-action lets no form end at another site. */
static sf_response *set_out(sf_request *req, sf_oidc_intent intent)
{
    sf_response *refusal = sf_oidc_take_place(req);
    if (refusal)
        return refusal;
    const sf_oidc_trip trip = { .intent = intent, .next = sf_auth_page_next(req) };
    const char *url;
    sf_auth_result result = sf_oidc_start(req, sf_oidc_provider_in(req), trip, &url);
    return result.fault ? turn_back(req, result, trip) : sf_reply_redirect(req, url);
}

static sf_response *sign_in(sf_request *req)
{
    return set_out(req, SF_OIDC_SIGN_IN);
}

const sf_route sf_oidc_sign_in_page = {
    SF_GET("/oidc/:provider/login", sign_in),
    SF_OIDC_SIGN_IN_RULES,
    .fields = SF_FIELDS(SF_AUTH_NEXT_FIELD),
    .page = true,
};

static sf_response *confirm(sf_request *req)
{
    return set_out(req, SF_OIDC_CONFIRM);
}

const sf_route sf_oidc_confirm_page = {
    SF_GET("/oidc/:provider/confirm", confirm),
    SF_OIDC_CONFIRM_RULES,
    .fields = SF_FIELDS(SF_AUTH_NEXT_FIELD),
    .page = true,
};

static sf_response *come_back(sf_request *req)
{
    sf_response *refusal = sf_oidc_take_place(req);
    if (refusal)
        return refusal;
    sf_oidc_trip trip;
    sf_auth_entry entry;
    sf_auth_result result = sf_oidc_finish(req, sf_oidc_provider_in(req), &trip, &entry);
    if (result.fault)
        return turn_back(req, result, trip);
    if (trip.intent == SF_OIDC_LINK)
        return sf_auth_page_done(req, "/account#oidc", "identityLinked");
    if (trip.intent == SF_OIDC_SIGN_IN)
        return sf_auth_page_enter(req, result, &entry, trip.next);
    sf_auth_entry_cookies(req, &entry);
    return sf_reply_redirect(req, trip.next ? trip.next : "/account");
}

const sf_route sf_oidc_callback_page = {
    SF_GET("/oidc/:provider/callback", come_back),
    SF_OIDC_FINISH_RULES,
    .fields = SF_FIELDS(SF_OAUTH_FIELDS(SF_QUERY)),
    .page = true,
};

static sf_response *link_form(sf_request *req)
{
    const sf_oidc_provider *provider = sf_oidc_provider_in(req);
    if (!provider)
        return sf_auth_refusal(req, sf_auth_refuse(&sf_oidc_no_provider));
    sf_auth_session session;
    sf_auth_result result = sf_auth_session_require(req, &session);
    if (result.fault)
        return sf_auth_refusal(req, result);
    return sf_reply_template(
        req, 200, "auth/oidc-link.html",
        SF_JSON("label", provider->label, "owner", sf_auth_page_owner(req, &session)));
}

/* A page that moves on by itself ends the form's journey here, as the CSP wants. */
static sf_response *start_link(sf_request *req)
{
    sf_response *refusal = sf_oidc_take_place(req);
    if (refusal)
        return refusal;
    sf_oidc_provider *provider = sf_oidc_provider_in(req);
    const sf_oidc_trip trip = { .intent = SF_OIDC_LINK,
                                .password = sf_request_field(req, "password") };
    const char *url;
    sf_auth_result result = sf_oidc_start(req, provider, trip, &url);
    return result.fault ? sf_auth_refusal(req, result)
                        : sf_reply_template(req, 200, "auth/oidc-leave.html",
                                            SF_JSON("label", provider->label, "url", url));
}

const sf_route sf_oidc_link_page = {
    SF_GET("/oidc/:provider/link", link_form),
    SF_AUTH_MANAGES_ACCOUNT,
    .page = true,
};

const sf_route sf_oidc_link_submit = {
    SF_POST("/oidc/:provider/link", start_link),
    SF_OIDC_LINK_RULES,
    .fields = SF_FIELDS(SF_OIDC_PASSWORD_FIELD),
    .page = true,
    .form = link_form,
    .once = true,
};

static sf_response *unlink_form(sf_request *req)
{
    sf_auth_session session;
    sf_auth_result result = sf_auth_session_require(req, &session);
    if (result.fault)
        return sf_auth_refusal(req, result);
    json_t *identity =
        sf_oidc_find(sf_oidc_identities(req, &session.user), "id", sf_request_field(req, "id"));
    if (!identity)
        return sf_auth_refusal(req, sf_auth_refuse(&sf_oidc_no_identity));
    return sf_reply_template(req, 200, "auth/oidc-unlink.html",
                             SF_JSON("label", sf_oidc_text(identity, "label"), "owner",
                                     sf_auth_page_owner(req, &session)));
}

static sf_response *unlink_identity(sf_request *req)
{
    sf_auth_result result =
        sf_oidc_unlink(req, sf_request_field(req, "id"), sf_request_field(req, "password"));
    return result.fault ? sf_auth_refusal(req, result)
                        : sf_auth_page_done(req, "/account#oidc", "identityUnlinked");
}

const sf_route sf_oidc_unlink_page = {
    SF_GET("/account/identities/:id/unlink", unlink_form),
    SF_AUTH_MANAGES_ACCOUNT,
    .page = true,
};

const sf_route sf_oidc_unlink_submit = {
    SF_POST("/account/identities/:id/unlink", unlink_identity),
    SF_OIDC_UNLINK_RULES,
    .fields = SF_FIELDS(SF_OIDC_PASSWORD_FIELD),
    .page = true,
    .form = unlink_form,
    .once = true,
};

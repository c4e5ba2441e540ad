#include "oidc/flows.h"

static sf_response *list_providers(sf_request *req)
{
    sf_arena *arena = sf_request_arena(req);
    json_t *providers = sf_json_keep(arena, json_array());
    for (const sf_oidc_provider *each = sf_oidc_providers(sf_request_app(req)); each;
         each = each->next)
        sf_json_push(arena, providers, SF_JSON("name", each->name, "label", each->label));
    return sf_reply(req, 200, SF_JSON("providers", providers));
}

const sf_route sf_oidc_providers_route = {
    SF_GET("/api/oidc", list_providers),
    .summary = "List the providers that one can sign in with",
};

static sf_response *start(sf_request *req, sf_oidc_trip trip)
{
    sf_response *refusal = sf_oidc_take_place(req);
    if (refusal)
        return refusal;
    const char *url;
    sf_auth_result result = sf_oidc_start(req, sf_oidc_provider_in(req), trip, &url);
    return result.fault ? sf_auth_refusal(req, result) : sf_reply(req, 200, SF_JSON("url", url));
}

static sf_response *start_sign_in(sf_request *req)
{
    return start(req, (sf_oidc_trip){ .intent = SF_OIDC_SIGN_IN });
}

const sf_route sf_oidc_sign_in_route = {
    SF_POST("/api/oidc/:provider/login", start_sign_in),
    .summary = "Start signing in with a provider",
    SF_OIDC_SIGN_IN_RULES,
};

static sf_response *start_link(sf_request *req)
{
    const char *password = sf_request_field(req, "password");
    return start(req, (sf_oidc_trip){ .intent = SF_OIDC_LINK, .password = password });
}

const sf_route sf_oidc_link_route = {
    SF_POST("/api/oidc/:provider/link", start_link),
    .summary = "Start linking your account at a provider",
    SF_OIDC_LINK_RULES,
    .fields = SF_FIELDS(SF_OIDC_PASSWORD_FIELD),
};

static sf_response *start_confirm(sf_request *req)
{
    return start(req, (sf_oidc_trip){ .intent = SF_OIDC_CONFIRM });
}

const sf_route sf_oidc_confirm_route = {
    SF_POST("/api/oidc/:provider/confirm", start_confirm),
    .summary = "Start confirming that it is you, by signing in at a provider again",
    SF_OIDC_CONFIRM_RULES,
};

static sf_response *finish(sf_request *req)
{
    sf_response *refusal = sf_oidc_take_place(req);
    if (refusal)
        return refusal;
    sf_oidc_trip trip;
    sf_auth_entry entry;
    sf_auth_result result = sf_oidc_finish(req, sf_oidc_provider_in(req), &trip, &entry);
    return trip.intent != SF_OIDC_LINK ? sf_auth_reply_entry(req, result, &entry)
                                       : sf_auth_reply_ok(req, result);
}

const sf_route sf_oidc_finish_route = {
    SF_POST("/api/oidc/:provider/callback", finish),
    .summary = "Finish what was started, with what the provider sent back",
    SF_OIDC_FINISH_RULES,
    .fields = SF_FIELDS(SF_OAUTH_FIELDS(SF_BODY)),
};

static sf_response *list_identities(sf_request *req)
{
    sf_auth_session session;
    sf_auth_result result = sf_auth_session_require(req, &session);
    if (result.fault)
        return sf_auth_refusal(req, result);
    return sf_reply(req, 200, SF_JSON("identities", sf_oidc_identities(req, &session.user)));
}

const sf_route sf_oidc_identities_route = {
    SF_GET("/api/identities", list_identities),
    .summary = "List your linked accounts at providers",
    SF_AUTH_MANAGES_ACCOUNT,
};

static sf_response *unlink_identity(sf_request *req)
{
    return sf_auth_reply_ok(
        req, sf_oidc_unlink(req, sf_request_field(req, "id"), sf_request_field(req, "password")));
}

const sf_route sf_oidc_unlink_route = {
    SF_POST("/api/identities/:id/unlink", unlink_identity),
    .summary = "Unlink an account at a provider",
    SF_OIDC_UNLINK_RULES,
    .fields = SF_FIELDS(SF_OIDC_PASSWORD_FIELD),
};

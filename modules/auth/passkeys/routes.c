#include "flows.h"

static const json_t *credential_of(sf_request *req)
{
    return sf_request_json(req, "credential");
}

static sf_response *reply_options(sf_request *req, sf_auth_result result, json_t *const *options)
{
    if (result.fault)
        return sf_auth_refusal(req, result);
    sf_reply_header(req, "Cache-Control", "no-store");
    return sf_reply(req, 200, SF_JSON("ok", true, "publicKey", *options));
}

static sf_response *list(sf_request *req)
{
    sf_auth_session session;
    sf_auth_result result = sf_auth_session_require(req, &session);
    if (result.fault)
        return sf_auth_refusal(req, result);
    sf_task task = sf_request_task(req);
    return sf_reply(req, 200, SF_JSON("passkeys", sf_passkey_list(&task, &session.user)));
}

static const sf_route list_route = {
    SF_GET("/api/passkeys", list),
    .summary = "List your passkeys",
    SF_AUTH_MANAGES_ACCOUNT,
};

static sf_response *add_options(sf_request *req)
{
    json_t *options;
    sf_auth_result result = sf_passkey_add_options(req, sf_request_field(req, "password"),
                                                   sf_request_field(req, "code"), &options);
    return reply_options(req, result, &options);
}

static const sf_route add_options_route = {
    SF_POST("/api/passkeys/options", add_options),
    .summary = "Get the options for making a passkey",
    SF_PASSKEY_CHANGE_RULES,
    .fields = SF_FIELDS(SF_PASSKEY_CHANGE_FIELDS),
};

static sf_response *add(sf_request *req)
{
    const char *id = NULL;
    sf_auth_entry entry;
    sf_auth_result result =
        sf_passkey_add(req, sf_request_field(req, "name"), credential_of(req), &id, &entry);
    return sf_auth_reply_renewed(req, result, &entry, 201, SF_JSON("id", id));
}

static const sf_route add_route = {
    SF_POST("/api/passkeys", add),
    .summary = "Add the passkey that the browser has made",
    SF_PASSKEY_ADD_RULES,
    .fields = SF_FIELDS(SF_PASSKEY_NAME_FIELD, SF_PASSKEY_CREDENTIAL_FIELD),
};

static sf_response *rename_passkey(sf_request *req)
{
    return sf_auth_reply_ok(
        req, sf_passkey_rename(req, sf_request_field(req, "id"), sf_request_field(req, "name")));
}

static const sf_route rename_route = {
    SF_PATCH("/api/passkeys/:id", rename_passkey),
    .summary = "Rename a passkey",
    SF_PASSKEY_RENAME_RULES,
    .fields = SF_FIELDS(SF_PASSKEY_NAME_FIELD),
};

static sf_response *remove_passkey(sf_request *req)
{
    return sf_auth_reply_ok(req, sf_passkey_remove(req, sf_request_field(req, "id"),
                                                   sf_request_field(req, "password"),
                                                   sf_request_field(req, "code")));
}

static const sf_route remove_route = {
    SF_POST("/api/passkeys/:id/remove", remove_passkey),
    .summary = "Remove a passkey",
    SF_PASSKEY_CHANGE_RULES,
    .fields = SF_FIELDS(SF_PASSKEY_CHANGE_FIELDS),
};

static sf_response *login_options(sf_request *req)
{
    json_t *options;
    return reply_options(req, sf_passkey_login_options(req, &options), &options);
}

static const sf_route login_options_route = {
    SF_POST("/api/passkeys/login/options", login_options),
    .summary = "Get the options for signing in with a passkey",
    SF_AUTH_RULES("sf.passkey-options"),
};

static sf_response *log_in(sf_request *req)
{
    sf_auth_entry entry;
    return sf_auth_reply_entry(req, sf_passkey_login(req, credential_of(req), &entry), &entry);
}

static const sf_route login_route = {
    SF_POST("/api/passkeys/login", log_in),
    .summary = "Sign in with a passkey",
    SF_AUTH_RULES("sf.passkey-answers"),
    .fields = SF_FIELDS(SF_PASSKEY_CREDENTIAL_FIELD),
};

static sf_response *verify_options(sf_request *req)
{
    json_t *options;
    const char *pending = sf_request_field(req, "challenge");
    return reply_options(req, sf_passkey_verify_options(req, pending, &options), &options);
}

static const sf_route verify_options_route = {
    SF_POST("/api/passkeys/verify/options", verify_options),
    .summary = "Get the options for giving a passkey as the second factor",
    SF_AUTH_RULES("sf.passkey-options"),
    .fields = SF_FIELDS(SF_AUTH_FIELD("challenge", SF_TEXT)),
};

static sf_response *verify(sf_request *req)
{
    sf_auth_entry entry;
    sf_auth_result result =
        sf_passkey_verify(req, sf_request_field(req, "challenge"), credential_of(req), &entry);
    return sf_auth_reply_entry(req, result, &entry);
}

static const sf_route verify_route = {
    SF_POST("/api/passkeys/verify", verify),
    .summary = "Finish signing in with a passkey as the second factor",
    SF_AUTH_RULES("sf.passkey-answers"),
    .fields = SF_FIELDS(SF_AUTH_FIELD("challenge", SF_TEXT), SF_PASSKEY_CREDENTIAL_FIELD),
};

static sf_response *confirm_options(sf_request *req)
{
    json_t *options;
    return reply_options(req, sf_passkey_confirm_options(req, &options), &options);
}

static const sf_route confirm_options_route = {
    SF_POST("/api/passkeys/confirm/options", confirm_options),
    .summary = "Get the options for confirming with a passkey that it is you",
    SF_AUTH_MANAGES_ACCOUNT,
    SF_AUTH_RULES("sf.passkey-options"),
};

static sf_response *confirm(sf_request *req)
{
    sf_auth_entry entry;
    return sf_auth_reply_entry(req, sf_passkey_confirm(req, credential_of(req), &entry), &entry);
}

static const sf_route confirm_route = {
    SF_POST("/api/passkeys/confirm", confirm),
    .summary = "Confirm with a passkey that it is you",
    SF_AUTH_MANAGES_ACCOUNT,
    SF_AUTH_RULES("sf.passkey-answers"),
    .fields = SF_FIELDS(SF_PASSKEY_CREDENTIAL_FIELD),
};

/* clang-format off */
const sf_route *const sf_passkey_routes[] = {
    &list_route,
    &add_options_route, &add_route,
    &rename_route,
    &remove_route,
    &login_options_route, &login_route,
    &verify_options_route, &verify_route,
    &confirm_options_route, &confirm_route,
    NULL,
};
/* clang-format on */

#include "keys/keys.h"

extern const sf_file sf_auth_keys_files[];

/* An invalid optional field reads as absent, and must not give a key that never expires. */
sf_auth_key_order sf_auth_key_order_in(sf_request *req)
{
    const char *password = sf_request_field(req, "password");
    return (sf_auth_key_order){
        .name = sf_request_validate(req) ? NULL : sf_request_field(req, "name"),
        .features = sf_request_json(req, "features"),
        .days = sf_request_int(req, "expiresInDays"),
        .password = password && *password ? password : NULL,
    };
}

static sf_response *create(sf_request *req)
{
    sf_auth_new_key key;
    sf_auth_result result = sf_auth_key_create(req, sf_auth_key_order_in(req), &key);
    if (result.fault)
        return sf_auth_refusal(req, result);
    sf_reply_header(req, "Cache-Control", "no-store");
    return sf_reply(req, 201, SF_JSON("id", key.id, "name", key.name, "key", key.secret));
}

static const sf_route create_route = {
    SF_POST("/api/keys", create),
    .summary = "Make an API key, which is shown this once",
    SF_AUTH_KEY_CREATE_RULES,
    .fields = SF_FIELDS(SF_AUTH_KEY_CREATE_FIELDS),
};

static sf_response *list(sf_request *req)
{
    sf_auth_session session;
    sf_auth_result result = sf_auth_session_require(req, &session);
    return result.fault ? sf_auth_refusal(req, result)
                        : sf_reply(req, 200, SF_JSON("keys", sf_auth_key_list(req, &session.user)));
}

static const sf_route list_route = {
    SF_GET("/api/keys", list),
    .summary = "List your API keys",
    SF_AUTH_MANAGES_ACCOUNT,
};

static sf_response *revoke(sf_request *req)
{
    return sf_auth_reply_ok(req, sf_auth_key_revoke(req, sf_request_field(req, "id")));
}

static const sf_route revoke_route = {
    SF_DELETE("/api/keys/:id", revoke),
    .summary = "Revoke one of your API keys",
    SF_AUTH_KEY_REVOKE_RULES,
};

static const sf_command commands[] = {
    { "keys end-all", "", "End every API key", 0, 0, sf_auth_command_end_keys },
    { 0 },
};

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    (void)state;
    (void)error;
    sf_auth_state_of(app)->report_keys = sf_auth_report_keys;
    return SF_OK;
}

const sf_module sf_auth_keys_module = {
    .name = "sf-auth-keys",
    .replaceable = true,
    .needs = (const sf_module *const[]){ &sf_auth_module, NULL },
    .routes = (const sf_route *const[]){ &create_route, &list_route, &revoke_route, NULL },
    .limits =
        (const sf_limit *const[]){ &sf_auth_key_create_limit, &sf_auth_key_revoke_limit, NULL },
    .commands = commands,
    .configure = configure,
    .files = sf_auth_keys_files,
    .signIn.authenticate = sf_auth_key_authenticate,
    .signIn.header = "Authorization",
};

/*
 * The pages that manage passkeys. Signing in and confirming happen in the slots of the auth pages,
 * whose script calls the JSON routes.
 */
#include "pages.h"

#include "flows.h"

#include <sf/auth_passkeys.h>

extern const sf_file sf_auth_passkeys_page_files[];

static json_t *find_listed(const json_t *list, const char *id)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (sf_secret_equal(json_string_value(json_object_get(json_array_get(list, i), "id")), id))
            return json_array_get(list, i);
    return NULL;
}

/* `id` is that of the passkey which the form is about, or NULL. */
static sf_response *draw(sf_request *req, const char *template, const char *id)
{
    sf_auth_session session;
    sf_auth_result result = sf_auth_session_require(req, &session);
    if (result.fault)
        return sf_auth_refusal(req, result);
    json_t *passkeys = sf_passkey_method.page_data(req, &session.user);
    json_t *passkey = find_listed(json_object_get(passkeys, "list"), id);
    if (id && !passkey)
        return sf_auth_page_done(req, "/account#passkeys", "passkeyGone");
    /* clang-format off */
    return sf_reply_template(req, 200, template, SF_JSON(
        "methods", SF_JSON(sf_passkey_method.name, passkeys),
        "passkey", passkey,
        "twoFactor", (bool)session.user.totp_secret,
        "owner", sf_auth_page_owner_both(req, &session)));
    /* clang-format on */
}

static sf_response *finish(sf_request *req, sf_auth_result result, const char *notice)
{
    return result.fault ? sf_auth_refusal(req, result)
                        : sf_auth_page_done(req, "/account#passkeys", notice);
}

static sf_response *add_form(sf_request *req)
{
    return draw(req, "auth/passkey-add.html", NULL);
}

static sf_response *add(sf_request *req)
{
    const char *id;
    sf_auth_entry entry;
    sf_auth_result result = sf_passkey_add(req, sf_request_field(req, "name"),
                                           sf_request_json(req, "credential"), &id, &entry);
    if (!result.fault)
        sf_auth_entry_cookies(req, &entry);
    const char *next = sf_auth_page_next(req);
    return next && !result.fault ? sf_auth_page_go(req, next) : finish(req, result, "passkeyAdded");
}

static const sf_route add_page = {
    SF_GET("/account/passkeys/new", add_form),
    .page = true,
    SF_AUTH_MANAGES_ACCOUNT,
};

static const sf_route add_submit = {
    SF_POST("/account/passkeys/new", add),
    SF_PASSKEY_ADD_RULES,
    .fields = SF_FIELDS(SF_PASSKEY_NAME_FIELD, SF_PASSKEY_CREDENTIAL_FIELD, SF_AUTH_NEXT_FIELD),
    .page = true,
    .form = add_form,
    .once = true,
};

static sf_response *rename_form(sf_request *req)
{
    return draw(req, "auth/passkey-rename.html", sf_request_field(req, "id"));
}

static sf_response *rename_passkey(sf_request *req)
{
    sf_auth_result result =
        sf_passkey_rename(req, sf_request_field(req, "id"), sf_request_field(req, "name"));
    return finish(req, result, "passkeyRenamed");
}

static const sf_route rename_page = {
    SF_GET("/account/passkeys/:id/rename", rename_form),
    .page = true,
    SF_AUTH_MANAGES_ACCOUNT,
};

static const sf_route rename_submit = {
    SF_POST("/account/passkeys/:id/rename", rename_passkey),
    SF_PASSKEY_RENAME_RULES,
    .fields = SF_FIELDS(SF_PASSKEY_NAME_FIELD),
    .page = true,
    .form = rename_form,
    .once = true,
};

static sf_response *remove_form(sf_request *req)
{
    return draw(req, "auth/passkey-remove.html", sf_request_field(req, "id"));
}

static sf_response *remove_passkey(sf_request *req)
{
    sf_auth_result result =
        sf_passkey_remove(req, sf_request_field(req, "id"), sf_request_field(req, "password"),
                          sf_request_field(req, "code"));
    return finish(req, result, "passkeyRemoved");
}

static const sf_route remove_page = {
    SF_GET("/account/passkeys/:id/remove", remove_form),
    .page = true,
    SF_AUTH_MANAGES_ACCOUNT,
};

static const sf_route remove_submit = {
    SF_POST("/account/passkeys/:id/remove", remove_passkey),
    SF_PASSKEY_CHANGE_RULES,
    .fields = SF_FIELDS(SF_PASSKEY_CHANGE_FIELDS),
    .page = true,
    .form = remove_form,
    .once = true,
};

const sf_module sf_auth_passkeys_pages_module = {
    .name = "sf-auth-passkeys-pages",
    .replaceable = true,
    .needs = (const sf_module *const[]){ &sf_auth_pages_module, &sf_auth_passkeys_module, NULL },
    .routes = (const sf_route *const[]){ &add_page, &add_submit, &rename_page, &rename_submit,
                                         &remove_page, &remove_submit, NULL },
    .files = sf_auth_passkeys_page_files,
};

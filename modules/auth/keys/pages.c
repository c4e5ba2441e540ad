#include "pages.h"

#include "keys/keys.h"

#include <string.h>
#include <time.h>

extern const sf_file sf_auth_keys_page_files[];

/* The server knows nobody's time zone, so the text names its own. NULL for a null time. */
static const char *in_utc(sf_arena *arena, const json_t *milliseconds)
{
    time_t seconds = (time_t)(json_integer_value(milliseconds) / 1000);
    struct tm parts;
    char text[32];
    if (!json_is_integer(milliseconds) || !gmtime_r(&seconds, &parts))
        return NULL;
    return sf_arena_copy(arena, text, strftime(text, sizeof text, "%Y-%m-%d %H:%M UTC", &parts));
}

static json_t *slot_data(sf_request *req, const sf_auth_user *user)
{
    if (!user)
        return NULL;
    sf_arena *arena = sf_request_arena(req);
    json_t *keys = sf_auth_key_list(req, user);
    json_t *shown = sf_json_keep(arena, json_array());
    for (size_t i = 0; i < json_array_size(keys); i++) {
        json_t *key = json_array_get(keys, i);
        sf_json_push(arena, shown,
                     SF_JSON("key", key, "expires",
                             in_utc(arena, json_object_get(key, "expiresAt")), "used",
                             in_utc(arena, json_object_get(key, "usedAt"))));
    }
    return shown;
}

static bool is_among(const json_t *texts, const char *text)
{
    for (size_t i = 0; i < json_array_size(texts); i++)
        if (sf_secret_equal(json_string_value(json_array_get(texts, i)), text))
            return true;
    return false;
}

static sf_response *new_form(sf_request *req)
{
    sf_auth_session session;
    sf_auth_result result = sf_auth_session_require(req, &session);
    if (result.fault)
        return sf_auth_refusal(req, result);

    sf_arena *arena = sf_request_arena(req);
    bool posted = strcmp(sf_request_method(req), "POST") == 0;
    const json_t *ticked = posted ? sf_request_json(req, "features") : NULL;
    json_t *choices = sf_json_keep(arena, json_array());
    for (const char *const *each = sf_auth_words(arena, session.user.features); each && *each;
         each++)
        sf_json_push(arena, choices, SF_JSON("feature", *each, "ticked", is_among(ticked, *each)));

    /* clang-format off */
    return sf_reply_template(req, 200, "auth/key-new.html", SF_JSON(
        "choices", choices,
        "confirmed", sf_auth_confirmed_recently(sf_request_app(req), &session),
        "owner", sf_auth_page_owner(req, &session)));
    /* clang-format on */
}

static sf_response *create(sf_request *req)
{
    sf_auth_new_key key;
    sf_auth_result result = sf_auth_key_create(req, sf_auth_key_order_in(req), &key);
    return result.fault ? sf_auth_refusal(req, result)
                        : sf_reply_template(req, 201, "auth/key-made.html",
                                            SF_JSON("name", key.name, "key", key.secret));
}

static const sf_route new_page = {
    SF_GET("/account/keys", new_form),
    .page = true,
    SF_AUTH_MANAGES_ACCOUNT,
};

static const sf_route new_submit = {
    SF_POST("/account/keys", create),
    SF_AUTH_KEY_CREATE_RULES,
    .fields = SF_FIELDS(SF_AUTH_KEY_CREATE_FIELDS),
    .page = true,
    .form = new_form,
    .once = true,
};

static sf_response *revoke(sf_request *req)
{
    sf_auth_result result = sf_auth_key_revoke(req, sf_request_field(req, "id"));
    return result.fault ? sf_auth_refusal(req, result)
                        : sf_auth_page_done(req, "/account#keys", "keyRevoked");
}

static const sf_route revoke_submit = {
    SF_POST("/account/keys/revoke", revoke),
    SF_AUTH_KEY_REVOKE_RULES,
    .fields = SF_FIELDS(SF_AUTH_FIELD("id", SF_TEXT)),
    .page = true,
    .once = true,
};

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    (void)state;
    static const sf_auth_method slot = { .name = "keys", .page_data = slot_data };
    return sf_auth_method_register(app, &slot, error);
}

const sf_module sf_auth_keys_pages_module = {
    .name = "sf-auth-keys-pages",
    .replaceable = true,
    .needs = (const sf_module *const[]){ &sf_auth_pages_module, &sf_auth_keys_module, NULL },
    .routes = (const sf_route *const[]){ &new_page, &new_submit, &revoke_submit, NULL },
    .files = sf_auth_keys_page_files,
    .configure = configure,
};

/* Making, listing, revoking and recognising API keys. */
#include "keys.sql.h"

#include <sf/auth_flow.h>
#include <sf/auth_keys.h>
#include <stdio.h>
#include <string.h>

/* It tells a key from a session's token, and lets a scanner find one that has leaked. */
#define KEY_PREFIX "sfk_"

enum { MOST_KEYS = 100, LONGEST_NAME = 100, SHOWN_LENGTH = 8, SECONDS_TO_SAVE = 15 * 60 };

static const sf_limit create_limit = SF_AUTH_LIMIT("sf.key-create", 20, "1h");
static const sf_limit revoke_limit = SF_AUTH_LIMIT("sf.key-revoke", 120, "1m");

static const sf_auth_fault too_many = { 409, "too_many_keys",
                                        SF_MSG("You have too many API keys. Revoke one first.") };
static const sf_auth_fault no_such_key = { 404, NULL, SF_MSG("There is no such API key.") };

static const sf_auth_change created = { .name = "key-created", .mailed = true, .minor = true };
static const sf_auth_change revoked = {
    .name = "key-revoked", .mailed = true, .ends = SF_AUTH_ENDS_SETTINGS, .minor = true
};

static const sf_slot key_id = SF_SLOT(const char *);

static bool is_among(const char *const *features, const char *feature)
{
    return feature && sf_user_has_feature(&(sf_user){ .features = features }, feature);
}

/* The words of `wanted` that are in `held` too, or NULL if there are none. */
static const char *const *shared_features(sf_arena *arena, const char *wanted,
                                          const char *const *held)
{
    sf_buffer shared = { .arena = arena };
    for (const char *const *each = sf_auth_words(arena, wanted); each && *each; each++)
        if (is_among(held, *each))
            sf_buffer_printf(&shared, "%s%s", shared.size ? " " : "", *each);
    return sf_auth_words(arena, sf_buffer_text(&shared));
}

static const sf_user *authenticate(sf_request *req)
{
    const char *secret = sf_auth_request_token(req);
    if (!secret || strncmp(secret, KEY_PREFIX, strlen(KEY_PREFIX)) != 0)
        return NULL;
    sf_task task = sf_request_task(req);
    const char *digest = sf_auth_digest(task.arena, secret);
    sf_rows *found = sf_db_query(task.db, SQL_FIND_KEY, digest, sf_app_now(task.app));
    const char *id = sf_rows_text(found, 0, "id");
    const char *const *held = sf_auth_words(task.arena, sf_rows_text(found, 0, "owner_features"));
    const sf_user *user =
        id ? sf_auth_admit_user(
                 req, sf_rows_int(found, 0, "user_id"), sf_rows_text(found, 0, "email"),
                 shared_features(task.arena, sf_rows_text(found, 0, "features"), held))
           : NULL;
    if (user) {
        sf_auth_note_use(req, digest, sf_rows_int(found, 0, "used_at"), SQL_TOUCH_KEY);
        sf_request_put(req, &key_id, (const void *)&id);
    }
    return user;
}

const char *sf_auth_key_id(sf_request *req)
{
    const char **id = sf_request_user(req) ? (const char **)sf_request_get(req, &key_id) : NULL;
    return id ? *id : NULL;
}

static const char *wanted_feature(const sf_auth_call *call, size_t index)
{
    return json_string_value(json_array_get(json_object_get(call->values, "features"), index));
}

static sf_auth_result vet_features(sf_auth_call *call)
{
    for (size_t i = 0; wanted_feature(call, i); i++)
        if (!is_among(call->account.features, wanted_feature(call, i)))
            return sf_auth_blame("features",
                                 SF_MSG("A key can only have permissions that you have."));
    return SF_AUTH_DONE;
}

static sf_auth_result create(sf_auth_call *call)
{
    const sf_task *task = &call->task;
    const char *random = sf_random_token(task->arena);
    if (!random)
        return sf_auth_refuse(SF_AUTH_UNAVAILABLE);
    SF_AUTH_TRY(sf_auth_begin(call));
    if (!call->account.id || call->account.disabled)
        return sf_auth_refuse(SF_AUTH_DISABLED);
    if (sf_rows_int(sf_db_query(task->db, SQL_COUNT_KEYS, call->account.id), 0, "count") >=
        MOST_KEYS)
        return sf_auth_refuse_with(&too_many);

    sf_buffer features = { .arena = task->arena };
    for (size_t i = 0; wanted_feature(call, i); i++)
        if (!is_among(sf_auth_words(task->arena, sf_buffer_text(&features)),
                      wanted_feature(call, i)))
            sf_buffer_printf(&features, "%s%s", features.size ? " " : "", wanted_feature(call, i));

    const char *name = sf_text_trim(task->arena, sf_auth_value(call, "name"));
    const char *secret = sf_arena_printf(task->arena, KEY_PREFIX "%s", random);
    const char *digest = sf_auth_digest(task->arena, secret);
    const char *id = sf_arena_printf(task->arena, "%.16s", digest);
    int64_t now = sf_app_now(task->app),
            days = json_integer_value(json_object_get(call->values, "expiresInDays"));
    const sf_value expiry = { .type = days ? SF_VALUE_INT : SF_VALUE_NULL,
                              .integer = now + days * SF_AUTH_DAY };
    sf_db_query(task->db, SQL_ADD_KEY, digest, id, call->account.id, name,
                sf_buffer_text(&features), now, expiry,
                sf_arena_printf(task->arena, "%.*s", SHOWN_LENGTH, secret), call->session);
    sf_auth_record(call, &created, name);
    return sf_auth_give(call, SF_JSON("id", id, "name", name, "key", secret));
}

static sf_response *draw_new(sf_auth_call *call)
{
    json_t *choices = sf_json_keep(call->task.arena, json_array());
    for (const char *const *each = call->account.features; *each; each++) {
        bool ticked = false;
        for (size_t i = 0; wanted_feature(call, i); i++)
            ticked |= strcmp(wanted_feature(call, i), *each) == 0;
        sf_json_push(call->task.arena, choices, SF_JSON("feature", *each, "ticked", ticked));
    }
    sf_auth_give(call, SF_JSON("choices", choices));
    return NULL;
}

/* A new key waits in a cookie that is sealed for this session, so the server keeps no copy. */
static sf_cookie cookie_of(const sf_auth_call *call, const char *id)
{
    return (sf_cookie){ .name = sf_arena_printf(call->task.arena, "sf_key_%s", id) };
}

static const char *purpose_of(const sf_auth_call *call)
{
    return sf_arena_printf(call->task.arena, "sf.new-key %s", call->session);
}

static sf_response *go_to_key(sf_auth_call *call, sf_auth_result result)
{
    if (result.cause)
        return NULL;
    const char *id = json_string_value(json_object_get(call->outcome.values, "id"));
    sf_cookie cookie = cookie_of(call, id);
    cookie.value = sf_app_seal(call->task.app, call->task.arena, purpose_of(call),
                               json_string_value(json_object_get(call->outcome.values, "key")));
    cookie.maxAge = SECONDS_TO_SAVE;
    sf_reply_cookie(call->req, &cookie);
    return sf_auth_go(call, sf_arena_printf(call->task.arena, "/account/keys/%s/save", id), NULL);
}

static const char *unsaved_key(const sf_auth_call *call)
{
    return sf_app_unseal(
        call->task.app, call->task.arena, purpose_of(call),
        sf_request_cookie(call->req, cookie_of(call, sf_auth_value(call, "id")).name));
}

static sf_response *draw_key(sf_auth_call *call)
{
    const sf_task *task = &call->task;
    const char *secret = unsaved_key(call);
    sf_rows *found =
        sf_db_query(task->db, SQL_FIND_KEY, sf_auth_digest(task->arena, secret ? secret : ""),
                    sf_app_now(task->app));
    if (!sf_rows_count(found) || sf_app_now(task->app) - sf_rows_int(found, 0, "created_at") >=
                                     SECONDS_TO_SAVE * INT64_C(1000))
        return sf_auth_go(call, "/account#keys", "keyHidden");
    sf_auth_give(call, SF_JSON("name", sf_rows_text(found, 0, "name"), "key", secret, "secrets",
                               secret, "fileName", "api-key.txt"));
    return NULL;
}

static sf_auth_result forget_key(sf_auth_call *call)
{
    sf_cookie cookie = cookie_of(call, sf_auth_value(call, "id"));
    if (unsaved_key(call))
        sf_reply_cookie(call->req, &cookie);
    return SF_AUTH_DONE;
}

static const sf_auth_flow save_flow = {
    SF_AUTH_API(NULL, NULL),
    .guard = SF_AUTH_SESSION,
    .fields = SF_FIELDS({ .name = "id", .required = true }),
    .run = forget_key,
    .page = { "/account/keys/:id/save", "auth/key-made.html", draw_key, .then = "/account#keys" },
};

const sf_auth_flow sf_auth_key_create_flow = {
    SF_AUTH_API("POST", "/api/keys"),
    .summary = "Make an API key, which is shown this once",
    .guard = SF_AUTH_RECENT,
    .fields = SF_FIELDS({ .name = "name", .required = true, .max = LONGEST_NAME },
                        { .name = "features", .many = true, .max = 64 },
                        { .name = "expiresInDays", .type = SF_INTEGER, .min = 1, .max = 3650 }),
    .vet = vet_features,
    .byAccount = &create_limit,
    .run = create,
    .results = SF_FIELDS({ .name = "id", .required = true }, { .name = "name", .required = true },
                         { .name = "key", .required = true }),
    .status = 201,
    .withoutOk = true,
    .page = { "/account/keys", "auth/key-new.html", draw_new, .answer = go_to_key },
};

sf_status sf_auth_add_key(const sf_task *task, int64_t id, const char *name, const char **secret,
                          sf_error *error)
{
    *secret = NULL;
    if (!sf_app_state(task->app, &sf_auth_keys_module))
        return sf_fail(error, SF_INVALID, "the app does not load sf_auth_keys_module");
    name = sf_text_trim(task->arena, name);
    if (!name || !*name || sf_text_length(name) > LONGEST_NAME)
        return sf_fail(error, SF_INVALID, "a key needs a name of 1 to %d characters", LONGEST_NAME);

    bool joins = sf_db_in_transaction(task->db);
    sf_auth_call call = { *task, .values = sf_json_make(task->arena, SF_JSON("name", name)),
                          .account.id = id };
    sf_auth_result result = create(&call);
    if (!joins && result.cause)
        sf_db_rollback(task->db);
    else if (!joins)
        sf_db_commit(task->db);

    if (sf_db_status(task->db, NULL) != SF_OK)
        return sf_db_status(task->db, error);
    if (!call.account.id)
        return sf_fail(error, SF_NOT_FOUND, "no account has the id %lld", (long long)id);
    if (result.cause == SF_AUTH_DISABLED)
        return sf_fail(error, SF_CONFLICT, "%s is disabled", call.account.name);
    if (result.fault == &too_many)
        return sf_fail(error, SF_CONFLICT, "%s has %d API keys already", call.account.name,
                       MOST_KEYS);
    *secret = json_string_value(json_object_get(call.outcome.values, "key"));
    return *secret ? SF_OK : sf_fail(error, SF_UNAVAILABLE, "no random key could be made");
}

static sf_auth_result revoke(sf_auth_call *call)
{
    SF_AUTH_TRY(sf_auth_begin(call));
    const char *name = sf_rows_text(
        sf_db_query(call->task.db, SQL_REVOKE_KEY, call->account.id, sf_auth_value(call, "id")), 0,
        "name");
    if (!name)
        return sf_auth_refuse_with(&no_such_key);
    sf_auth_record(call, &revoked, name);
    return SF_AUTH_DONE;
}

/* It asks for no confirmation, so that nothing delays the end of a key that has leaked. */
const sf_auth_flow sf_auth_key_revoke_flow = {
    SF_AUTH_API("DELETE", "/api/keys/:id"),
    .summary = "Revoke one of your API keys",
    .byAddress = &revoke_limit,
    .guard = SF_AUTH_SESSION,
    .fields = SF_FIELDS({ .name = "id", .required = true }),
    .run = revoke,
    .page = { "/account/keys/revoke", .then = "/account#keys", .notice = "keyRevoked" },
};

/* The newest first. Times are in milliseconds since 1970, and the last two may be null. */
static json_t *keys_of(const sf_auth_call *call)
{
    static const char *const none[] = { NULL };
    const sf_task *task = &call->task;
    sf_rows *rows = sf_db_query(task->db, SQL_LIST_KEYS, call->account.id);
    json_t *keys = sf_json_keep(task->arena, json_array());
    for (size_t i = 0; i < sf_rows_count(rows); i++) {
        const char *const *features =
            shared_features(task->arena, sf_rows_text(rows, i, "features"), call->account.features);
        int64_t expiry = sf_rows_int(rows, i, "expires_at");
        int64_t used_at = sf_auth_last_use(task->app, sf_rows_text(rows, i, "digest"),
                                           sf_rows_int(rows, i, "used_at"));
        bool active =
            sf_rows_int(rows, i, "generation") == sf_rows_int(rows, i, "key_generation") &&
            (!expiry || expiry > sf_app_now(task->app));
        /* clang-format off */
        sf_json_push(task->arena, keys, SF_JSON(
            "id", sf_rows_text(rows, i, "id"),
            "name", sf_rows_text(rows, i, "name"),
            "start", sf_rows_text(rows, i, "start"),
            "features", features ? features : none,
            "active", active,
            "createdAt", sf_rows_int(rows, i, "created_at"),
            "expiresAt", expiry ? SF_DATA(expiry) : SF_DATA(NULL),
            "usedAt", used_at ? SF_DATA(used_at) : SF_DATA(NULL)));
        /* clang-format on */
    }
    return keys;
}

static sf_auth_result list(sf_auth_call *call)
{
    return sf_auth_give(call, SF_JSON("keys", keys_of(call)));
}

const sf_auth_flow sf_auth_key_list_flow = {
    SF_AUTH_API("GET", "/api/keys"),
    .summary = "List your API keys",
    .guard = SF_AUTH_SESSION,
    .run = list,
    .results = SF_FIELDS(
        { "keys", SF_OBJECT, .required = true, .many = true,
          .fields = SF_FIELDS({ "id", .required = true }, { "name", .required = true },
                              { "start", .required = true, .nullable = true },
                              { "features", .required = true, .many = true },
                              { "active", SF_BOOLEAN, .required = true },
                              { "createdAt", SF_INTEGER, .required = true },
                              { "expiresAt", SF_INTEGER, .required = true, .nullable = true },
                              { "usedAt", SF_INTEGER, .required = true, .nullable = true }) }),
};

static const char *time_in(sf_arena *arena, const json_t *key, const char *name)
{
    return sf_auth_time_text(arena, json_integer_value(json_object_get(key, name)));
}

static void draw_card(sf_auth_call *call)
{
    sf_arena *arena = call->task.arena;
    json_t *keys = keys_of(call), *shown = sf_json_keep(arena, json_array());
    for (size_t i = 0; i < json_array_size(keys); i++) {
        json_t *key = json_array_get(keys, i);
        sf_json_push(arena, shown,
                     SF_JSON("key", key, "made", time_in(arena, key, "createdAt"), "expires",
                             time_in(arena, key, "expiresAt"), "used",
                             time_in(arena, key, "usedAt")));
    }
    sf_auth_give(call, SF_JSON("methods", SF_JSON("keys", shown)));
}

static long long count_working(const sf_task *task)
{
    return sf_rows_int(sf_db_query(task->db, SQL_COUNT_WORKING_KEYS, sf_app_now(task->app)), 0,
                       "count");
}

static void report_keys(const sf_task *task)
{
    long long count = count_working(task);
    if (sf_db_status(task->db, NULL) == SF_OK)
        printf("API keys that still work: %lld\n%s", count,
               count ? "To end those too, run the command: keys end-all\n" : "");
}

static sf_status end_all(const sf_task *task, sf_error *error)
{
    sf_db_begin(task->db);
    long long count = count_working(task);
    sf_db_query(task->db, SQL_END_ALL_KEYS);
    sf_auth_audit(&(sf_auth_call){ .task = *task }, "all-keys-ended", NULL);
    if (sf_db_commit(task->db) != SF_OK)
        return sf_db_status(task->db, error);
    printf("API keys ended: %lld\n", count);
    return sf_auth_secure_accounts(task, SQL_LIST_KEY_OWNERS, error);
}

static const sf_command commands[] = {
    { "keys end-all", "", "End every API key", 0, 0, end_all },
    { 0 },
};

static const sf_auth_extension routes = {
    .routes =
        SF_AUTH_FLOWS(&sf_auth_key_create_flow, &sf_auth_key_list_flow, &sf_auth_key_revoke_flow),
    .afterEndAll = report_keys,
};

static const sf_auth_extension pages = {
    .pages = SF_AUTH_FLOWS(&sf_auth_key_create_flow, &save_flow, &sf_auth_key_revoke_flow),
    .parts =
        (const sf_auth_part[]){
            { SF_AUTH_ON_ACCOUNT, "auth/slots/account-keys.html", draw_card },
            { SF_AUTH_ON_NEW_PASSWORD, .templateName = "auth/slots/password-keys.html" },
            { 0 } },
};

/* Whoever came through a passkey or a provider must not keep a key when that is removed. */
static sf_status end_keys_of_removed(const sf_task *task, const sf_auth_account *account,
                                     sf_error *error)
{
    sf_db_query(task->db, SQL_END_KEYS_OF_REMOVED, account->id);
    return sf_db_status(task->db, error);
}

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    (void)state;
    return sf_auth_add_hooks(app, &(sf_auth_hooks){ .secured = end_keys_of_removed }, error);
}

extern const sf_file sf_auth_keys_files[], sf_auth_keys_page_files[];

const sf_module sf_auth_keys_module = {
    .name = "sf-auth-keys",
    .replaceable = true,
    .auth = SF_AUTH_EXTEND(&routes),
    .files = sf_auth_keys_files,
    .commands = commands,
    .signIn = { authenticate, .header = "Authorization" },
    .configure = configure,
};

const sf_module sf_auth_keys_pages_module = {
    .name = "sf-auth-keys-pages",
    .replaceable = true,
    .needs = (const sf_module *const[]){ &sf_auth_pages_module, &sf_auth_keys_module, NULL },
    .files = sf_auth_keys_page_files,
    .auth = SF_AUTH_EXTEND(&pages),
};

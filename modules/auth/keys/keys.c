#include "keys/keys.h"

#include "accounts/audit.h"
#include "keys.sql.h"
#include "sessions/required.h"

#include <sf/events.h>
#include <stdio.h>
#include <string.h>

/* It tells a key from a session's token, and lets a scanner find one that has leaked. */
#define KEY_PREFIX "sfk_"

enum { MOST_KEYS = 100 };

const sf_limit sf_auth_key_create_limit = {
    .keyPrefix = "sf.key-create", .limit = 20, .window = "1h", .onStoreError = SF_FAIL_OPEN
};
const sf_limit sf_auth_key_revoke_limit = {
    .keyPrefix = "sf.key-revoke", .limit = 120, .window = "1m", .onStoreError = SF_FAIL_OPEN
};

static const sf_auth_fault password_needed = {
    403, "confirmation_needed", SF_MSG("To confirm that it is you, give your password.")
};
static const sf_auth_fault too_many = { 409, "too_many_keys",
                                        SF_MSG("You have too many API keys. Revoke one first.") };
static const sf_auth_fault no_such_key = { 404, NULL, SF_MSG("There is no such API key.") };

static const sf_slot key_id = SF_SLOT(const char *);

/* The words of `wanted` that are in `held` too, or NULL if there are none. */
static const char *const *shared_features(sf_arena *arena, const char *wanted, const char *held)
{
    const sf_user owner = { .features = sf_auth_words(arena, held) };
    sf_buffer shared = { .arena = arena };
    for (const char *const *each = sf_auth_words(arena, wanted); each && *each; each++)
        if (sf_user_has_feature(&owner, *each))
            sf_buffer_printf(&shared, "%s%s", shared.size ? " " : "", *each);
    return sf_auth_words(arena, sf_buffer_text(&shared));
}

const sf_user *sf_auth_key_authenticate(sf_request *req)
{
    const char *secret = sf_request_bearer(req);
    if (!secret || strncmp(secret, KEY_PREFIX, strlen(KEY_PREFIX)) != 0)
        return NULL;

    sf_task task = sf_request_task(req);
    int64_t now = sf_app_now(task.app);
    const char *digest = sf_auth_digest(task.arena, secret);
    sf_rows *found = sf_db_query(task.db, SQL_FIND_KEY, digest, now);
    const char *id = sf_rows_text(found, 0, "id");
    if (!id || sf_auth_holds_back(req, sf_rows_int(found, 0, "user_id"), false))
        return NULL;

    int64_t used_at = sf_rows_int(found, 0, "used_at");
    if (now - used_at >= SF_AUTH_MINUTE && !sf_request_is_recheck(req) &&
        now - sf_auth_use_last(task.app, digest, used_at) >= SF_AUTH_MINUTE)
        sf_auth_use_note_for(task.app, digest, SQL_TOUCH_KEY);

    sf_request_put(req, &key_id, (const void *)&id);
    const sf_user user = {
        .id = sf_rows_text(found, 0, "user_id"),
        .email = sf_rows_text(found, 0, "email"),
        .features = shared_features(task.arena, sf_rows_text(found, 0, "features"),
                                    sf_rows_text(found, 0, "owner_features")),
    };
    return sf_user_copy(task.arena, user);
}

const char *sf_auth_key_id(sf_request *req)
{
    const char **id = sf_request_user(req) ? (const char **)sf_request_get(req, &key_id) : NULL;
    return id ? *id : NULL;
}

/* A password that is given is always checked. */
static sf_auth_result confirm(sf_request *req, sf_auth_owner *owner)
{
    if (owner->password || !owner->session.user.password_hash)
        return sf_auth_owner_confirm(req, owner, "password");
    return sf_auth_confirmed_recently(sf_request_app(req), &owner->session)
               ? SF_AUTH_DONE
               : sf_auth_refuse(&password_needed);
}

/* Gives the wanted features as words, each once. */
static sf_auth_result choose_features(sf_arena *arena, const sf_auth_user *user,
                                      const json_t *wanted, const char **words)
{
    const sf_user owner = { .features = sf_auth_words(arena, user->features) };
    sf_buffer chosen = { .arena = arena };
    for (size_t i = 0; i < json_array_size(wanted); i++) {
        const char *feature = json_string_value(json_array_get(wanted, i));
        if (!feature || !sf_user_has_feature(&owner, feature))
            return sf_auth_blame("features",
                                 SF_MSG("A key can only have permissions that you have."));
        if (!shared_features(arena, feature, sf_buffer_text(&chosen)))
            sf_buffer_printf(&chosen, "%s%s", chosen.size ? " " : "", feature);
    }
    *words = sf_buffer_text(&chosen);
    return SF_AUTH_DONE;
}

/* In a transaction that has locked the account. `req` is NULL unless a request asked for the key.
 */
static const sf_auth_fault *insert(const sf_task *task, sf_request *req, const sf_auth_user *user,
                                   sf_auth_key_order order, const char *features,
                                   sf_auth_new_key *key)
{
    const char *random = sf_random_token(task->arena);
    if (!random)
        return &sf_auth_unavailable;
    if (sf_rows_int(sf_db_query(task->db, SQL_COUNT_KEYS, user->id), 0, "count") >= MOST_KEYS)
        return &too_many;
    key->name = sf_text_trim(task->arena, order.name);
    key->secret = sf_arena_printf(task->arena, KEY_PREFIX "%s", random);
    const char *digest = sf_auth_digest(task->arena, key->secret);
    key->id = sf_arena_printf(task->arena, "%.16s", digest);

    int64_t now = sf_app_now(task->app);
    const sf_value expires_at = { .type = order.days ? SF_VALUE_INT : SF_VALUE_NULL,
                                  .integer = now + order.days * SF_AUTH_DAY };
    sf_db_query(task->db, SQL_ADD_KEY, digest, key->id, user->id, user->generation, key->name,
                features, now, expires_at);
    sf_auth_record_change(task, req, user, "key-created", key->name);
    return NULL;
}

static sf_auth_result store(sf_request *req, const sf_auth_user *user, sf_auth_key_order order,
                            const char *features, sf_auth_new_key *key)
{
    sf_task task = sf_request_task(req);
    sf_db_begin(task.db);
    SF_AUTH_TRY(sf_auth_owner_hold(&task, user));
    const sf_auth_fault *fault = insert(&task, req, user, order, features, key);
    return fault ? sf_auth_undo(task.db, fault) : sf_auth_commit(task.db);
}

static sf_status add_key(const sf_task *task, int64_t id, const char *name, sf_auth_new_key *key,
                         sf_error *error)
{
    sf_auth_user_lock(task->db, id);
    sf_auth_account account;
    sf_status status = sf_auth_get_user(task, id, &account, error);
    if (status != SF_OK)
        return status;
    if (account.disabled)
        return sf_fail(error, SF_CONFLICT, "%s is disabled", account.email);
    const sf_auth_user user = sf_auth_user_get(task, id);
    const sf_auth_fault *fault =
        insert(task, NULL, &user, (sf_auth_key_order){ .name = name }, "", key);
    if (fault == &too_many)
        return sf_fail(error, SF_CONFLICT, "%s has %d API keys already", user.email, MOST_KEYS);
    return fault ? sf_fail(error, SF_UNAVAILABLE, "no random key could be made") : SF_OK;
}

sf_status sf_auth_add_key(const sf_task *task, int64_t id, const char *name, const char **secret,
                          sf_error *error)
{
    *secret = NULL;
    if (!sf_app_state(task->app, &sf_auth_keys_module))
        return sf_fail(error, SF_INVALID, "the app does not load sf_auth_keys_module");
    name = sf_text_trim(task->arena, name);
    if (!name || !*name || sf_text_length(name) > SF_AUTH_KEY_NAME_CAP)
        return sf_fail(error, SF_INVALID, "a key needs a name of 1 to %d characters",
                       SF_AUTH_KEY_NAME_CAP);

    bool joins = sf_db_in_transaction(task->db);
    if (!joins)
        sf_db_begin(task->db);
    sf_auth_new_key key = { 0 };
    sf_status status = add_key(task, id, name, &key, error);
    if (!joins && status == SF_OK)
        sf_db_commit(task->db);
    else if (!joins)
        sf_db_rollback(task->db);
    if (status == SF_OK && (status = sf_db_status(task->db, error)) == SF_OK)
        *secret = key.secret;
    return status;
}

sf_auth_result sf_auth_key_create(sf_request *req, sf_auth_key_order order, sf_auth_new_key *key)
{
    sf_auth_owner owner;
    SF_AUTH_TRY(sf_auth_owner_admit(req, order.password ? SF_AUTH_PASSWORD : SF_AUTH_SESSION_ONLY,
                                    order.password, &owner));
    if (!order.name)
        return sf_auth_refuse(&sf_auth_bad_input);
    const sf_auth_user *user = &owner.session.user;
    const char *features = NULL;
    SF_AUTH_TRY(choose_features(sf_request_arena(req), user, order.features, &features));
    SF_AUTH_TRY(confirm(req, &owner));
    SF_AUTH_TRY(sf_auth_spend(req, &sf_auth_key_create_limit, owner.key));
    return store(req, user, order, features, key);
}

/* It asks for no confirmation, so that nothing delays the end of a key that has leaked. */
sf_auth_result sf_auth_key_revoke(sf_request *req, const char *id)
{
    sf_auth_session session;
    SF_AUTH_TRY(sf_auth_admit(req, &sf_auth_key_revoke_limit, NULL, NULL));
    SF_AUTH_TRY(sf_auth_session_require(req, &session));
    if (!id)
        return sf_auth_refuse(&sf_auth_bad_input);

    sf_task task = sf_request_task(req);
    sf_db_begin(task.db);
    const char *name =
        sf_rows_text(sf_db_query(task.db, SQL_REVOKE_KEY, session.user.id, id), 0, "name");
    if (!name)
        return sf_auth_undo(task.db, &no_such_key);
    sf_auth_record_change(&task, req, &session.user, "key-revoked", name);
    return sf_auth_commit(task.db);
}

static long long count_working(const sf_task *task)
{
    return sf_rows_int(sf_db_query(task->db, SQL_COUNT_WORKING_KEYS, sf_app_now(task->app)), 0,
                       "count");
}

void sf_auth_report_keys(const sf_task *task)
{
    long long count = count_working(task);
    if (sf_db_status(task->db, NULL) == SF_OK)
        printf("API keys that still work: %lld\n%s", count,
               count ? "To end those too, run the command: keys end-all\n" : "");
}

sf_status sf_auth_command_end_keys(const sf_task *task, sf_error *error)
{
    sf_db_begin(task->db);
    long long count = count_working(task);
    sf_db_query(task->db, SQL_END_ALL_KEYS);
    sf_auth_audit_task(task, NULL, &(sf_auth_user){ 0 }, "all-keys-ended", NULL);
    if (sf_db_commit(task->db) == SF_OK)
        printf("API keys ended: %lld\n", count);
    return sf_db_status(task->db, error);
}

static json_t *time_or_null(sf_arena *arena, int64_t at)
{
    return at ? sf_json_make(arena, SF_DATA(at)) : NULL;
}

json_t *sf_auth_key_list(sf_request *req, const sf_auth_user *user)
{
    static const char *const none[] = { NULL };
    sf_task task = sf_request_task(req);
    sf_rows *rows = sf_db_query(task.db, SQL_LIST_KEYS, user->id);
    json_t *keys = sf_json_keep(task.arena, json_array());
    for (size_t i = 0; i < sf_rows_count(rows); i++) {
        const char *const *features =
            shared_features(task.arena, sf_rows_text(rows, i, "features"), user->features);
        int64_t expires_at = sf_rows_int(rows, i, "expires_at");
        int64_t used_at = sf_auth_use_last(task.app, sf_rows_text(rows, i, "digest"),
                                           sf_rows_int(rows, i, "used_at"));
        bool active = sf_rows_int(rows, i, "generation") == user->generation &&
                      (!expires_at || expires_at > sf_app_now(task.app));
        /* clang-format off */
        sf_json_push(task.arena, keys,
                     SF_JSON("id", sf_rows_text(rows, i, "id"),
                             "name", sf_rows_text(rows, i, "name"),
                             "features", features ? features : none,
                             "active", active,
                             "createdAt", sf_rows_int(rows, i, "created_at"),
                             "expiresAt", time_or_null(task.arena, expires_at),
                             "usedAt", time_or_null(task.arena, used_at)));
        /* clang-format on */
    }
    return keys;
}

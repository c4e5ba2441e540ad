/* The functions of sf/auth.h that find and change accounts. The commands call them too. */
#include "accounts/audit.h"
#include "password/hashing.h"
#include "password/policy.h"
#include "users.sql.h"

#include <inttypes.h>

static sf_status require_module(const sf_app *app, sf_error *error)
{
    return sf_auth_state_of(app)
               ? SF_OK
               : sf_fail(error, SF_INVALID, "the app does not load sf_auth_module");
}

sf_status sf_auth_add_hooks(sf_app *app, const sf_auth_hooks *hooks, sf_error *error)
{
    if (require_module(app, error) != SF_OK)
        return SF_INVALID;
    sf_auth_state *auth = sf_auth_state_of(app);
    if (auth->hook_count == SF_AUTH_MOST_HOOKS)
        return sf_fail(error, SF_INVALID, "an app may call sf_auth_add_hooks %d times at most",
                       SF_AUTH_MOST_HOOKS);
    auth->hooks[auth->hook_count++] = *hooks;
    return SF_OK;
}

static sf_status read_user(const sf_task *task, int64_t id, sf_auth_user *user, sf_error *error)
{
    *user = (sf_auth_user){ 0 };
    if (require_module(task->app, error) != SF_OK)
        return SF_INVALID;
    *user = sf_auth_user_get(task, id);
    sf_status status = sf_db_status(task->db, error);
    if (status == SF_OK && !user->id)
        return sf_fail(error, SF_NOT_FOUND, "no account has the id %" PRId64, id);
    return status;
}

sf_status sf_auth_get_user(const sf_task *task, int64_t id, sf_auth_account *account,
                           sf_error *error)
{
    sf_auth_user user;
    sf_status status = read_user(task, id, &user, error);
    *account = sf_auth_user_show(task->arena, &user);
    return status;
}

sf_status sf_auth_find_user(const sf_task *task, const char *email, sf_auth_account *account,
                            sf_error *error)
{
    sf_status status = require_module(task->app, error);
    sf_auth_user user = { 0 };
    if (status == SF_OK) {
        user = sf_auth_user_find(task, sf_text_canonical(task->arena, email));
        status = sf_db_status(task->db, error);
    }
    *account = sf_auth_user_show(task->arena, user.id ? &user : &(sf_auth_user){ 0 });
    if (status == SF_OK && !user.id)
        return sf_fail(error, SF_NOT_FOUND, "%.254s has no account", email ? email : "");
    return status;
}

/* One change, in the caller's transaction or else in one of its own. */
typedef struct change {
    const sf_task *task;
    sf_error *error;
    bool joins;
    sf_auth_user user;
} change;

static change begin(const sf_task *task, sf_error *error)
{
    change it = { .task = task, .error = error, .joins = sf_db_in_transaction(task->db) };
    if (!it.joins)
        sf_db_begin(task->db);
    return it;
}

static sf_status finish(const change *it, sf_status status)
{
    sf_db *db = it->task->db;
    if (status != SF_OK) {
        if (!it->joins)
            sf_db_rollback(db);
        return status;
    }
    if (!it->joins && sf_db_commit(db) == SF_CONFLICT)
        return sf_fail(it->error, SF_CONFLICT, "a constraint of the app's forbids the change");
    return sf_db_status(db, it->error);
}

static sf_status vet_email(const sf_task *task, const char *typed, const char **email,
                           sf_error *error)
{
    *email = sf_text_canonical(task->arena, typed);
    if (sf_arena_failed(task->arena))
        return sf_fail(error, SF_NO_MEMORY, "out of memory");
    if (!*email || !sf_text_is_email(*email))
        return sf_fail(error, SF_INVALID, "\"%.80s\" is not an email address", typed ? typed : "");
    return SF_OK;
}

static sf_status hash_new_password(const sf_task *task, const char *password, const char *email,
                                   const char **hash, sf_error *error)
{
    sf_status status = sf_auth_password_vet(task, password, email, error);
    if (status != SF_OK)
        return status;
    *hash = sf_auth_password_hash(task, NULL, password, 0);
    return *hash ? SF_OK : sf_fail(error, SF_UNAVAILABLE, "there is no room to hash the password");
}

/* All is checked before the first write, so a refusal leaves nothing in a caller's transaction. */
static sf_status vet_new_user(const sf_task *task, const char *email, const char *const *features,
                              sf_auth_user *user, sf_error *error)
{
    *user = (sf_auth_user){ 0 };
    sf_status status = require_module(task->app, error);
    if (status == SF_OK)
        status = vet_email(task, email, &user->email, error);
    for (; status == SF_OK && features && *features; features++)
        status = sf_auth_feature_vet(*features, error);
    return status;
}

static sf_status store_new_user(const sf_task *task, sf_auth_user user, const char *const *features,
                                int64_t *id, sf_error *error)
{
    change it = begin(task, error);
    sf_status status = finish(&it, sf_auth_user_create(task, NULL, &user, features, error));
    if (status == SF_OK && id)
        *id = user.id;
    return status;
}

sf_status sf_auth_add_user(const sf_task *task, const char *email, const char *password,
                           const char *const *features, int64_t *id, sf_error *error)
{
    sf_auth_user user;
    sf_status status = vet_new_user(task, email, features, &user, error);
    if (status == SF_OK)
        status = hash_new_password(task, password, user.email, &user.password_hash, error);
    return status == SF_OK ? store_new_user(task, user, features, id, error) : status;
}

sf_status sf_auth_add_passwordless_user(const sf_task *task, const char *email,
                                        const char *const *features, int64_t *id, sf_error *error)
{
    sf_auth_user user;
    sf_status status = vet_new_user(task, email, features, &user, error);
    return status == SF_OK ? store_new_user(task, user, features, id, error) : status;
}

sf_status sf_auth_set_email(const sf_task *task, int64_t id, const char *email, sf_error *error)
{
    change it = begin(task, error);
    sf_status status = read_user(task, id, &it.user, error);
    if (status == SF_OK)
        status = vet_email(task, email, &email, error);
    if (status == SF_OK)
        status = sf_auth_user_set_email(task, NULL, &it.user, email, error);
    return finish(&it, status);
}

sf_status sf_auth_set_password(const sf_task *task, int64_t id, const char *password,
                               sf_error *error)
{
    const char *hash = NULL;
    sf_auth_user user;
    sf_status status = read_user(task, id, &user, error);
    if (status == SF_OK)
        status = hash_new_password(task, password, user.email, &hash, error);
    if (status != SF_OK)
        return status;

    /* With the lock, the generation that is read is still the account's when it is written. */
    change it = begin(task, error);
    sf_auth_user_lock(task->db, id);
    status = read_user(task, id, &it.user, error);
    if (status == SF_OK && sf_auth_user_set_password(task->db, &it.user, hash, NULL))
        sf_auth_record_change(task, NULL, &it.user, "password-changed", NULL);
    return finish(&it, status);
}

sf_status sf_auth_set_disabled(const sf_task *task, int64_t id, bool disabled, sf_error *error)
{
    change it = begin(task, error);
    sf_status status = read_user(task, id, &it.user, error);
    if (status == SF_OK)
        sf_auth_user_set_disabled(task, &it.user, disabled);
    return finish(&it, status);
}

sf_status sf_auth_delete_user(const sf_task *task, int64_t id, sf_error *error)
{
    change it = begin(task, error);
    sf_status status = read_user(task, id, &it.user, error);
    if (status == SF_OK)
        status = sf_auth_user_delete(task, NULL, &it.user, error);
    return finish(&it, status);
}

sf_status sf_auth_grant_feature(const sf_task *task, int64_t id, const char *feature,
                                sf_error *error)
{
    change it = begin(task, error);
    sf_status status = read_user(task, id, &it.user, error);
    if (status == SF_OK)
        status = sf_auth_feature_vet(feature, error);
    if (status == SF_OK)
        sf_auth_user_grant(task, &it.user, feature);
    return finish(&it, status);
}

static sf_status revoke(const change *it, const char *feature)
{
    sf_rows *revoked = sf_db_query(it->task->db, SQL_REVOKE_FEATURE, it->user.id, feature);
    /* A mistyped name must not pass for a right that was taken away. */
    if (sf_rows_status(revoked) == SF_OK && !sf_rows_changed(revoked))
        return sf_fail(it->error, SF_NOT_FOUND, "%s does not have the feature \"%.80s\"",
                       it->user.email, feature ? feature : "");
    sf_auth_record_change(it->task, NULL, &it->user, "feature-revoked", feature);
    return SF_OK;
}

sf_status sf_auth_revoke_feature(const sf_task *task, int64_t id, const char *feature,
                                 sf_error *error)
{
    change it = begin(task, error);
    sf_status status = read_user(task, id, &it.user, error);
    return finish(&it, status == SF_OK ? revoke(&it, feature) : status);
}

/* The functions that find and change accounts. Commands and administrators' pages call them too. */
#include "accounts/admin.h"
#include "password/password.h"
#include "sessions/sessions.h"

#include <inttypes.h>
#include <sf/auth_admin.h>
#include <string.h>

sf_status sf_auth_get_user(const sf_task *task, int64_t id, sf_auth_account *account,
                           sf_error *error)
{
    *account = (sf_auth_account){ 0 };
    if (sf_auth_require_module(task->app, error) != SF_OK)
        return SF_INVALID;
    *account = sf_auth_user_get(task, id);
    sf_status status = sf_db_status(task->db, error);
    if (status == SF_OK && !account->id)
        return sf_fail(error, SF_NOT_FOUND, "no account has the id %" PRId64, id);
    return status;
}

sf_status sf_auth_find_user(const sf_task *task, const char *email, sf_auth_account *account,
                            sf_error *error)
{
    *account = (sf_auth_account){ 0 };
    if (sf_auth_require_module(task->app, error) != SF_OK)
        return SF_INVALID;
    *account = sf_auth_user_find(task, sf_text_canonical(task->arena, email));
    sf_status status = sf_db_status(task->db, error);
    if (account->id)
        return status;
    account->name = account->email = NULL;
    return status != SF_OK
               ? status
               : sf_fail(error, SF_NOT_FOUND, "%.254s has no account", email ? email : "");
}

/* One change, in the caller's transaction or else in one of its own. */
typedef struct change {
    sf_auth_call call;
    sf_error *error;
    bool joins;
} change;

static sf_status begin(change *it, const sf_task *task, int64_t id, sf_error *error)
{
    *it = (change){ { .task = *task, .account.id = id }, error, sf_db_in_transaction(task->db) };
    if (sf_auth_require_module(task->app, error) != SF_OK)
        return SF_INVALID;
    if (sf_auth_begin(&it->call).cause)
        return sf_db_status(task->db, error);
    return it->call.account.id ? SF_OK
                               : sf_fail(error, SF_NOT_FOUND, "no account has the id %" PRId64, id);
}

static sf_status finish(const change *it, sf_status status)
{
    sf_db *db = it->call.task.db;
    if (it->joins)
        return status == SF_OK ? sf_db_status(db, it->error) : status;
    if (status == SF_OK)
        status = sf_db_check_deferred(db, it->error);
    if (status != SF_OK) {
        sf_db_rollback(db);
        return status;
    }
    sf_db_commit(db);
    return sf_db_status(db, it->error);
}

/* Makes `*name` canonical. */
static sf_status vet_name(const sf_task *task, const char **name, sf_error *error)
{
    if (sf_auth_require_module(task->app, error) != SF_OK)
        return SF_INVALID;
    bool usernames = sf_auth_state_of(task->app)->usernames;
    const char *typed = *name ? *name : "";
    *name = sf_text_canonical(task->arena, typed);
    bool valid = sf_auth_is_name(task->app, task->arena, *name);
    if (sf_arena_failed(task->arena))
        return sf_fail(error, SF_NO_MEMORY, "out of memory");
    if (!valid && usernames)
        return sf_fail(error, SF_INVALID,
                       "\"%.80s\" is no user name: use up to %d letters, digits and . _ -", typed,
                       SF_AUTH_LONGEST_USERNAME);
    return valid ? SF_OK : sf_fail(error, SF_INVALID, "\"%.80s\" is not an email address", typed);
}

static sf_status hash_new_password(const sf_task *task, const char *name, const char *password,
                                   sf_auth_hashed *hashed, sf_error *error)
{
    sf_status status = sf_auth_password_vet(task, password, name, error);
    if (status != SF_OK)
        return status;
    hashed->hash = sf_auth_password_hash(task, NULL, password, 0);
    return hashed->hash ? SF_OK
                        : sf_fail(error, SF_UNAVAILABLE, "there is no room to hash the password");
}

sf_status sf_auth_hash_password(const sf_task *task, const char *email, const char *password,
                                sf_auth_hashed *hashed, sf_error *error)
{
    hashed->hash = NULL;
    sf_status status = vet_name(task, &email, error);
    return status == SF_OK ? hash_new_password(task, email, password, hashed, error) : status;
}

/* All is checked before the first write, so a refusal leaves nothing in a caller's transaction. */
static sf_status add(const sf_task *task, const char *name, const char *hash,
                     const char *const *features, int64_t *id, sf_error *error)
{
    sf_status status = vet_name(task, &name, error);
    for (const char *const *each = features; status == SF_OK && each && *each; each++)
        status = sf_auth_feature_vet(*each, error);
    if (status != SF_OK)
        return status;

    change it = { { .task = *task }, error, sf_db_in_transaction(task->db) };
    if (!it.joins)
        sf_db_begin(task->db);
    status = finish(&it, sf_auth_user_create(&it.call, name, hash, features, error));
    if (status == SF_OK && id)
        *id = it.call.account.id;
    return status;
}

sf_status sf_auth_add_hashed_user(const sf_task *task, const char *email, sf_auth_hashed hashed,
                                  const char *const *features, int64_t *id, sf_error *error)
{
    return hashed.hash ? add(task, email, hashed.hash, features, id, error)
                       : sf_fail(error, SF_INVALID, "sf_auth_hash_password has made no hash");
}

sf_status sf_auth_add_user(const sf_task *task, const char *email, const char *password,
                           const char *const *features, int64_t *id, sf_error *error)
{
    sf_auth_hashed hashed;
    sf_status status = sf_auth_hash_password(task, email, password, &hashed, error);
    return status == SF_OK ? add(task, email, hashed.hash, features, id, error) : status;
}

sf_status sf_auth_add_passwordless_user(const sf_task *task, const char *email,
                                        const char *const *features, int64_t *id, sf_error *error)
{
    return add(task, email, NULL, features, id, error);
}

sf_status sf_auth_set_email(const sf_task *task, int64_t id, const char *email, sf_error *error)
{
    change it;
    sf_status status = begin(&it, task, id, error);
    if (status == SF_OK)
        status = vet_name(task, &email, error);
    return finish(&it, status == SF_OK ? sf_auth_user_rename(&it.call, email, error) : status);
}

sf_status sf_auth_set_password(const sf_task *task, int64_t id, const char *password,
                               sf_error *error)
{
    sf_auth_hashed hashed = { 0 };
    sf_auth_account account;
    sf_status status = sf_auth_get_user(task, id, &account, error);
    if (status == SF_OK)
        status = hash_new_password(task, account.name, password, &hashed, error);
    if (status != SF_OK)
        return status;

    change it;
    if ((status = begin(&it, task, id, error)) == SF_OK) {
        sf_auth_user_set_password(&it.call, hashed.hash, &sf_auth_password_changed);
        sf_auth_unlock_fully(&it.call, NULL);
    }
    return finish(&it, status);
}

sf_status sf_auth_set_disabled(const sf_task *task, int64_t id, bool disabled, sf_error *error)
{
    change it;
    sf_status status = begin(&it, task, id, error);
    if (status == SF_OK && disabled)
        status = sf_auth_keep_admin(&it.call, error);
    if (status == SF_OK)
        sf_auth_user_set_disabled(&it.call, disabled);
    return finish(&it, status);
}

sf_status sf_auth_disable(const sf_task *task, int64_t id, sf_error *error)
{
    return sf_auth_set_disabled(task, id, true, error);
}

sf_status sf_auth_enable(const sf_task *task, int64_t id, sf_error *error)
{
    return sf_auth_set_disabled(task, id, false, error);
}

sf_status sf_auth_delete_user(const sf_task *task, int64_t id, sf_error *error)
{
    change it;
    sf_status status = begin(&it, task, id, error);
    if (status == SF_OK)
        status = sf_auth_keep_admin(&it.call, error);
    return finish(&it, status == SF_OK ? sf_auth_user_delete(&it.call, error) : status);
}

sf_status sf_auth_grant_feature(const sf_task *task, int64_t id, const char *feature,
                                sf_error *error)
{
    change it;
    sf_status status = begin(&it, task, id, error);
    if (status == SF_OK && (status = sf_auth_feature_vet(feature, error)) == SF_OK)
        sf_auth_user_grant(&it.call, feature);
    return finish(&it, status);
}

sf_status sf_auth_revoke_feature(const sf_task *task, int64_t id, const char *feature,
                                 sf_error *error)
{
    change it;
    sf_status status = begin(&it, task, id, error);
    if (status == SF_OK && feature && strcmp(feature, SF_AUTH_ADMIN) == 0)
        status = sf_auth_keep_admin(&it.call, error);

    /* A mistyped name must not pass for a right that was taken away. */
    if (status == SF_OK && !sf_auth_user_revoke(&it.call, feature) &&
        sf_db_status(task->db, NULL) == SF_OK)
        status = sf_fail(error, SF_NOT_FOUND, "%s does not have the feature \"%.80s\"",
                         it.call.account.name, feature ? feature : "");
    return finish(&it, status);
}

sf_status sf_auth_unlock_user(const sf_task *task, int64_t id, sf_error *error)
{
    change it;
    sf_status status = begin(&it, task, id, error);
    if (status == SF_OK)
        sf_auth_unlock_fully(&it.call, NULL);
    return finish(&it, status);
}

sf_status sf_auth_make_reset_link(const sf_task *task, int64_t id, const char **link,
                                  sf_error *error)
{
    change it;
    const char *made = NULL;
    sf_status status = begin(&it, task, id, error);
    if (status == SF_OK && it.call.account.disabled)
        status =
            sf_fail(error, SF_INVALID, "%s is disabled; enable it first", it.call.account.name);
    if (status == SF_OK) {
        made = sf_auth_link_issue(task, &sf_auth_reset_link,
                                  &(sf_auth_token){ .account = it.call.account });
        sf_auth_audit(&it.call, "reset-asked", NULL);
    }
    status = finish(&it, status);
    *link = status == SF_OK ? made : NULL;
    return status;
}

sf_status sf_auth_remove_2fa(const sf_task *task, int64_t id, sf_error *error)
{
    change it;
    sf_status status = begin(&it, task, id, error);
    if (status == SF_OK && !sf_auth_remove_second_factors(&it.call) &&
        sf_db_status(task->db, NULL) == SF_OK)
        status = sf_fail(error, SF_NOT_FOUND, "%s has no second factor", it.call.account.name);
    return finish(&it, status);
}

sf_status sf_auth_end_sessions(const sf_task *task, int64_t id, sf_error *error)
{
    static const sf_auth_change ended = { .name = "sessions-ended",
                                          .ends = SF_AUTH_ENDS_SESSIONS | SF_AUTH_ENDS_LINKS };
    change it;
    sf_status status = begin(&it, task, id, error);
    if (status == SF_OK)
        sf_auth_record(&it.call, &ended, NULL);
    return finish(&it, status);
}

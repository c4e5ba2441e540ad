#include "accounts/users.h"

#include "accounts/audit.h"
#include "throttle/clients.h"
#include "users.sql.h"

#include <string.h>

#define FEATURE_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._:-"

enum { LONGEST_FEATURE = 64 };

static sf_auth_user user_in(const sf_rows *found)
{
    /* The column cannot be NULL, so an account without a password has an empty hash. */
    const char *hash = sf_rows_text(found, 0, "password_hash");
    return (sf_auth_user){
        .id = sf_rows_int(found, 0, "id"),
        .email = sf_rows_text(found, 0, "email"),
        .legacy_email = sf_rows_text(found, 0, "legacy_email"),
        .password_hash = hash && *hash ? hash : NULL,
        .totp_secret = sf_rows_text(found, 0, "totp_secret"),
        .features = sf_rows_text(found, 0, "features"),
        .generation = sf_rows_int(found, 0, "generation"),
        .unlocks = sf_rows_int(found, 0, "unlocks"),
        .disabled = sf_rows_int(found, 0, "disabled"),
    };
}

sf_auth_user sf_auth_user_find(const sf_task *task, const char *email)
{
    const char *unicode = sf_text_email_unicode(task->arena, email);
    sf_auth_user user = user_in(sf_db_query(task->db, SQL_FIND_USER, email, unicode,
                                            sf_text_email_ascii(task->arena, email)));
    return user.id ? user : (sf_auth_user){ .email = unicode };
}

sf_auth_user sf_auth_user_get(const sf_task *task, int64_t id)
{
    return user_in(sf_db_query(task->db, SQL_GET_USER, id));
}

void sf_auth_user_lock(sf_db *db, int64_t id)
{
    sf_db_query(db, SQL_LOCK_USER, id);
}

sf_auth_account sf_auth_user_show(sf_arena *arena, const sf_auth_user *user)
{
    static const char *const none[] = { NULL };
    const char *const *features = sf_auth_words(arena, user->features);
    return (sf_auth_account){
        .id = user->id,
        .email = user->email,
        .features = features ? features : none,
        .disabled = user->disabled,
        .hasPassword = user->password_hash != NULL,
    };
}

sf_status sf_auth_feature_vet(const char *feature, sf_error *error)
{
    size_t length = feature ? strspn(feature, FEATURE_CHARACTERS) : 0;
    if (length == 0 || length > LONGEST_FEATURE || feature[length] || feature[0] == '-')
        return sf_fail(error, SF_INVALID,
                       "\"%.80s\" is no feature name: use up to %d letters, digits and . _ : -",
                       feature ? feature : "", LONGEST_FEATURE);
    return SF_OK;
}

/* Runs the apps' `created` hooks, or else their `deleting` hooks. */
static sf_status run_hooks(const sf_task *task, const sf_auth_user *user, bool created,
                           sf_error *error)
{
    const sf_auth_state *auth = sf_auth_state_of(task->app);
    sf_auth_account account = sf_auth_user_show(task->arena, user);
    for (size_t i = 0; i < auth->hook_count && sf_db_status(task->db, NULL) == SF_OK; i++) {
        sf_auth_hook *hook = created ? auth->hooks[i].created : auth->hooks[i].deleting;
        sf_error reason = { .message = "a hook of the app's refused" };
        sf_status status = hook ? hook(task, &account, &reason) : SF_OK;
        if (status != SF_OK) {
            sf_db_rollback(task->db);
            return sf_fail(error, status, "%s", reason.message);
        }
    }
    return sf_db_status(task->db, error);
}

sf_status sf_auth_user_run_created_hooks(const sf_task *task, const sf_auth_user *user,
                                         sf_error *error)
{
    return run_hooks(task, user, true, error);
}

static sf_status email_taken(const sf_task *task, const char *email, sf_error *error)
{
    sf_status status = sf_db_status(task->db, error);
    return status != SF_OK ? status
                           : sf_fail(error, SF_CONFLICT, "%s already has an account", email);
}

/* A sign-up link must not come back to life when its address is free again. */
static void end_signups(const sf_task *task, const char *email)
{
    sf_db_query(task->db, SQL_DELETE_SIGNUPS, email, sf_text_email_ascii(task->arena, email));
}

sf_status sf_auth_user_create(const sf_task *task, sf_request *req, sf_auth_user *user,
                              const char *const *features, sf_error *error)
{
    /* New accounts all have one spelling, so the unique index decides a race between two. */
    sf_auth_user existing = sf_auth_user_find(task, user->email);
    if (existing.id)
        return email_taken(task, user->email, error);
    sf_rows *added =
        sf_db_query(task->db, SQL_ADD_USER, existing.email,
                    user->password_hash ? user->password_hash : "", sf_app_now(task->app));
    if (sf_rows_status(added) != SF_OK)
        return email_taken(task, user->email, error);

    *user = user_in(added);
    end_signups(task, user->email);
    sf_auth_record_change(task, req, user, req ? "signup" : "user-added", NULL);
    for (const char *const *feature = features; feature && *feature; feature++)
        sf_auth_user_grant(task, user, *feature);
    if (features && *features)
        *user = sf_auth_user_get(task, user->id);
    return run_hooks(task, user, true, error);
}

/* Deletes what earlier generations left behind. */
static void purge(sf_db *db, const sf_auth_user *user)
{
    sf_db_query(db, SQL_DELETE_OLD_SESSIONS, user->id);
    sf_db_query(db, SQL_DELETE_TOKENS, user->id);
    sf_db_query(db, SQL_DELETE_ADDRESSES, user->id);
}

sf_status sf_auth_user_delete(const sf_task *task, sf_request *req, const sf_auth_user *user,
                              sf_error *error)
{
    sf_status status = run_hooks(task, user, false, error);
    if (status != SF_OK)
        return status;
    if (sf_rows_status(sf_db_query(task->db, SQL_DELETE_USER, user->id)) == SF_CONFLICT) {
        sf_db_rollback(task->db);
        return sf_fail(error, SF_CONFLICT,
                       "rows of the app's own still refer to %s; delete them first, or disable "
                       "the account",
                       user->email);
    }
    purge(task->db, user);
    sf_auth_record_change(task, req, user, "user-deleted", NULL);
    return sf_db_status(task->db, error);
}

sf_status sf_auth_user_set_email(const sf_task *task, sf_request *req, sf_auth_user *user,
                                 const char *email, sf_error *error)
{
    sf_auth_user holder = sf_auth_user_find(task, email);
    if (holder.id == user->id)
        return SF_OK;
    if (holder.id ||
        sf_rows_status(sf_db_query(task->db, SQL_SET_EMAIL, user->id, holder.email)) != SF_OK)
        return email_taken(task, email, error);

    const sf_auth_user before = *user;
    user->email = holder.email;
    sf_db_query(task->db, SQL_DELETE_TOKENS, user->id);
    end_signups(task, user->email);
    sf_auth_strangers_follow(task, &before, user);
    sf_auth_record_change(task, req, user, "email-changed", before.email);
    return sf_db_status(task->db, error);
}

bool sf_auth_user_set_password(sf_db *db, sf_auth_user *user, const char *hash, const char *spared)
{
    if (!sf_rows_changed(sf_db_query(db, SQL_SET_PASSWORD, user->id, user->generation, hash)))
        return false;
    user->generation++;
    user->password_hash = hash;
    if (spared)
        sf_db_query(db, SQL_SPARE_SESSION, spared, user->generation);
    purge(db, user);
    return true;
}

void sf_auth_user_set_disabled(const sf_task *task, const sf_auth_user *user, bool disabled)
{
    sf_db_query(task->db, disabled ? SQL_DISABLE_USER : SQL_ENABLE_USER, user->id);
    if (disabled)
        purge(task->db, user);
    sf_auth_record_change(task, NULL, user, disabled ? "user-disabled" : "user-enabled", NULL);
}

void sf_auth_user_grant(const sf_task *task, const sf_auth_user *user, const char *feature)
{
    sf_db_query(task->db, SQL_GRANT_FEATURE, user->id, feature);
    sf_auth_record_change(task, NULL, user, "feature-granted", feature);
}

void sf_auth_user_unlock(const sf_task *task, sf_request *req, const sf_auth_user *user,
                         const char *by)
{
    sf_db_query(task->db, SQL_UNLOCK_USER, user->id);
    sf_auth_record_change(task, req, user, "unlocked", by);
}

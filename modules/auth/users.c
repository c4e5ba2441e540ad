#include "users.h"

#include "audit.h"
#include "passwords.h"
#include "users.sql.h"

#include <inttypes.h>
#include <string.h>

#define FEATURE_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._:-"

enum { LONGEST_FEATURE = 64 };

sf_auth_user sf_auth_user_find(sf_db *db, sf_arena *arena, const char *email)
{
    const char *unicode = sf_text_email_unicode(arena, email);
    sf_rows *found =
        sf_db_query(db, SQL_FIND_USER, email, unicode, sf_text_email_ascii(arena, email));
    return (sf_auth_user){
        .id = sf_rows_int(found, 0, "id"),
        .email = sf_rows_count(found) ? sf_rows_text(found, 0, "email") : unicode,
        .password_hash = sf_rows_text(found, 0, "password_hash"),
        .totp_secret = sf_rows_text(found, 0, "totp_secret"),
        .generation = sf_rows_int(found, 0, "generation"),
        .unlocks = sf_rows_int(found, 0, "unlocks"),
        .disabled = sf_rows_int(found, 0, "disabled"),
    };
}

int64_t sf_auth_user_insert(const sf_task *task, const char *email, const char *password_hash)
{
    /* New accounts all have one spelling, so the unique index decides a race between two. */
    sf_auth_user existing = sf_auth_user_find(task->db, task->arena, email);
    if (existing.id)
        return 0;
    email = existing.email;
    sf_rows *added =
        sf_db_query(task->db, SQL_ADD_USER, email, password_hash, sf_app_now(task->app));
    if (sf_rows_status(added) != SF_OK)
        return 0;
    sf_db_query(task->db, SQL_DELETE_TOKENS, sf_text_email_ascii(task->arena, email));
    sf_db_query(task->db, SQL_DELETE_TOKENS, email);
    return sf_rows_int(added, 0, "id");
}

void sf_auth_user_purge(sf_db *db, const sf_auth_user *user)
{
    sf_db_query(db, SQL_DELETE_OLD_SESSIONS, user->id);
    sf_db_query(db, SQL_DELETE_TOKENS, user->email);
    sf_db_query(db, SQL_DELETE_ADDRESSES, user->id);
}

bool sf_auth_user_set_password(sf_db *db, sf_auth_user *user, const char *hash, const char *spared)
{
    if (!sf_rows_changed(sf_db_query(db, SQL_SET_PASSWORD, user->id, user->generation, hash)))
        return false;
    user->generation++;
    if (spared)
        sf_db_query(db, SQL_SPARE_SESSION, spared, user->generation);
    sf_auth_user_purge(db, user);
    return true;
}

static sf_status vet_feature(const char *feature, sf_error *error)
{
    size_t length = strspn(feature, FEATURE_CHARACTERS);
    if (length == 0 || length > LONGEST_FEATURE || feature[length] || feature[0] == '-')
        return sf_fail(error, SF_INVALID,
                       "\"%.80s\" is no feature name: use up to %d letters, digits and . _ : -",
                       feature, LONGEST_FEATURE);
    return SF_OK;
}

sf_status sf_auth_user_grant(const sf_task *task, const sf_auth_user *user, const char *feature,
                             sf_error *error)
{
    if (vet_feature(feature, error) != SF_OK)
        return SF_INVALID;
    sf_db_query(task->db, SQL_GRANT_FEATURE, user->id, feature);
    sf_auth_audit_task(task, "feature-granted", user->email, NULL, feature);
    return SF_OK;
}

const char *sf_auth_user_key(sf_arena *arena, const sf_auth_user *user)
{
    const char *digest = sf_auth_digest(arena, sf_text_email_unicode(arena, user->email));
    return user->unlocks ? sf_arena_printf(arena, "%s:%" PRId64, digest, user->unlocks) : digest;
}

static sf_status store_user(const sf_task *task, sf_auth_user *user, const char *const *features,
                            sf_error *error)
{
    user->id = sf_auth_user_insert(task, user->email, user->password_hash);
    sf_status status = sf_db_status(task->db, error);
    if (status == SF_OK && !user->id)
        return sf_fail(error, SF_CONFLICT, "%s already has an account", user->email);

    user->email = sf_text_email_unicode(task->arena, user->email);
    sf_auth_audit_task(task, "user-added", user->email, NULL, NULL);
    for (; status == SF_OK && features && *features; features++)
        status = sf_auth_user_grant(task, user, *features, error);
    return status;
}

sf_status sf_auth_add_user(const sf_task *task, const char *email, const char *password,
                           const char *const *features, int64_t *id, sf_error *error)
{
    if (!sf_auth_state_of(task->app))
        return sf_fail(error, SF_INVALID, "the app does not load sf_auth_module");
    sf_auth_user user = { .email = sf_text_canonical(task->arena, email) };
    if (!sf_arena_failed(task->arena) && !(user.email && sf_text_is_email(user.email)))
        return sf_fail(error, SF_INVALID, "\"%.80s\" is not an email address", email ? email : "");
    /* All is checked before the first write, so a refusal leaves nothing in a caller's transaction.
     */
    for (const char *const *feature = features; feature && *feature; feature++)
        if (vet_feature(*feature, error) != SF_OK)
            return SF_INVALID;
    sf_status status = sf_auth_password_vet(task, password, error);
    if (status != SF_OK)
        return status;
    user.password_hash = sf_auth_password_hash(task, password, 0);
    if (!user.password_hash)
        return sf_fail(error, SF_UNAVAILABLE, "there is no room to hash the password");

    bool joins = sf_db_in_transaction(task->db);
    if (!joins)
        sf_db_begin(task->db);
    status = store_user(task, &user, features, error);
    if (!joins && status == SF_OK)
        sf_db_commit(task->db);
    else if (!joins)
        sf_db_rollback(task->db);
    if (status == SF_OK)
        status = sf_db_status(task->db, error);
    if (status == SF_OK && id)
        *id = user.id;
    return status;
}

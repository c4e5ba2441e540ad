/* The changes to an account that flows, commands and an app's own code share. */
#include "sessions/sessions.h"
#include "throttle/clients.h"
#include "totp/recovery_codes.h"
#include "users.sql.h"

#define ALL (SF_AUTH_ENDS_SESSIONS | SF_AUTH_ENDS_LINKS | SF_AUTH_ENDS_KEYS | SF_AUTH_ENDS_CLIENTS)

const sf_auth_method sf_auth_password_method = {
    .name = "password", .wayIn = true, .hashes = true, .title = SF_MSG("Password")
};

const sf_auth_change sf_auth_password_changed = { "password-changed", true, .ends = ALL };
const sf_auth_change sf_auth_password_reset = { "password-reset", true, .ends = ALL };

static int64_t record_quietly(sf_auth_call *call, const char *name, int ends, const char *detail)
{
    return sf_auth_record(call, &(sf_auth_change){ .name = name, .ends = ends }, detail);
}

static sf_status name_taken(const sf_task *task, const char *name, sf_error *error)
{
    sf_status status = sf_db_status(task->db, error);
    return status != SF_OK ? status
                           : sf_fail(error, SF_CONFLICT, "%s already has an account", name);
}

/* A sign-up link must not come back to life when its address is free again. */
static void end_signups(const sf_task *task, const char *name)
{
    sf_db_query(task->db, SQL_DELETE_SIGNUPS, name, sf_text_email_ascii(task->arena, name));
}

sf_status sf_auth_user_create(sf_auth_call *call, const char *name, const char *hash,
                              const char *const *features, sf_error *error)
{
    /* New accounts all have one spelling, so the unique index decides a race between two. */
    const sf_task *task = &call->task;
    call->account = (sf_auth_account){ 0 };
    sf_auth_account existing = sf_auth_user_find(task, name);
    int64_t id =
        existing.id
            ? 0
            : sf_rows_int(sf_db_query(task->db, SQL_ADD_USER, existing.name, sf_app_now(task->app)),
                          0, "id");
    if (!id)
        return name_taken(task, name, error);

    call->account = sf_auth_user_get(task, id);
    call->locked = id;
    end_signups(task, existing.name);
    int64_t change = record_quietly(call, call->req ? "signup" : "user-added", 0, NULL);
    if (hash)
        sf_auth_credential_store(call, sf_auth_password_method.name,
                                 (sf_auth_credential){ .secret = hash }, change);
    for (; features && *features; features++)
        sf_auth_user_grant(call, *features);
    call->account = sf_auth_user_get(task, id);
    return sf_auth_run_hooks(task, &call->account, SF_AUTH_CREATED, error);
}

sf_auth_result sf_auth_sign_up(sf_auth_call *call, const char *name, const char *hash)
{
    sf_error error;
    if (sf_auth_past_of(&call->task))
        return sf_auth_refuse_with(&sf_auth_wrong_proof);
    call->account.id = 0;
    SF_AUTH_TRY(sf_auth_begin(call));
    sf_status status = sf_auth_user_create(call, name, hash, NULL, &error);
    if (status == SF_OK)
        return SF_AUTH_DONE;
    if (status == SF_UNAVAILABLE || sf_db_status(call->task.db, NULL) != SF_OK)
        return sf_auth_refuse(SF_AUTH_UNAVAILABLE);
    if (!call->account.id)
        return sf_auth_refuse(SF_AUTH_NAME_TAKEN);
    sf_app_log(call->task.app, SF_LOG_INFO, "a sign-up was refused: %s", error.message);
    return sf_auth_refuse(SF_AUTH_SIGNUP_REFUSED);
}

sf_auth_result sf_auth_create_account(sf_auth_call *call, const char *name)
{
    name = sf_text_canonical(call->task.arena, name);
    return sf_auth_is_name(call->task.app, call->task.arena, name)
               ? sf_auth_sign_up(call, name, NULL)
               : sf_auth_refuse(SF_AUTH_SIGNUP_REFUSED);
}

sf_status sf_auth_user_rename(sf_auth_call *call, const char *name, sf_error *error)
{
    const sf_task *task = &call->task;
    const sf_auth_account before = call->account, holder = sf_auth_user_find(task, name);
    if (holder.id == before.id)
        return SF_OK;
    if (holder.id ||
        sf_rows_status(sf_db_query(task->db, SQL_SET_EMAIL, before.id, holder.name)) != SF_OK)
        return name_taken(task, name, error);

    call->account.name = holder.name;
    call->account.email = holder.email;
    end_signups(task, holder.name);
    sf_auth_strangers_follow(task, &before, &call->account);
    sf_auth_record(call, &sf_auth_email_changed, before.name);
    return sf_db_status(task->db, error);
}

sf_auth_result sf_auth_change_name(sf_auth_call *call, const char *name)
{
    sf_status status = sf_auth_user_rename(call, name, NULL);
    return sf_auth_refuse(status == SF_OK         ? SF_AUTH_OK
                          : status == SF_CONFLICT ? SF_AUTH_NAME_TAKEN
                                                  : SF_AUTH_UNAVAILABLE);
}

const sf_auth_credential *sf_auth_password_of(const sf_auth_call *call)
{
    return sf_auth_credentials(&call->task, call->account.id, sf_auth_password_method.name);
}

void sf_auth_user_set_password(sf_auth_call *call, const char *hash, const sf_auth_change *change)
{
    const char *kind = sf_auth_password_method.name;
    int64_t entry = sf_auth_record(call, change, NULL);
    sf_auth_credentials_retire(call, kind, 0, entry);
    sf_auth_credential_store(call, kind, (sf_auth_credential){ .secret = hash }, entry);
    call->account.hasPassword = true;
}

void sf_auth_user_set_disabled(sf_auth_call *call, bool disabled)
{
    sf_db_query(call->task.db, SQL_SET_DISABLED, call->account.id, disabled ? 1 : 0);
    record_quietly(call, disabled ? "user-disabled" : "user-enabled", disabled ? ALL : 0, NULL);
}

void sf_auth_user_grant(sf_auth_call *call, const char *vetted_feature)
{
    sf_db_query(call->task.db, SQL_GRANT_FEATURE, call->account.id, vetted_feature);
    record_quietly(call, "feature-granted", 0, vetted_feature);
}

bool sf_auth_user_revoke(sf_auth_call *call, const char *feature)
{
    return sf_rows_changed(
               sf_db_query(call->task.db, SQL_REVOKE_FEATURE, call->account.id, feature)) &&
           record_quietly(call, "feature-revoked", 0, feature);
}

void sf_auth_user_unlock(sf_auth_call *call, const char *by)
{
    sf_db_query(call->task.db, SQL_UNLOCK_USER, call->account.id);
    record_quietly(call, "unlocked", 0, by);
}

static int64_t record_of_method(sf_auth_call *call, const sf_auth_change *change,
                                const char *otherwise, const char *detail)
{
    return sf_auth_record(
        call, change->name ? change : &(sf_auth_change){ .name = otherwise, .mailed = true },
        detail);
}

sf_auth_result sf_auth_add_credential(sf_auth_call *call, const sf_auth_method *method,
                                      sf_auth_credential *credential, const char *detail,
                                      const sf_auth_fault *taken)
{
    SF_AUTH_TRY(sf_auth_begin(call));
    if (credential->handle &&
        sf_auth_find_credential(&call->task, method->name, credential->handle).id)
        return sf_auth_refuse_with(taken);
    bool was_held_back = sf_auth_must_enrol(&call->task, &call->account);
    bool turns_on = !sf_auth_holds(&call->task, &call->account, method);
    call->change = record_of_method(call, &method->added, "credential-added", detail);
    credential->id = sf_auth_credential_store(call, method->name, *credential, call->change);
    if (!credential->id)
        return taken ? sf_auth_refuse_with(taken) : sf_auth_refuse(SF_AUTH_UNAVAILABLE);
    if (!call->session)
        return SF_AUTH_DONE;
    sf_auth_session_note_credential(call, credential->id);
    if (!method->secondFactor)
        return SF_AUTH_DONE;

    sf_auth_session_note_factor(call);
    if (turns_on && sf_auth_end_other_sessions(call))
        sf_auth_run_secured_hooks(call);
    if (was_held_back)
        SF_AUTH_TRY(sf_auth_session_renew(call));
    return sf_auth_count_recovery_codes(call) ? SF_AUTH_DONE
                                              : sf_auth_issue_recovery_codes(call, call->change);
}

static bool has_way_in(const sf_auth_call *call, const sf_auth_method *besides)
{
    const sf_auth_method **each = sf_auth_state_of(call->task.app)->methods;
    while (*each && !(*each != besides && (*each)->wayIn &&
                      sf_auth_holds(&call->task, &call->account, *each)))
        each++;
    return *each;
}

sf_auth_result sf_auth_vet_removal(sf_auth_call *call, const sf_auth_method *method)
{
    const sf_auth_credential *held =
        sf_auth_credentials(&call->task, call->account.id, method->name);
    if (!held[0].id || held[1].id)
        return SF_AUTH_DONE;
    const char *const *factors = sf_auth_factors_owed(&call->task, &call->account, NULL);
    if (method->secondFactor && sf_auth_state_of(call->task.app)->factor_required && factors &&
        !factors[1])
        return sf_auth_refuse(SF_AUTH_LAST_FACTOR);
    return sf_auth_refuse(method->wayIn && !has_way_in(call, method) ? SF_AUTH_LAST_WAY_IN
                                                                     : SF_AUTH_OK);
}

/* The removal is tried first, so that one which is refused spends none of the owner's notices. */
sf_auth_result sf_auth_remove_credential(sf_auth_call *call, const sf_auth_method *method,
                                         int64_t id, const char *detail)
{
    SF_AUTH_TRY(sf_auth_begin(call));
    if (!id || !sf_auth_credentials_retire(call, method->name, id, 0))
        return sf_auth_refuse(SF_AUTH_NOT_FOUND);
    if (method->secondFactor && sf_auth_must_enrol(&call->task, &call->account))
        return sf_auth_refuse(SF_AUTH_LAST_FACTOR);
    if (method->wayIn && !has_way_in(call, NULL))
        return sf_auth_refuse(SF_AUTH_LAST_WAY_IN);

    int64_t change = record_of_method(call, &method->removed, "credential-removed", detail);
    sf_db_query(call->task.db, SQL_SET_REMOVED_IN, id, change);
    if (sf_auth_end_sessions_through(call, id) || method->wayIn)
        sf_auth_run_secured_hooks(call);
    if (!sf_auth_factors_owed(&call->task, &call->account, NULL))
        sf_auth_retire_recovery_codes(call, change);
    return SF_AUTH_DONE;
}

bool sf_auth_remove_second_factors(sf_auth_call *call)
{
    if (!sf_auth_factors_owed(&call->task, &call->account, NULL))
        return false;
    int64_t change =
        sf_auth_record(call, &(sf_auth_change){ "2fa-removed", true, .ends = ALL }, NULL);
    for (const sf_auth_method **each = sf_auth_state_of(call->task.app)->methods; *each; each++)
        if ((*each)->secondFactor)
            sf_auth_credentials_retire(call, (*each)->name, 0, change);
    sf_auth_retire_recovery_codes(call, change);
    return true;
}

#include "flows.h"

#include "accounts/audit.h"
#include "challenges.h"
#include "passkeys.sql.h"
#include "sessions/required.h"
#include "throttle/clients.h"
#include "totp/flows.h"
#include "webauthn.h"

#include <time.h>

enum { MOST_PASSKEYS = 20 };

/*
 * No password or code spends any of these. A signature cannot be guessed, so signing in has no
 * limit by account, which a stranger could spend to keep the owner out.
 */
/* clang-format off */
#define LIMIT(prefix, count, time) \
    { .keyPrefix = (prefix), .limit = (count), .window = (time), .onStoreError = SF_FAIL_OPEN }
/* clang-format on */
static const sf_limit options_limit = LIMIT("sf.passkey-options", 120, "1m");
static const sf_limit answers_limit = LIMIT("sf.passkey-answers", 30, "1m");
static const sf_limit changes_limit = LIMIT("sf.passkey-changes", 30, "1h");
static const sf_limit names_limit = LIMIT("sf.passkey-names", 30, "1h");

const sf_limit *const sf_passkey_limits[] = { &options_limit, &answers_limit, &changes_limit,
                                              &names_limit, NULL };

static const sf_auth_fault not_found = { 404, NULL, SF_MSG("There is no such passkey.") };
static const sf_auth_fault no_party = {
    409, "passkeys_unavailable",
    SF_MSG(
        "Passkeys do not work on this site, because they need an https address with a domain name.")
};
static const sf_auth_fault wrong_passkey = {
    401, "wrong_passkey",
    SF_MSG("This passkey is not accepted. It may have been removed, or belong to another account.")
};
static const sf_auth_fault maybe_copied = {
    401, "passkey_copied",
    SF_MSG("This passkey may have been copied. Sign in another way, and then replace it.")
};
static const sf_auth_fault none_held = { 409, "no_passkeys",
                                         SF_MSG("This account has no passkeys.") };
static const sf_auth_fault taken = { 409, "passkey_exists",
                                     SF_MSG("This passkey has already been added.") };
static const sf_auth_fault too_many = {
    409, "too_many_passkeys", SF_MSG("This account cannot have more passkeys. Remove one first.")
};

static const sf_passkey_scope login_scope = { "login", "" };

static sf_passkey_scope verify_scope(sf_request *req, const char *pending)
{
    return (sf_passkey_scope){ "verify", sf_auth_digest(sf_request_arena(req), pending) };
}

static sf_passkey_scope confirm_scope(const sf_auth_session *session)
{
    return (sf_passkey_scope){ "confirm", session->digest };
}

static sf_passkey_scope add_scope(const sf_auth_session *session)
{
    return (sf_passkey_scope){ "add", session->digest };
}

static sf_passkey_party party_of(sf_request *req)
{
    return sf_passkey_party_at(sf_request_arena(req), sf_app_base_url(sf_request_app(req)));
}

static sf_rows *passkeys_of(const sf_task *task, const sf_auth_user *user)
{
    return sf_db_query(task->db, SQL_LIST_PASSKEYS, user->id);
}

static const char *id_of(sf_arena *arena, const sf_passkey_answer *answer)
{
    return sf_arena_printf(arena, "%.16s", sf_auth_digest(arena, answer->credential_id));
}

json_t *sf_passkey_list(const sf_task *task, const sf_auth_user *user)
{
    sf_rows *rows = passkeys_of(task, user);
    json_t *list = sf_json_keep(task->arena, json_array());
    for (size_t i = 0; i < sf_rows_count(rows); i++) {
        int64_t used_at = sf_rows_int(rows, i, "used_at");
        /* clang-format off */
        sf_json_push(task->arena, list, SF_JSON(
            "id", sf_rows_text(rows, i, "id"),
            "name", sf_rows_text(rows, i, "name"),
            "createdAt", sf_rows_int(rows, i, "created_at"),
            "usedAt", used_at ? SF_DATA(used_at) : SF_DATA(NULL)));
        /* clang-format on */
    }
    return list;
}

static bool has_passkeys(const sf_task *task, const sf_auth_user *user)
{
    return sf_rows_count(passkeys_of(task, user)) > 0;
}

static void remove_passkeys(const sf_task *task, const sf_auth_user *user)
{
    sf_db_query(task->db, SQL_REMOVE_PASSKEYS, user->id);
}

static bool add_date(sf_arena *arena, json_t *passkey, const char *time, const char *name)
{
    time_t seconds = (time_t)(json_integer_value(json_object_get(passkey, time)) / 1000);
    struct tm utc;
    char date[32];
    if (!seconds || !gmtime_r(&seconds, &utc) || !strftime(date, sizeof date, "%Y-%m-%d", &utc))
        return true;
    return json_object_update(passkey, sf_json_make(arena, SF_JSON(name, date))) == 0;
}

/* Gives { origin, held, list }, with no `origin` where passkeys cannot work. */
static json_t *page_data(sf_request *req, const sf_auth_user *user)
{
    sf_task task = sf_request_task(req);
    json_t *list = user ? sf_passkey_list(&task, user) : NULL;
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!add_date(task.arena, json_array_get(list, i), "createdAt", "createdOn") ||
            !add_date(task.arena, json_array_get(list, i), "usedAt", "usedOn"))
            return sf_json_keep(task.arena, NULL);
    return sf_json_make(task.arena, SF_JSON("origin", party_of(req).origin, "held",
                                            (bool)json_array_size(list), "list", list));
}

const sf_auth_method sf_passkey_method = {
    .name = "passkey",
    .held_by = has_passkeys,
    .way_in = true,
    .second_factor = true,
    .held_sql = SQL_HOLDS_PASSKEYS,
    .both_factors = true,
    .enrol_paths = SF_NAMES("/api/passkeys/options", "/api/passkeys", "/account/passkeys/new"),
    .remove = remove_passkeys,
    .page_data = page_data,
};

/* How a step of a ceremony begins. */
static sf_auth_result admit(sf_request *req, const sf_limit *by_address)
{
    SF_AUTH_TRY(sf_auth_admit(req, by_address, NULL, NULL));
    return party_of(req).id ? SF_AUTH_DONE : sf_auth_refuse(&no_party);
}

static sf_auth_result spend_for_account(sf_request *req, const sf_limit *limit,
                                        const sf_auth_user *user)
{
    return sf_auth_spend(req, limit, sf_auth_account_key(req, user));
}

/* The account's passkeys, as a browser is told of them. */
static json_t *descriptors(const sf_task *task, const sf_auth_user *user)
{
    sf_rows *rows = passkeys_of(task, user);
    json_t *list = sf_json_keep(task->arena, json_array());
    for (size_t i = 0; i < sf_rows_count(rows); i++)
        sf_json_push(task->arena, list,
                     SF_JSON("type", "public-key", "id", sf_rows_text(rows, i, "credential_id")));
    return list;
}

/*
 * What an authenticator knows the account by. It replaces a passkey that has the same host and
 * handle, so the bare id would let two apps on one host erase each other's.
 */
static const char *user_handle(const sf_task *task, const sf_auth_user *user)
{
    return sf_app_sign(task->app, task->arena, "sf.passkey-handle",
                       sf_arena_printf(task->arena, "%lld", (long long)user->id));
}

static json_t *creation_options(sf_request *req, const sf_auth_session *session, json_t *existing)
{
    sf_task task = sf_request_task(req);
    const sf_auth_user *user = &session->user;
    const char *host = party_of(req).id;
    json_t *kinds = sf_json_keep(task.arena, json_array());
    sf_json_push(task.arena, kinds, SF_JSON("type", "public-key", "alg", SF_PASSKEY_ES256));
    sf_json_push(task.arena, kinds, SF_JSON("type", "public-key", "alg", SF_PASSKEY_RS256));
    /* clang-format off */
    return sf_json_make(task.arena, SF_JSON(
        "challenge", sf_passkey_challenge_issue(&task, add_scope(session)),
        "timeout", SF_PASSKEY_CHALLENGE_LIFETIME / 2,
        "rp", SF_JSON("id", host, "name", sf_app_name(task.app) ? sf_app_name(task.app) : host),
        "user", SF_JSON("id", user_handle(&task, user), "name", user->email,
                        "displayName", user->email),
        "pubKeyCredParams", kinds,
        "excludeCredentials", existing,
        "authenticatorSelection", SF_JSON("residentKey", "required", "requireResidentKey", true,
                                          "userVerification", "required"),
        "attestation", "none"));
    /* clang-format on */
}

/* What adding and removing both ask of an owner. It leaves the change's transaction open. */
static sf_auth_result begin_change(sf_request *req, sf_auth_owner *owner, const char *code)
{
    SF_AUTH_TRY(sf_auth_owner_confirm_both(req, owner, code));
    SF_AUTH_TRY(spend_for_account(req, &changes_limit, &owner->session.user));
    return sf_auth_owner_spend_code(req, owner, code);
}

sf_auth_result sf_passkey_add_options(sf_request *req, const char *password, const char *code,
                                      json_t **options)
{
    sf_auth_owner owner;
    SF_AUTH_TRY(sf_auth_owner_admit(req, SF_AUTH_PASSWORD_AND_CODE, password, &owner));
    const sf_auth_user *user = &owner.session.user;
    if (!party_of(req).id)
        return sf_auth_refuse(&no_party);
    sf_task task = sf_request_task(req);
    json_t *existing = descriptors(&task, user);
    if (json_array_size(existing) >= MOST_PASSKEYS)
        return sf_auth_refuse(&too_many);

    SF_AUTH_TRY(begin_change(req, &owner, code));
    SF_AUTH_TRY(sf_auth_owner_settle(req, &owner, sf_auth_commit(task.db)));
    *options = creation_options(req, &owner.session, existing);
    return SF_AUTH_DONE;
}

/* The challenge stands for the confirmation that this session gave to get it. */
sf_auth_result sf_passkey_add(sf_request *req, const char *name, const json_t *credential,
                              const char **id, sf_auth_entry *entry)
{
    *entry = (sf_auth_entry){ 0 };
    sf_auth_session session;
    SF_AUTH_TRY(admit(req, &answers_limit));
    SF_AUTH_TRY(sf_auth_session_require(req, &session));
    if (!name || !credential)
        return sf_auth_refuse(&sf_auth_bad_input);
    sf_task task = sf_request_task(req);
    sf_passkey_answer answer;
    SF_AUTH_TRY(sf_passkey_read_new(task.arena, party_of(req), credential, &answer));
    SF_AUTH_TRY(sf_passkey_challenge_spend(&task, add_scope(&session), answer.challenge));

    const sf_auth_user *user = &session.user;
    *id = id_of(task.arena, &answer);
    sf_db_begin(task.db);
    SF_AUTH_TRY(sf_auth_owner_hold(&task, user));
    if (sf_rows_count(passkeys_of(&task, user)) >= MOST_PASSKEYS)
        return sf_auth_undo(task.db, &too_many);
    sf_rows *added = sf_db_query(task.db, SQL_ADD_PASSKEY, *id, user->id, answer.credential_id,
                                 user_handle(&task, user), answer.public_key, answer.sign_count,
                                 sf_text_trim(task.arena, name), sf_app_now(task.app));
    if (!sf_rows_changed(added))
        return sf_auth_undo(task.db, &taken);
    sf_auth_note_factor(&task, &session); /* the new passkey has just verified its user */
    sf_auth_record_change(&task, req, user, "passkey-added", *id);
    if (sf_auth_just_enrolled(req, user))
        SF_AUTH_TRY(sf_auth_session_renew(req, &session, &entry->token));
    return sf_auth_commit(task.db);
}

sf_auth_result sf_passkey_rename(sf_request *req, const char *id, const char *name)
{
    sf_auth_session session;
    SF_AUTH_TRY(sf_auth_session_require(req, &session));
    SF_AUTH_TRY(spend_for_account(req, &names_limit, &session.user));
    if (!name)
        return sf_auth_refuse(&sf_auth_bad_input);

    sf_task task = sf_request_task(req);
    sf_db_begin(task.db);
    if (!sf_rows_changed(sf_db_query(task.db, SQL_RENAME_PASSKEY, session.user.id, id,
                                     sf_text_trim(task.arena, name))))
        return sf_auth_undo(task.db, &not_found);
    sf_auth_audit(req, &session.user, "passkey-renamed", id);
    return sf_auth_commit(task.db);
}

/* Ends the open transaction. */
static sf_auth_result erase(sf_request *req, const sf_auth_user *user, const char *id)
{
    sf_task task = sf_request_task(req);
    SF_AUTH_TRY(sf_auth_owner_hold(&task, user));
    if (!sf_rows_changed(sf_db_query(task.db, SQL_REMOVE_PASSKEY, user->id, id)))
        return sf_auth_undo(task.db, &not_found);
    SF_AUTH_TRY(sf_auth_vet_removal(&task, user, &sf_passkey_method));
    sf_auth_record_change(&task, req, user, "passkey-removed", id);
    return sf_auth_commit(task.db);
}

sf_auth_result sf_passkey_remove(sf_request *req, const char *id, const char *password,
                                 const char *code)
{
    sf_auth_owner owner;
    SF_AUTH_TRY(sf_auth_owner_admit(req, SF_AUTH_PASSWORD_AND_CODE, password, &owner));
    SF_AUTH_TRY(begin_change(req, &owner, code));
    return sf_auth_owner_settle(req, &owner, erase(req, &owner.session.user, id));
}

/* Asks for one of the account's passkeys, or with a NULL `user` for any that the browser has. */
static sf_auth_result request_options(sf_request *req, sf_passkey_scope scope,
                                      const sf_auth_user *user, json_t **options)
{
    sf_task task = sf_request_task(req);
    json_t *allowed = user ? descriptors(&task, user) : sf_json_keep(task.arena, json_array());
    if (user && !json_array_size(allowed))
        return sf_auth_refuse(&none_held);
    /* clang-format off */
    *options = sf_json_make(task.arena, SF_JSON(
        "challenge", sf_passkey_challenge_issue(&task, scope),
        "timeout", SF_PASSKEY_CHALLENGE_LIFETIME / 2,
        "rpId", party_of(req).id,
        "allowCredentials", allowed,
        "userVerification", "required"));
    /* clang-format on */
    return SF_AUTH_DONE;
}

/*
 * Checks an assertion and uses its challenge up. The passkey must be `user`'s; if that is zeroed,
 * it becomes the passkey's account. A refusal is audited as `failure` once an account is known.
 */
static sf_auth_result prove(sf_request *req, sf_passkey_scope scope, const json_t *credential,
                            sf_auth_user *user, const char *failure)
{
    if (!credential)
        return sf_auth_refuse(&sf_auth_bad_input);
    sf_task task = sf_request_task(req);
    sf_passkey_answer answer;
    SF_AUTH_TRY(sf_passkey_read_assertion(task.arena, party_of(req), credential, &answer));

    const char *id = id_of(task.arena, &answer);
    sf_rows *found = sf_db_query(task.db, SQL_FIND_PASSKEY, id, answer.credential_id);
    int64_t owner = sf_rows_int(found, 0, "user_id");
    /* An authenticator may leave the handle out only when it was told which passkeys to use. */
    bool handle_fits = answer.user_handle ? sf_secret_equal(answer.user_handle,
                                                            sf_rows_text(found, 0, "user_handle"))
                                          : user->id != 0;
    if (owner && !user->id)
        *user = sf_auth_user_get(&task, owner);
    if (!user->id)
        return sf_auth_refuse(&wrong_passkey);
    if (owner != user->id || !handle_fits ||
        !sf_passkey_is_signed_by(task.arena, &answer, sf_rows_text(found, 0, "public_key"))) {
        sf_auth_audit(req, user, failure, "passkey");
        return sf_auth_refuse(&wrong_passkey);
    }

    SF_AUTH_TRY(sf_passkey_challenge_spend(&task, scope, answer.challenge));
    if (sf_rows_changed(
            sf_db_query(task.db, SQL_USE_PASSKEY, id, answer.sign_count, sf_app_now(task.app))))
        return SF_AUTH_DONE;
    sf_auth_audit(req, user, failure, "passkey-copied");
    return sf_auth_refuse(&maybe_copied);
}

sf_auth_result sf_passkey_login_options(sf_request *req, json_t **options)
{
    SF_AUTH_TRY(admit(req, &options_limit));
    return request_options(req, login_scope, NULL, options);
}

sf_auth_result sf_passkey_login(sf_request *req, const json_t *credential, sf_auth_entry *entry)
{
    sf_auth_user user = { 0 };
    SF_AUTH_TRY(admit(req, &answers_limit));
    SF_AUTH_TRY(prove(req, login_scope, credential, &user, "login-failed"));
    return sf_auth_enter(req, &user, &sf_passkey_method, entry);
}

/* How a step of the second factor begins. A device that the address holds up counts by account. */
static sf_auth_result admit_pending(sf_request *req, const sf_limit *by_address,
                                    const char *pending, sf_auth_user *user)
{
    sf_task task = sf_request_task(req);
    bool allowed = sf_auth_spend_layers(req, by_address, NULL, NULL).allowed;
    *user = sf_auth_token_find(&task, &sf_auth_challenge, pending).user;
    if (!allowed && user->id && sf_auth_excuse_device(req, user))
        sf_auth_spend_layer(req, by_address, sf_auth_account_key(req, user));
    SF_AUTH_TRY(sf_auth_verdict(req));
    if (!party_of(req).id)
        return sf_auth_refuse(&no_party);
    if (user->id)
        return SF_AUTH_DONE;
    return sf_auth_refuse(pending ? &sf_auth_sign_in_expired : &sf_auth_bad_input);
}

sf_auth_result sf_passkey_verify_options(sf_request *req, const char *pending, json_t **options)
{
    sf_auth_user user;
    SF_AUTH_TRY(admit_pending(req, &options_limit, pending, &user));
    return request_options(req, verify_scope(req, pending), &user, options);
}

sf_auth_result sf_passkey_verify(sf_request *req, const char *pending, const json_t *credential,
                                 sf_auth_entry *entry)
{
    sf_auth_user user;
    SF_AUTH_TRY(admit_pending(req, &answers_limit, pending, &user));
    SF_AUTH_TRY(prove(req, verify_scope(req, pending), credential, &user, "2fa-failed"));
    return sf_auth_enter_with_factor(req, &user, pending, sf_passkey_method.name, entry);
}

sf_auth_result sf_passkey_confirm_options(sf_request *req, json_t **options)
{
    sf_auth_session session;
    SF_AUTH_TRY(admit(req, &options_limit));
    SF_AUTH_TRY(sf_auth_session_require(req, &session));
    return request_options(req, confirm_scope(&session), &session.user, options);
}

sf_auth_result sf_passkey_confirm(sf_request *req, const json_t *credential, sf_auth_entry *entry)
{
    *entry = (sf_auth_entry){ 0 };
    sf_auth_session session;
    SF_AUTH_TRY(admit(req, &answers_limit));
    SF_AUTH_TRY(sf_auth_session_require(req, &session));
    SF_AUTH_TRY(prove(req, confirm_scope(&session), credential, &session.user, "confirm-failed"));
    return sf_auth_session_confirm(req, &session, sf_passkey_method.name, &entry->token);
}

/*
 * What a person does with passkeys. A ceremony has two steps: the first gives the options for the
 * browser, and the second takes the `credential` with which the browser has answered. On the shared
 * pages a script calls the JSON routes.
 */
#include "challenges.h"
#include "loaded/cbor.h"
#include "webauthn.h"

#include <sf/auth_passkeys.h>

/* clang-format off */
#define CREDENTIAL_FIELD { .name = "credential", .type = SF_ANY_JSON, .required = true }
#define NAME_FIELD { .name = "name", .required = true, .max = 60 }
#define ID_FIELD { .name = "id", .required = true }
#define OPTIONS_RESULT SF_FIELDS({ .name = "publicKey", .type = SF_ANY_JSON, .required = true })

enum { MOST_PASSKEYS = 20 };

/*
 * No password or code spends any of these. A signature cannot be guessed, so signing in has no
 * limit by account, which a stranger could spend to keep the owner out.
 */
static const sf_limit options_limit = SF_AUTH_LIMIT("sf.passkey-options", 120, "1m");
static const sf_limit answers_limit = SF_AUTH_LIMIT("sf.passkey-answers", 30, "1m");
static const sf_limit changes_limit = SF_AUTH_LIMIT("sf.passkey-changes", 30, "1h");
static const sf_limit names_limit = SF_AUTH_LIMIT("sf.passkey-names", 30, "1h");

static const sf_auth_fault not_found = { 404, NULL, SF_MSG("There is no such passkey.") };
static const sf_auth_fault no_party = { 409, "passkeys_unavailable", SF_MSG("Passkeys do not work on this site, because they need an https address with a domain name.") };
static const sf_auth_fault wrong_passkey = { 401, "wrong_passkey", SF_MSG("This passkey is not accepted. It may have been removed, or belong to another account.") };
static const sf_auth_fault maybe_copied = { 401, "passkey_copied", SF_MSG("This passkey may have been copied. Sign in another way, and then replace it.") };
static const sf_auth_fault none_held = { 409, "no_passkeys", SF_MSG("This account has no passkeys.") };
static const sf_auth_fault taken = { 409, "passkey_exists", SF_MSG("This passkey has already been added.") };
static const sf_auth_fault too_many = { 409, "too_many_passkeys", SF_MSG("This account cannot have more passkeys. Remove one first.") };
/* clang-format on */

/*
 * A credential's `handle` is WebAuthn's id, `secret` the COSE key and `detail` the user handle, all
 * in URL-safe Base64. Its transports follow in `detail`, each after a space. `publicId` starts the
 * digest of that id, which may be too long for an address.
 */
static const sf_auth_method method = {
    .name = "passkey",
    .wayIn = true,
    .secondFactor = true,
    .bothFactors = true,
    .title = SF_MSG("Passkey"),
    .added = { .name = "passkey-added", .mailed = true },
    .removed = { .name = "passkey-removed", .mailed = true },
};

static sf_passkey_party party_of(const sf_task *task)
{
    return sf_passkey_party_at(task->arena, sf_app_base_url(task->app));
}

static sf_auth_result require_party(sf_auth_call *call)
{
    return party_of(&call->task).id ? SF_AUTH_DONE : sf_auth_refuse_with(&no_party);
}

static const sf_auth_credential *passkeys_of(const sf_auth_call *call)
{
    return sf_auth_credentials(&call->task, call->account.id, method.name);
}

/* The one that the value `id` names, or 0. */
static int64_t chosen_passkey(const sf_auth_call *call)
{
    const sf_auth_credential *each = passkeys_of(call);
    while (each->id && !sf_secret_equal(each->publicId, sf_auth_value(call, "id")))
        each++;
    return each->id;
}

/* The account's passkeys, as a browser is told of them. */
static json_t *descriptors(const sf_auth_call *call)
{
    json_t *list = sf_json_keep(call->task.arena, json_array());
    for (const sf_auth_credential *each = call->account.id ? passkeys_of(call) : NULL;
         each && each->id; each++) {
        const char *const *words = sf_auth_words(call->task.arena, each->detail);
        sf_json_push(call->task.arena, list,
                     words && words[1] ? SF_JSON("type", "public-key", "id", each->handle,
                                                 "transports", words + 1)
                                       : SF_JSON("type", "public-key", "id", each->handle));
    }
    return list;
}

/* The oldest first. */
static json_t *list_of(const sf_auth_call *call)
{
    json_t *list = sf_json_keep(call->task.arena, json_array());
    for (const sf_auth_credential *each = call->account.id ? passkeys_of(call) : NULL;
         each && each->id; each++)
        sf_json_push(call->task.arena, list,
                     SF_JSON("id", each->publicId, "name", each->label, "createdAt", each->addedAt,
                             "usedAt", each->usedAt ? SF_DATA(each->usedAt) : SF_DATA(NULL)));
    return list;
}

static sf_auth_result list(sf_auth_call *call)
{
    return sf_auth_give(call, SF_JSON("passkeys", list_of(call)));
}

static const sf_auth_flow list_flow = {
    SF_AUTH_API("GET", "/api/passkeys"),
    .summary = "List your passkeys",
    .guard = SF_AUTH_SESSION,
    .run = list,
    .results = SF_FIELDS(
        { "passkeys", SF_OBJECT, .required = true, .many = true,
          .fields = SF_FIELDS({ "id", .required = true }, { "name", .required = true },
                              { "createdAt", SF_INTEGER, .required = true },
                              { "usedAt", SF_INTEGER, .required = true, .nullable = true }) }),
};

static bool add_date(sf_arena *arena, json_t *passkey, const char *time, const char *name)
{
    const char *when = sf_auth_time_text(arena, json_integer_value(json_object_get(passkey, time)));
    return !when ||
           json_object_update(
               passkey, sf_json_make(arena, SF_JSON(name, sf_arena_copy(arena, when, 10)))) == 0;
}

/* Gives the chosen `passkey`, and `methods.passkey`, with no `origin` where none can work. */
static void draw_part(sf_auth_call *call)
{
    sf_arena *arena = call->task.arena;
    json_t *all = list_of(call);
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *passkey = json_array_get(all, i);
        if (!add_date(arena, passkey, "createdAt", "createdOn") ||
            !add_date(arena, passkey, "usedAt", "usedOn"))
            sf_json_keep(arena, NULL);
        if (sf_secret_equal(json_string_value(json_object_get(passkey, "id")),
                            sf_auth_value(call, "id")))
            sf_auth_give(call, SF_JSON("passkey", passkey));
    }
    json_t *own = sf_json_make(arena, SF_JSON("origin", party_of(&call->task).origin, "held",
                                              (bool)json_array_size(all), "list", all));
    sf_auth_give(call, SF_JSON("methods", SF_JSON(method.name, own), "autocomplete", "webauthn"));
}

static sf_response *draw_page(sf_auth_call *call)
{
    draw_part(call);
    return sf_auth_value(call, "id") && !chosen_passkey(call) ? sf_auth_go(call, "/account", "gone")
                                                              : NULL;
}

/*
 * What an authenticator knows the account by. It replaces a passkey that has the same host and
 * handle, so the bare id would let two apps on one host erase each other's.
 */
static const char *user_handle(const sf_auth_call *call)
{
    const sf_task *task = &call->task;
    return sf_app_sign(task->app, task->arena, "sf.passkey-handle",
                       sf_arena_printf(task->arena, "%lld", (long long)call->account.id));
}

static sf_auth_result require_room(sf_auth_call *call)
{
    SF_AUTH_TRY(require_party(call));
    return json_array_size(descriptors(call)) < MOST_PASSKEYS ? SF_AUTH_DONE
                                                              : sf_auth_refuse_with(&too_many);
}

static sf_auth_result give_creation_options(sf_auth_call *call)
{
    const sf_task *task = &call->task;
    const char *name = call->account.name;
    json_t *kinds = sf_json_keep(task->arena, json_array());
    sf_json_push(task->arena, kinds, SF_JSON("type", "public-key", "alg", SF_PASSKEY_ES256));
    sf_json_push(task->arena, kinds, SF_JSON("type", "public-key", "alg", SF_PASSKEY_ED25519));
    sf_json_push(task->arena, kinds, SF_JSON("type", "public-key", "alg", SF_PASSKEY_RS256));
    /* clang-format off */
    return sf_auth_give(call, SF_JSON("publicKey", SF_JSON(
        "challenge", sf_passkey_challenge_issue(task, (sf_passkey_scope){ "add", call->session }),
        "timeout", SF_PASSKEY_CHALLENGE_LIFETIME / 2,
        "rp", SF_JSON("id", party_of(task).id, "name", sf_app_name(task->app)),
        "user", SF_JSON("id", user_handle(call), "name", name, "displayName", name),
        "pubKeyCredParams", kinds,
        "excludeCredentials", descriptors(call),
        "authenticatorSelection", SF_JSON("residentKey", "required", "requireResidentKey", true, "userVerification", "required"),
        "attestation", "none")));
    /* clang-format on */
}

static const sf_auth_flow add_options_flow = {
    SF_AUTH_API("POST", "/api/passkeys/options"),
    .summary = "Get the options for making a passkey",
    .guard = SF_AUTH_BOTH_FACTORS,
    .enrols = true,
    .vet = require_room,
    .byAccount = &changes_limit,
    .run = give_creation_options,
    .results = OPTIONS_RESULT,
};

/* The challenge stands for the confirmation that this session gave to get it. */
static sf_auth_result add(sf_auth_call *call)
{
    const sf_task *task = &call->task;
    sf_passkey_answer answer;
    SF_AUTH_TRY(sf_passkey_read_new(task->arena, party_of(task),
                                    json_object_get(call->values, "credential"), &answer));
    SF_AUTH_TRY(sf_passkey_challenge_spend(task, (sf_passkey_scope){ "add", call->session },
                                           answer.challenge));
    SF_AUTH_TRY(sf_auth_begin(call));
    SF_AUTH_TRY(require_room(call));
    sf_auth_credential passkey = {
        .handle = answer.credential_id,
        .publicId = sf_arena_printf(task->arena, "%.16s",
                                    sf_auth_digest(task->arena, answer.credential_id)),
        .label = sf_text_trim(task->arena, sf_auth_value(call, "name")),
        .secret = answer.public_key,
        .detail = answer.transports
                      ? sf_arena_printf(task->arena, "%s %s", user_handle(call), answer.transports)
                      : user_handle(call),
        .counter = answer.sign_count,
    };
    SF_AUTH_TRY(sf_auth_add_credential(call, &method, &passkey, passkey.publicId, &taken));
    return sf_auth_give(call, SF_JSON("id", passkey.publicId));
}

static sf_response *lead_on(sf_auth_call *call, sf_auth_result result)
{
    return call->next && !result.cause ? sf_auth_go(call, call->next, NULL) : NULL;
}

static const sf_auth_flow add_flow = {
    SF_AUTH_API("POST", "/api/passkeys"),
    .summary = "Add the passkey that the browser has made",
    .byAddress = &answers_limit,
    .guard = SF_AUTH_SESSION,
    .enrols = true,
    .fields = SF_FIELDS(NAME_FIELD, CREDENTIAL_FIELD),
    .vet = require_party,
    .run = add,
    .results = SF_FIELDS(ID_FIELD, { .name = "token" }, { .name = "recoveryCodes", .many = true }),
    .status = 201,
    .page = { "/account/passkeys/new", "auth/passkey-add.html", draw_page, "/account#passkeys",
              "passkeyAdded", lead_on, .asksAs = SF_AUTH_BOTH_FACTORS },
};

static sf_auth_result rename_passkey(sf_auth_call *call)
{
    SF_AUTH_TRY(sf_auth_begin(call));
    int64_t id = chosen_passkey(call);
    if (!id)
        return sf_auth_refuse_with(&not_found);
    sf_auth_label_credential(&call->task, id,
                             sf_text_trim(call->task.arena, sf_auth_value(call, "name")));
    sf_auth_record(call, &(sf_auth_change){ .name = "passkey-renamed" }, sf_auth_value(call, "id"));
    return SF_AUTH_DONE;
}

static const sf_auth_flow rename_flow = {
    SF_AUTH_API("PATCH", "/api/passkeys/:id"),
    .summary = "Rename a passkey",
    .guard = SF_AUTH_SESSION,
    .fields = SF_FIELDS(ID_FIELD, NAME_FIELD),
    .byAccount = &names_limit,
    .run = rename_passkey,
    .page = { "/account/passkeys/:id/rename", "auth/passkey-rename.html", draw_page,
              "/account#passkeys", .notice = "passkeyRenamed" },
};

static sf_auth_result remove_passkey(sf_auth_call *call)
{
    int64_t id = chosen_passkey(call);
    return id ? sf_auth_remove_credential(call, &method, id, sf_auth_value(call, "id"))
              : sf_auth_refuse_with(&not_found);
}

static sf_response *draw_removal(sf_auth_call *call)
{
    sf_response *gone = draw_page(call);
    return gone ? gone : sf_auth_refusal(call->req, sf_auth_vet_removal(call, &method));
}

static const sf_auth_flow remove_flow = {
    SF_AUTH_API("POST", "/api/passkeys/:id/remove"),
    .summary = "Remove a passkey",
    .guard = SF_AUTH_BOTH_FACTORS,
    .fields = SF_FIELDS(ID_FIELD),
    .byAccount = &changes_limit,
    .run = remove_passkey,
    .page = { "/account/passkeys/:id/remove", "auth/passkey-remove.html", draw_removal,
              "/account#passkeys", .notice = "passkeyRemoved" },
};

/* The guard decides whether a passkey signs in, is the second factor, or confirms a session. */
static sf_passkey_scope scope_of(const sf_auth_call *call)
{
    if (call->session)
        return (sf_passkey_scope){ "confirm", call->session };
    const char *challenge = sf_auth_value(call, "challenge");
    return challenge ? (sf_passkey_scope){ "verify", sf_auth_digest(call->task.arena, challenge) }
                     : (sf_passkey_scope){ "login", "" };
}

/* Asks for one of the account's passkeys, or without an account for any that the browser has. */
static sf_auth_result give_request_options(sf_auth_call *call)
{
    json_t *allowed = descriptors(call);
    if (call->account.id && !json_array_size(allowed))
        return sf_auth_refuse_with(&none_held);
    /* clang-format off */
    return sf_auth_give(call, SF_JSON("publicKey", SF_JSON(
        "challenge", sf_passkey_challenge_issue(&call->task, scope_of(call)),
        "timeout", SF_PASSKEY_CHALLENGE_LIFETIME / 2,
        "rpId", party_of(&call->task).id,
        "allowCredentials", allowed,
        "userVerification", "required")));
    /* clang-format on */
}

static sf_auth_result fail(sf_auth_call *call, const sf_auth_fault *fault, const char *detail)
{
    if (call->account.id)
        sf_auth_audit(call,
                      call->session      ? "confirm-failed"
                      : call->token.live ? "2fa-failed"
                                         : "login-failed",
                      detail);
    return sf_auth_refuse_with(fault);
}

/* Checks an assertion and uses its challenge up. It must be by the guard's account, if there is
 * one. */
static sf_auth_result prove(sf_auth_call *call)
{
    const sf_task *task = &call->task;
    sf_passkey_answer answer;
    SF_AUTH_TRY(sf_passkey_read_assertion(task->arena, party_of(task),
                                          json_object_get(call->values, "credential"), &answer));
    sf_auth_credential passkey = sf_auth_find_credential(task, method.name, answer.credential_id);

    /* An authenticator may leave the handle out only when it was told which passkeys to use. */
    const char *const *words = sf_auth_words(task->arena, passkey.detail);
    bool handle_fits = answer.user_handle ? words && sf_secret_equal(answer.user_handle, *words)
                                          : call->account.id != 0;
    if (passkey.id && !call->account.id)
        sf_auth_get_user(task, passkey.account, &call->account, NULL);
    if (!passkey.id || passkey.account != call->account.id || !handle_fits ||
        !sf_passkey_is_signed_by(task->arena, &answer, passkey.secret))
        return fail(call, &wrong_passkey, "passkey");
    SF_AUTH_TRY(sf_passkey_challenge_spend(task, scope_of(call), answer.challenge));
    if (!sf_auth_use_credential(task, passkey.id, answer.sign_count))
        return fail(call, &maybe_copied, "passkey-copied");
    return sf_auth_proved(call, (sf_auth_proof){ &method, .credential = passkey.id });
}

/* clang-format off */
#define ASKS .byAddress = &options_limit, .vet = require_party, .run = give_request_options, .results = OPTIONS_RESULT
#define ANSWERS .byAddress = &answers_limit, .fields = SF_FIELDS(CREDENTIAL_FIELD), .vet = require_party, .run = prove, .results = SF_AUTH_SIGN_IN_RESULTS

static const sf_auth_flow ceremonies[] = {
    { SF_AUTH_API("POST", "/api/passkeys/login/options"), .summary = "Get the options for signing in with a passkey", ASKS },
    { SF_AUTH_API("POST", "/api/passkeys/login"), .summary = "Sign in with a passkey", ANSWERS },
    { SF_AUTH_API("POST", "/api/passkeys/verify/options"), .summary = "Get the options for giving a passkey as the second factor", ASKS, .guard = SF_AUTH_CHALLENGE },
    { SF_AUTH_API("POST", "/api/passkeys/verify"), .summary = "Finish signing in with a passkey as the second factor", ANSWERS, .guard = SF_AUTH_CHALLENGE },
    { SF_AUTH_API("POST", "/api/passkeys/confirm/options"), .summary = "Get the options for confirming with a passkey that it is you", ASKS, .guard = SF_AUTH_SESSION },
    { SF_AUTH_API("POST", "/api/passkeys/confirm"), .summary = "Confirm with a passkey that it is you", ANSWERS, .guard = SF_AUTH_SESSION },
};

static const sf_auth_part parts[] = {
    { SF_AUTH_ON_SIGN_IN, "auth/slots/login-passkeys.html", draw_part },
    { SF_AUTH_ON_VERIFY, "auth/slots/verify-passkeys.html", draw_part },
    { SF_AUTH_ON_CONFIRM_FACTOR, "auth/slots/confirm-passkeys.html", draw_part },
    { SF_AUTH_ON_ENROL, "auth/slots/enrol-passkeys.html", NULL },
    { SF_AUTH_ON_ACCOUNT, "auth/slots/account-passkeys.html", draw_part },
    { 0 },
};
/* clang-format on */

static const sf_auth_extension routes = {
    .method = &method,
    .routes = SF_AUTH_FLOWS(&list_flow, &add_options_flow, &add_flow, &rename_flow, &remove_flow,
                            &ceremonies[0], &ceremonies[1], &ceremonies[2], &ceremonies[3],
                            &ceremonies[4], &ceremonies[5]),
};

static const sf_auth_extension pages = { .pages =
                                             SF_AUTH_FLOWS(&add_flow, &rename_flow, &remove_flow),
                                         .parts = parts };

static void announce(const sf_task *task)
{
    const char *url = sf_app_base_url(task->app);
    sf_passkey_party party = sf_passkey_party_at(task->arena, url);
    if (!party.id)
        sf_app_log(task->app, SF_LOG_WARN,
                   "passkeys cannot work at %s: browsers allow them only at an https address with "
                   "a domain name, or at localhost, so set SF_BASE_URL to one",
                   url);
    else if (party.stands_in)
        sf_app_log(task->app, SF_LOG_INFO,
                   "passkeys work at %s, because browsers allow none at an IP address",
                   party.origin);
}

/* The address is announced here, because only a server runs jobs, and by then it knows its port. */
static sf_status sweep(const sf_task *task, sf_error *error)
{
    bool *announced = sf_app_state(task->app, &sf_auth_passkeys_module);
    if (!*announced)
        announce(task);
    *announced = true;
    return sf_passkey_challenges_sweep(task, error);
}

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    (void)app, (void)state;
    return sf_library_check(&libcbor, error);
}

extern const sf_file sf_auth_passkeys_files[], sf_auth_passkeys_page_files[];

const sf_module sf_auth_passkeys_module = {
    .name = "sf-auth-passkeys",
    .replaceable = true,
    .auth = SF_AUTH_EXTEND(&routes),
    .files = sf_auth_passkeys_files,
    .jobs = (const sf_job[]){ { SF_PASSKEY_SWEEP_JOB, "10m", sweep }, { 0 } },
    .stateSize = sizeof(bool),
    .configure = configure,
};

const sf_module sf_auth_passkeys_pages_module = {
    .name = "sf-auth-passkeys-pages",
    .replaceable = true,
    .needs = (const sf_module *const[]){ &sf_auth_pages_module, &sf_auth_passkeys_module, NULL },
    .files = sf_auth_passkeys_page_files,
    .auth = SF_AUTH_EXTEND(&pages),
};

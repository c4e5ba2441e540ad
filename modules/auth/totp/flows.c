/* One-time codes as a second factor: giving one, and turning them on and off. */
#include "flows/flows.h"
#include "codes.sql.h"
#include "journal.sql.h"
#include "totp/recovery_codes.h"
#include "totp/totp.h"

#define TOTP "totp"
#define CODE_FIELD SF_FIELDS({ .name = "code", .required = true })
#define CODES_RESULT                                                                               \
    SF_FIELDS({ .name = "recoveryCodes", .many = true, .required = true }, { .name = "token" })

/* How long a new secret waits for its first code. */
#define WAITING_TIME (15 * SF_AUTH_MINUTE)

/* Pages round a wait up to whole minutes, and after it the code must still be typed. */
#define TIME_TO_TYPE (90 * INT64_C(1000))

enum { FEW_RECOVERY_CODES = 3 };

/* clang-format off */
static const sf_auth_fault already_on = { 409, "2fa_on", SF_MSG("Two-factor sign-in is already on.") };
static const sf_auth_fault already_off = { 409, "2fa_off", SF_MSG("Two-factor sign-in is already off.") };
static const sf_auth_fault not_begun = { 409, "2fa_not_begun", SF_MSG("Start setting up two-factor sign-in first.") };
static const sf_auth_fault setup_expired = { 409, "2fa_not_begun", SF_MSG("This setup has expired. Remove it from your app and start again.") };

/* Enrolments come first, because confirming one copies its value to a credential. */
const sf_sealed sf_auth_totp_sealed[] = {
    { .name = "enrolments under way", .find = SQL_FIND_SEALED_ENROLMENTS, .replace = SQL_RESEAL_ENROLMENT },
    { .name = "one-time secrets", .find = SQL_FIND_SEALED_SECRETS, .replace = SQL_RESEAL_SECRET },
    { .name = "unsaved recovery codes", .find = SQL_FIND_SEALED_CODES, .replace = SQL_RESEAL_CODES },
    { 0 },
};
/* clang-format on */

static const char *seal(const sf_auth_call *call, const char *text)
{
    return sf_app_seal(call->task.app, call->task.arena, sf_auth_code_purpose(call), text);
}

static const char *unseal(const sf_auth_call *call, const char *sealed)
{
    return sf_app_unseal(call->task.app, call->task.arena, sf_auth_code_purpose(call), sealed);
}

/* Its `secret` is sealed, and its `counter` is the last time step that was used. */
static const sf_auth_credential *secret_of(const sf_auth_call *call)
{
    return sf_auth_credentials(&call->task, call->account.id, TOTP);
}

/* The time step at which a sealed secret gives the code as it was typed, or 0. */
static int64_t step_of(const sf_auth_call *call, const char *sealed, const char *typed)
{
    return sf_auth_totp_match(unseal(call, sealed), sf_text_plain_code(call->task.arena, typed),
                              sf_app_system_time(call->task.app));
}

static int64_t spend_code(sf_auth_call *call, const char *typed, const char **kind)
{
    const sf_auth_credential *secret = secret_of(call);
    int64_t step = step_of(call, secret->secret, typed);
    if (step)
        return sf_auth_use_credential(&call->task, secret->id, step) ? secret->id : 0;
    return sf_auth_recovery_code_method.spendCode(call, typed, kind) ? secret->id : 0;
}

static const sf_auth_method method = {
    .name = TOTP,
    .secondFactor = true,
    .spendCode = spend_code,
    .title = SF_MSG("Code"),
    .added = { .name = "2fa-on", .mailed = true },
    .removed = { .name = "2fa-off", .mailed = true },
};

static bool takes_codes(const sf_auth_call *call)
{
    return secret_of(call)->id || sf_auth_count_recovery_codes(call);
}

static sf_auth_result attempt(sf_auth_call *call)
{
    sf_auth_proof proof = { .method =
                                secret_of(call)->id ? &method : &sf_auth_recovery_code_method };
    SF_AUTH_TRY(sf_auth_try_code(call, &proof, "2fa-failed"));
    if (proof.method != &method)
        proof.credential = 0; /* a recovery code is gone */
    return sf_auth_proved(call, proof);
}

/* A code can be guessed, so the account has budgets too, and a refusal states the longest wait. */
static sf_auth_result verify(sf_auth_call *call)
{
    sf_request *req = call->req;
    const char *code = sf_auth_value(call, "code");
    bool allowed = sf_auth_spend_layers(req, &sf_auth_verify_limit, NULL, NULL).allowed;
    if (allowed && (!call->challenge || !code))
        return sf_auth_refuse(SF_AUTH_INVALID);
    if (!call->account.id || !sf_auth_factors_owed(&call->task, &call->account, NULL))
        return allowed ? sf_auth_refuse(SF_AUTH_DEAD_CHALLENGE) : sf_auth_verdict(req);
    if (!allowed && code)
        sf_auth_excuse_device(req, &call->account);

    sf_auth_spend_layer(req, &sf_auth_verify_limit, sf_auth_account_key(req, &call->account));
    return attempt(call);
}

static json_t *parts_in(const sf_auth_call *call, const char *name)
{
    return json_object_get(json_object_get(call->outcome.values, "parts"), name);
}

/* A recovery code is the last resort, so its form follows the parts of every method. */
static void add_recovery_form(const sf_auth_call *call, const char *name)
{
    if (parts_in(call, name))
        sf_json_push(call->task.arena, parts_in(call, name),
                     SF_DATA("auth/recovery-code-form.html"));
}

static sf_response *draw_verify(sf_auth_call *call)
{
    const char *challenge = sf_request_cookie(call->req, SF_AUTH_CHALLENGE_COOKIE);
    call->account = sf_auth_token_find(&call->task, &sf_auth_challenge, challenge).account;
    if (!call->account.id && sf_request_user(call->req))
        return sf_auth_arrive(call, call->next);
    if (call->account.id)
        sf_auth_give_parts(call, SF_AUTH_ON_VERIFY, "verify");
    else
        call->status = 400;
    add_recovery_form(call, "verify");
    /* clang-format off */
    sf_auth_give(call, SF_JSON(
        "challenge", call->account.id ? challenge : NULL,
        "clock", sf_auth_time_text(call->task.arena, sf_app_system_time(call->task.app)),
        "withoutCodes", (bool)!sf_auth_code_method(call),
        "recoveryCodesLeft", sf_auth_count_recovery_codes(call),
        "next", sf_text_url_encode(call->task.arena, call->next ? call->next : "/")));
    /* clang-format on */
    return NULL;
}

/* If the wait would outlast the challenge, the page offers to start again in place of its form. */
static sf_response *answer_verify(sf_auth_call *call, sf_auth_result result)
{
    if (result.cause == SF_AUTH_LIMITED && takes_codes(call) &&
        result.decision.waitMs + TIME_TO_TYPE > call->token.expiresAt - sf_app_now(call->task.app))
        sf_auth_token_spend(&call->task, call->challenge);
    return NULL;
}

const sf_auth_flow sf_auth_verify_flow = {
    SF_AUTH_API("POST", "/api/2fa/verify"),
    .summary = "Finish signing in with a one-time code or a recovery code",
    .byAddress = &sf_auth_verify_limit,
    .countsFailures = true,
    .guard = SF_AUTH_CHALLENGE,
    .fields = CODE_FIELD,
    .run = verify,
    .limits = SF_AUTH_LIMITS(&sf_auth_wrong_code_limit),
    .admitsItself = true,
    .results = SF_AUTH_SIGN_IN_RESULTS,
    .page = { "/login/verify", "auth/login-verify.html", draw_verify, .answer = answer_verify,
              .fields = SF_FIELDS({ .name = "recovery" }) },
};

/* An account with an authenticator app types its codes into each form that needs one. */
static sf_auth_result confirm_with_code(sf_auth_call *call)
{
    return secret_of(call)->id ? sf_auth_refuse(SF_AUTH_CONFIRMATION_NEEDED) : attempt(call);
}

/* Signing out is offered only to someone who would need nothing for it that this page takes too. */
static bool can_sign_in_again(const sf_auth_call *call)
{
    const sf_auth_method **each = sf_auth_state_of(call->task.app)->methods;
    while (*each && !((*each)->wayIn && !(*each)->secondFactor &&
                      sf_auth_holds(&call->task, &call->account, *each)))
        each++;
    return *each;
}

static sf_response *draw_confirm(sf_auth_call *call)
{
    const sf_task *task = &call->task;
    bool needs_factor = sf_auth_lacks_factor(call);
    bool by_code = !secret_of(call)->id && sf_auth_count_recovery_codes(call);
    bool may_leave = secret_of(call)->id || !sf_auth_factors_owed(task, &call->account, NULL);
    bool has_way = can_sign_in_again(call);

    /* An account that must enrol reaches no method's routes, so it can only sign in again. */
    if (!sf_auth_must_enrol(task, &call->account)) {
        sf_auth_give_parts(call, SF_AUTH_ON_CONFIRM_FACTOR, "confirm");
        if (!needs_factor) {
            sf_auth_give_parts(call, SF_AUTH_ON_CONFIRM, "others");
            json_array_extend(parts_in(call, "confirm"), parts_in(call, "others"));
        }
    }
    add_recovery_form(call, "confirm");
    /* clang-format off */
    sf_auth_give(call, SF_JSON(
        "recoveryCodesLeft", by_code,
        "canSignInAgain", (bool)(may_leave && has_way),
        "canReset", (bool)(may_leave && !has_way && call->account.email && sf_auth_can_mail(task->app)),
        "nextQuery", sf_auth_next_query(task->arena, call->next ? call->next : "/account")));
    /* clang-format on */
    return NULL;
}

/* Its page is where the owner of a session proves themselves in any way before a change. */
static const sf_auth_flow confirm_flow = {
    SF_AUTH_API("POST", "/api/2fa/confirm-session"),
    .summary = "Confirm that it is you with a recovery code, in place of a passkey",
    .byAddress = &sf_auth_account_ip_limit,
    .guard = SF_AUTH_SESSION,
    .enrols = true,
    .fields = CODE_FIELD,
    .run = confirm_with_code,
    .limits = SF_AUTH_LIMITS(&sf_auth_wrong_code_limit),
    .results = SF_FIELDS({ .name = "token", .required = true }),
    .page = { "/account/confirm", "auth/confirm.html", draw_confirm,
              .fields = SF_FIELDS({ .name = "recovery" }) },
};

static sf_auth_result show_status(sf_auth_call *call)
{
    return sf_auth_give(call, SF_JSON("enabled", (bool)secret_of(call)->id, "recoveryCodesLeft",
                                      sf_auth_count_recovery_codes(call)));
}

static const sf_auth_flow status_flow = {
    SF_AUTH_API("GET", "/api/2fa"),
    .summary = "Tell whether the second factor is on",
    .guard = SF_AUTH_SESSION,
    .enrols = true,
    .run = show_status,
    .results = SF_FIELDS({ "enabled", SF_BOOLEAN, .required = true },
                         { "recoveryCodesLeft", SF_INTEGER, .required = true }),
};

static sf_auth_result require_off(sf_auth_call *call)
{
    return secret_of(call)->id ? sf_auth_refuse_with(&already_on) : SF_AUTH_DONE;
}

static sf_auth_result require_on(sf_auth_call *call)
{
    return secret_of(call)->id ? SF_AUTH_DONE : sf_auth_refuse_with(&already_off);
}

/* Gives the secret to type in, its URI, and that as an <svg> which holds no text of the user's. */
static sf_auth_result give_secret(sf_auth_call *call, const char *secret)
{
    sf_arena *arena = call->task.arena;
    const char *issuer = sf_text_url_encode(arena, sf_app_name(call->task.app));
    const char *account = sf_text_url_encode(arena, call->account.name);
    if (!secret || !issuer || !account)
        return sf_auth_refuse(SF_AUTH_UNAVAILABLE);
    const char *uri = sf_arena_printf(arena, "otpauth://totp/%s:%s?secret=%s&issuer=%s", issuer,
                                      account, secret, issuer);
    const char *qr = sf_auth_qr_svg(arena, uri);
    return qr ? sf_auth_give(call, SF_JSON("secret", secret, "uri", uri, "qr", qr))
              : sf_auth_refuse(SF_AUTH_UNAVAILABLE);
}

static sf_auth_result find_pending_secret(const sf_auth_call *call, const char **sealed)
{
    sf_rows *found = sf_db_query(call->task.db, SQL_FIND_PENDING_SECRET, call->session);
    if (!(*sealed = sf_rows_text(found, 0, "totp_pending")))
        return sf_auth_refuse_with(&not_begun);
    bool expired = sf_rows_int(found, 0, "totp_pending_until") <= sf_app_now(call->task.app);
    return expired ? sf_auth_refuse_with(&setup_expired) : SF_AUTH_DONE;
}

/* A secret counts once it is confirmed. One that is waiting may have been scanned, so it stays. */
static sf_auth_result enrol(sf_auth_call *call)
{
    const char *waiting;
    const char *secret = find_pending_secret(call, &waiting).cause ? NULL : unseal(call, waiting);
    if (!secret)
        secret = sf_auth_random_base32(call->task.arena, SF_AUTH_TOTP_SECRET_LENGTH);
    const char *sealed = seal(call, secret);
    sf_db_query(call->task.db, SQL_SET_PENDING_SECRET, call->session, sealed,
                sf_app_now(call->task.app) + WAITING_TIME);
    return give_secret(call, sealed ? secret : NULL);
}

static sf_response *draw_enrol(sf_auth_call *call)
{
    if (secret_of(call)->id)
        return sf_auth_go(call, "/account", "twoFactorOn");
    sf_auth_give_parts(call, SF_AUTH_ON_ENROL, "enrol");
    bool expired = find_pending_secret(call, &(const char *){ NULL }).fault == &setup_expired;
    sf_auth_give(call, SF_JSON("enrolmentExpired", expired));
    return NULL;
}

static sf_response *go_to_scan(sf_auth_call *call, sf_auth_result result)
{
    return result.cause ? NULL
                        : sf_auth_go(call, sf_auth_address(call, "/account/2fa/confirm"), NULL);
}

static const sf_auth_flow enrol_flow = {
    SF_AUTH_API("POST", "/api/2fa/enrol"),
    .summary = "Get a secret for an authenticator app",
    .guard = SF_AUTH_BOTH_FACTORS,
    .enrols = true,
    .vet = require_off,
    .run = enrol,
    .results = SF_FIELDS({ .name = "secret", .required = true },
                         { .name = "uri", .required = true }, { .name = "qr", .required = true }),
    .page = { SF_AUTH_ENROL_PAGE, "auth/enrol.html", draw_enrol, .answer = go_to_scan },
};

static sf_auth_result turn_on(sf_auth_call *call)
{
    sf_auth_credential secret = { 0 };
    SF_AUTH_TRY(sf_auth_begin(call));
    SF_AUTH_TRY(require_off(call));
    SF_AUTH_TRY(find_pending_secret(call, &secret.secret));
    if (!(secret.counter = step_of(call, secret.secret, sf_auth_value(call, "code"))))
        return sf_auth_blame("code", sf_auth_wrong_code(call).fault->sentence);
    sf_db_query(call->task.db, SQL_END_ENROLMENT, call->account.id);
    SF_AUTH_TRY(sf_auth_add_credential(call, &method, &secret, NULL, &already_on));
    /* This route always gives codes, so it replaces those that came with a passkey. */
    return json_object_get(call->outcome.values, "recoveryCodes")
               ? SF_AUTH_DONE
               : sf_auth_issue_recovery_codes(call, call->change);
}

static sf_response *draw_scan(sf_auth_call *call)
{
    const char *sealed;
    if (secret_of(call)->id)
        return sf_auth_go(call, sf_auth_address(call, SF_AUTH_CODES_PAGE), NULL);
    if (find_pending_secret(call, &sealed).fault == &setup_expired)
        return sf_auth_go(call, sf_auth_address(call, SF_AUTH_ENROL_PAGE), NULL);
    return give_secret(call, unseal(call, sealed)).cause ? sf_auth_go(call, "/account", NULL)
                                                         : NULL;
}

static const sf_auth_flow turn_on_flow = {
    SF_AUTH_API("POST", "/api/2fa/confirm"),
    .summary = "Turn the second factor on, and get the recovery codes",
    .byAddress = &sf_auth_account_ip_limit,
    .guard = SF_AUTH_SESSION,
    .enrols = true,
    .fields = CODE_FIELD,
    .run = turn_on,
    .results = CODES_RESULT,
    .page = { "/account/2fa/confirm", "auth/enrol-confirm.html", .draw = draw_scan },
};

static sf_response *draw_codes(sf_auth_call *call)
{
    const char *const *codes = sf_auth_unsaved_codes(call);
    sf_auth_give(call, SF_JSON("codes", codes, "secrets", codes, "fileName", "recovery-codes.txt"));
    return codes ? NULL : sf_auth_go(call, "/account", "codesGone");
}

static sf_auth_result forget_codes(sf_auth_call *call)
{
    sf_db_query(call->task.db, SQL_FORGET_UNSAVED_CODES, call->account.id, call->session);
    return SF_AUTH_DONE;
}

static const sf_auth_flow codes_flow = {
    SF_AUTH_API(NULL, NULL),
    .guard = SF_AUTH_SESSION,
    .run = forget_codes,
    .page = { SF_AUTH_CODES_PAGE, "auth/recovery-codes.html", .draw = draw_codes },
};

static sf_auth_result require_factor(sf_auth_call *call)
{
    return sf_auth_factors_owed(&call->task, &call->account, NULL)
               ? SF_AUTH_DONE
               : sf_auth_refuse_with(&already_off);
}

static sf_response *draw_renew(sf_auth_call *call)
{
    return require_factor(call).cause ? sf_auth_go(call, "/account", "twoFactorOff") : NULL;
}

static sf_auth_result renew_codes(sf_auth_call *call)
{
    static const sf_auth_change renewed = { .name = "recovery-codes-renewed", .mailed = true };
    SF_AUTH_TRY(require_factor(call));
    return sf_auth_issue_recovery_codes(call, sf_auth_record(call, &renewed, NULL));
}

static const sf_auth_flow renew_flow = {
    SF_AUTH_API("POST", "/api/2fa/recovery-codes"),
    .summary = "Replace the recovery codes with new ones",
    .guard = SF_AUTH_BOTH_FACTORS,
    .vet = require_factor,
    .run = renew_codes,
    .results = CODES_RESULT,
    .page = { "/account/2fa/renew", "auth/renew-codes.html", .draw = draw_renew },
};

static sf_response *draw_turn_off(sf_auth_call *call)
{
    if (!secret_of(call)->id)
        return sf_auth_go(call, "/account", "twoFactorOff");
    const char *const *factors = sf_auth_factors_owed(&call->task, &call->account, &method);
    sf_auth_give(call, SF_JSON("hasOtherFactor", (bool)factors));
    return sf_auth_refusal(call->req, sf_auth_vet_removal(call, &method));
}

static sf_auth_result turn_off(sf_auth_call *call)
{
    return sf_auth_remove_credential(call, &method, secret_of(call)->id, NULL);
}

static const sf_auth_flow turn_off_flow = {
    SF_AUTH_API("POST", "/api/2fa/disable"),
    .summary = "Turn the second factor off",
    .guard = SF_AUTH_BOTH_FACTORS,
    .fields = CODE_FIELD,
    .vet = require_on,
    .run = turn_off,
    .page = { "/account/2fa/off", "auth/unenrol.html", draw_turn_off, "/account",
              .notice = "twoFactorOff" },
};

static void draw_row(sf_auth_call *call)
{
    int64_t left = sf_auth_count_recovery_codes(call);
    bool has_factor = !require_factor(call).cause;
    sf_auth_give(call,
                 SF_JSON("hasFactor", has_factor, "recoveryCodesLeft", left, "fewRecoveryCodes",
                         (bool)(has_factor && left <= FEW_RECOVERY_CODES)));
}

const sf_auth_extension sf_auth_totp_routes = {
    .method = &method,
    .routes = SF_AUTH_FLOWS(&status_flow, &sf_auth_verify_flow, &confirm_flow, &enrol_flow,
                            &turn_on_flow, &renew_flow, &turn_off_flow),
};

const sf_auth_extension sf_auth_totp_pages = {
    .pages = SF_AUTH_FLOWS(&sf_auth_verify_flow, &confirm_flow, &enrol_flow, &turn_on_flow,
                           &codes_flow, &renew_flow, &turn_off_flow),
    .parts =
        (const sf_auth_part[]){
            { SF_AUTH_ON_VERIFY, .templateName = "auth/slots/verify-totp.html" },
            { SF_AUTH_ON_SECURITY, "auth/slots/account-totp.html", draw_row },
            { 0 } },
};

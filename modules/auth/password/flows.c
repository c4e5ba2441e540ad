/* Signing in with a password, and changing it. */
#include "flows/flows.h"
#include "password/password.h"
#include "throttle/login.h"

#include <string.h>

/* It is refused as wrong if the account changed while the password was being checked. */
static sf_auth_result attempt(sf_auth_call *call, bool known, bool signs_in)
{
    const sf_task *task = &call->task;
    const sf_auth_account *account = &call->account;
    const sf_auth_credential *stored = sf_auth_password_of(call);
    const char *renewed = NULL;
    sf_status verdict =
        sf_auth_password_check(task, call->req, account->disabled ? NULL : stored->secret,
                               sf_auth_value(call, "password"), known ? account->id : 0, &renewed);
    if (sf_db_status(task->db, NULL) != SF_OK || (verdict != SF_OK && verdict != SF_INVALID))
        return sf_auth_refuse(SF_AUTH_UNAVAILABLE);
    if (verdict == SF_INVALID)
        return sf_auth_refuse(SF_AUTH_WRONG_PASSWORD);
    if (renewed)
        sf_auth_credential_renew(task, stored->id, renewed);
    if (!signs_in)
        return SF_AUTH_DONE;

    sf_auth_result result =
        sf_auth_proved(call, (sf_auth_proof){ &sf_auth_password_method, .credential = stored->id });
    if (!result.cause)
        return sf_auth_commit(call);
    sf_db_rollback(task->db);
    return result.cause == SF_AUTH_UNAVAILABLE ? result : sf_auth_refuse(SF_AUTH_WRONG_PASSWORD);
}

/* Checks a password within the three layers of limits. */
static sf_auth_result check(sf_auth_call *call, const char *name, bool signs_in)
{
    sf_auth_guess guess;
    SF_AUTH_TRY(sf_auth_guess_admit(call->req, name, sf_auth_value(call, "password"), &guess));
    call->account = guess.user;
    sf_auth_result result = attempt(call, guess.client.known, signs_in);
    if (!result.cause)
        sf_auth_guess_was_right(&guess);
    if (result.cause == SF_AUTH_WRONG_PASSWORD) {
        sf_auth_guess_was_wrong(&guess);
        sf_auth_attack_note_failure(call->task.app);
        sf_auth_audit(call, "login-failed", call->account.disabled ? "disabled" : NULL);
    }
    return result;
}

static sf_auth_result log_in(sf_auth_call *call)
{
    return check(call, call->name, true);
}

static bool has_way_without_hash(const sf_app *app)
{
    const sf_auth_method **each = sf_auth_state_of(app)->methods;
    while (*each &&
           (!(*each)->wayIn || (*each)->hashes || ((*each)->needsMail && !sf_auth_can_mail(app))))
        each++;
    return *each;
}

static sf_response *draw_login(sf_auth_call *call)
{
    const sf_app *app = call->task.app;
    bool opened = strcmp(sf_request_method(call->req), "POST") != 0;
    if (opened && sf_auth_is_held_back(call->req))
        return sf_auth_arrive(call, sf_auth_address(call, SF_AUTH_ENROL_PAGE));
    if (opened && sf_request_user(call->req))
        return sf_auth_arrive(call, call->next);

    sf_auth_state *auth = sf_auth_state_of(app);
    sf_auth_give_parts(call, SF_AUTH_ON_SIGN_IN, "signIn");
    /* clang-format off */
    sf_auth_give(call, SF_JSON(
        "signUpIsOpen", (bool)(auth->signup_open && (auth->usernames || sf_auth_can_mail(app))),
        "hasOtherWays", has_way_without_hash(app),
        "busy", sf_auth_hash_queue_is_flooded(&auth->queue, sf_app_now(app))));
    /* clang-format on */
    return NULL;
}

static sf_response *answer_login(sf_auth_call *call, sf_auth_result result)
{
    if (result.cause || call->outcome.challenge)
        sf_auth_keep_name(call->req, call->name);
    return NULL;
}

const sf_auth_flow sf_auth_login_flow = {
    SF_AUTH_API("POST", "/api/login"),
    .summary = "Sign in",
    .named = true,
    .fields = SF_FIELDS({ .name = "password", .type = SF_PASSWORD, .required = true }),
    .run = log_in,
    .limits =
        SF_AUTH_LIMITS(&sf_auth_login_ip_limit, &sf_auth_login_limit, &sf_auth_login_account_limit),
    .admitsItself = true,
    .results = SF_AUTH_SIGN_IN_RESULTS,
    .page = { "/login", "auth/login.html", draw_login, .answer = answer_login },
};

/* A link would leave the typed name behind, so the form itself leads to the other forms. */
static sf_response *leave(sf_request *req)
{
    sf_auth_call call = { sf_request_task(req), req,
                          .next = sf_auth_local_path(sf_request_field(req, "next")) };
    sf_auth_keep_name(req,
                      sf_text_canonical(call.task.arena,
                                        sf_request_field(req, sf_auth_name_field(call.task.app))));
    return sf_reply_redirect(req, sf_auth_address(&call, sf_request_field(req, "to")));
}

const sf_route sf_auth_login_leave = {
    SF_POST("/login/leave", leave),
    .fields =
        SF_FIELDS({ .name = "to", .required = true, .choices = SF_NAMES("/reset", "/signup") },
                  { .name = "email" }, { .name = "username" }, { .name = "next", .in = SF_QUERY }),
    .maxBody = 16384,
    .page = true,
};

static sf_auth_result judge_new_password(sf_auth_call *call)
{
    return sf_auth_password_judge(call->req, sf_auth_value(call, "newPassword"), call->account.name,
                                  "newPassword");
}

/* It also gives an account its first password. */
static sf_auth_result set_password(sf_auth_call *call, const char *password)
{
    const char *hash = sf_auth_password_hash(&call->task, call->req, password, call->account.id);
    if (!hash)
        return sf_auth_refuse(SF_AUTH_UNAVAILABLE);
    SF_AUTH_TRY(sf_auth_begin(call));
    sf_auth_user_set_password(call, hash, &sf_auth_password_changed);
    call->device = sf_auth_new_device(call->req, &call->account);
    return SF_AUTH_DONE;
}

static sf_auth_result change_password(sf_auth_call *call)
{
    sf_arena *arena = call->task.arena;
    if (call->account.hasPassword &&
        sf_secret_equal(sf_text_nfc(arena, sf_auth_value(call, "newPassword")),
                        sf_text_nfc(arena, sf_auth_value(call, "currentPassword"))))
        return sf_auth_blame("newPassword",
                             SF_MSG("This is your current password. Choose another."));
    SF_AUTH_TRY(set_password(call, sf_auth_value(call, "newPassword")));
    return sf_auth_session_renew(call);
}

const sf_auth_flow sf_auth_password_flow = {
    SF_AUTH_API("POST", "/api/password"),
    .summary = "Change the password, end the other sessions and get a new token",
    .guard = SF_AUTH_PASSWORD,
    .passwordField = "currentPassword",
    .fields = SF_FIELDS({ .name = "newPassword", .type = SF_PASSWORD, .required = true }),
    .vet = judge_new_password,
    .run = change_password,
    .results = SF_FIELDS({ .name = "token", .required = true }),
    .page = { "/account/password", "auth/password.html", .then = "/account",
              .notice = "passwordChanged" },
};

/* A notice of each change goes to the address that the account had before both. */
static sf_auth_result update(sf_auth_call *call)
{
    const char *name = sf_text_canonical(call->task.arena,
                                         sf_auth_value(call, sf_auth_name_field(call->task.app)));
    const char *password = sf_auth_value(call, "password");
    if (name && sf_auth_user_find(&call->task, name).id == call->account.id)
        name = NULL;
    if (name || password)
        SF_AUTH_TRY(sf_auth_spend(call->req, &sf_auth_account_ip_limit, NULL));
    if (name)
        SF_AUTH_TRY(sf_auth_vet_username(call, name));
    if (password)
        SF_AUTH_TRY(sf_auth_password_judge(call->req, password, name ? name : call->account.name,
                                           "password"));
    SF_AUTH_TRY(password ? set_password(call, password) : sf_auth_begin(call));
    return name ? sf_auth_change_name(call, name) : SF_AUTH_DONE;
}

const sf_auth_flow sf_auth_update_flow = {
    SF_AUTH_API(NULL, NULL),
    .guard = SF_AUTH_SESSION,
    .fields =
        SF_FIELDS({ .name = "email",
                    .type = SF_EMAIL,
                    .keepSpelling = true,
                    .notBlank = true,
                    .nullable = true },
                  { .name = "username", .max = 254, .notBlank = true, .nullable = true },
                  { .name = "password", .type = SF_PASSWORD, .notBlank = true, .nullable = true }),
    .run = update,
    .limits = SF_AUTH_LIMITS(&sf_auth_account_ip_limit),
};

/* The same checks for an app's own routes. */

static sf_auth_result identify(sf_auth_call *call)
{
    return check(call, sf_text_canonical(call->task.arena, sf_auth_value(call, "name")), false);
}

sf_response *sf_auth_check_password(sf_request *req, const char *email, const char *password,
                                    int64_t *id)
{
    static const sf_auth_flow flow = { .run = identify, .admitsItself = true };
    sf_auth_call call = { sf_request_task(req), req, .flow = &flow };
    call.values = sf_json_make(call.task.arena,
                               SF_JSON("name", sf_text_nfc(call.task.arena, email), "password",
                                       sf_text_nfc(call.task.arena, password) ? password : NULL));
    sf_auth_execute(&call, SF_AUTH_DONE);
    *id = call.outcome.id;
    return sf_auth_refusal(req, call.outcome.result);
}

static sf_auth_result do_nothing(sf_auth_call *call)
{
    (void)call;
    return SF_AUTH_DONE;
}

sf_response *sf_auth_confirm_user(sf_request *req, const char *field)
{
    const sf_auth_flow flow = { .guard = SF_AUTH_PASSWORD,
                                .passwordField = field,
                                .run = do_nothing };
    return sf_auth_refusal(
        req, sf_auth_run(req, &flow, SF_JSON(field, sf_request_field(req, field))).result);
}

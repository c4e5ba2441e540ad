/* The steps that every flow takes, whether a route, a page or an app's handler has asked for it. */
#include "flows/flows.h"
#include "password/password.h"

#include <string.h>

#define RECENTLY (10 * SF_AUTH_MINUTE)

static const sf_auth_fault password_needed = {
    403, "confirmation_needed", SF_MSG("To confirm that it is you, give your password.")
};

static const sf_auth_fault our_mistake = { 500, NULL, SF_MSG("Something went wrong on our side.") };

/* What stands in for the usual fault of a cause with SF_USERNAMES. */
/* clang-format off */
static const sf_auth_fault by_username[SF_AUTH_OTHER + 1] = {
    [SF_AUTH_WRONG_PASSWORD] = { 401, NULL, SF_MSG("Wrong user name or password.") },
    [SF_AUTH_NAME_TAKEN] = { 409, "username_taken", SF_MSG("This user name is taken.") },
    [SF_AUTH_SIGNUP_REFUSED] = { 403, "signup_refused", SF_MSG("An account cannot be created with this user name.") },
};
/* clang-format on */

static const char *password_field(const sf_auth_flow *flow)
{
    return flow->passwordField ? flow->passwordField : "password";
}

static const sf_limit *address_limit(const sf_auth_flow *flow)
{
    return flow->byAddress || flow->guard < SF_AUTH_RECENT ? flow->byAddress
                                                           : &sf_auth_account_ip_limit;
}

static void add_implied(sf_buffer *fields, const sf_auth_flow *flow, sf_field field)
{
    for (const sf_field *own = flow->fields; own && own->name; own++)
        if (strcmp(own->name, field.name) == 0)
            return;
    sf_buffer_add(fields, &field, sizeof field);
}

void sf_auth_add_fields(sf_buffer *fields, const sf_app *app, const sf_auth_flow *flow)
{
    /* The spelling tells apart two accounts that release 0.1.0 made for one address. */
    const sf_field email = {
        .name = "email", .type = SF_EMAIL, .required = true, .keepSpelling = true
    };
    const sf_field username = { .name = "username", .required = true, .max = 254 };
    if (flow->named)
        add_implied(fields, flow, sf_auth_state_of(app)->usernames ? username : email);
    if (flow->link)
        add_implied(fields, flow, (sf_field){ .name = "token", .required = true });
    if (flow->guard == SF_AUTH_CHALLENGE)
        add_implied(fields, flow, (sf_field){ .name = "challenge", .required = true });
    if (flow->guard >= SF_AUTH_RECENT)
        add_implied(
            fields, flow,
            (sf_field){ .name = password_field(flow), .type = SF_PASSWORD, .nullable = true });
    if (flow->guard == SF_AUTH_BOTH_FACTORS)
        add_implied(fields, flow, (sf_field){ .name = "code" });
    for (const sf_field *own = flow->fields; own && own->name; own++)
        sf_buffer_add(fields, own, sizeof *own);
}

void sf_auth_add_limits(sf_buffer *limits, const sf_auth_flow *flow)
{
    const sf_limit *implied[] = {
        address_limit(flow),
        flow->byName,
        flow->guard >= SF_AUTH_RECENT ? &sf_auth_account_password_limit : NULL,
        flow->guard == SF_AUTH_BOTH_FACTORS ? &sf_auth_wrong_code_limit : NULL,
        flow->byAccount,
    };
    for (size_t i = 0; i < sizeof implied / sizeof *implied; i++)
        if (implied[i])
            sf_buffer_add(limits, (const void *)&implied[i], sizeof(sf_limit *));
    for (const sf_limit *const *own = flow->limits; own && *own; own++)
        sf_buffer_add(limits, (const void *)own, sizeof(sf_limit *));
}

/* A session alone may be stolen, so a sensitive change first confirms that the owner is there. */

bool sf_auth_confirmed_recently(const sf_auth_call *call)
{
    return call->session && sf_app_now(call->task.app) - call->confirmed_at < RECENTLY;
}

bool sf_auth_lacks_factor(const sf_auth_call *call)
{
    return (!call->session || sf_app_now(call->task.app) - call->factor_at >= RECENTLY) &&
           sf_auth_factors_owed(&call->task, &call->account, NULL) && !sf_auth_code_method(call);
}

static const char *typed(const sf_auth_call *call, const char *field)
{
    const char *text = sf_auth_value(call, field);
    return text && *text ? text : NULL;
}

/* A password that is given is always checked. */
static bool asks_password(const sf_auth_call *call, sf_auth_guard guard)
{
    return call->account.hasPassword &&
           (guard > SF_AUTH_RECENT ||
            (guard == SF_AUTH_RECENT && typed(call, password_field(call->flow))));
}

/* Refuses if a layer has, or if a budget of the account's that the guard will need is spent. */
static sf_auth_result watch_budgets(sf_auth_call *call, sf_auth_guard guard)
{
    const char *key =
        guard >= SF_AUTH_RECENT ? sf_auth_account_key(call->req, &call->account) : NULL;
    if (asks_password(call, guard))
        sf_auth_watch(call->req, &sf_auth_account_password_limit, key);
    if (guard == SF_AUTH_BOTH_FACTORS)
        sf_auth_watch(call->req, &sf_auth_wrong_code_limit, key);
    return sf_auth_verdict(call->req);
}

static sf_auth_result count_failure(sf_auth_call *call, const char *event, sf_auth_result refusal)
{
    sf_db_rollback(call->task.db);
    if (sf_db_status(call->task.db, NULL) != SF_OK)
        return sf_auth_refuse(SF_AUTH_UNAVAILABLE);
    sf_gate_keep(call->req);
    sf_auth_audit(call, event, NULL);
    return refusal;
}

sf_auth_result sf_auth_try_password(sf_auth_call *call, const char *hash, const char *field,
                                    const char *failure)
{
    sf_request *req = call->req;
    SF_AUTH_TRY(sf_auth_spend(req, &sf_auth_account_password_limit,
                              sf_auth_account_key(req, &call->account)));
    sf_status verdict = sf_auth_password_check(&call->task, req, hash, sf_auth_value(call, field),
                                               call->account.id, NULL);
    if (verdict == SF_INVALID)
        return count_failure(call, failure, sf_auth_refuse(SF_AUTH_WRONG_PASSWORD));
    if (verdict != SF_OK)
        return sf_auth_refuse(SF_AUTH_UNAVAILABLE);
    sf_auth_refund(req, &sf_auth_account_password_limit);
    return SF_AUTH_DONE;
}

sf_auth_result sf_auth_try_code(sf_auth_call *call, sf_auth_proof *proof, const char *failure)
{
    SF_AUTH_TRY(sf_auth_spend(call->req, &sf_auth_wrong_code_limit,
                              sf_auth_account_key(call->req, &call->account)));
    SF_AUTH_TRY(sf_auth_begin(call));
    proof->credential = proof->method->spendCode(call, sf_auth_value(call, "code"), &proof->kind);
    call->code_spent = proof->credential;
    return call->code_spent ? SF_AUTH_DONE : count_failure(call, failure, sf_auth_wrong_code(call));
}

static sf_auth_result confirm_owner(sf_auth_call *call, sf_auth_guard guard)
{
    const char *field = password_field(call->flow);
    bool asked = asks_password(call, guard);
    if (asked && !typed(call, field))
        return sf_auth_blame(field, SF_MSG("This field is required."));
    if (guard == SF_AUTH_BOTH_FACTORS && !typed(call, "code") && sf_auth_code_method(call))
        return sf_auth_blame("code", SF_MSG("Enter a code from your app, or a recovery code."));
    if (guard == SF_AUTH_BOTH_FACTORS && sf_auth_lacks_factor(call))
        return sf_auth_refuse(SF_AUTH_CONFIRMATION_NEEDED);
    if (!asked) {
        sf_auth_result result = sf_auth_refuse(
            sf_auth_confirmed_recently(call) ? SF_AUTH_OK : SF_AUTH_CONFIRMATION_NEEDED);
        if (result.cause && call->account.hasPassword)
            result.fault = &password_needed;
        return result;
    }

    sf_auth_result result =
        sf_auth_try_password(call, sf_auth_password_of(call)->secret, field, "password-failed");
    return result.cause == SF_AUTH_WRONG_PASSWORD
               ? sf_auth_blame(field, SF_MSG("That is not your current password."))
               : result;
}

static sf_auth_result begin_with_code(sf_auth_call *call)
{
    sf_auth_proof proof = { .method = sf_auth_code_method(call) };
    if (!proof.method)
        return sf_auth_begin(call);
    sf_auth_result result = sf_auth_try_code(call, &proof, "2fa-failed");
    return result.cause == SF_AUTH_WRONG_CODE ? sf_auth_blame("code", result.fault->sentence)
                                              : result;
}

sf_auth_result sf_auth_prove_owner(sf_auth_call *call)
{
    sf_auth_spend_layers(call->req, &sf_auth_account_ip_limit, NULL, NULL);
    SF_AUTH_TRY(watch_budgets(call, SF_AUTH_BOTH_FACTORS));
    SF_AUTH_TRY(confirm_owner(call, SF_AUTH_BOTH_FACTORS));
    return begin_with_code(call);
}

static sf_auth_result require_user(sf_auth_call *call)
{
    const sf_user *user = sf_request_user(call->req);
    for (const char *const *each = call->flow->features; user && each && *each; each++)
        if (!sf_user_has_feature(user, *each))
            return sf_auth_refuse(SF_AUTH_OTHER);
    return sf_auth_refuse(user ? SF_AUTH_OK : SF_AUTH_NO_SESSION);
}

/* Counts the client, and finds out whom the guard lets in. */
static sf_auth_result admit(sf_auth_call *call)
{
    const sf_auth_flow *flow = call->flow;
    sf_request *req = call->req;
    const sf_limit *by_address = flow->admitsItself ? NULL : address_limit(flow);
    bool allowed =
        !by_address || sf_auth_spend_layers(req, by_address, flow->byName, call->name).allowed;

    if (flow->guard >= SF_AUTH_SESSION)
        SF_AUTH_TRY(sf_auth_require_session(call));
    if (flow->guard == SF_AUTH_USER || flow->features)
        SF_AUTH_TRY(require_user(call));
    if (flow->guard == SF_AUTH_CHALLENGE) {
        call->challenge = sf_auth_value(call, "challenge");
        call->token = sf_auth_token_find(&call->task, &sf_auth_challenge, call->challenge);
        call->account = call->token.account;

        /* A known device that its neighbours hold up is counted by account. */
        if (!allowed && call->token.live && sf_auth_excuse_device(req, &call->account))
            sf_auth_spend_layer(req, by_address, sf_auth_account_key(req, &call->account));
    }
    return by_address ? watch_budgets(call, flow->guard) : SF_AUTH_DONE;
}

static sf_auth_result take_steps(sf_auth_call *call, sf_auth_result input)
{
    const sf_auth_flow *flow = call->flow;
    if (flow->check)
        SF_AUTH_TRY(flow->check(call));
    if (flow->needsMail && !sf_auth_can_mail(call->task.app))
        return sf_auth_refuse(SF_AUTH_NO_MAIL);
    SF_AUTH_TRY(admit(call));
    if (!flow->admitsItself) {
        SF_AUTH_TRY(input);
        if (flow->guard == SF_AUTH_CHALLENGE && !call->token.live)
            return sf_auth_refuse(SF_AUTH_DEAD_CHALLENGE);
    }

    if (flow->link) {
        call->token = sf_auth_token_find(&call->task, flow->link, sf_auth_value(call, "token"));
        call->next = call->token.next;
    }
    if (flow->vet)
        SF_AUTH_TRY(flow->vet(call));
    if (flow->guard >= SF_AUTH_RECENT)
        SF_AUTH_TRY(confirm_owner(call, flow->guard));
    if (flow->byAccount)
        SF_AUTH_TRY(sf_auth_spend(call->req, flow->byAccount,
                                  sf_auth_account_key(call->req, &call->account)));
    if (flow->guard == SF_AUTH_BOTH_FACTORS)
        SF_AUTH_TRY(begin_with_code(call));
    return flow->run(call);
}

sf_auth_result sf_auth_commit(sf_auth_call *call)
{
    sf_db *db = call->task.db;
    sf_auth_step *step = call->outcome.challenge ? NULL : call->step;
    call->step = NULL;
    if (step)
        SF_AUTH_TRY(sf_auth_begin(call));
    bool declined = step && !step(call->req, call->account.id, call->step_data);
    if (sf_db_status(db, NULL) != SF_OK)
        return sf_auth_refuse(SF_AUTH_UNAVAILABLE);
    if (declined)
        return sf_auth_refuse(SF_AUTH_DECLINED);
    return sf_auth_refuse(
        !sf_db_in_transaction(db) || sf_db_commit(db) == SF_OK ? SF_AUTH_OK : SF_AUTH_UNAVAILABLE);
}

void sf_auth_execute(sf_auth_call *call, sf_auth_result input)
{
    sf_request *req = call->req;
    if (call->flow->named) {
        const char *name = sf_text_canonical(
            call->task.arena, sf_auth_value(call, sf_auth_name_field(call->task.app)));
        call->name = name && *name ? name : NULL;
    }
    sf_auth_result result = take_steps(call, input);
    if (!result.cause)
        result = sf_auth_commit(call);
    if (result.cause)
        sf_db_rollback(call->task.db);
    if (call->code_spent)
        sf_auth_refund(req, &sf_auth_wrong_code_limit);
    if (call->flow->countsFailures && (!result.cause || (result.cause == SF_AUTH_INVALID &&
                                                         call->flow->link && call->token.live)))
        sf_auth_refund(req, call->flow->byAddress);

    if (result.cause) {
        if (by_username[result.cause].status &&
            result.fault == sf_auth_refuse(result.cause).fault &&
            !sf_auth_names_are_emails(call->task.app))
            result.fault = &by_username[result.cause];
        bool unexplained = result.cause == SF_AUTH_INVALID && !result.field && input.cause;
        call->outcome = (sf_auth_outcome){ .result = unexplained ? input : result };
        return;
    }

    /* A handler that overlooks the challenge must find nobody to let in. */
    call->outcome.id = call->outcome.challenge ? 0 : call->account.id;
}

void sf_auth_set_device_cookie(const sf_auth_call *call)
{
    if (call->device && !call->outcome.result.cause)
        sf_reply_cookie(call->req, &(sf_cookie){ .name = SF_AUTH_DEVICE_COOKIE,
                                                 .value = call->device,
                                                 .maxAge = 365 * SF_AUTH_DAY / 1000 });
}

sf_auth_outcome sf_auth_run_with(sf_request *req, const sf_auth_flow *flow, sf_data values,
                                 sf_auth_step *step, void *data)
{
    sf_auth_call call = { sf_request_task(req), req, flow, .step = step, .step_data = data };
    if (!sf_auth_state_of(call.task.app) || sf_db_in_transaction(call.task.db)) {
        sf_app_log(call.task.app, SF_LOG_ERROR,
                   "sf_auth_run needs sf_auth_module, and no open transaction");
        return (sf_auth_outcome){ .result = sf_auth_refuse_with(&our_mistake) };
    }

    sf_buffer fields = { .arena = call.task.arena };
    sf_auth_add_fields(&fields, call.task.app, flow);
    sf_buffer_add(&fields, &(sf_field){ 0 }, sizeof(sf_field));
    json_t *given = sf_json_make(call.task.arena, values);
    sf_checked checked = { 0 };
    if (!sf_arena_failed(call.task.arena))
        checked = sf_request_check(req, (const void *)fields.data, given);
    if (sf_arena_failed(call.task.arena))
        return (sf_auth_outcome){ .result = sf_auth_refuse_with(&our_mistake) };
    call.values = checked.values;
    sf_auth_execute(&call,
                    checked.field ? sf_auth_blame(checked.field, checked.sentence) : SF_AUTH_DONE);
    sf_auth_set_device_cookie(&call);
    return call.outcome;
}

sf_auth_outcome sf_auth_run(sf_request *req, const sf_auth_flow *flow, sf_data values)
{
    return sf_auth_run_with(req, flow, values, NULL, NULL);
}

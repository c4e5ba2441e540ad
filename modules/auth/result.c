/* What a flow takes and gives, the refusals that flows share, and how one becomes a response. */
#include "state.h"
#include "throttle/turns.h"

#include <sf/gate.h>

/* clang-format off */
static const sf_auth_fault faults[] = {
    [SF_AUTH_INVALID] = { 422, NULL, SF_MSG("Something in this address or form is not valid.") },
    [SF_AUTH_LIMITED] = { 429, NULL, NULL },
    [SF_AUTH_UNAVAILABLE] = { 503, NULL, NULL },
    [SF_AUTH_WRONG_PASSWORD] = { 401, NULL, SF_MSG("Wrong email or password.") },
    [SF_AUTH_WRONG_CODE] = { 401, "wrong_code", SF_MSG("That code is wrong or has been used.") },
    [SF_AUTH_DISABLED] = { 403, "account_disabled", SF_MSG("This account is disabled or has been deleted.") },
    [SF_AUTH_NO_SESSION] = { 401, NULL, SF_MSG("You need to sign in.") },
    [SF_AUTH_SESSION_NEEDED] = { 403, "session_needed", SF_MSG("You do not have permission to do this.") },
    [SF_AUTH_CONFIRMATION_NEEDED] = { 403, "confirmation_needed", SF_MSG("Confirm that it is you, and then repeat this.") },
    [SF_AUTH_FACTOR_REQUIRED] = { 403, "second_factor_required", SF_MSG("Set up two-factor sign-in before you go on.") },
    [SF_AUTH_DEAD_CHALLENGE] = { 400, "invalid_challenge", SF_MSG("This sign-in has expired. Please start again.") },
    [SF_AUTH_DEAD_LINK] = { 400, "invalid_token", SF_MSG("This link is wrong, used or expired. Please ask for a new one.") },
    [SF_AUTH_NAME_TAKEN] = { 409, "email_taken", SF_MSG("This email belongs to another account.") },
    [SF_AUTH_SIGNUP_REFUSED] = { 403, "signup_refused", SF_MSG("An account cannot be created for this email.") },
    [SF_AUTH_NO_MAIL] = { 409, "mail_unavailable", SF_MSG("This site cannot send email, which this needs. Please contact the people who run it.") },
    [SF_AUTH_LAST_WAY_IN] = { 409, "last_way_in", SF_MSG("This is your only way to sign in. Add another one first.") },
    [SF_AUTH_LAST_FACTOR] = { 409, "last_second_factor", SF_MSG("This site requires two-factor sign-in, so you cannot remove your only second factor.") },
    [SF_AUTH_NOT_FOUND] = { 404, NULL, SF_MSG("There is nothing at this address.") },
    [SF_AUTH_DECLINED] = { 409, "declined", SF_MSG("This change cannot be made.") },
    [SF_AUTH_OTHER] = { 403, NULL, SF_MSG("You do not have permission to do this.") },
};
/* clang-format on */

sf_auth_result sf_auth_refuse(sf_auth_cause cause)
{
    return (sf_auth_result){ .cause = cause, .fault = cause ? &faults[cause] : NULL };
}

sf_auth_result sf_auth_refuse_with(const sf_auth_fault *fault)
{
    return (sf_auth_result){ .cause = fault->status == 404 ? SF_AUTH_NOT_FOUND : SF_AUTH_OTHER,
                             .fault = fault };
}

sf_auth_result sf_auth_wrong_code(const sf_auth_call *call)
{
    /* clang-format off */
    static const sf_auth_fault wrong_clock = { 401, "wrong_clock", SF_MSG("This device's clock seems to be wrong, so codes from an app do not work. Set the clock, or use a recovery code if you have one.") };
    /* clang-format on */
    sf_auth_result result = sf_auth_refuse(SF_AUTH_WRONG_CODE);
    if (!sf_app_clock_believable(call->task.app))
        result.fault = &wrong_clock;
    return result;
}

sf_auth_result sf_auth_blame(const char *field, const char *sentence)
{
    return (sf_auth_result){ SF_AUTH_INVALID, &faults[SF_AUTH_INVALID], .field = field,
                             .sentence = sentence };
}

/* A failed database turns some of these into a 500, which costs no point either. */
static sf_response *unavailable(sf_request *req)
{
    sf_gate_give_back(req);
    sf_response *response = sf_reply_unavailable(req);
    json_t *work = sf_auth_work_offered(req);
    return work ? sf_reply_error_with(req, response, SF_JSON("work", work)) : response;
}

sf_response *sf_auth_refusal(sf_request *req, sf_auth_result result)
{
    if (!result.cause)
        return NULL;
    if (result.cause == SF_AUTH_LIMITED)
        return sf_request_refusal(req, result.limiter, result.decision);
    if (result.cause == SF_AUTH_UNAVAILABLE)
        return unavailable(req);

    /* A value that the route has refused reaches the flow as missing, and the route knows why. */
    sf_response *verdict = result.cause == SF_AUTH_INVALID ? sf_request_validate(req) : NULL;
    if (verdict)
        return verdict;
    if (result.field)
        return sf_reply_invalid(req, result.field, result.sentence);
    return sf_reply_error(req, result.fault->status, result.fault->code, result.fault->sentence);
}

const char *sf_auth_time_text(sf_arena *arena, int64_t milliseconds)
{
    const char *iso = milliseconds ? sf_time_text(arena, milliseconds) : NULL;
    return iso && *iso ? sf_arena_printf(arena, "%.10s %.5s UTC", iso, iso + 11) : NULL;
}

const char *sf_auth_value(const sf_auth_call *call, const char *name)
{
    return json_string_value(json_object_get(call->values, name));
}

sf_auth_result sf_auth_give(sf_auth_call *call, sf_data members)
{
    json_t *given = sf_json_make(call->task.arena, members);
    if (!call->outcome.values)
        call->outcome.values = given;
    else if (json_object_update_recursive(call->outcome.values, given) != 0)
        given = sf_json_keep(call->task.arena, NULL);
    return sf_auth_refuse(given ? SF_AUTH_OK : SF_AUTH_UNAVAILABLE);
}

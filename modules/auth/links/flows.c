/* Resetting a password, and signing up. */
#include "flows/flows.h"
#include "password/password.h"

#include <string.h>

#define NEW_PASSWORD SF_FIELDS({ .name = "password", .type = SF_PASSWORD, .required = true })

static const sf_limit register_limit = SF_AUTH_LIMIT("sf.register-ip", 60, "1h");

/* Rating a password is work, and a live link spends nothing of its address's limit. */
static const sf_limit tries_per_link = SF_AUTH_LIMIT("sf.link-tries", 30, "1m");

static bool by_username(const sf_app *app)
{
    return sf_auth_state_of(app)->usernames;
}

/* `name` is NULL for a dead link. */
static sf_auth_result hash_new_password(sf_auth_call *call, const char *name, const char **hash)
{
    const char *password = sf_auth_value(call, "password");
    if (call->token.live)
        SF_AUTH_TRY(
            sf_auth_spend(call->req, &tries_per_link, sf_auth_digest(call->task.arena, name)));
    SF_AUTH_TRY(sf_auth_password_judge(call->req, password, name, "password"));
    if (!name)
        return sf_auth_refuse(SF_AUTH_DEAD_LINK);
    *hash = sf_auth_password_hash(&call->task, call->req, password, call->token.account.id);
    return sf_auth_refuse(*hash ? SF_AUTH_OK : SF_AUTH_UNAVAILABLE);
}

static sf_auth_result ask_to_reset(sf_auth_call *call)
{
    return sf_auth_mail_link(call, &sf_auth_reset_link);
}

/* The mail to someone who signs up again leads here, with a hint at what they had typed. */
static sf_response *follow_hint(sf_auth_call *call)
{
    if (!sf_auth_value(call, "hint"))
        return NULL;
    sf_auth_token hint =
        sf_auth_token_find(&call->task, &sf_auth_hint_link, sf_auth_value(call, "hint"));
    sf_auth_adopt_language(call->req, &hint);
    sf_auth_keep_name(call->req, hint.account.name);
    call->next = hint.next;
    return sf_auth_go(call, sf_auth_address(call, "/reset"), NULL);
}

const sf_auth_flow sf_auth_reset_flow = {
    SF_AUTH_API("POST", "/api/reset"),
    .summary = "Ask for a link that resets the password",
    .offered = sf_auth_names_are_emails,
    .needsMail = true,
    .byAddress = &sf_auth_reset_ip_limit,
    .byName = &sf_auth_reset_limit,
    .named = true,
    .run = ask_to_reset,
    .limits = SF_AUTH_LIMITS(&sf_auth_reset_mail_limit),
    .page = { "/reset", "auth/reset.html", follow_hint,
              .fields = SF_FIELDS({ .name = "hint", .in = SF_QUERY }) },
};

/* It signs nobody in. */
static sf_auth_result reset(sf_auth_call *call)
{
    sf_request *req = call->req;
    const char *hash = NULL;
    SF_AUTH_TRY(hash_new_password(call, call->token.account.name, &hash));
    SF_AUTH_TRY(sf_auth_spend_link(call));
    sf_auth_user_set_password(call, hash, &sf_auth_password_reset);

    /*
     * The device cookie waits for any second factor. The owner must still get past strangers who
     * have spent the account's budget to give it, so their address is known for a short while.
     */
    if (sf_auth_factors_owed(&call->task, &call->account, NULL))
        sf_auth_trust_address(req, &call->account, SF_AUTH_LINK_LIFETIME);
    else
        call->device = sf_auth_new_device(req, &call->account);
    SF_AUTH_TRY(sf_auth_commit(call));

    /* The wrong passwords that led to this reset must not hold up the new one. */
    sf_auth_refill_password_budgets(req, &call->account);
    return SF_AUTH_DONE;
}

/* Leaves the account of the request's session in the call. */
static bool is_signed_in_to_another(sf_auth_call *call, const char *name)
{
    return name && !sf_auth_require_session(call).cause && strcmp(call->account.name, name) != 0;
}

static sf_response *answer_reset(sf_auth_call *call, sf_auth_result result)
{
    if (result.cause)
        return NULL;
    sf_auth_keep_name(call->req, call->account.name);
    if (is_signed_in_to_another(call, call->account.name))
        return sf_auth_go(call, sf_auth_address(call, "/reset/done"), "passwordReset");
    return sf_auth_go(call, sf_auth_address(call, "/login"), "passwordReset");
}

const sf_auth_flow sf_auth_reset_confirm_flow = {
    SF_AUTH_API("POST", "/api/reset/confirm"),
    .summary = "Set a new password with a link's token",
    .byAddress = &sf_auth_reset_confirm_limit,
    .countsFailures = true,
    .link = &sf_auth_reset_link,
    .fields = NEW_PASSWORD,
    .run = reset,
    .limits = SF_AUTH_LIMITS(&tries_per_link),
    .page = { "/reset/confirm", "auth/reset-confirm.html", .answer = answer_reset },
};

/* The sign-in page would send this browser on without a word. */
static sf_response *offer_to_switch(sf_auth_call *call)
{
    const char *name = sf_auth_kept_name(call->req);
    if (!is_signed_in_to_another(call, name))
        return sf_auth_go(call, sf_auth_address(call, "/login"), NULL);
    sf_auth_give(call, SF_JSON("email", name, "accountName", call->account.name));
    return NULL;
}

const sf_auth_flow sf_auth_reset_done_flow = {
    SF_AUTH_API(NULL, NULL),
    .page = { "/reset/done", "auth/reset-done.html", .draw = offer_to_switch,
              .notice = "passwordReset" },
};

static sf_auth_result require_open(sf_auth_call *call)
{
    return sf_auth_refuse(sf_auth_signup_is_open(call->task.app) ? SF_AUTH_OK : SF_AUTH_NOT_FOUND);
}

static sf_response *draw_signup(sf_auth_call *call)
{
    if (!sf_auth_signup_is_open(call->task.app))
        call->status = 404;
    else if (sf_request_user(call->req))
        return sf_auth_arrive(call, call->next ? call->next : "/account");
    return NULL;
}

static sf_auth_result ask_to_sign_up(sf_auth_call *call)
{
    return sf_auth_mail_link(call, &sf_auth_signup_link);
}

const sf_auth_flow sf_auth_signup_flow = {
    SF_AUTH_API("POST", "/api/signup"),
    .summary = "Ask for a link that creates an account, if sign-up is open",
    .offered = sf_auth_names_are_emails,
    .check = require_open,
    .needsMail = true,
    .byAddress = &sf_auth_signup_ip_limit,
    .byName = &sf_auth_signup_limit,
    .named = true,
    .run = ask_to_sign_up,
    .limits = SF_AUTH_LIMITS(&sf_auth_signup_mail_limit),
    .page = { "/signup", "auth/signup.html", .draw = draw_signup },
};

static sf_auth_result create_account(sf_auth_call *call, const char *name)
{
    const char *hash = NULL;
    SF_AUTH_TRY(hash_new_password(call, name, &hash));
    SF_AUTH_TRY(sf_auth_sign_up(call, name, hash));
    int64_t password = sf_auth_password_of(call)->id;
    return sf_auth_proved(call,
                          (sf_auth_proof){ &sf_auth_password_method, password, .kind = "signup" });
}

/* The new account ends the link. */
static sf_auth_result confirm_signup(sf_auth_call *call)
{
    sf_auth_result result = create_account(call, call->token.account.name);
    return result.cause == SF_AUTH_NAME_TAKEN ? sf_auth_refuse(SF_AUTH_DEAD_LINK) : result;
}

static sf_response *welcome(sf_auth_call *call, sf_auth_result result)
{
    if (!result.cause && !call->next) {
        sf_auth_state_of(call->task.app)->pages->flash(call->req, "signedUp", NULL);
        call->next = "/account";
    }
    return NULL;
}

static sf_response *draw_signup_link(sf_auth_call *call)
{
    if (!sf_auth_signup_is_open(call->task.app))
        call->status = 404;
    return NULL;
}

const sf_auth_flow sf_auth_signup_confirm_flow = {
    SF_AUTH_API("POST", "/api/signup/confirm"),
    .summary = "Create an account with a link's token, and sign in",
    .offered = sf_auth_names_are_emails,
    .check = require_open,
    .byAddress = &sf_auth_signup_confirm_limit,
    .countsFailures = true,
    .link = &sf_auth_signup_link,
    .fields = NEW_PASSWORD,
    .run = confirm_signup,
    .limits = SF_AUTH_LIMITS(&tries_per_link),
    .results = SF_AUTH_SIGN_IN_RESULTS,
    .page = { "/signup/confirm", "auth/signup-confirm.html", draw_signup_link, .answer = welcome },
};

static sf_auth_result register_account(sf_auth_call *call)
{
    SF_AUTH_TRY(sf_auth_vet_username(call, call->name));
    return create_account(call, call->name);
}

const sf_auth_flow sf_auth_register_flow = {
    SF_AUTH_API(NULL, NULL), .byAddress = &register_limit, .named = true,
    .fields = NEW_PASSWORD,  .run = register_account,
};

const sf_auth_flow sf_auth_username_signup_flow = {
    SF_AUTH_API("POST", "/api/signup"),
    .summary = "Create an account and sign in, if sign-up is open",
    .offered = by_username,
    .check = require_open,
    .byAddress = &register_limit,
    .named = true,
    .fields = NEW_PASSWORD,
    .run = register_account,
    .results = SF_AUTH_SIGN_IN_RESULTS,
    .page = { "/signup", "auth/signup.html", draw_signup, .answer = welcome },
};

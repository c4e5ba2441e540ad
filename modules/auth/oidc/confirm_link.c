/*
 * Confirming by a mailed link, for an account without a password whose provider cannot tell when
 * its user last signed in. The link confirms the session that opens it, and not the one that asked,
 * so an owner who follows it gives nothing to a thief with another session.
 */
#include "providers.h"

static const sf_limit address_limit = SF_AUTH_LIMIT("sf.confirm-link", 20, "1m");
static const sf_limit mail_limit = SF_AUTH_LIMIT("sf.confirm-mail", 5, "1h");

static const sf_auth_fault not_offered = { 409, "link_not_offered",
                                           SF_MSG("This account cannot confirm with a link.") };

static const sf_auth_method method = { .name = "link" };
static const sf_auth_link link = {
    .name = "confirm",
    .path = "/account/confirm/link?token=",
    .mail = "mail/confirm.txt",
    .event = "confirm-asked",
};

static sf_auth_result require_offer(sf_auth_call *call)
{
    const sf_auth_account *account = &call->account;
    return account->email && !account->hasPassword &&
                   sf_auth_credentials(&call->task, account->id, "oidc")->id
               ? SF_AUTH_DONE
               : sf_auth_refuse_with(&not_offered);
}

static sf_auth_result ask(sf_auth_call *call)
{
    call->name = call->account.name;
    return sf_auth_mail_link(call, &link);
}

static sf_response *say_sent(sf_auth_call *call, sf_auth_result result)
{
    return result.cause
               ? NULL
               : sf_auth_go(call, sf_auth_address(call, "/account/confirm"), "confirmSent");
}

static const sf_auth_flow ask_flow = {
    SF_AUTH_API("POST", "/api/confirm/mail"),
    .summary = "Ask for a link by mail, to confirm that it is you",
    .needsMail = true,
    .byAddress = &address_limit,
    .guard = SF_AUTH_SESSION,
    .vet = require_offer,
    .byAccount = &mail_limit,
    .run = ask,
    .page = { "/account/confirm/mail", .answer = say_sent },
};

static sf_auth_result use(sf_auth_call *call)
{
    if (call->token.account.id != call->account.id)
        return sf_auth_refuse(SF_AUTH_DEAD_LINK);
    SF_AUTH_TRY(sf_auth_spend_link(call));
    return sf_auth_proved(call, (sf_auth_proof){ .method = &method });
}

static const sf_auth_flow use_flow = {
    SF_AUTH_API("POST", "/api/confirm/link"),
    .summary = "Confirm that it is you, with the token of a mailed link",
    .byAddress = &address_limit,
    .guard = SF_AUTH_SESSION,
    .link = &link,
    .vet = require_offer,
    .run = use,
    .results = SF_FIELDS({ .name = "token", .required = true }),
    .page = { "/account/confirm/link", .templateName = "auth/confirm-link.html" },
};

static void draw_part(sf_auth_call *call)
{
    sf_auth_give(call, SF_JSON("confirmsByLink", (bool)!require_offer(call).cause));
}

const sf_auth_extension sf_oidc_confirm_link = {
    .routes = SF_AUTH_FLOWS(&ask_flow, &use_flow),
    .pages = SF_AUTH_FLOWS(&ask_flow, &use_flow),
    .parts =
        (const sf_auth_part[]){ { SF_AUTH_ON_CONFIRM, "auth/slots/confirm-mail.html", draw_part },
                                { 0 } },
};

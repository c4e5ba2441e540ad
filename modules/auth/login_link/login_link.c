/* Sign-in by mailed link. It uses the installed headers alone, so it is a model for your own. */
#include <sf/auth_flow.h>
#include <sf/auth_login_link.h>

extern const sf_file sf_auth_login_link_files[], sf_auth_login_link_page_files[];

static const sf_limit by_address = SF_AUTH_LIMIT("sf.link-ip", 10, "1m");
static const sf_limit by_name = SF_AUTH_LIMIT("sf.link", 3, "1m");
static const sf_limit failures = SF_AUTH_LIMIT("sf.link-confirm", 5, "5m");

/*
 * A point comes back every 12 minutes and a link lasts 15. So strangers who keep this spent also
 * keep a live link in the owner's mailbox.
 */
static const sf_limit per_mailbox = SF_AUTH_LIMIT("sf.link-mail", 5, "1h");

static const sf_auth_link login_link = {
    .name = "login",
    .path = "/login/link/confirm?token=",
    .mail = "mail/login-link.txt",
    .perMailbox = &per_mailbox,
    .event = "link-asked",
};

/* It has no credential, so it never stands in for the last one of an account. */
static const sf_auth_method method = {
    .name = "link", .wayIn = true, .title = SF_MSG("Emailed link"), .needsMail = true
};

static sf_auth_result ask(sf_auth_call *call)
{
    return sf_auth_mail_link(call, &login_link);
}

const sf_auth_flow sf_auth_login_link_flow = {
    SF_AUTH_API("POST", "/api/login/link"),
    .summary = "Mail a sign-in link, if the address has an account",
    .offered = sf_auth_names_are_emails,
    .needsMail = true,
    .byAddress = &by_address,
    .byName = &by_name,
    .named = true,
    .run = ask,
    .limits = SF_AUTH_LIMITS(&per_mailbox),
    .page = { .path = "/login/link", .templateName = "auth/login-link.html" },
};

static sf_auth_result confirm(sf_auth_call *call)
{
    SF_AUTH_TRY(sf_auth_spend_link(call));
    return sf_auth_proved(call, (sf_auth_proof){ .method = &method });
}

/* The link opens a page with a button, so a mail scanner that follows it spends nothing. */
const sf_auth_flow sf_auth_login_link_confirm_flow = {
    SF_AUTH_API("POST", "/api/login/link/confirm"),
    .summary = "Sign in with the token of a mailed link",
    .offered = sf_auth_names_are_emails,
    .byAddress = &failures,
    .countsFailures = true,
    .link = &login_link,
    .run = confirm,
    .results = SF_AUTH_SIGN_IN_RESULTS,
    .page = { .path = "/login/link/confirm", .templateName = "auth/login-link-confirm.html" },
};

static const sf_auth_flow *const flows[] = { &sf_auth_login_link_flow,
                                             &sf_auth_login_link_confirm_flow, NULL };

const sf_module sf_auth_login_link_module = {
    .name = "sf-auth-login-link",
    .auth = SF_AUTH_EXTEND(&(const sf_auth_extension){ .method = &method, .routes = flows }),
    .files = sf_auth_login_link_files,
};

static const sf_auth_part parts[] = {
    { .place = SF_AUTH_ON_SIGN_IN, .templateName = "auth/slots/login-link.html" },
    { 0 },
};

const sf_module sf_auth_login_link_pages_module = {
    .name = "sf-auth-login-link-pages",
    .needs = (const sf_module *const[]){ &sf_auth_login_link_module, &sf_auth_pages_module, NULL },
    .files = sf_auth_login_link_page_files,
    .auth = SF_AUTH_EXTEND(&(const sf_auth_extension){ .pages = flows, .parts = parts }),
};

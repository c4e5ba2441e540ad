/* The way to a provider and back: signing in, signing up, linking and confirming. */
#include "providers.h"

#include <sf/oauth.h>
#include <string.h>

/* clang-format off */
#define PROVIDER_FIELD { .name = "provider", .required = true }
#define URL_RESULT .results = SF_FIELDS({ .name = "url", .required = true }), .withoutOk = true

static const sf_limit start_limit = SF_AUTH_LIMIT("sf.oidc-start", 60, "1m");
static const sf_limit return_limit = SF_AUTH_LIMIT("sf.oidc-return", 20, "1m");
static const sf_limit signup_limit = SF_AUTH_LIMIT("sf.oidc-signup", 20, "1h");
static const sf_limit calls_limit = { .keyPrefix = "sf.oidc-calls", .inFlight = 32 };

static const sf_auth_fault expired = { 400, "invalid_state", SF_MSG("This sign-in has expired. Please start again.") };
static const sf_auth_fault declined = { 403, "provider_declined", SF_MSG("You were not signed in at the provider.") };
static const sf_auth_fault failed = { 502, "provider_failed", SF_MSG("Signing in with this provider does not work right now. Please try again later.") };
static const sf_auth_fault not_linked = { 403, "identity_not_linked", SF_MSG("No account here is linked to that one. Sign in another way, and link it on your account page.") };
static const sf_auth_fault unverified = { 403, "email_unverified", SF_MSG("The provider has not verified your email, so no account can be created.") };
static const sf_auth_fault email_taken = { 409, "email_taken", SF_MSG("Your email has an account here already. Sign in to it, and link the provider on your account page.") };
static const sf_auth_fault taken = { 409, "identity_taken", SF_MSG("That account at the provider is linked to someone else, or you have linked another one there.") };
static const sf_auth_fault not_confirmed = { 403, "confirmation_needed", SF_MSG("The provider did not confirm a new sign-in with your linked account.") };
/* clang-format on */

typedef enum intent { SIGN_IN, LINK, CONFIRM } intent;

/* What the request set out to do, once that is known, for the page to lead back to. */
static const sf_slot intent_slot = SF_SLOT(intent);

static sf_oidc_provider *provider_of(const sf_auth_call *call)
{
    return sf_oidc_provider_named(call->task.app, sf_auth_value(call, "provider"));
}

/*
 * A slow provider must not hold every worker. As a route's limit the place would be taken before
 * the body is read, and a few clients that sent none could keep everyone from signing in.
 */
static sf_auth_result take_place(sf_auth_call *call)
{
    const sf_oidc_provider *provider = provider_of(call);
    return provider ? sf_auth_spend(call->req, &calls_limit, provider->name)
                    : sf_auth_refuse(SF_AUTH_NOT_FOUND);
}

static sf_auth_result provider_fault(sf_app *app, const sf_oidc_provider *provider,
                                     const sf_error *error)
{
    sf_app_log(app, SF_LOG_WARN, "the OpenID provider %s failed: %s", provider->name,
               error->message);
    return sf_auth_refuse_with(&failed);
}

/* Trying one way and then the other would not do, since a refusal may use the code up. */
static bool sends_secret_in_body(const sf_oidc_provider *provider, const json_t *metadata)
{
    const json_t *methods = json_object_get(metadata, "token_endpoint_auth_methods_supported");
    return provider->auth_method ? strcasecmp(provider->auth_method, "client_secret_post") == 0
                                 : !sf_oidc_includes(methods, "client_secret_basic") &&
                                       sf_oidc_includes(methods, "client_secret_post");
}

static sf_oauth_client client_of(sf_arena *arena, const sf_oidc_provider *provider,
                                 const json_t *metadata)
{
    return (sf_oauth_client){
        .authorizeUrl = sf_oidc_text(metadata, "authorization_endpoint"),
        .tokenUrl = sf_oidc_text(metadata, "token_endpoint"),
        .id = provider->client_id,
        .secretSetting = provider->secret_setting,
        .returnPath = sf_arena_printf(arena, "/oidc/%s/callback", provider->name),
        .secretInBody = sends_secret_in_body(provider, metadata),
    };
}

/* Gives the address to send the browser to, and sets the cookie of sf/oauth.h. */
static sf_auth_result start(sf_auth_call *call)
{
    const sf_task *task = &call->task;
    sf_oidc_provider *provider = provider_of(call);
    intent wanted = !call->session                         ? SIGN_IN
                    : call->flow->guard == SF_AUTH_SESSION ? CONFIRM
                                                           : LINK;
    sf_request_put(call->req, &intent_slot, &wanted);
    sf_error error;
    const json_t *metadata = sf_oidc_metadata(task, provider, &error);
    if (!metadata)
        return provider_fault(task->app, provider, &error);
    const char *nonce = sf_random_token(task->arena);
    if (!nonce)
        return sf_auth_refuse(SF_AUTH_UNAVAILABLE);

    /* This waits in the cookie. `next` follows as it is, since JSON could double its size. */
    const char *json =
        sf_json_text(task->arena, SF_JSON("intent", (int)wanted, "nonce", nonce, "session",
                                          call->session, "startedAt", sf_app_now(task->app)));
    const char *note = sf_arena_printf(task->arena, "%s %s", json, call->next ? call->next : "");
    const sf_oauth_client client = client_of(task->arena, provider, metadata);
    const char *url = sf_arena_printf(task->arena, "%s&scope=openid%%20email&nonce=%s%s",
                                      sf_oauth_start(call->req, &client, note), nonce,
                                      wanted == CONFIRM ? "&prompt=login&max_age=0" : "");
    return sf_auth_give(call, SF_JSON("url", url));
}

static intent intent_of(const sf_auth_call *call)
{
    const intent *known = sf_request_get(call->req, &intent_slot);
    return known ? *known : SIGN_IN;
}

/*
 * Leads back to where the person began, so that no address with a code in it stays on show. A fault
 * of the provider's or of ours keeps its status, for the operator's monitoring to see.
 */
static sf_response *turn_back(sf_auth_call *call, sf_auth_result result)
{
    if (!result.fault->code || result.fault == &failed)
        return NULL;
    sf_reply_flash(call->req, "oidcRefused", sf_translate(call->req, result.fault->sentence));
    if (!sf_request_user(call->req))
        return sf_auth_go(call, sf_auth_address(call, "/login"), NULL);
    return sf_auth_go(call,
                      intent_of(call) == CONFIRM ? sf_auth_address(call, "/account/confirm")
                                                 : "/account#oidc",
                      NULL);
}

/* These begin with a link, since the CSP's form-action lets no form end at another site. */
static sf_response *go_to_provider(sf_auth_call *call, sf_auth_result result)
{
    return result.cause ? turn_back(call, result)
                        : sf_reply_redirect(call->req, sf_oidc_text(call->outcome.values, "url"));
}

static const sf_auth_flow sign_in_flow = {
    SF_AUTH_API("POST", "/api/oidc/:provider/login"),
    .summary = "Start signing in with a provider",
    .check = take_place,
    .byAddress = &start_limit,
    .fields = SF_FIELDS(PROVIDER_FIELD),
    .run = start,
    .limits = SF_AUTH_LIMITS(&calls_limit),
    URL_RESULT,
    .page = { "/oidc/:provider/login", .answer = go_to_provider, .byGet = true },
};

static const sf_auth_flow confirm_flow = {
    SF_AUTH_API("POST", "/api/oidc/:provider/confirm"),
    .summary = "Start confirming that it is you, by signing in at a provider again",
    .check = take_place,
    .byAddress = &start_limit,
    .guard = SF_AUTH_SESSION,
    .fields = SF_FIELDS(PROVIDER_FIELD),
    .run = start,
    .limits = SF_AUTH_LIMITS(&calls_limit),
    URL_RESULT,
    .page = { "/oidc/:provider/confirm", .answer = go_to_provider, .byGet = true },
};

static sf_response *draw_link(sf_auth_call *call)
{
    const sf_oidc_provider *provider = provider_of(call);
    return sf_auth_refusal(call->req, provider
                                          ? sf_auth_give(call, SF_JSON("label", provider->label))
                                          : sf_auth_refuse(SF_AUTH_NOT_FOUND));
}

/* The form's post ends on a page that moves on by itself, as the CSP wants. */
static sf_response *leave(sf_auth_call *call, sf_auth_result result)
{
    return result.cause || draw_link(call) ? NULL : sf_auth_show(call, 200, "auth/oidc-leave.html");
}

static const sf_auth_flow link_flow = {
    SF_AUTH_API("POST", "/api/oidc/:provider/link"),
    .summary = "Start linking your account at a provider",
    .check = take_place,
    .guard = SF_AUTH_PASSWORD,
    .fields = SF_FIELDS(PROVIDER_FIELD),
    .run = start,
    .limits = SF_AUTH_LIMITS(&calls_limit),
    URL_RESULT,
    .page = { "/oidc/:provider/link", "auth/oidc-link.html", draw_link, .answer = leave },
};

/* Someone who is back from a provider with a verified ID token. */
typedef struct visitor {
    sf_oidc_provider *provider;
    const json_t *metadata;
    sf_oauth_grant grant;
    const json_t *note;
    const json_t *claims;
    const char *subject;
    const char *handle;
    sf_auth_credential identity; /* if an account has linked it */
} visitor;

/* The claim that tells whether the email is verified, or NULL. Entra has a name of its own. */
static const json_t *verdict_in(const json_t *profile)
{
    const json_t *standard = json_object_get(profile, "email_verified");
    return standard ? standard : json_object_get(profile, "xms_edov");
}

/* The claims that hold the email. A provider may leave them out of the ID token. */
static sf_auth_result read_profile(sf_request *req, const visitor *who, const json_t **profile)
{
    const char *url = sf_oidc_text(who->metadata, "userinfo_endpoint");
    *profile = who->claims;
    if (!url || (json_object_get(*profile, "email") && verdict_in(*profile)))
        return SF_AUTH_DONE;
    sf_error error = { .message = "its userinfo is of another subject" };
    const json_t *fetched = sf_oauth_get(req, &who->grant, url, &error);
    if (!sf_secret_equal(sf_oidc_text(fetched, "sub"), who->subject))
        return provider_fault(sf_request_app(req), who->provider, &error);
    *profile = fetched;
    return SF_AUTH_DONE;
}

static const char *email_in(sf_arena *arena, const json_t *profile)
{
    const char *email = sf_text_canonical(arena, sf_oidc_text(profile, "email"));
    return sf_text_is_email(email) ? email : NULL;
}

static sf_auth_result add_identity(sf_auth_call *call, visitor *who, const char *email)
{
    sf_arena *arena = call->task.arena;
    SF_AUTH_TRY(sf_auth_begin(call));
    if (sf_oidc_has_linked(call, who->provider))
        return sf_auth_refuse_with(&taken);
    who->identity = (sf_auth_credential){
        .handle = who->handle,
        .publicId = sf_arena_printf(arena, "%.16s", sf_auth_digest(arena, sf_random_token(arena))),
        .label = email,
        .detail = who->provider->issuer,
    };
    return sf_auth_add_credential(call, &sf_oidc_method, &who->identity, who->provider->issuer,
                                  &taken);
}

static sf_auth_result sign_up(sf_auth_call *call, visitor *who)
{
    if (!sf_auth_signup_is_open(call->task.app))
        return sf_auth_refuse_with(&not_linked);
    const json_t *profile;
    SF_AUTH_TRY(read_profile(call->req, who, &profile));
    const char *email = email_in(call->task.arena, profile);

    /* Some providers send the word in quotes. */
    const json_t *verified = verdict_in(profile);
    if (!verified)
        sf_app_log(call->task.app, SF_LOG_WARN,
                   "the OpenID provider %s sent neither email_verified nor xms_edov, so no account "
                   "was made",
                   who->provider->name);
    if (!email || !(json_is_true(verified) || sf_oidc_includes(verified, "true")))
        return sf_auth_refuse_with(&unverified);
    SF_AUTH_TRY(sf_auth_spend(call->req, &signup_limit, NULL));
    sf_auth_result result = sf_auth_create_account(call, email);
    if (result.cause == SF_AUTH_NAME_TAKEN)
        result.fault = &email_taken;
    return result.cause ? result : add_identity(call, who, call->account.email);
}

static sf_auth_result verify_visitor(sf_auth_call *call, visitor *who)
{
    const sf_task *task = &call->task;
    sf_oidc_provider *provider = provider_of(call);
    sf_error error;
    *who = (visitor){ .provider = provider, .metadata = sf_oidc_metadata(task, provider, &error) };
    if (!who->metadata)
        return provider_fault(task->app, provider, &error);

    const sf_oauth_client client = client_of(task->arena, provider, who->metadata);
    sf_status status = sf_oauth_finish(call->req, &client, &who->grant, &error);
    const char *note = who->grant.note, *space = note ? strchr(note, ' ') : NULL;
    if (!space || !(who->note = sf_json_parse(task->arena, note, (size_t)(space - note), NULL)))
        return sf_auth_refuse_with(&expired);
    call->next = space[1] ? space + 1 : NULL;
    sf_request_put(call->req, &intent_slot,
                   &(intent){ (intent)json_integer_value(json_object_get(who->note, "intent")) });
    if (status == SF_CONFLICT) {
        sf_app_log(task->app, SF_LOG_INFO, "%s: %s", provider->name, error.message);
        return sf_auth_refuse_with(&declined);
    }

    if (status == SF_OK)
        who->claims = sf_oidc_verify(task, provider, who->metadata,
                                     sf_oidc_text(who->grant.tokens, "id_token"),
                                     sf_oidc_text(who->note, "nonce"), &error);
    if (!who->claims)
        return provider_fault(task->app, provider, &error);
    who->subject = sf_oidc_text(who->claims, "sub");
    who->handle = sf_arena_printf(task->arena, "%s %s", provider->issuer, who->subject);
    who->identity = sf_auth_find_credential(task, sf_oidc_method.name, who->handle);
    return SF_AUTH_DONE;
}

static sf_auth_result link_identity(sf_auth_call *call, visitor *who)
{
    if (who->identity.account == call->account.id)
        return SF_AUTH_DONE;
    /* The email is only a label here, so the link is made without it if userinfo fails. */
    const json_t *profile = who->claims;
    if (!sf_oidc_text(profile, "email") && read_profile(call->req, who, &profile).cause)
        profile = NULL;

    /* A reset may have ended the session while the provider was being asked. */
    sf_auth_result result = add_identity(call, who, email_in(call->task.arena, profile));
    return result.cause == SF_AUTH_NO_SESSION ? sf_auth_refuse_with(&expired) : result;
}

/* A session that has long been open at the provider must not pass for a recent proof. */
static sf_auth_result finish(sf_auth_call *call)
{
    visitor who;
    SF_AUTH_TRY(verify_visitor(call, &who));
    double proved = json_number_value(json_object_get(who.claims, "auth_time")) * 1000;
    if (intent_of(call) == SIGN_IN) {
        if (who.identity.id)
            sf_auth_get_user(&call->task, who.identity.account, &call->account, NULL);
        else
            SF_AUTH_TRY(sign_up(call, &who));
        bool earlier = proved > 0 && proved < (double)sf_app_now(call->task.app);
        return sf_auth_proved(call, (sf_auth_proof){ &sf_oidc_method, who.identity.id,
                                                     .at = earlier ? (int64_t)proved : 0 });
    }

    /* Only the session that started the rest may finish them. */
    if (sf_auth_require_session(call).cause ||
        !sf_secret_equal(call->session, sf_oidc_text(who.note, "session")))
        return sf_auth_refuse_with(&expired);
    if (intent_of(call) == LINK)
        return link_identity(call, &who);
    double started = json_number_value(json_object_get(who.note, "startedAt"));
    if (who.identity.account != call->account.id ||
        proved < started - 1000.0 * SF_OIDC_SKEW_SECONDS)
        return sf_auth_refuse_with(&not_confirmed);
    return sf_auth_proved(call, (sf_auth_proof){ &sf_oidc_method, .credential = who.identity.id });
}

static sf_response *come_back(sf_auth_call *call, sf_auth_result result)
{
    if (result.cause)
        return turn_back(call, result);
    return intent_of(call) == LINK ? sf_auth_go(call, "/account#oidc", "identityLinked") : NULL;
}

static const sf_auth_flow finish_flow = {
    SF_AUTH_API("POST", "/api/oidc/:provider/callback"),
    .summary = "Finish what was started, with what the provider sent back",
    .check = take_place,
    .byAddress = &return_limit,
    .fields = SF_FIELDS(PROVIDER_FIELD, SF_OAUTH_FIELDS(SF_BODY)),
    .run = finish,
    .limits = SF_AUTH_LIMITS(&calls_limit, &signup_limit),
    .results = SF_AUTH_SIGN_IN_RESULTS,
    .page = { "/oidc/:provider/callback", .answer = come_back, .byGet = true },
};

static const sf_auth_flow *const flows[] = { &sign_in_flow, &confirm_flow, &link_flow, &finish_flow,
                                             NULL };

const sf_auth_extension sf_oidc_visits = { .routes = flows, .pages = flows };

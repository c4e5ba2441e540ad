#include "oidc/flows.h"

#include "accounts/audit.h"
#include "identities.sql.h"
#include "links/flows.h"

#include <string.h>

static const sf_limit start_limit = {
    .keyPrefix = "sf.oidc-start", .limit = 60, .window = "1m", .onStoreError = SF_FAIL_OPEN
};
static const sf_limit return_limit = {
    .keyPrefix = "sf.oidc-return", .limit = 20, .window = "1m", .onStoreError = SF_FAIL_OPEN
};
static const sf_limit signup_limit = {
    .keyPrefix = "sf.oidc-signup", .limit = 20, .window = "1h", .onStoreError = SF_FAIL_OPEN
};
static const sf_limit calls_limit = { .keyPrefix = "sf.oidc-calls", .inFlight = 32 };
const sf_limit *const sf_oidc_limits[] = { &start_limit, &return_limit, &signup_limit, &calls_limit,
                                           NULL };

/* clang-format off */
const sf_auth_fault sf_oidc_no_provider = { 404, NULL, SF_MSG("There is nothing at this address.") };
const sf_auth_fault sf_oidc_no_identity = { 404, NULL, SF_MSG("There is no such linked account.") };
static const sf_auth_fault expired = { 400, "invalid_state", SF_MSG("This sign-in has expired. Please start again.") };
static const sf_auth_fault declined = { 403, "provider_declined", SF_MSG("You were not signed in at the provider.") };
static const sf_auth_fault failed = { 502, "provider_failed", SF_MSG("Signing in with this provider does not work right now. Please try again later.") };
static const sf_auth_fault not_linked = { 403, "identity_not_linked", SF_MSG("No account here is linked to that one. Sign in another way, and link it on your account page.") };
static const sf_auth_fault unverified = { 403, "email_unverified", SF_MSG("The provider has not verified your email, so no account can be created.") };
static const sf_auth_fault email_taken = { 409, "email_taken", SF_MSG("Your email has an account here already. Sign in to it, and link the provider on your account page.") };
static const sf_auth_fault taken = { 409, "identity_taken", SF_MSG("That account at the provider is linked to someone else, or you have linked another one there.") };
static const sf_auth_fault not_confirmed = { 403, "confirmation_needed", SF_MSG("The provider did not confirm a new sign-in with your linked account.") };
/* clang-format on */

sf_oidc_provider *sf_oidc_provider_in(sf_request *req)
{
    return sf_oidc_provider_named(sf_request_app(req), sf_request_field(req, "provider"));
}

sf_response *sf_oidc_take_place(sf_request *req)
{
    sf_request_body(req); /* which waits for all of it */
    const sf_oidc_provider *provider = sf_oidc_provider_in(req);
    return provider ? sf_request_enforce(req, &calls_limit, provider->name) : NULL;
}

static sf_auth_result provider_fault(sf_app *app, const sf_oidc_provider *provider,
                                     const sf_error *error)
{
    sf_app_log(app, SF_LOG_WARN, "the OpenID provider %s failed: %s", provider->name,
               error->message);
    return sf_auth_refuse(&failed);
}

static sf_oauth_client client_of(sf_arena *arena, const sf_oidc_provider *provider,
                                 const json_t *metadata)
{
    const json_t *methods = json_object_get(metadata, "token_endpoint_auth_methods_supported");
    return (sf_oauth_client){
        .authorizeUrl = sf_oidc_text(metadata, "authorization_endpoint"),
        .tokenUrl = sf_oidc_text(metadata, "token_endpoint"),
        .id = provider->client_id,
        .secretSetting = provider->secret_setting,
        .returnPath = sf_arena_printf(arena, "/oidc/%s/callback", provider->name),
        .secretInBody = !sf_oidc_includes(methods, "client_secret_basic") &&
                        sf_oidc_includes(methods, "client_secret_post"),
    };
}

/* Gives the session of an owner who may start this trip. A sign-in has none. */
static sf_auth_result admit(sf_request *req, sf_oidc_trip trip, sf_auth_owner *owner)
{
    *owner = (sf_auth_owner){ 0 };
    if (trip.intent == SF_OIDC_LINK) {
        SF_AUTH_TRY(sf_auth_owner_admit(req, SF_AUTH_PASSWORD, trip.password, owner));
        return sf_auth_owner_confirm(req, owner, "password");
    }
    SF_AUTH_TRY(sf_auth_admit(req, &start_limit, NULL, NULL));
    return trip.intent == SF_OIDC_CONFIRM ? sf_auth_session_require(req, &owner->session)
                                          : SF_AUTH_DONE;
}

/* What waits in the browser's cookie. `next` follows as it is, since JSON could double its size. */
static const char *write_note(const sf_task *task, sf_oidc_trip trip, const char *nonce,
                              const char *session)
{
    const char *json =
        sf_json_text(task->arena, SF_JSON("intent", (int)trip.intent, "nonce", nonce, "session",
                                          session, "startedAt", sf_app_now(task->app)));
    return sf_arena_printf(task->arena, "%s %s", json, trip.next ? trip.next : "");
}

static json_t *read_note(sf_arena *arena, const char *note, sf_oidc_trip *trip)
{
    const char *space = note ? strchr(note, ' ') : NULL;
    if (!space)
        return NULL;
    json_t *json = sf_json_parse(arena, note, (size_t)(space - note), NULL);
    trip->intent = (sf_oidc_intent)json_integer_value(json_object_get(json, "intent"));
    trip->next = space[1] ? space + 1 : NULL;
    return json;
}

sf_auth_result sf_oidc_start(sf_request *req, sf_oidc_provider *provider, sf_oidc_trip trip,
                             const char **url)
{
    if (!provider)
        return sf_auth_refuse(&sf_oidc_no_provider);
    sf_auth_owner owner;
    SF_AUTH_TRY(admit(req, trip, &owner));

    sf_task task = sf_request_task(req);
    sf_error error;
    const json_t *metadata = sf_oidc_metadata(&task, provider, &error);
    if (!metadata)
        return provider_fault(task.app, provider, &error);
    const char *nonce = sf_random_token(task.arena);
    if (!nonce)
        return sf_auth_refuse(&sf_auth_unavailable);

    const sf_oauth_client client = client_of(task.arena, provider, metadata);
    const char *note = write_note(&task, trip, nonce, owner.session.digest);
    *url = sf_arena_printf(task.arena, "%s&scope=openid%%20email&nonce=%s%s",
                           sf_oauth_start(req, &client, note), nonce,
                           trip.intent == SF_OIDC_CONFIRM ? "&prompt=login&max_age=0" : "");
    return SF_AUTH_DONE;
}

/* Someone who is back from a provider with a verified ID token. */
typedef struct arrival {
    const sf_oidc_provider *provider;
    const json_t *metadata;
    sf_oauth_grant grant;
    const json_t *note;
    const json_t *claims;
    const char *subject;
    int64_t user_id; /* of the account that has linked this identity, or 0 */
} arrival;

/* The claims that hold the email. A provider may leave them out of the ID token. */
static sf_auth_result read_profile(sf_request *req, const arrival *who, const json_t **profile)
{
    const char *url = sf_oidc_text(who->metadata, "userinfo_endpoint");
    *profile = who->claims;
    if (!url || (json_object_get(*profile, "email") && json_object_get(*profile, "email_verified")))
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

/* It runs in the caller's transaction, which a refusal undoes. */
static sf_auth_result add_identity(sf_request *req, const arrival *who, const sf_auth_user *user,
                                   const char *email)
{
    sf_task task = sf_request_task(req);
    const char *id = sf_arena_printf(task.arena, "%.16s",
                                     sf_auth_digest(task.arena, sf_random_token(task.arena)));
    if (!sf_rows_changed(sf_db_query(task.db, SQL_ADD_IDENTITY, who->provider->issuer, who->subject,
                                     id, user->id, email, sf_app_now(task.app))))
        return sf_auth_undo(task.db, &taken);
    sf_auth_record_change(&task, req, user, "identity-linked", who->provider->issuer);
    return SF_AUTH_DONE;
}

static sf_auth_result sign_up(sf_request *req, const arrival *who, sf_auth_entry *entry)
{
    if (!sf_auth_state_of(sf_request_app(req))->signup_open)
        return sf_auth_refuse(&not_linked);
    const json_t *profile;
    SF_AUTH_TRY(read_profile(req, who, &profile));
    sf_auth_user user = { .email = email_in(sf_request_arena(req), profile) };
    const json_t *verified = json_object_get(profile, "email_verified");
    /* Some providers send the word in quotes. */
    if (!user.email || !(json_is_true(verified) || sf_oidc_includes(verified, "true")))
        return sf_auth_refuse(&unverified);

    SF_AUTH_TRY(sf_auth_admit(req, &signup_limit, NULL, NULL));
    SF_AUTH_TRY(sf_auth_signup_create(req, &user, &email_taken));
    SF_AUTH_TRY(add_identity(req, who, &user, user.email));
    return sf_auth_enter(req, &user, &sf_oidc_method, entry);
}

static sf_auth_result sign_in(sf_request *req, const arrival *who, sf_auth_entry *entry)
{
    if (!who->user_id)
        return sign_up(req, who, entry);
    sf_task task = sf_request_task(req);
    sf_auth_user user = sf_auth_user_get(&task, who->user_id);
    return sf_auth_enter(req, &user, &sf_oidc_method, entry);
}

/* Only the session that started a trip may finish it. */
static sf_auth_result require_starter(sf_request *req, const arrival *who, sf_auth_session *session)
{
    bool same = !sf_auth_session_require(req, session).fault &&
                sf_secret_equal(session->digest, sf_oidc_text(who->note, "session"));
    return same ? SF_AUTH_DONE : sf_auth_undo(sf_request_db(req), &expired);
}

static sf_auth_result link_identity(sf_request *req, const arrival *who)
{
    sf_auth_session session;
    SF_AUTH_TRY(require_starter(req, who, &session));
    if (who->user_id == session.user.id)
        return SF_AUTH_DONE;
    const json_t *profile;
    SF_AUTH_TRY(read_profile(req, who, &profile));

    /* A reset may have ended the session while the provider was being asked. */
    sf_task task = sf_request_task(req);
    sf_db_begin(task.db);
    sf_auth_user_lock(task.db, session.user.id);
    SF_AUTH_TRY(require_starter(req, who, &session));
    SF_AUTH_TRY(add_identity(req, who, &session.user, email_in(task.arena, profile)));
    return sf_auth_commit(task.db);
}

/* A session at the provider that was open all along proves no more than ours does. */
static sf_auth_result confirm_owner(sf_request *req, const arrival *who, sf_auth_entry *entry)
{
    sf_auth_session session;
    SF_AUTH_TRY(require_starter(req, who, &session));
    double started = json_number_value(json_object_get(who->note, "startedAt")) / 1000;
    double proved = json_number_value(json_object_get(who->claims, "auth_time"));
    if (who->user_id != session.user.id || proved < started - SF_OIDC_SKEW_SECONDS)
        return sf_auth_refuse(&not_confirmed);
    return sf_auth_session_confirm(req, &session, sf_oidc_method.name, &entry->token);
}

static sf_auth_result arrive(sf_request *req, sf_oidc_provider *provider, sf_oidc_trip *trip,
                             arrival *who)
{
    sf_task task = sf_request_task(req);
    sf_error error;
    *who = (arrival){ .provider = provider, .metadata = sf_oidc_metadata(&task, provider, &error) };
    if (!who->metadata)
        return provider_fault(task.app, provider, &error);

    const sf_oauth_client client = client_of(task.arena, provider, who->metadata);
    sf_status status = sf_oauth_finish(req, &client, &who->grant, &error);
    who->note = read_note(task.arena, who->grant.note, trip);
    if (!who->note)
        return sf_auth_refuse(&expired);
    if (status == SF_CONFLICT) {
        sf_app_log(task.app, SF_LOG_INFO, "%s: %s", provider->name, error.message);
        return sf_auth_refuse(&declined);
    }
    if (status == SF_OK)
        who->claims = sf_oidc_verify(&task, provider, who->metadata,
                                     sf_oidc_text(who->grant.tokens, "id_token"),
                                     sf_oidc_text(who->note, "nonce"), &error);
    if (!who->claims)
        return provider_fault(task.app, provider, &error);

    who->subject = sf_oidc_text(who->claims, "sub");
    who->user_id = sf_rows_int(
        sf_db_query(task.db, SQL_FIND_IDENTITY, provider->issuer, who->subject), 0, "user_id");
    return SF_AUTH_DONE;
}

sf_auth_result sf_oidc_finish(sf_request *req, sf_oidc_provider *provider, sf_oidc_trip *trip,
                              sf_auth_entry *entry)
{
    *trip = (sf_oidc_trip){ 0 };
    *entry = (sf_auth_entry){ 0 };
    if (!provider)
        return sf_auth_refuse(&sf_oidc_no_provider);
    SF_AUTH_TRY(sf_auth_admit(req, &return_limit, NULL, NULL));
    arrival who;
    SF_AUTH_TRY(arrive(req, provider, trip, &who));
    if (trip->intent == SF_OIDC_LINK)
        return link_identity(req, &who);
    if (trip->intent == SF_OIDC_CONFIRM)
        return confirm_owner(req, &who, entry);
    SF_AUTH_TRY(sign_in(req, &who, entry));

    /* A session that has long been open at the provider must not pass for a recent sign-in. */
    sf_task task = sf_request_task(req);
    double proved = json_number_value(json_object_get(who.claims, "auth_time")) * 1000;
    if (entry->token && proved > 0 && proved < (double)sf_app_now(task.app))
        sf_auth_note_proved_earlier(&task, entry->token, (int64_t)proved);
    return SF_AUTH_DONE;
}

sf_auth_result sf_oidc_unlink(sf_request *req, const char *id, const char *password)
{
    sf_auth_owner owner;
    SF_AUTH_TRY(sf_auth_owner_admit(req, SF_AUTH_PASSWORD, password, &owner));
    SF_AUTH_TRY(sf_auth_owner_confirm(req, &owner, "password"));

    sf_task task = sf_request_task(req);
    const sf_auth_user *user = &owner.session.user;
    sf_db_begin(task.db);
    SF_AUTH_TRY(sf_auth_owner_hold(&task, user));
    const char *issuer =
        sf_rows_text(sf_db_query(task.db, SQL_REMOVE_IDENTITY, user->id, id), 0, "issuer");
    if (!issuer)
        return sf_auth_undo(task.db, &sf_oidc_no_identity);
    SF_AUTH_TRY(sf_auth_vet_removal(&task, user, &sf_oidc_method));
    sf_auth_record_change(&task, req, user, "identity-unlinked", issuer);
    return sf_auth_commit(task.db);
}

json_t *sf_oidc_identities(sf_request *req, const sf_auth_user *user)
{
    sf_task task = sf_request_task(req);
    sf_rows *rows = sf_db_query(task.db, SQL_LIST_IDENTITIES, user->id);
    json_t *identities = sf_json_keep(task.arena, json_array());
    for (size_t i = 0; i < sf_rows_count(rows); i++) {
        const char *issuer = sf_rows_text(rows, i, "issuer");
        const sf_oidc_provider *provider = sf_oidc_provider_of(task.app, issuer);
        /* clang-format off */
        sf_json_push(task.arena, identities,
                     SF_JSON("id", sf_rows_text(rows, i, "id"),
                             "provider", provider ? provider->name : NULL,
                             "label", provider ? provider->label : issuer,
                             "issuer", issuer,
                             "subject", sf_rows_text(rows, i, "subject"),
                             "email", sf_rows_text(rows, i, "email"),
                             "createdAt", sf_rows_int(rows, i, "created_at")));
        /* clang-format on */
    }
    return identities;
}

/* An identity at a provider that the settings do not name is no way in. */
static bool held_by(const sf_task *task, const sf_auth_user *user)
{
    sf_rows *rows = sf_db_query(task->db, SQL_LIST_IDENTITIES, user->id);
    for (size_t i = 0; i < sf_rows_count(rows); i++)
        if (sf_oidc_provider_of(task->app, sf_rows_text(rows, i, "issuer")))
            return true;
    return false;
}

json_t *sf_oidc_find(const json_t *list, const char *name, const char *text)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (sf_secret_equal(sf_oidc_text(json_array_get(list, i), name), text))
            return json_array_get(list, i);
    return NULL;
}

static json_t *page_data(sf_request *req, const sf_auth_user *user)
{
    sf_arena *arena = sf_request_arena(req);
    json_t *identities = user ? sf_oidc_identities(req, user) : NULL;
    json_t *others = sf_json_keep(arena, json_array());
    for (const sf_oidc_provider *each = sf_oidc_providers(sf_request_app(req)); each;
         each = each->next)
        if (!sf_oidc_find(identities, "issuer", each->issuer))
            sf_json_push(arena, others, SF_JSON("provider", each->name, "label", each->label));
    if (!json_array_size(identities) && !json_array_size(others))
        return NULL;
    return sf_json_make(arena, SF_JSON("linked", identities, "unlinked", others));
}

const sf_auth_method sf_oidc_method = {
    .name = "oidc",
    .held_by = held_by,
    .way_in = true,
    .page_data = page_data,
};

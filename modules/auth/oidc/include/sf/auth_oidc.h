/*
 * Signing in with OpenID Connect, at the providers that the SF_OIDC_ variables name. It needs a
 * build with SF_WITH_OIDC.
 *
 * At the provider, register SF_BASE_URL followed by /oidc/NAME/callback, with the name in lower
 * case. A provider on your own network needs SF_HTTP_ALLOW, and only one on `localhost` may use
 * http. A missing or misspelt variable stops start-up, and a provider that is down does not.
 *
 * - Google's issuer is `https://accounts.google.com`. Its users confirm by a mailed link, as Dex's
 *   do.
 * - Microsoft Entra's is `https://login.microsoftonline.com/TENANT_ID/v2.0`. Add the optional
 *   claims `email`, `xms_edov` and `auth_time` to the ID token; without the first two, nobody can
 *   sign up. An address for many tenants, such as `common`, does not work.
 * - Keycloak's is `https://HOST/realms/REALM`. Only a user whose email is marked as verified can
 *   sign up.
 *
 * The tests play these four with a stand-in that follows their documents, and do not call them.
 *
 * An identity is an issuer and a subject, and an account has at most one at each issuer. An unknown
 * one makes an account without a password, if SF_SIGNUP is open and the provider sends
 * `email_verified` or `xms_edov`. So name only providers whom you trust with that. Linking and
 * unlinking are sensitive changes, and a reset leaves identities linked. Sessions here and at the
 * provider end independently.
 *
 * To confirm, an owner without a password signs in at the provider again. That works where it
 * honours `max_age=0` and sends `auth_time`. The owner can also ask for a link by mail, which
 * confirms the session of that account that opens it, and never stands for a second factor. An
 * ordinary sign-in counts as recent from its `auth_time`, or from its own time if there is none.
 *
 *     GET  /api/oidc                      Gives `providers`, each with `name` and `label`
 *     POST /api/oidc/:provider/login      Gives the `url` to send the browser to, and a cookie
 *     POST /api/oidc/:provider/link       The same; it takes `password`
 *     POST /api/oidc/:provider/confirm    The same
 *     POST /api/oidc/:provider/callback   Takes that cookie, and the provider's query as fields
 *     POST /api/confirm/mail              Mails a link that confirms
 *     POST /api/confirm/link              Takes its `token`, and gives the session a new one
 *     GET  /api/identities                Gives `identities`
 *     POST /api/identities/:id/unlink     Takes `password`
 *
 * Each of `identities` has `id`, `provider`, `label`, `issuer`, `subject`, `email` and `createdAt`.
 * After a sign-in the callback answers as POST /api/login does, and after confirming with a new
 * `token`.
 *
 * The pages are /oidc/:provider/login, /link, /confirm and /callback,
 * /account/identities/:id/unlink, and /account/confirm/mail and /link. An app with its own front
 * end replaces the callback page, and posts its query to the route. These refusals add to those of
 * sf/auth.h:
 *
 *     400 invalid_state         This browser did not start the trip, or took ten minutes.
 *     403 provider_declined     The user said no at the provider.
 *     403 identity_not_linked   No account has it, and sign-up is closed.
 *     403 email_unverified      The provider has not verified the newcomer's email.
 *     409 identity_taken        Another account has it, or this one has another at that issuer.
 *     409 link_not_offered      The account has a password, or lacks an email or an identity.
 *     502 provider_failed       The provider is down or reports a fault. The log has the cause.
 *
 * The code flow uses PKCE, a state and a nonce. The ID token must be signed with RS, PS or ES and
 * 256, 384 or 512, by a published key on the right curve or of at least 2,048 bits. Its `iss`,
 * `aud`, `azp`, `exp`, `iat`, `nbf` and `nonce` are checked, with a minute's allowance for clocks.
 * No token is kept. Each process keeps a provider's metadata and keys for an hour. When no key fits
 * a token it fetches them again, once a minute at most.
 *
 * `sf.oidc-start`, `sf.oidc-return`, `sf.oidc-signup` and `sf.confirm-link` count by address, and
 * `sf.confirm-mail` by account. `sf.oidc-calls` lets 32 requests wait for each provider.
 */
#ifndef SF_AUTH_OIDC_H
#define SF_AUTH_OIDC_H

#include <sf/auth.h>

SF_BEGIN_DECLS

/* The JSON routes and the pages. It loads sf_auth_pages_module and sf_fetch_module. */
extern const sf_module sf_auth_oidc_module;

/*
 * ### A provider with plain OAuth
 *
 * These two routes need sf_auth_pages_module, sf_fetch_module and the table below, and not the
 * module above. Register SF_BASE_URL followed by /oauth/return with the provider, put the client's
 * secret in OAUTH_SECRET, and link to /oauth from your sign-in page. Take the paths and the names
 * of the fields from the provider's documentation.
 *
 *     CREATE TABLE identities (subject TEXT PRIMARY KEY,
 *         user_id BIGINT NOT NULL REFERENCES auth_users (id) ON DELETE CASCADE) STRICT;
 *
 * ```c
 * #include <sf/auth_flow.h>
 * #include <sf/oauth.h>
 *
 * #define PROVIDER "https://id.example.com"
 * static const sf_oauth_client provider = {
 *     .authorizeUrl = PROVIDER "/authorize?scope=email", .tokenUrl = PROVIDER "/token",
 *     .id = "my-app", .secretSetting = "OAUTH_SECRET", .returnPath = "/oauth/return",
 * };
 *
 * static sf_response *go_to_provider(sf_request *req)
 * {
 *     return sf_reply_redirect(req, sf_oauth_start(req, &provider, NULL));
 * }
 *
 * static sf_response *come_back(sf_request *req)
 * {
 *     sf_task task = sf_request_task(req);
 *     sf_error error = { .message = "the profile has no id" };
 *     sf_oauth_grant grant;
 *     sf_status status = sf_oauth_finish(req, &provider, &grant, &error);
 *     json_t *me = status == SF_OK ? sf_oauth_get(req, &grant, PROVIDER "/user", &error) : NULL;
 *     json_t *who = json_object_get(me, "id"); // a text, or a number as at GitHub
 *     const char *subject =
 *         json_is_integer(who) ? sf_json_text(task.arena, SF_DATA(who)) : json_string_value(who);
 *     if (!subject) {
 *         sf_app_log(task.app, SF_LOG_WARN, "a sign-in with OAuth failed: %s", error.message);
 *         int code = status == SF_NOT_FOUND || status == SF_CONFLICT ? 400 : 502;
 *         return sf_reply_error(req, code, NULL, "Please start signing in again.");
 *     }
 *
 *     sf_db_begin(task.db); // signing in commits it
 *     sf_rows *row = sf_db_query(task.db, "SELECT * FROM identities WHERE subject = $1", subject);
 *     int64_t id = sf_rows_int(row, 0, "user_id");
 *     if (!id && !sf_auth_signup_is_open(task.app))
 *         return sf_reply_error(req, 403, NULL, "This site is not taking new accounts.");
 *     bool verified = json_is_true(json_object_get(me, "email_verified"));
 *     const char *email = verified ? json_string_value(json_object_get(me, "email")) : NULL;
 *     if (!id && sf_auth_add_passwordless_user(&task, email, NULL, &id, NULL) != SF_OK)
 *         return sf_reply_error(req, 409, NULL, "No account can be made for your email.");
 *     sf_db_query(task.db, "INSERT INTO identities VALUES ($1, $2) ON CONFLICT DO NOTHING",
 *                 subject, id);
 *     return sf_auth_sign_in_page(req, id, "oauth", "/account");
 * }
 *
 * const sf_route oauth_route = { SF_GET("/oauth", go_to_provider), .page = true };
 * const sf_route oauth_return_route = {
 *     SF_GET("/oauth/return", come_back),
 *     .page = true,
 *     .rateLimit = { .limit = 10, .window = "1m" },
 *     .fields = SF_FIELDS(SF_OAUTH_FIELDS(SF_QUERY)),
 * };
 * ```
 *
 * The recipe never joins an existing account by its email, because whoever could claim that address
 * at the provider would then own the account. For /account/confirm to offer such an account a new
 * sign-in, declare an sf_auth_method with `wayIn` and `heldBy`.
 */

SF_END_DECLS

#endif

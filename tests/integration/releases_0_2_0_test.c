/*
 * What release 0.2.0 stored must open, whole, in every later one. Beside its files, held.json has
 * what its users held for each database: their tokens, cookies, codes and keys.
 */
#include "sample.h"
#include "support/account.h"
#include "support/clock.h"
#include "support/postgresql.h"

#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <sf/testing_fetch.h>
#include <sqlite3.h>

#define RELEASE SOURCE_DIR "/tests/data/releases/0.2.0"

/* What its files were made with, and when. */
#define MADE_MS INT64_C(1798286400000)
#define HOST "example.com"
#define ISSUER "https://id.example.com"
#define WEBHOOK "https://hooks.example.com/notes"
#define ADAS_ADDRESS "198.51.100.1"
#define BOBS_ADDRESS "198.51.100.2"
#define BLOCKED_ADDRESS "203.0.113.7"

static fake_clock time_then;
static const char *const *settings;
static const char *database; /* "sqlite" or "postgresql" */

/* `url` is PostgreSQL's, or NULL. No call of the app's reaches the network. */
static void start_at(int64_t now, const char *folder, const char *url)
{
    settings = scratch_join(
        SF_NAMES("SF_SECRET=the secret of release 0.2.0", ("SF_BASE_URL=https://" HOST),
                 "SF_SIGNUP=open", "RATE_LIMIT_STRATEGY=sqlite",
                 scratch_printf("SF_DATA_DIR=%s", folder),
                 url ? scratch_printf("SF_DATABASE_URL=%s", url) : NULL),
        BUILT_OIDC ? SF_NAMES(("SF_OIDC_ID_ISSUER=" ISSUER), "SF_OIDC_ID_CLIENT_ID=app",
                              "SF_OIDC_ID_CLIENT_SECRET=hush")
                   : NULL);
    fake_clock_start(&time_then);
    time_then.wall = now;
    sf_app_options options = sample_options;
    options.clock = &time_then.clock;
    app = sf_test_new(&options, settings);
    if (BUILT_FETCH)
        sf_test_answer(app, WEBHOOK, &(sf_fetch_response){ .status = 0 });
}

/* Opens a copy a minute later, on the database that is the test's state. `sql` changes it first. */
static void open_changed(void **state, const char *sql)
{
    database = *state;
    const char *folder = scratch_folder(), *url = NULL;
    if (strcmp(database, "postgresql") == 0) {
        if (!SF_BUILT_POSTGRESQL)
            skip();
        url = postgresql_url();
        postgresql_ask(url, scratch_read(RELEASE "/postgresql.sql"));
    }
    assert_exit(process_run(SF_NAMES(require_program("cp"), "-R", (RELEASE "/app.db"),
                                     (RELEASE "/rate-limits.db"), (RELEASE "/files"), folder),
                            NULL, NULL),
                0);
    sqlite3 *file = NULL;
    if (sql && url)
        postgresql_ask(url, sql);
    else if (sql && sqlite3_open(scratch_printf("%s/app.db", folder), &file) == SQLITE_OK)
        assert_int_equal(sqlite3_exec(file, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(file);
    start_at(MADE_MS + 60000, folder, url);
}

static void open_release(void **state)
{
    open_changed(state, NULL);
}

static const char *held(const char *name)
{
    const char *text = scratch_read(RELEASE "/held.json");
    json_t *all = sf_json_parse(scratch_arena(), text, strlen(text), NULL);
    const char *value = json_string_value(json_object_get(json_object_get(all, database), name));
    assert_non_null(value);
    return value;
}

/* A GET, or with a body a POST, from a new address. */
static const sf_test_response *send_with(const char *header, const char *path, const char *body)
{
    const sf_test_request request = {
        .method = body ? "POST" : "GET", .path = path, .headers = SF_NAMES(header), .body = body
    };
    return sf_test_send(stranger(), &request);
}

static const char *bearer(const char *name)
{
    return scratch_printf("Authorization: Bearer %s", held(name));
}

static const sf_test_response *log_in_as(sf_test_client *client, const char *name,
                                         const char *password)
{
    return sf_test_post(client, "/api/login", "email=%s@example.com&password=%s", name, password);
}

/* Takes all the mail, and returns the last that has `part` in it, or NULL. */
static const char *mail_with(const char *part)
{
    const char *found = NULL;
    for (const char *mail; (mail = sf_test_take_mail(app));)
        found = strstr(mail, part) ? mail : found;
    return found;
}

static const char *base64url(const void *data, size_t size)
{
    char *text = sf_arena_alloc(scratch_arena(), 2 * size + 5);
    EVP_EncodeBlock((unsigned char *)text, data, (int)size);
    text[strcspn(text, "=")] = '\0';
    for (char *c = text; (c = strpbrk(c, "+/"));)
        *c = *c == '+' ? '-' : '_';
    return text;
}

static const char *encoded(const char *text)
{
    return base64url(text, strlen(text));
}

/* An ES256 signature in DER, by a private key that is DER in hex. */
static sf_bytes sign(const char *key_in_hex, const void *data, size_t size)
{
    long key_size = 0;
    unsigned char *der = OPENSSL_hexstr2buf(key_in_hex, &key_size);
    EVP_PKEY *key = d2i_AutoPrivateKey(NULL, &(const unsigned char *){ der }, key_size);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    size_t length = 80;
    unsigned char *signature = sf_arena_alloc(scratch_arena(), length);
    assert_true(EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key));
    assert_true(EVP_DigestSign(context, signature, &length, data, size));
    EVP_MD_CTX_free(context);
    EVP_PKEY_free(key);
    OPENSSL_free(der);
    return (sf_bytes){ signature, length };
}

static const char *query_value(const char *url, const char *start)
{
    assert_has(url, start);
    const char *value = strstr(url, start) + strlen(start);
    return scratch_printf("%.*s", (int)strcspn(value, "&"), value);
}

static const char *id_token(const char *key, const char *nonce, const char *email)
{
    int64_t now = time_then.wall / 1000;
    const char *claims = sf_json_text(
        scratch_arena(), SF_JSON("iss", ISSUER, "aud", "app", "sub", "7", "iat", now, "exp",
                                 now + 60, "nonce", nonce, "email", email, "email_verified", true));
    const char *start = scratch_printf("%s.%s", encoded("{\"alg\":\"ES256\"}"), encoded(claims));
    sf_bytes der = sign(key, start, strlen(start));
    ECDSA_SIG *pair = d2i_ECDSA_SIG(NULL, &(const unsigned char *){ der.data }, (long)der.size);
    unsigned char raw[64];
    BN_bn2binpad(ECDSA_SIG_get0_r(pair), raw, 32);
    BN_bn2binpad(ECDSA_SIG_get0_s(pair), raw + 32, 32);
    ECDSA_SIG_free(pair);
    return scratch_printf("%s.%s", start, base64url(raw, sizeof raw));
}

static void provide(const char *path, sf_data json)
{
    const sf_fetch_response answer = { .status = 200, .body = sf_json_text(scratch_arena(), json) };
    sf_test_answer(app, scratch_printf(ISSUER "%s", path), &answer);
}

/* The provider signs with `key`, publishes `jwk`, and says that its subject 7 has `email`. */
static sf_test_client *sign_in_at_provider(const char *key, const char *jwk, const char *email)
{
    provide("/.well-known/",
            SF_JSON("issuer", ISSUER, "authorization_endpoint", ISSUER "/auth", "token_endpoint",
                    ISSUER "/token", "jwks_uri", ISSUER "/keys"));
    const sf_fetch_response keys = { .status = 200,
                                     .body = scratch_printf("{\"keys\":[%s]}", jwk) };
    sf_test_answer(app, ISSUER "/keys", &keys);

    sf_test_client *client = stranger();
    const char *url = sf_test_json(sf_test_post(client, "/api/oidc/id/login", "{}"), "url");
    provide("/token", SF_JSON("access_token", "token", "id_token",
                              id_token(key, query_value(url, "&nonce="), email)));
    sf_assert_status(sf_test_post(client, "/api/oidc/id/callback", "code=code&state=%s",
                                  query_value(url, "&state=")),
                     200);
    return client;
}

static void sessions_keys_notes_files_and_drafts_are_there(void **state)
{
    open_release(state);
    for (const char *const *token = SF_NAMES("adaSession", "adaKey"); *token; token++) {
        assert_string_equal(send_with(bearer(*token), "/api/notes/1", NULL)->body,
                            "{\"id\":1,\"title\":\"Łódź\",\"body\":\"Kept\"}");
        sf_assert_json(send_with(bearer(*token), "/api/me", NULL), "features", "[\"admin\"]");
    }
    const char *ada = bearer("adaSession");
    assert_string_equal(send_with(ada, "/api/files/plan.txt", NULL)->body, "A plan\n");
    sf_assert_json(send_with(ada, "/api/sessions", NULL), "sessions.0.address", ADAS_ADDRESS);
    sf_assert_json(send_with(ada, "/api/notes", "title=Next"), "id", "2");
    sf_assert_contains(
        send_with(scratch_printf("Cookie: %s", held("adaCookies")), "/notes/new", NULL),
        "Half a thought");
}

/* Strangers have spent Ada's budget, so she gets in only as a known client. */
static void a_device_an_address_and_codes_let_their_owner_in(void **state)
{
    open_release(state);
    sf_assert_status(log_in(stranger(), PASSWORD), 429);
    const sf_test_response *logins[] = {
        send_with(scratch_printf("Cookie: %s", held("adaDevice")), "/api/login", RIGHT_LOGIN),
        log_in(sf_test_connect(app, ADAS_ADDRESS), PASSWORD),
    };
    const char *codes[] = { held("adaCode"), held("adaRecoveryCode") };
    for (size_t i = 0; i < COUNT(logins); i++) {
        sf_assert_json(logins[i], "twoFactor", "true");
        sf_assert_status(sf_test_post(stranger(), "/api/2fa/verify", "challenge=%s&code=%s",
                                      sf_test_json(logins[i], "challenge"), codes[i]),
                         200);
    }
    sf_assert_json(send_with(bearer("adaSession"), "/api/2fa", NULL), "recoveryCodesLeft", "9");
}

static void links_mail_and_notices_that_waited_arrive(void **state)
{
    open_release(state);
    assert_non_null(mail_with("key of your account was revoked"));

    const char *bob = bearer("bobSession");
    sf_assert_status(
        send_with(bob, "/api/email/confirm", scratch_printf("token=%s", held("bobEmailToken"))),
        200);
    sf_assert_json(send_with(bob, "/api/me", NULL), "email", "robert@example.com");

    assert_null(mail_with("key was made"));
    fake_clock_advance(&time_then, INT64_C(60) * 60000);
    assert_non_null(mail_with("key was made"));
}

static void an_app_that_mailed_no_notices_starts_to(void **state)
{
    open_changed(state, "DROP TABLE auth_notice_devices; DROP TABLE auth_held_notices;"
                        "DELETE FROM sf_migrations WHERE module = 'sf-auth-notices'");
    assert_null(stored("SELECT mark AS it FROM auth_notice_devices"));
    assert_int_equal(status_with(held("bobSession")), 200);
    assert_int_equal(sf_auth_set_password(sf_test_task(app), 2, NEW_PASSWORD, NULL), SF_OK);
    assert_non_null(mail_with("Your password was changed"));
}

static void accounts_keep_their_state_and_their_history(void **state)
{
    open_release(state);
    const char *link = token_in(mail_with("To: dan@example.com"));
    sf_assert_status(log_in_as(stranger(), "dan", NEW_PASSWORD), 401);
    sf_assert_status(confirm_reset(stranger(), link, NEW_PASSWORD), 200);
    sf_assert_status(log_in_as(stranger(), "dan", NEW_PASSWORD), 200);

    sf_assert_status(log_in_as(sf_test_connect(app, BOBS_ADDRESS), "fay", PASSWORD), 200);
    assert_null(mail_with("To: fay@example.com"));
    sf_assert_status(log_in_as(stranger(), "fay", PASSWORD), 200);
    assert_non_null(mail_with("To: fay@example.com"));

    test_process *users = app_command(SF_NAMES("user", "list"), settings, NULL);
    assert_has(process_output(users), "gus@example.com\tdisabled");
    test_process *audit = app_command(SF_NAMES("user", "audit", ADA), settings, NULL);
    assert_has(process_output(audit), "2fa-on");
    assert_has(process_output(audit), "key-created");
}

static void events_of_accounts_that_were_deleted_name_nobody(void **state)
{
    open_changed(state,
                 "INSERT INTO auth_events (at, event, email, address, detail, user_id) VALUES "
                 "(1798286400000, 'key-created', 'gone@example.com', '192.0.2.9', 'Mine', 99), "
                 "(1798286400000, 'login', 'ada@example.com', '192.0.2.9', 'password', NULL), "
                 "(1798286400000, 'user-deleted', 'ada@example.com', NULL, NULL, NULL)");
    assert_string_equal(stored("SELECT count(*) AS it FROM auth_events "
                               "WHERE coalesce(email, address, detail) IS NULL"),
                        "3");
    assert_string_equal(stored("SELECT min(email) AS it FROM auth_events WHERE user_id = 1"), ADA);
}

static void blocks_hold_for_their_hour_and_refusals_are_remembered(void **state)
{
    open_release(state);
    sf_assert_contains(send_with(bearer("adaSession"), "/api/admin/limits/top", NULL),
                       BLOCKED_ADDRESS);
    sf_test_client *blocked = sf_test_connect(app, BLOCKED_ADDRESS);
    for (int minutes = 0; minutes <= 60; minutes += 30) {
        for (const char *const *path = SF_NAMES("/api/ping", "/api/reports"); *path; path++)
            sf_assert_status(sf_test_get(blocked, *path), minutes < 60 ? 429 : 200);
        fake_clock_advance(&time_then, INT64_C(30) * 60000);
    }
}

static void a_job_that_failed_is_tried_again(void **state)
{
    if (!BUILT_FETCH)
        skip();
    open_release(state);
    sf_test_answer(app, WEBHOOK, &(sf_fetch_response){ .status = 204 });
    const sf_fetch_request *call = sf_test_take_call(app);
    assert_non_null(call);
    assert_has(call->body, "Łódź");
    const char *key = held("webhookSecret");
    assert_string_equal(sf_fetch_header(call->headers, "X-Signature"),
                        sf_hmac_sha256(scratch_arena(), key, strlen(key), call->body, call->size));
}

/* Signs in with Bob's passkey, whose counter says `count`. */
static const sf_test_response *use_passkey(unsigned char count)
{
    sf_test_client *bob = stranger();
    const sf_test_response *options = sf_test_post(bob, "/api/passkeys/login/options", "{}");
    const char *client = sf_json_text(
        scratch_arena(), SF_JSON("type", "webauthn.get", "origin", "https://" HOST, "challenge",
                                 sf_test_json(options, "publicKey.challenge")));
    enum { FLAGS = 32, COUNTER = 36, CLIENT = 37, PRESENT_AND_VERIFIED = 5 };
    unsigned char data[CLIENT + SHA256_DIGEST_LENGTH] = {
        [FLAGS] = PRESENT_AND_VERIFIED, [COUNTER] = count
    };
    SHA256((const unsigned char *)HOST, strlen(HOST), data);
    SHA256((const unsigned char *)client, strlen(client), data + CLIENT);
    sf_bytes signature = sign(held("privateKey"), data, sizeof data);
    const sf_data response = SF_JSON(
        "clientDataJSON", encoded(client), "authenticatorData", base64url(data, CLIENT),
        "signature", base64url(signature.data, signature.size), "userHandle", held("bobHandle"));
    return sf_test_post(
        bob, "/api/passkeys/login", "{\"credential\":%s}",
        sf_json_text(scratch_arena(), SF_JSON("id", held("bobPasskey"), "response", response)));
}

static void a_passkey_signs_in_and_its_counter_is_kept(void **state)
{
    if (!BUILT_PASSKEYS)
        skip();
    open_release(state);
    sf_assert_json(use_passkey(5), "code", "passkey_copied");
    const char *token = sf_test_json(use_passkey(6), "token");
    sf_assert_json(send_with(scratch_printf("Authorization: Bearer %s", token), "/api/me", NULL),
                   "email", "bob@example.com");
}

static void an_identity_leads_to_its_account(void **state)
{
    if (!BUILT_OIDC)
        skip();
    open_release(state);
    sf_test_client *eve =
        sign_in_at_provider(held("privateKey"), held("publicKey"), "other@example.com");
    sf_assert_json(sf_test_get(eve, "/api/me"), "email", "eve@example.com");
}

static void an_imported_hash_still_takes_its_password(void **state)
{
    if (!BUILT_IMPORT)
        skip();
    open_release(state);
    const char *query = "SELECT user_id AS it FROM auth_credentials WHERE secret LIKE 'imported:%'";
    assert_non_null(stored(query));
    sf_assert_status(log_in_as(stranger(), "carol", "hunter3"), 401);
    sf_assert_status(log_in_as(stranger(), "carol", "hunter2"), 200);
    assert_null(stored(query));
}

/* clang-format off */
#define ON(test, kind) { #test " on " kind, test, NULL, account_stop, kind }
#define ON_BOTH(test) ON(test, "sqlite"), ON(test, "postgresql")
/* clang-format on */

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(sessions_keys_notes_files_and_drafts_are_there),
        ON_BOTH(a_device_an_address_and_codes_let_their_owner_in),
        ON_BOTH(links_mail_and_notices_that_waited_arrive),
        ON_BOTH(an_app_that_mailed_no_notices_starts_to),
        ON_BOTH(accounts_keep_their_state_and_their_history),
        ON_BOTH(events_of_accounts_that_were_deleted_name_nobody),
        ON_BOTH(blocks_hold_for_their_hour_and_refusals_are_remembered),
        ON_BOTH(a_job_that_failed_is_tried_again),
        ON_BOTH(a_passkey_signs_in_and_its_counter_is_kept),
        ON_BOTH(an_identity_leads_to_its_account),
        ON_BOTH(an_imported_hash_still_takes_its_password),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

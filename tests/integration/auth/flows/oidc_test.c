/* OpenID Connect against a stand-in that can lie, and against the package oidc-provider. */
/* test: on-postgresql:no-sanitizer needs-oidc */
#include "sample.h"
#include "support/oidc_tokens.h"

#include <time.h>

#define IDENTITIES "auth_credentials WHERE kind = 'oidc' AND removed_at IS NULL"
#define ISSUER "https://id.example.com"
#define PROVIDER                                                                                   \
    ("SF_OIDC_MY_ID_ISSUER=" ISSUER "/"), "SF_OIDC_MY_ID_CLIENT_ID=app",                           \
        "SF_OIDC_MY_ID_CLIENT_SECRET=hush"
#define METADATA(issuer, token_endpoint)                                                           \
    "{\"issuer\":\"" issuer "\",\"authorization_endpoint\":\"" ISSUER "/auth\","                   \
    "\"token_endpoint\":\"" token_endpoint "\",\"jwks_uri\":\"" ISSUER "/keys\","                  \
    "\"userinfo_endpoint\":\"" ISSUER "/me\"}"
#define ES256 "{\"alg\":\"ES256\"}"

static cjose_jwk_t *new_key(cjose_jwk_ec_curve curve)
{
    return scratch_defer(release_key, cjose_jwk_create_EC_random(curve, NULL));
}

static void answer(const char *path, const char *body)
{
    sf_test_answer(app, scratch_printf(ISSUER "%s", path),
                   &(sf_fetch_response){ .status = body ? 200 : 0, .body = body });
}

static void publish(cjose_jwk_t *key)
{
    bool symmetric = cjose_jwk_get_kty(key, NULL) == CJOSE_JWK_KTY_OCT;
    char *text = scratch_defer(cjose_get_dealloc(), cjose_jwk_to_json(key, symmetric, NULL));
    answer("/keys", scratch_printf("{\"keys\":[7,{\"kty\":\"EC\",\"crv\":\"P-256\"},%s]}", text));
}

static void start(const char *const *settings)
{
    account_start(scratch_join(settings, SF_NAMES(PROVIDER)));
    signer = new_key(CJOSE_JWK_EC_P_256);
    header = ES256;
    answer("/.well-known/openid-configuration", METADATA(ISSUER, ISSUER "/token"));
    answer("/me", "{\"sub\":\"7\"}");
    publish(signer);
}

static const char *base64url(const char *text)
{
    char *out;
    size_t size;
    assert_true(cjose_base64url_encode((const uint8_t *)text, strlen(text), &out, &size, NULL));
    return scratch_printf("%.*s", (int)size, (char *)scratch_defer(cjose_get_dealloc(), out));
}

/* Good claims for the trip to `url`, with `changes` laid over them. A null removes one. */
static const char *claims_for(const char *url, const char *changes)
{
    json_t *claims = parsed(scratch_printf(
        "{\"iss\":\"" ISSUER "\",\"aud\":\"app\",\"sub\":\"7\",\"iat\":%lld,\"exp\":%lld,"
        "\"nonce\":\"%s\",\"email\":\"Bob@example.com\",\"email_verified\":true}",
        seconds_from_now(0), seconds_from_now(300), parameter(url, "nonce")));
    const char *name;
    json_t *value, *all = parsed(changes);
    json_object_foreach (all, name, value)
        json_is_null(value) ? json_object_del(claims, name) : json_object_set(claims, name, value);
    return sf_json_text(scratch_arena(), SF_DATA(claims));
}

static void grant(const char *token)
{
    answer("/token",
           scratch_printf("{\"access_token\":\"the-access-token\",\"id_token\":\"%s\"}", token));
}

static const char *set_out(sf_test_client *client, const char *intent, const char *body)
{
    const sf_test_response *response =
        sf_test_post(client, scratch_printf("/api/oidc/my_id/%s", intent), "%s", body);
    sf_assert_status(response, 200);
    return sf_test_json(response, "url");
}

static const sf_test_response *call_back(sf_test_client *client, const char *url)
{
    return sf_test_post(client, "/api/oidc/my_id/callback", "code=the-code&state=%s",
                        parameter(url, "&state"));
}

static const sf_test_response *come_back(sf_test_client *client, const char *url,
                                         const char *changes)
{
    grant(sign(claims_for(url, changes)));
    return call_back(client, url);
}

static const sf_test_response *sign_in(sf_test_client *client, const char *changes)
{
    return come_back(client, set_out(client, "login", ""), changes);
}

static const sf_test_response *link_to(sf_test_client *client, const char *changes)
{
    return come_back(client, set_out(client, "link", "password=" PASSWORD), changes);
}

static int mails_with(const char *text)
{
    int count = 0;
    for (const char *mail; (mail = sf_test_take_mail(app));)
        count += strstr(mail, text) != NULL;
    return count;
}

static void a_faulty_setting_stops_start_up(void **state)
{
    const char *const faults[][2] = {
        { "SF_OIDC_MY_ID_CLIENT_SECRET=", "SF_OIDC_MY_ID_CLIENT_SECRET is not set" },
        { "SF_OIDC_MY_ID_CLIENT_ID= ", "SF_OIDC_MY_ID_CLIENT_ID is not set" },
        { "SF_OIDC_OTHER_CLIENT_ID=x", "SF_OIDC_OTHER_ISSUER is not set" },
        { "SF_OIDC_MY_ID_SECRET=x", "SF_OIDC_MY_ID_SECRET is no setting" },
        { "SF_OIDC_MY_ID_AUTH_METHOD=post", "must be client_secret_basic or client_secret_post" },
        { "SF_OIDC_ISSUER=x", "SF_OIDC_ISSUER is no setting" },
        { "SF_OIDC_MY_ID_ISSUER=http://localhost.example.com", "https address" },
        { "SF_OIDC_MY_ID_ISSUER=id.example.com", "https address" },
    };
    for (size_t i = 0; i < COUNT(faults); i++) {
        sf_error error;
        assert_int_equal(
            sf_test_try_start(&sample_options, SF_NAMES(faults[i][0], PROVIDER), &error),
            SF_INVALID);
        assert_has(error.message, faults[i][1]);
    }
}

static void a_provider_that_is_down_or_misdescribed_is_tried_again_later(void **state)
{
    start(NULL);
    const char *const faults[][2] = {
        { NULL, "provider my_id failed" },
        { "<html>", "not JSON" },
        { METADATA("https://other.example.com", ISSUER "/token"), "another issuer" },
        { METADATA(ISSUER, "http://id.example.com/token"), "token_endpoint" },
    };
    for (size_t i = 0; i < COUNT(faults); i++) {
        answer("/.well-known/", faults[i][0]);
        for (int again = 0; again < 2; again++) {
            const sf_test_response *response =
                sf_test_post(stranger(), "/api/oidc/my_id/login", "{}");
            assert_refused(response, 502, "provider_failed");
            assert_has(response->log, faults[i][1]);
        }
        assert_int_equal(calls_to("/.well-known/"), 1);
        sf_test_advance(app, "5s");
    }
    answer("/.well-known/",
           scratch_printf("{\"token_endpoint_auth_methods_supported\":[\"client_secret_post\"],%s",
                          &METADATA(ISSUER, ISSUER "/token")[1]));
    assert_refused(sign_in(stranger(), "{}"), 403, "identity_not_linked");
    assert_non_null(sf_test_take_call(app));
    assert_has(sf_test_take_call(app)->body, "&client_id=app&client_secret=hush");
    sf_assert_status(sf_test_post(stranger(), "/api/oidc/other/login", "{}"), 404);
}

/* ASVS 10.1.1, 10.5.2 */
static void a_new_account_needs_a_verified_email_that_is_free(void **state)
{
    start(SF_NAMES("SF_SIGNUP=open", "SF_LOG_LEVEL=debug"));
    assert_refused(sign_in(stranger(), "{\"email_verified\":false}"), 403, "email_unverified");
    assert_refused(sign_in(stranger(), "{\"email_verified\":null}"), 403, "email_unverified");
    assert_refused(sign_in(stranger(), "{\"email\":\"ADA@example.com\"}"), 409, "email_taken");
    assert_refused(sign_in(stranger(), "{\"email\":null,\"sub\":\"8\"}"), 502, "provider_failed");
    assert_null(stored("SELECT public_id AS it FROM " IDENTITIES));

    /* The subject decides, whatever the email has become. */
    const char *const visits[] = { "{}", "{\"email\":\"" ADA "\"}" };
    for (size_t i = 0; i < COUNT(visits); i++) {
        sf_test_client *bob = stranger();
        assert_non_null(sf_test_json(sign_in(bob, visits[i]), "token"));
        sf_assert_json(sf_test_get(bob, "/api/me"), "email", "bob@example.com");
    }
    const char *const secrets[] = { "the-code", "the-access-token", "hush", "eyJ" };
    const char *body = sign_in(stranger(), "{}")->body;
    for (size_t i = 0; i < COUNT(secrets); i++)
        assert_null(strstr(sf_test_log(app), secrets[i]));
    assert_null(strstr(body, "the-access-token"));
    assert_null(strchr(body, '.')); /* which any ID token has */
}

/* ASVS 6.8.2, 9.1.1, 9.1.2, 9.2.1, 9.2.2, 9.2.3, 10.5.1, 10.5.4 */
static void a_token_with_a_wrong_claim_or_signature_is_refused(void **state)
{
    start(SF_NAMES("SF_SIGNUP=open"));
    const char *const wrong[][2] = {
        { "{\"iss\":\"" ISSUER "/\"}", "wrong iss" },
        { "{\"iss\":\"id.example.com\"}", "wrong iss" },
        { "{\"iss\":\"accounts.google.com\"}", "wrong iss" },
        { "{\"aud\":\"other\"}", "wrong aud" },
        { "{\"aud\":[\"app\",\"other\"]}", "wrong azp" },
        { "{\"azp\":\"other\"}", "wrong azp" },
        { scratch_printf("{\"exp\":%lld}", seconds_from_now(-61)), "wrong exp" },
        { "{\"exp\":null}", "wrong exp" },
        { scratch_printf("{\"iat\":%lld}", seconds_from_now(62)), "wrong iat" },
        { "{\"iat\":null}", "wrong iat" },
        { scratch_printf("{\"nbf\":%lld}", seconds_from_now(62)), "wrong nbf" },
        { "{\"nonce\":\"other\"}", "wrong nonce" },
        { "{\"nonce\":null}", "wrong nonce" },
        { "{\"sub\":\"\"}", "wrong sub" },
    };
    for (size_t i = 0; i < COUNT(wrong); i++)
        assert_has(sign_in(stranger(), wrong[i][0])->log, wrong[i][1]);

    const char *const unsigned_forms[] = { "{\"alg\":\"none\"}", "{\"alg\":7}", "[]", ES256,
                                           "{\"alg\":\"RS256\"}" };
    for (size_t i = 0; i < 2 * COUNT(unsigned_forms); i++) {
        sf_test_client *client = stranger();
        const char *url = set_out(client, "login", "");
        grant(scratch_printf("%s.%s.%s", base64url(unsigned_forms[i / 2]),
                             base64url(claims_for(url, "{}")),
                             i % 2 ? scratch_repeat("A", 86) : ""));
        assert_refused(call_back(client, url), 502, "provider_failed");
    }

    /* cjose itself accepts each of these. */
    const struct {
        const char *header;
        cjose_jwk_t *key;
    } unfit[] = {
        { "{\"alg\":\"ES256\",\"crit\":[\"x\"]}", signer },
        { "{\"alg\":\"ES256\",\"kid\":\"another\"}", signer },
        { ES256, new_key(CJOSE_JWK_EC_P_384) },
        { "{\"alg\":\"HS256\"}",
          scratch_defer(release_key, cjose_jwk_create_oct_random(256, NULL)) },
        { "{\"alg\":\"RS256\"}",
          scratch_defer(release_key, cjose_jwk_create_RSA_random(1024, NULL, 0, NULL)) },
    };
    for (size_t i = 0; i < COUNT(unfit); i++) {
        header = unfit[i].header;
        publish(signer = unfit[i].key);
        sf_test_advance(app, "1m");
        assert_refused(sign_in(stranger(), "{}"), 502, "provider_failed");
    }
    assert_null(stored("SELECT public_id AS it FROM " IDENTITIES));

    header = "{\"alg\":\"ES384\"}";
    publish(signer = unfit[2].key);
    sf_test_advance(app, "1m");
    sf_assert_status(sign_in(stranger(), "{\"aud\":[\"other\",\"app\"],\"azp\":\"app\"}"), 200);
}

/* ASVS 9.1.3 */
static void new_keys_are_fetched_once_a_minute_and_old_ones_forgotten(void **state)
{
    start(SF_NAMES("SF_SIGNUP=open"));
    for (int rotation = 0; rotation < 2; rotation++) {
        publish(signer = new_key(CJOSE_JWK_EC_P_256));
        sf_assert_status(sign_in(stranger(), "{}"), 200);
        sf_assert_status(sign_in(stranger(), "{}"), 200);
        assert_int_equal(calls_to("/keys"), 1);
    }
    cjose_jwk_t *known = signer;
    signer = new_key(CJOSE_JWK_EC_P_256);
    sf_test_advance(app, "1m");
    for (int i = 0; i < 3; i++)
        assert_has(sign_in(stranger(), "{}")->log, "none of its keys");
    assert_int_equal(calls_to("/keys"), 1);

    publish(signer);
    signer = known;
    sf_assert_status(sign_in(stranger(), "{}"), 200);
    sf_test_advance(app, "1h");
    sf_assert_status(sign_in(stranger(), "{}"), 502);
}

/* ASVS 10.1.2, 10.2.1, 10.2.2 */
static void a_state_works_once_in_its_own_browser_and_at_its_own_provider(void **state)
{
    start(SF_NAMES("SF_SIGNUP=open", ("SF_OIDC_TWIN_ISSUER=" ISSUER), "SF_OIDC_TWIN_CLIENT_ID=app",
                   "SF_OIDC_TWIN_CLIENT_SECRET=x"));
    sf_test_client *client = stranger(), *other = stranger();
    const char *url = set_out(client, "login", "");
    assert_refused(come_back(other, url, "{}"), 400, "invalid_state");
    const char *others_url = set_out(other, "login", "");
    assert_refused(come_back(other, url, "{}"), 400, "invalid_state");
    sf_assert_status(sf_test_post(client, "/api/oidc/my_id/callback", "code=c"), 400);
    sf_assert_status(sf_test_post(client, "/api/oidc/twin/callback", "code=c&state=%s",
                                  parameter(url, "&state")),
                     400);
    assert_int_equal(calls_to("/token"), 0);
    sf_assert_status(come_back(client, url, "{}"), 200);
    assert_refused(come_back(client, url, "{}"), 400, "invalid_state");
    sf_test_advance(app, "10m");
    assert_refused(come_back(other, others_url, "{}"), 400, "invalid_state");

    for (int i = 0; i < 19; i++)
        sf_assert_status(call_back(other, url), 400);
    sf_assert_status(call_back(other, url), 429);
}

static void trips_and_sign_ups_are_limited_by_address(void **state)
{
    start(SF_NAMES("SF_SIGNUP=open"));
    sf_test_client *client = stranger();
    for (int i = 0; i < 60; i++)
        set_out(client, "login", "");
    sf_assert_status(sf_test_post(client, "/api/oidc/my_id/login", "{}"), 429);
    sf_assert_status(sf_test_get(client, "/oidc/my_id/login"), 429);

    client = stranger();
    const char *newcomer = NULL;
    for (int i = 0; i <= 20; i++) {
        sf_test_advance(app, "3s"); /* which keeps within the limit on returns */
        newcomer = scratch_printf("{\"sub\":\"%d\",\"email\":\"%d@example.com\"}", i, i);
        sf_assert_status(sign_in(client, newcomer), i < 20 ? 200 : 429);
    }
    assert_string_equal(stored("SELECT count(*) AS it FROM " IDENTITIES), "20");
    sf_assert_status(sign_in(client, "{\"sub\":\"0\"}"), 200);
    sf_assert_status(sign_in(stranger(), newcomer), 200);
}

static void only_so_many_requests_wait_for_one_provider(void **state)
{
    start(SF_NAMES(("SF_OIDC_TWIN_ISSUER=" ISSUER), "SF_OIDC_TWIN_CLIENT_ID=app",
                   "SF_OIDC_TWIN_CLIENT_SECRET=x"));
    sf_test_client *ada = owner();
    const sf_test_request slow = { .path = "/oidc/my_id/login", .hold = true };
    const sf_test_response *held = NULL;
    for (int i = 0; i < 32; i++) {
        held = sf_test_send(stranger(), &slow);
        sf_assert_status(held, 303);
    }
    for (const char *const *path = SF_NAMES("/api/oidc/MY_ID/login", "/api/oidc/my_id/callback",
                                            "/api/oidc/my_id/confirm", "/oidc/my_id/link");
         *path; path++)
        sf_assert_status(sf_test_post(ada, *path, "password=" PASSWORD), 429);
    sf_assert_status(sf_test_get(ada, "/oidc/my_id/callback"), 429);
    sf_assert_status(sf_test_get(ada, "/oidc/twin/login"), 303);
    sf_test_hang_up(held);
    set_out(ada, "login", "");
}

static void a_body_that_is_slow_to_come_takes_nobodys_place(void **state)
{
    test_server *server = server_start(
        NULL, SF_NAMES(scratch_printf("SF_OIDC_AWAY_ISSUER=http://127.0.0.1:%d", scratch_port()),
                       "SF_OIDC_AWAY_CLIENT_ID=app", "SF_OIDC_AWAY_CLIENT_SECRET=x",
                       "SF_HTTP_ALLOW=127.0.0.1", "RATE_LIMIT_SF_OIDC_CALLS_POINTS=1"));
    int slow = http_connect(server->port);
    assert_true(http_write(slow, "POST /api/oidc/away/callback HTTP/1.1\r\nHost: localhost\r\n"
                                 "Content-Type: application/json\r\nContent-Length: 2\r\n"
                                 "Expect: 100-continue\r\n\r\n"));
    sf_assert_status(http_read(slow), 100);
    const sf_test_response *other = http_post(server->port, "/api/oidc/away/login", NULL, "{}");
    close(slow);
    server_stop(server);
    assert_refused(other, 502, "provider_failed");
}

/* ASVS 6.3.4, 6.8.1 */
static void only_a_confirmed_owner_links_and_the_accounts_rules_apply(void **state)
{
    start(NULL);
    assert_refused(sign_in(stranger(), "{}"), 403, "identity_not_linked");
    assert_refused(sign_in(stranger(), "{\"email\":\"" ADA "\"}"), 403, "identity_not_linked");
    sf_assert_status(sf_test_post(stranger(), "/api/oidc/my_id/link", "{}"), 401);
    sf_test_client *ada = owner();
    sf_assert_status(sf_test_post(ada, "/api/oidc/my_id/link", "{}"), 422);
    sf_assert_status(sf_test_post(ada, "/api/oidc/my_id/link", "password=wrong"), 422);

    const char *url = set_out(ada, "link", "password=" PASSWORD);
    sf_assert_status(log_in(ada, PASSWORD), 200); /* another session than the one that started */
    assert_refused(come_back(ada, url, "{}"), 400, "invalid_state");

    sf_assert_status(link_to(ada, "{}"), 200);
    assert_int_equal(mails_with("was linked"), 1);
    assert_refused(link_to(ada, "{\"sub\":\"8\"}"), 409, "identity_taken");
    sf_test_client *client = stranger();
    sf_assert_status(sign_in(client, "{}"), 200);
    sf_assert_json(sf_test_get(client, "/api/me"), "email", ADA);
    sf_assert_json(sf_test_get(client, "/api/identities"), "identities.0.issuer", ISSUER);

    const sf_task *task = sf_test_task(app);
    assert_int_equal(sf_auth_add_user(task, "eve@example.com", PASSWORD, NULL, NULL, NULL), SF_OK);
    sf_test_client *eve = stranger();
    sf_test_post(eve, "/api/login", "email=eve@example.com&password=" PASSWORD);
    assert_refused(link_to(eve, "{}"), 409, "identity_taken");
    const char *path = scratch_printf("/api/identities/%s/unlink",
                                      stored("SELECT public_id AS it FROM " IDENTITIES));
    sf_assert_status(sf_test_post(eve, path, "password=" PASSWORD), 404);

    stored(
        "INSERT INTO auth_credentials (user_id, kind, secret, added_at) VALUES (1, 'totp', 'sealed', 0)");
    const sf_test_response *challenged = sign_in(stranger(), "{}");
    sf_assert_json(challenged, "twoFactor", "true");
    sf_assert_json(challenged, "token", NULL);
    stored("DELETE FROM auth_credentials WHERE kind = 'totp'");
    assert_int_equal(sf_auth_set_disabled(task, 1, true, NULL), SF_OK);
    assert_refused(sign_in(stranger(), "{}"), 403, "account_disabled");
    assert_int_equal(sf_auth_set_disabled(task, 1, false, NULL), SF_OK);

    sf_assert_status(sf_test_post(owner(), path, "password=wrong"), 422);
    sf_assert_status(sf_test_post(owner(), path, "password=" PASSWORD), 200);
    assert_int_equal(mails_with("was unlinked"), 1);
    assert_refused(sign_in(stranger(), "{}"), 403, "identity_not_linked");
}

static void an_account_without_a_password_confirms_there_and_keeps_its_last_way_in(void **state)
{
    start(SF_NAMES("SF_SIGNUP=open"));
    sf_test_client *bob = stranger();
    sf_assert_status(sign_in(bob, "{}"), 200);
    const char *path = scratch_printf("/api/identities/%s/unlink",
                                      stored("SELECT public_id AS it FROM " IDENTITIES));
    stored("INSERT INTO auth_credentials (user_id, kind, handle, public_id, detail, added_at) "
           "VALUES (2, 'oidc', 'https://gone.example.com 1', 'x', 'https://gone.example.com', 1)");
    assert_refused(sf_test_post(bob, path, "{}"), 409, "last_way_in");

    sf_test_advance(app, "10m");
    const char *const doubtful[] = {
        "{}",
        scratch_printf("{\"auth_time\":%lld}", seconds_from_now(-120)),
        scratch_printf("{\"auth_time\":%lld,\"sub\":\"8\"}", seconds_from_now(0)),
    };
    for (size_t i = 0; i < COUNT(doubtful); i++)
        assert_refused(come_back(bob, set_out(bob, "confirm", ""), doubtful[i]), 403,
                       "confirmation_needed");
    assert_refused(sf_test_post(bob, "/api/keys", "name=a"), 403, "confirmation_needed");
    const char *fresh = scratch_printf("{\"auth_time\":%lld}", seconds_from_now(0));
    const char *copy = session_of(bob);
    const sf_test_response *confirmed = come_back(bob, set_out(bob, "confirm", ""), fresh);
    sf_assert_json(confirmed, "token", session_of(bob));
    assert_int_equal(status_with(copy), 401);
    sf_assert_status(sf_test_post(bob, "/api/keys", "name=a"), 201);
}

/* A proxy takes the prefix off a request. */
static void the_pages_work_under_a_prefix(void **state)
{
    start(SF_NAMES("SF_BASE_URL=http://localhost/shop", "SF_OIDC_MY_ID_LABEL=R&D"));
    sf_test_client *client = stranger();
    const sf_test_response *page = sf_test_get(client, "/login?next=/notes");
    sf_assert_contains(page, "href=\"/shop/oidc/my_id/login?next=%2Fnotes\">Sign in with R&amp;D");
    const char *url =
        sf_test_header(sf_test_get(client, "/oidc/my_id/login?next=/notes"), "Location");
    assert_string_equal(parameter(url, "redirect_uri"),
                        "http%3A%2F%2Flocalhost%2Fshop%2Foidc%2Fmy_id%2Fcallback");
    page = sf_test_get(client, scratch_printf("/oidc/my_id/callback?error=access_denied&state=%s",
                                              parameter(url, "&state")));
    assert_redirect(page, "/shop/login?next=%2Fnotes");
    sf_assert_contains(sf_test_get(client, "/login"), "not signed in at the provider");

    sf_assert_status(sf_test_post(client, "/login", RIGHT_LOGIN), 303);
    sf_assert_contains(sf_test_get(client, "/account"), "/shop/oidc/my_id/link");
    sf_assert_status(sf_test_post(client, "/oidc/my_id/link", "password=wrong"), 422);
    page = sf_test_post(client, "/oidc/my_id/link", "password=" PASSWORD);
    sf_assert_status(page, 200);
    url = strstr(page->body, "url=" ISSUER);
    url = scratch_printf("%.*s", (int)strcspn(url, "\""), url);
    grant(sign(claims_for(url, "{}")));
    page = sf_test_get(client, scratch_printf("/oidc/my_id/callback?code=the-code&state=%s",
                                              parameter(url, "state")));
    assert_redirect(page, "/shop/account#oidc");
    assert_null(strstr(sf_test_log(app), "the-code"));
    sf_assert_contains(sf_test_get(client, "/account"), "bob@example.com");
    sf_assert_contains(sf_test_get(client, "/account/confirm"), "/shop/oidc/my_id/confirm");

    const char *path = scratch_printf("/account/identities/%s/unlink",
                                      stored("SELECT public_id AS it FROM " IDENTITIES));
    sf_assert_contains(sf_test_get(client, path), "Unlink R&amp;D");
    assert_redirect(sf_test_post(client, path, "password=" PASSWORD), "/shop/account#oidc");
    assert_null(stored("SELECT public_id AS it FROM " IDENTITIES));
    assert_redirect(sf_test_get(client, path), "/shop/account");
    assert_redirect(sf_test_post(client, path, "password=" PASSWORD), "/shop/account");
}

/* Follows the real provider's redirects as "bob", and then takes the last one back to the app. */
static const sf_test_response *visit(sf_test_client *client, int port, const char *path)
{
    const char *url = sf_test_header(sf_test_get(client, path), "Location");
    const char *origin = scratch_printf("http://127.0.0.1:%d", port);
    const char *cookies = "who=bob";
    assert_has(url, origin);
    while (url[0] == '/' || strstr(url, origin) == url) {
        const sf_test_response *hop = http_get(port, url[0] == '/' ? url : url + strlen(origin),
                                               SF_NAMES(scratch_printf("Cookie: %s", cookies)));
        for (const char *at = hop->head; (at = strstr(at, "Set-Cookie: "));) {
            at += strlen("Set-Cookie: ");
            cookies = scratch_printf("%.*s; %s", (int)strcspn(at, ";"), at, cookies);
        }
        assert_has(hop->head, "Location: ");
        url = sf_test_header(hop, "Location");
    }
    assert_has(url, "http://localhost/oidc/");
    return sf_test_get(client, url + strlen("http://localhost"));
}

static int64_t real_time(void *data)
{
    return (int64_t)time(NULL) * 1000;
}

/* ASVS 10.2.1 */
static void a_real_provider_signs_up_confirms_and_signs_in(void **state)
{
    if (access(SOURCE_DIR "/tests/node/node_modules/oidc-provider", F_OK) != 0)
        skip_for_lack_of("the packages of tests/node");
    int port = scratch_port();
    test_process *provider = process_start(
        SF_NAMES(require_program("node"), (SOURCE_DIR "/tests/node/oidc_provider.mjs"),
                 scratch_printf("%d", port), "http://localhost/oidc/real/callback"),
        NULL, NULL);
    static const sf_clock clock = { .wall = real_time, .monotonic = real_time };
    static sf_app_options options;
    options = sample_options;
    options.clock = &clock;
    app = sf_test_new(
        &options,
        SF_NAMES(scratch_printf("SF_OIDC_REAL_ISSUER=http://127.0.0.1:%d", port),
                 "SF_OIDC_REAL_CLIENT_ID=app", "SF_OIDC_REAL_CLIENT_SECRET=a secret: with & signs",
                 "SF_SIGNUP=open", "SF_HTTP_ALLOW=127.0.0.1", "SF_BASE_URL=http://localhost"));
    process_await(provider, "Ready");

    sf_test_client *bob = stranger();
    assert_redirect(visit(bob, port, "/oidc/real/login?next=/notes"), "/notes");
    sf_assert_json(sf_test_get(bob, "/api/me"), "email", "bob@example.com");
    assert_redirect(visit(bob, port, "/oidc/real/confirm?next=/notes"), "/notes");
    assert_non_null(stored("SELECT confirmed_at AS it FROM auth_sessions"));
    assert_redirect(visit(stranger(), port, "/oidc/real/login?next=//example.com"), "/");
    assert_int_equal(sf_auth_set_disabled(sf_test_task(app), 1, true, NULL), SF_OK);
    assert_redirect(visit(stranger(), port, "/oidc/real/login"), "/login");
    process_stop(provider, SIGTERM);
}

static void an_old_session_at_the_provider_is_no_recent_sign_in(void **state)
{
    start(SF_NAMES("SF_SIGNUP=open"));
    for (int minutes = 9; minutes <= 11; minutes += 2) {
        sf_test_client *bob = stranger();
        sf_assert_status(
            sign_in(bob, scratch_printf("{\"auth_time\":%lld}", seconds_from_now(-60 * minutes))),
            200);
        sf_assert_status(sf_test_post(bob, "/api/keys", "name=a"), minutes < 10 ? 201 : 403);
    }
}

static void unlinking_ends_the_sessions_that_came_through_the_provider(void **state)
{
    start(NULL);
    sf_test_client *ada = owner(), *other = owner(), *through = stranger();
    sf_assert_status(link_to(ada, "{}"), 200);
    sf_assert_status(sign_in(through, "{}"), 200);
    sf_assert_contains(sf_test_get(ada, "/account"), "UTC · Linked account");
    sf_assert_status(sf_test_post(ada,
                                  scratch_printf("/api/identities/%s/unlink",
                                                 stored("SELECT public_id AS it FROM " IDENTITIES)),
                                  "password=" PASSWORD),
                     200);
    assert_int_equal(status_with(session_of(through)), 401);
    assert_int_equal(status_with(session_of(other)), 200);
}

static void a_provider_is_not_offered_where_it_would_be_refused(void **state)
{
    start(SF_NAMES("SF_SIGNUP=open"));
    sf_test_client *bob = stranger();
    sf_assert_status(sign_in(bob, "{}"), 200);
    sf_assert_status(
        sf_test_get(bob, scratch_printf("/account/identities/%s/unlink",
                                        stored("SELECT public_id AS it FROM " IDENTITIES))),
        409);
    sf_assert_contains(sf_test_get(bob, "/account/confirm"), "/oidc/my_id/confirm");
    if (!strstr(sf_test_get(bob, "/account")->body, "id=\"passkeys\""))
        return; /* a build without libcbor */
    stored("INSERT INTO auth_credentials (user_id, kind, added_at) VALUES (2, 'passkey', 0)");
    const sf_test_response *page = sf_test_get(bob, "/account/confirm");
    sf_assert_contains(page, "stay signed in");
    assert_null(strstr(page->body, "/oidc/my_id/confirm"));
}

static void a_recovery_takes_the_owners_provider_and_drops_the_thiefs(void **state)
{
    start(SF_NAMES("SF_SIGNUP=open"));
    sf_test_client *stolen = owner(), *ada = stranger();
    const char *theirs = "{\"sub\":\"8\"}";
    sf_assert_status(link_to(stolen, "{}"), 200);
    sf_assert_status(
        sf_test_post(
            stolen,
            scratch_printf("/api/identities/%s/unlink",
                           sf_test_json(sf_test_get(stolen, "/api/identities"), "identities.0.id")),
            "password=" PASSWORD),
        200);
    sf_assert_status(link_to(stolen, theirs), 200);

    begin_recovery(ada, "identity-unlinked");
    sf_assert_contains(sf_test_get(ada, "/account/recover/prove"), "/oidc/my_id/login");
    assert_refused(sign_in(ada, theirs), 401, "wrong_proof");
    sf_assert_json(sign_in(ada, "{}"), "token", NULL);
    sf_assert_status(sf_test_post(ada, "/account/recover/finish", "password=" NEW_PASSWORD), 303);
    sf_assert_status(sf_test_get(stolen, "/api/me"), 401);
    sf_assert_status(sign_in(ada, "{}"), 200);
    sf_assert_json(sf_test_get(ada, "/api/me"), "email", ADA);
    sf_assert_status(sign_in(stolen, theirs), 200);
    sf_assert_json(sf_test_get(stolen, "/api/me"), "email", "bob@example.com");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_faulty_setting_stops_start_up),
        TEST(a_recovery_takes_the_owners_provider_and_drops_the_thiefs),
        TEST(a_provider_that_is_down_or_misdescribed_is_tried_again_later),
        TEST(a_new_account_needs_a_verified_email_that_is_free),
        TEST(a_token_with_a_wrong_claim_or_signature_is_refused),
        TEST(new_keys_are_fetched_once_a_minute_and_old_ones_forgotten),
        TEST(a_state_works_once_in_its_own_browser_and_at_its_own_provider),
        TEST(trips_and_sign_ups_are_limited_by_address),
        TEST(only_so_many_requests_wait_for_one_provider),
        TEST(a_body_that_is_slow_to_come_takes_nobodys_place),
        TEST(only_a_confirmed_owner_links_and_the_accounts_rules_apply),
        TEST(an_account_without_a_password_confirms_there_and_keeps_its_last_way_in),
        TEST(the_pages_work_under_a_prefix),
        TEST(a_real_provider_signs_up_confirms_and_signs_in),
        TEST(an_old_session_at_the_provider_is_no_recent_sign_in),
        TEST(unlinking_ends_the_sessions_that_came_through_the_provider),
        TEST(a_provider_is_not_offered_where_it_would_be_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

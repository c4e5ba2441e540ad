/* A stand-in that behaves as Google, Entra, Keycloak and Dex do. No call leaves the process. */
/* test: on-postgresql:no-sanitizer needs-oidc */
#include "support/oidc_tokens.h"

#define BOB "bob@example.com"
#define SECRET "hush/hush"
#define VERIFIED "\"email\":\"" BOB "\",\"email_verified\":true"

typedef struct dialect {
    const char *issuer;
    const char *iss; /* in its tokens, if that differs */
    const char *subject;
    const char *claims;   /* further members of an ID token */
    const char *userinfo; /* further members of that answer */
    bool sends_auth_time;
    const char *wrong_secret; /* its answer to one, with the status 401 */
    const char *logged;       /* what the log must then have */
} dialect;

static const dialect google = {
    .issuer = "https://accounts.google.com",
    .iss = "accounts.google.com",
    .subject = "110169484474386276334",
    .claims = VERIFIED ",\"azp\":\"app\",\"hd\":\"example.com\"",
    .userinfo = VERIFIED,
    .wrong_secret = "{\"error\":\"invalid_client\",\"error_description\":\"Unauthorized\"}",
    .logged = "invalid_client: Unauthorized",
};

/* With the optional claims that sf/auth_oidc.h asks for. */
static const dialect entra = {
    .issuer = "https://entra.example.com/5f2b7c1e-0d3a-4e6f-9a8b-1c2d3e4f5a6b/v2.0",
    .subject = "AAAAAAAAAAAAAAAAAAAAAL-kq_Fr3aSaFHy782bbtaQ",
    .claims = "\"email\":\"" BOB "\",\"xms_edov\":true,\"ver\":\"2.0\"",
    .userinfo = "\"email\":\"" BOB "\"",
    .sends_auth_time = true,
    .wrong_secret =
        "{\"error\":\"invalid_client\",\"error_description\":"
        "\"AADSTS7000215: Invalid client secret provided.\\r\\nTrace ID: 7\",\"error_codes\":[7000215]}",
    .logged = "AADSTS7000215: Invalid client secret provided.  Trace ID: 7",
};

static const dialect keycloak = {
    .issuer = "https://keycloak.example.com/realms/staff",
    .subject = "0b9f3c52-7e41-4d0a-8c6e-2f1a9d7b5e33",
    .claims = VERIFIED ",\"azp\":\"app\",\"typ\":\"ID\",\"acr\":\"1\"",
    .userinfo = VERIFIED,
    .sends_auth_time = true,
    .wrong_secret = "{\"error\":\"unauthorized_client\",\"error_description\":"
                    "\"Invalid client or Invalid client credentials\"}",
    .logged = "unauthorized_client: Invalid client or Invalid client credentials",
};

static const dialect dex = {
    .issuer = "https://dex.example.com/dex",
    .subject = "CgNib2ISBWxvY2Fs",
    .claims = VERIFIED,
    .userinfo = VERIFIED,
    .wrong_secret =
        "{\"error\":\"invalid_client\",\"error_description\":\"Invalid client credentials.\"}",
    .logged = "invalid_client: Invalid client credentials.",
};

static dialect acting;

static void answer(const char *path, int status, const char *body)
{
    sf_test_answer(app, scratch_printf("%s%s", acting.issuer, path),
                   &(sf_fetch_response){ .status = status, .body = body });
}

static void start(dialect as, const char *const *settings)
{
    acting = as;
    account_start(scratch_join(settings, SF_NAMES(scratch_printf("SF_OIDC_ID_ISSUER=%s", as.issuer),
                                                  "SF_SIGNUP=open", "SF_OIDC_ID_CLIENT_ID=app",
                                                  ("SF_OIDC_ID_CLIENT_SECRET=" SECRET))));
    /* clang-format off */
    answer("/.well-known/openid-configuration", 200, sf_json_text(scratch_arena(), SF_JSON(
        "issuer", as.issuer,
        "authorization_endpoint", scratch_printf("%s/auth", as.issuer),
        "token_endpoint", scratch_printf("%s/token", as.issuer),
        "jwks_uri", scratch_printf("%s/keys", as.issuer),
        "userinfo_endpoint", scratch_printf("%s/userinfo", as.issuer),
        "token_endpoint_auth_methods_supported", SF_NAMES("client_secret_post", "client_secret_basic"))));
    /* clang-format on */
    answer("/userinfo", 200, scratch_printf("{\"sub\":\"%s\",%s}", as.subject, as.userinfo));
    char *key = scratch_defer(cjose_get_dealloc(), cjose_jwk_to_json(signer, false, NULL));
    answer("/keys", 200, scratch_printf("{\"keys\":[{\"kid\":\"1\",\"use\":\"sig\",%s]}", key + 1));
}

static const char *location(const sf_test_response *response)
{
    sf_assert_status(response, 303);
    return sf_test_header(response, "Location");
}

static const char *set_out(sf_test_client *client)
{
    return location(sf_test_get(client, "/oidc/id/login?next=/notes"));
}

static const sf_test_response *call_back(sf_test_client *client, const char *url, const char *query)
{
    return sf_test_get(
        client, scratch_printf("/oidc/id/callback?%s&state=%s", query, parameter(url, "&state")));
}

/* The user's session at the provider is an hour old, unless the trip asks for a new one. */
static const sf_test_response *come_back(sf_test_client *client, const char *url)
{
    long long signed_in = seconds_from_now(strstr(url, "&max_age=0") ? 0 : -3600);
    const char *token = sign(scratch_printf(
        "{\"iss\":\"%s\",\"aud\":\"app\",\"sub\":\"%s\",\"iat\":%lld,\"exp\":%lld,\"nonce\":\"%s\",%s%s}",
        acting.iss ? acting.iss : acting.issuer, acting.subject, seconds_from_now(0),
        seconds_from_now(3600), parameter(url, "nonce"), acting.claims,
        acting.sends_auth_time ? scratch_printf(",\"auth_time\":%lld", signed_in) : ""));
    answer("/token", 200, scratch_printf("{\"access_token\":\"t\",\"id_token\":\"%s\"}", token));
    return call_back(client, url, "code=the-code");
}

/* Bob, signed in too long ago for a sensitive change. */
static sf_test_client *signed_in(void)
{
    sf_test_client *bob = stranger();
    assert_redirect(come_back(bob, set_out(bob)), "/notes");
    sf_test_advance(app, "10m");
    return bob;
}

static const char *mailed_token(sf_test_client *client)
{
    assert_redirect(sf_test_post(client, "/account/confirm/mail?next=/account/delete", "a=b"),
                    "/account/confirm?next=%2Faccount%2Fdelete");
    sf_assert_contains(sf_test_get(client, "/account/confirm"), "A link is on its way");
    const char *mail = next_link_mail(app);
    assert_has(mail, "To: " BOB);
    assert_has(mail, "/account/confirm/link?token=");
    return token_in(mail);
}

static void an_account_lives_from_sign_up_to_deletion(void **state)
{
    start(*(const dialect *)*state, NULL);
    signed_in();
    sf_test_client *bob = signed_in();
    sf_assert_json(sf_test_get(bob, "/api/me"), "email", BOB);
    sf_assert_json(sf_test_get(bob, "/api/identities"), "identities.0.issuer", acting.issuer);
    assert_refused(sf_test_post(bob, "/api/account/delete", "{}"), 403, "confirmation_needed");

    const sf_test_response *back =
        come_back(bob, location(sf_test_get(bob, "/oidc/id/confirm?next=/account/delete")));
    if (!acting.sends_auth_time) {
        sf_assert_contains(sf_test_get(bob, location(back)), "Confirm by email");
        const char *token = mailed_token(bob);
        const char *link = scratch_printf("/account/confirm/link?token=%s", token);
        sf_assert_contains(sf_test_get(bob, link), token);
        assert_refused(sf_test_post(bob, "/api/account/delete", "{}"), 403, "confirmation_needed");
        back = sf_test_post(bob, link, "token=%s", token);
    }
    assert_redirect(back, "/account/delete");
    sf_assert_status(sf_test_post(bob, "/api/account/delete", "{}"), 200);
    sf_assert_status(sf_test_get(bob, "/api/me"), 401);
    assert_null(stored("SELECT id AS it FROM auth_users WHERE email = '" BOB "'"));
}

static void a_wrong_secret_is_our_fault_and_is_logged_in_the_providers_words(void **state)
{
    start(*(const dialect *)*state, NULL);
    sf_test_client *bob = stranger();
    answer("/token", 401, acting.wrong_secret);
    const sf_test_response *page = call_back(bob, set_out(bob), "code=the-code");
    sf_assert_status(page, 502);
    sf_assert_contains(page, "does not work right now");
    assert_has(page->log, acting.logged);
}

static void only_a_visitors_own_refusal_is_called_that(void **state)
{
    start(entra, NULL);
    sf_test_client *bob = stranger();
    assert_redirect(call_back(bob, set_out(bob), "error=access_denied&error_description=No"),
                    "/login?next=%2Fnotes");
    const sf_test_response *page =
        call_back(bob, set_out(bob),
                  scratch_printf("error=invalid_client&error_description=AADSTS650053%%0D%%0AId+%s",
                                 scratch_repeat("7", 2000)));
    sf_assert_status(page, 502);
    assert_has(page->log, "invalid_client: AADSTS650053 ");
    assert_has(page->log, " Id 777");
    sf_assert_contains(page, "<h1>Signing in with this provider does not work right now.");

    answer("/token", 400,
           "{\"error\":\"invalid_grant\",\"error_description\":\"Bad the-code or " SECRET ".\"}");
    assert_has(call_back(bob, set_out(bob), "code=the-code")->log, "Bad ******** or *********.");
}

static void an_email_that_is_not_verified_is_never_trusted(void **state)
{
    start(entra, NULL);
    for (const char *const *claims =
             SF_NAMES("\"email\":\"" BOB "\"", "\"email\":\"" BOB "\",\"xms_edov\":false",
                      "\"email\":\"" BOB "\",\"xms_edov\":true,\"email_verified\":false",
                      "\"xms_edov\":true");
         *claims; claims++) {
        acting.claims = *claims;
        sf_test_client *bob = stranger();
        sf_assert_contains(sf_test_get(bob, location(come_back(bob, set_out(bob)))),
                           "has not verified your email");
    }
    assert_has(sf_test_log(app), "neither email_verified nor xms_edov");
    assert_null(stored("SELECT id AS it FROM auth_users WHERE email = '" BOB "'"));
}

static void the_way_of_sending_the_secret_can_be_set(void **state)
{
    for (int in_body = 0; in_body < 2; in_body++) {
        start(keycloak, SF_NAMES(in_body ? "SF_OIDC_ID_AUTH_METHOD=client_secret_post" : NULL));
        signed_in();
        assert_has(sf_test_take_call(app)->url, "/.well-known/");
        const sf_fetch_request *call = sf_test_take_call(app);
        assert_int_equal(strstr(call->body, "&client_secret=hush%2Fhush") != NULL, in_body);
        assert_int_equal(sf_fetch_header(call->headers, "Authorization") == NULL, in_body);
        account_stop(state);
    }
}

static void linking_needs_only_the_subject(void **state)
{
    start(entra, NULL);
    acting.claims = "\"ver\":\"2.0\"";
    answer("/userinfo", 403, "{}");
    sf_test_client *ada = owner();
    const char *url =
        sf_test_json(sf_test_post(ada, "/api/oidc/id/link", "password=" PASSWORD), "url");
    assert_redirect(come_back(ada, url), "/account#oidc");
    assert_int_equal(calls_to("/userinfo"), 1);
    sf_assert_json(sf_test_get(signed_in(), "/api/me"), "email", ADA);

    /* Her password is how she confirms. */
    assert_refused(sf_test_post(ada, "/api/confirm/mail", "{}"), 409, "link_not_offered");
    assert_null(strstr(body_of_200(sf_test_get(ada, "/account/confirm")), "Confirm by email"));
}

static void two_tabs_both_finish(void **state)
{
    start(google, NULL);
    sf_test_client *bob = stranger();
    const char *first = set_out(bob);
    const char *second = location(sf_test_get(bob, "/oidc/id/login?next=/account"));
    assert_redirect(come_back(bob, first), "/notes");
    assert_redirect(come_back(bob, second), "/account");
    sf_assert_json(sf_test_get(bob, "/api/me"), "email", BOB);
}

static void a_link_confirms_once_and_only_its_owners_session_that_opens_it(void **state)
{
    start(dex, NULL);
    sf_test_client *asker = signed_in(), *bob = signed_in();
    acting.subject = "another";
    acting.claims = "\"email\":\"eve@example.com\",\"email_verified\":true";
    sf_test_client *eve = signed_in();
    const char *token = mailed_token(asker);
    sf_assert_status(sf_test_post(stranger(), "/api/confirm/link", "token=%s", token), 401);
    sf_assert_status(sf_test_post(eve, "/api/confirm/link", "token=%s", token), 400);

    const char *before = session_of(bob);
    sf_assert_status(sf_test_post(bob, "/api/confirm/link", "token=%s", token), 200);
    assert_int_equal(status_with(before), 401);
    sf_assert_status(sf_test_post(bob, "/api/keys", "name=a"), 201);
    sf_assert_status(sf_test_post(asker, "/api/confirm/link", "token=%s", token), 400);
    assert_refused(sf_test_post(asker, "/api/keys", "name=b"), 403, "confirmation_needed");

    for (int i = 1; i < 5; i++)
        sf_assert_status(sf_test_post(asker, "/api/confirm/mail", "{}"), 200);
    sf_assert_status(sf_test_post(asker, "/api/confirm/mail", "{}"), 429);
}

#define AS(provider, test)                                                                         \
    {                                                                                              \
#test " at " #provider, test, NULL, account_stop, (void *)&(provider)                      \
    }
#define AS_EACH(test) AS(google, test), AS(entra, test), AS(keycloak, test), AS(dex, test)

int main(void)
{
    signer = cjose_jwk_create_RSA_random(2048, NULL, 0, NULL);
    header = "{\"alg\":\"RS256\",\"kid\":\"1\",\"typ\":\"JWT\"}";
    const struct CMUnitTest tests[] = {
        AS_EACH(an_account_lives_from_sign_up_to_deletion),
        AS_EACH(a_wrong_secret_is_our_fault_and_is_logged_in_the_providers_words),
        TEST(only_a_visitors_own_refusal_is_called_that),
        TEST(an_email_that_is_not_verified_is_never_trusted),
        TEST(the_way_of_sending_the_secret_can_be_set),
        TEST(linking_needs_only_the_subject),
        TEST(two_tabs_both_finish),
        TEST(a_link_confirms_once_and_only_its_owners_session_that_opens_it),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    release_key(signer);
    return failures;
}

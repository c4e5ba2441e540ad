/* What the sign-in pages add to the flows. tests/browser walks through them as a person would. */
#include "support/http.h"

#include <sf/auth.h>
#include <sf/testing.h>
#include <string.h>

#define PASSWORD "harbour lantern gravel"
#define RIGHT "email=ada@example.com&password=" PASSWORD
#define WRONG "email=ada@example.com&password=not-the-password"

static const sf_app_options options = {
    .name = "Pages",
    .modules = (const sf_module *const[]){ &sf_auth_pages_module, NULL },
};

static sf_test *test;
static sf_test_client *browser;
static sf_arena *arena;

static void start_with(const sf_app_options *app, const char *const *settings)
{
    test = sf_test_new(app, settings);
    browser = sf_test_connect(test, NULL);
    arena = sf_test_task(test)->arena;
    assert_int_equal(
        sf_auth_add_user(sf_test_task(test), "ada@example.com", PASSWORD, NULL, NULL, NULL), SF_OK);
}

static int start(void **state)
{
    start_with(&options, NULL);
    return 0;
}

static int stop(void **state)
{
    sf_test_free(test);
    return 0;
}

static void restart(const sf_app_options *app, const char *const *settings)
{
    sf_test_free(test);
    start_with(app, settings);
}

static void assert_leads_to(const sf_test_response *response, const char *location)
{
    sf_assert_status(response, 303);
    sf_assert_header(response, "Location", location);
}

static void assert_page(const sf_test_response *response, int status, const char *text)
{
    sf_assert_status(response, status);
    sf_assert_header(response, "Content-Type", "text/html; charset=utf-8");
    sf_assert_contains(response, text);
}

/* The text after `start`, up to any of the characters in `ends`. */
static const char *cut(const char *text, const char *start, const char *ends)
{
    assert_non_null(text);
    const char *found = text ? strstr(text, start) : NULL;
    assert_non_null(found);
    found = found ? found + strlen(start) : "";
    return sf_arena_copy(arena, found, strcspn(found, ends));
}

static const sf_test_response *ask_for_link(const char *path, const char *email)
{
    const sf_test_response *sent = sf_test_post(browser, path, "email=%s", email);
    sf_assert_status(sent, 303);
    const sf_test_response *page = sf_test_get(browser, sf_test_header(sent, "Location"));
    assert_page(page, 200, "Check your email");
    return page;
}

static const char *mailed_token(const char *path, const char *email)
{
    ask_for_link(path, email);
    return cut(sf_test_take_mail(test), "/confirm?token=", "\r\n");
}

static const sf_test_response *open_link(const char *path, const char *token)
{
    return sf_test_get(browser, sf_arena_printf(arena, "%s?token=%s", path, token));
}

static void pages_send_strict_headers(void **state)
{
    assert_leads_to(sf_test_post(browser, "/login", RIGHT), "/");
    for (const char *const *path = SF_NAMES("/reset", "/reset/confirm?token=x", "/signup",
                                            "/logout", "/account", "/account/2fa");
         *path; path++) {
        const sf_test_response *page = sf_test_get(browser, *path);
        sf_assert_header(page, "Cache-Control", "no-store");
        sf_assert_header(page, "Referrer-Policy", "strict-origin");
        assert_non_null(strstr(page->head, "Content-Security-Policy: default-src 'none';"));
        assert_null(strstr(page->head, "unsafe-"));
    }
}

/* ASVS 6.2.6, 6.2.7 */
static void a_stranger_signs_in_and_comes_back(void **state)
{
    const char *login = "/login?next=%2Faccount%2Fpassword%3Fa%3D1";
    assert_leads_to(sf_test_get(browser, "/account/password?a=1"), login);
    assert_page(sf_test_get(browser, login), 200,
                "type=\"password\" autocomplete=\"current-password\"");
    assert_leads_to(sf_test_post(browser, login, RIGHT), "/account/password?a=1");
    assert_leads_to(sf_test_get(browser, login), "/account/password?a=1");
}

static void sign_in_never_leads_off_the_site(void **state)
{
    for (const char *const *next =
             SF_NAMES("//example.com", "https://example.com", "/%5Cexample.com", "/%09/example.com",
                      "/%0D%0AX:1", "/../other", "example.com", "");
         *next; next++) {
        const char *login = sf_arena_printf(arena, "/login?next=%s", *next);
        assert_leads_to(sf_test_post(browser, login, RIGHT), "/");
        assert_leads_to(sf_test_get(browser, login), "/");
    }
}

static void a_refusal_keeps_the_email_as_text_and_drops_the_password(void **state)
{
    const sf_test_response *page = sf_test_post(browser, "/login", WRONG);
    assert_page(page, 401, "value=\"ada@example.com\"");
    sf_assert_contains(page, "role=\"alert\"");
    assert_null(strstr(page->body, "not-the-password"));
    assert_page(sf_test_post(browser, "/login", "email=\"><b>&password=x"), 422,
                "value=\"&quot;&gt;&lt;b&gt;\"");
}

static void no_page_tells_whether_an_account_exists(void **state)
{
    const sf_test_response *known = sf_test_post(browser, "/login", WRONG);
    const sf_test_response *unknown =
        sf_test_post(browser, "/login", "email=eve@example.com&password=guess");
    assert_int_equal(known->status, unknown->status);
    assert_string_equal(cut(known->body, "role=\"alert\">", "<"),
                        cut(unknown->body, "role=\"alert\">", "<"));
    assert_int_equal(known->size, unknown->size);

    known = ask_for_link("/reset", "ada@example.com");
    unknown = ask_for_link("/reset", "eve@example.com");
    assert_int_equal(known->size, unknown->size);
    assert_string_equal(cut(known->body, "ada@", ""), cut(unknown->body, "eve@", ""));
}

static void sign_in_shares_its_limit_with_the_api_and_says_how_long(void **state)
{
    for (int i = 0; i < 5; i++)
        sf_assert_status(sf_test_post(browser, i % 2 ? "/login" : "/api/login", WRONG), 401);
    const sf_test_response *page = sf_test_post(browser, "/login", RIGHT);
    assert_page(page, 429, "You can try again in 60 seconds.");
    sf_assert_header(page, "Retry-After", "60");
    sf_assert_status(sf_test_post(browser, "/api/login", RIGHT), 429);

    sf_test_advance(test, "59s");
    assert_page(sf_test_post(browser, "/login", RIGHT), 429, "You can try again in 1 second.");
    sf_test_advance(test, "1s");
    assert_leads_to(sf_test_post(browser, "/login", RIGHT), "/");
}

static void the_other_forms_share_their_limits_too(void **state)
{
    static const struct {
        const char *page, *api, *body;
        int points, status;
    } forms[] = {
        { "/reset", "/api/reset", "email=ada@example.com", 3, 200 },
        { "/reset/confirm", "/api/reset/confirm", "token=x&password=" PASSWORD, 5, 400 },
        { "/login/verify", "/api/2fa/verify", "challenge=x&code=123456", 5, 400 },
    };
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        for (int call = 0; call < forms[i].points; call++)
            sf_assert_status(sf_test_post(browser, forms[i].api, "%s", forms[i].body),
                             forms[i].status);
        assert_page(sf_test_post(browser, forms[i].page, "%s", forms[i].body), 429,
                    "You can try again in ");
    }
}

static void the_wait_has_polish_plurals(void **state)
{
    const sf_test_request login = { .method = "POST",
                                    .path = "/login",
                                    .headers = SF_NAMES("Accept-Language: pl"),
                                    .body = WRONG };
    for (int i = 0; i < 5; i++)
        sf_assert_status(sf_test_send(browser, &login), 401);
    assert_page(sf_test_send(browser, &login), 429, "za 60 sekund.");
    sf_test_advance(test, "38s");
    assert_page(sf_test_send(browser, &login), 429, "za 22 sekundy.");
    sf_test_advance(test, "21s");
    assert_page(sf_test_send(browser, &login), 429, "za 1 sekundę.");
}

static void a_link_survives_being_opened_and_a_short_password(void **state)
{
    const char *token = mailed_token("/reset", "ada@example.com");
    assert_page(open_link("/reset/confirm", token), 200, "value=\"ada@example.com\"");
    const sf_test_response *page =
        sf_test_post(browser, "/reset/confirm", "token=%s&password=short", token);
    assert_page(page, 422, "aria-invalid=\"true\"");
    sf_assert_contains(page, token);

    assert_leads_to(
        sf_test_post(browser, "/reset/confirm", "token=%s&password=maple orbit seventeen", token),
        "/login");
    assert_page(open_link("/reset/confirm", token), 400, "This link no longer works");
    assert_page(sf_test_get(browser, "/reset/confirm"), 400, "This link no longer works");
}

static void sign_up_is_offered_only_when_open(void **state)
{
    assert_null(strstr(body_of_200(sf_test_get(browser, "/login")), "/signup"));
    assert_page(sf_test_get(browser, "/signup"), 404, "Sign-up is closed");
    assert_page(sf_test_post(browser, "/signup", "email=new@example.com"), 404,
                "Sign-up is closed");

    restart(&options, SF_NAMES("SF_SIGNUP=open", "SF_PASSWORD_MIN_LENGTH=20"));
    sf_assert_contains(sf_test_get(browser, "/login"), "value=\"/signup\"");
    const char *token = mailed_token("/signup", "new@example.com");
    assert_page(open_link("/signup/confirm", token), 200, "At least 20 characters.");
    assert_leads_to(sf_test_post(browser, "/signup/confirm", "token=%s&password=" PASSWORD, token),
                    "/account");
    assert_page(sf_test_get(browser, "/account"), 200, "new@example.com");
}

/* ASVS 7.4.1, 7.4.4 */
static void signing_out_ends_the_session_and_says_so_once(void **state)
{
    assert_leads_to(sf_test_post(browser, "/login", RIGHT), "/");
    const char *bearer =
        sf_arena_printf(arena, "Authorization: Bearer %s", sf_test_cookie(browser, "sf_session"));
    const sf_test_request me = { .path = "/api/me", .headers = SF_NAMES(bearer) };
    const sf_test_request logout = { .method = "POST", .path = "/logout" };
    sf_assert_status(sf_test_send(browser, &me), 200);
    assert_page(sf_test_get(browser, "/account/password"), 200, "action=\"/logout\"");

    assert_leads_to(sf_test_send(browser, &logout), "/login");
    sf_assert_status(sf_test_send(browser, &me), 401);
    assert_page(sf_test_get(browser, "/login"), 200, "You are signed out.");
    assert_null(strstr(body_of_200(sf_test_get(browser, "/login")), "You are signed out."));
    assert_leads_to(sf_test_send(browser, &logout), "/login");
}

static sf_test_client *sign_in_with(const char *agent)
{
    sf_test_client *client = sf_test_connect(test, "198.51.100.7");
    const char *header = sf_arena_printf(arena, "User-Agent: %s", agent);
    assert_leads_to(sf_test_send(client, &(sf_test_request){ .method = "POST",
                                                             .path = "/login",
                                                             .headers = SF_NAMES(header),
                                                             .body = RIGHT }),
                    "/");
    return client;
}

static void the_account_describes_and_ends_sessions(void **state)
{
    sf_test_client *oldest =
        sign_in_with("Mozilla/5.0 (Windows NT 10.0) Chrome/120.0 Safari/537.36 Edg/120.0");
    sf_test_advance(test, "2d");
    sign_in_with("Mozilla/5.0 (Linux; Android 14) Chrome/120.0 Mobile Safari/537.36");
    sf_test_advance(test, "1h");
    sf_test_client *newest = sign_in_with("<script>");
    sf_test_advance(test, "5m");
    assert_leads_to(sf_test_post(browser, "/login", RIGHT), "/");

    const sf_test_response *page = sf_test_get(browser, "/account");
    for (const char *const *text =
             SF_NAMES("Edge on Windows", "Active 2 days ago · 198.51.100.7", "Chrome on Android",
                      "Active 1 hour ago", "&lt;script&gt;", "Active 5 minutes ago",
                      "Unknown device", "Active just now");
         *text; text++)
        sf_assert_contains(page, *text);

    const char *id = cut(page->body, "name=\"session\" value=\"", "\"");
    assert_leads_to(sf_test_post(browser, "/account", "session=%s", id), "/account");
    sf_assert_status(sf_test_get(newest, "/api/me"), 401);
    sf_assert_status(sf_test_get(oldest, "/api/me"), 200);
    assert_leads_to(sf_test_post(browser, "/account", "session=%s", id), "/account");
    assert_page(sf_test_get(browser, "/account"), 200, "already been removed");

    assert_leads_to(sf_test_post(browser, "/account", "session=others"), "/account");
    sf_assert_status(sf_test_get(oldest, "/api/me"), 401);
    assert_page(sf_test_get(browser, "/account"), 200, "All other devices are signed out.");
}

static void a_wrong_code_or_password_leaves_the_form_in_place(void **state)
{
    assert_leads_to(sf_test_post(browser, "/login", RIGHT), "/");
    assert_leads_to(sf_test_get(browser, "/account/2fa/confirm"), "/account");
    sf_assert_contains(sf_test_post(browser, "/account/2fa", "password=wrong"), "role=\"alert\"");
    assert_leads_to(sf_test_post(browser, "/account/2fa", "password=" PASSWORD),
                    "/account/2fa/confirm");

    const char *secret =
        cut(sf_test_get(browser, "/account/2fa/confirm")->body, "class=\"secret\">", "<");
    const sf_test_response *page = sf_test_post(browser, "/account/2fa/confirm", "code=wrong");
    sf_assert_contains(page, "role=\"alert\"");
    sf_assert_contains(page, secret);
    sf_assert_contains(page, "<svg");
}

static void the_second_factor_without_a_challenge_leads_back(void **state)
{
    assert_page(sf_test_get(browser, "/login/verify?next=/account"), 400,
                "href=\"/login?next=%2Faccount\"");
}

static void an_app_replaces_one_template(void **state)
{
    static const char own[] = "Welcome to {{app}}. {{> alert.html}}{{> auth/field-email.html}}";
    const sf_module look = {
        .name = "look",
        .files =
            (const sf_file[]){
                { .path = "templates/auth/login.html", .data = own, .size = sizeof own - 1 },
                { 0 } },
    };
    const sf_app_options app = {
        .name = "Mine",
        .modules = (const sf_module *const[]){ &sf_auth_pages_module, &look, NULL },
    };
    restart(&app, NULL);
    const sf_test_response *page = sf_test_post(browser, "/login", WRONG);
    assert_page(page, 401, "Welcome to Mine. <p class=\"alert\"");
    sf_assert_contains(page, "value=\"ada@example.com\"");
    assert_page(sf_test_get(browser, "/reset"), 200, "Reset your password");
    restart(&options, NULL);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, stop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(pages_send_strict_headers),
        TEST(a_stranger_signs_in_and_comes_back),
        TEST(sign_in_never_leads_off_the_site),
        TEST(a_refusal_keeps_the_email_as_text_and_drops_the_password),
        TEST(no_page_tells_whether_an_account_exists),
        TEST(sign_in_shares_its_limit_with_the_api_and_says_how_long),
        TEST(the_other_forms_share_their_limits_too),
        TEST(the_wait_has_polish_plurals),
        TEST(a_link_survives_being_opened_and_a_short_password),
        TEST(sign_up_is_offered_only_when_open),
        TEST(signing_out_ends_the_session_and_says_so_once),
        TEST(the_account_describes_and_ends_sessions),
        TEST(a_wrong_code_or_password_leaves_the_form_in_place),
        TEST(the_second_factor_without_a_challenge_leads_back),
        TEST(an_app_replaces_one_template),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Double clicks, drafts, flashes and what a browser sees of a refusal. */
/* test: on-postgresql */
#include "support/postgresql.h"
#include "support/site.h"

#include <stdlib.h>
#include <string.h>

#define AS_ADA "Authorization: Bearer ada"
#define AS_ROOT "Authorization: Bearer root"
#define BROWSER "Accept: text/html,application/xhtml+xml"

static const char page[] = "{{> alert.html}}<form id=\"sf-form\" method=\"post\"></form>"
                           "[{{form.text}}|{{form.secret}}|{{sf.flash.sent}}|{{sf.mainForm}}]";

static const char maybe[] = "[{{sf.mainForm}}]{{#shown}}<form id=\"sf-form\"></form>{{/shown}}";
static const char outer[] = "{{> maybe.html}}";

static int runs;
static int status; /* of the handler's next answer; 0 for a redirect, and 1 for a failure */

static sf_response *form(sf_request *req)
{
    return sf_reply_template(req, 200, "form-page.html", SF_JSON());
}

static sf_response *form_if_shown(sf_request *req)
{
    return sf_reply_template(req, 200, sf_request_field(req, "template"),
                             SF_JSON("shown", sf_request_has(req, "shown")));
}

static sf_response *form_in_bytes(sf_request *req)
{
    return sf_reply_bytes(req, 200, "text/html", (sf_bytes){ "<form method=post>", 18 });
}

static sf_response *submit(sf_request *req)
{
    runs++;
    if (status == 1)
        sf_db_query(sf_request_db(req), "SELECT * FROM missing");
    if (status == 200)
        return sf_reply_bytes(req, 200, "text/plain", (sf_bytes){ "shown-once", 10 });
    if (status == 201)
        return sf_reply_bytes(req, 201, "image/png", (sf_bytes){ "\x89PNG", 4 });
    if (status > 1)
        return sf_reply_error(req, status, NULL, "No.");
    sf_reply_cookie(req, &(sf_cookie){ .name = "prize", .value = "gold-coin" });
    sf_reply_flash(req, "sent", "<done>");
    return sf_reply_redirect(req, sf_arena_printf(sf_request_arena(req), "/run/%d", runs));
}

#define POSTED                                                                                     \
    .page = true, .form = form, .once = true,                                                      \
    .fields = SF_FIELDS({ .name = "text", .required = true, .max = 20 },                           \
                        { .name = "secret", .type = SF_PASSWORD })

static const sf_module module = {
    ROUTES(ROUTE(SF_GET("/open", form), .page = true),
           ROUTE(SF_POST("/open", submit), POSTED, .rateLimit = { .limit = 2, .window = "1h" }),
           ROUTE(SF_GET("/own/:n", form), .page = true, .requireAuth = true,
                 .fields = SF_FIELDS({ .name = "n", .type = SF_INTEGER, .in = SF_PATH },
                                     { .name = "q", .type = SF_INTEGER, .in = SF_QUERY })),
           ROUTE(SF_POST("/own/:n", submit), POSTED, .requireAuth = true),
           ROUTE(SF_POST("/bare", submit), .requireAuth = true), ROUTE(SF_POST("/public", submit)),
           ROUTE(SF_POST("/button", submit), .page = true, .once = true, .maxBody = 500),
           ROUTE(SF_POST("/deferred", submit), .requireAuth = true, .deferBody = true),
           ROUTE(SF_POST("/large", submit), POSTED, .requireAuth = true, .maxBody = 4 << 20),
           ROUTE(SF_POST("/upload", submit), .requireAuth = true, .upload.max = 1000,
                 .fields = SF_FIELDS({ .name = "file", .type = SF_UPLOAD })),
           ROUTE(SF_GET("/draw/:template", form_if_shown), .page = true,
                 .fields = SF_FIELDS({ .name = "shown", .in = SF_QUERY })),
           ROUTE(SF_GET("/bytes", form_in_bytes), .ownPages = true),
           ROUTE(SF_POST("/api", say_ok), .requireAuth = true)),
    .files = (const sf_file[]){ { "templates/form-page.html", page, sizeof page - 1, NULL },
                                { "templates/maybe.html", maybe, sizeof maybe - 1, NULL },
                                { "templates/outer.html", outer, sizeof outer - 1, NULL },
                                { 0 } },
    .signIn.path = "/login",
};

static int start(void **state)
{
    (void)state;
    runs = status = 0;
    site_start(module, with_test_database((const char *const[]){ NULL }));
    return 0;
}

static const char *text_of(const char *format, const char *part)
{
    return sf_arena_printf(sf_test_task(site)->arena, format, part);
}

/* Loads a form, and gives its token as a posted field. */
static const char *load(const char *path, const char *header)
{
    const char *token = strstr(ask("GET", path, SF_NAMES(header), NULL)->body, "value=\"");
    assert_non_null(token);
    token += strlen("value=\"");
    return sf_arena_printf(sf_test_task(site)->arena, "sf_form=%.*s", (int)strcspn(token, "\""),
                           token);
}

static const sf_test_response *post(const char *path, const char *header, const char *token,
                                    const char *fields)
{
    return ask("POST", path, SF_NAMES(header),
               sf_arena_printf(sf_test_task(site)->arena, "%s&%s", token, fields));
}

static int64_t count(const char *table)
{
    const char *sql =
        sf_arena_printf(sf_test_task(site)->arena, "SELECT count(*) AS n FROM %s", table);
    return sf_rows_int(sf_db_query(sf_test_task(site)->db, sql), 0, "n");
}

static void a_repeat_gets_the_first_result_and_meets_no_limit(void **state)
{
    (void)state;
    const char *first = load("/open", BROWSER);
    const char *second = load("/open", BROWSER);
    for (int i = 0; i < 5; i++) {
        const sf_test_response *response = post("/open", BROWSER, first, "text=a");
        sf_assert_header(response, "Location", "/run/1");
        assert_non_null(strstr(response->head, "prize=gold-coin"));
    }
    sf_assert_header(post("/open", BROWSER, second, "text=a"), "Location", "/run/2");
    sf_assert_header(post("/open", BROWSER, second, "text=a"), "Location", "/run/2");
    sf_assert_status(post("/open", BROWSER, second, "text=b"), 429);
    assert_int_equal(count("sf_form_results"), 2);
    assert_int_equal(count("sf_form_results WHERE result LIKE '%gold-coin%'"), 0);

    sf_test_advance(site, "61s");
    sf_assert_status(post("/open", BROWSER, first, "text=a"), 429);
    sf_test_run_jobs(site);
    assert_int_equal(count("sf_form_results"), 0);
}

static void a_repeat_may_carry_a_session_that_has_ended(void **state)
{
    (void)state;
    const char *token = load("/own/1", AS_ADA);
    sf_assert_header(post("/own/1", AS_ADA, token, "text=a"), "Location", "/run/1");
    sf_assert_header(post("/own/1", BROWSER, token, "text=a"), "Location", "/run/1");
}

static void a_multipart_repeat_has_another_boundary(void **state)
{
    (void)state;
    const char *token = load("/own/1", AS_ADA) + strlen("sf_form=");
    for (int boundary = 'a'; boundary < 'c'; boundary++) {
        sf_arena *arena = sf_test_task(site)->arena;
        const sf_test_request request = {
            .method = "POST",
            .path = "/own/1",
            .headers = SF_NAMES(AS_ADA),
            .type = sf_arena_printf(arena, "multipart/form-data; boundary=%c", boundary),
            .body = sf_arena_printf(
                arena,
                "--%c\r\nContent-Disposition: form-data; name=\"sf_form\"\r\n\r\n%s\r\n"
                "--%c\r\nContent-Disposition: form-data; name=\"text\"\r\n\r\na\r\n--%c--\r\n",
                boundary, token, boundary, boundary),
        };
        sf_assert_header(sf_test_send(visitor, &request), "Location", "/run/1");
    }
}

static void another_browser_and_a_post_without_a_token_run_by_themselves(void **state)
{
    (void)state;
    const char *token = load("/own/1", AS_ADA);
    sf_assert_header(post("/own/1", AS_ADA, token, "text=a"), "Location", "/run/1");
    visitor = sf_test_connect(site, NULL);
    sf_assert_header(post("/own/1", AS_ADA, token, "text=a"), "Location", "/run/2");
    load("/own/1", AS_ADA);
    sf_assert_header(post("/own/1", AS_ADA, token, "text=a"), "Location", "/run/3");
    sf_assert_header(post("/own/1", AS_ADA, "", "text=a"), "Location", "/run/4");
    sf_assert_header(post("/own/1", AS_ADA, "", "text=a"), "Location", "/run/5");
}

static void a_refusal_or_a_failure_does_not_stick(void **state)
{
    (void)state;
    const char *token = load("/own/1", AS_ADA);
    status = 409;
    sf_assert_contains(post("/own/1", AS_ADA, token, "text=a&secret=hush"), "[a||");
    sf_test_advance(site, "3s");
    status = 1;
    const sf_test_response *failed = post("/own/1", AS_ADA, token, "text=a&secret=hush");
    sf_assert_status(failed, 500);
    sf_assert_contains(failed, "&#10;a</textarea>");
    assert_null(strstr(failed->body, "hush"));
    status = 0;
    sf_assert_header(post("/own/1", AS_ADA, token, "text=a&secret=hush"), "Location", "/run/3");
}

static void a_double_click_is_refused_once(void **state)
{
    (void)state;
    const char *token = load("/open", BROWSER);
    status = 401;
    for (int i = 0; i < 4; i++)
        sf_assert_status(post("/open", BROWSER, token, "text=a&secret=wrong"), 401);
    assert_int_equal(runs, 1);
}

static void a_kept_page_is_not_shown_once_its_user_has_left(void **state)
{
    (void)state;
    const char *token = load("/own/1", AS_ADA);
    status = 200;
    for (int i = 0; i < 2; i++)
        sf_assert_contains(post("/own/1", AS_ADA, token, "text=a"), "shown-once");
    for (const char *const *other = SF_NAMES(BROWSER, AS_ROOT); *other; other++) {
        const sf_test_response *withheld = post("/own/1", *other, token, "text=a");
        sf_assert_status(withheld, 409);
        assert_null(strstr(withheld->body, "<textarea"));
    }
    assert_int_equal(runs, 1);
}

static void a_repeat_whose_answer_was_not_kept_gets_its_text_back(void **state)
{
    const char *token = load("/own/1", AS_ADA);
    status = 201;
    sf_assert_status(post("/own/1", AS_ADA, token, "text=typed"), 201);
    const sf_test_response *repeat = post("/own/1", AS_ADA, token, "text=typed");
    sf_assert_status(repeat, 409);
    sf_assert_contains(repeat, "typed</textarea>");
    assert_int_equal(runs, 1);
}

static void a_flood_soon_stops_writing(void **state)
{
    (void)state;
    if (getenv("TEST_DATABASE"))
        skip(); /* the trigger is SQLite's */
    sf_db *db = sf_test_task(site)->db;
    sf_db_query(db, "CREATE TABLE claims (id TEXT)");
    sf_db_query(db, "CREATE TRIGGER counted AFTER INSERT ON sf_form_results "
                    "BEGIN INSERT INTO claims VALUES (NEW.id); END");
    for (int i = 0; i < 100; i++)
        sf_assert_status(post("/open", BROWSER, load("/open", BROWSER), "text=a"),
                         i < 2 ? 303 : 429);
    assert_in_range(count("claims"), 2, 6);
}

static void drafts_are_few(void **state)
{
    (void)state;
    const char *token = load("/own/1", AS_ADA);
    for (int i = 0; i < 100; i++)
        post(sf_arena_printf(sf_test_task(site)->arena, "/own/%d", i), BROWSER, token, "text=a");
    assert_int_equal(count("sf_form_drafts"), 10);
    /* What cannot be kept is handed back. */
    sf_assert_contains(post("/own/1", BROWSER, token, "text=mine"), "&#10;mine</textarea>");
}

static void text_outlasts_a_session_for_its_owner_alone(void **state)
{
    (void)state;
    const sf_test_response *away =
        post("/own/1", BROWSER, load("/own/1", AS_ADA), "text=precious&secret=hush");
    sf_assert_header(away, "Location", "/login?next=%2Fown%2F1");
    sf_assert_contains(ask("GET", "/open", NULL, NULL),
                       "Your session has ended. Sign in to the same");
    assert_int_equal(count("sf_form_drafts WHERE draft LIKE '%precious%'"), 0);

    sf_assert_contains(ask("GET", "/own/1", SF_NAMES(AS_ROOT), NULL), "[||");
    sf_assert_contains(ask("GET", "/own/2", SF_NAMES(AS_ADA), NULL), "[||");
    sf_test_advance(site, "20h");
    for (int i = 0; i < 2; i++)
        sf_assert_contains(ask("GET", "/own/1", SF_NAMES(AS_ADA), NULL), "[precious||");
    sf_assert_status(post("/own/1", AS_ADA, load("/own/1", AS_ADA), "text=precious"), 303);
    assert_int_equal(count("sf_form_drafts"), 0);
}

static void a_form_never_goes_into_another_account(void **state)
{
    (void)state;
    const sf_test_response *refused =
        post("/own/1", AS_ROOT, load("/own/1", AS_ADA), "text=precious");
    sf_assert_status(refused, 409);
    assert_null(strstr(refused->body, "precious"));
    assert_int_equal(runs, 0);
    sf_assert_contains(ask("GET", "/own/1", SF_NAMES(AS_ADA), NULL), "[precious||");
    sf_test_advance(site, "7d");
    sf_assert_contains(ask("GET", "/own/1", SF_NAMES(AS_ADA), NULL), "[||");
}

static int post_as(const char *who, const char *path, const char *type, const char *body)
{
    const sf_test_request request = {
        .method = "POST", .path = path, .headers = SF_NAMES(who), .type = type, .body = body
    };
    return sf_test_send(visitor, &request)->status;
}

static void a_post_without_fields_is_repeated_by_its_bytes(void **state)
{
    const char *token = load("/open", BROWSER), *in_url = text_of("/button?%s", token);
    const char *plain = "application/x-www-form-urlencoded";
    for (int i = 0; i < 2; i++) {
        assert_int_equal(post_as(BROWSER, in_url, plain, ""), 303);
        assert_int_equal(post_as(BROWSER, "/button", "text/plain", text_of("%s\r\na", token)), 303);
        assert_int_equal(post_as(BROWSER, "/button", "text/plain", text_of("%s\r\nb", token)), 303);
        assert_int_equal(runs, 3);
    }
    assert_int_equal(post_as(BROWSER, in_url, plain, scratch_repeat("x", 501)), 413);
}

static void every_kind_of_post_acts_only_for_its_own_user(void **state)
{
    const char *token = load("/open", AS_ADA), *plain = "application/x-www-form-urlencoded";
    const char *parts = text_of(
        "--b\r\nContent-Disposition: form-data; name=\"sf_form\"\r\n\r\n%s\r\n--b\r\n"
        "Content-Disposition: form-data; name=\"file\"; filename=\"a\"\r\n\r\na\r\n--b--\r\n",
        token + strlen("sf_form="));
    const char *const posts[][3] = {
        { "/bare", plain, token },
        { "/public", plain, token },
        { "/deferred", plain, token },
        { "/open", plain, text_of("%s&text=a", token) },
        { "/large", plain, scratch_printf("%s&text=a&x=%s", token, scratch_repeat("x", 2 << 20)) },
        { "/bare", "multipart/form-data; boundary=b", parts },
        { "/upload", "multipart/form-data; boundary=b", parts },
        { "/bare", "text/plain", text_of("%s\r\ntext=a\r\n", token) },
        { text_of("/bare?a=1&%s", token), plain, "text=a" },
        { "/bare", plain, load("/bytes", AS_ADA) },
    };
    for (size_t i = 0; i < COUNT(posts); i++) {
        assert_int_equal(post_as(AS_ROOT, posts[i][0], posts[i][1], posts[i][2]), 409);
        assert_int_equal(runs, i);
        assert_int_equal(post_as(AS_ADA, posts[i][0], posts[i][1], posts[i][2]), 303);
    }
    assert_int_equal(post_as(AS_ADA, "/bare", plain, "sf_form=forged"), 409);
    assert_int_equal(post_as(AS_ROOT, "/bare", plain, "text=a"), 303);
    assert_int_equal(post_as(AS_ROOT, "/bare", "application/json", "{}"), 303);
}

static void a_form_outlives_the_secret_that_it_was_drawn_under(void **state)
{
    const char *token = scratch_printf("%s", load("/own/1", AS_ADA));
    site_start(module, with_test_database(
                           SF_NAMES(scratch_printf("SF_SECRET=%s", scratch_repeat("another", 8)))));
    load("/open", BROWSER);
    sf_assert_status(post("/own/1", AS_ROOT, token, "text=a"), 409);
    assert_int_equal(count("sf_form_drafts"), 0);
    for (int i = 0; i < 2; i++)
        sf_assert_header(post("/own/1", AS_ADA, token, "text=a"), "Location", "/run/1");
}

static const char *only_token(const sf_test_response *response)
{
    assert_int_equal(count_of(response->body, "name=\"sf_form\""), 1);
    const char *token = strstr(response->body, "\"sf_form\" value=\"") + 17;
    return scratch_printf("sf_form=%.*s", (int)strcspn(token, "\""), token);
}

static void a_visitors_form_is_drawn_again_for_a_user(void **state)
{
    static const char html[] = "<form method=post>{{> form.html}}";
    static const sf_file files[] = { { "templates/form-page.html", html, sizeof html - 1, NULL },
                                     { 0 } };
    const sf_route *const routes[] = {
        ROUTE(SF_GET("/open", form), .page = true),
        ROUTE(SF_POST("/open", submit), POSTED),
        ROUTE(SF_POST("/own", submit), .page = true, .form = form, .requireAuth = true,
              .fields = SF_FIELDS({ .name = "text" })),
        NULL,
    };
    site_start((sf_module){ .routes = routes, .files = files }, NULL);
    const char *token = only_token(ask("GET", "/open", NULL, NULL));
    const sf_test_response *refused = post("/own", AS_ADA, token, "text=mine");
    sf_assert_status(refused, 409);
    sf_assert_contains(refused, "mine</textarea>");
    sf_assert_contains(refused, "Try again");

    /* The form of a failure's page stays its owner's too. */
    status = 1;
    const char *again = only_token(post("/own", AS_ADA, only_token(refused), "text=mine"));
    status = 0;
    sf_assert_status(post("/own", AS_ROOT, again, "text=mine"), 409);
    sf_assert_status(post("/own", AS_ADA, again, "text=mine"), 303);
    sf_assert_status(post("/open", AS_ADA, token, "text=a"), 303);
}

static void a_repeat_shows_the_next_person_no_flash_text(void **state)
{
    const char *token = load("/own/1", AS_ADA);
    for (int i = 0; i < 2; i++)
        assert_has(post("/own/1", AS_ADA, token, "text=a")->head, "done");
    const sf_test_response *repeat = post("/own/1", BROWSER, token, "text=a");
    sf_assert_header(repeat, "Location", "/run/1");
    assert_null(strstr(repeat->head, "done"));
}

static void text_from_another_site_is_not_shown(void **state)
{
    (void)state;
    const sf_test_response *refused =
        post("/open", "Sec-Fetch-Site: cross-site", load("/open", BROWSER), "text=planted");
    sf_assert_status(refused, 403);
    assert_null(strstr(refused->body, "planted"));
}

static void a_language_switch_keeps_the_text_and_sends_nothing(void **state)
{
    (void)state;
    const sf_test_response *switched =
        post("/own/1", AS_ADA, load("/own/1", AS_ADA),
             "text=far+too+long+for+this+field&secret=hush&sf_locale=de");
    sf_assert_status(switched, 200);
    sf_assert_header(switched, "Content-Language", "de");
    sf_assert_contains(switched, "[far too long for this field|||sf-form]");
    assert_string_equal(sf_test_cookie(visitor, "locale"), "de");
    assert_int_equal(runs, 0);
}

static void the_main_form_is_named_only_on_a_page_that_shows_it(void **state)
{
    (void)state;
    sf_assert_contains(ask("GET", "/draw/maybe.html?shown=1", NULL, NULL), "[sf-form]");
    sf_assert_contains(ask("GET", "/draw/outer.html?shown=1", NULL, NULL), "[sf-form]");
    sf_assert_contains(ask("GET", "/draw/maybe.html", NULL, NULL), "[]");
    sf_assert_contains(ask("GET", "/draw/outer.html", NULL, NULL), "[]");
}

static void a_flash_shows_once(void **state)
{
    (void)state;
    post("/open", BROWSER, "", "text=a");
    sf_assert_contains(ask("GET", "/open", NULL, NULL), "[||&lt;done&gt;|");
    sf_assert_contains(ask("GET", "/open", NULL, NULL), "[|||");
}

static void a_line_break_is_one_character_and_invisible_text_is_blank(void **state)
{
    (void)state;
    const char *lines = "a%0D%0Ab%0D%0Ac%0D%0Ad%0D%0Ae%0D%0Af%0D%0Ag%0D%0Ah%0D%0Ai%0D%0Aj%0D%0A";
    sf_assert_status(post("/own/1", AS_ADA, "", text_of("text=%s", lines)), 303);
    sf_assert_status(post("/own/1", AS_ADA, "", text_of("text=%sk", lines)), 422);
    sf_assert_status(post("/own/1", AS_ADA, "", "text=\u200b\u00a0\u3164\u2800\u2060"), 422);
    sf_assert_status(post("/own/1", AS_ADA, "", "text=\u200b."), 303);
}

static void a_browser_sees_pages_that_make_sense(void **state)
{
    (void)state;
    sf_assert_contains(ask("GET", "/api", SF_NAMES(BROWSER), NULL), "<h1>This address does not");
    sf_assert_contains(ask("POST", "/api", SF_NAMES("Sec-Fetch-Mode: navigate"), NULL),
                       "<h1>You need to sign in");
    sf_assert_header(ask("POST", "/api", SF_NAMES("Accept: text/html, image/gif, */*"), NULL),
                     "Content-Type", "application/json");
    sf_assert_status(ask("GET", "/own/abc", SF_NAMES(AS_ADA), NULL), 404);
    sf_assert_contains(ask("GET", "/own/1?q=abc", SF_NAMES(AS_ADA), NULL), "<h1>Something in this");
}

static sf_response *rates(sf_request *req)
{
    return sf_reply_template(req, 200, "rates.html",
                             SF_JSON("base", "EUR", "nextQuery", "?page=2", "draftRestored", true));
}

static void an_apps_data_and_the_frameworks_never_meet(void **state)
{
    (void)state;
    static const char html[] = "{{> head.html}}{{> header.html}}{{> alert.html}}"
                               "[{{base}}|{{nextQuery}}|{{here}}|{{sf.nextQuery}}]";
    static const sf_file files[] = { { "templates/rates.html", html, sizeof html - 1, NULL },
                                     { 0 } };
    site_start((sf_module){ ROUTES(ROUTE(SF_GET("/rates", rates), .page = true)), .files = files },
               SF_NAMES("SF_BASE_URL=http://example.com/app"));
    const sf_test_response *shown = ask("GET", "/rates", NULL, NULL);
    sf_assert_contains(shown, "href=\"/app/static/steadfast.css");
    sf_assert_contains(shown, "[EUR|?page=2||?next=%2Frates]");
    assert_null(strstr(shown->body, "EUR/"));
    assert_null(strstr(shown->body, "what you typed"));
}

static void only_a_page_can_be_posted_once(void **state)
{
    (void)state;
    assert_site_refused((sf_module){ ROUTES(ROUTE(SF_POST("/", say_ok), .once = true)) }, NULL,
                        "can have .once");
}

#define TEST(name) cmocka_unit_test_setup(name, start)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_repeat_gets_the_first_result_and_meets_no_limit),
        TEST(a_repeat_may_carry_a_session_that_has_ended),
        TEST(a_multipart_repeat_has_another_boundary),
        TEST(another_browser_and_a_post_without_a_token_run_by_themselves),
        TEST(a_refusal_or_a_failure_does_not_stick),
        TEST(a_double_click_is_refused_once),
        TEST(a_post_without_fields_is_repeated_by_its_bytes),
        TEST(a_repeat_whose_answer_was_not_kept_gets_its_text_back),
        TEST(a_kept_page_is_not_shown_once_its_user_has_left),
        TEST(an_apps_data_and_the_frameworks_never_meet),
        TEST(a_flood_soon_stops_writing),
        TEST(drafts_are_few),
        TEST(text_outlasts_a_session_for_its_owner_alone),
        TEST(a_form_never_goes_into_another_account),
        TEST(every_kind_of_post_acts_only_for_its_own_user),
        TEST(a_form_outlives_the_secret_that_it_was_drawn_under),
        TEST(a_visitors_form_is_drawn_again_for_a_user),
        TEST(a_repeat_shows_the_next_person_no_flash_text),
        TEST(text_from_another_site_is_not_shown),
        TEST(a_language_switch_keeps_the_text_and_sends_nothing),
        TEST(the_main_form_is_named_only_on_a_page_that_shows_it),
        TEST(a_flash_shows_once),
        TEST(a_line_break_is_one_character_and_invisible_text_is_blank),
        TEST(a_browser_sees_pages_that_make_sense),
        TEST(only_a_page_can_be_posted_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

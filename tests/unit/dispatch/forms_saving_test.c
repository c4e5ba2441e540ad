/* What a form stores, and what becomes of its text: claims, tabs, versions and rotations. */
/* test: on-postgresql */
#include "app/app.h"
#include "support/postgresql.h"
#include "support/site.h"

#define BROWSER "Accept: text/html,application/xhtml+xml"
#define OLD "SF_SECRET=the secret from before"
#define NEW "SF_SECRET=the secret from now on"

static const char page[] = "{{> alert.html}}<form id=\"sf-form\" method=\"post\"></form>"
                           "[{{form.text}}|{{sf.newer.text}}]";
static const char schema[] =
    "CREATE TABLE posts (text TEXT PRIMARY KEY, parent TEXT REFERENCES posts (text) DEFERRABLE INITIALLY DEFERRED);"
    "CREATE TABLE motto (text TEXT); INSERT INTO motto VALUES ('first');";

static const sf_user ada = { .id = "ada" };
static const char *const *place; /* the settings that name the data */
static void (*before_write)(sf_request *req), (*after_write)(sf_request *req);
static int runs;

static sf_response *form(sf_request *req)
{
    return sf_reply_template(req, 200, "post.html", SF_JSON());
}

static sf_response *store(sf_request *req)
{
    const char *text = sf_request_field(req, "text");
    runs++;
    if (before_write)
        before_write(req);
    sf_rows *added = sf_db_query(sf_request_db(req), "INSERT INTO posts VALUES ($1, $2)", text,
                                 strcmp(text, "orphan") == 0 ? "nobody" : NULL);
    if (sf_rows_status(added) == SF_CONFLICT)
        return sf_reply_error(req, 422, NULL,
                              sf_rows_violation(added).kind == SF_CONSTRAINT_UNIQUE ? "Taken."
                                                                                    : "Orphan.");
    if (after_write)
        after_write(req);
    return sf_reply_redirect(req, "/scarce");
}

static sf_response *motto_form(sf_request *req)
{
    sf_reply_version(req, sf_db_query(sf_request_db(req), "SELECT text FROM motto"));
    return form(req);
}

static sf_response *save_motto(sf_request *req)
{
    sf_db *db = sf_request_db(req);
    sf_response *refusal = sf_request_check_version(req, sf_db_query(db, "SELECT text FROM motto"));
    if (refusal)
        return refusal;
    sf_db_query(db, "UPDATE motto SET text = $1", sf_request_field(req, "text"));
    return sf_reply_redirect(req, "/motto");
}

static sf_response *guess(sf_request *req)
{
    sf_response *refusal = sf_request_enforce(
        req, &(sf_limit){ .points = 1, .duration = 90, .keyPrefix = "guess" }, NULL);
    return refusal ? refusal : sf_reply_redirect(req, "/guess");
}

#define OWN .page = true, .requireAuth = true
#define TEXT .fields = SF_FIELDS({ .name = "text", .required = true })

static const sf_module module = {
    ROUTES(ROUTE(SF_GET("/new", form), OWN),
           ROUTE(SF_POST("/new", store), OWN, TEXT, .form = form, .once = true),
           ROUTE(SF_GET("/scarce", form), OWN, .rateLimit = { .limit = 1, .window = "1h" }),
           ROUTE(SF_GET("/motto", motto_form), OWN),
           ROUTE(SF_POST("/motto", save_motto), OWN, TEXT, .form = motto_form),
           ROUTE(SF_GET("/guess", form), .page = true),
           ROUTE(SF_POST("/guess", guess), .page = true, TEXT, .form = form),
           ROUTE(SF_GET("/download", say_ok), .requireAuth = true)),
    .files = (const sf_file[]){ { "templates/post.html", page, sizeof page - 1, NULL },
                                { "migrations/001-posts.sql", schema, sizeof schema - 1, NULL },
                                { 0 } },
    .signIn.path = "/login",
};

static const char *cookies; /* sent by hand, to a browser that has no others */

static void restart(const char *const *secrets)
{
    const char *settings[16];
    size_t count = 0;
    for (const char *const *each = place; *each; each++)
        if (strncmp(*each, "SF_SECRET=", strlen("SF_SECRET=")) != 0)
            settings[count++] = *each;
    settings[count] = NULL;
    site_start(module, scratch_join(secrets, settings));
    sf_test_sign_in(visitor, &ada);
}

static int start(void **state)
{
    before_write = after_write = NULL;
    cookies = NULL;
    runs = 0;
    place = with_test_database(SF_NAMES(scratch_printf("SF_DATA_DIR=%s", scratch_folder())));
    restart(SF_NAMES(OLD));
    return 0;
}

static const sf_test_response *get(const char *path)
{
    return ask("GET", path, SF_NAMES(BROWSER, cookies), NULL);
}

static const char *token_on(const sf_test_response *response)
{
    const char *token = strstr(response->body, "\"sf_form\" value=\"");
    assert_non_null(token);
    token += strlen("\"sf_form\" value=\"");
    return scratch_printf("%.*s", (int)strcspn(token, "\""), token);
}

static const sf_test_response *post(const char *path, const char *token, const char *fields)
{
    return ask("POST", path, SF_NAMES(BROWSER, cookies),
               scratch_printf("sf_form=%s&%s", token, fields));
}

static const sf_test_response *post_signed_out(const char *path, const char *token,
                                               const char *fields)
{
    sf_test_sign_in(visitor, NULL);
    const sf_test_response *response = post(path, token, fields);
    sf_test_sign_in(visitor, &ada);
    return response;
}

static int64_t count(const char *rows)
{
    return sf_rows_int(
        sf_db_query(sf_test_task(site)->db, scratch_printf("SELECT count(*) AS n FROM %s", rows)),
        0, "n");
}

static void lose_the_claim(sf_request *req)
{
    sf_db_query(sf_test_task(site)->db, "UPDATE sf_form_results SET claim = 'a repeat''s'");
}

static void a_post_whose_claim_was_taken_over_stores_nothing(void **state)
{
    before_write = lose_the_claim;
    sf_assert_status(post("/new", token_on(get("/new")), "text=a"), 503);
    assert_int_equal(count("posts"), 0);
    assert_int_equal(count("sf_form_results WHERE claim IS NOT NULL"), 1);
}

static int64_t live_claims;

static void work_for_long(sf_request *req)
{
    for (int i = 0; i < 5; i++) {
        sf_test_run_jobs(site);
        sf_test_advance(site, "1s");
    }
    live_claims = count(scratch_printf("sf_form_results WHERE expires_at > %lld",
                                       (long long)sf_app_now(sf_request_app(req))));
}

static void a_slow_post_keeps_its_claim(void **state)
{
    before_write = work_for_long;
    sf_assert_status(post("/new", token_on(get("/new")), "text=a"), 303);
    assert_int_equal(live_claims, 1);
}

static void fail_the_request(sf_request *req)
{
    sf_db_query(sf_request_db(req), "SELECT * FROM missing");
}

static void what_was_stored_is_not_stored_again(void **state)
{
    const char *token = token_on(get("/new"));
    sf_assert_status(post("/new", token, "text=answered"), 303);
    after_write = fail_the_request;
    sf_assert_status(post("/new", token, "text=failed"), 500);
    sf_assert_status(post("/new", token, "text=failed"), 409);
    sf_test_advance(site, "23h");
    sf_test_run_jobs(site);
    const sf_test_response *late = post("/new", token, "text=answered");
    sf_assert_status(late, 409);
    sf_assert_contains(late, "answered</textarea>");
    assert_null(strstr(post_signed_out("/new", token, "text=answered")->body, "answered"));
    assert_int_equal(runs, 2);
    assert_int_equal(count("sf_form_results WHERE result IS NOT NULL"), 0);
    sf_test_advance(site, "1h");
    sf_test_run_jobs(site);
    assert_int_equal(count("sf_form_results"), 0);
}

static void a_post_past_the_limit_on_claims_is_still_stored_once(void **state)
{
    const char *token = token_on(get("/new"));
    for (int i = 0; i < 120; i++)
        sf_assert_status(post("/new", token, "text="), 422);
    for (int i = 0; i < 2; i++)
        sf_assert_header(post("/new", token, "text=a"), "Location", "/scarce");
    assert_int_equal(runs, 1);
    sf_assert_status(post("/new", token, "text=orphan"), 422);
    assert_int_equal(count("sf_form_results"), 1); /* within the limit, that refusal is kept */
}

static void a_violated_constraint_is_the_handlers_to_see(void **state)
{
    sf_assert_status(post("/new", token_on(get("/new")), "text=a"), 303);
    sf_assert_contains(post("/new", token_on(get("/new")), "text=a"), "Taken.");
    sf_assert_contains(post("/new", token_on(get("/new")), "text=orphan"), "Orphan.");
    assert_int_equal(count("posts"), 1);
}

static void rotate(void)
{
    restart(SF_NAMES(NEW, "SF_SECRET_PREVIOUS=the secret from before"));
    for (int i = 0; i < 2; i++) {
        assert_int_equal(sf_command_secret_rotate(sf_test_task(site), &(sf_error){ 0 }), SF_OK);
        sf_test_advance(site, "30s");
    }
    restart(SF_NAMES(NEW));
}

static void drafts_and_results_outlast_a_rotation(void **state)
{
    const char *sent = token_on(get("/new")), *drafted = token_on(get("/new")),
               *open = token_on(get("/new"));
    sf_assert_status(post("/new", sent, "text=sent"), 303);
    sf_assert_status(post_signed_out("/new", drafted, "text=drafted"), 303);
    cookies =
        scratch_printf("Cookie: sf_browser=%s; sf_draft=%s", sf_test_cookie(visitor, "sf_browser"),
                       sf_test_cookie(visitor, "sf_draft"));
    rotate();
    sf_assert_header(post("/new", sent, "text=sent"), "Location", "/scarce");
    assert_int_equal(runs, 1);
    sf_assert_contains(get("/new"), "[drafted|");

    /* Whoever has the old secret can make this token, so it writes none of Ada's drafts. */
    const sf_test_response *unproved = post_signed_out("/new", open, "text=late");
    sf_assert_status(unproved, 401);
    sf_assert_contains(unproved, "late</textarea>");
    assert_int_equal(count("sf_form_drafts"), 1);
    sf_assert_status(post("/new", token_on(unproved), "text=late"), 303);
    assert_int_equal(count("posts"), 2);
}

static void each_tab_keeps_its_text_until_it_is_saved_or_cancelled(void **state)
{
    const char *one = token_on(get("/new")), *two = token_on(get("/new"));
    for (int i = 0; i < 2; i++)
        sf_assert_header(post_signed_out("/new", one, "text=one"), "Location",
                         "/login?next=%2Fnew");
    const char *name =
        strstr(sf_test_header(post_signed_out("/new", two, "text=two"), "Location"), "sf_draft%3D");
    assert_non_null(name);
    const char *second = scratch_printf("/new?sf_draft=%s", name + strlen("sf_draft%3D"));

    /* A browser that was closed has only the cookie that lasts. */
    cookies = scratch_printf("Cookie: sf_draft=%s", sf_test_cookie(visitor, "sf_draft"));
    sf_test_sign_in(visitor = sf_test_connect(site, NULL), &ada);
    sf_assert_contains(get("/new"), "[one|");
    sf_test_advance(site, "6d");
    sf_assert_contains(get(second), "[two|");

    const sf_test_response *refused = post(second, token_on(get(second)), "text=");
    sf_assert_status(refused, 422);
    sf_assert_status(post(second, token_on(refused), "text=two"), 303);
    sf_assert_contains(get(second), "[|");
    sf_assert_contains(get("/new"), "[one|");
    sf_assert_header(post("/new", token_on(get("/new")), "sf_discard=//elsewhere"), "Location",
                     "/new");
    assert_int_equal(count("sf_form_drafts"), 0);
    assert_int_equal(runs, 1);
}

static void an_older_form_shows_both_texts_before_it_replaces(void **state)
{
    const char *older = token_on(get("/motto"));
    sf_assert_status(post("/motto", token_on(get("/motto")), "text=newer"), 303);

    /* Neither a refusal, a switch of language nor a draft gives the text a newer version. */
    older = token_on(post("/motto", older, "text="));
    older = token_on(post("/motto", older, "text=mine&sf_locale=en"));
    post_signed_out("/motto", older, "text=mine");
    const sf_test_response *conflict = post("/motto", token_on(get("/motto")), "text=mine");
    sf_assert_status(conflict, 409);
    sf_assert_contains(conflict, "[mine|newer]");

    conflict = post("/motto", token_on(conflict), "text=mine&sf_locale=en");
    sf_assert_contains(conflict, "[mine|newer]");
    sf_assert_status(post("/motto", token_on(conflict), "text=mine"), 303);
    assert_int_equal(count("motto WHERE text = 'mine'"), 1);
    assert_int_equal(count("sf_form_drafts"), 0);
}

static void text_around_a_nul_comes_back(void **state)
{
    const sf_test_response *refused = post("/new", token_on(get("/new")), "text=a%00b%2500");
    sf_assert_status(refused, 400);
    sf_assert_contains(refused, "[ab%00|");
    assert_int_equal(runs, 0);
}

static void a_refused_next_page_says_that_the_form_is_saved(void **state)
{
    sf_assert_status(get("/scarce"), 200);
    assert_null(strstr(get("/scarce")->body, "is saved"));
    post("/new", token_on(get("/new")), "text=a");
    sf_assert_contains(get("/scarce"), "What you sent is saved");
    get("/new");
    assert_null(strstr(get("/scarce")->body, "is saved"));
}

static void a_wait_outlasts_a_switch_of_language(void **state)
{
    const char *token = token_on(get("/guess"));
    post("/guess", token, "text=a");
    sf_assert_contains(post("/guess", token, "text=a"), "in 90 seconds");
    sf_test_advance(site, "10s");
    sf_assert_contains(post("/guess", token, "text=a&sf_locale=de"), "80 Sekunden");
    sf_assert_contains(post("/guess", token, "text=a&sf_locale=en"), "80 seconds");
    assert_null(strstr(get("/new")->body, "seconds"));
    sf_test_advance(site, "80s");
    assert_null(strstr(post("/guess", token, "text=a&sf_locale=de")->body, "Sekunde"));
}

static void a_download_leads_to_sign_in_and_back(void **state)
{
    sf_test_sign_in(visitor, NULL);
    sf_assert_header(get("/download"), "Location", "/login?next=%2Fdownload");
    sf_assert_status(ask("GET", "/download", NULL, NULL), 401);
}

#define TEST(name) cmocka_unit_test_setup(name, start)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_post_whose_claim_was_taken_over_stores_nothing),
        TEST(a_slow_post_keeps_its_claim),
        TEST(what_was_stored_is_not_stored_again),
        TEST(a_post_past_the_limit_on_claims_is_still_stored_once),
        TEST(a_violated_constraint_is_the_handlers_to_see),
        TEST(drafts_and_results_outlast_a_rotation),
        TEST(each_tab_keeps_its_text_until_it_is_saved_or_cancelled),
        TEST(an_older_form_shows_both_texts_before_it_replaces),
        TEST(text_around_a_nul_comes_back),
        TEST(a_refused_next_page_says_that_the_form_is_saved),
        TEST(a_wait_outlasts_a_switch_of_language),
        TEST(a_download_leads_to_sign_in_and_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

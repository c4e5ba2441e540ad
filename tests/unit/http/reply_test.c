#include "support/site.h"

#include <sys/stat.h>

static const char *folder;

static const char *value(sf_request *req)
{
    return sf_request_field(req, "value");
}

static sf_response *cookie(sf_request *req)
{
    sf_reply_cookie(req, &(sf_cookie){ .name = "jar", .value = value(req), .maxAge = 60 });
    const char *had = sf_request_cookie(req, "jar");
    return sf_reply(req, 200, had ? SF_JSON("had", had) : SF_JSON());
}

static sf_response *header(sf_request *req)
{
    sf_reply_cookie(req, &(sf_cookie){ .name = "jar", .value = "set" });
    sf_reply_header(req, "X-Content-Type-Options", value(req));
    return sf_reply_empty(req, 204);
}

static sf_response *redirect(sf_request *req)
{
    return sf_reply_redirect(req, value(req));
}

static sf_response *download(sf_request *req)
{
    return sf_reply_download(req, value(req), (sf_bytes){ "a\0b", 3 });
}

static sf_response *file(sf_request *req)
{
    return sf_reply_file(req, folder, value(req));
}

static sf_response *mistake(sf_request *req)
{
    switch (*value(req)) {
    case 'j':
        return sf_reply(req, 200, SF_JSON("text", "caf\xe9"));
    case 's':
        return sf_reply_empty(req, 1000);
    case 't':
        return sf_reply_template(req, 200, "missing.html", SF_JSON());
    case 'h':
        sf_reply_header(req, "Content-Length", "0");
        return say_ok(req);
    case 'l':
        return sf_reply_row(req, 200, sf_db_query(sf_request_db(req), "SELECT $1", "caf\xe9"));
    case 'q':
        sf_db_query(sf_request_db(req), "SELECT absent");
        return say_ok(req);
    default:
        return NULL;
    }
}

static sf_response *store(sf_request *req)
{
    sf_db *db = sf_request_db(req);
    sf_db_begin(db);
    sf_rows *added = sf_db_query(db, "INSERT INTO names VALUES ($1) RETURNING name", value(req));
    if (sf_request_header(req, "X-Leave-Early"))
        return sf_reply_empty(req, 400);
    if (sf_rows_status(added) == SF_OK && !sf_request_header(req, "X-Forget"))
        sf_db_commit(db);
    return sf_reply_row(req, 201, added);
}

#define WITH_VALUE(path, handler)                                                                  \
    ROUTE(SF_GET(path, handler), .fields = SF_FIELDS({ .name = "value", .in = SF_QUERY }))

static const sf_module module = {
    ROUTES(WITH_VALUE("/cookie", cookie), WITH_VALUE("/header", header),
           WITH_VALUE("/redirect", redirect), WITH_VALUE("/download", download),
           WITH_VALUE("/file", file), WITH_VALUE("/mistake", mistake), WITH_VALUE("/store", store)),
    .files = (const sf_file[]){ { .path = "migrations/001-names.sql",
                                  .data = "CREATE TABLE names (name TEXT PRIMARY KEY)" },
                                { 0 } },
};

static int start(void **state)
{
    site_start(module, NULL);
    return 0;
}

static void a_cookie_holds_any_text_until_it_expires(void **state)
{
    sf_assert_header(sf_test_get(visitor, "/cookie?value=%C3%A9%3B%0D%0A"), "Set-Cookie",
                     "jar=%C3%A9%3B%0D%0A; Path=/; SameSite=Lax; HttpOnly; Max-Age=60");
    sf_assert_json(sf_test_get(visitor, "/cookie"), "had", "é;\r\n");
    sf_assert_json(sf_test_get(visitor, "/cookie?value=a"), "had", NULL);
    sf_test_advance(site, "1m");
    sf_assert_json(sf_test_get(visitor, "/cookie"), "had", NULL);
    sf_assert_json(
        ask("GET", "/cookie", SF_NAMES("Cookie: ajar=1; jar", "cookie: jar = \"2\" "), NULL), "had",
        "2");
    sf_assert_status(
        sf_test_get(visitor, scratch_printf("/cookie?value=%s", scratch_repeat("x", 4096))), 500);
}

static void over_https_only_host_cookies_count(void **state)
{
    site_start(module, SF_NAMES("SF_BASE_URL=https://shop.example"));
    const sf_test_response *response =
        ask("GET", "/cookie?value=a", SF_NAMES("Cookie: jar=planted"), NULL);
    sf_assert_json(response, "had", NULL);
    sf_assert_header(response, "Set-Cookie",
                     "__Host-jar=a; Path=/; SameSite=Lax; HttpOnly; Secure; Max-Age=60");
    sf_assert_json(sf_test_get(visitor, "/cookie"), "had", "a");
}

static void text_never_becomes_a_header_line(void **state)
{
    assert_int_equal(
        count_of(sf_test_get(visitor, "/header?value=own")->head, "X-Content-Type-Options: own"),
        1);
    const sf_test_response *response = sf_test_get(visitor, "/header?value=a%0D%0AX-Evil:+1");
    sf_assert_status(response, 500);
    sf_assert_header(response, "X-Evil", NULL);
    sf_assert_header(response, "Set-Cookie", NULL);

    sf_assert_header(sf_test_get(visitor, "/redirect?value=/a%0D%0Ab+%C3%A9"), "Location",
                     "/a%0D%0Ab%20%C3%A9");
    response = sf_test_get(visitor, "/download?value=%22%0A%C3%A9.CSV");
    sf_assert_header(
        response, "Content-Disposition",
        "attachment; filename=\"%22%0A%C3%A9.CSV\"; filename*=UTF-8''%22%0A%C3%A9.CSV");
    sf_assert_header(response, "Content-Type", "text/csv; charset=utf-8");
    assert_int_equal(response->size, 3);
}

static void a_local_path_cannot_climb_out_of_the_prefix(void **state)
{
    for (const char *const *path = SF_NAMES("/..", "/../x", "/app/../x", "/%2e%2E/x", "/.%2e?a",
                                            "/..#a", "/.. ", "/..%2Fx", "/app%2f../x");
         *path; path++)
        if (sf_path_is_local(*path))
            fail_msg("%s passed for local", *path);
    for (const char *const *path =
             SF_NAMES("/", "/./a", "/...", "/..a", "/a../b", "/a?b=/../c", "/a#/..", "/%2");
         *path; path++)
        if (!sf_path_is_local(*path))
            fail_msg("%s did not pass for local", *path);
}

static void files_have_etags_and_stay_in_their_folder(void **state)
{
    const char *outer = scratch_folder();
    const char *secret = scratch_write(outer, "secret", "hunter2");
    folder = scratch_printf("%s/public", outer);
    mkdir(folder, 0700);
    scratch_write(folder, "a.txt", "hello");
    scratch_write(folder, ".env", "hunter2");
    assert_int_equal(symlink(secret, scratch_printf("%s/link", folder)) |
                         symlink(outer, scratch_printf("%s/up", folder)),
                     0);

    assert_string_equal(sf_test_get(visitor, "/file?value=a.txt")->body, "hello");
    for (const char *const *path = SF_NAMES("/file?value=a.txt", "/static/steadfast.css"); *path;
         path++) {
        const char *etag = sf_test_header(sf_test_get(visitor, *path), "ETag");
        sf_assert_status(
            ask("GET", *path, SF_NAMES(scratch_printf("If-None-Match: \"x\", W/%s", etag)), NULL),
            304);
        sf_assert_status(ask("GET", *path, SF_NAMES("If-None-Match: \"x\""), NULL), 200);
    }
    for (const char *const *path = SF_NAMES("../secret", "%2e%2e%2fsecret", secret, "link",
                                            "up/secret", ".env", "", "a.txt/");
         *path; path++)
        sf_assert_status(sf_test_get(visitor, scratch_printf("/file?value=%s", *path)), 404);
    sf_assert_status(sf_test_get(visitor, "/static/../templates/error.html"), 404);
}

static void a_mistake_is_a_500_whose_cause_is_in_the_log_alone(void **state)
{
    const char *const cases[][2] = {
        { "json", "UTF-8" },
        { "status", "1000 is not a status" },
        { "template", "missing.html" },
        { "header", "the server's to set" },
        { "latin-1", "$1 is not UTF-8" },
        { "query", "no such column" },
        { "null", "returned NULL" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const sf_test_response *response =
            sf_test_get(visitor, scratch_printf("/mistake?value=%s", cases[i][0]));
        sf_assert_status(response, 500);
        sf_assert_json(response, "error", "Something went wrong on our side.");
        assert_has(response->log, cases[i][1]);
    }
}

static void leaving_early_rolls_back_and_a_conflict_is_409(void **state)
{
    sf_assert_status(ask("GET", "/store?value=ada", SF_NAMES("X-Leave-Early: 1"), NULL), 400);
    sf_assert_status(ask("GET", "/store?value=ada", SF_NAMES("X-Forget: 1"), NULL), 500);
    assert_has(sf_test_log(site), "never committed");
    sf_assert_json(sf_test_get(visitor, "/store?value=ada"), "name", "ada");
    sf_assert_status(sf_test_get(visitor, "/store?value=ada"), 409);
}

static void a_page_runs_only_the_sites_own_scripts(void **state)
{
    start(state);
    sf_assert_header(
        ask("GET", "/nowhere", SF_NAMES("Accept: text/html"), NULL), "Content-Security-Policy",
        "default-src 'none'; style-src 'self'; img-src 'self' data:; script-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, NULL)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_cookie_holds_any_text_until_it_expires),
        TEST(over_https_only_host_cookies_count),
        TEST(text_never_becomes_a_header_line),
        TEST(a_local_path_cannot_climb_out_of_the_prefix),
        TEST(files_have_etags_and_stay_in_their_folder),
        TEST(a_mistake_is_a_500_whose_cause_is_in_the_log_alone),
        cmocka_unit_test(a_page_runs_only_the_sites_own_scripts),
        TEST(leaving_early_rolls_back_and_a_conflict_is_409),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

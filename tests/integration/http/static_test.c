/* Embedded files: compression, URLs that name a version, and the index of a folder. */
#include "support/site.h"

#include <stdio.h>

#define CSS "/static/steadfast.css"
#define TEXT(name, text)                                                                           \
    {                                                                                              \
        name, text, sizeof(text) - 1, "\"abc\""                                                    \
    }

static const sf_test_response *get(const char *path, const char *encodings)
{
    return ask("GET", path, SF_NAMES(scratch_printf("Accept-Encoding: %s", encodings)), NULL);
}

static const char *gunzip(const sf_test_response *response)
{
    const char *path = scratch_printf("%s/body", scratch_folder());
    FILE *file = fopen(scratch_printf("%s.gz", path), "wb");
    assert_int_equal(fwrite(response->body, 1, response->size, file), response->size);
    assert_int_equal(fclose(file), 0);
    assert_exit(process_start(SF_NAMES("gzip", "-d", scratch_printf("%s.gz", path)), NULL, NULL),
                0);
    return scratch_read(path);
}

static void a_file_is_compressed_for_those_who_accept_it(void **state)
{
    site_start((sf_module){ 0 }, NULL);
    const sf_test_response *plain = sf_test_get(visitor, CSS), *packed = get(CSS, "br, GZIP;q=0.5");
    sf_assert_header(plain, "Content-Encoding", NULL);
    sf_assert_header(plain, "Vary", "Accept-Encoding");
    sf_assert_header(packed, "Content-Encoding", "gzip");
    sf_assert_header(packed, "Content-Type", "text/css; charset=utf-8");
    sf_assert_header(packed, "Vary", "Accept-Encoding");
    assert_true(packed->size < plain->size / 2);
    assert_string_equal(gunzip(packed), plain->body);
    /* Neither a name nor the time of the build is in it. */
    assert_memory_equal(packed->body, "\x1f\x8b\x08\0\0\0\0\0", 8);

    for (const char *const *refusal = SF_NAMES("identity", "br", "gzip;q=0, *", "*;q=0"); *refusal;
         refusal++)
        sf_assert_header(get(CSS, *refusal), "Content-Encoding", NULL);

    const char *cached = scratch_printf("If-None-Match: %s", sf_test_header(packed, "ETag"));
    const sf_test_response *fresh =
        ask("GET", CSS, SF_NAMES(cached, "Accept-Encoding: gzip"), NULL);
    sf_assert_status(fresh, 304);
    sf_assert_header(fresh, "Vary", "Accept-Encoding");
    sf_assert_status(ask("GET", CSS, SF_NAMES(cached), NULL), 200);

    const sf_test_response *parts =
        ask("GET", CSS, SF_NAMES("Range: bytes=0-9,20-29", "Accept-Encoding: gzip"), NULL);
    sf_assert_status(parts, 206);
    sf_assert_header(parts, "Content-Encoding", NULL);
    sf_assert_contains(parts, scratch_printf("%.10s", plain->body + 20));
}

static void a_page_links_to_a_version_that_can_be_cached_for_good(void **state)
{
    site_start((sf_module){ 0 }, NULL);
    const char *link =
        strstr(ask("GET", "/no", SF_NAMES("Accept: text/html"), NULL)->body, CSS "?");
    assert_non_null(link);
    const char *url = scratch_printf("%.*s", (int)strcspn(link, "\""), link);
    sf_assert_header(get(url, "gzip"), "Cache-Control", "public, max-age=31536000, immutable");
    sf_assert_header(get(CSS, "gzip"), "Cache-Control", "no-cache");
    sf_assert_header(get(CSS "?v=older", "gzip"), "Cache-Control", "no-cache");
}

static void a_replaced_file_has_its_own_version_and_not_the_old_twin(void **state)
{
    static const sf_file files[] = {
        TEXT("static/steadfast.css", "mine"),
        TEXT("templates/error.html",
             "{{static/steadfast.css}} {{#t}}See {{static/steadfast.css}}{{/t}}"),
        { 0 },
    };
    site_start((sf_module){ .files = files }, NULL);
    assert_string_equal(get(CSS, "gzip")->body, "mine");
    assert_string_equal(ask("GET", "/no", SF_NAMES("Accept: text/html"), NULL)->body,
                        "static/steadfast.css?v=abc See static/steadfast.css?v=abc");

    static const sf_file misspelt[] = {
        TEXT("templates/a.html", "\n{{#a}}{{#t}}See {{static/nope.css}}{{/t}}{{/a}}"), { 0 }
    };
    assert_site_refused((sf_module){ .files = misspelt }, NULL,
                        "templates/a.html:2: there is no file \"static/nope.css\"");
}

static void a_folder_can_have_an_index(void **state)
{
    static const sf_file files[] = {
        TEXT("static/bare/a.txt", "a"),
        TEXT("static/help/index.html", "help"),
        TEXT("static/index.html", "top"),
        { 0 },
    };
    site_start((sf_module){ .files = files }, NULL);
    assert_string_equal(sf_test_get(visitor, "/static/")->body, "top");
    assert_string_equal(sf_test_get(visitor, "/static/help/")->body, "help");
    sf_assert_header(sf_test_get(visitor, "/static/help/"), "Content-Type",
                     "text/html; charset=utf-8");
    sf_assert_header(sf_test_get(visitor, "/static/help?a=1"), "Location", "/static/help/?a=1");
    sf_assert_status(sf_test_get(visitor, "/static/bare/"), 404);
}

static sf_response *user_interface(sf_request *req)
{
    return sf_reply_single_page(req, "ui", sf_request_field(req, "path"));
}

static const sf_route interface_route = { SF_GET("/*path", user_interface) };
static const sf_file bundle[] = {
    TEXT("gzip/static/ui/app.js", "gzipped"),
    TEXT("static/ui/app.js", "script"),
    TEXT("static/ui/app.js.br", "brotli"),
    TEXT("static/ui/index.html", "index"),
    { 0 },
};

static void a_bundlers_brotli_file_goes_before_gzip(void **state)
{
    site_start((sf_module){ .files = bundle }, NULL);
    const sf_test_response *response = get("/static/ui/app.js", "gzip, deflate, br");
    assert_string_equal(response->body, "brotli");
    sf_assert_header(response, "Content-Encoding", "br");
    sf_assert_header(response, "Content-Type", "text/javascript; charset=utf-8");
    assert_string_equal(get("/static/ui/app.js", "gzip, br;q=0")->body, "gzipped");
    assert_string_equal(get("/static/ui/app.js", "identity")->body, "script");
}

static void a_single_page_app_gets_its_index_for_pages_alone(void **state)
{
    site_start((sf_module){ ROUTES(&interface_route), .files = bundle }, NULL);
    const char *const *browser = SF_NAMES("Accept: text/html,*/*;q=0.8");
    assert_string_equal(ask("GET", "/app.js", browser, NULL)->body, "script");
    assert_string_equal(ask("GET", "/", NULL, NULL)->body, "index");
    assert_string_equal(ask("GET", "/ports/3", SF_NAMES("Accept: */*"), NULL)->body, "index");
    assert_string_equal(ask("GET", "/hosts/10.0.0.1", browser, NULL)->body, "index");
    sf_assert_status(ask("GET", "/gone.js", SF_NAMES("Accept: */*"), NULL), 404);
    sf_assert_status(ask("GET", "/api/gone", SF_NAMES("Accept: application/json"), NULL), 404);
    sf_assert_status(ask("GET", "/../steadfast.css", NULL, NULL), 404);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bundlers_brotli_file_goes_before_gzip),
        cmocka_unit_test(a_single_page_app_gets_its_index_for_pages_alone),
        cmocka_unit_test(a_file_is_compressed_for_those_who_accept_it),
        cmocka_unit_test(a_page_links_to_a_version_that_can_be_cached_for_good),
        cmocka_unit_test(a_replaced_file_has_its_own_version_and_not_the_old_twin),
        cmocka_unit_test(a_folder_can_have_an_index),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

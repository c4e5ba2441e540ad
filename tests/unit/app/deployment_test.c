/* An app under a path, beside another on its host, and called from a mobile shell. */
#include "support/site.h"

static sf_response *redirect(sf_request *req)
{
    return sf_reply_redirect(req, sf_request_field(req, "to"));
}

static sf_response *swap_cookie(sf_request *req)
{
    sf_reply_cookie(req, &(sf_cookie){ .name = "jar", .value = "new" });
    return sf_reply(req, 200,
                    SF_JSON("had", sf_request_cookie(req, "jar"), "in", sf_request_language(req)));
}

static const sf_route redirect_route = {
    SF_GET("/go", redirect),
    .fields = SF_FIELDS({ .name = "to", .in = SF_QUERY }),
};
static const sf_route cookie_route = { SF_POST("/jar", swap_cookie) };
static const sf_module module = { ROUTES(&redirect_route, &cookie_route) };

static void assert_leads(const char *given, const char *location)
{
    sf_assert_header(sf_test_get(visitor, scratch_printf("/go?to=%s", given)), "Location",
                     location);
}

static void redirects_and_pages_keep_the_base_urls_path(void **state)
{
    site_start(module, SF_NAMES("SF_BASE_URL=https://example.com/App/"));
    assert_leads("/", "/App/");
    assert_leads("/App/x", "/App/App/x");
    assert_leads("//example.org/x", "//example.org/x");
    assert_leads("https://example.org/x", "https://example.org/x");
    assert_leads("x", "x");

    const sf_test_response *page = ask("GET", "/nope", SF_NAMES("Accept: text/html"), NULL);
    sf_assert_contains(page, "href=\"/App/static/steadfast");
    for (const char *link = page->body; (link = strstr(link, "=\"/")); link++)
        assert_memory_equal(link, "=\"/App/", 7);
}

static void a_cookie_prefix_keeps_two_apps_apart(void **state)
{
    site_start(module, SF_NAMES("SF_COOKIE_PREFIX=shop_", "SF_BASE_URL=https://example.com"));
    const sf_test_response *response =
        ask("POST", "/jar", SF_NAMES("Cookie: __Host-jar=theirs; __Host-shop_jar=ours; locale=de"),
            NULL);
    sf_assert_json(response, "had", "ours");
    sf_assert_json(response, "in", "de");
    assert_string_equal(sf_test_cookie(visitor, "__Host-shop_jar"), "new");

    assert_site_refused(module, SF_NAMES("SF_COOKIE_PREFIX=a;b"), "SF_COOKIE_PREFIX");
    assert_site_refused(module, SF_NAMES("SF_COOKIE_PREFIX=__Host-"), "SF_COOKIE_PREFIX");
}

static void a_trusted_origin_may_have_any_scheme(void **state)
{
    site_start(module,
               SF_NAMES("SF_TRUSTED_ORIGINS=Capacitor://localhost/, chrome-extension://ab"));
    for (const char *const *origin = SF_NAMES("capacitor://localhost", "chrome-extension://ab");
         *origin; origin++) {
        const sf_test_response *response = ask(
            "POST", "/jar",
            SF_NAMES(scratch_printf("Origin: %s", *origin), "Sec-Fetch-Site: cross-site"), NULL);
        sf_assert_status(response, 200);
        sf_assert_header(response, "Access-Control-Allow-Origin", *origin);
    }
    sf_assert_status(ask("POST", "/jar", SF_NAMES("Origin: ionic://localhost"), NULL), 403);

    assert_site_refused(module, SF_NAMES("SF_TRUSTED_ORIGINS=null"), "SF_TRUSTED_ORIGINS");
    assert_site_refused(module, SF_NAMES("SF_BASE_URL=capacitor://localhost"), "SF_BASE_URL");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(redirects_and_pages_keep_the_base_urls_path),
        cmocka_unit_test(a_cookie_prefix_keeps_two_apps_apart),
        cmocka_unit_test(a_trusted_origin_may_have_any_scheme),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

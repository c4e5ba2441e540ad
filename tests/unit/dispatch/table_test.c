#include "support/site.h"

#include <sf/auth.h>

static const sf_limit *no_limit(sf_request *req)
{
    return NULL;
}

static void a_faulty_route_stops_start_up_with_its_file_and_line(void **state)
{
    const struct {
        sf_route route;
        const char *fault;
    } cases[] = {
        { { SF_GET("/a", say_ok), .rateLimit = { .points = 5 } }, "needs a duration" },
        { { SF_GET("/a", say_ok), .rateLimit = { .by = SF_BY_USER } }, "needs points" },
        { { SF_GET("/a", say_ok), .rateLimit = { .choose = no_limit, .keyPrefix = "plan" } },
          "needs its usual numbers" },
        { { SF_GET("/a", say_ok),
            .rateLimit = { .limit = 2, .window = "1m", .keyPrefix = "taken" } },
          "different limit" },
        { { SF_GET("/a", say_ok),
            .rateLimits = SF_LIMITS({ .limit = 1, .window = "1m", .keyPrefix = "x" },
                                    { .limit = 1, .window = "1m", .keyPrefix = "x" }) },
          "count twice" },
        { { SF_GET("/first/:other", say_ok) }, "duplicate of the route at " },
        { { SF_GET("/a", say_ok), .middleware = SF_NAMES("nope") },
          "no middleware is named \"nope\"" },
        { { SF_GET("/a", say_ok), .handlerLimits = SF_NAMES("nope") }, "no module lists a limit" },
        { { SF_PUT("/a", say_ok),
            .fields = SF_FIELDS({ .name = "a", .type = SF_UPLOAD, .max = 2 << 20 }) },
          ".maxBody" },
        { { SF_GET("/a", NULL) }, "no handler" },
        { { SF_GET("/a", say_ok), .form = say_ok }, ".page = true" },
        { { SF_ROUTE("get", "/a", say_ok) }, "the method must be" },
        { { SF_GET("a", say_ok) }, "starts with" },
        { { SF_GET("/{id}", say_ok) }, "as :name" },
        { { SF_GET("/*a/b", say_ok) }, "only the last" },
        { { SF_GET("/:a.json", say_ok) }, "whole segment" },
        { { SF_GET("/:a/:a", say_ok) }, "twice" },
        { { SF_GET("/:a/:b/:c/:d/:e/:f/:g/:h/:i", say_ok) }, "up to 8" },
        { { SF_GET("/a", say_ok), .fields = SF_FIELDS({ .name = "q" }) }, "SF_QUERY" },
        { { SF_PUT("/:id", say_ok), .fields = SF_FIELDS({ .name = "id" }) }, "SF_PATH" },
        { { SF_PUT("/a", say_ok), .fields = SF_FIELDS({ .name = "id", .in = SF_PATH }) },
          "not a parameter" },
        { { SF_PUT("/a", say_ok), .fields = SF_FIELDS({ .name = "a" }, { .name = "a" }) },
          "declared twice" },
        { { SF_PUT("/a", say_ok), .fields = SF_FIELDS({ .name = "a.b" }) }, "no dot" },
        { { SF_PUT("/a", say_ok), .fields = SF_FIELDS({ .name = "a", .min = 2, .max = 1 }) },
          "above its .max" },
        { { SF_PUT("/a", say_ok), .fields = SF_FIELDS({ .name = "a", .type = SF_OBJECT }) },
          "or neither" },
        { { SF_PUT("/a", say_ok),
            .fields = SF_FIELDS({ .name = "a", .required = true, .fallback = "x" }) },
          ".fallback" },
        { { SF_PUT("/a", say_ok),
            .fields = SF_FIELDS({ .name = "a", .type = SF_UPLOAD, .in = SF_QUERY }) },
          "only a body" },
    };
    const sf_route first = { SF_GET("/first/:id", say_ok),
                             .rateLimit = { .limit = 1, .window = "1m", .keyPrefix = "taken" } };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const sf_module module = { ROUTES(&first, &cases[i].route) };
        assert_site_refused(module, SF_NAMES("RATE_LIMIT_ENABLED=false"), cases[i].fault);
        assert_site_refused(module, NULL, scratch_printf("table_test.c:%d: ", cases[i].route.line));
    }
}

static void require_auth_needs_a_module_that_authenticates(void **state)
{
    const sf_module lone = { .name = "lone",
                             ROUTES(ROUTE(SF_GET("/a", say_ok), .requireAuth = true)) };
    sf_error error;
    sf_test_try_start(&(sf_app_options){ .modules = (const sf_module *[]){ &lone, NULL } }, NULL,
                      &error);
    assert_has(error.message, "need a module that authenticates");
    assert_int_equal(
        sf_test_try_start(
            &(sf_app_options){ .modules = (const sf_module *[]){ &lone, &sf_auth_module, NULL } },
            NULL, &error),
        SF_OK);
}

static sf_response *show_id(sf_request *req)
{
    return sf_reply(
        req, 200, SF_JSON("number", sf_request_int(req, "id"), "id", sf_request_field(req, "id")));
}

static sf_response *show_rest(sf_request *req)
{
    return sf_reply(req, 200, SF_JSON("rest", sf_request_field(req, "rest")));
}

static void paths_match_exactly_and_literals_come_first(void **state)
{
    site_start(
        (sf_module){ ROUTES(ROUTE(SF_GET("/a/*rest", show_rest)), ROUTE(SF_GET("/a/:id", show_id)),
                            ROUTE(SF_GET("/a/new", say_ok)), ROUTE(SF_POST("/b", say_ok))) },
        NULL);
    sf_assert_json(sf_test_get(visitor, "/a/new"), "ok", "true");
    sf_assert_json(sf_test_get(visitor, "/a/x%2Fy+%C3%A9"), "id", "x/y+é");
    sf_assert_json(sf_test_get(visitor, "/a/42"), "number", "42");
    sf_assert_json(sf_test_get(visitor, "/a/new/z"), "rest", "new/z");
    sf_assert_status(sf_test_get(visitor, "/a/%00"), 400);
    for (const char *const *path = SF_NAMES("/B", "/b/", "//b", "/./b", "/%62", "/bb", "b", "/a");
         *path; path++)
        sf_assert_status(ask("POST", *path, NULL, NULL), 404);

    sf_assert_status(sf_test_get(visitor, "/b"), 405);
    sf_assert_header(ask("BREW", "/a/new", NULL, NULL), "Allow", "GET, HEAD");
    sf_assert_header(ask("GET", "/nowhere", SF_NAMES("Accept: text/html"), NULL), "Content-Type",
                     "text/html; charset=utf-8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_faulty_route_stops_start_up_with_its_file_and_line),
        cmocka_unit_test(require_auth_needs_a_module_that_authenticates),
        cmocka_unit_test(paths_match_exactly_and_literals_come_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What an app's own routes, middleware and commands take over from a library's. */
#include "support/site.h"

#include <sf/auth.h>

static sf_response *say_mine(sf_request *req)
{
    return sf_reply(req, 200, SF_JSON("whose", "mine"));
}

static void an_apps_route_replaces_a_built_in_one_in_any_order(void **state)
{
    const sf_module own = {
        .name = "own",
        ROUTES(ROUTE(SF_GET("/readyz", say_mine)), ROUTE(SF_GET("/static/*name", say_mine)),
               ROUTE(SF_GET("/api/me", say_mine)), ROUTE(SF_GET("/login", say_mine)),
               ROUTE(SF_GET("/metrics", say_mine))),
    };
    const sf_module *orders[][3] = { { &own, &sf_auth_pages_module },
                                     { &sf_auth_pages_module, &own } };
    for (size_t i = 0; i < COUNT(orders); i++) {
        sf_test *test = sf_test_new(&(sf_app_options){ .modules = orders[i] },
                                    SF_NAMES("SF_METRICS_TOKEN=0123456789abcdef0123456789abcdef"));
        sf_test_client *client = sf_test_connect(test, NULL);
        for (const char *const *path =
                 SF_NAMES("/readyz", "/static/icon.svg", "/api/me", "/login", "/metrics");
             *path; path++)
            sf_assert_json(sf_test_get(client, *path), "whose", "mine");
        sf_assert_status(sf_test_post(client, "/login", "email="), 422);
        sf_test_free(test);
    }
}

static void only_the_same_pattern_replaces_and_two_of_the_apps_are_a_duplicate(void **state)
{
    site_start((sf_module){ ROUTES(ROUTE(SF_GET("/static/:name", say_mine)),
                                   ROUTE(SF_GET("/readyz/", say_mine))) },
               NULL);
    sf_assert_json(sf_test_get(visitor, "/readyz"), "ok", "true");
    sf_assert_status(sf_test_get(visitor, "/static/a/b"), 404);

    const sf_route mine = { SF_GET("/readyz", say_mine) };
    const sf_module other = { .name = "other", ROUTES(&mine) };
    assert_site_refused(
        (sf_module){ .needs = (const sf_module *[]){ &other, NULL }, ROUTES(&mine) }, NULL,
        "duplicate");
    assert_site_refused((sf_module){ .replaceable = true, ROUTES(&mine, &mine) }, NULL,
                        "duplicate");
    site_start((sf_module){ .replaceable = true, ROUTES(&mine) }, NULL);
    sf_assert_json(sf_test_get(visitor, "/readyz"), "whose", "mine");
}

static sf_response *refuse(sf_request *req)
{
    return sf_reply_empty(req, 403);
}

static const sf_module guarding = {
    .name = "library",
    .replaceable = true,
    .middleware =
        (const sf_middleware *[]){ &(sf_middleware){ .name = "guard", .run = refuse },
                                   &(sf_middleware){ .name = "lent", .run = refuse }, NULL },
    ROUTES(ROUTE(SF_GET("/theirs", say_ok), .middleware = SF_NAMES("guard"))),
};

static void each_side_keeps_its_own_middleware_of_one_name(void **state)
{
    site_start(
        (sf_module){ .needs = (const sf_module *[]){ &guarding, NULL },
                     .middleware =
                         (const sf_middleware *[]){
                             &(sf_middleware){ .name = "guard", .run = say_mine }, NULL },
                     ROUTES(ROUTE(SF_GET("/ours", say_ok), .middleware = SF_NAMES("guard")),
                            ROUTE(SF_GET("/borrowed", say_ok), .middleware = SF_NAMES("lent"))) },
        NULL);
    sf_assert_json(sf_test_get(visitor, "/ours"), "whose", "mine");
    sf_assert_status(sf_test_get(visitor, "/theirs"), 403);
    sf_assert_status(sf_test_get(visitor, "/borrowed"), 403);
}

static const char *ran;

static sf_status run_theirs(const sf_task *task, sf_error *error)
{
    ran = "theirs";
    return SF_OK;
}

static sf_status run_ours(const sf_task *task, sf_error *error)
{
    ran = "ours";
    return SF_OK;
}

static void an_apps_command_comes_first(void **state)
{
    const sf_module library = {
        .name = "library",
        .replaceable = true,
        .commands = (const sf_command[]){ { .name = "jobs list", .maxArgs = 1, .run = run_theirs },
                                          { .name = "sync", .run = run_theirs },
                                          { 0 } },
    };
    const sf_module own = {
        .name = "own",
        .commands = (const sf_command[]){ { .name = "jobs", .maxArgs = 1, .run = run_ours },
                                          { .name = "sync", .run = run_ours },
                                          { .name = "check", .run = run_ours },
                                          { 0 } },
    };
    const sf_app_options options = {
        .modules = (const sf_module *[]){ &library, &own, NULL },
        .settings = SF_NAMES(scratch_printf("SF_DATA_DIR=%s", scratch_folder())),
    };
    struct {
        int count;
        char *words[5];
        const char *whose;
    } cases[] = {
        { 2, { "app", "sync" }, "ours" },
        { 2, { "app", "check" }, "ours" },
        { 3, { "app", "jobs", "list" }, "ours" },
        { 4, { "app", "jobs", "list", "all" }, "theirs" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        ran = "neither";
        assert_int_equal(sf_main(cases[i].count, cases[i].words, &options), 0);
        assert_string_equal(ran, cases[i].whose);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_apps_route_replaces_a_built_in_one_in_any_order),
        cmocka_unit_test(only_the_same_pattern_replaces_and_two_of_the_apps_are_a_duplicate),
        cmocka_unit_test(each_side_keeps_its_own_middleware_of_one_name),
        cmocka_unit_test(an_apps_command_comes_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

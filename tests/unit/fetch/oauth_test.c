/* The cookies of sign-ins that are under way. The flows of OpenID Connect cover the rest. */
#include "support/account.h"
#include "support/scratch.h"

#include <sf/oauth.h>
#include <sf/sf.h>
#include <stdlib.h>
#include <string.h>

static const sf_oauth_client provider = { .authorizeUrl = "https://id.example.com/authorize",
                                          .id = "site",
                                          .returnPath = "/back" };

static sf_response *go(sf_request *req)
{
    const char *state = strstr(sf_oauth_start(req, &provider, NULL), "state=") + strlen("state=");
    return sf_reply(req, 200, SF_JSON("state", sf_arena_copy(sf_request_arena(req), state, 43)));
}

static sf_response *back(sf_request *req)
{
    sf_oauth_grant grant;
    sf_status status = sf_oauth_finish(req, &provider, &grant, NULL);
    return sf_reply(req, 200, SF_JSON("known", (bool)(status != SF_NOT_FOUND)));
}

static const sf_route go_route = { SF_GET("/go", go) };
static const sf_route back_route = { SF_GET("/back", back),
                                     .fields = SF_FIELDS(SF_OAUTH_FIELDS(SF_QUERY)) };
static const sf_module module = {
    .name = "client",
    .routes = (const sf_route *const[]){ &go_route, &back_route, NULL },
};

static const sf_app_options options = { .modules = (const sf_module *const[]){ &module, NULL } };

static void a_cookie_from_an_old_secret_or_with_a_later_end_does_not_count(void **state)
{
    sf_test *site = sf_test_new(&options, NULL);
    sf_test_client *browser = sf_test_connect(site, NULL);
    const char *given = sf_test_json(sf_test_get(browser, "/go"), "state");
    const char *path = scratch_printf("/back?state=%s", given);
    const char *name = scratch_printf("sf_oauth_%c", *given);
    const char *cookie = sf_test_cookie(browser, name);
    char *sealed;
    long long ends_at = strtoll(cookie, &sealed, 10);
    const sf_task *task = sf_test_task(site);
    const char *purpose = scratch_printf("sf-oauth %s %lld", provider.returnPath, ends_at);
    const char *kept = sf_app_unseal(task->app, task->arena, purpose, sealed + 1);
    assert_non_null(kept);

    const char *const *forgeries =
        SF_NAMES(scratch_printf("%lld.%s", ends_at, seal_with_leaked_secret(task, purpose, kept)),
                 scratch_printf("%lld%s", ends_at + 1, sealed), "1", "");
    for (; *forgeries; forgeries++) {
        const sf_test_request forged = {
            .method = "GET",
            .path = path,
            .headers = SF_NAMES(scratch_printf("Cookie: %s=%s", name, *forgeries)),
        };
        sf_assert_json(sf_test_send(sf_test_connect(site, NULL), &forged), "known", "false");
    }
    sf_assert_json(sf_test_get(browser, path), "known", "true");
    sf_test_free(site);
}

static void many_tabs_can_finish_and_the_oldest_give_way(void **state)
{
    sf_test *site = sf_test_new(&options, NULL);
    sf_test_client *browser = sf_test_connect(site, NULL);
    const char *paths[45];
    for (size_t i = 0; i < 45; i++) {
        paths[i] =
            scratch_printf("/back?state=%s", sf_test_json(sf_test_get(browser, "/go"), "state"));
        sf_test_advance(site, "1s");
    }
    for (size_t i = 0; i < 20; i++)
        sf_assert_json(sf_test_get(browser, paths[i]), "known", "false");
    for (size_t i = 30; i < 45; i++) {
        sf_assert_json(sf_test_get(browser, paths[i]), "known", "true");
        sf_assert_json(sf_test_get(browser, paths[i]), "known", "false");
    }
    sf_test_free(site);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cookie_from_an_old_secret_or_with_a_later_end_does_not_count),
        cmocka_unit_test(many_tabs_can_finish_and_the_oldest_give_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

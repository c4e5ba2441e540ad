/* The cookies of sign-ins that are under way. The flows of OpenID Connect cover the rest. */
#include "support/scratch.h"

#include <sf/oauth.h>
#include <sf/sf.h>
#include <string.h>

static const sf_oauth_client provider = { .authorizeUrl = "https://id.example.com/authorize",
                                          .id = "app",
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

/* A seal is all that a secret from before a rotation can still make. */
static void a_cookie_that_is_only_sealed_does_not_count(void **state)
{
    sf_test *app = sf_test_new(&options, NULL);
    sf_test_client *browser = sf_test_connect(app, NULL);
    const char *given = sf_test_json(sf_test_get(browser, "/go"), "state");
    const char *path = scratch_printf("/back?state=%s", given);
    const char *name = scratch_printf("sf_oauth_%c", *given);
    const char *cookie = sf_test_cookie(browser, name);
    const char *sealed = scratch_printf("%.*s", (int)(strrchr(cookie, '.') - cookie), cookie);

    for (const char *const *signature = SF_NAMES("", ".", ".wrong"); *signature; signature++) {
        const sf_test_request forged = {
            .method = "GET",
            .path = path,
            .headers = SF_NAMES(scratch_printf("Cookie: %s=%s%s", name, sealed, *signature)),
        };
        sf_assert_json(sf_test_send(sf_test_connect(app, NULL), &forged), "known", "false");
    }
    sf_assert_json(sf_test_get(browser, path), "known", "true");
    sf_test_free(app);
}

static void many_tabs_can_finish_and_the_oldest_give_way(void **state)
{
    sf_test *app = sf_test_new(&options, NULL);
    sf_test_client *browser = sf_test_connect(app, NULL);
    const char *paths[40];
    for (size_t i = 0; i < 40; i++) {
        paths[i] =
            scratch_printf("/back?state=%s", sf_test_json(sf_test_get(browser, "/go"), "state"));
        sf_test_advance(app, "1s");
    }
    for (size_t i = 0; i < 20; i++)
        sf_assert_json(sf_test_get(browser, paths[i]), "known", "false");
    for (size_t i = 30; i < 40; i++) {
        sf_assert_json(sf_test_get(browser, paths[i]), "known", "true");
        sf_assert_json(sf_test_get(browser, paths[i]), "known", "false");
    }
    sf_test_free(app);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cookie_that_is_only_sealed_does_not_count),
        cmocka_unit_test(many_tabs_can_finish_and_the_oldest_give_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

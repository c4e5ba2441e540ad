/* The cookie of a sign-in that is under way. The flows of OpenID Connect cover the rest. */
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

/* A seal is all that a secret from before a rotation can still make. */
static void a_cookie_that_is_only_sealed_does_not_count(void **state)
{
    const sf_app_options options = { .modules = (const sf_module *const[]){ &module, NULL } };
    sf_test *app = sf_test_new(&options, NULL);
    sf_test_client *browser = sf_test_connect(app, NULL);
    const char *path =
        scratch_printf("/back?state=%s", sf_test_json(sf_test_get(browser, "/go"), "state"));
    const char *cookie = sf_test_cookie(browser, "sf_oauth");
    const char *sealed = strchr(cookie, '.') ? strchr(cookie, '.') + 1 : cookie;

    for (const char *const *signature = SF_NAMES("", ".", "wrong."); *signature; signature++) {
        const sf_test_request forged = {
            .method = "GET",
            .path = path,
            .headers = SF_NAMES(scratch_printf("Cookie: sf_oauth=%s%s", *signature, sealed)),
        };
        sf_assert_json(sf_test_send(sf_test_connect(app, NULL), &forged), "known", "false");
    }
    sf_assert_json(sf_test_get(browser, path), "known", "true");
    sf_test_free(app);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cookie_that_is_only_sealed_does_not_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

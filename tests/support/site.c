#include "support/site.h"

sf_test *site;
sf_test_client *visitor;

static const sf_user *authenticate(sf_request *req)
{
    static const char *const all[] = { "admin", "beta", NULL };
    static const sf_user users[] = { { "ada", ADA, all + 1 }, { "root", NULL, all } };
    for (size_t i = 0; i < COUNT(users); i++)
        if (sf_secret_equal(sf_request_bearer(req), users[i].id))
            return &users[i];
    return NULL;
}

const sf_app_options *site_options(sf_module module)
{
    static const sf_module tokens = { .name = "tokens", .signIn.authenticate = authenticate };
    struct {
        sf_module module;
        const sf_module *modules[3];
        sf_app_options options;
    } *all = sf_arena_alloc(scratch_arena(), sizeof *all);
    all->module = module;
    all->module.name = module.name ? module.name : "site";
    all->modules[0] = &tokens;
    all->modules[1] = &all->module;
    all->options.modules = all->modules;
    return &all->options;
}

static void release(void *test)
{
    sf_test_free(test);
}

void site_start(sf_module module, const char *const *settings)
{
    site = scratch_defer(release, sf_test_new(site_options(module), settings));
    visitor = sf_test_connect(site, NULL);
}

void assert_site_refused(sf_module module, const char *const *settings, const char *part)
{
    sf_error error;
    if (sf_test_try_start(site_options(module), settings, &error) == SF_OK)
        fail_msg("The app started, where it should have said: %s", part);
    assert_has(error.message, part);
}

const sf_test_response *ask(const char *method, const char *path, const char *const *headers,
                            const char *body)
{
    return sf_test_send(
        visitor,
        &(sf_test_request){ .method = method, .path = path, .headers = headers, .body = body });
}

sf_response *say_ok(sf_request *req)
{
    return sf_reply(req, 200, SF_JSON("ok", true));
}

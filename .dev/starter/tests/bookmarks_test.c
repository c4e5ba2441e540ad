#include "app.h"

#include <sf/testing.h>

static int start_app(void **state)
{
    *state = sf_test_new(&app_options, NULL);
    return 0;
}

static int stop_app(void **state)
{
    sf_test_free(*state);
    return 0;
}

static sf_test_client *signed_in(sf_test *test)
{
    const char *password = "a-long-enough-password";
    assert_int_equal(
        sf_auth_add_user(sf_test_task(test), "ada@example.com", password, NULL, NULL, NULL), SF_OK);
    sf_test_client *ada = sf_test_connect(test, NULL);
    sf_assert_status(sf_test_post(ada, "/api/login", "email=ada@example.com&password=%s", password),
                     200);
    return ada;
}

static const sf_test_response *add(sf_test_client *client, int page)
{
    return sf_test_post(client, "/api/bookmarks", "url=https://example.com/%d", page);
}

static void strangers_are_refused(void **state)
{
    sf_assert_status(add(sf_test_connect(*state, NULL), 1), 401);
}

static void a_bookmark_is_added_once(void **state)
{
    sf_test_client *ada = signed_in(*state);
    sf_assert_json(add(ada, 1), "url", "https://example.com/1");
    sf_assert_status(add(ada, 1), 409);
}

static void the_sixth_in_a_minute_has_to_wait(void **state)
{
    sf_test_client *ada = signed_in(*state);
    for (int page = 1; page <= 5; page++)
        sf_assert_status(add(ada, page), 201);
    sf_assert_status(add(ada, 6), 429);
    sf_test_advance(*state, "1m");
    sf_assert_status(add(ada, 6), 201);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(strangers_are_refused, start_app, stop_app),
        cmocka_unit_test_setup_teardown(a_bookmark_is_added_once, start_app, stop_app),
        cmocka_unit_test_setup_teardown(the_sixth_in_a_minute_has_to_wait, start_app, stop_app),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Two apps that share nothing but PostgreSQL, Redis and the secret. */
/* test: needs-redis needs-postgresql */
#include "support/postgresql.h"
#include "support/redis.h"
#include "support/support.h"

static test_server *one, *two;

static int start(void **state)
{
    const char *const *settings = SF_NAMES(
        scratch_printf("SF_DATABASE_URL=%s", postgresql_url()), "SF_SECRET=the same on every host",
        "RATE_LIMIT_STRATEGY=redis", redis_start(NULL, NULL)->setting);
    one = server_launch(NULL, settings, NULL);
    two = server_launch(NULL, settings, NULL);
    server_await(one);
    server_await(two);
    server_add_user(one, ADA, PASSWORD);
    return 0;
}

static int stop(void **state)
{
    server_stop(one);
    server_stop(two);
    assert_null(strstr(server_log(one), "hunter2"));
    return 0;
}

static void sessions_notes_and_links_work_on_either(void **state)
{
    const char *const *ada = SF_NAMES(server_sign_in(one, ADA, PASSWORD));
    sf_assert_status(http_post(two->port, "/api/notes", ada, "title=Shared"), 201);
    sf_assert_json(http_get(one->port, "/api/notes/1", ada), "title", "Shared");

    /* Either may send the mail, so both drop it in one place. */
    const char *folder = scratch_folder();
    assert_int_equal(symlink(folder, scratch_printf("%s/mail", one->data_dir)) |
                         symlink(folder, scratch_printf("%s/mail", two->data_dir)),
                     0);
    sf_assert_status(http_post(one->port, "/api/reset", NULL, "email=" ADA), 200);
    sf_assert_status(http_post(two->port, "/api/reset/confirm", NULL, "token=%s&password=" PASSWORD,
                               token_in(server_take_mail(one))),
                     200);
    sf_assert_status(http_get(one->port, "/api/me", ada), 401);
}

static void a_lost_database_is_a_503_until_it_is_back(void **state)
{
    const char *const *ada = SF_NAMES(server_sign_in(one, ADA, PASSWORD));
    postgresql_stop();
    sf_assert_header(http_get(one->port, "/api/notes", ada), "Retry-After", "1");
    sf_assert_status(http_post(two->port, "/api/login", NULL, RIGHT_LOGIN), 503);
    sf_assert_status(http_get(two->port, "/readyz", NULL), 503);
    sf_assert_status(http_get(two->port, "/healthz", NULL), 200);
    postgresql_start();
    sf_assert_status(http_get(one->port, "/api/notes", ada), 200);
    server_sign_in(two, ADA, PASSWORD);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, stop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(sessions_notes_and_links_work_on_either),
        TEST(a_lost_database_is_a_503_until_it_is_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

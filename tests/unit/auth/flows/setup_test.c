/* The first run and the factory reset, in the sample app. */
/* test: on-postgresql:no-sanitizer */
#include "support/account.h"
#include "support/postgresql.h"

#include "sample.h"

#include <sf/auth_admin.h>
#include <sf/bans.h>

#define LABEL "SF_SETUP_CODE=K7QM-2XWD"
#define CODE "K7QM-2XWD"
#define TASK sf_test_task(app)

static void start_with(const sf_app_options *options, const char *const *settings)
{
    app = sf_test_new(options, with_test_database(settings));
    cheapen_hashing(TASK->app);
}

static const sf_test_response *set_up(sf_test_client *client, const char *code)
{
    return sf_test_post(client, "/api/setup",
                        "code=%s&email=" ADA "&username=ada&password=" PASSWORD, code);
}

static const char *logged_code(void)
{
    sf_test_run_jobs(app);
    const char *last = NULL;
    for (const char *at = sf_test_log(app); (at = strstr(at, "set-up code ")); at++)
        last = at + strlen("set-up code ");
    return last ? scratch_printf("%.19s", last) : NULL;
}

static size_t pointers(void)
{
    return count_of(sf_test_get(stranger(), "/")->body, "href=\"/setup\"") +
           count_of(sf_test_get(stranger(), "/login")->body, "href=\"/setup\"");
}

static void the_code_makes_one_administrator_by_email_or_by_name(void **state)
{
    for (int names = 0; names < 2; names++) {
        start_with(&sample_options, SF_NAMES(LABEL, names ? "SF_USERNAMES=true" : NULL));
        assert_int_equal(pointers(), 2);
        sf_assert_contains(sf_test_get(stranger(), "/setup"), names ? "User name" : "Email");
        assert_null(logged_code());
        sf_assert_json(set_up(stranger(), "K7QM-2XWE"), "code", "wrong_code");

        sf_test_client *ada = stranger();
        sf_assert_status(set_up(ada, "+k7qm+2xwd%0D%0A"), 200);
        sf_assert_json(sf_test_get(ada, "/api/me"), "features.0", "admin");
        sf_assert_contains(sf_test_get(ada, "/admin/users"), names ? ">ada<" : ADA);
        sf_assert_json(set_up(stranger(), CODE), "code", "setup_closed");
        sf_assert_status(sf_test_get(stranger(), "/setup"), 404);
        assert_int_equal(pointers(), 0);
        assert_null(strstr(sf_test_log(app), "2XWD"));
        account_stop(NULL);
    }
}

/* ASVS 6.3.2, 6.4.1 */
static void with_nothing_set_only_the_log_tells_the_code(void **state)
{
    start_with(&sample_options, NULL);
    assert_null(stored("SELECT id AS it FROM auth_users"));
    const char *code = logged_code();
    assert_non_null(code);
    logged_code();
    assert_int_equal(count_of(sf_test_log(app), code), 1);
    assert_null(strstr(body_of_200(sf_test_get(stranger(), "/setup")), code));
    sf_assert_status(set_up(stranger(), ""), 422);
    sf_assert_status(set_up(stranger(), "---"), 403);
    sf_assert_status(set_up(stranger(), stored("SELECT seed AS it FROM auth_setup")), 403);
    sf_assert_status(set_up(stranger(), code), 200);
}

static void wrong_codes_are_limited_and_weak_passwords_are_not(void **state)
{
    start_with(&sample_options, SF_NAMES(LABEL));
    sf_test_client *guesser = stranger(), *ada = stranger();
    for (int i = 0; i < 8; i++)
        sf_assert_status(sf_test_post(ada, "/api/setup", "code=" CODE "&email=" ADA "&password=x"),
                         422);
    for (int i = 0; i < 5; i++)
        sf_assert_status(set_up(guesser, "wrong"), 403);
    sf_assert_status(set_up(guesser, CODE), 429);

    int checked = 5;
    for (int i = 0; i < 110; i++)
        checked += set_up(stranger(), "wrong")->status == 403;
    assert_int_equal(checked, 100);
    sf_test_advance(app, "1m");
    sf_assert_status(set_up(ada, CODE), 200);
}

static void it_works_where_no_limit_counts(void **state)
{
    for (const char *const *setting =
             SF_NAMES("RATE_LIMIT_ENABLED=false", "RATE_LIMIT_ALLOWLIST=2001:db8::/32");
         *setting; setting++) {
        start_with(&sample_options, SF_NAMES(LABEL, *setting));
        sf_assert_status(set_up(stranger(), "wrong"), 403);
        sf_assert_status(set_up(stranger(), CODE), 200);
        account_stop(NULL);
    }
}

static void a_short_code_stops_start_up(void **state)
{
    sf_error error;
    assert_int_not_equal(
        sf_test_try_start(&sample_options, SF_NAMES("SF_SETUP_CODE=12-34-56"), &error), SF_OK);
    assert_non_null(strstr(error.message, "SF_SETUP_CODE"));
}

static void it_stays_closed_after_any_account_and_while_sign_up_is_open(void **state)
{
    account_start(SF_NAMES(LABEL));
    assert_int_equal(sf_auth_delete_user(TASK, 1, NULL), SF_OK);
    sf_assert_status(set_up(stranger(), CODE), 404);
    account_stop(NULL);

    start_with(&sample_options, SF_NAMES(LABEL, "SF_SIGNUP=open"));
    sf_assert_status(set_up(stranger(), CODE), 404);
    assert_int_equal(pointers(), 0);
    assert_int_equal(sf_auth_factory_reset(TASK, NULL), SF_INVALID);
}

static void a_factory_reset_erases_the_owner_and_opens_set_up_with_a_new_code(void **state)
{
    start_with(&sample_options, NULL);
    const char *first = logged_code();
    sf_test_client *ada = stranger(), *bob = stranger();
    sf_assert_status(set_up(ada, first), 200);
    sf_assert_status(sf_test_post(ada, "/api/notes", "title=Hello"), 201);
    assert_int_equal(sf_auth_add_user(TASK, "bob@example.com", PASSWORD, NULL, NULL, NULL), SF_OK);
    sf_assert_status(sf_test_post(bob, "/api/login", "email=bob@example.com&password=" PASSWORD),
                     200);
    sf_test_client *cy = stranger(); /* who could still undo the deletion */
    assert_int_equal(sf_auth_add_user(TASK, "cy@example.com", PASSWORD, NULL, NULL, NULL), SF_OK);
    sf_assert_status(sf_test_post(cy, "/api/login", "email=cy@example.com&password=" PASSWORD),
                     200);
    sf_assert_status(sf_test_post(cy, "/api/account/delete", "password=" PASSWORD), 200);
    assert_int_equal(sf_ban_add(TASK, SF_ALL_LIMITS, "203.0.113.0/24", "1d", NULL), SF_OK);

    const char *path = "/api/admin/factory-reset";
    sf_assert_status(sf_test_post(bob, path, "erase=true&password=" PASSWORD), 403);
    sf_assert_status(sf_test_post(ada, path, "erase=true"), 422);
    sf_assert_status(sf_test_post(ada, path, "erase=false&password=" PASSWORD), 422);
    sf_assert_status(sf_test_post(ada, path, "erase=true&password=" PASSWORD), 200);

    sf_assert_status(sf_test_get(bob, "/api/me"), 401);
    assert_null(stored("SELECT email AS it FROM auth_users"));
    assert_null(stored("SELECT title AS it FROM notes"));
    assert_string_equal(stored("SELECT count(*) AS it FROM auth_events"), "1");
    assert_int_equal(sf_rows_count(sf_ban_list(TASK, NULL)), 0);
    sf_assert_status(set_up(stranger(), first), 403);
    sf_assert_status(set_up(stranger(), logged_code()), 200);
}

static sf_status refuse(const sf_task *task, const sf_auth_account *account, sf_error *error)
{
    return account->id == 2 ? sf_fail(error, SF_CONFLICT, "not this one") : SF_OK;
}

static sf_status add_hook(sf_app *target, void *state, sf_error *error)
{
    return sf_auth_add_hooks(target, &(sf_auth_hooks){ .deleting = refuse }, error);
}

static void a_reset_that_fails_halfway_changes_nothing(void **state)
{
    static const sf_module *const needs[] = { &sf_auth_setup_module, NULL };
    static const sf_module module = { .name = "app", .needs = needs, .configure = add_hook };
    static const sf_module *const modules[] = { &module, NULL };
    static const sf_app_options options = { .name = "app", .modules = modules };
    start_with(&options, SF_NAMES(LABEL));
    sf_test_client *ada = stranger();
    sf_assert_status(set_up(ada, CODE), 200);
    assert_int_equal(sf_auth_add_passwordless_user(TASK, "bob@example.com", NULL, NULL, NULL),
                     SF_OK);
    assert_int_equal(sf_auth_factory_reset(TASK, NULL), SF_CONFLICT);
    sf_assert_status(sf_test_get(ada, "/api/me"), 200);
    assert_false(sf_auth_setup_is_open(TASK));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_code_makes_one_administrator_by_email_or_by_name),
        TEST(with_nothing_set_only_the_log_tells_the_code),
        TEST(wrong_codes_are_limited_and_weak_passwords_are_not),
        TEST(it_works_where_no_limit_counts),
        TEST(a_short_code_stops_start_up),
        TEST(it_stays_closed_after_any_account_and_while_sign_up_is_open),
        TEST(a_factory_reset_erases_the_owner_and_opens_set_up_with_a_new_code),
        TEST(a_reset_that_fails_halfway_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test: on-postgresql:no-sanitizer */
#include "support/account.h"

static int me(sf_test_client *client)
{
    return sf_test_get(client, "/api/me")->status;
}

static const sf_test_response *end(sf_test_client *client, const char *path)
{
    return sf_test_send(client, &(sf_test_request){ .method = "DELETE", .path = path });
}

static const sf_test_response *change(sf_test_client *client, const char *current, const char *next)
{
    return sf_test_post(client, "/api/password", "currentPassword=%s&newPassword=%s", current,
                        next);
}

/* ASVS 7.3.1, 7.3.2 */
static void a_session_lasts_seven_days_idle_and_thirty_in_all(void **state)
{
    account_start(NULL);
    sf_test_client *idle = owner(), *busy = owner();
    const sf_test_request by_token = {
        .path = "/api/me",
        .headers =
            SF_NAMES(scratch_printf("Authorization: Bearer %s", sf_test_cookie(busy, "sf_session")))
    };
    for (int day = 6; day <= 30; day += 6) {
        sf_test_advance(app, "6d");
        sf_assert_status(sf_test_send(stranger(), &by_token), day < 30 ? 200 : 401);
        if (day == 12)
            assert_int_equal(me(idle), 401);
    }
}

static void use_is_written_once_a_minute(void **state)
{
    account_start(NULL);
    sf_test_client *client = owner();
    sf_test_advance(app, "59s");
    me(client);
    sf_test_run_jobs(app);
    assert_string_equal(stored("SELECT used_at - created_at AS it FROM auth_sessions"), "0");
    sf_test_advance(app, "1s");
    me(client);
    sf_test_run_jobs(app);
    assert_string_equal(stored("SELECT used_at - created_at AS it FROM auth_sessions"), "60000");
    assert_string_not_equal(stored("SELECT token_hash AS it FROM auth_sessions"),
                            sf_test_cookie(client, "sf_session"));
}

static void a_read_goes_on_while_its_use_cannot_be_stored(void **state)
{
    account_start(NULL);
    sf_test_client *client = owner();
    sf_db *holder = sf_test_task(app)->db;
    sf_db_begin(holder);
    assert_int_equal(sf_rows_changed(sf_db_query(holder, "UPDATE auth_sessions SET agent = ''")),
                     1);
    for (int i = 0; i < 2; i++) {
        sf_test_advance(app, "6d");
        sf_assert_json(sf_test_get(client, "/api/sessions"), "sessions.0.current", "true");
    }
    sf_db_rollback(holder);
    sf_test_run_jobs(app);
    assert_string_equal(stored("SELECT (used_at - created_at) / 86400000 AS it FROM auth_sessions"),
                        "12");
}

static void adding_a_user_joins_the_open_transaction(void **state)
{
    const char *rows =
        "SELECT (SELECT count(*) FROM auth_users) || ' ' || (SELECT count(*) FROM auth_tokens) AS it";
    account_start(NULL);
    reset_token();
    const sf_task *task = sf_test_task(app);
    sf_db_begin(task->db);
    assert_int_equal(sf_auth_add_user(task, "bob@example.com", PASSWORD, NULL, NULL, NULL), SF_OK);
    sf_db_rollback(task->db);
    assert_string_equal(stored(rows), "1 1");

    sf_db_begin(task->db);
    assert_int_equal(sf_auth_add_user(task, "bob@example.com", PASSWORD, NULL, NULL, NULL), SF_OK);
    assert_int_equal(sf_auth_add_user(task, ADA, PASSWORD, NULL, NULL, NULL), SF_CONFLICT);
    assert_int_equal(
        sf_auth_add_user(task, "eve@example.com", PASSWORD, SF_NAMES("good", "b a d"), NULL, NULL),
        SF_INVALID);
    assert_int_equal(sf_db_commit(task->db), SF_OK);
    assert_string_equal(stored(rows), "2 1");
}

/* ASVS 7.2.1, 7.2.2 */
static void sessions_are_listed_and_revoked_by_their_owner_alone(void **state)
{
    account_start(NULL);
    sf_test_client *phone = owner();
    sf_test_advance(app, "1s");
    sf_test_client *laptop = owner(), *bob = stranger();
    sf_auth_add_user(sf_test_task(app), "bob@example.com", PASSWORD, NULL, NULL, NULL);
    sf_assert_status(sf_test_post(bob, "/api/login", "email=bob@example.com&password=" PASSWORD),
                     200);

    const sf_test_response *list = sf_test_get(laptop, "/api/sessions");
    sf_assert_json(list, "sessions.0.current", "true");
    sf_assert_json(list, "sessions.2", NULL);
    const char *path = scratch_printf("/api/sessions/%s", sf_test_json(list, "sessions.1.id"));
    sf_assert_status(end(bob, path), 404);
    assert_int_equal(me(phone), 200);
    sf_assert_status(end(laptop, path), 200);
    assert_int_equal(me(phone), 401);

    sf_assert_status(end(owner(), "/api/sessions"), 200);
    assert_int_equal(me(laptop), 401);
    assert_int_equal(me(bob), 200);
}

/* ASVS 6.2.2, 6.2.3, 7.4.3 */
static void changing_the_password_asks_for_it_and_ends_the_rest(void **state)
{
    account_start(NULL);
    sf_test_client *here = owner(), *there = owner();
    const char *link = reset_token();
    assert_non_null(
        sf_test_json(change(here, "wrong", NEW_PASSWORD), "fieldErrors.currentPassword"));
    assert_non_null(sf_test_json(change(here, PASSWORD, "short"), "fieldErrors.newPassword"));
    sf_assert_status(change(here, PASSWORD, NEW_PASSWORD), 200);
    assert_int_equal(me(here), 200);
    assert_int_equal(me(there), 401);
    sf_assert_status(confirm_reset(there, link, PASSWORD), 400);

    for (int i = 0; i < 4; i++)
        sf_assert_status(change(here, "wrong", PASSWORD), 422);
    sf_assert_status(change(here, NEW_PASSWORD, PASSWORD), 429);
}

static void what_has_expired_is_swept(void **state)
{
    const char *rows =
        "SELECT (SELECT count(*) FROM auth_sessions) + (SELECT count(*) FROM auth_tokens) + (SELECT count(*) FROM auth_addresses) AS it";
    account_start(SF_NAMES("SF_AUDIT_RETENTION=40d"));
    owner();
    reset_token();
    assert_string_equal(stored(rows), "3");
    sf_test_advance(app, "30d");
    sf_test_run_jobs(app);
    assert_string_equal(stored(rows), "0");
    assert_string_equal(stored("SELECT email AS it FROM auth_events WHERE event = 'login'"), ADA);
    sf_test_advance(app, "10d");
    sf_test_run_jobs(app);
    assert_null(stored("SELECT 1 AS it FROM auth_events"));
}

static const sf_test_response *present(const char *method, const char *path, const char *bearer,
                                       const char *cookies)
{
    const char *const *headers = SF_NAMES(scratch_printf("Authorization: Bearer %s", bearer),
                                          scratch_printf("Cookie: %s", cookies));
    return sf_test_send(stranger(), &(sf_test_request){ method, path, .headers = headers });
}

static const char *token_of(sf_test_client *client)
{
    return sf_test_cookie(client, "sf_session");
}

static void a_stale_or_foreign_credential_does_not_hide_a_live_one(void **state)
{
    account_start(NULL);
    const char *live = token_of(owner()), *stale = scratch_repeat("A", 43);
    const char *cookie = scratch_printf("sf_session=%s", live);
    const char *stale_cookie = scratch_printf("sf_session=%s", stale);
    sf_assert_status(present("GET", "/api/me", "of.a.gateway", cookie), 200);
    sf_assert_status(present("GET", "/api/sessions", stale, cookie), 200);
    sf_assert_status(present("GET", "/api/me", live, stale_cookie), 200);
    sf_assert_status(present("GET", "/api/me", "x",
                             scratch_printf("sf_session=%%FF; %s; %s", stale_cookie, cookie)),
                     200);
    sf_assert_status(present("GET", "/api/me", stale, stale_cookie), 401);
}

static const sf_user *by_key(sf_request *req)
{
    static const sf_user robot = { .id = "robot" };
    return sf_request_bearer(req) && strcmp(sf_request_bearer(req), "key") == 0 ? &robot : NULL;
}

static sf_response *say_who(sf_request *req)
{
    return sf_reply(req, 200, SF_JSON("id", sf_request_user(req)->id));
}

static void a_later_modules_bearer_token_wins_over_a_cookie(void **state)
{
    static const sf_route who = { SF_GET("/who", say_who), .requireAuth = true };
    static const sf_route *const routes[] = { &who, NULL };
    static const sf_module keys = { .name = "keys",
                                    .routes = routes,
                                    .signIn.authenticate = by_key };
    static const sf_module *const modules[] = { &sf_auth_module, &keys, NULL };
    static const sf_app_options options = { .name = "keys", .modules = modules };
    app = sf_test_new(&options, NULL);
    assert_int_equal(sf_auth_add_user(sf_test_task(app), ADA, PASSWORD, NULL, NULL, NULL), SF_OK);
    const char *cookie = scratch_printf("sf_session=%s", token_of(owner()));
    sf_assert_contains(present("GET", "/who", "key", cookie), "\"robot\"");
    sf_assert_contains(present("GET", "/who", "of.a.gateway", cookie), "\"1\"");
}

static void signing_out_ends_the_session_that_was_in_use(void **state)
{
    account_start(NULL);
    sf_test_client *script = owner(), *browser = owner(), *older = owner(), *other = owner();
    const char *cookies =
        scratch_printf("sf_session=%s; sf_session=%s", token_of(browser), token_of(older));
    const char *bearer = token_of(script);

    sf_assert_header(present("POST", "/api/logout", bearer, cookies), "Set-Cookie", NULL);
    assert_int_equal(me(script), 401);
    assert_int_equal(me(browser), 200);

    assert_has(present("POST", "/api/logout", bearer, cookies)->head, "Set-Cookie: sf_session=;");
    assert_int_equal(me(browser), 401);
    assert_int_equal(me(older), 401);
    assert_int_equal(me(other), 200);
}

static void a_failed_sign_out_says_that_the_session_goes_on(void **state)
{
    account_start(NULL);
    sf_test_client *client = owner();
    stored("ALTER TABLE auth_events RENAME TO hidden");
    for (const char *const *path = SF_NAMES("/logout", "/api/logout"); *path; path++) {
        const sf_test_response *response =
            sf_test_send(client, &(sf_test_request){ .method = "POST", .path = *path });
        sf_assert_status(response, 500);
        sf_assert_contains(response, "you are still signed in");
        assert_int_equal(me(client), 200);
    }
}

static void a_new_password_leaves_no_copy_of_its_session_alive(void **state)
{
    account_start(NULL);
    sf_test_client *ada = owner();
    const char *copy = session_of(ada);
    sf_assert_status(sf_test_post(ada, "/api/password", "currentPassword=x&newPassword=" PASSWORD),
                     422);
    assert_int_equal(status_with(copy), 200);

    const sf_test_response *changed = sf_test_post(
        ada, "/api/password", "currentPassword=" PASSWORD "&newPassword=" NEW_PASSWORD);
    sf_assert_json(changed, "token", session_of(ada));
    sf_assert_header(changed, "Cache-Control", "no-store");
    assert_int_equal(status_with(copy), 401);
    assert_int_equal(status_with(copy = session_of(ada)), 200);

    assert_redirect(sf_test_post(ada, "/account/password",
                                 "currentPassword=" NEW_PASSWORD "&newPassword=" PASSWORD),
                    "/account");
    assert_int_equal(status_with(copy), 401);
    sf_assert_contains(sf_test_get(ada, "/account"), "Your password is changed");
}

static void signing_in_on_a_page_ends_the_session_whose_cookie_it_replaces(void **state)
{
    account_start(NULL);
    sf_test_client *ada = owner();
    const char *earlier = session_of(ada);
    sf_assert_status(sf_test_post(ada, "/login", "email=" ADA "&password=wrong"), 401);
    assert_int_equal(status_with(earlier), 200);
    assert_redirect(sf_test_post(ada, "/login", RIGHT_LOGIN), "/");
    assert_int_equal(status_with(earlier), 401);
    assert_int_equal(status_with(session_of(ada)), 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_session_lasts_seven_days_idle_and_thirty_in_all),
        TEST(use_is_written_once_a_minute),
        TEST(a_read_goes_on_while_its_use_cannot_be_stored),
        TEST(adding_a_user_joins_the_open_transaction),
        TEST(sessions_are_listed_and_revoked_by_their_owner_alone),
        TEST(changing_the_password_asks_for_it_and_ends_the_rest),
        TEST(what_has_expired_is_swept),
        TEST(a_stale_or_foreign_credential_does_not_hide_a_live_one),
        TEST(a_later_modules_bearer_token_wins_over_a_cookie),
        TEST(signing_out_ends_the_session_that_was_in_use),
        TEST(a_failed_sign_out_says_that_the_session_goes_on),
        TEST(a_new_password_leaves_no_copy_of_its_session_alive),
        TEST(signing_in_on_a_page_ends_the_session_whose_cookie_it_replaces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

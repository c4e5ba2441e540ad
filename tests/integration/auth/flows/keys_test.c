/* test: on-postgresql:no-sanitizer */
#include "app/app.h"
#include "auth/state.h"
#include "sample.h"
#include "support/account.h"
#include "support/postgresql.h"
#include "support/site.h"

#include <sf/auth_keys.h>

static const char *make_key(sf_test_client *client, const char *body)
{
    const sf_test_response *made = sf_test_post(client, "/api/keys", "%s", body);
    sf_assert_status(made, 201);
    sf_assert_header(made, "Cache-Control", "no-store");
    return sf_test_json(made, "key");
}

static const sf_test_response *send_with(const char *key, const char *method, const char *path)
{
    const char *const *headers = SF_NAMES(scratch_printf("Authorization: Bearer %s", key));
    return sf_test_send(stranger(),
                        &(sf_test_request){ .method = method, .path = path, .headers = headers });
}

static const sf_test_response *me(const char *key)
{
    return send_with(key, "GET", "/api/me");
}

static const sf_test_response *revoke_key(sf_test_client *client, const char *id)
{
    const char *path = scratch_printf("/api/keys/%s", id);
    return sf_test_send(client, &(sf_test_request){ .method = "DELETE", .path = path });
}

static void drop_mail(void)
{
    while (sf_test_take_mail(app))
        continue;
}

static void a_key_is_shown_once_and_works_until_its_owner_revokes_it(void **state)
{
    account_start(NULL);
    const sf_task *task = sf_test_task(app);
    sf_test_client *ada = owner();
    drop_mail();
    const char *key = make_key(ada, "{\"name\":\" deploy \"}");
    assert_has(sf_test_take_mail(app), "An API key was made");
    sf_assert_json(me(key), "email", ADA);
    sf_assert_status(me(scratch_printf("%sx", key)), 401);
    assert_string_equal(stored("SELECT digest AS it FROM auth_api_keys"),
                        sf_sha256(task->arena, key, strlen(key)));

    const sf_test_response *listed = sf_test_get(ada, "/api/keys");
    sf_assert_json(listed, "keys.0.name", "deploy");
    sf_assert_json(listed, "keys.0.expiresAt", "null");
    assert_null(strstr(listed->body, key));
    assert_null(strstr(sf_test_log(app), key));

    assert_int_equal(sf_auth_add_user(task, "bob@example.com", PASSWORD, NULL, NULL, NULL), SF_OK);
    sf_test_client *bob = stranger();
    sf_assert_status(sf_test_post(bob, "/api/login", "email=bob@example.com&password=" PASSWORD),
                     200);
    const char *id = sf_test_json(listed, "keys.0.id");
    sf_assert_status(revoke_key(bob, id), 404);
    sf_assert_json(sf_test_get(bob, "/api/keys"), "keys", "[]");

    drop_mail();
    sf_assert_status(revoke_key(ada, id), 200);
    assert_has(sf_test_take_mail(app), "was revoked");
    sf_assert_status(me(key), 401);
}

static void an_old_session_gives_the_password(void **state)
{
    account_start(NULL);
    sf_test_client *ada = owner();
    sf_assert_status(sf_test_post(ada, "/api/keys", "name=a&password=wrong"), 422);
    sf_test_advance(app, "10m");
    const sf_test_response *refused = sf_test_post(ada, "/api/keys", "name=a");
    sf_assert_status(refused, 403);
    sf_assert_contains(refused, "confirmation_needed");
    sf_assert_contains(sf_test_get(ada, "/account/keys"), "type=\"password\"");
    make_key(ada, "name=a&password=" PASSWORD);

    const char *const bad[] = { "name=+", "name=a&expiresInDays=0", "name=a&expiresInDays=soon",
                                "name=a&features=admin" };
    for (size_t i = 0; i < COUNT(bad); i++)
        sf_assert_status(sf_test_post(ada, "/api/keys", "%s&password=" PASSWORD, bad[i]), 422);
    assert_string_equal(stored("SELECT count(*) AS it FROM auth_api_keys"), "1");
}

static void a_key_has_the_chosen_features_that_its_owner_still_has(void **state)
{
    account_start(NULL);
    const sf_task *task = sf_test_task(app);
    assert_int_equal(sf_auth_grant_feature(task, 1, "admin", NULL), SF_OK);
    assert_int_equal(sf_auth_grant_feature(task, 1, "reports", NULL), SF_OK);
    sf_test_client *ada = owner();
    sf_assert_json(me(make_key(ada, "name=plain")), "features", "[]");
    const char *key = make_key(ada, "{\"name\":\"a\",\"features\":[\"admin\",\"admin\"]}");
    sf_assert_json(me(key), "features", "[\"admin\"]");
    sf_assert_status(send_with(key, "GET", "/api/admin/users"), 200);
    assert_int_equal(
        sf_auth_add_passwordless_user(task, "root@example.com", SF_NAMES("admin"), NULL, NULL),
        SF_OK);
    assert_int_equal(sf_auth_revoke_feature(task, 1, "admin", NULL), SF_OK);
    sf_assert_status(send_with(key, "GET", "/api/admin/users"), 403);
}

/* Whether the route serves strangers, or is not about the caller's own account. */
static bool is_open_to_keys(const sf_route *route)
{
    static const char *const starts[] = {
        "/api/me",
        "/api/admin/",
        "/api/login",
        "/login",
        "/api/reset",
        "/reset",
        "/api/signup",
        "/signup",
        "/api/setup",
        "/setup",
        "/api/2fa/verify",
        "/api/passkeys/login",
        "/api/passkeys/verify",
        "/api/email/confirm",
        "/email/",
        "/account/deleted",
        "/account/recover",
        "/api/account/recover",
    };
    for (size_t i = 0; i < COUNT(starts); i++)
        if (strstr(route->path, starts[i]) == route->path)
            return true;
    return strcmp(route->path, "/api/oidc") == 0 || strstr(route->path, ":provider/login") ||
           strstr(route->path, ":provider/callback");
}

/* Tries every other route of sign-in's modules, and counts them. */
static int count_refusals(const char *key)
{
    int count = 0;
    const sf_table *table = &sf_test_task(app)->app->dispatcher.table;
    for (size_t i = 0; i < table->count; i++) {
        const sf_route *route = table->entries[i].route;
        if (!strstr(route->file, "modules/auth/") || is_open_to_keys(route))
            continue;
        /* A parameter's name will do as its value. */
        int status = send_with(key, route->method, route->path)->status;
        if (status != 403)
            fail_msg("%s %s answers a key with %d", route->method, route->path, status);
        count++;
    }
    return count;
}

static void a_key_manages_no_account(void **state)
{
    account_start(NULL);
    const char *key = make_key(owner(), "name=a");
    assert_true(count_refusals(key) > 50);
    sf_assert_json(send_with(key, "POST", "/api/logout"), "code", "session_needed");
    sf_assert_status(me(key), 200);
}

static void an_address_may_ask_to_revoke_only_so_often(void **state)
{
    account_start(NULL);
    sf_test_client *ada = owner();
    for (int i = 0; i < 120; i++)
        sf_assert_status(revoke_key(ada, "none"), 404);
    sf_assert_status(revoke_key(ada, "none"), 429);
    sf_assert_status(sf_test_post(ada, "/account/keys/revoke", "id=none"), 429);
    sf_assert_status(revoke_key(owner(), "none"), 404);
}

static void a_key_ends_with_its_time_its_password_and_its_account(void **state)
{
    account_start(NULL);
    const sf_task *task = sf_test_task(app);
    const char *key = make_key(owner(), "name=a&expiresInDays=2");
    sf_test_advance(app, "47h59m");
    sf_assert_status(me(key), 200);
    sf_test_advance(app, "1m");
    sf_assert_status(me(key), 401);
    sf_assert_json(sf_test_get(owner(), "/api/keys"), "keys.0.active", "false");

    key = make_key(owner(), "name=b");
    assert_int_equal(sf_auth_set_disabled(task, 1, true, NULL), SF_OK);
    sf_assert_status(me(key), 401);
    assert_int_equal(sf_auth_set_disabled(task, 1, false, NULL), SF_OK);
    sf_assert_status(me(key), 401);

    key = make_key(owner(), "name=c");
    assert_int_equal(sf_auth_set_password(task, 1, PASSWORD, NULL), SF_OK);
    sf_assert_status(me(key), 401);

    key = make_key(owner(), "name=d");
    assert_int_equal(sf_auth_delete_user(task, 1, NULL), SF_OK);
    sf_assert_status(me(key), 401);
    assert_null(stored("SELECT id AS it FROM auth_api_keys"));
}

static void a_key_waits_for_a_second_factor_that_is_required(void **state)
{
    account_start(NULL);
    const char *key = make_key(owner(), "name=a");
    sf_auth_state_of(sf_test_task(app)->app)->factor_required = true;
    sf_assert_json(me(key), "code", "second_factor_required");
}

static void a_job_stores_the_last_use_once_a_minute(void **state)
{
    account_start(NULL);
    const char *used = "SELECT used_at AS it FROM auth_api_keys";
    sf_test_client *ada = owner();
    const char *key = make_key(ada, "name=a");
    sf_assert_json(sf_test_get(ada, "/api/keys"), "keys.0.usedAt", "null");
    sf_assert_status(me(key), 200);
    assert_null(stored(used));
    const char *first = scratch_printf("%lld", (long long)sf_app_now(sf_test_task(app)->app));
    sf_assert_json(sf_test_get(ada, "/api/keys"), "keys.0.usedAt", first);

    sf_test_advance(app, "59s");
    sf_assert_status(me(key), 200);
    sf_test_run_jobs(app);
    assert_string_equal(stored(used), first);
    sf_test_advance(app, "1s");
    sf_assert_status(me(key), 200);
    sf_test_run_jobs(app);
    assert_string_not_equal(stored(used), first);
}

static void each_key_has_a_budget_and_keys_are_bounded(void **state)
{
    static const sf_route feed = {
        SF_GET("/feed", say_ok),
        .requireAuth = true,
        .rateLimit = { .limit = 1, .window = "1h", .key = sf_auth_key_id, .by = SF_BY_USER },
    };
    static const sf_route *const routes[] = { &feed, NULL };
    static const sf_module feeds = { .name = "feeds", .routes = routes };
    static const sf_module *const modules[] = { &sf_auth_keys_module, &feeds, NULL };
    app = sf_test_new(&(sf_app_options){ .name = "keys", .modules = modules },
                      with_test_database(NULL));
    cheapen_hashing(sf_test_task(app)->app);
    assert_int_equal(sf_auth_add_user(sf_test_task(app), ADA, PASSWORD, NULL, NULL, NULL), SF_OK);
    sf_test_client *ada = owner();
    sf_assert_status(sf_test_get(ada, "/feed"), 200);
    for (int i = 0; i < 20; i++) {
        const char *key = make_key(ada, "name=a");
        sf_assert_status(send_with(key, "GET", "/feed"), 200);
        sf_assert_status(send_with(key, "GET", "/feed"), 429);
    }
    sf_assert_status(sf_test_post(owner(), "/api/keys", "name=a"), 429);

    for (int i = 20; i < 100; i++) {
        sf_test_advance(app, "3m");
        make_key(ada, "name=a&password=" PASSWORD);
    }
    sf_test_advance(app, "3m");
    sf_assert_status(sf_test_post(owner(), "/api/keys", "name=a"), 409);
}

static void the_pages_make_list_and_revoke(void **state)
{
    account_start(NULL);
    assert_int_equal(sf_auth_grant_feature(sf_test_task(app), 1, "admin", NULL), SF_OK);
    sf_test_client *ada = owner();
    assert_null(strstr(body_of_200(sf_test_get(ada, "/account/keys")), "type=\"password\""));
    const sf_test_response *page = sf_test_post(ada, "/account/keys", "name=&features=admin");
    sf_assert_status(page, 422);
    sf_assert_contains(page, "value=\"admin\" checked");

    page = sf_test_post(ada, "/account/keys", "name=<b>&expiresInDays=&features=admin");
    sf_assert_status(page, 303);
    page = sf_test_get(ada, sf_test_header(page, "Location"));
    const char *key = scratch_printf("%.47s", strstr(page->body, "sfk_"));
    sf_assert_json(me(key), "features.0", "admin");
    page = sf_test_get(ada, "/account");
    sf_assert_contains(page, "<h3>&lt;b&gt;");
    sf_assert_contains(page, "Last used 20");

    const char *id = stored("SELECT id AS it FROM auth_api_keys");
    assert_redirect(sf_test_post(ada, "/account/keys/revoke", "id=%s", id), "/account#keys");
    sf_assert_contains(sf_test_get(ada, "/account"), "That key is revoked.");
    sf_assert_status(me(key), 401);
}

static void signing_everyone_out_counts_the_keys_and_one_command_ends_them(void **state)
{
    const char *const *settings =
        with_test_database(SF_NAMES(scratch_printf("SF_DATA_DIR=%s", scratch_folder())));
    app = sf_test_new(&sample_options, settings);
    assert_int_equal(sf_auth_add_user(sf_test_task(app), ADA, PASSWORD, NULL, NULL, NULL), SF_OK);
    sf_test_client *ada = owner();
    make_key(ada, "name=expired");
    stored("UPDATE auth_api_keys SET expires_at = 1");
    const char *key = make_key(ada, "name=live");

    const char *said = process_output(app_command(SF_NAMES("sessions", "end-all"), settings, NULL));
    assert_has(said, "API keys that still work: 1\n");
    assert_has(said, "keys end-all");
    sf_assert_status(me(key), 200);
    assert_has(process_output(app_command(SF_NAMES("keys", "end-all"), settings, NULL)),
               "API keys ended: 1\n");
    sf_assert_status(me(key), 401);
    sf_assert_json(sf_test_get(owner(), "/api/keys"), "keys.1.active", "false");
    said = process_output(app_command(SF_NAMES("sessions", "end-all"), settings, NULL));
    assert_has(said, "API keys that still work: 0\n");
    sf_assert_status(me(make_key(owner(), "name=later")), 200);
}

static void an_app_makes_a_key_for_an_account(void **state)
{
    account_start(NULL);
    const sf_task *task = sf_test_task(app);
    sf_auth_account ada;
    const char *key;
    assert_int_equal(sf_auth_find_user(task, ADA, &ada, NULL), SF_OK);
    drop_mail();
    assert_int_equal(sf_auth_add_key(task, ada.id, "billing", &key, NULL), SF_OK);
    sf_assert_json(me(key), "email", ADA);
    assert_has(sf_test_take_mail(app), "An API key was made");

    sf_db_begin(task->db);
    assert_int_equal(sf_auth_add_key(task, ada.id, "undone", &key, NULL), SF_OK);
    sf_db_rollback(task->db);
    sf_assert_status(me(key), 401);

    assert_int_equal(sf_auth_add_key(task, ada.id, " ", &key, NULL), SF_INVALID);
    assert_int_equal(sf_auth_add_key(task, ada.id + 99, "nobody's", &key, NULL), SF_NOT_FOUND);
    assert_int_equal(sf_auth_set_disabled(task, ada.id, true, NULL), SF_OK);
    assert_int_equal(sf_auth_add_key(task, ada.id, "late", &key, NULL), SF_CONFLICT);
    assert_null(key);
    assert_string_equal(stored("SELECT count(*) AS it FROM auth_api_keys"), "1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_key_is_shown_once_and_works_until_its_owner_revokes_it),
        TEST(an_old_session_gives_the_password),
        TEST(a_key_has_the_chosen_features_that_its_owner_still_has),
        TEST(a_key_manages_no_account),
        TEST(an_address_may_ask_to_revoke_only_so_often),
        TEST(a_key_ends_with_its_time_its_password_and_its_account),
        TEST(a_key_waits_for_a_second_factor_that_is_required),
        TEST(a_job_stores_the_last_use_once_a_minute),
        TEST(each_key_has_a_budget_and_keys_are_bounded),
        TEST(the_pages_make_list_and_revoke),
        TEST(an_app_makes_a_key_for_an_account),
        TEST(signing_everyone_out_counts_the_keys_and_one_command_ends_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

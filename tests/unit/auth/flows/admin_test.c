/* What administrators do. ADA, with the id 1, is one, and BOB, with the id 2, is not. */
/* test: on-postgresql:no-sanitizer */
#include "support/account.h"

#include "flows/flows.h"

#include <sf/auth_admin.h>

#define TASK sf_test_task(app)
#define OTHER "bob@example.com"

static sf_test_client *ada;

static void start(void)
{
    account_start(NULL);
    assert_int_equal(sf_auth_grant_feature(TASK, 1, "admin", NULL), SF_OK);
    assert_int_equal(sf_auth_add_user(TASK, OTHER, PASSWORD, NULL, NULL, NULL), SF_OK);
    ada = sf_test_connect(app, "198.51.100.7");
    sf_assert_status(log_in(ada, PASSWORD), 200);
}

static const sf_test_response *change(int id, const char *action, const char *body)
{
    return sf_test_post(ada, scratch_printf("/api/admin/accounts/%d/%s", id, action), "%s", body);
}

static int bob_signs_in(sf_test_client *client, const char *password)
{
    return sf_test_post(client, "/api/login", "email=" OTHER "&password=%s", password)->status;
}

static const char *const actions[] = { "disable",  "enable",       "grant",      "revoke",
                                       "unlock",   "end-sessions", "remove-2fa", "reset-link",
                                       "password", "delete" };

static void others_get_403_and_strangers_must_sign_in(void **state)
{
    start();
    sf_test_client *bob = stranger();
    assert_int_equal(bob_signs_in(bob, PASSWORD), 200);
    for (const char *const *path =
             SF_NAMES("/admin/users", "/admin/users/1", "/admin/new-user", "/admin/events",
                      "/admin/limits", "/admin/factory-reset", "/api/admin/accounts",
                      "/api/admin/accounts/1", "/api/admin/events", "/api/admin/limits/bans");
         *path; path++) {
        sf_assert_status(sf_test_get(ada, *path), 200);
        sf_assert_status(sf_test_get(bob, *path), 403);
        sf_assert_status(sf_test_get(stranger(), *path), strstr(*path, "/api") ? 401 : 303);
    }
    for (size_t i = 0; i < COUNT(actions); i++) {
        const char *body = "feature=admin&password=" NEW_PASSWORD;
        const char *page = scratch_printf("/admin/users/2/%s", actions[i]);
        sf_assert_status(sf_test_get(bob, page), 403);
        sf_assert_status(sf_test_post(bob, page, "%s", body), 403);
        sf_assert_status(
            sf_test_post(bob, scratch_printf("/api/admin/accounts/2/%s", actions[i]), "%s", body),
            403);
        sf_assert_status(change(99, actions[i], body), 404);
    }
    for (const char *const *path =
             SF_NAMES("/api/admin/accounts", "/api/admin/limits/ban", "/api/admin/limits/free");
         *path; path++)
        sf_assert_status(sf_test_post(bob, *path, "email=c@example.com&key=192.0.2.9"), 403);
    assert_null(strstr(body_of_200(sf_test_get(bob, "/account")), "/admin/users"));
    sf_assert_contains(sf_test_get(ada, "/account"), "/admin/users");
}

static void a_change_needs_a_fresh_session_or_the_password(void **state)
{
    start();
    const char *key = sf_test_json(
        sf_test_post(ada, "/api/keys",
                     "{\"name\":\"k\",\"features\":[\"admin\"],\"password\":\"" PASSWORD "\"}"),
        "key");
    assert_non_null(key);
    sf_test_request by_key = { .path = "/api/admin/accounts",
                               .headers =
                                   SF_NAMES(scratch_printf("Authorization: Bearer %s", key)) };
    sf_assert_status(sf_test_send(stranger(), &by_key), 200);
    by_key.method = "POST";
    by_key.path = "/api/admin/accounts/1/reset-link";
    sf_assert_json(sf_test_send(stranger(), &by_key), "code", "session_needed");

    sf_test_advance(app, "11m");
    sf_assert_json(change(2, "disable", ""), "code", "confirmation_needed");
    sf_assert_contains(sf_test_get(ada, "/admin/users/2"), "Confirm that it is you");
    assert_redirect(sf_test_post(ada, "/admin/users/2/disable", "%s", ""),
                    "/account/confirm?next=%2Fadmin%2Fusers%2F2%2Fdisable");
    sf_assert_status(change(2, "disable", "currentPassword=wrong"), 422);
    sf_assert_status(change(2, "disable", "currentPassword=" PASSWORD), 200);
}

/* ASVS 7.4.2, 7.4.5 */
static void an_account_is_added_handed_over_and_removed(void **state)
{
    start();
    const char *add = "/api/admin/accounts";
    sf_assert_json(sf_test_post(ada, add, "email=" OTHER), "code", "email_taken");
    sf_assert_status(sf_test_post(ada, add, "email=cy@example.com&password=short"), 422);
    sf_assert_status(sf_test_post(ada, add, "email=cy@example.com&features=<b>"), 422);
    sf_assert_json(sf_test_post(ada, add, "email=+Cy@Example.com&features=+beta++gold"), "id", "3");
    sf_assert_json(sf_test_get(ada, "/api/admin/accounts/3"), "account.features",
                   "[\"beta\",\"gold\"]");

    const char *link = sf_test_json(change(3, "reset-link", ""), "link");
    sf_assert_status(confirm_reset(stranger(), strchr(link, '=') + 1, PASSWORD), 200);
    sf_test_client *cy = stranger();
    const char *sign_in = "email=cy@example.com&password=" PASSWORD;
    sf_assert_status(sf_test_post(cy, "/api/login", "%s", sign_in), 200);
    sf_assert_status(change(3, "revoke", "feature=beta"), 200);
    sf_assert_json(change(3, "revoke", "feature=beta"), "code", "no_such_feature");
    sf_assert_status(change(3, "grant", "feature=+new+"), 200);
    sf_assert_json(sf_test_get(cy, "/api/me"), "features", "[\"gold\",\"new\"]");

    sf_assert_status(change(3, "end-sessions", ""), 200);
    sf_assert_status(sf_test_get(cy, "/api/me"), 401);
    sf_assert_status(sf_test_post(cy, "/api/login", "%s", sign_in), 200);
    sf_assert_status(change(3, "disable", ""), 200);
    sf_assert_status(sf_test_get(cy, "/api/me"), 401);
    assert_int_not_equal(sf_test_post(cy, "/api/login", "%s", sign_in)->status, 200);
    sf_assert_json(change(3, "reset-link", ""), "code", "account_disabled");
    sf_assert_status(change(3, "enable", ""), 200);
    sf_assert_status(sf_test_post(cy, "/api/login", "%s", sign_in), 200);
    sf_assert_status(change(3, "delete", ""), 200);
    sf_assert_status(sf_test_get(cy, "/api/me"), 401);
    sf_assert_status(sf_test_get(ada, "/admin/users/3"), 404);
    sf_assert_status(sf_test_get(ada, "/api/me"), 200);
}

static void unlocking_and_setting_a_password_each_let_the_owner_in(void **state)
{
    start();
    for (int sets = 0; sets < 2; sets++) {
        sf_test_client *bob = stranger();
        for (int i = 0; i < 6; i++)
            bob_signs_in(bob, "wrong");
        guess_from_everywhere(OTHER, 25);
        assert_int_equal(bob_signs_in(stranger(), PASSWORD), 429);
        assert_int_equal(bob_signs_in(bob, PASSWORD), 429);
        sf_assert_status(
            change(2, sets ? "password" : "unlock", sets ? "password=" NEW_PASSWORD : ""), 200);
        assert_int_equal(bob_signs_in(bob, sets ? NEW_PASSWORD : PASSWORD), 200);
    }
}

static void a_lost_second_factor_is_removed(void **state)
{
    start();
    sf_assert_json(change(2, "remove-2fa", ""), "code", "no_second_factor");
    stored(
        "INSERT INTO auth_credentials (user_id, kind, secret, added_at) VALUES (2, 'totp', 'x', 1)");
    const char *sign_in = "email=" OTHER "&password=" PASSWORD;
    sf_assert_json(sf_test_post(stranger(), "/api/login", "%s", sign_in), "twoFactor", "true");
    sf_assert_contains(sf_test_get(ada, "/admin/users/2"), "Remove the second factor");
    sf_assert_status(change(2, "remove-2fa", ""), 200);
    assert_non_null(sf_test_json(sf_test_post(stranger(), "/api/login", "%s", sign_in), "token"));
}

static void assert_ada_is_kept(void)
{
    for (const char *const *door = SF_NAMES("delete", "disable", "revoke"); *door; door++)
        sf_assert_json(change(1, *door, "feature=admin"), "code", "last_admin");
    sf_assert_json(sf_test_post(ada, "/api/account/delete", "password=" PASSWORD), "code",
                   "last_admin");
    assert_int_equal(sf_auth_delete_user(TASK, 1, NULL), SF_CONFLICT);
    assert_int_equal(sf_auth_set_disabled(TASK, 1, true, NULL), SF_CONFLICT);
    assert_int_equal(sf_auth_revoke_feature(TASK, 1, "admin", NULL), SF_CONFLICT);
    sf_assert_status(sf_test_get(ada, "/admin/users"), 200);
}

static void the_last_administrator_stays(void **state)
{
    start();
    for (const char *const *alike = SF_NAMES("Admin", "admins", "site:admin"); *alike; alike++)
        assert_int_equal(sf_auth_grant_feature(TASK, 2, *alike, NULL), SF_OK);
    assert_ada_is_kept();
    sf_assert_status(change(2, "grant", "feature=admin"), 200);
    sf_assert_status(change(2, "disable", ""), 200);
    assert_ada_is_kept();

    sf_assert_status(change(2, "enable", ""), 200);
    sf_test_client *bob = stranger();
    assert_int_equal(bob_signs_in(bob, PASSWORD), 200);
    sf_assert_status(sf_test_post(bob, "/api/account/delete", "password=" PASSWORD), 200);
    assert_ada_is_kept();
    sf_assert_json(sf_test_get(ada, "/api/admin/accounts"), "accounts.1", NULL);
    sf_assert_status(sf_test_get(ada, "/admin/users/2"), 404);

    sf_assert_status(
        sf_test_post(ada, "/api/admin/accounts", "email=cy@example.com&features=admin"), 201);
    sf_assert_status(change(1, "revoke", "feature=admin"), 200);
}

static void add_users(int from, int to)
{
    stored(scratch_printf(
        "WITH RECURSIVE n (i) AS (SELECT %d UNION ALL SELECT i + 1 FROM n WHERE i < %d) "
        "INSERT INTO auth_users (email, features, created_at) SELECT 'u' || i || '@example.org', '', 1 FROM n",
        from, to));
}

static size_t found(const char *text)
{
    size_t count = 0;
    const char *after = "";
    do {
        const sf_test_response *page =
            sf_test_get(ada, scratch_printf("/api/admin/accounts?q=%s&after=%s", text, after));
        sf_assert_status(page, 200);
        count += json_array_size(json_object_get(page->json, "accounts"));
        after = json_string_value(json_object_get(page->json, "after"));
    } while (after);
    return count;
}

static void search_finds_a_part_of_a_name_and_among_many_its_start(void **state)
{
    start();
    add_users(1, 120);
    assert_int_equal(sf_auth_add_passwordless_user(TASK, "u1é_x@bücher.example", NULL, NULL, NULL),
                     SF_OK);
    assert_int_equal(found(""), 123);
    assert_int_equal(found("+Example.ORG"), 120);
    assert_int_equal(found("_"), 1);
    assert_int_equal(found("%25"), 0);

    add_users(121, 10050);
    assert_int_equal(found("example.org"), 0);
    assert_int_equal(found("U99"), 111);
    assert_int_equal(found("u1%C3%89"), 1);
    assert_int_equal(found("u1%C3%A9_x@xn--bcher-kva.example"), 1);
    assert_int_equal(found(OTHER), 1);
    sf_assert_contains(sf_test_get(ada, "/admin/users?q=%3Cb%3E"), "value=\"&lt;b&gt;\"");
    sf_assert_contains(sf_test_get(ada, "/admin/users"), "Name starts with");
}

static void the_audit_log_is_paged_and_names_who_acted(void **state)
{
    start();
    for (int i = 0; i < SF_AUTH_PAGE_SIZE; i++)
        sf_assert_status(change(2, "unlock", ""), 200);
    const sf_test_response *first = sf_test_get(ada, "/api/admin/events?account=2");
    sf_assert_json(first, "events.0.event", "unlocked");
    sf_assert_json(first, "events.0.name", OTHER);
    sf_assert_json(first, "events.0.by", ADA);
    const sf_test_response *rest =
        sf_test_get(ada, scratch_printf("/api/admin/events?account=2&before=%s",
                                        sf_test_json(first, "before")));
    sf_assert_json(rest, "events.0.event", "user-added");
    sf_assert_json(rest, "events.0.by", "null");
    sf_assert_json(rest, "events.1", NULL);
}

static void a_limited_client_is_seen_freed_and_banned(void **state)
{
    start();
    sf_test_client *greedy = sf_test_connect(app, "203.0.113.9");
    for (int i = 0; i < 10; i++)
        sf_assert_status(sf_test_get(greedy, "/api/reports"), 200);
    sf_assert_status(sf_test_get(greedy, "/api/reports"), 429);
    sf_test_run_jobs(app);
    sf_assert_contains(sf_test_get(ada, "/admin/limits"), "<h3>203.0.113.9</h3>");
    sf_assert_status(sf_test_post(ada, "/api/admin/limits/free", "limit=reports&key=203.0.113.9"),
                     200);
    sf_assert_status(sf_test_get(greedy, "/api/reports"), 200);

    sf_assert_status(sf_test_post(ada, "/api/admin/limits/ban", "key=203.0.113.0/24"), 200);
    sf_assert_status(log_in(greedy, PASSWORD), 429);
    sf_assert_json(sf_test_get(ada, "/api/admin/limits/bans"), "bans.0.key", "203.0.113.0/24");
    sf_assert_status(sf_test_post(ada, "/api/admin/limits/free", "key=203.0.113.0/24"), 200);
    sf_assert_status(log_in(greedy, PASSWORD), 200);

    for (const char *const *own =
             SF_NAMES("198.51.100.7", "198.51.0.0/16", "::ffff:198.51.100.7", "1");
         *own; own++)
        sf_assert_json(sf_test_post(ada, "/api/admin/limits/ban", "key=%s", *own), "code",
                       "own_ban");
    const char *const bad[][2] = { { "key", "key=203.0.113.999" },
                                   { "key", "key=" OTHER "&limit=reports" },
                                   { "limit", "key=203.0.113.9&limit=none" },
                                   { "duration", "key=203.0.113.9&duration=soon" } };
    for (size_t i = 0; i < COUNT(bad); i++) {
        const sf_test_response *refusal =
            sf_test_post(ada, "/api/admin/limits/ban", "%s", bad[i][1]);
        sf_assert_status(refusal, 422);
        sf_assert_contains(refusal, scratch_printf("\"%s\"", bad[i][0]));
    }
    sf_assert_status(sf_test_post(ada, "/api/admin/limits/ban", "key=203.0.113.9&limit=%s",
                                  scratch_repeat("€", 90)),
                     422);
    sf_assert_json(sf_test_get(ada, "/api/admin/limits/bans"), "bans", "[]");
}

static void freeing_an_address_ends_its_block_after_wrong_passwords(void **state)
{
    start();
    sf_test_client *bob = sf_test_connect(app, "203.0.113.9");
    for (int i = 0; i < 5; i++)
        assert_int_equal(bob_signs_in(bob, "wrong"), 401);
    assert_int_equal(bob_signs_in(bob, PASSWORD), 429);
    sf_assert_status(sf_test_post(ada, "/api/admin/limits/free", "limit=login&key=203.0.113.9"),
                     200);
    assert_int_equal(bob_signs_in(bob, PASSWORD), 200);
}

/* No page shows a closed account, so nobody could take the feature from it. */
static void an_administrator_who_undoes_a_deletion_comes_back_without_the_feature(void **state)
{
    start();
    sf_assert_status(change(2, "grant", "feature=admin"), 200);
    sf_assert_status(sf_test_post(ada, "/api/account/delete", "password=" PASSWORD), 200);
    const char *token = token_in(sf_test_take_mail(app));
    sf_assert_status(sf_test_post(ada, "/api/account/recover",
                                  "token=%s&formerPassword=" PASSWORD "&password=" NEW_PASSWORD,
                                  token),
                     200);
    sf_assert_status(log_in(ada, NEW_PASSWORD), 200);
    sf_assert_status(sf_test_get(ada, "/api/admin/accounts"), 403);
}

static void assert_members(const char *path, json_t *object, const sf_field *fields);

static void assert_value(const char *path, json_t *value, const sf_field *field)
{
    bool fits = field->type == SF_OBJECT    ? json_is_object(value)
                : field->type == SF_INTEGER ? json_is_integer(value)
                : field->type == SF_BOOLEAN ? json_is_boolean(value)
                                            : json_is_string(value);
    if (!fits)
        fail_msg("%s: `%s` has another type than it declares", path, field->name);
    if (field->type == SF_OBJECT)
        assert_members(path, value, field->fields);
}

static void assert_members(const char *path, json_t *object, const sf_field *fields)
{
    size_t declared = 0;
    for (const sf_field *field = fields; field && field->name; field++) {
        json_t *value = json_object_get(object, field->name);
        declared += value != NULL;
        if (value ? json_is_null(value) && field->nullable : !field->required)
            continue;
        assert_int_equal(json_is_array(value), field->many);
        if (!field->many)
            assert_value(path, value, field);
        for (size_t i = 0; i < json_array_size(value); i++)
            assert_value(path, json_array_get(value, i), field);
    }
    if (declared != json_object_size(object))
        fail_msg("%s gives a member that it does not declare", path);
}

/* The OpenAPI document is made from these declarations. */
static void each_route_that_reads_declares_what_it_gives(void **state)
{
    start();
    sf_assert_status(sf_test_post(ada, "/api/keys", "name=Script&features=admin"), 201);
    sf_assert_status(sf_test_post(ada, "/api/admin/limits/ban", "key=192.0.2.9"), 200);
    stored(
        "INSERT INTO auth_credentials (user_id, kind, handle, public_id, label, detail, added_at) "
        "VALUES (1, 'oidc', 'https://id.example 7', 'a', NULL, 'https://id.example', 1), "
        "(1, 'passkey', 'b', 'b', 'Laptop', 'b', 1)");
    assert_members("/api/me", sf_test_get(ada, "/api/me")->json, sf_auth_me_route.replyFields);
    int read = 0;
    for (const sf_auth_extension **each = sf_auth_state_of(TASK->app)->extensions; *each; each++)
        for (const sf_auth_flow *const *flow = (*each)->routes; flow && *flow; flow++) {
            if (strcmp((*flow)->method, "GET") != 0)
                continue;
            const char *path = (*flow)->api, *id = strchr(path, ':');
            const sf_test_response *reply =
                sf_test_get(ada, id ? scratch_printf("%.*s1", (int)(id - path), path) : path);
            sf_assert_status(reply, 200);
            assert_members(path, reply->json, (*flow)->results);
            read++;
        }
    assert_true(read >= 9 + 2 * SF_BUILT_OIDC + SF_BUILT_PASSKEYS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(others_get_403_and_strangers_must_sign_in),
        TEST(a_change_needs_a_fresh_session_or_the_password),
        TEST(an_account_is_added_handed_over_and_removed),
        TEST(unlocking_and_setting_a_password_each_let_the_owner_in),
        TEST(a_lost_second_factor_is_removed),
        TEST(the_last_administrator_stays),
        TEST(search_finds_a_part_of_a_name_and_among_many_its_start),
        TEST(the_audit_log_is_paged_and_names_who_acted),
        TEST(a_limited_client_is_seen_freed_and_banned),
        TEST(freeing_an_address_ends_its_block_after_wrong_passwords),
        TEST(an_administrator_who_undoes_a_deletion_comes_back_without_the_feature),
        TEST(each_route_that_reads_declares_what_it_gives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

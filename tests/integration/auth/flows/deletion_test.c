/* Deleting an account is safe for a week, and then leaves nothing of the person. */
/* test: on-postgresql:no-sanitizer */
#include "support/account.h"

#include "accounts/accounts.h"

#include <sf/auth_admin.h>

#define LATER "lovelace@example.org"
#define HOME "198.51.100.77"

/* Closing a descriptor would drop SQLite's locks, so another process reads the files. */
static bool data_folder_has(const char *text)
{
    test_process *grep = process_run(SF_NAMES(require_program("grep"), "-rlaF", "--", text,
                                              sf_app_data_dir(sf_test_task(app)->app)),
                                     NULL, NULL);
    return *process_output(grep);
}

static bool tables_have(const char *text)
{
    const sf_task *task = sf_test_task(app);
    sf_rows *tables = sf_db_query(
        task->db,
        getenv("TEST_DATABASE")
            ? "SELECT tablename AS name FROM pg_tables WHERE schemaname = current_schema()"
            : "SELECT name FROM sqlite_master WHERE type = 'table'");
    for (size_t i = 0; i < sf_rows_count(tables); i++) {
        sf_rows *rows = sf_db_query(
            task->db, scratch_printf("SELECT * FROM %s", sf_rows_text(tables, i, "name")));
        if (strstr(sf_json_text(task->arena, SF_DATA(rows)), text))
            return true;
    }
    return false;
}

static void assert_traces(bool expected)
{
    for (const char *const *each =
             SF_NAMES(ADA, LATER, HOME, "AdasBrowser", "Ada's key", "Private title", "private text",
                      "diary.txt", "Dear diary");
         *each; each++)
        if ((tables_have(*each) || data_folder_has(*each)) != expected)
            fail_msg("\"%s\" is %s", *each, expected ? "not stored" : "still stored");
}

static const sf_test_response *send_as_ada(sf_test_client *ada, const char *method,
                                           const char *path, const char *type, const char *body)
{
    const sf_test_response *reply =
        sf_test_send(ada, &(sf_test_request){ method, path, SF_NAMES("User-Agent: AdasBrowser"),
                                              type, .body = body });
    assert_in_range(reply->status, 200, 201);
    return reply;
}

/* Gives an account more than a batch of notes, a file, a key, a second address and a failed job. */
static sf_test_client *live_a_little(void)
{
    account_start(NULL);
    sf_test_client *ada = sf_test_connect(app, HOME);
    send_as_ada(ada, "POST", "/api/login", NULL, RIGHT_LOGIN);
    send_as_ada(ada, "POST", "/api/keys", NULL, "name=Ada's key&password=" PASSWORD);
    send_as_ada(ada, "POST", "/api/email", NULL, "email=" LATER "&password=" PASSWORD);
    send_as_ada(ada, "POST", "/api/email/confirm", NULL,
                scratch_printf("token=%s", token_in(next_link_mail(app))));
    send_as_ada(ada, "PUT", "/api/files/diary.txt", "text/plain", "Dear diary");
    const char *note =
        scratch_printf("title=Private title&body=%s", scratch_repeat("private text ", 900));
    for (int i = 0; i < 45; i++)
        send_as_ada(ada, "POST", "/api/notes", NULL, note);
    stored("INSERT INTO auth_events (at, event, user_id, address, detail, actor) "
           "SELECT max(at), 'unlocked', 99, '" HOME "', '" ADA "', 1 FROM auth_events");
    stored("INSERT INTO sf_queue_jobs (name, payload, added_at, due_at, owner) "
           "VALUES ('of-another-program', '\"private text\"', 0, 0, '1')");
    sf_test_run_jobs(app);
    assert_traces(true);
    return ada;
}

static void a_users_deletion_is_final_after_a_week_and_leaves_no_bytes(void **state)
{
    send_as_ada(live_a_little(), "POST", "/api/account/delete", NULL, "password=" PASSWORD);
    sf_auth_account account;
    assert_int_equal(sf_auth_get_user(sf_test_task(app), 1, &account, NULL), SF_NOT_FOUND);
    sf_test_advance(app, "167h");
    sf_test_run_jobs(app);
    assert_string_equal(stored("SELECT count(*) AS it FROM notes"), "45");
    assert_true(data_folder_has("Dear diary"));

    sf_test_advance(app, "1h");
    sf_test_run_jobs(app);
    assert_traces(false);
    assert_null(stored("SELECT id AS it FROM auth_users"));
    assert_null(stored("SELECT user_id AS it FROM auth_deletions"));
    assert_non_null(stored("SELECT at AS it FROM auth_events WHERE event = 'user-deleted'"));
}

static void an_operators_is_final_at_once_and_goes_on_after_a_failure(void **state)
{
    sf_test_client *ada = live_a_little();
    assert_int_equal(sf_auth_delete_user(sf_test_task(app), 1, NULL), SF_OK);
    sf_assert_status(sf_test_get(ada, "/api/me"), 401);
    assert_string_equal(stored("SELECT count(*) AS it FROM notes"), "25");
    assert_null(stored("SELECT id AS it FROM auth_changes"));

    stored("CREATE TABLE invoices (user_id BIGINT REFERENCES auth_users (id))");
    stored("INSERT INTO invoices VALUES (1)");
    const sf_task *task = sf_test_task(app);
    assert_int_equal(sf_auth_finish_deletions(task, NULL), SF_CONFLICT);
    stored("DELETE FROM invoices");
    sf_test_advance(app, "10m");
    sf_test_run_jobs(app);
    assert_traces(false);
}

static void the_address_is_free_at_once_and_its_new_account_loses_nothing(void **state)
{
    account_start(NULL);
    sf_assert_contains(sf_test_get(owner(), "/account"), "After a week this cannot be undone.");
    sf_assert_status(sf_test_post(owner(), "/api/account/delete", "password=" PASSWORD), 200);
    assert_int_equal(sf_auth_add_user(sf_test_task(app), ADA, NEW_PASSWORD, NULL, NULL, NULL),
                     SF_OK);
    sf_test_advance(app, "167h");
    while (sf_test_take_mail(app))
        continue;
    sf_test_advance(app, "59m");
    sf_assert_status(sf_test_post(stranger(), "/api/reset", "email=" ADA), 200);
    sf_test_run_jobs(app);
    sf_test_advance(app, "1m");
    sf_assert_status(confirm_reset(stranger(), token_in(next_link_mail(app)), PASSWORD), 200);
    assert_string_equal(stored("SELECT min(id) AS it FROM auth_users"), "2");
    assert_string_equal(
        stored("SELECT min(user_id) AS it FROM auth_events WHERE email = '" ADA "'"), "2");
}

static void without_mail_it_is_final_at_once(void **state)
{
    account_start(SF_NAMES("SF_ENV=production"));
    sf_assert_contains(sf_test_get(owner(), "/account"), "This cannot be undone.");
    sf_assert_status(sf_test_post(owner(), "/api/account/delete", "password=" PASSWORD), 200);
    assert_null(stored("SELECT id AS it FROM auth_users"));
}

static void a_deferred_key_refuses_each_way_of_deleting(const char *const *settings)
{
    account_start(settings);
    stored("CREATE TABLE invoices (user_id BIGINT REFERENCES auth_users DEFERRABLE INITIALLY "
           "DEFERRED)");
    stored("INSERT INTO invoices VALUES (1)");
    sf_test_client *ada = owner();
    const sf_test_response *refusal =
        sf_test_post(ada, "/api/account/delete", "password=" PASSWORD);
    sf_assert_status(refusal, 409);
    sf_assert_json(refusal, "code", "deletion_refused");

    const sf_task *task = sf_test_task(app);
    assert_int_equal(sf_auth_delete_user(task, 1, NULL), SF_CONFLICT);
    assert_int_equal(sf_auth_factory_reset(task, NULL), SF_CONFLICT);
    assert_int_equal(sf_db_status(task->db, NULL), SF_OK);

    assert_int_equal(sf_auth_add_user(task, LATER, PASSWORD, SF_NAMES("admin"), NULL, NULL), SF_OK);
    sf_test_client *admin = stranger();
    sf_assert_status(sf_test_post(admin, "/api/login", "email=" LATER "&password=" PASSWORD), 200);
    sf_assert_json(sf_test_post(admin, "/api/admin/accounts/1/delete", "{}"), "code",
                   "deletion_refused");

    sf_assert_json(sf_test_get(ada, "/api/me"), "email", ADA);
    assert_null(stored("SELECT user_id AS it FROM auth_deletions"));
    stored("DELETE FROM invoices");
    sf_assert_status(sf_test_post(ada, "/api/account/delete", "password=" PASSWORD), 200);
}

static void a_deferred_key_refuses_with_mail(void **state)
{
    a_deferred_key_refuses_each_way_of_deleting(NULL);
}

static void a_deferred_key_refuses_without_mail(void **state)
{
    a_deferred_key_refuses_each_way_of_deleting(SF_NAMES("SF_ENV=production"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_users_deletion_is_final_after_a_week_and_leaves_no_bytes),
        TEST(an_operators_is_final_at_once_and_goes_on_after_a_failure),
        TEST(the_address_is_free_at_once_and_its_new_account_loses_nothing),
        TEST(without_mail_it_is_final_at_once),
        TEST(a_deferred_key_refuses_with_mail),
        TEST(a_deferred_key_refuses_without_mail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

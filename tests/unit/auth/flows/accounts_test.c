/* The public API for accounts, and the rules that hold for every way of signing in. */
/* test: on-postgresql:no-sanitizer */
#include "support/account.h"

#include "accounts/accounts.h"
#include "support/postgresql.h"

#define GRACE "grace@example.com"
#define TASK sf_test_task(app)

enum { ADA_ID = 1, GRACE_ID = 2 };

static bool hooks_refuse;

static sf_status note(const sf_task *task, const sf_auth_account *account, sf_error *error)
{
    assert_true(sf_db_in_transaction(task->db));
    sf_db_query(task->db, "INSERT INTO seen SELECT email FROM auth_users WHERE id = $1",
                account->id);
    return hooks_refuse ? sf_fail(error, SF_INVALID, "not %s", account->email) : SF_OK;
}

static void describe_card(sf_auth_call *call)
{
    sf_auth_give(call, SF_JSON("holder", call->account.id ? call->account.name : "nobody"));
}

static const sf_auth_method card = { "card", .wayIn = true, .secondFactor = true,
                                     .bothFactors = true };

static const sf_auth_part parts[] = {
    { SF_AUTH_ON_SIGN_IN, "card-login.html", describe_card },
    { SF_AUTH_ON_VERIFY, "card-verify.html", describe_card },
    { SF_AUTH_ON_ACCOUNT, "card-account.html", describe_card },
    { 0 },
};

static int64_t give_card(int64_t id)
{
    sf_auth_call call = { *sf_test_task(app), .account.id = id };
    sf_auth_credential credential = { 0 };
    assert_int_equal(sf_auth_add_credential(&call, &card, &credential, NULL, NULL).cause,
                     SF_AUTH_OK);
    assert_int_equal(sf_db_commit(call.task.db), SF_OK);
    return credential.id;
}

/* Undoes the removal, whatever its result. */
static sf_auth_cause try_removing_card(int64_t id, int64_t credential)
{
    sf_auth_call call = { *sf_test_task(app), .account.id = id };
    sf_auth_cause cause = sf_auth_remove_credential(&call, &card, credential, NULL).cause;
    sf_db_rollback(call.task.db);
    return cause;
}

static sf_status configure(sf_app *target, void *state, sf_error *error)
{
    return sf_auth_add_hooks(target, &(sf_auth_hooks){ .created = note, .deleting = note }, error);
}

static sf_response *enter(sf_request *req)
{
    return sf_auth_sign_in(req, sf_request_int(req, "id"), "own");
}

static sf_response *enter_page(sf_request *req)
{
    return sf_auth_sign_in_page(req, sf_request_int(req, "id"), "own", "//elsewhere.example");
}

static sf_response *check(sf_request *req)
{
    int64_t id;
    sf_response *refusal =
        sf_auth_check_password(req, " Ada@example.com", sf_request_field(req, "password"), &id);
    return refusal ? refusal : sf_reply(req, 200, SF_JSON("id", id));
}

static sf_response *guarded(sf_request *req)
{
    sf_response *refusal = sf_auth_confirm_user(req, "password");
    return refusal ? refusal : sf_reply_empty(req, 204);
}

#define TEXT_FILE(name, text)                                                                      \
    {                                                                                              \
        .path = (name), .data = (text), .size = sizeof(text) - 1                                   \
    }
#define WITH_PASSWORD .fields = SF_FIELDS({ .name = "password", .type = SF_PASSWORD })

static const sf_module own_module = {
    .name = "own",
    .auth = SF_AUTH_EXTEND(&(const sf_auth_extension){ &card, .parts = parts }),
    .needs = (const sf_module *const[]){ &sf_auth_pages_module, NULL },
    .routes =
        (const sf_route *const[]){
            &(const sf_route){ SF_GET("/enter/:id", enter) },
            &(const sf_route){ SF_GET("/page/:id", enter_page), .page = true },
            &(const sf_route){ SF_POST("/check", check), WITH_PASSWORD },
            &(const sf_route){ SF_POST("/guarded", guarded), .requireAuth = true, WITH_PASSWORD },
            NULL,
        },
    .files =
        (const sf_file[]){
            TEXT_FILE("migrations/001-seen.sql", "CREATE TABLE seen (email TEXT)"),
            TEXT_FILE("templates/card-account.html", "keys of {{holder}}"),
            TEXT_FILE("templates/card-login.html", "provider of {{holder}}"),
            TEXT_FILE("templates/card-verify.html", "card of {{holder}}"),
            { 0 },
        },
    .configure = configure,
};

static const sf_module *const modules[] = { &own_module, NULL };
static const sf_app_options options = { .name = "own", .modules = modules };

/* Ada has a password, and Grace has none. */
static void start(void)
{
    hooks_refuse = false;
    app = sf_test_new(&options, with_test_database(SF_NAMES("SF_SIGNUP=open")));
    cheapen_hashing(TASK->app);
    assert_int_equal(sf_auth_add_user(TASK, ADA, PASSWORD, NULL, NULL, NULL), SF_OK);
    assert_int_equal(sf_auth_add_passwordless_user(TASK, GRACE, NULL, NULL, NULL), SF_OK);
}

static const char *count(const char *rows)
{
    return stored(scratch_printf("SELECT count(*) AS it FROM %s", rows));
}

static void accounts_are_found_and_changed(void **state)
{
    start();
    sf_test_client *client = owner();
    sf_auth_account account;
    assert_int_equal(sf_auth_grant_feature(TASK, ADA_ID, "admin", NULL), SF_OK);
    assert_int_equal(sf_auth_grant_feature(TASK, ADA_ID, "a b", NULL), SF_INVALID);
    assert_int_equal(sf_auth_find_user(TASK, " ADA@example.com\n", &account, NULL), SF_OK);
    assert_true(account.id == ADA_ID && account.hasPassword && !account.disabled);
    assert_string_equal(account.features[0], "admin");
    assert_int_equal(sf_auth_revoke_feature(TASK, ADA_ID, "admin", NULL), SF_OK);
    assert_int_equal(sf_auth_revoke_feature(TASK, ADA_ID, "admin", NULL), SF_NOT_FOUND);
    sf_assert_json(sf_test_get(client, "/api/me"), "features", "[]");

    assert_int_equal(sf_auth_set_password(TASK, ADA_ID, "short", NULL), SF_INVALID);
    assert_int_equal(sf_auth_set_password(TASK, ADA_ID, NEW_PASSWORD, NULL), SF_OK);
    sf_assert_status(sf_test_get(client, "/api/me"), 401);
    for (int disabled = 1; disabled >= 0; disabled--) {
        assert_int_equal(sf_auth_set_disabled(TASK, ADA_ID, disabled, NULL), SF_OK);
        sf_assert_status(log_in(client, NEW_PASSWORD), disabled ? 401 : 200);
    }

    assert_int_equal(sf_auth_delete_user(TASK, ADA_ID, NULL), SF_OK);
    sf_assert_status(sf_test_get(client, "/api/me"), 401);
    assert_int_equal(sf_auth_delete_user(TASK, ADA_ID, NULL), SF_NOT_FOUND);
    assert_int_equal(sf_auth_get_user(TASK, ADA_ID, &account, NULL), SF_NOT_FOUND);
    assert_int_equal(sf_auth_find_user(TASK, NULL, &account, NULL), SF_NOT_FOUND);
}

static void a_new_email_refills_no_budget_and_ends_old_links(void **state)
{
    start();
    sf_test_client *known = owner();
    const char *link = reset_token();
    assert_int_equal(guess_from_everywhere(ADA, 15), 15);
    for (int i = 0; i < 5; i++)
        sf_assert_status(sf_test_post(known, "/guarded", "password=wrong"), 422);

    assert_int_equal(sf_auth_set_email(TASK, ADA_ID, GRACE, NULL), SF_CONFLICT);
    assert_int_equal(sf_auth_set_email(TASK, ADA_ID, "nonsense", NULL), SF_INVALID);
    assert_int_equal(sf_auth_set_email(TASK, ADA_ID, "New@example.com", NULL), SF_OK);
    assert_int_equal(guess_from_everywhere("new@example.com", 15), 5);
    sf_assert_status(sf_test_post(known, "/guarded", "password=" PASSWORD), 429);
    sf_assert_status(confirm_reset(stranger(), link, NEW_PASSWORD), 400);
    stored("DELETE FROM auth_addresses");
    sf_assert_status(sf_test_post(known, "/api/login", "email=new@example.com&password=" PASSWORD),
                     200);
    assert_string_equal(count("auth_events WHERE user_id = 1 AND event = 'login'"), "2");

    /* Whoever takes the old address shares none of the account's own budgets. */
    assert_int_equal(sf_auth_add_user(TASK, ADA, PASSWORD, NULL, NULL, NULL), SF_OK);
    sf_assert_status(sf_test_post(owner(), "/guarded", "password=" PASSWORD), 204);
}

static void hooks_run_in_the_transaction_and_may_refuse(void **state)
{
    start();
    sf_test_post(stranger(), "/api/signup", "email=new@example.com");
    const char *form = scratch_printf("token=%s&password=" PASSWORD, token_in(next_link_mail(app)));
    hooks_refuse = true;
    sf_error error;
    sf_assert_json(sf_test_post(stranger(), "/api/signup/confirm", "%s", form), "code",
                   "signup_refused");
    assert_int_equal(sf_auth_add_user(TASK, "b@example.com", PASSWORD, NULL, NULL, NULL),
                     SF_INVALID);
    assert_int_equal(sf_auth_delete_user(TASK, ADA_ID, &error), SF_INVALID);
    assert_string_equal(error.message, "not " ADA);
    assert_string_equal(count("auth_users"), "2");
    assert_string_equal(count("seen"), "2");

    hooks_refuse = false;
    sf_assert_status(sf_test_post(stranger(), "/api/signup/confirm", "%s", form), 200);
    assert_int_equal(sf_auth_delete_user(TASK, ADA_ID, NULL), SF_OK);
    assert_string_equal(count("seen"), "4");
}

static void a_password_is_checked_within_the_limits_of_login(void **state)
{
    start();
    sf_test_client *client = stranger();
    const sf_test_response *right = sf_test_post(client, "/check", "password=" PASSWORD);
    sf_assert_json(right, "id", "1");
    sf_assert_header(right, "Set-Cookie", NULL);
    for (int i = 0; i < 5; i++)
        sf_assert_status(sf_test_post(client, "/check", "password=wrong"), 401);
    sf_assert_status(log_in(client, PASSWORD), 429);
    sf_assert_status(sf_test_post(stranger(), "/check", "other=1"), 422);
}

/* ASVS 6.3.4 */
static void an_apps_sign_in_meets_the_second_factor_and_disabled(void **state)
{
    start();
    sf_test_client *client = stranger();
    assert_redirect(sf_test_get(client, "/page/2"), "/");
    sf_assert_json(sf_test_get(client, "/api/me"), "email", GRACE);
    assert_string_equal(stored("SELECT detail AS it FROM auth_events WHERE event = 'login'"),
                        "own");

    stored(
        "INSERT INTO auth_credentials (user_id, kind, secret, added_at) SELECT id, 'totp', 'sealed', 0 FROM auth_users");
    const sf_test_response *asked = sf_test_get(stranger(), "/enter/2");
    sf_assert_json(asked, "factors", "[\"totp\"]");
    sf_assert_header(asked, "Set-Cookie", NULL);
    assert_redirect(sf_test_get(stranger(), "/page/2"), "/login/verify");

    assert_int_equal(sf_auth_set_disabled(TASK, GRACE_ID, true, NULL), SF_OK);
    sf_assert_json(sf_test_get(stranger(), "/enter/2"), "code", "account_disabled");
    sf_assert_status(sf_test_get(stranger(), "/page/9"), 403);
    assert_string_equal(count("auth_sessions"), "0");
}

static void without_a_password_a_recent_sign_in_confirms(void **state)
{
    start();
    sf_test_client *grace = stranger();
    sf_assert_status(sf_test_post(grace, "/api/login", "email=" GRACE "&password=x"), 401);
    sf_assert_status(sf_test_post(owner(), "/guarded", "other=1"), 422);
    sf_test_get(grace, "/enter/2");
    sf_assert_status(sf_test_post(grace, "/api/2fa/enrol", "other=1"), 200);
    assert_null(strstr(body_of_200(sf_test_get(grace, "/account/2fa")), "type=\"password\""));

    sf_test_advance(app, "10m");
    sf_assert_json(sf_test_post(grace, "/guarded", "password=x"), "code", "confirmation_needed");
    const sf_test_response *page =
        sf_test_post(grace, "/account/password", "newPassword=" PASSWORD);
    sf_assert_status(page, 403);
    sf_assert_contains(page, "confirm?next");
    sf_assert_contains(sf_test_get(grace, "/account/confirm"), "Get a link to choose a password");

    sf_test_get(grace, "/enter/2");
    sf_assert_status(sf_test_post(grace, "/api/password", "newPassword=" PASSWORD), 200);
    sf_assert_status(sf_test_post(grace, "/api/password", "newPassword=" PASSWORD), 422);
}

static void a_further_method_joins_the_rules_and_the_pages(void **state)
{
    start();
    sf_assert_contains(sf_test_get(stranger(), "/login"), "provider of nobody");
    sf_assert_contains(sf_test_get(owner(), "/account"), "keys of " ADA);

    int64_t adas = give_card(ADA_ID), first = give_card(GRACE_ID);
    sf_assert_json(log_in(stranger(), PASSWORD), "factors", "[\"card\"]");
    sf_test_client *client = stranger();
    sf_test_get(client, "/page/1");
    const sf_test_response *page = sf_test_get(client, "/login/verify");
    sf_assert_contains(page, "card of " ADA);
    assert_null(strstr(page->body, "Six-digit"));

    const sf_task *task = TASK;
    sf_auth_call ada = { *task, .account = sf_auth_user_get(task, ADA_ID) };
    assert_null(sf_auth_factors_owed(task, &ada.account, &card));
    assert_int_equal(try_removing_card(ADA_ID, adas), SF_AUTH_OK);
    assert_int_equal(try_removing_card(ADA_ID, first), SF_AUTH_NOT_FOUND);
    assert_int_equal(try_removing_card(GRACE_ID, first), SF_AUTH_LAST_WAY_IN);
    give_card(GRACE_ID);
    assert_int_equal(try_removing_card(GRACE_ID, first), SF_AUTH_OK);
    assert_true(sf_auth_remove_second_factors(&ada));
    assert_null(sf_auth_factors_owed(task, &ada.account, NULL));
}

static void production_refuses_the_test_switch(void **state)
{
    sf_error error;
    const char *const *settings =
        SF_NAMES("SF_ENV=Production", "SF_TEST_AUTH_RATE_LIMIT_MODE=opt-in");
    assert_int_not_equal(sf_test_try_start(&options, settings, &error), SF_OK);
    assert_has(error.message, "SF_ENV=production refuses");
}

/* Starts an app with a method of each name. Returns why it refused, or "". */
static const char *start_with_methods(const char *first, const char *second)
{
    const sf_auth_method methods[] = { { .name = first }, { .name = second } };
    const sf_auth_extension extensions[] = { { .method = methods }, { .method = methods + 1 } };
    const sf_module one = { .name = "one", .auth = SF_AUTH_EXTEND(extensions) };
    const sf_module other = { .name = "other", .auth = SF_AUTH_EXTEND(extensions + 1) };
    const sf_app_options both = { .modules = (const sf_module *const[]){ &one, &other, NULL } };
    sf_error error;
    sf_status status = sf_test_try_start(&both, NULL, &error);
    assert_int_equal(status, *error.message ? SF_INVALID : SF_OK);
    return scratch_printf("%s", error.message);
}

static void start_up_refuses_two_methods_with_one_name(void **state)
{
    assert_string_equal(start_with_methods("card", "card-2"), "");
    assert_has(start_with_methods("card", "card"), "two sign-in methods are named card");
    assert_has(start_with_methods("card", "password"), "two sign-in methods are named password");
}

static void start_up_refuses_a_bad_method_name(void **state)
{
    const char *names[] = { NULL, "", "Card", "smart card", "smart_card", "cärd", "card\n" };
    for (size_t i = 0; i < COUNT(names); i++)
        assert_has(start_with_methods("card", names[i]), "a sign-in method needs a name of");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(accounts_are_found_and_changed),
        TEST(a_new_email_refills_no_budget_and_ends_old_links),
        TEST(hooks_run_in_the_transaction_and_may_refuse),
        TEST(a_password_is_checked_within_the_limits_of_login),
        TEST(an_apps_sign_in_meets_the_second_factor_and_disabled),
        TEST(without_a_password_a_recent_sign_in_confirms),
        TEST(a_further_method_joins_the_rules_and_the_pages),
        cmocka_unit_test(production_refuses_the_test_switch),
        cmocka_unit_test(start_up_refuses_two_methods_with_one_name),
        cmocka_unit_test(start_up_refuses_a_bad_method_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* An app's own API on the flows, accounts with user names, and the journal. */
/* test: on-postgresql:no-sanitizer */
#include "support/account.h"
#include "support/postgresql.h"

#include "links/tokens.h"

#include <sf/auth_keys.h>
#include <sf/auth_login_link.h>

#define JO "email=jo@example.com&password=" PASSWORD

static sf_auth_cause cause;
static const sf_auth_fault *fault;
static int steps;

static bool save_profile(sf_request *req, int64_t id, void *data)
{
    assert_true(id > 0 && sf_db_in_transaction(sf_request_db(req)));
    steps++;
    return !sf_request_field(req, "decline");
}

static sf_response *run(sf_request *req)
{
    const char *name = sf_request_field(req, "flow");
    const sf_auth_flow *flow = strcmp(name, "login") == 0      ? &sf_auth_login_flow
                               : strcmp(name, "register") == 0 ? &sf_auth_register_flow
                               : strcmp(name, "update") == 0   ? &sf_auth_update_flow
                                                               : &sf_auth_key_create_flow;
    sf_auth_outcome outcome =
        sf_auth_run_with(req, flow,
                         SF_JSON("email", sf_request_field(req, "email"), "password",
                                 sf_request_field(req, "password"), "username",
                                 sf_request_field(req, "username"), "name", "mine"),
                         save_profile, NULL);
    cause = outcome.result.cause;
    fault = outcome.result.fault;
    return cause ? sf_auth_refusal(req, outcome.result)
                 : sf_reply(req, 200,
                            SF_JSON("caller",
                                    sf_request_user(req) ? sf_request_user(req)->email : NULL,
                                    "token", outcome.token, "challenge", outcome.challenge, "id",
                                    outcome.id, "values", outcome.values));
}

static sf_status configure(sf_app *target, void *state, sf_error *error)
{
    return sf_auth_set_options(target,
                               &(sf_auth_options){ .withoutRoutes = true,
                                                   .scheme = "Token",
                                                   .passwordMinLength = 8,
                                                   .passwordMinBits = -1 },
                               error);
}

static const sf_route route = {
    SF_POST("/own/:flow", run),
    .fields = SF_FIELDS({ .name = "email" }, { .name = "password", .type = SF_PASSWORD },
                        { .name = "username" }, { .name = "decline" }),
};

static const sf_module own = {
    .name = "own",
    .needs = (const sf_module *const[]){ &sf_auth_keys_module, NULL },
    .routes = (const sf_route *const[]){ &route, NULL },
    .configure = configure,
};

static void start_with(const sf_module *module, const char *const *settings)
{
    static const sf_module *modules[2];
    modules[0] = module;
    app = sf_test_new(&(sf_app_options){ .name = "shop", .modules = modules },
                      with_test_database(settings));
    cheapen_hashing(sf_test_task(app)->app);
}

static const sf_test_response *with_token(const char *token, const char *path, const char *body)
{
    const char *header = scratch_printf("Authorization: token  %s", token);
    return sf_test_send(stranger(),
                        &(sf_test_request){ "POST", path, SF_NAMES(header), .body = body });
}

static void an_app_signs_up_and_in_from_its_own_handler(void **state)
{
    start_with(&own, NULL);
    sf_test_client *jo = stranger();
    sf_assert_status(sf_test_post(jo, "/api/login", JO), 404);
    sf_assert_status(sf_test_post(jo, "/own/register", JO "&decline=1"), 409);
    assert_int_equal(cause, SF_AUTH_DECLINED);
    assert_null(stored("SELECT email AS it FROM auth_users"));
    sf_assert_contains(sf_test_post(jo, "/own/register", "email=jo&password=password"),
                       "\"email\"");
    assert_int_equal(cause, SF_AUTH_INVALID);

    assert_non_null(sf_test_json(sf_test_post(jo, "/own/register", JO), "token"));
    assert_null(sf_test_cookie(jo, "sf_session"));
    assert_non_null(sf_test_cookie(jo, "sf_device"));
    sf_assert_status(sf_test_post(jo, "/own/register", "email=+JO@example.com&password=password"),
                     409);
    assert_int_equal(cause, SF_AUTH_NAME_TAKEN);

    sf_test_client *guesser = stranger();
    for (int i = 0; i < 6; i++) {
        sf_test_post(guesser, "/own/login", "email=jo@example.com%s", i ? "&password=wrong" : "");
        assert_int_equal(cause, !i      ? SF_AUTH_INVALID
                                : i < 5 ? SF_AUTH_WRONG_PASSWORD
                                        : SF_AUTH_LIMITED);
    }
    assert_string_equal(
        stored("SELECT count(*) AS it FROM auth_events WHERE event = 'login-failed'"), "4");

    stored(
        "INSERT INTO auth_credentials (user_id, kind, added_at) SELECT id, 'totp', 0 FROM auth_users");
    steps = 0;
    const sf_test_response *asked = sf_test_post(jo, "/own/login", JO);
    assert_int_equal(steps, 0);
    sf_assert_json(asked, "id", "0");
    assert_int_equal(strlen(sf_test_json(asked, "challenge")), 43);
    sf_assert_contains(asked, "\"token\":null");
}

static void a_token_alone_updates_the_account_wholly_or_not_at_all(void **state)
{
    start_with(&own, NULL);
    const char *token = sf_test_json(sf_test_post(stranger(), "/own/register", JO), "token");
    const char *other = sf_test_json(sf_test_post(stranger(), "/own/login", JO), "token");
    const char *key = sf_test_json(with_token(token, "/own/key", ""), "values.key");
    sf_assert_json(with_token(key, "/own/update", "password=password"), "code", "session_needed");
    sf_assert_status(with_token("wrong", "/own/update", "password=password"), 401);
    sf_assert_status(with_token(token, "/own/update", "password=short"), 422);
    sf_assert_status(
        with_token(token, "/own/update", "email=al@example.com&password=password&decline=1"), 409);
    sf_assert_status(with_token(other, "/own/update", ""), 200);

    sf_assert_status(with_token(token, "/own/update", "email=al@example.com&password=password"),
                     200);
    sf_assert_status(with_token(token, "/own/update", ""), 200);
    sf_assert_status(with_token(other, "/own/update", ""), 401);
    sf_assert_status(with_token(key, "/own/update", ""), 401);
    sf_assert_status(
        sf_test_post(stranger(), "/own/login", "email=al@example.com&password=password"), 200);
}

static void a_hashed_password_joins_the_apps_transaction(void **state)
{
    account_start(NULL);
    const sf_task *task = sf_test_task(app);
    sf_auth_hashed hashed;
    assert_int_equal(
        sf_auth_hash_password(task, "jo@example.com", "passwordpassword", &hashed, NULL),
        SF_INVALID);
    assert_int_equal(sf_auth_add_hashed_user(task, "jo@example.com", hashed, NULL, NULL, NULL),
                     SF_INVALID);
    assert_int_equal(sf_auth_hash_password(task, "jo@example.com", PASSWORD, &hashed, NULL), SF_OK);
    for (int keep = 0; keep < 2; keep++) {
        sf_db_begin(task->db);
        assert_int_equal(sf_auth_add_hashed_user(task, "jo@example.com", hashed, NULL, NULL, NULL),
                         SF_OK);
        if (keep)
            assert_int_equal(sf_db_commit(task->db), SF_OK);
        else
            sf_db_rollback(task->db);
        sf_assert_status(sf_test_post(stranger(), "/api/login", JO), keep ? 200 : 401);
    }
}

/* What a reader sees, without the tags and their attributes. */
static void assert_no_email_in(const sf_test_response *page)
{
    for (const char *c = page->body; (c = strchr(c, '>')); c++)
        for (const char *word = c; *word && *word != '<'; word++)
            if (strncasecmp(word, "mail", 4) == 0)
                fail_msg("a page speaks of email: %.80s", c);
}

static void an_account_may_have_a_user_name(void **state)
{
    account_start(SF_NAMES("SF_USERNAMES=true", "SF_SIGNUP=open"));
    sf_test_client *jo = stranger(), *guesser = stranger();
    for (const char *const *path = SF_NAMES("/login", "/signup", "/reset/confirm?token=x"); *path;
         path++)
        assert_no_email_in(sf_test_get(jo, *path));
    sf_assert_contains(sf_test_get(jo, "/login"), "name=\"username\"");
    sf_assert_status(sf_test_post(jo, "/api/reset", "email=" ADA), 404);
    for (const char *const *name = SF_NAMES("jo@example.com", "j+o", "j%E2%80%8Bo", "..", "+");
         *name; name++)
        sf_assert_status(sf_test_post(jo, "/api/signup", "username=%s&password=" PASSWORD, *name),
                         422);
    assert_redirect(sf_test_post(jo, "/signup", "username=+J%%C3%%96.b+&password=" PASSWORD),
                    "/account");
    sf_assert_json(sf_test_get(jo, "/api/me"), "username", "jö.b");
    sf_assert_contains(sf_test_get(jo, "/account"), "jö.b");
    for (const char *const *path = SF_NAMES("/account", "/account/password", "/account/2fa",
                                            "/account/delete", "/account/keys", "/logout");
         *path; path++)
        assert_no_email_in(sf_test_get(jo, *path));
    sf_assert_json(sf_test_post(guesser, "/api/signup", "username=jo%%CC%%88.B&password=" PASSWORD),
                   "code", "username_taken");

    sf_assert_status(
        sf_test_post(stranger(), "/api/login", "username=j%%C3%%B6.B+&password=" PASSWORD), 200);
    assert_no_email_in(sf_test_post(stranger(), "/login", "username=nobody&password=x"));
    for (int i = 0; i < 6; i++)
        sf_assert_status(
            sf_test_post(guesser, "/api/login", "username=j%%C3%%B6.%c&password=x", "bB"[i % 2]),
            i < 5 ? 401 : 429);
    assert_null(sf_test_take_mail(app));
    sf_assert_status(sf_test_post(stranger(), "/api/login", "username=" ADA "&password=" PASSWORD),
                     200);
}

static void an_apps_own_handlers_work_with_user_names(void **state)
{
    start_with(&own, SF_NAMES("SF_USERNAMES=true"));
    const char *jo = "username=Jo&password=" PASSWORD;
    const char *token = sf_test_json(sf_test_post(stranger(), "/own/register", "%s", jo), "token");
    sf_assert_json(with_token(token, "/own/update", ""), "caller", "jo");
    sf_assert_status(sf_test_post(stranger(), "/own/register", "%s", jo), 409);
    assert_string_equal(fault->code, "username_taken");

    sf_assert_status(with_token(token, "/own/update", "username=a+l"), 422);
    sf_assert_status(with_token(token, "/own/update", "username=+AL"), 200);
    sf_assert_json(with_token(token, "/own/update", ""), "caller", "al");
    assert_null(sf_test_take_mail(app));
}

static void there_is_no_link_to_mail_to_a_user_name(void **state)
{
    start_with(&sf_auth_login_link_pages_module, SF_NAMES("SF_USERNAMES=true"));
    sf_assert_status(sf_test_get(stranger(), "/login/link"), 404);
    sf_assert_status(sf_test_get(stranger(), "/login/link/confirm"), 404);
    assert_no_email_in(sf_test_get(stranger(), "/login"));
}

static void a_blank_password_in_json_is_one_that_is_not_given(void **state)
{
    account_start(NULL);
    sf_test_client *ada = owner();
    const char *key = "{\"name\": \"mine\", \"password\": \"\"}";
    sf_assert_status(sf_test_post(ada, "/api/keys", "%s", key), 201);
    sf_assert_json(sf_test_post(ada, "/api/2fa/enrol", "%s", key), "fieldErrors.password",
                   "This field is required.");
    sf_test_advance(app, "11m");
    sf_assert_json(sf_test_post(ada, "/api/keys", "%s", key), "code", "confirmation_needed");
}

static void a_module_adds_an_account_under_a_name_as_it_was_typed(void **state)
{
    account_start(NULL);
    sf_auth_call call = { .task = *sf_test_task(app) };
    assert_int_equal(sf_auth_create_account(&call, "jo").cause, SF_AUTH_SIGNUP_REFUSED);
    assert_int_equal(sf_auth_create_account(&call, " ADA@example.com").cause, SF_AUTH_NAME_TAKEN);
    sf_db_rollback(call.task.db);
}

static sf_auth_result confirm_by_link(sf_auth_call *call)
{
    SF_AUTH_TRY(sf_auth_spend_link(call));
    return sf_auth_proved(call, (sf_auth_proof){ .method = &(sf_auth_method){ .name = "link" } });
}

static sf_response *confirm(sf_request *req)
{
    static const sf_auth_flow flow = { .guard = SF_AUTH_SESSION,
                                       .link = &sf_auth_reset_link,
                                       .run = confirm_by_link };
    sf_auth_outcome outcome =
        sf_auth_run(req, &flow, SF_JSON("token", sf_request_field(req, "token")));
    return outcome.result.cause ? sf_auth_refusal(req, outcome.result) : sf_reply_empty(req, 204);
}

static const sf_module confirming = {
    .name = "confirming",
    .needs = (const sf_module *const[]){ &sf_auth_module, NULL },
    .routes =
        (const sf_route *const[]){ &(const sf_route){ SF_POST("/confirm", confirm),
                                                      .fields = SF_FIELDS({ .name = "token" }) },
                                   NULL },
};

static void the_proof_of_one_account_confirms_no_session_of_another(void **state)
{
    start_with(&confirming, NULL);
    for (const char *const *name = SF_NAMES(ADA, "jo@example.com"); *name; name++)
        assert_int_equal(sf_auth_add_user(sf_test_task(app), *name, PASSWORD, NULL, NULL, NULL),
                         SF_OK);
    sf_test_client *jo = stranger();
    sf_assert_status(sf_test_post(jo, "/api/login", JO), 200);
    const char *adas = reset_token();
    sf_assert_status(sf_test_post(jo, "/confirm", "token=%s", adas), 401);
    sf_assert_status(sf_test_post(owner(), "/confirm", "token=%s", adas), 204);
}

static const char *password_before(const char *event)
{
    return stored(scratch_printf(
        "SELECT c.id AS it FROM auth_credentials c, auth_changes n WHERE n.event = '%s' "
        "AND c.added_in < n.id AND (c.removed_in IS NULL OR c.removed_in >= n.id)",
        event));
}

static void the_journal_knows_the_account_before_each_change_for_a_week(void **state)
{
    account_start(NULL);
    const char *first = stored("SELECT id AS it FROM auth_credentials");
    sf_assert_status(confirm_reset(stranger(), reset_token(), NEW_PASSWORD), 200);
    sf_test_client *ada = stranger();
    sf_assert_status(log_in(ada, NEW_PASSWORD), 200);
    const char *second =
        stored("SELECT credential_id AS it FROM auth_sessions WHERE method = 'password'");
    sf_assert_status(sf_test_post(ada, "/api/password",
                                  "currentPassword=" NEW_PASSWORD "&newPassword=" PASSWORD),
                     200);
    assert_int_equal(sf_auth_set_email(sf_test_task(app), 1, "new@example.com", NULL), SF_OK);

    assert_string_equal(password_before("password-reset"), first);
    assert_string_equal(password_before("password-changed"), second);
    assert_string_equal(
        stored(
            "SELECT name_before AS it FROM auth_changes WHERE event = 'email-changed' AND address IS NULL"),
        ADA);

    const char *count =
        "SELECT (SELECT count(*) FROM auth_credentials) || ' ' || (SELECT count(*) FROM auth_changes) AS it";
    sf_test_advance(app, "167h");
    sf_test_run_jobs(app);
    assert_string_equal(stored(count), "3 4");
    sf_test_advance(app, "2h");
    sf_test_run_jobs(app);
    assert_string_equal(stored(count), "1 0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_app_signs_up_and_in_from_its_own_handler),
        TEST(a_token_alone_updates_the_account_wholly_or_not_at_all),
        TEST(a_hashed_password_joins_the_apps_transaction),
        TEST(the_proof_of_one_account_confirms_no_session_of_another),
        TEST(an_account_may_have_a_user_name),
        TEST(an_apps_own_handlers_work_with_user_names),
        TEST(there_is_no_link_to_mail_to_a_user_name),
        TEST(a_blank_password_in_json_is_one_that_is_not_given),
        TEST(a_module_adds_an_account_under_a_name_as_it_was_typed),
        TEST(the_journal_knows_the_account_before_each_change_for_a_week),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

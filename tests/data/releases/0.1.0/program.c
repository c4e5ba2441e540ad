/* A program against the API of release 0.1.0. Later releases must build and run it unchanged. */
#include <sf/auth.h>
#include <sf/mail.h>
#include <sf/sf.h>
#include <sf/testing.h>
#include <string.h>

static const sf_limit by_hand = {
    .limit = 100, .window = "1h", .keyPrefix = "words", .onStoreError = SF_FAIL_OPEN
};

static sf_response *stamp(sf_request *req)
{
    const char *key;
    sf_response *refusal = sf_auth_check(req, &by_hand, &by_hand, sf_request_path(req), &key);
    if (refusal)
        return refusal;
    sf_auth_check_forget(req, &by_hand, key);
    sf_request_log(req, SF_LOG_WARN, "%s %s from %s", sf_request_method(req), sf_request_path(req),
                   sf_request_client(req));
    sf_reply_header(req, "X-Language", sf_request_language(req));
    sf_reply_cookie(req, &(sf_cookie){ .name = "seen", .value = "yes", .maxAge = 60 });
    return NULL;
}

static sf_response *add(sf_request *req)
{
    const sf_user *user = sf_request_user(req);
    const char *text = sf_request_field(req, "text");
    sf_response *refusal = sf_request_enforce(req, &by_hand, user->id);
    if (refusal)
        return refusal;
    sf_limiter_charge(sf_request_limiter(req, &by_hand), user->id, (int64_t)sf_text_length(text));

    sf_db *db = sf_request_db(req);
    sf_db_begin(db);
    sf_rows *added = sf_db_query(db, "INSERT INTO posts VALUES ($1, $2) RETURNING id, text",
                                 sf_request_int(req, "id"), text);
    sf_mail_send(sf_request_app(req), db,
                 &(sf_mail){ .to = user->email, .subject = "Posted", .body = text }, NULL);
    sf_db_commit(db);
    return sf_reply_row(req, 201, added);
}

static const sf_route add_route = {
    SF_PUT("/posts/:id", add),
    .requireAuth = true,
    .requireFeatures = SF_NAMES("write"),
    .middleware = SF_NAMES("stamp"),
    .rateLimit = { .points = 2, .duration = 60, .blockDuration = 120, .keyPrefix = "posts" },
    .rateLimits = SF_LIMITS({ .limit = 10, .window = "1m", .by = SF_BY_USER }),
    .fields = SF_FIELDS({ .name = "id", .type = SF_INTEGER, .in = SF_PATH },
                        { .name = "text", .type = SF_TEXT, .required = true, .max = 20 }),
    .maxBody = 1000,
};

static const sf_user *by_key(sf_request *req)
{
    const sf_user user = { .id = sf_request_header(req, "X-Key"),
                           .email = "key@example.com",
                           .features = SF_NAMES("write") };
    return sf_user_copy(sf_request_arena(req), user);
}

/* It keeps nothing, so it allows everything. */
static sf_status forget(void *data, const char *key, sf_step *step, sf_error *error)
{
    sf_record record = { .count = 0, .expires = 0, .updated = 0 };
    if (sf_step_timeout(step) != 100 || sf_step_apply(step, &record) > SF_RECORD_DELETE)
        return sf_fail(error, SF_FAILED, "the step has changed");
    return SF_OK;
}

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    *(int64_t *)state = sf_setting_duration(sf_app_settings(app), "POSTS_KEEP", 1000, 1);
    return SF_OK;
}

static const sf_module posts;

static sf_status report(const sf_task *task, sf_error *error)
{
    sf_app_log(task->app, SF_LOG_INFO, "keeping %d",
               (int)*(int64_t *)sf_app_state(task->app, &posts));
    return sf_db_status(task->db, error);
}

static const sf_module posts = {
    .authenticate = by_key,
    .authHeader = "X-Key",
    .stores = (const sf_store *const[]){ &(sf_store){ .name = "none", .update = forget }, NULL },
    .stateSize = sizeof(int64_t),
    .configure = configure,
    .jobs = (const sf_job[]){ { .name = "report", .every = "1h", .run = report }, { 0 } },
    .commands = (const sf_command[]){ { .name = "report", .run = report }, { 0 } },
    .name = "posts",
    .needs = (const sf_module *const[]){ &sf_auth_module, NULL },
    .routes = (const sf_route *const[]){ &add_route, NULL },
    .middleware =
        (const sf_middleware *const[]){ &(sf_middleware){ .name = "stamp", .run = stamp }, NULL },
    .limits = (const sf_limit *const[]){ &by_hand, NULL },
    .files = (const sf_file[]){ { .path = "migrations/001-posts.sql",
                                  .data = "CREATE TABLE posts (id BIGINT PRIMARY KEY, text TEXT)" },
                                { 0 } },
};

static const sf_app_options options = { .name = "posts",
                                        .modules = (const sf_module *const[]){ &posts, NULL } };

static void it_works_as_it_did(void **state)
{
    const sf_test_request put = { .method = "PUT",
                                  .path = "/posts/7",
                                  .body = "{\"text\":\"Hello\"}" };
    sf_test *test = sf_test_new(&options, SF_NAMES("SF_PASSWORD_MIN_LENGTH=8"));
    sf_test_client *ada = sf_test_connect(test, "203.0.113.7");
    assert_int_equal(sf_auth_add_user(sf_test_task(test), "ada@example.com", "password",
                                      SF_NAMES("write"), NULL, NULL),
                     SF_OK);
    sf_assert_status(sf_test_post(ada, "/api/login", "email=ada@example.com&password=password"),
                     200);
    sf_assert_json(sf_test_send(ada, &put), "text", "Hello");
    assert_non_null(sf_test_take_mail(test));
    sf_assert_status(sf_test_send(ada, &put), 409);
    sf_test_advance(test, "1s");
    sf_assert_header(sf_test_send(ada, &put), "Retry-After", "120");
    sf_test_free(test);
}

static void its_extensions_work_as_they_did(void **state)
{
    const sf_test_request put = {
        .method = "PUT", .path = "/posts/7", .headers = SF_NAMES("X-Key: 9"), .body = "text=Hello"
    };
    sf_test *test = sf_test_new(&options, SF_NAMES("RATE_LIMIT_STRATEGY=none", "POSTS_KEEP=2s"));
    sf_test_client *client = sf_test_connect(test, NULL);
    for (int i = 0; i < 5; i++)
        sf_assert_status(sf_test_send(client, &put), i ? 409 : 201);
    sf_test_run_jobs(test);
    assert_non_null(strstr(sf_test_log(test), "PUT /posts/7 from 192.0.2.1"));
    assert_non_null(strstr(sf_test_log(test), "keeping 2000"));
    sf_test_free(test);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_works_as_it_did),
        cmocka_unit_test(its_extensions_work_as_they_did),
    };
    return argc > 1 ? sf_main(argc, argv, &options) : cmocka_run_group_tests(tests, NULL, NULL);
}

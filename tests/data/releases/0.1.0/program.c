/* A program against the API of release 0.1.0. Later releases must build and run it unchanged. */
#include <sf/auth.h>
#include <sf/mail.h>
#include <sf/sf.h>
#include <sf/testing.h>

static const sf_limit by_hand = {
    .limit = 100, .window = "1h", .keyPrefix = "words", .onStoreError = SF_FAIL_OPEN
};

static sf_response *stamp(sf_request *req)
{
    sf_reply_header(req, "X-Client", sf_request_client(req));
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

static const sf_module posts = {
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

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(it_works_as_it_did) };
    return argc > 1 ? sf_main(argc, argv, &options) : cmocka_run_group_tests(tests, NULL, NULL);
}

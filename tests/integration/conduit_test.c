/* The real sf-conduit, on the database under test. */
/* test: on-events on-postgresql:no-sanitizer */
#include "support/postgresql.h"
#include "support/support.h"

#define CONDUIT BUILD_DIR "/sf-conduit"

typedef const sf_test_response *answer;

static test_server *server;
static const char *ada, *bob; /* their tokens */

/* `body` is JSON with ' for each ", or NULL. */
static answer ask(const char *token, const char *method, const char *path, const char *body)
{
    char *json = body ? (char *)scratch_printf("%s", body) : NULL;
    for (char *quote = json; quote && (quote = strchr(quote, '\''));)
        *quote = '"';
    const char *header = token ? scratch_printf("Authorization: Token %s", token) : NULL;
    return http_send(server->port, &(sf_test_request){ .method = method,
                                                       .path = scratch_printf("/api%s", path),
                                                       .headers = SF_NAMES(header),
                                                       .body = json });
}

static answer get(const char *token, const char *path)
{
    return ask(token, "GET", path, NULL);
}

static answer sign_up(const char *name, const char *email, const char *password)
{
    return ask(NULL, "POST", "/users",
               scratch_printf("{'user': {'username': '%s', 'email': '%s', 'password': '%s'}}", name,
                              email, password));
}

static answer log_in(const char *email, const char *password)
{
    return ask(NULL, "POST", "/users/login",
               scratch_printf("{'user': {'email': '%s', 'password': '%s'}}", email, password));
}

static answer change_user(const char *token, const char *members)
{
    return ask(token, "PUT", "/user", scratch_printf("{'user': {%s}}", members));
}

static void assert_error(answer response, int status, const char *subject, const char *text)
{
    sf_assert_status(response, status);
    sf_assert_json(response, scratch_printf("errors.%s.0", subject), text);
}

static const char *command(const char *const *arguments, const char *input)
{
    test_process *run =
        process_run(scratch_join(SF_NAMES(CONDUIT), arguments), server->settings, input);
    assert_exit(run, 0);
    return process_output(run);
}

static int start(void **state)
{
    server = server_launch(NULL, with_test_database(*state), SF_NAMES(CONDUIT));
    server_await(server);
    ada = sf_test_json(sign_up("Ada", ADA, PASSWORD), "user.token");
    bob = sf_test_json(sign_up("bob", "bob@example.com", PASSWORD), "user.token");
    return !ada || !bob;
}

static int stop(void **state)
{
    server_stop(server);
    return 0;
}

/* Returns the new article's path. */
static const char *publish(const char *token, const char *title, const char *tags)
{
    answer made =
        ask(token, "POST", "/articles",
            scratch_printf(
                "{'article': {'title': '%s', 'description': 'd', 'body': 'b', 'tagList': [%s]}}",
                title, tags));
    sf_assert_status(made, 201);
    return scratch_printf("/articles/%s", sf_test_json(made, "article.slug"));
}

/* `titles` are those of the page, run together. */
static void assert_list(const char *token, const char *path, const char *titles, const char *count)
{
    answer list = get(token, path);
    sf_assert_json(list, "articlesCount", count);
    const char *seen = "", *title;
    for (int i = 0; (title = sf_test_json(list, scratch_printf("articles.%d.title", i))); i++)
        seen = scratch_printf("%s%s", seen, title);
    assert_string_equal(seen, titles);
}

static void a_refused_sign_up_leaves_nothing_behind(void **state)
{
    const char *eve = "eve@example.com";
    assert_error(sign_up(" ", eve, PASSWORD), 422, "username", "can't be blank");
    sf_assert_status(sign_up("a/b", eve, PASSWORD), 422);
    assert_has(sf_test_json(sign_up("eve", eve, "k7#Qz!x2Lw"), "errors.password.0"), "15");
    sf_assert_status(sign_up("eve", eve, "passwordpassword"), 422);
    assert_error(sign_up(" ADA ", eve, PASSWORD), 409, "username", "has already been taken");
    assert_error(sign_up("eve", "Ada@Example.com", PASSWORD), 409, "email",
                 "has already been taken");
    sf_assert_status(log_in(eve, PASSWORD), 401);
    sf_assert_status(sign_up("eve", eve, PASSWORD), 201);
    sf_assert_status(ask(NULL, "POST", "/login", "{}"), 404);
}

static void a_shorter_password_takes_one_setting_and_must_still_be_strong(void **state)
{
    sf_assert_status(sign_up("eve", "eve@example.com", "password123"), 422);
    sf_assert_status(sign_up("eve", "eve@example.com", "k7#Qz!x2"), 201);
}

static void a_change_of_the_user_is_whole_or_not_at_all(void **state)
{
    sf_assert_json(change_user(ada, "'bio': 'Counts', 'image': 'https://example.com/a.png'"),
                   "user.bio", "Counts");
    answer changed = change_user(ada, "'image': ''");
    sf_assert_json(changed, "user.image", "null");
    sf_assert_json(changed, "user.bio", "Counts");
    assert_error(change_user(ada, "'email': null"), 422, "email", "can't be blank");

    const char *all =
        "'bio': null, 'email': 'new@example.com', 'password': 'another long password'";
    sf_assert_status(change_user(ada, scratch_printf("%s, 'username': 'Bob'", all)), 409);
    sf_assert_json(get(ada, "/user"), "user.bio", "Counts");
    const char *elsewhere = sf_test_json(log_in(ADA, PASSWORD), "user.token");
    sf_assert_status(get(elsewhere, "/user"), 200);

    sf_assert_json(change_user(ada, all), "user.token", ada);
    sf_assert_json(get(ada, "/user"), "user.email", "new@example.com");
    assert_error(get(elsewhere, "/user"), 401, "token", "is invalid");
    sf_assert_json(log_in("new@example.com", "another long password"), "user.bio", "null");
}

static void logins_are_limited_in_two_layers_and_audited(void **state)
{
    for (int i = 0; i < 5; i++)
        assert_error(log_in(ADA, "wrong"), 401, "credentials", "invalid");
    answer refused = log_in(ADA, PASSWORD);
    sf_assert_status(refused, 429);
    assert_non_null(sf_test_header(refused, "Retry-After"));
    assert_non_null(sf_test_json(refused, "errors"));
    sf_assert_status(log_in("bob@example.com", PASSWORD), 200);

    for (int i = 7; i < 20; i++)
        assert_error(log_in("", PASSWORD), 422, "email", "can't be blank");
    sf_assert_status(log_in("bob@example.com", PASSWORD), 429);
    assert_int_equal(count_of(command(SF_NAMES("user", "audit", ADA), NULL), "login-failed"), 5);
}

static void the_operators_commands_apply(void **state)
{
    command(SF_NAMES("user", "add", "eve@example.com"), PASSWORD);
    assert_has(sf_test_json(log_in("eve@example.com", PASSWORD), "user.username"), "user-");

    publish(bob, "B", "'x'");
    command(SF_NAMES("user", "delete", "bob@example.com"), NULL);
    assert_list(NULL, "/articles", "", "0");

    sf_assert_status(get(ada, "/user"), 200);
    command(SF_NAMES("sessions", "end-all"), NULL);
    sf_assert_status(get(ada, "/user"), 401);
    assert_error(get(NULL, "/user"), 401, "token", "is missing");
}

/* Conduit has no route that enrols, so the sample does that on the same accounts. */
static const char *enrol_ada_for_a_recovery_code(void)
{
    test_server *sample = server_start(server->data_dir, server->settings);
    const char *const *bearer = SF_NAMES(server_sign_in(sample, ADA, PASSWORD));
    const char *secret = sf_test_json(
        http_post(sample->port, "/api/2fa/enrol", bearer, "password=" PASSWORD), "secret");
    test_process *tool = process_run(
        SF_NAMES(require_program("oathtool"), "--totp", "--base32", secret), NULL, NULL);
    answer enrolled =
        http_post(sample->port, "/api/2fa/confirm", bearer, "code=%.6s", process_output(tool));
    sf_assert_status(enrolled, 200);
    server_stop(sample);
    return sf_test_json(enrolled, "recoveryCodes.0");
}

static void an_account_that_owes_a_second_factor_gets_no_token(void **state)
{
    const char *code = enrol_ada_for_a_recovery_code();
    answer halfway = log_in(ADA, PASSWORD);
    assert_error(halfway, 401, "code", "is needed");
    sf_assert_json(halfway, "user", NULL);
    const char *challenge = sf_test_json(halfway, "challenge");
    sf_assert_status(get(challenge, "/user"), 401);

    const char *body = scratch_printf("{'user': {'challenge': '%s', 'code': ", challenge);
    sf_assert_status(ask(NULL, "POST", "/users/verify", scratch_printf("%s'wrong'}}", body)), 401);
    answer in = ask(NULL, "POST", "/users/verify", scratch_printf("%s'%s'}}", body, code));
    sf_assert_json(get(sf_test_json(in, "user.token"), "/user"), "user.username", "Ada");
}

static void only_its_author_changes_an_article(void **state)
{
    const char *path = publish(ada, " Hello, World! ", "'Zebra', 'ant', 'zebra '");
    assert_has(path, "/hello-world-");
    assert_string_not_equal(path, publish(ada, "Hello, World!", ""));
    sf_assert_json(get(NULL, publish(ada, "你好", "")), "article.title", "你好");
    assert_error(ask(bob, "PUT", path, "{'article': {'body': 'x'}}"), 403, "article", "forbidden");
    sf_assert_status(ask(bob, "DELETE", path, NULL), 403);

    answer changed =
        ask(ada, "PUT", path, "{'article': {'title': 'Hello, World!', 'body': 'new'}}");
    sf_assert_json(changed, "article.description", "d");
    sf_assert_json(changed, "article.tagList", "[\"Zebra\",\"ant\"]");
    sf_assert_json(get(NULL, path), "article.body", "new");
    sf_assert_status(ask(ada, "PUT", path, "{'article': {'tagList': null}}"), 422);

    changed = ask(ada, "PUT", path, "{'article': {'title': 'Bye', 'tagList': []}}");
    sf_assert_json(changed, "article.tagList", "[]");
    path = scratch_printf("/articles/%s", sf_test_json(changed, "article.slug"));
    assert_has(path, "/bye-");
    sf_assert_status(ask(ada, "DELETE", path, NULL), 204);
    assert_error(get(NULL, path), 404, "article", "not found");
}

static void lists_are_filtered_and_paged_with_the_newest_first(void **state)
{
    const char *first = publish(ada, "A", "'c', 'sql'"), *second = publish(bob, "B", "'c'");
    publish(ada, "C", "");
    for (const char *const *path = SF_NAMES(first, second, second); *path; path++)
        sf_assert_json(ask(bob, "POST", scratch_printf("%s/favorite", *path), NULL),
                       "article.favoritesCount", "1");
    assert_list(NULL, "/articles?tag=", "CBA", "3");
    assert_list(NULL, "/articles?limit=1&offset=1", "B", "3");
    assert_list(NULL, "/articles?offset=9", "", "3");
    assert_list(NULL, "/articles?tag=C", "BA", "2");
    assert_list(NULL, "/articles?author=ada", "CA", "2");
    assert_list(NULL, "/articles?author=ada&tag=c", "A", "1");
    assert_list(NULL, "/articles?author=nobody", "", "0");
    assert_list(NULL, "/articles?favorited=bob&author=bob", "B", "1");
    assert_list(NULL, "/articles?favorited=bob&tag=sql", "A", "1");
    sf_assert_json(get(NULL, "/tags"), "tags", "[\"c\",\"sql\"]");

    assert_list(bob, "/articles/feed", "", "0");
    sf_assert_json(ask(bob, "POST", "/profiles/ada/follow", NULL), "profile.following", "true");
    assert_list(bob, "/articles/feed", "CA", "2");
    answer feed = get(bob, "/articles/feed");
    sf_assert_json(feed, "articles.1.favorited", "true");
    sf_assert_json(feed, "articles.1.author.following", "true");
    sf_assert_json(feed, "articles.1.body", NULL);
    sf_assert_json(get(ada, first), "article.favorited", "false");

    sf_assert_json(ask(bob, "DELETE", "/profiles/ada/follow", NULL), "profile.following", "false");
    sf_assert_status(ask(bob, "DELETE", scratch_printf("%s/favorite", first), NULL), 200);
    assert_list(NULL, "/articles?favorited=bob", "B", "1");
    assert_error(ask(bob, "POST", "/profiles/nobody/follow", NULL), 404, "profile", "not found");
}

static void a_comment_belongs_to_its_article_and_its_author(void **state)
{
    const char *path = scratch_printf("%s/comments", publish(ada, "A", ""));
    const char *other = scratch_printf("%s/comments", publish(ada, "B", ""));
    const char *id =
        sf_test_json(ask(bob, "POST", path, "{'comment': {'body': 'one'}}"), "comment.id");
    sf_assert_json(ask(ada, "POST", path, "{'comment': {'body': 'two'}}"), "comment.body", "two");
    sf_assert_json(get(NULL, path), "comments.0.author.username", "bob");
    sf_assert_json(get(NULL, other), "comments", "[]");

    const char *one = scratch_printf("%s/%s", path, id);
    assert_error(ask(ada, "DELETE", one, NULL), 403, "comment", "forbidden");
    assert_error(ask(bob, "DELETE", scratch_printf("%s/%s", other, id), NULL), 404, "comment",
                 "not found");
    sf_assert_status(ask(bob, "DELETE", one, NULL), 204);
    sf_assert_json(get(NULL, path), "comments.0.body", "two");
}

#define TEST(name, ...)                                                                            \
    cmocka_unit_test_prestate_setup_teardown(name, start, stop, (void *)SF_NAMES(__VA_ARGS__))

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_refused_sign_up_leaves_nothing_behind, NULL),
        TEST(a_shorter_password_takes_one_setting_and_must_still_be_strong,
             "SF_PASSWORD_MIN_LENGTH=8"),
        TEST(a_change_of_the_user_is_whole_or_not_at_all, NULL),
        TEST(logins_are_limited_in_two_layers_and_audited, NULL),
        TEST(the_operators_commands_apply, NULL),
        TEST(an_account_that_owes_a_second_factor_gets_no_token, NULL),
        TEST(only_its_author_changes_an_article, NULL),
        TEST(lists_are_filtered_and_paged_with_the_newest_first, NULL),
        TEST(a_comment_belongs_to_its_article_and_its_author, NULL),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

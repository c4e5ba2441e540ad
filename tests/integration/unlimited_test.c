/* Sign-in through the real binary, with SF_INTEGRATION_TEST. */
/* test: on-events on-postgresql:no-sanitizer */
#include "support/support.h"

static test_server *server;

static int start(void **state)
{
    server = server_start_with_ada(
        SF_NAMES("SF_INTEGRATION_TEST=true", "SF_METRICS_TOKEN=metrics", "SF_LOG_LEVEL=debug"));
    return 0;
}

static int stop(void **state)
{
    server_stop(server);
    assert_null(strstr(server_log(server), PASSWORD));
    return 0;
}

static const sf_test_response *post(const char *path, const char *body)
{
    return http_post(server->port, path, NULL, "%s", body);
}

static void a_session_travels_as_a_cookie_or_a_bearer_until_logout(void **state)
{
    const sf_test_response *login = post("/api/login", RIGHT_LOGIN);
    const char *token = sf_test_json(login, "token");
    assert_int_equal(strlen(token), 43);
    sf_assert_header(
        login, "Set-Cookie",
        scratch_printf("sf_session=%s; Path=/; SameSite=Lax; HttpOnly; Max-Age=2592000", token));
    const char *const *cookie = SF_NAMES(scratch_printf("Cookie: sf_session=%s", token));
    const char *const *bearer = SF_NAMES(scratch_printf("Authorization: Bearer %s", token));

    assert_string_equal(http_get(server->port, "/api/me", cookie)->body,
                        "{\"id\":\"1\",\"email\":\"" ADA "\",\"features\":[]}");
    sf_assert_status(http_post(server->port, "/api/notes", bearer, "{\"title\":\"Łódź\"}"), 201);
    sf_assert_json(http_get(server->port, "/api/notes", cookie), "notes.0.title", "Łódź");
    sf_assert_json(http_post(server->port, "/api/logout", cookie, "{}"), "ok", "true");
    sf_assert_status(http_get(server->port, "/api/me", bearer), 401);
    sf_assert_status(http_post(server->port, "/api/logout", bearer, "{}"), 401);
    assert_null(strstr(server_log(server), token));
}

static void a_reset_goes_through_the_dropped_mail(void **state)
{
    const char *const *before = SF_NAMES(server_sign_in(server, ADA, PASSWORD));
    sf_assert_status(post("/api/reset", "email=" ADA), 200);
    const char *mail = server_take_mail(server);
    assert_has(mail, scratch_printf("%s/reset/confirm?token=", server->url));
    sf_assert_status(
        http_get(server->port, scratch_printf("/reset/confirm?token=%s", token_in(mail)), NULL),
        200);

    http_call calls[4];
    for (size_t i = 0; i < COUNT(calls); i++)
        calls[i] = (http_call){ .port = server->port,
                                .request = { "POST", "/api/reset/confirm",
                                             .body = scratch_printf(
                                                 "token=%s&password=a much newer password",
                                                 token_in(mail)) } };
    http_at_once(calls, COUNT(calls));
    assert_int_equal(http_count(calls, COUNT(calls), 200), 1);
    assert_int_equal(http_count(calls, COUNT(calls), 400), 3);
    sf_assert_status(http_get(server->port, "/api/me", before), 401);
    server_sign_in(server, ADA, "a much newer password");
    assert_null(strstr(server_log(server), token_in(mail)));
}

/* The response without its date and its request id, which differ from one to the next. */
static const char *without_id(const sf_test_response *response)
{
    const char *date = strstr(response->head, "Date: ");
    assert_non_null(date);
    const char *head = scratch_printf("%.*s%s", (int)(date - response->head), response->head,
                                      date + strcspn(date, "\n"));
    const char *id = strstr(head, "X-Request-Id");
    return scratch_printf("%.*s%s", (int)(id ? id - head : 9999), head, response->body);
}

static void known_and_unknown_accounts_get_the_same_answers_for_the_same_work(void **state)
{
    const char *expected = without_id(post("/api/login", WRONG_LOGIN));
    assert_has(expected, " 401 ");
    for (long round = 1; round <= 12; round++) {
        assert_string_equal(without_id(post("/api/login", WRONG_LOGIN)), expected);
        assert_string_equal(
            without_id(post("/api/login", "email=nobody@example.com&password=wrong")), expected);
        assert_int_equal(server_metric(server, "sf_hash_queue_served_total"), 1 + 2 * round);
        assert_string_equal(without_id(post("/api/reset", "email=" ADA)),
                            without_id(post("/api/reset", "email=nobody@example.com")));
    }
    assert_has(server_log(server), "SF_INTEGRATION_TEST is set");
}

static void bad_input_gets_its_status_and_a_sentence(void **state)
{
    sf_assert_json(post("/api/login", "password=x"), "fieldErrors.email",
                   "This field is required.");
    sf_assert_status(post("/api/login", "{\"email\":[],\"password\":7}"), 422);
    sf_assert_status(post("/api/login?"
                          "email=ada@example.com&password=x",
                          ""),
                     422);
    sf_assert_status(post("/api/reset", "email=ada"), 422);
    sf_assert_contains(post("/api/login", scratch_repeat("x", 16385)), "limit of 16384 bytes");
    sf_assert_status(
        http_post(server->port, "/api/login", SF_NAMES("Content-Type: text/xml"), "<a/>"), 415);
    sf_assert_status(http_post(server->port, "/api/login", SF_NAMES("Origin: https://evil.example"),
                               RIGHT_LOGIN),
                     403);
    sf_assert_header(http_get(server->port, "/api/login", NULL), "Allow", "POST");
}

static const char *user(const char *verb, const char *extra, int status)
{
    test_process *command = server_command(
        server, SF_NAMES("user", verb, strcmp(verb, "list") ? " ADA@example.com" : NULL, extra),
        NULL);
    assert_exit(command, status);
    return status ? process_errors(command) : process_output(command);
}

static void operators_change_accounts_while_the_server_runs(void **state)
{
    const char *const *ada = SF_NAMES(server_sign_in(server, ADA, PASSWORD));
    user("grant", "admin", 0);
    sf_assert_json(http_get(server->port, "/api/admin/users", ada), "users.0.email", ADA);
    assert_has(user("list", NULL, 0), "\tadmin\n");
    assert_has(user("grant", "two words", 1), "no feature name");
    assert_has(user("revoke", "admim", 1), "does not have");
    for (const char *const *verb = SF_NAMES("disable", "delete"); *verb; verb++)
        assert_has(user(*verb, NULL, 1), "last administrator");
    assert_has(user("revoke", "admin", 1), "last administrator");
    assert_exit(server_command(server,
                               SF_NAMES("user", "add", "root@example.com", "--feature=admin"),
                               PASSWORD "\n"),
                0);
    user("revoke", "admin", 0);
    sf_assert_status(http_get(server->port, "/api/admin/users", ada), 403);

    user("disable", NULL, 0);
    sf_assert_status(http_get(server->port, "/api/me", ada), 401);
    sf_assert_status(post("/api/login", RIGHT_LOGIN), 401);
    assert_has(user("reset-link", NULL, 1), "is disabled");
    user("enable", NULL, 0);
    user("unlock", NULL, 0);
    sf_assert_status(http_get(server->port, "/api/me", ada), 401);
    sf_assert_status(
        post("/api/reset/confirm",
             scratch_printf("token=%s&password=" PASSWORD, token_in(user("reset-link", NULL, 0)))),
        200);

    ada = SF_NAMES(server_sign_in(server, ADA, PASSWORD));
    user("end-sessions", NULL, 0);
    sf_assert_status(http_get(server->port, "/api/me", ada), 401);
    assert_exit(
        server_command(server, SF_NAMES("user", "password", ADA), "set by an operator today\r\n"),
        0);
    ada = SF_NAMES(server_sign_in(server, ADA, "set by an operator today"));
    sf_assert_status(http_post(server->port, "/api/notes", ada, "title=Mine"), 201);
    assert_has(user("remove-2fa", NULL, 1), "no second factor");
    assert_has(user("audit", NULL, 0), "\tlogin-failed\t" ADA "\t127.0.0.1\tdisabled\n");
    user("delete", NULL, 0);
    sf_assert_status(http_get(server->port, "/api/me", ada), 401);
    assert_has(user("delete", NULL, 1), "has no account");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, stop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_session_travels_as_a_cookie_or_a_bearer_until_logout),
        TEST(a_reset_goes_through_the_dropped_mail),
        TEST(known_and_unknown_accounts_get_the_same_answers_for_the_same_work),
        TEST(bad_input_gets_its_status_and_a_sentence),
        TEST(operators_change_accounts_while_the_server_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

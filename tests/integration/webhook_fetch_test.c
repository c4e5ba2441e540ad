/* The sample's webhook, from the real binary to a receiver on loopback. */
/* test: on-events needs-fetch */
#include "sample.h"
#include "support/peer.h"
#include "support/support.h"

#include <sf/auth.h>
#include <sf/testing_fetch.h>

static const char *member(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    assert_non_null(text);
    return text;
}

static const sf_test_response *set_webhook(const test_server *server, const char *const *user,
                                           const char *url)
{
    return http_send(server->port,
                     &(sf_test_request){ .method = "PUT",
                                         .path = "/api/webhook",
                                         .headers = user,
                                         .body = scratch_printf("{\"url\":\"%s\"}", url) });
}

/* The openssl program checks the signature, so that our HMAC is not its own judge. */
static void assert_delivery(const json_t *call, const char *secret, const char *part)
{
    assert_string_equal(member(call, "method"), "POST");
    assert_string_equal(member(call, "content-type"), "application/json");
    assert_has(member(call, "body"), part);
    test_process *openssl =
        process_run(SF_NAMES(require_program("openssl"), "dgst", "-r", "-sha256", "-hmac", secret),
                    NULL, member(call, "body"));
    assert_string_equal(member(call, "x-signature"),
                        scratch_printf("%.64s", process_output(openssl)));
}

static void a_note_arrives_signed_after_a_failure(void **state)
{
    test_peer receiver = peer_start("127.0.0.1", NULL);
    test_server *server = server_start_with_ada(SF_NAMES("SF_HTTP_ALLOW=127.0.0.1"));
    const char *const *ada = SF_NAMES(server_sign_in(server, ADA, PASSWORD));
    const char *url = scratch_printf("%s/hush?fail=1", receiver.url);
    sf_assert_status(set_webhook(server, NULL, url), 401);
    sf_assert_status(set_webhook(server, ada, "127.0.0.1"), 422);
    const sf_test_response *set = set_webhook(server, ada, url);
    sf_assert_status(set, 200);
    const char *secret = sf_test_json(set, "secret");

    sf_assert_status(http_post(server->port, "/api/notes", ada, "title=Caf%%C3%%A9&body=b"), 201);
    for (int attempt = 0; attempt < 2; attempt++)
        assert_delivery(peer_await(&receiver, attempt), secret,
                        "{\"id\":1,\"title\":\"Caf\u00e9\",\"body\":\"b\"}");
    sf_assert_status(http_post(server->port, "/notes/new", ada, "title=Typed"), 303);
    assert_delivery(peer_await(&receiver, 2), secret, "Typed");

    server_stop(server);
    assert_int_equal(peer_requests(&receiver), 3);
    assert_has(server_log(server), "it answered 503");
    assert_null(strstr(server_log(server), "hush"));
    assert_null(strstr(server_log(server), secret));
}

static void an_address_that_is_not_allowed_gets_nothing(void **state)
{
    test_peer receiver = peer_start("127.0.0.1", NULL);
    test_server *server = server_start_with_ada(NULL);
    const char *const *ada = SF_NAMES(server_sign_in(server, ADA, PASSWORD));
    sf_assert_status(set_webhook(server, ada, receiver.url), 200);
    sf_assert_status(http_post(server->port, "/api/notes", ada, "title=One"), 201);
    process_await(server->process, "SF_HTTP_ALLOW does not list 127.0.0.1");
    server_stop(server);
    assert_int_equal(peer_requests(&receiver), 0);
}

static sf_test_client *new_user(sf_test *test, const char *email)
{
    assert_int_equal(sf_auth_add_user(sf_test_task(test), email, PASSWORD, NULL, NULL, NULL),
                     SF_OK);
    sf_test_client *client = sf_test_connect(test, NULL);
    sf_assert_status(sf_test_post(client, "/api/login", "email=%s&password=" PASSWORD, email), 200);
    return client;
}

static void it_is_sealed_retried_within_five_seconds_and_the_owners_alone(void **state)
{
    sf_test *test = sf_test_new(&sample_options, NULL);
    sf_test_answer(test, "http://127.0.0.1/", &(sf_fetch_response){ .status = 500 });
    sf_test_client *ada = new_user(test, ADA), *bob = new_user(test, "bob@example.com");
    sf_test_request hook = { .method = "PUT",
                             .path = "/api/webhook",
                             .body = "url=http://127.0.0.1/hush" };
    const char *secret = sf_test_json(sf_test_send(ada, &hook), "secret");
    const sf_task *task = sf_test_task(test);
    const char *stored =
        sf_json_text(task->arena, SF_DATA(sf_db_query(task->db, "SELECT * FROM sample_webhooks")));
    assert_has(stored, "\"secret\"");
    assert_null(strstr(stored, secret));
    assert_null(strstr(stored, "hush"));

    sf_assert_status(sf_test_post(bob, "/api/notes", "title=His"), 201);
    assert_null(sf_test_take_call(test));
    sf_assert_status(sf_test_post(ada, "/api/notes", "title=Hers"), 201);
    assert_has(sf_test_take_call(test)->body, "Hers");
    assert_null(sf_test_take_call(test));
    sf_test_advance(test, "3s");
    assert_non_null(sf_test_take_call(test));

    hook = (sf_test_request){ .method = "DELETE", .path = "/api/webhook" };
    sf_assert_status(sf_test_send(ada, &hook), 204);
    sf_test_advance(test, "1h");
    assert_null(sf_test_take_call(test));
    sf_test_free(test);
}

static sf_test_client *new_user_with_webhook(sf_test *test, const char *email)
{
    sf_test_client *client = new_user(test, email);
    const sf_test_request hook = { .method = "PUT",
                                   .path = "/api/webhook",
                                   .body = "url=http://127.0.0.1/" };
    sf_assert_status(sf_test_send(client, &hook), 200);
    return client;
}

/* The test kit's clock starts at 08:00 UTC on 15 January 2027. */
static void a_receiver_that_asks_for_a_wait_gets_no_call_until_then(void **state)
{
    const struct {
        sf_fetch_response answer;
        const char *wait;
    } cases[] = {
        { { .status = 429, .headers = SF_NAMES("Retry-After: 120") }, "119s" },
        { { .status = 503, .headers = SF_NAMES("retry-after: Fri, 15 Jan 2027 09:00:00 GMT") },
          "59m59s" },
        { { .status = 503,
            .headers = SF_NAMES("Date: Thu, 01 Jan 2015 00:00:00 GMT",
                                "Retry-After: Thu, 01 Jan 2015 00:01:00 GMT") },
          "59s" },
        { { .status = 429, .headers = SF_NAMES("Retry-After: 99999999999999999999999") },
          "23h59m59s" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        sf_test *test = sf_test_new(&sample_options, NULL);
        sf_test_client *ada = new_user_with_webhook(test, ADA);
        sf_test_client *bob = new_user_with_webhook(test, "bob@example.com");
        sf_test_answer(test, "http://127.0.0.1/", &cases[i].answer);
        sf_assert_status(sf_test_post(ada, "/api/notes", "title=First"), 201);
        sf_assert_status(sf_test_post(ada, "/api/notes", "title=Second"), 201);
        assert_has(sf_test_take_call(test)->body, "First");
        assert_null(sf_test_take_call(test));

        sf_test_answer(test, "http://127.0.0.1/", &(sf_fetch_response){ .status = 204 });
        sf_assert_status(sf_test_post(ada, "/api/notes", "title=Third"), 201);
        sf_assert_status(sf_test_post(bob, "/api/notes", "title=His"), 201);
        assert_has(sf_test_take_call(test)->body, "His");
        sf_test_advance(test, cases[i].wait);
        assert_null(sf_test_take_call(test));
        sf_test_advance(test, "1s");
        for (const char *const *title = SF_NAMES("First", "Second", "Third"); *title; title++)
            assert_has(sf_test_take_call(test)->body, *title);
        sf_test_free(test);
    }
}

static void a_wait_that_makes_no_sense_changes_nothing(void **state)
{
    sf_test *test = sf_test_new(&sample_options, NULL);
    sf_test_client *ada = new_user_with_webhook(test, ADA);
    sf_assert_status(sf_test_post(ada, "/api/notes", "title=First"), 201);
    int seconds = 2;
    for (const char *const *wait = SF_NAMES("soon", "-5", "0", "", "Thu, 01 Jan 2015 00:01:00 GMT");
         *wait; wait++, seconds *= 2) {
        sf_test_answer(
            test, "http://127.0.0.1/",
            &(sf_fetch_response){ .status = 429,
                                  .headers = SF_NAMES(scratch_printf("Retry-After: %s", *wait)) });
        assert_non_null(sf_test_take_call(test));
        sf_test_advance(test, scratch_printf("%ds", seconds - 1));
        assert_null(sf_test_take_call(test));
        sf_test_advance(test, "1s");
    }
    sf_test_free(test);
}

static void a_request_that_waits_out_a_new_password_sets_nothing(void **state)
{
    test_server *server = server_start_with_ada(NULL);
    const char *body = "url=https://thief.example.net/";
    int held = http_connect(server->port);
    assert_true(http_write(
        held, scratch_printf("PUT /api/webhook HTTP/1.1\r\nHost: 127.0.0.1:%d\r\n%s\r\n"
                             "Content-Type: application/x-www-form-urlencoded\r\n"
                             "Content-Length: %zu\r\nExpect: 100-continue\r\n\r\n",
                             server->port, server_sign_in(server, ADA, PASSWORD), strlen(body))));
    sf_assert_status(http_read(held), 100);
    sf_assert_status(http_post(server->port, "/api/password",
                               SF_NAMES(server_sign_in(server, ADA, PASSWORD)),
                               "currentPassword=" PASSWORD "&newPassword=another long password"),
                     200);
    assert_true(http_write(held, body));
    sf_assert_status(http_read(held), 401);
    close(held);
    server_stop(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_note_arrives_signed_after_a_failure),
        cmocka_unit_test(a_request_that_waits_out_a_new_password_sets_nothing),
        cmocka_unit_test(an_address_that_is_not_allowed_gets_nothing),
        cmocka_unit_test(it_is_sealed_retried_within_five_seconds_and_the_owners_alone),
        cmocka_unit_test(a_receiver_that_asks_for_a_wait_gets_no_call_until_then),
        cmocka_unit_test(a_wait_that_makes_no_sense_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

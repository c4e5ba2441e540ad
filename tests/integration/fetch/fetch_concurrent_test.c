/* Every URL here leads to a server that this test has started on loopback. */
/* test: tsan needs-fetch */
#include "support/peer.h"
#include "support/support.h"

#include <pthread.h>
#include <sf/testing_fetch.h>

static const sf_app_options options = {
    .modules = (const sf_module *const[]){ &sf_fetch_module, NULL },
};

static test_peer home, other, unlisted, secure;
static const char *certificate;
static sf_test *test;
static sf_fetch_response answer;
static sf_error error;

static void restart(const char *const *settings)
{
    sf_test_free(test);
    test = sf_test_new(&options, settings);
}

static int start_app(void **state)
{
    restart(SF_NAMES("SF_HTTP_PUBLIC=true", "SF_HTTP_ALLOW=127.0.0.1"));
    return 0;
}

static sf_status call(const sf_fetch_request *request)
{
    const sf_task *task = sf_test_task(test);
    error = (sf_error){ 0 };
    return sf_fetch(task->app, task->db, request, &answer, &error);
}

#define FETCH(...) call(&(sf_fetch_request){ __VA_ARGS__ })
#define AT(peer, ...) scratch_printf("%s%s", (peer).url, scratch_printf(__VA_ARGS__))

/* What the server says that it was sent. */
static const char *seen(const char *name)
{
    json_t *request = sf_json_parse(scratch_arena(), answer.body, answer.size, NULL);
    assert_non_null(request);
    return json_string_value(json_object_get(request, name));
}

static void a_call_carries_its_method_headers_and_body(void **state)
{
    assert_int_equal(FETCH(.url = scratch_printf(" %s/caf\u00e9?a=b%%20c&d=e\n", home.url)), SF_OK);
    assert_string_equal(seen("method"), "GET");
    assert_int_equal(strcasecmp(seen("path"), "/caf%C3%A9?a=b%20c&d=e"), 0);
    assert_has(sf_fetch_header(answer.headers, "SERVER"), "Python");

    assert_int_equal(
        FETCH(.url = home.url, .body = "{\"a\":1}", .headers = SF_NAMES("X-A: 1", "X-Empty:")),
        SF_OK);
    assert_string_equal(seen("method"), "POST");
    assert_string_equal(seen("content-type"), "application/json");
    assert_string_equal(seen("body"), "{\"a\":1}");
    assert_string_equal(seen("x-a"), "1");
    assert_string_equal(seen("x-empty"), "");

    assert_int_equal(FETCH(.url = home.url, .body = "abc", .size = 2, .type = "text/csv"), SF_OK);
    assert_string_equal(seen("body"), "ab");
    assert_string_equal(seen("content-type"), "text/csv");
    assert_int_equal(FETCH(.url = home.url, .method = "PUT"), SF_OK);
    assert_string_equal(seen("content-length"), "0");
    assert_int_equal(FETCH(.url = AT(home, "/?cut"), .method = "HEAD"), SF_OK);
    assert_int_equal(answer.size, 0);
}

static void only_a_whole_2xx_is_success(void **state)
{
    assert_int_equal(FETCH(.url = AT(home, "/?status=404")), SF_FAILED);
    assert_int_equal(answer.status, 404);
    assert_string_equal(seen("method"), "GET");
    assert_int_equal(FETCH(.url = AT(home, "/?status=429")), SF_UNAVAILABLE);
    assert_int_equal(FETCH(.url = AT(home, "/?status=500")), SF_UNAVAILABLE);
    assert_has(error.message, "it answered 500");
    assert_int_equal(FETCH(.url = AT(home, "/?cut")), SF_UNAVAILABLE);
    assert_int_equal(answer.status, 0);
}

static void size_and_time_are_capped(void **state)
{
    assert_int_equal(FETCH(.url = AT(home, "/?size=1048576")), SF_OK);
    assert_int_equal(answer.size, 1048576);
    assert_int_equal(FETCH(.url = AT(home, "/?size=1048577")), SF_INVALID);
    assert_int_equal(FETCH(.url = AT(home, "/?size=11"), .maxSize = 10), SF_INVALID);
    assert_has(error.message, "over 10 bytes");
    assert_int_equal(FETCH(.url = AT(home, "/?head=70000")), SF_INVALID);
    assert_has(error.message, "headers are over");
    assert_int_equal(FETCH(.url = AT(home, "/?drip"), .timeout = "200ms"), SF_UNAVAILABLE);
}

static void a_compressed_answer_is_inflated_within_the_cap(void **state)
{
    assert_int_equal(FETCH(.url = AT(home, "/?gzip")), SF_OK);
    assert_string_equal(seen("path"), "/?gzip");
    assert_null(sf_fetch_header(answer.headers, "Content-Encoding"));
    assert_null(sf_fetch_header(answer.headers, "Content-Length"));
    assert_int_equal(FETCH(.url = AT(home, "/?gzip"), .headers = SF_NAMES("Accept-Encoding: gzip")),
                     SF_OK);
    assert_string_equal(seen("accept-encoding"), "gzip");

    assert_int_equal(FETCH(.url = AT(home, "/?gzip&size=1048576")), SF_OK);
    assert_int_equal(answer.size, 1048576);
    assert_int_equal(FETCH(.url = AT(home, "/?gzip&size=20000000")), SF_INVALID);
    assert_has(error.message, "over 1048576 bytes");
    assert_int_equal(FETCH(.url = AT(home, "/?encoding=gzip")), SF_INVALID);
    assert_has(error.message, "Content-Encoding");
}

static void loopback_is_refused_in_every_spelling(void **state)
{
    restart(SF_NAMES("SF_HTTP_PUBLIC=true"));
    int before = peer_requests(&home);
    const char *const *host = SF_NAMES("127.0.0.1", "localhost", "LOCALHOST", "127.1", "2130706433",
                                       "0x7f.0.0.1", "[::ffff:127.0.0.1]");
    for (; *host; host++) {
        assert_int_equal(FETCH(.url = scratch_printf("http://%s:%d/", *host, home.port)),
                         SF_INVALID);
        assert_has(error.message, "not public, and SF_HTTP_ALLOW does not list");
    }
    assert_int_equal(peer_requests(&home), before);
}

static void each_redirect_is_judged(void **state)
{
    assert_int_equal(FETCH(.url = AT(home, "/?to=%s/", unlisted.url)), SF_INVALID);
    assert_has(error.message, "does not list 127.0.0.2");
    assert_int_equal(peer_requests(&unlisted), 0);
    assert_int_equal(FETCH(.url = AT(home, "/?to=ftp://127.0.0.1:%d/", other.port)), SF_INVALID);
    assert_has(error.message, "no http or https URL");

    int before = peer_requests(&home);
    assert_int_equal(FETCH(.url = AT(home, "/loop")), SF_INVALID);
    assert_int_equal(peer_requests(&home), before + 6);

    assert_int_equal(FETCH(.url = AT(home, "/a/b?to=../c%%2520d%%3Fe%%3Df%%2526g")), SF_OK);
    assert_string_equal(seen("path"), "/c%20d?e=f%26g");
}

static void credentials_stay_with_their_origin(void **state)
{
    const char *const *headers = SF_NAMES("X-Signature: s", "Cookie: c=1");
    const char *signed_in = scratch_printf("http://ada:word@127.0.0.1:%d", home.port);
    assert_int_equal(FETCH(.url = scratch_printf("%s/?to=/b", signed_in), .headers = headers),
                     SF_OK);
    assert_string_equal(seen("authorization"), "Basic YWRhOndvcmQ=");
    assert_string_equal(seen("x-signature"), "s");

    for (const char *const *scheme = SF_NAMES("http:", ""); *scheme; scheme++) {
        const char *url =
            scratch_printf("%s/?to=%s//127.0.0.1:%d/b", signed_in, *scheme, other.port);
        assert_int_equal(FETCH(.url = url, .headers = headers), SF_OK);
        assert_string_equal(seen("path"), "/b");
        assert_null(seen("authorization"));
        assert_null(seen("x-signature"));
        assert_null(seen("cookie"));
        assert_null(seen("referer"));
    }
}

static void a_body_is_neither_dropped_nor_sent_elsewhere(void **state)
{
    assert_int_equal(FETCH(.url = AT(home, "/?status=307&to=/b"), .body = "a=1"), SF_OK);
    assert_string_equal(seen("path"), "/b");
    assert_string_equal(seen("body"), "a=1");
    assert_int_equal(FETCH(.url = AT(home, "/?to=/b"), .body = "a=1"), SF_FAILED);
    assert_int_equal(answer.status, 302);

    int before = peer_requests(&other);
    assert_int_equal(FETCH(.url = AT(home, "/?status=308&to=%s", other.url), .body = "a=1"),
                     SF_INVALID);
    assert_int_equal(peer_requests(&other), before);
}

static void the_environments_proxy_is_ignored(void **state)
{
    int before = peer_requests(&other);
    setenv("http_proxy", other.url, 1);
    unsetenv("no_proxy");
    unsetenv("NO_PROXY");
    assert_int_equal(FETCH(.url = home.url), SF_OK);
    unsetenv("http_proxy");
    assert_int_equal(peer_requests(&other), before);
}

static void tls_is_verified_and_never_given_up(void **state)
{
    assert_int_equal(FETCH(.url = secure.url), SF_UNAVAILABLE);
    assert_has(error.message, "certificate");

    restart(SF_NAMES("SF_HTTP_ALLOW=127.0.0.1", scratch_printf("SSL_CERT_FILE=%s", certificate)));
    assert_int_equal(FETCH(.url = scratch_printf("https://localhost:%d", secure.port)),
                     SF_UNAVAILABLE);
    assert_int_equal(peer_requests(&secure), 0);
    assert_int_equal(FETCH(.url = secure.url), SF_OK);
    assert_int_equal(FETCH(.url = AT(secure, "/?to=%s", home.url)), SF_INVALID);
    assert_has(error.message, "from https to http:");
}

static void bad_requests_are_not_sent(void **state)
{
    int before = peer_requests(&home);
    const char *const *url =
        SF_NAMES("", "127.0.0.1", scratch_printf("file://%s", certificate), "http://",
                 scratch_printf("gopher://127.0.0.1:%d/", home.port), AT(home, "/a\r\nX: 1"),
                 AT(home, "/%s", scratch_repeat("a", 8192)));
    for (; *url; url++) {
        assert_false(sf_fetch_is_url(scratch_arena(), *url));
        assert_int_equal(FETCH(.url = *url), SF_INVALID);
    }
    assert_int_equal(FETCH(.url = NULL), SF_INVALID);
    for (const char *const *line = SF_NAMES("A: 1\r\nB: 2", "A", ": 1", "content-length: 1"); *line;
         line++)
        assert_int_equal(FETCH(.url = home.url, .headers = SF_NAMES(*line)), SF_INVALID);
    assert_int_equal(FETCH(.url = home.url, .body = "a", .type = "a\nB: 2"), SF_INVALID);
    assert_int_equal(FETCH(.url = home.url, .method = "GET /"), SF_INVALID);
    assert_int_equal(FETCH(.url = home.url, .method = "GET", .body = "a"), SF_INVALID);
    assert_int_equal(FETCH(.url = home.url, .timeout = "10"), SF_INVALID);
    assert_int_equal(peer_requests(&home), before);

    assert_int_equal(sf_test_try_start(&options, SF_NAMES("SF_HTTP_ALLOW=localhost"), &error),
                     SF_INVALID);
    assert_has(error.message, "SF_HTTP_ALLOW has \"localhost\"");
}

static void no_message_shows_more_of_a_url_than_its_origin(void **state)
{
    const int ports[] = { home.port, scratch_port() };
    for (size_t i = 0; i < COUNT(ports); i++) {
        const char *url =
            scratch_printf("http://hush:hush@127.0.0.1:%d/hush?status=500&hush#hush", ports[i]);
        assert_int_equal(FETCH(.url = url), SF_UNAVAILABLE);
        assert_has(error.message, scratch_printf("http://127.0.0.1:%d failed", ports[i]));
        assert_null(strstr(error.message, "hush"));
    }
    assert_null(strstr(sf_test_log(test), "hush"));
}

static void a_call_in_a_transaction_is_a_mistake(void **state)
{
    int before = peer_requests(&home);
    const sf_task *task = sf_test_task(test);
    const sf_fetch_request request = { .url = home.url };
    sf_db_begin(task->db);
    assert_int_equal(sf_fetch(task->app, task->db, &request, NULL, NULL), SF_INVALID);
    sf_db_rollback(task->db);
    assert_int_not_equal(sf_fetch(task->app, task->db, &request, NULL, &error), SF_OK);
    assert_has(error.message, "inside a transaction");
    assert_int_equal(peer_requests(&home), before);
}

static void the_kit_stands_in(void **state)
{
    restart(NULL);
    int before = peer_requests(&home);
    assert_int_equal(FETCH(.url = home.url), SF_INVALID);
    assert_has(error.message, "sf_test_answer");

    sf_test_answer(test, home.url, &(sf_fetch_response){ .status = 201, .body = "made" });
    sf_test_answer(test, AT(home, "/away"), &(sf_fetch_response){ 0 });
    assert_int_equal(FETCH(.url = AT(home, "/a"), .body = "[]", .headers = SF_NAMES("X-A: 1")),
                     SF_OK);
    assert_int_equal(answer.status, 201);
    assert_string_equal(answer.body, "made");
    assert_int_equal(FETCH(.url = AT(home, "/away")), SF_UNAVAILABLE);
    assert_int_equal(FETCH(.url = other.url), SF_INVALID);
    assert_int_equal(FETCH(.url = home.url, .maxSize = 3), SF_INVALID);

    const sf_fetch_request *sent = sf_test_take_call(test);
    assert_string_equal(sent->url, AT(home, "/a"));
    assert_string_equal(sent->method, "POST");
    assert_string_equal(sent->body, "[]");
    assert_string_equal(sf_fetch_header(sent->headers, "x-a"), "1");
    for (int i = 0; i < 3; i++)
        assert_string_equal(sf_test_take_call(test)->method, "GET");
    assert_null(sf_test_take_call(test));
    assert_int_equal(peer_requests(&home), before);
}

static void an_international_host_is_sent_in_ascii(void **state)
{
    restart(NULL);
    sf_test_answer(test, "", &(sf_fetch_response){ .status = 200 });
    assert_int_equal(FETCH(.url = "HTTP://B\u00dcCHER.localhost/"), SF_OK);
    assert_string_equal(sf_test_take_call(test)->url, "http://xn--bcher-kva.localhost/");
}

static void *call_home(void *data)
{
    const sf_task *task = data;
    sf_status status =
        sf_fetch(task->app, task->db, &(sf_fetch_request){ .url = home.url }, NULL, NULL);
    return status == SF_OK ? data : NULL;
}

static void threads_call_at_once(void **state)
{
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, call_home, (void *)sf_test_task(test)),
                         0);
    for (size_t i = 0; i < COUNT(threads); i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
}

int main(void)
{
    certificate = make_certificate("IP:127.0.0.1");
    home = peer_start("127.0.0.1", NULL);
    other = peer_start("127.0.0.1", NULL);
    unlisted = peer_start("127.0.0.2", NULL);
    secure = peer_start("127.0.0.1", certificate);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_call_carries_its_method_headers_and_body, start_app),
        cmocka_unit_test_setup(only_a_whole_2xx_is_success, start_app),
        cmocka_unit_test_setup(size_and_time_are_capped, start_app),
        cmocka_unit_test_setup(a_compressed_answer_is_inflated_within_the_cap, start_app),
        cmocka_unit_test(loopback_is_refused_in_every_spelling),
        cmocka_unit_test_setup(each_redirect_is_judged, start_app),
        cmocka_unit_test_setup(credentials_stay_with_their_origin, start_app),
        cmocka_unit_test_setup(a_body_is_neither_dropped_nor_sent_elsewhere, start_app),
        cmocka_unit_test_setup(the_environments_proxy_is_ignored, start_app),
        cmocka_unit_test_setup(tls_is_verified_and_never_given_up, start_app),
        cmocka_unit_test_setup(bad_requests_are_not_sent, start_app),
        cmocka_unit_test_setup(no_message_shows_more_of_a_url_than_its_origin, start_app),
        cmocka_unit_test_setup(a_call_in_a_transaction_is_a_mistake, start_app),
        cmocka_unit_test(the_kit_stands_in),
        cmocka_unit_test(an_international_host_is_sent_in_ascii),
        cmocka_unit_test_setup(threads_call_at_once, start_app),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    sf_test_free(test);
    return failed;
}

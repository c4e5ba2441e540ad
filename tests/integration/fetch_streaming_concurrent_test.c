/* An answer that is passed on as it arrives, from a back end that the test plays on loopback. */
/* test: tsan on-events:no-tsan needs-fetch */
#include "support/back_end.h"
#include "support/site.h"

#include <poll.h>
#include <sf/testing_fetch.h>
#include <stdatomic.h>
#include <sys/socket.h>

enum { THREADS = 4, LARGEST = 256 << 20 };

static test_back_end back_end;
static sf_app *app;
static int port;
static atomic_long bytes_sent, ended, cuts;

static void count_bytes(sf_request *req, sf_bytes piece)
{
    bytes_sent += (long)piece.size;
}

static sf_status count_ending(sf_request *req, sf_outcome outcome, sf_error *error)
{
    cuts += outcome.cut;
    ended++;
    return SF_OK;
}

static sf_response *pass_on(sf_request *req)
{
    const sf_fetch_request call = { .url = back_end.url,
                                    .timeout = sf_request_field(req, "timeout"),
                                    .maxSize = (size_t)sf_request_int(req, "most") };
    sf_fetch_response answer;
    sf_error error;
    sf_request_after(req, count_ending);
    if (sf_fetch_open(req, &call, &answer, &error) != SF_OK)
        return sf_reply(req, 502, SF_JSON("why", error.message, "said", answer.body));
    return sf_reply_fetched(req, "text/plain", &answer, count_bytes);
}

static sf_response *pass_on_nothing(sf_request *req)
{
    return sf_reply_fetched(req, "text/plain", &(sf_fetch_response){ 0 }, NULL);
}

static const sf_module module = {
    .needs = (const sf_module *const[]){ &sf_fetch_module, NULL },
    ROUTES(ROUTE(SF_GET("/pass", pass_on),
                 .fields = SF_FIELDS({ .name = "timeout", .in = SF_QUERY, .fallback = "1h" },
                                     { .name = "most", .in = SF_QUERY, .type = SF_INTEGER })),
           ROUTE(SF_GET("/nothing", pass_on_nothing)), ROUTE(SF_GET("/ok", say_ok))),
};

static void start_server(const char *setting)
{
    sf_app_options options = *site_options(module);
    options.settings =
        SF_NAMES("SF_LISTEN=127.0.0.1:0", "SF_LOG_LEVEL=error", "SF_HTTP_PUBLIC=false",
                 "SF_HTTP_ALLOW=127.0.0.1", scratch_printf("SF_THREADS=%d", THREADS),
                 on_events() ? "SF_TRANSPORT=events" : "SF_TRANSPORT=",
                 scratch_printf("SF_LOCALE_DIR=%s/locale", BUILD_DIR),
                 scratch_printf("SF_DATA_DIR=%s", scratch_folder()), setting);
    app = sf_start(&options, NULL);
    assert_non_null(app);
    port = (int)strtol(strrchr(sf_app_base_url(app), ':') + 1, NULL, 10);
}

static int start(void **state)
{
    back_end = back_end_start("127.0.0.1");
    start_server(NULL);
    return 0;
}

static int stop(void **state)
{
    sf_stop(app);
    return 0;
}

static int reset_counts(void **state)
{
    bytes_sent = ended = cuts = 0;
    return 0;
}

static void await_endings(long count)
{
    for (int waited = 0; ended < count;)
        assert_true(keep_waiting(&waited));
}

typedef struct passage {
    int client, call;
} passage;

static passage ask_for(const char *path)
{
    int client = http_connect(port);
    assert_true(http_write_request(client, &(sf_test_request){ .path = path }));
    return (passage){ client, back_end_take_call(&back_end) };
}

static passage begin(const char *path)
{
    passage open = ask_for(path);
    assert_true(http_write(open.call, BACK_END_OK));
    assert_has(http_read_through(open.client, "\r\n\r\n"), "X-Accel-Buffering: no");
    return open;
}

static void end(passage open)
{
    close(open.client);
    close(open.call);
}

static void assert_cut(passage open, long bytes)
{
    assert_string_equal(http_read_through(open.client, "\r\n"), "");
    await_endings(1);
    assert_int_equal(cuts, 1);
    assert_int_equal(bytes_sent, bytes);
    end(open);
}

static void each_piece_arrives_before_the_next_is_sent(void **state)
{
    passage open = begin("/pass");
    assert_passed_on(open.call, open.client, "one");
    assert_true(http_write_request(open.client, &(sf_test_request){ .path = "/ok" }));
    assert_passed_on(open.call, open.client, "two");
    assert_passed_on(open.call, open.client, "");
    await_endings(1);
    assert_int_equal(bytes_sent, 6);
    assert_int_equal(cuts, 0);
    sf_assert_status(http_read(open.client), 200);
    end(open);
}

static void redirects_and_interim_heads_come_before_the_answer(void **state)
{
    passage open = ask_for("/pass");
    http_write(open.call, "HTTP/1.1 307 Moved\r\nLocation: /b\r\nContent-Length: 9\r\n\r\nunfin");
    assert_true(http_await_close(open.call));
    close(open.call);
    open.call = back_end_take_call(&back_end);
    http_write(open.call, "HTTP/1.1 103 Early Hints\r\n\r\n");
    http_write(open.call, "HTTP/1.1 429 Busy\r\nContent-Length: 5\r\n\r\nlater");
    const sf_test_response *response = http_read(open.client);
    sf_assert_contains(response, "it answered 429");
    sf_assert_json(response, "said", "later");
    await_endings(1);
    end(open);
}

static void a_redirect_to_an_unlisted_address_is_refused(void **state)
{
    test_back_end unlisted = back_end_start("127.0.0.2");
    passage open = ask_for("/pass");
    http_write(open.call,
               scratch_printf("HTTP/1.1 302 Found\r\nLocation: %s\r\n\r\n", unlisted.url));
    sf_assert_contains(http_read(open.client), "does not list 127.0.0.2");
    assert_int_equal(poll(&(struct pollfd){ .fd = unlisted.listener, .events = POLLIN }, 1, 0), 0);
    close(unlisted.listener);
    await_endings(1);
    end(open);
}

static void a_client_that_leaves_ends_a_silent_call(void **state)
{
    passage open = begin("/pass");
    assert_passed_on(open.call, open.client, "one");
    close(open.client);
    assert_true(http_await_close(open.call));
    close(open.call);
    await_endings(1);
    assert_int_equal(cuts, 1);
    assert_int_equal(bytes_sent, 3);

    open = ask_for("/pass");
    close(open.client);
    assert_true(http_await_close(open.call));
    close(open.call);
    await_endings(2);
}

static void an_answer_that_breaks_off_is_cut_after_what_came(void **state)
{
    passage open = ask_for("/pass");
    http_write(open.call, BACK_END_OK "3\r\none\r\n");
    shutdown(open.call, SHUT_WR);
    assert_has(http_read_through(open.client, chunk_of("one")), "200 OK");
    assert_cut(open, 3);
}

static void an_answer_past_its_size_is_cut(void **state)
{
    passage open = begin("/pass?most=5");
    assert_passed_on(open.call, open.client, "one");
    http_write(open.call, chunk_of("two"));
    assert_cut(open, 3);
}

/* On a busy machine the time may run out before the head, which gives the 502. */
static void a_silent_answer_ends_at_its_deadline(void **state)
{
    passage open = ask_for("/pass?timeout=500ms");
    http_write(open.call, BACK_END_OK);
    assert_true(http_await_close(open.call));
    await_endings(1);
    assert_true(cuts == 1 || http_read(open.client)->status == 502);
    end(open);
}

static void a_slow_client_holds_the_back_end_back(void **state)
{
    passage open = ask_for(scratch_printf("/pass?most=%d", LARGEST));
    http_write(open.call, "HTTP/1.1 200 OK\r\n\r\n");
    const char *filler = scratch_repeat("x", 65536);
    long pushed = 0;
    while (poll(&(struct pollfd){ .fd = open.call, .events = POLLOUT }, 1, 200) > 0) {
        ssize_t count = send(open.call, filler, 65536, MSG_DONTWAIT | MSG_NOSIGNAL);
        pushed += count > 0 ? count : 0;
        assert_true(pushed < LARGEST / 4);
    }
    close(open.call);

    char piece[65536];
    for (long got = 0; got < pushed;) {
        ssize_t count = recv(open.client, piece, sizeof piece, 0);
        assert_true(count > 0);
        while (count--)
            got += piece[count] == 'x';
    }
    await_endings(1);
    assert_int_equal(bytes_sent, pushed);
    close(open.client);
}

static void on_the_event_transport_a_silent_answer_holds_no_worker(void **state)
{
    passage open[3 * THREADS];
    size_t count = on_events() ? COUNT(open) : THREADS * 3 / 8; /* one client's share */
    for (size_t i = 0; i < count; i++)
        open[i] = begin("/pass");
    sf_assert_status(http_get(port, "/ok", NULL), 200);
    for (size_t i = count; i--;) {
        assert_passed_on(open[i].call, open[i].client, scratch_printf("for %zu", i));
        end(open[i]);
    }
    await_endings((long)count);
}

static void a_silent_answer_does_not_keep_the_server_from_stopping(void **state)
{
    sf_stop(app);
    start_server("SF_REQUEST_TIMEOUT=1s");
    passage open = begin("/pass");
    sf_stop(app);
    start_server(NULL);
    assert_true(http_await_close(open.call));
    assert_cut(open, 0);
}

static void the_kit_answers_and_breaks_off(void **state)
{
    site_start(module, NULL);
    sf_test_answer(site, back_end.url, &(sf_fetch_response){ .status = 200, .body = "whole" });
    const sf_test_response *response = sf_test_get(visitor, "/pass");
    assert_string_equal(response->body, "whole");
    assert_false(response->cut);
    assert_int_equal(bytes_sent, 5);

    sf_test_answer(site, back_end.url,
                   &(sf_fetch_response){
                       .status = 200, .headers = SF_NAMES("Content-Length: 9"), .body = "half" });
    response = sf_test_get(visitor, "/pass");
    assert_string_equal(response->body, "half");
    assert_true(response->cut);
    assert_has(response->log, "short of its length");
    assert_has(sf_test_get(visitor, "/nothing")->log, "needs an sf_fetch_open that succeeded");
}

static void the_hooks_of_a_held_request_run_when_it_ends(void **state)
{
    site_start(module, NULL);
    sf_test_answer(site, back_end.url, &(sf_fetch_response){ .status = 200, .body = "whole" });
    const sf_test_response *held =
        sf_test_send(visitor, &(sf_test_request){ .path = "/pass", .hold = true });
    assert_int_equal(ended, 0);
    sf_test_hang_up(held);
    sf_test_hang_up(held);
    assert_int_equal(ended, 1);
    assert_int_equal(cuts, 0);
}

#define TEST(name) cmocka_unit_test_setup(name, reset_counts)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_piece_arrives_before_the_next_is_sent),
        TEST(redirects_and_interim_heads_come_before_the_answer),
        TEST(a_redirect_to_an_unlisted_address_is_refused),
        TEST(a_client_that_leaves_ends_a_silent_call),
        TEST(an_answer_that_breaks_off_is_cut_after_what_came),
        TEST(an_answer_past_its_size_is_cut),
        TEST(a_silent_answer_ends_at_its_deadline),
        TEST(a_slow_client_holds_the_back_end_back),
        TEST(on_the_event_transport_a_silent_answer_holds_no_worker),
        TEST(a_silent_answer_does_not_keep_the_server_from_stopping),
        TEST(the_kit_answers_and_breaks_off),
        TEST(the_hooks_of_a_held_request_run_when_it_ends),
    };
    return cmocka_run_group_tests(tests, start, stop);
}

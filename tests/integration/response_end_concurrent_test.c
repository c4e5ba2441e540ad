/* How responses end, from the dispatcher through to a real socket. */
/* test: tsan on-events:no-tsan */
#include "support/site.h"

#include <stdatomic.h>

#define CAP .rateLimit = { .inFlight = 1, .keyPrefix = "one" }

enum { LARGE = 200000 };

static const char *folder, *large;
static sf_app *app;
static int port;
static atomic_bool hooks_may_end;

/* It keeps its request alive after the last byte, for as long as the test wants. */
static sf_status linger(sf_request *req, sf_outcome outcome, sf_error *error)
{
    for (int waited = 0; !hooks_may_end && keep_waiting(&waited);)
        continue;
    return SF_OK;
}

static bool three_pieces(sf_request *req, sf_buffer *out, void *calls)
{
    sf_buffer_printf(out, "ab");
    if (++*(int *)calls == 3 && strcmp(sf_request_field(req, "kind"), "failing") == 0)
        sf_db_query(sf_request_db(req), "SELECT * FROM nowhere");
    return *(int *)calls < 3;
}

static sf_response *send_kind(sf_request *req)
{
    const char *kind = sf_request_field(req, "kind");
    sf_request_after(req, linger);
    if (strcmp(kind, "empty") == 0)
        return sf_reply_empty(req, 204);
    if (strcmp(kind, "small") == 0 || strcmp(kind, "large") == 0)
        return sf_reply_bytes(req, 200, "text/plain",
                              (sf_bytes){ large, *kind == 's' ? 2 : LARGE });
    if (strcmp(kind, "file") == 0)
        return sf_reply_file(req, folder, "large.txt");
    return sf_reply_produced(req, "text/plain", three_pieces, &(int){ 0 }, sizeof(int));
}

static const sf_module module = { ROUTES(ROUTE(SF_GET("/send/:kind", send_kind), CAP)) };

static int start(void **state)
{
    folder = scratch_folder();
    large = scratch_repeat("abcdefghij", LARGE / 10);
    FILE *file = fopen(scratch_printf("%s/large.txt", folder), "w");
    fputs(large, file);
    fclose(file);

    sf_app_options options = *site_options(module);
    options.settings =
        SF_NAMES("SF_LISTEN=127.0.0.1:0", "SF_THREADS=32", "SF_LOG_LEVEL=error",
                 "SF_METRICS_TOKEN=metrics", on_events() ? "SF_TRANSPORT=events" : "SF_TRANSPORT=",
                 scratch_printf("SF_LOCALE_DIR=%s/locale", BUILD_DIR),
                 scratch_printf("SF_DATA_DIR=%s", folder));
    app = sf_start(&options, NULL);
    assert_non_null(app);
    port = (int)strtol(strrchr(sf_app_base_url(app), ':') + 1, NULL, 10);
    return 0;
}

static int stop(void **state)
{
    hooks_may_end = true;
    sf_stop(app);
    return 0;
}

static void a_place_is_free_by_the_time_its_client_has_the_last_byte(void **state)
{
    const char *bodies[][2] = { { "empty", "" },   { "small", "ab" },        { "large", large },
                                { "file", large }, { "produced", "ababab" }, { "empty", "" } };
    for (size_t i = 0; i < COUNT(bodies); i++) {
        int socket = http_connect(port);
        assert_true(http_write_request(
            socket, &(sf_test_request){ .path = scratch_printf("/send/%s", bodies[i][0]) }));
        const sf_test_response *response = http_read(socket);
        sf_assert_status(response, *bodies[i][1] ? 200 : 204);
        assert_true(strcmp(response->body, bodies[i][1]) == 0);
        close(socket);
    }
}

static void a_failed_producer_sends_no_last_chunk_and_is_counted(void **state)
{
    hooks_may_end = true;
    int socket = http_connect(port);
    assert_true(http_write_request(socket, &(sf_test_request){ .path = "/send/failing" }));
    assert_has(http_read_through(socket, "\r\n\r\n"), "chunked");
    assert_string_equal(http_read_through(socket, "0\r\n\r\n"), "");
    close(socket);
    assert_has(
        http_get(port, "/metrics", SF_NAMES("Authorization: Bearer metrics"))->body,
        "\nsf_responses_cut_total{method=\"GET\",route=\"/send/:kind\",cause=\"failed\"} 1\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_place_is_free_by_the_time_its_client_has_the_last_byte),
        cmocka_unit_test(a_failed_producer_sends_no_last_chunk_and_is_counted),
    };
    return cmocka_run_group_tests(tests, start, stop);
}

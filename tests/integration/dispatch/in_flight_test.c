/* Caps on requests in flight. */
#include "support/site.h"

#define CAP .inFlight = 2, .keyPrefix = "open", .by = SF_BY_USER

static sf_response *follow(sf_request *req)
{
    return sf_reply_events(req, SF_NAMES("all"));
}

static sf_response *by_hand(sf_request *req)
{
    sf_response *refusal = sf_request_enforce(req, &(sf_limit){ CAP }, NULL);
    return refusal ? refusal : say_ok(req);
}

static bool fail_later(sf_request *req, sf_buffer *out, void *calls)
{
    if (++*(int *)calls == 2)
        sf_db_query(sf_request_db(req), "SELECT * FROM nowhere");
    return true;
}

static sf_response *cut(sf_request *req)
{
    return sf_reply_produced(req, "text/plain", fail_later, &(int){ 0 }, sizeof(int));
}

static sf_response *broken(sf_request *req)
{
    return NULL;
}

static const sf_module module = {
    .needs = (const sf_module *const[]){ &sf_events_module, NULL },
    ROUTES(ROUTE(SF_GET("/work", say_ok), .rateLimit = { CAP }),
           ROUTE(SF_GET("/follow", follow), .rateLimit = { CAP }),
           ROUTE(SF_GET("/cut", cut), .rateLimit = { CAP }),
           ROUTE(SF_GET("/broken", broken), .rateLimit = { CAP }),
           ROUTE(SF_GET("/rated", say_ok),
                 .rateLimits = SF_LIMITS({ CAP }, { .limit = 1, .window = "1h" })),
           ROUTE(SF_GET("/hand", by_hand))),
};

static const sf_test_response *hold(const char *path)
{
    return sf_test_send(visitor, &(sf_test_request){ .path = path, .hold = true });
}

/* How many of five requests at once are let in. */
static int admitted(void)
{
    int count = 0;
    for (int i = 0; i < 5; i++)
        count += hold("/work")->status == 200;
    return count;
}

static void a_place_is_held_until_the_response_or_stream_ends(void **state)
{
    site_start(module, SF_NAMES("RATE_LIMIT_HEADERS=always"));
    const sf_test_response *download = hold("/hand");
    const sf_test_response *stream = sf_test_get(visitor, "/follow");
    sf_assert_header(stream, "RateLimit-Policy", "\"open\";q=2;qu=\"concurrent-requests\"");
    const sf_test_response *refusal = ask("GET", "/work", SF_NAMES("Accept-Language: de"), NULL);
    sf_assert_status(refusal, 429);
    sf_assert_header(refusal, "Retry-After", "1");
    sf_assert_contains(refusal, "gleichzeitig");
    sf_assert_status(sf_test_get(visitor, "/hand"), 429);
    sf_assert_status(ask("GET", "/work", SF_NAMES("Authorization: Bearer ada"), NULL), 200);
    sf_assert_status(sf_test_get(sf_test_connect(site, "192.0.2.9"), "/work"), 200);

    sf_test_hang_up(stream);
    assert_int_equal(admitted(), 1);
    sf_test_hang_up(download);
    assert_int_equal(admitted(), 1);
}

static void a_place_is_given_back_however_the_request_ends(void **state)
{
    site_start(module, NULL);
    assert_true(sf_test_get(visitor, "/cut")->cut);
    sf_assert_status(sf_test_get(visitor, "/broken"), 500);
    sf_assert_status(ask("HEAD", "/follow", NULL, NULL), 200);
    sf_assert_status(sf_test_get(visitor, "/rated"), 200);
    sf_assert_status(sf_test_get(visitor, "/rated"), 429);
    assert_int_equal(admitted(), 2);
}

static void the_settings_of_a_limit_apply(void **state)
{
    site_start(module, SF_NAMES("RATE_LIMIT_OPEN_POINTS=3"));
    assert_int_equal(admitted(), 3);
    for (const char *const *off =
             SF_NAMES("RATE_LIMIT_ENABLED=false", "RATE_LIMIT_OPEN_ENABLED=false",
                      "RATE_LIMIT_ALLOWLIST=192.0.2.1", "RATE_LIMIT_OPEN_LOG_ONLY=true");
         *off; off++) {
        site_start(module, SF_NAMES(*off));
        assert_int_equal(admitted(), 5);
    }
    assert_has(sf_test_log(site), "would have refused");
}

static void an_invalid_cap_stops_start_up(void **state)
{
    assert_site_refused(
        (sf_module){ ROUTES(ROUTE(SF_GET("/", say_ok), .rateLimit = { .inFlight = -1 })) }, NULL,
        "at least 1");
    assert_site_refused(
        (sf_module){ ROUTES(ROUTE(SF_GET("/", say_ok), .rateLimit = { CAP, .window = "1m" })) },
        NULL, "no window");
    assert_site_refused(module, SF_NAMES("RATE_LIMIT_OPEN_POINTS=0"), "RATE_LIMIT_OPEN_POINTS");
}

static void routes_and_openapi_name_the_cap(void **state)
{
    for (const char *const *command = SF_NAMES("routes", "openapi"); *command; command++)
        assert_has(process_output(app_command(SF_NAMES(*command), NULL, NULL)),
                   "open-exports: 2 at once by user");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_place_is_held_until_the_response_or_stream_ends),
        cmocka_unit_test(a_place_is_given_back_however_the_request_ends),
        cmocka_unit_test(the_settings_of_a_limit_apply),
        cmocka_unit_test(an_invalid_cap_stops_start_up),
        cmocka_unit_test(routes_and_openapi_name_the_cap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

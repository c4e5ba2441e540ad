#include "support/site.h"

#define AS_ADA "Authorization: bearer ada"
#define AS_ROOT "Authorization: Bearer root"

static int handled;

static sf_response *count_call(sf_request *req)
{
    handled++;
    return say_ok(req);
}

static sf_response *stamp(sf_request *req)
{
    sf_reply_header(req, "X-Stamp", "global");
    return NULL;
}

static sf_response *gate(sf_request *req)
{
    return sf_request_header(req, "X-Shut") ? sf_reply_error(req, 418, "shut", "Shut.") : NULL;
}

static const sf_middleware *const middleware[] = {
    &(sf_middleware){ .name = "gate", .run = gate },
    &(sf_middleware){ .name = "stamp", .run = stamp, .global = true },
    NULL,
};

static const sf_route guarded = {
    SF_POST("/guarded", count_call),
    .middleware = SF_NAMES("gate"),
    .requireFeatures = SF_NAMES("beta", "admin"),
    .rateLimits = SF_LIMITS({ .points = 3, .duration = 60, .by = SF_BY_USER },
                            { .points = 7, .duration = 600 }),
    .fields = SF_FIELDS({ .name = "text", .required = true }),
    .maxBody = 20,
};

static void start_guarded(const char *const *settings)
{
    handled = 0;
    site_start((sf_module){ ROUTES(&guarded), .middleware = middleware }, settings);
}

static const sf_test_response *post(const char *const *headers, const char *body)
{
    return ask("POST", "/guarded", headers, body);
}

static void the_phases_refuse_in_their_order(void **state)
{
    const char *large = scratch_repeat("x", 21);
    start_guarded(NULL);
    sf_assert_json(post(SF_NAMES("Origin: null", "X-Shut: 1"), large), "code", "cross_origin");
    sf_assert_header(post(SF_NAMES("X-Shut: 1"), large), "X-Stamp", "global");
    sf_assert_status(post(SF_NAMES("X-Shut: 1"), large), 418);
    sf_assert_status(post(SF_NAMES("Authorization: Bearer guess"), large), 401);
    sf_assert_json(post(SF_NAMES(AS_ADA), large), "code", "missing_feature");
    sf_assert_status(post(SF_NAMES(AS_ROOT), large), 413);
    sf_assert_status(post(SF_NAMES(AS_ROOT), "other=1"), 422);
    assert_int_equal(handled, 0);
    sf_assert_status(post(SF_NAMES(AS_ROOT), "text=a"), 200);

    sf_assert_header(post(SF_NAMES(AS_ROOT), large), "X-RateLimit-Limit", "3");
    for (int point = 6; point <= 7; point++)
        sf_assert_status(post(NULL, large), 401);
    sf_assert_header(post(NULL, large), "X-RateLimit-Limit", "7");
    visitor = sf_test_connect(site, "192.0.2.2");
    sf_assert_header(post(SF_NAMES(AS_ROOT), "text=a"), "X-RateLimit-Limit", "3");
    assert_int_equal(handled, 1);
}

static void a_refusal_states_the_longest_wait_and_counts_no_later_limit(void **state)
{
    site_start((sf_module){ ROUTES(ROUTE(
                   SF_GET("/", say_ok), .requireAuth = true,
                   .rateLimits =
                       SF_LIMITS({ .points = 1, .duration = 10 }, { .limit = 2, .window = "200s" },
                                 { .points = 3, .duration = 900, .by = SF_BY_USER }))) },
               NULL);
    static const struct {
        const char *pause, *wait, *limit;
    } rounds[] = { { "10s", "10", "1" }, { "90s", "90", "2" }, { "1s", "800", "3" } };
    for (size_t i = 0; i < COUNT(rounds); i++) {
        sf_assert_status(ask("GET", "/", SF_NAMES(AS_ADA), NULL), 200);
        for (int again = 0; again < 3; again++) {
            const sf_test_response *refusal = ask("GET", "/", SF_NAMES(AS_ADA), NULL);
            sf_assert_header(refusal, "Retry-After", rounds[i].wait);
            sf_assert_header(refusal, "X-RateLimit-Limit", rounds[i].limit);
        }
        sf_test_advance(site, rounds[i].pause);
    }
    sf_assert_header(ask("GET", "/", NULL, NULL), "Retry-After", "99");
}

static sf_response *refuse_the_banned(sf_request *req)
{
    sf_rows *ban = sf_db_query(sf_request_db(req), "SELECT 1 FROM no_such_table");
    return sf_rows_count(ban) ? sf_reply_empty(req, 403) : NULL;
}

static void a_check_that_could_not_be_made_lets_nobody_through(void **state)
{
    const sf_middleware bans = { .name = "bans", .run = refuse_the_banned, .global = true };
    site_start((sf_module){ ROUTES(ROUTE(SF_GET("/", count_call))),
                            .middleware = (const sf_middleware *[]){ &bans, NULL } },
               NULL);
    handled = 0;
    sf_assert_status(sf_test_get(visitor, "/"), 500);
    assert_int_equal(handled, 0);
}

static void only_requests_from_this_site_may_change_things(void **state)
{
    const struct {
        const char *const *headers;
        int status;
    } cases[] = {
        { NULL, 401 },
        { SF_NAMES("Sec-Fetch-Site: same-origin", "Origin: null"), 401 },
        { SF_NAMES("Sec-Fetch-Site: none"), 401 },
        { SF_NAMES("Sec-Fetch-Site: same-site", "Origin: https://shop.example"), 403 },
        { SF_NAMES("Sec-Fetch-Site: cross-site"), 403 },
        { SF_NAMES("Origin: https://shop.example", "Host: inner"), 401 },
        { SF_NAMES("Origin: http://inner:81", "Host: inner:81"), 401 },
        { SF_NAMES("Origin: https://shop.exam", "Host: inner"), 403 },
        { SF_NAMES("Origin: https://shop.example.evil.example"), 403 },
        { SF_NAMES("Origin: null"), 403 },
        { SF_NAMES("Sec-Fetch-Site: cross-site", "Origin: https://friend.example"), 401 },
    };
    start_guarded(SF_NAMES("SF_BASE_URL=HTTPS://Shop.example:443/",
                           "SF_TRUSTED_ORIGINS=https://Friend.example/, "));
    for (size_t i = 0; i < COUNT(cases); i++)
        sf_assert_status(post(cases[i].headers, NULL), cases[i].status);
}

static void trusted_origins_get_cors_answers(void **state)
{
    start_guarded(SF_NAMES("SF_TRUSTED_ORIGINS=https://friend.example"));
    const sf_test_response *preflight =
        ask("OPTIONS", "/guarded",
            SF_NAMES("Origin: https://friend.example", "Access-Control-Request-Method: POST",
                     "Access-Control-Request-Headers: authorization"),
            NULL);
    sf_assert_status(preflight, 204);
    sf_assert_header(preflight, "Access-Control-Allow-Methods", "POST");
    sf_assert_header(preflight, "Access-Control-Allow-Headers", "authorization");
    sf_assert_header(post(SF_NAMES("Origin: https://friend.example"), NULL),
                     "Access-Control-Allow-Origin", "https://friend.example");

    preflight =
        ask("OPTIONS", "/guarded",
            SF_NAMES("Origin: https://evil.example", "Access-Control-Request-Method: POST"), NULL);
    sf_assert_status(preflight, 403);
    sf_assert_header(preflight, "Access-Control-Allow-Origin", NULL);
}

static void requests_are_logged_without_their_query_and_floods_are_not(void **state)
{
    start_guarded(SF_NAMES("SF_LOG_FORMAT=JSON"));
    const char *id = sf_test_header(sf_test_get(visitor, "/readyz?token=hunter2"), "X-Request-Id");
    json_t *line = json_loads(sf_test_log(site), 0, NULL);
    assert_string_equal(json_string_value(json_object_get(line, "id")), id);
    assert_string_equal(json_string_value(json_object_get(line, "path")), "/readyz");
    json_decref(line);

    for (int i = 0; i < 1000; i++)
        sf_test_get(visitor, "/\x1b[2J\"\xff");
    sf_test_advance(site, "1s");
    post(NULL, NULL);
    assert_int_equal(count_of(sf_test_log(site), "\"path\":\"/\\u001b[2J\\\"\\u00ff\""), 10);
    assert_has(sf_test_log(site), "\"skipped\":990");
    assert_null(strstr(sf_test_log(site), "hunter2"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_phases_refuse_in_their_order),
        cmocka_unit_test(a_refusal_states_the_longest_wait_and_counts_no_later_limit),
        cmocka_unit_test(only_requests_from_this_site_may_change_things),
        cmocka_unit_test(trusted_origins_get_cors_answers),
        cmocka_unit_test(requests_are_logged_without_their_query_and_floods_are_not),
        cmocka_unit_test(a_check_that_could_not_be_made_lets_nobody_through),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

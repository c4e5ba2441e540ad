#include "support/site.h"

static const sf_limit shared = { .points = 2, .duration = 60, .keyPrefix = "shared" };

static const char *api_key(sf_request *req)
{
    return sf_request_header(req, "X-Api-Key");
}

static const sf_limit *by_plan(sf_request *req)
{
    static const sf_limit pro = {
        .limit = 4, .window = "1h", .keyPrefix = "pro", .by = SF_BY_USER
    };
    const sf_user *user = sf_request_user(req);
    return !user ? &shared : user->email ? &pro : NULL;
}

static sf_response *by_hand(sf_request *req)
{
    sf_response *refusal = sf_request_enforce(req, &shared, NULL);
    return refusal ? refusal : say_ok(req);
}

static sf_response *without_prefix(sf_request *req)
{
    sf_response *refusal = sf_request_enforce(req, &(sf_limit){ .points = 1, .duration = 1 }, NULL);
    return refusal ? refusal : say_ok(req);
}

static const sf_module module = {
    ROUTES(
        ROUTE(SF_GET("/shared/:id", say_ok),
              .rateLimit = { .points = 2, .duration = 60, .keyPrefix = "shared" }),
        ROUTE(SF_GET("/hand", by_hand)), ROUTE(SF_GET("/mistake", without_prefix)),
        ROUTE(SF_GET("/two", say_ok), .rateLimits = SF_LIMITS({ .points = 3, .duration = 60 },
                                                              { .points = 10, .duration = 3600 })),
        ROUTE(SF_GET("/keyed", say_ok),
              .rateLimit = { .limit = 2, .window = "1h", .key = api_key }),
        ROUTE(SF_GET("/plan", say_ok), .rateLimit = { .choose = by_plan })),
};

static int served(const char *path, const char *header, int calls)
{
    int count = 0;
    while (calls-- > 0)
        count += ask("GET", path, SF_NAMES(header), NULL)->status == 200;
    return count;
}

static void the_429_says_how_long_in_the_clients_language(void **state)
{
    site_start(module, NULL);
    sf_assert_header(sf_test_get(visitor, "/shared/1"), "X-RateLimit-Limit", NULL);
    assert_int_equal(ask("HEAD", "/shared/2", NULL, NULL)->size, 0);
    sf_test_advance(site, "13001ms");

    const sf_test_response *refusal = sf_test_get(visitor, "/hand");
    sf_assert_status(refusal, 429);
    sf_assert_header(refusal, "Content-Type", "application/json");
    sf_assert_header(refusal, "Retry-After", "47");
    sf_assert_header(refusal, "X-RateLimit-Limit", "2");
    sf_assert_header(refusal, "X-RateLimit-Remaining", "0");
    sf_assert_header(refusal, "X-RateLimit-Reset", "47");
    assert_string_equal(refusal->body,
                        "{\"error\":\"Too many requests. Please try again later.\"}");

    refusal = ask("GET", "/hand", SF_NAMES("Accept-Language: de", "Cookie: a=b; locale=es"), NULL);
    sf_assert_contains(refusal, "Demasiadas");
    sf_assert_header(refusal, "Content-Language", "es");
    sf_assert_header(refusal, "Vary", "Accept-Language, Cookie");
}

static void two_limits_on_a_route_count_apart(void **state)
{
    site_start(module, NULL);
    const int expected[] = { 3, 3, 3, 1, 0 };
    for (size_t minute = 0; minute < COUNT(expected); minute++) {
        assert_int_equal(served("/two", NULL, 5), expected[minute]);
        sf_test_advance(site, "1m");
    }
}

static void a_function_gives_the_key_or_the_limit(void **state)
{
    site_start(module, NULL);
    assert_int_equal(served("/keyed", "X-Api-Key: a", 5), 2);
    assert_int_equal(served("/keyed", "X-Api-Key: 192.0.2.1", 5), 2);
    assert_int_equal(served("/keyed", NULL, 5), 2);

    assert_int_equal(served("/plan", NULL, 9), 2);
    assert_int_equal(served("/plan", "Authorization: Bearer ada", 9), 4);
    assert_int_equal(served("/plan", "Authorization: Bearer root", 9), 9);
}

static void the_allowlist_is_neither_refused_nor_counted(void **state)
{
    site_start(module, SF_NAMES("RATE_LIMIT_ALLOWLIST=192.0.2.0/28"));
    assert_int_equal(served("/keyed", "X-Api-Key: a", 9) + served("/hand", NULL, 9), 18);
    visitor = sf_test_connect(site, "192.0.2.16");
    assert_int_equal(served("/keyed", "X-Api-Key: a", 9), 2);
}

static void either_switch_turns_off_limits_by_hand_too(void **state)
{
    for (const char *const *off = SF_NAMES("RATE_LIMIT_ENABLED=OFF", "SF_INTEGRATION_TEST=true");
         *off; off++) {
        site_start(module, SF_NAMES(*off));
        assert_int_equal(served("/two", NULL, 9) + served("/hand", NULL, 9), 18);
    }
}

static void ietf_fields_come_on_request(void **state)
{
    site_start(module, SF_NAMES("RATE_LIMIT_HEADERS=always"));
    const sf_test_response *allowed = sf_test_get(visitor, "/hand");
    sf_assert_header(allowed, "RateLimit-Policy", "\"shared\";q=2;w=60");
    sf_assert_header(allowed, "RateLimit", "\"shared\";r=1;t=60");
    assert_has(sf_test_header(sf_test_get(visitor, "/keyed"), "RateLimit"), ";r=1;t=1800");
}

static sf_response *own_refusal(sf_request *req, const sf_problem *problem)
{
    if (!problem->limit || strcmp(problem->limit, "shared") != 0)
        return NULL;
    return sf_reply(req, 200, SF_JSON("wait", problem->decision.waitMs));
}

static void a_hook_may_replace_the_body_and_nothing_else(void **state)
{
    sf_app_options options = *site_options(module);
    options.onError = own_refusal;
    sf_test *test = sf_test_new(&options, NULL);
    visitor = sf_test_connect(test, NULL);
    served("/hand", NULL, 2);
    served("/two", NULL, 3);
    const sf_test_response *refusal = sf_test_get(visitor, "/hand");
    sf_assert_status(refusal, 429);
    sf_assert_header(refusal, "Retry-After", "60");
    sf_assert_json(refusal, "wait", "60000");
    sf_assert_contains(sf_test_get(visitor, "/two"), "Too many requests");
    sf_test_free(test);
}

static void a_limit_by_hand_without_a_prefix_lets_nobody_through(void **state)
{
    site_start(module, NULL);
    sf_assert_status(sf_test_get(visitor, "/mistake"), 500);
    assert_has(sf_test_log(site), "needs a keyPrefix");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_429_says_how_long_in_the_clients_language),
        cmocka_unit_test(two_limits_on_a_route_count_apart),
        cmocka_unit_test(a_function_gives_the_key_or_the_limit),
        cmocka_unit_test(the_allowlist_is_neither_refused_nor_counted),
        cmocka_unit_test(either_switch_turns_off_limits_by_hand_too),
        cmocka_unit_test(ietf_fields_come_on_request),
        cmocka_unit_test(a_hook_may_replace_the_body_and_nothing_else),
        cmocka_unit_test(a_limit_by_hand_without_a_prefix_lets_nobody_through),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

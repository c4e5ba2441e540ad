/* What a request spends of its route's limits, and what it gets back. */
#include "app/app.h"
#include "dispatch/describe.h"
#include "limit/in_flight.h"
#include "support/site.h"

#define AS_ADA "Authorization: Bearer ada"
#define AS_ROOT "Authorization: Bearer root"
#define FORM "Content-Type: application/x-www-form-urlencoded"
#define ADDRESS "192.0.2.1"

#define BY_ADDRESS .points = 5, .duration = 60, .keyPrefix = "address"
#define BY_USER .points = 2, .duration = 60, .keyPrefix = "user", .by = SF_BY_USER
#define TOKENS .points = 100, .duration = 60, .keyPrefix = "tokens", .key = team

static const char *team(sf_request *req)
{
    return "the team";
}

static sf_limiter *limiter_of(sf_limit limit)
{
    return sf_limiter_for(sf_app_limits(sf_test_task(site)->app), &limit, NULL);
}

static int64_t used(sf_limit limit, const char *key)
{
    return sf_limiter_get(limiter_of(limit), key).used;
}

static int status_of(const char *path, const char *header)
{
    return ask("GET", path, SF_NAMES(header), NULL)->status;
}

/* A store that counts its updates, and can let a rival in before one of them. */
static struct {
    char keys[8][SF_STORE_KEY_MAX + 1];
    sf_record records[8];
    int updates, writes, rival_at;
} watched;

static sf_status update(void *data, const char *key, sf_step *step, sf_error *error)
{
    if (++watched.updates == watched.rival_at)
        sf_limiter_charge(limiter_of((sf_limit){ BY_ADDRESS }), ADDRESS, 5);
    size_t i = 0;
    while (*watched.keys[i] && strcmp(watched.keys[i], key) != 0)
        assert_true(++i < COUNT(watched.keys));
    stpcpy(watched.keys[i], key);
    watched.writes += sf_step_apply(step, &watched.records[i]) == SF_RECORD_WRITE;
    return SF_OK;
}

static sf_response *unavailable(sf_request *req)
{
    static const sf_limit by_hand = { .limit = 1, .window = "1h", .keyPrefix = "hand" };
    char key[] = "on the stack";
    sf_response *refusal = sf_request_enforce(req, &by_hand, key);
    key[0] = 0;
    if (sf_request_header(req, "X-Keep"))
        sf_gate_keep(req);
    if (sf_request_header(req, "X-Slow"))
        sf_test_advance(site, "61s");
    if (sf_request_header(req, "X-Slow"))
        sf_limiter_charge(limiter_of((sf_limit){ BY_ADDRESS }), ADDRESS, 3);
    if (sf_request_header(req, "X-Fail"))
        sf_db_query(sf_request_db(req), "SELECT 1 FROM no_such_table");
    return refusal ? refusal : sf_reply_unavailable(req);
}

static sf_response *forbid(sf_request *req, const char *argument)
{
    return sf_request_header(req, "X-Outsider") ? sf_reply_empty(req, 403) : NULL;
}

static int64_t estimate(sf_request *req)
{
    return sf_request_int(req, "most");
}

static sf_response *work(sf_request *req)
{
    if (sf_request_has(req, "real"))
        sf_request_set_cost(req, "tokens", sf_request_int(req, "real"));
    return say_ok(req);
}

static bool produce(sf_request *req, sf_buffer *out, void *state)
{
    int64_t *pieces = state;
    sf_buffer_printf(out, "%d ", (int)sf_request_set_cost(req, "tokens", 7 * ++*pieces).used);
    return *pieces < 3;
}

static sf_response *stream(sf_request *req)
{
    return sf_reply_produced(req, "text/plain", produce, &(int64_t){ 0 }, sizeof(int64_t));
}

static const sf_limit *plan(sf_request *req)
{
    const char *points = sf_request_header(req, "X-Plan");
    const sf_limit chosen = { .points = points ? strtol(points, NULL, 10) : 0 };
    return points ? (void *)sf_arena_copy(sf_request_arena(req), &chosen, sizeof chosen) : NULL;
}

static sf_response *usage(sf_request *req)
{
    static const sf_limit tokens = { TOKENS, .choose = plan };
    sf_decision now =
        sf_limiter_get(sf_request_limiter(req, &tokens), sf_request_limit_key(req, &tokens));
    return sf_reply(req, 200, SF_JSON("used", now.used, "limit", now.limit));
}

static const sf_store store = { .name = "watched", .update = update };

static const sf_module module = {
    .stores = (const sf_store *const[]){ &store, NULL },
    ROUTES(ROUTE(SF_GET("/one", say_ok), .rateLimit = { BY_ADDRESS }),
           ROUTE(SF_GET("/own", say_ok), .requireAuth = true, .rateLimit = { BY_USER }),
           ROUTE(SF_GET("/both", say_ok), .requireFeatures = SF_NAMES("beta"),
                 .authorize.check = forbid, .rateLimits = SF_LIMITS({ BY_ADDRESS }, { BY_USER }),
                 .limitHeaders = true),
           ROUTE(SF_GET("/admin", say_ok), .requireFeatures = SF_NAMES("admin"),
                 .rateLimits = SF_LIMITS({ BY_ADDRESS }, { BY_USER })),
           ROUTE(SF_GET("/block", say_ok),
                 .rateLimits = SF_LIMITS({ BY_ADDRESS },
                                         { .points = 1, .duration = 10, .blockDuration = 300 })),
           ROUTE(SF_GET("/heavy", say_ok),
                 .rateLimit = { .points = 7, .duration = 10, .blockDuration = 300, .cost = 3 }),
           ROUTE(SF_GET("/down", unavailable), .rateLimit = { BY_ADDRESS }, .limitHeaders = true),
           ROUTE(SF_POST("/work", work), .requireAuth = true, .authorize.check = forbid,
                 .fields = SF_FIELDS({ .name = "most", .type = SF_INTEGER, .required = true },
                                     { .name = "real", .type = SF_INTEGER }),
                 .rateLimits =
                     SF_LIMITS({ BY_ADDRESS }, { TOKENS, .choose = plan, .costOf = estimate })),
           ROUTE(SF_GET("/stream", stream), .rateLimit = { TOKENS, .cost = 50 }),
           ROUTE(SF_GET("/usage", usage))),
};

static const sf_test_response *post_work(const char *body, const char *header)
{
    return ask("POST", "/work", SF_NAMES(AS_ADA, FORM, header), body);
}

static void assert_tokens_used(const char *expected)
{
    sf_assert_json(sf_test_get(visitor, "/usage"), "used", expected);
}

static void start_watched(void)
{
    site_start(module, SF_NAMES("RATE_LIMIT_STRATEGY=watched"));
    memset(&watched, 0, sizeof watched);
}

static void a_route_with_one_limit_makes_one_update(void **state)
{
    start_watched();
    for (int i = 1; i <= 7; i++) {
        assert_int_equal(status_of("/one", NULL), i <= 5 ? 200 : 429);
        assert_int_equal(status_of("/own", AS_ADA), i <= 2 ? 200 : 429);
        assert_int_equal(watched.updates, 2 * i);
    }
}

static void a_refusal_by_one_limit_writes_to_no_other(void **state)
{
    start_watched();
    for (int i = 1; i <= 9; i++)
        assert_int_equal(status_of("/both", AS_ADA), i <= 2 ? 200 : 429);
    assert_true(watched.writes <= 2 * 2 + 7);
    assert_int_equal(used((sf_limit){ BY_ADDRESS }, ADDRESS), 2);

    sf_limiter_charge(limiter_of((sf_limit){ BY_ADDRESS }), ADDRESS, 3);
    assert_int_equal(status_of("/both", AS_ROOT), 429);
    assert_int_equal(used((sf_limit){ BY_USER }, "root"), 0);
}

static void a_lost_race_gives_the_points_back(void **state)
{
    start_watched();
    watched.rival_at = 2;
    assert_int_equal(status_of("/both", AS_ADA), 429);
    assert_int_equal(used((sf_limit){ BY_USER }, "ada"), 0);
}

static void a_401_or_403_costs_its_address_a_point(void **state)
{
    site_start(module, NULL);
    assert_int_equal(status_of("/both", "Authorization: Bearer guess"), 401);
    assert_int_equal(status_of("/admin", AS_ADA), 403);
    sf_assert_status(post_work("most=9", "X-Outsider: 1"), 403);
    sf_assert_status(post_work("most=x", NULL), 422);
    assert_int_equal(status_of("/both", NULL), 401);
    assert_int_equal(used((sf_limit){ BY_ADDRESS }, ADDRESS), 5);
    assert_int_equal(status_of("/both", NULL), 429);
}

static void a_guess_that_loses_the_race_is_not_told_that_it_was_wrong(void **state)
{
    start_watched();
    watched.rival_at = 2;
    assert_int_equal(status_of("/both", "Authorization: Bearer guess"), 429);
}

static void the_block_starts_among_other_limits_and_at_any_cost(void **state)
{
    site_start(module, NULL);
    assert_int_equal(status_of("/block", NULL), 200);
    assert_int_equal(status_of("/heavy", NULL), 200);
    assert_int_equal(status_of("/heavy", NULL), 200);
    for (const char *const *wait = SF_NAMES("300", "280"); *wait; wait++) {
        sf_assert_header(sf_test_get(visitor, "/block"), "Retry-After", *wait);
        sf_assert_header(sf_test_get(visitor, "/heavy"), "Retry-After", *wait);
        sf_test_advance(site, "20s");
    }
    assert_int_equal(used((sf_limit){ BY_ADDRESS }, ADDRESS), 1);
}

static void a_503_costs_nothing_unless_the_points_were_kept(void **state)
{
    site_start(module, NULL);
    for (int i = 0; i < 9; i++) {
        const sf_test_response *response = sf_test_get(visitor, "/down");
        sf_assert_status(response, 503);
        sf_assert_header(response, "X-RateLimit-Remaining", "5");
    }
    assert_int_equal(used((sf_limit){ BY_ADDRESS }, ADDRESS), 0);
    assert_int_equal(status_of("/down", "X-Keep: 1"), 503);
    assert_int_equal(used((sf_limit){ BY_ADDRESS }, ADDRESS), 1);
    assert_int_equal(status_of("/down", NULL), 429);
}

static void a_500_costs_its_points(void **state)
{
    site_start(module, NULL);
    const sf_test_response *response = ask("GET", "/down", SF_NAMES("X-Fail: 1"), NULL);
    sf_assert_status(response, 500);
    sf_assert_header(response, "X-RateLimit-Remaining", "0");
    assert_int_equal(used((sf_limit){ BY_ADDRESS }, ADDRESS), 1);
}

static void no_point_comes_back_to_a_later_window(void **state)
{
    site_start(module, NULL);
    assert_int_equal(status_of("/down", "X-Slow: 1"), 503);
    assert_int_equal(used((sf_limit){ BY_ADDRESS }, ADDRESS), 3);
}

static void a_cost_from_the_body_is_spent_whole_or_not_at_all(void **state)
{
    site_start(module, NULL);
    sf_assert_status(post_work("most=60", NULL), 200);
    sf_assert_header(post_work("most=41", NULL), "Retry-After", "60");
    sf_assert_status(post_work("most=40", NULL), 200);
    assert_tokens_used("100");

    const sf_test_response *never = post_work("most=101", NULL);
    sf_assert_status(never, 413);
    sf_assert_json(never, "code", "cost_too_high");
    sf_assert_json(never, "limit", "100");
    sf_assert_header(never, "Retry-After", NULL);
    assert_int_equal(used((sf_limit){ BY_ADDRESS }, ADDRESS), 2);
}

static void the_real_cost_replaces_the_estimate(void **state)
{
    site_start(module, NULL);
    sf_assert_status(post_work("most=90&real=10", NULL), 200);
    assert_tokens_used("10");
    assert_string_equal(sf_test_get(visitor, "/stream")->body, "17 24 31 ");
    sf_assert_status(post_work("most=0&real=200", NULL), 200);
    assert_tokens_used("231");
    sf_assert_status(post_work("most=0", NULL), 429);
}

static void chosen_numbers_keep_the_count(void **state)
{
    site_start(module, NULL);
    sf_assert_status(post_work("most=100", NULL), 200);
    sf_assert_header(post_work("most=1", "X-Plan: 50"), "X-RateLimit-Limit", "50");
    sf_assert_status(post_work("most=150", "X-Plan: 250"), 200);
    const sf_test_response *page = ask("GET", "/usage", SF_NAMES("X-Plan: 300"), NULL);
    sf_assert_json(page, "used", "250");
    sf_assert_json(page, "limit", "300");
}

static void every_answer_has_the_headers_of_the_tightest_limit(void **state)
{
    site_start(module, NULL);
    const sf_test_response *response = sf_test_get(visitor, "/both");
    sf_assert_status(response, 401);
    sf_assert_header(response, "X-RateLimit-Remaining", "4");
    sf_assert_header(response, "RateLimit", "\"address\";r=4;t=60");
    response = ask("GET", "/both", SF_NAMES(AS_ADA), NULL);
    sf_assert_header(response, "X-RateLimit-Limit", "2");
    sf_assert_header(response, "X-RateLimit-Remaining", "1");
    sf_assert_header(response, "X-RateLimit-Reset", "60");
    sf_assert_header(sf_test_get(visitor, "/one"), "X-RateLimit-Limit", NULL);
}

static void the_opt_in_switch_covers_limits_by_route_and_by_hand(void **state)
{
    site_start(module, SF_NAMES("SF_TEST_MODE=1", "SF_TEST_RATE_LIMIT_MODE=opt-in"));
    assert_has(sf_test_log(site), "SF_TEST_RATE_LIMIT_MODE=opt-in");
    for (int i = 1; i <= 6; i++) {
        assert_int_equal(status_of("/down", "X-Keep: 1"), 503);
        assert_int_equal(status_of("/stream", NULL), 200);
        assert_int_equal(status_of("/one", "X-Om-Test-Rate-Limit: on"), i <= 5 ? 200 : 429);
    }
    site_start(module, SF_NAMES("SF_TEST_RATE_LIMIT_MODE=opt-in"));
    for (int i = 1; i <= 6; i++)
        assert_int_equal(status_of("/one", NULL), i <= 5 ? 200 : 429);
    assert_site_refused(module, SF_NAMES("SF_ENV=production", "SF_TEST_RATE_LIMIT_MODE=opt-in"),
                        "SF_TEST_RATE_LIMIT_MODE is a test switch");
}

static void a_handlers_list_of_limits_must_be_true(void **state)
{
    site_start((sf_module){ ROUTES(
                   ROUTE(SF_GET("/one", say_ok), .rateLimit = { BY_ADDRESS }),
                   ROUTE(SF_GET("/idle", say_ok), .handlerLimits = SF_NAMES("address")),
                   ROUTE(SF_GET("/more", unavailable), .handlerLimits = SF_NAMES("address")),
                   ROUTE(SF_GET("/stream", stream))) },
               NULL);
    assert_int_equal(status_of("/idle", NULL), 500);
    assert_has(sf_test_log(site), "succeeded without any of its .handlerLimits");
    assert_int_equal(status_of("/more", NULL), 500);
    assert_has(sf_test_log(site), "\"hand\", which .handlerLimits lacks");
    assert_int_equal(status_of("/stream", NULL), 500);
    assert_has(sf_test_log(site), "spent no limit with the prefix \"tokens\"");
}

static void middleware_brings_its_limit_to_each_route(void **state)
{
    static const sf_middleware quota = { .name = "quota", .rateLimit = { BY_USER } };
    site_start((sf_module){ .middleware = (const sf_middleware *const[]){ &quota, NULL },
                            ROUTES(ROUTE(SF_GET("/", say_ok), .requireAuth = true,
                                         .middleware = SF_NAMES("quota"))) },
               NULL);
    for (int i = 1; i <= 3; i++) {
        assert_int_equal(status_of("/", NULL), i <= 2 ? 401 : 429);
        assert_int_equal(status_of("/", AS_ADA), i <= 2 ? 200 : 429);
    }
}

static void a_cost_that_makes_no_sense_stops_start_up(void **state)
{
    static const struct {
        sf_limit limit;
        const char *message;
    } cases[] = {
        { { BY_ADDRESS, .cost = 6 }, "a cost of 6 can never fit a limit of 5" },
        { { BY_ADDRESS, .cost = -1 }, "a .cost of at least 1" },
        { { BY_ADDRESS, .cost = 2, .costOf = estimate }, "or a .costOf" },
        { { .inFlight = 2, .cost = 2 }, "has no cost" },
        { { .cost = 2 }, "the limit needs points" },
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_site_refused(
            (sf_module){ ROUTES(ROUTE(SF_GET("/", say_ok), .rateLimit = cases[i].limit)) }, NULL,
            cases[i].message);
}

static void a_refusal_by_a_cap_spends_no_rate(void **state)
{
    const sf_limit cap = { .inFlight = 1, .keyPrefix = "cap", .by = SF_BY_USER };
    site_start(
        (sf_module){ ROUTES(ROUTE(SF_GET("/", say_ok), .requireAuth = true,
                                  .rateLimits = SF_LIMITS({ BY_ADDRESS }, { BY_USER }, cap))) },
        NULL);
    sf_place *held = NULL;
    assert_true(sf_limiter_enter(limiter_of(cap), "ada", &held).allowed);
    for (int i = 0; i < 6; i++)
        sf_assert_contains(ask("GET", "/", SF_NAMES(AS_ADA), NULL), "at once");
    sf_places_leave(&held);
    for (int i = 1; i <= 3; i++)
        assert_int_equal(status_of("/", AS_ADA), i <= 2 ? 200 : 429);
}

static sf_response *judge_and_fail(sf_request *req, const char *argument)
{
    sf_gate_keep(req);
    return sf_reply_unavailable(req);
}

static void a_guard_can_keep_the_points_of_a_limit_that_awaits_its_cost(void **state)
{
    site_start((sf_module){ ROUTES(ROUTE(SF_GET("/", say_ok), .authorize.check = judge_and_fail,
                                         .rateLimit = { BY_ADDRESS, .costOf = estimate })) },
               NULL);
    for (int i = 1; i <= 6; i++)
        assert_int_equal(status_of("/", NULL), i <= 5 ? 503 : 429);
}

static void the_description_has_every_limit_with_its_cost(void **state)
{
    site_start(module, NULL);
    const sf_app *app = sf_test_task(site)->app;
    sf_buffer all = { .arena = scratch_arena() };
    for (size_t i = 0; i < app->dispatcher.table.count; i++)
        sf_buffer_printf(
            &all, "%s\n",
            sf_describe_limits(all.arena, &app->site, &app->dispatcher.table.entries[i]));
    assert_has(all.data, "\ntokens: 100 per 1m by key, cost 50\n");
    assert_has(all.data,
               "\naddress: 5 per 1m; tokens: 100 per 1m by key, or as chosen per request, "
               "cost set per request\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_route_with_one_limit_makes_one_update),
        cmocka_unit_test(a_refusal_by_one_limit_writes_to_no_other),
        cmocka_unit_test(a_lost_race_gives_the_points_back),
        cmocka_unit_test(a_401_or_403_costs_its_address_a_point),
        cmocka_unit_test(a_guess_that_loses_the_race_is_not_told_that_it_was_wrong),
        cmocka_unit_test(the_block_starts_among_other_limits_and_at_any_cost),
        cmocka_unit_test(a_503_costs_nothing_unless_the_points_were_kept),
        cmocka_unit_test(a_500_costs_its_points),
        cmocka_unit_test(no_point_comes_back_to_a_later_window),
        cmocka_unit_test(a_cost_from_the_body_is_spent_whole_or_not_at_all),
        cmocka_unit_test(the_real_cost_replaces_the_estimate),
        cmocka_unit_test(chosen_numbers_keep_the_count),
        cmocka_unit_test(every_answer_has_the_headers_of_the_tightest_limit),
        cmocka_unit_test(the_opt_in_switch_covers_limits_by_route_and_by_hand),
        cmocka_unit_test(a_handlers_list_of_limits_must_be_true),
        cmocka_unit_test(middleware_brings_its_limit_to_each_route),
        cmocka_unit_test(a_cost_that_makes_no_sense_stops_start_up),
        cmocka_unit_test(a_refusal_by_a_cap_spends_no_rate),
        cmocka_unit_test(a_guard_can_keep_the_points_of_a_limit_that_awaits_its_cost),
        cmocka_unit_test(the_description_has_every_limit_with_its_cost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

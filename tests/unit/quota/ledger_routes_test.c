/* Quotas on routes, under the test kit's clock, which starts at 08:00 UTC on 15 January 2027. */
/* test: on-postgresql */
#include "support/postgresql.h"
#include "support/site.h"

#include <sf/quota.h>

static sf_status hook_result;
static const char *meanwhile; /* SQL to run after a reservation's first look, and before its lock */

static int64_t tokens_of_plan(const sf_task *task, const char *team)
{
    if (meanwhile)
        sf_db_query(task->db, meanwhile);
    meanwhile = NULL;
    return sf_rows_int(sf_db_query(task->db, "SELECT tokens FROM plans WHERE team = $1", team), 0,
                       "tokens");
}

static sf_status warn(const sf_task *task, const sf_quota_usage *usage, int percent,
                      sf_error *error)
{
    sf_db_query(task->db, "INSERT INTO warnings VALUES ($1)",
                sf_arena_printf(task->arena, "%s %s %d%% %d/%d", usage->key, usage->period, percent,
                                (int)usage->used, (int)usage->limit));
    return sf_fail(error, hook_result, "the pager is off");
}

static const sf_quota tokens = { .name = "tokens",
                                 .period = SF_MONTHLY,
                                 .zone = "Europe/Berlin",
                                 .limitOf = tokens_of_plan,
                                 .thresholds = { 80 },
                                 .onThreshold = warn };
static const sf_quota calls = { .name = "calls", .period = SF_DAILY, .limit = 7 };

static const char *team_of(sf_request *req)
{
    return sf_request_header(req, "X-Team");
}

static sf_response *in_team(sf_request *req, const char *argument)
{
    return sf_request_header(req, "X-Stranger") ? sf_reply_error(req, 403, NULL, "No.") : NULL;
}

static int64_t estimate(sf_request *req)
{
    return sf_request_int(req, "estimate");
}

/* Serves a token with each piece, and waits for the client to leave if it is to "stall". */
static bool stream(sf_request *req, sf_buffer *out, void *state)
{
    int64_t *served = state;
    const char *then = sf_request_field(req, "then");
    if (*served < sf_request_int(req, "cost")) {
        sf_buffer_printf(out, "token\n");
        sf_request_settle(req, ++*served);
        return true;
    }
    if (strcmp(then, "stall") == 0)
        sf_request_await(req, -1, 1000);
    else if (strcmp(then, "cut") == 0)
        sf_request_cut(req);
    return strcmp(then, "stream") != 0;
}

static sf_status settle_afterwards(sf_request *req, sf_outcome outcome, sf_error *error)
{
    sf_request_settle(req, sf_request_int(req, "cost"));
    return SF_OK;
}

static sf_response *work(sf_request *req)
{
    const char *then = sf_request_field(req, "then");
    if (strstr("stream stall cut", then))
        return sf_reply_produced(req, "text/plain", stream, &(int64_t){ 0 }, sizeof(int64_t));
    if (strcmp(then, "afterwards") == 0) {
        sf_request_after(req, settle_afterwards);
    } else if (strcmp(then, "forget") != 0) {
        sf_request_settle(req, 1);
        sf_request_settle(req, sf_request_int(req, "cost"));
    }
    if (strcmp(then, "fail") == 0)
        sf_db_query(sf_request_db(req), "SELECT * FROM nothing");
    if (strcmp(then, "outage") == 0)
        sf_db_query(sf_request_db(req), "ALTER TABLE sf_quota_usage RENAME TO away");
    return strcmp(then, "refuse") == 0 ? sf_reply_error(req, 409, NULL, "No.") : say_ok(req);
}

static const sf_route work_route = {
    SF_POST("/work", work),
    .authorize = { .check = in_team },
    .rateLimit = { .points = 30, .duration = 60, .keyPrefix = "work" },
    .fields = SF_FIELDS({ .name = "estimate", .type = SF_INTEGER, .required = true, .range = ".." },
                        { .name = "cost", .type = SF_INTEGER, .range = ".." },
                        { .name = "then", .fallback = "reply" }),
    .quota = { &tokens, .key = team_of, .reserve = estimate },
};
static const sf_route call_route = { SF_GET("/call", say_ok), .requireAuth = true,
                                     .quota = { &calls, .cost = 3 } };

static const sf_module shop = {
    ROUTES(&work_route, &call_route),
    .files = (const sf_file[]){ { .path = "migrations/001-plans.sql",
                                  .data = "CREATE TABLE plans (team TEXT, tokens BIGINT);"
                                          "INSERT INTO plans VALUES ('red', 100), ('blue', 10);"
                                          "CREATE TABLE warnings (what TEXT)" },
                                { 0 } },
    .quotas = SF_QUOTAS(&tokens, &calls),
};

static void start(const char *setting)
{
    hook_result = SF_OK;
    site_start(shop, with_test_database(SF_NAMES(setting)));
}

static const sf_test_response *post(const char *body)
{
    return ask("POST", "/work", SF_NAMES("X-Team: red"), body);
}

static const sf_test_response *hold(const char *body)
{
    return sf_test_send(visitor, &(sf_test_request){ .method = "POST",
                                                     .path = "/work",
                                                     .headers = SF_NAMES("X-Team: red"),
                                                     .body = body,
                                                     .hold = true });
}

static const sf_rows *run(const char *sql)
{
    const sf_rows *rows = sf_db_query(sf_test_task(site)->db, sql);
    assert_int_equal(sf_rows_status(rows), SF_OK);
    return rows;
}

/* What the team has used and reserved, as "12+30". */
static const char *standing(const char *period)
{
    sf_quota_usage usage = sf_quota_get(sf_test_task(site), &tokens, "red", period);
    return scratch_printf("%lld+%lld", (long long)usage.used, (long long)usage.reserved);
}

static void the_real_cost_is_billed_until_the_month_is_used_up(void **state)
{
    start(NULL);
    sf_assert_status(post("estimate=100&cost=60"), 200);
    const sf_test_response *refusal = post("estimate=41");
    sf_assert_status(refusal, 429);
    sf_assert_json(refusal, "code", "quota_exceeded");
    sf_assert_json(refusal, "quota", "tokens");
    sf_assert_json(refusal, "remaining", "40");
    sf_assert_header(refusal, "Retry-After", "1436400"); /* 16 days and 15 hours */
    sf_assert_header(refusal, "X-RateLimit-Limit", "100");
    sf_assert_status(post("estimate=9223372036854775807"), 429);

    sf_assert_status(post("estimate=40&cost=55"), 200);
    assert_string_equal(standing(NULL), "115+0");
    sf_assert_status(post("estimate=0"), 429);
    sf_assert_status(ask("POST", "/work", SF_NAMES("X-Team: blue"), "estimate=10"), 200);
    sf_assert_status(ask("POST", "/work", SF_NAMES("X-Team: no plan"), "estimate=0"), 429);

    sf_test_advance(site, "1436399999ms");
    sf_assert_header(post("estimate=1"), "Retry-After", "1");
    sf_test_advance(site, "1ms");
    sf_assert_status(post("estimate=100&cost=2"), 200);
    assert_string_equal(standing("last"), "115+0");
    assert_string_equal(standing("2027-02"), "2+0");
}

static void what_others_take_just_before_the_lock_is_counted(void **state)
{
    start(NULL);
    sf_assert_status(post("estimate=1&cost=1"), 200);
    meanwhile = "UPDATE sf_quota_usage SET used = 60";
    sf_assert_json(post("estimate=41"), "remaining", "40");
    meanwhile = "UPDATE sf_quota_usage SET used = 70";
    sf_assert_status(post("estimate=30&cost=0"), 200);

    meanwhile = "INSERT INTO sf_quota_reservations (id, quota, period, key, amount, expires_at) "
                "SELECT 'other', quota, period, key, 30, 9000000000000 FROM sf_quota_usage";
    sf_assert_json(post("estimate=0"), "code", "quota_reserved");
    assert_string_equal(standing(NULL), "70+30");
}

static void a_request_that_fails_or_never_settles_costs_nothing(void **state)
{
    start(NULL);
    sf_assert_status(post("estimate=90&cost=50&then=refuse"), 409);
    sf_assert_status(post("estimate=90&cost=50&then=fail"), 500);
    sf_assert_status(post("estimate=90&cost=50&then=forget"), 200);
    sf_assert_status(post("estimate=90&cost=-1"), 500);
    sf_assert_status(post("estimate=-1"), 500);
    sf_assert_status(ask("POST", "/work", NULL, "estimate=1"), 500);
    assert_has(sf_test_log(site), "the quota \"tokens\" needs a key");
    assert_string_equal(standing(NULL), "0+0");
    assert_int_equal(sf_rows_count(run("SELECT 1 FROM sf_quota_reservations")), 0);
}

static void the_quota_comes_after_the_other_checks_and_spends_no_limit(void **state)
{
    start(NULL);
    sf_assert_status(ask("POST", "/work", SF_NAMES("X-Team: red", "X-Stranger: 1"), "estimate=999"),
                     403);
    sf_assert_status(post("estimate=999&cost=many"), 422);
    for (int i = 0; i < 40; i++)
        sf_assert_json(post("estimate=999"), "code", "quota_exceeded");
    sf_assert_status(post("estimate=1"), 200);
}

static void a_fixed_cost_needs_no_settle(void **state)
{
    start(NULL);
    for (int i = 0; i < 3; i++)
        sf_assert_status(ask("GET", "/call", SF_NAMES("Authorization: Bearer ada"), NULL),
                         i < 2 ? 200 : 429);
    sf_assert_status(ask("GET", "/call", SF_NAMES("Authorization: Bearer root"), NULL), 200);
    assert_int_equal(sf_quota_get(sf_test_task(site), &calls, "ada", NULL).used, 6);

    const sf_task *task = sf_test_task(site);
    const sf_rows *report = sf_walk_next(sf_quota_report(task, &calls, "2027-01-15"), task->db);
    assert_int_equal(sf_rows_count(report), 2);
    assert_string_equal(sf_rows_text(report, 1, "key"), "root");
    assert_int_equal(sf_rows_int(report, 1, "used"), 3);
}

static void a_stream_is_billed_what_it_served(void **state)
{
    start(NULL);
    assert_int_equal(count_of(post("estimate=50&cost=5&then=stream")->body, "token"), 5);
    assert_string_equal(standing(NULL), "5+0");
    assert_true(post("estimate=50&cost=2&then=cut")->cut);
    assert_string_equal(standing(NULL), "7+0");
    sf_assert_status(post("estimate=50&cost=3&then=afterwards"), 200);
    assert_string_equal(standing(NULL), "10+0");

    const sf_test_response *open = hold("estimate=80&cost=4&then=stall");
    for (int i = 0; i < 6; i++) {
        sf_test_advance(site, "20s");
        sf_test_run_jobs(site);
    }
    assert_string_equal(standing(NULL), "10+80");
    const sf_test_response *refusal = post("estimate=11");
    sf_assert_json(refusal, "code", "quota_reserved");
    sf_assert_header(refusal, "Retry-After", "1");

    sf_test_advance(site, "20d");
    sf_test_hang_up(open);
    assert_string_equal(standing("2027-01"), "14+0");
    assert_string_equal(standing(NULL), "0+0");
}

/* The second process runs no jobs after the first second, as if it had been killed. */
static void a_stream_that_loses_its_process_is_billed_what_was_stored(void **state)
{
    const char *const *settings =
        with_test_database(SF_NAMES(scratch_printf("SF_DATA_DIR=%s", scratch_folder())));
    hook_result = SF_OK;
    site_start(shop, settings);
    sf_test *survivor = site;
    site_start(shop, settings);
    const sf_test_response *open = hold("estimate=95&cost=85&then=stall");
    sf_test_advance(site, "1s");
    sf_test_run_jobs(site);

    site = survivor;
    sf_test_advance(site, "30s");
    sf_test_run_jobs(site);
    assert_string_equal(standing(NULL), "0+95");
    for (int i = 0; i < 2; i++) {
        sf_test_advance(site, "2s");
        sf_test_run_jobs(site);
        assert_string_equal(standing(NULL), "85+0");
    }
    assert_int_equal(sf_rows_count(run("SELECT * FROM warnings")), 1);

    /* It was only stalled, and its own bill does not count those tokens again. */
    sf_test_hang_up(open);
    assert_string_equal(standing(NULL), "85+0");
}

/* Or a client's next request could be refused over the estimate of its last. */
static void the_bill_is_stored_before_the_client_has_the_end(void **state)
{
    start(NULL);
    hold("estimate=50&cost=5");
    assert_string_equal(standing(NULL), "5+0");
    hold("estimate=50&cost=5&then=stream");
    assert_string_equal(standing(NULL), "10+0");
}

static void a_bill_that_cannot_be_stored_is_logged_and_stored_later(void **state)
{
    start("SF_METRICS_TOKEN=metrics");
    const sf_test_response *served = post("estimate=50&cost=33&then=outage");
    sf_assert_status(served, 200);
    assert_has(sf_test_log(site), " 33\" stores it");
    sf_assert_contains(ask("GET", "/metrics", SF_NAMES("Authorization: Bearer metrics"), NULL),
                       "\nsf_quota_unstored_bills 1\n");

    run("ALTER TABLE away RENAME TO sf_quota_usage");
    assert_string_equal(standing(NULL), "0+50");
    sf_test_run_jobs(site);
    sf_test_run_jobs(site);
    assert_string_equal(standing(NULL), "33+0");
}

static void a_hook_that_fails_keeps_the_bill_and_is_called_again(void **state)
{
    start(NULL);
    hook_result = SF_FAILED;
    post("estimate=1&cost=79");
    assert_null(strstr(sf_test_log(site), "the pager is off"));
    sf_assert_status(post("estimate=1&cost=1"), 200);
    assert_has(sf_test_log(site), "the pager is off");
    assert_string_equal(standing(NULL), "80+0");

    hook_result = SF_OK;
    for (int i = 0; i < 2; i++) {
        sf_test_advance(site, "1m");
        sf_test_run_jobs(site);
        post("estimate=1&cost=1");
    }
    const sf_rows *warnings = run("SELECT what FROM warnings");
    assert_int_equal(sf_rows_count(warnings), 1);
    assert_string_equal(sf_rows_text(warnings, 0, "what"), "red 2027-01 80% 80/100");
}

static void a_new_plan_or_an_override_keeps_the_count(void **state)
{
    start(NULL);
    post("estimate=100&cost=100");
    run("UPDATE plans SET tokens = 150");
    sf_assert_json(post("estimate=51"), "remaining", "50");
    const sf_task *task = sf_test_task(site);
    assert_int_equal(sf_quota_override_set(task, &tokens, "red", SF_QUOTA_UNLIMITED, NULL), SF_OK);
    sf_assert_status(post("estimate=9223372036854775807&cost=1000"), 200);
    assert_int_equal(sf_quota_override_clear(task, &tokens, "red", NULL), SF_OK);
    sf_assert_status(post("estimate=1"), 429);
    assert_string_equal(standing(NULL), "1100+0");
}

static void test_switches_count_and_refuse_nobody(void **state)
{
    start("SF_INTEGRATION_TEST=true");
    sf_assert_status(post("estimate=500&cost=200"), 200);
    assert_non_null(sf_quota_reserve(sf_test_task(site), &tokens, "red", 7));
    assert_string_equal(standing(NULL), "200+7");

    site_start(shop,
               with_test_database(SF_NAMES("SF_TEST_MODE=1", "SF_TEST_RATE_LIMIT_MODE=opt-in")));
    sf_assert_status(post("estimate=500&cost=200"), 200);
    sf_assert_status(
        ask("POST", "/work", SF_NAMES("X-Team: red", "x-om-test-rate-limit: on"), "estimate=1"),
        429);

    /* Turning limits off is no reason to give work away. */
    start("RATE_LIMIT_ENABLED=false");
    sf_assert_status(post("estimate=500"), 429);
}

static void a_reservation_that_was_rolled_back_cannot_pass_for_settled(void **state)
{
    start(NULL);
    const sf_task *task = sf_test_task(site);
    sf_db_begin(task->db);
    assert_int_equal(sf_quota_settle(task, sf_quota_reserve(task, &tokens, "red", 9), 4, NULL),
                     SF_OK);
    assert_int_equal(sf_db_commit(task->db), SF_OK);

    sf_db_begin(task->db);
    sf_reservation *undone = sf_quota_reserve(task, &tokens, "red", 9);
    sf_db_rollback(task->db);
    sf_error error;
    assert_int_equal(sf_quota_settle(task, undone, 4, &error), SF_INVALID);
    assert_has(error.message, "rolled back");
    assert_string_equal(standing(NULL), "4+0");
}

#define REFUSE_QUOTA(part, ...)                                                                    \
    assert_site_refused((sf_module){ .quotas = SF_QUOTAS(&calls, &(sf_quota){ __VA_ARGS__ }) },    \
                        NULL, part)
#define REFUSE_ROUTE(part, ...)                                                                    \
    assert_site_refused((sf_module){ ROUTES(ROUTE(SF_GET("/", say_ok), .quota = { __VA_ARGS__ })), \
                                     .quotas = SF_QUOTAS(&calls) },                                \
                        NULL, part)

static void a_slip_stops_start_up(void **state)
{
    assert_site_refused((sf_module){ ROUTES(&call_route) }, NULL,
                        "GET /call: no module lists the route's quota");
    REFUSE_ROUTE("no module lists the quota \"tokens\"", &tokens, .key = team_of);
    REFUSE_ROUTE(".quota does not start with a quota", .key = team_of);
    REFUSE_ROUTE("or requireAuth", .quota = &calls);
    REFUSE_ROUTE("not both", &calls, .key = team_of, .cost = 2, .reserve = estimate);

    REFUSE_QUOTA("\"Europe/Atlantis\" is not a time zone", "q", SF_DAILY, "Europe/Atlantis",
                 .limit = 1);
    REFUSE_QUOTA("needs a .name", .name = "Q", .period = SF_DAILY, .limit = 1);
    REFUSE_QUOTA("the name of another", .name = "calls", .period = SF_DAILY, .limit = 1);
    REFUSE_QUOTA("in .period", .name = "q", .limit = 1);
    REFUSE_QUOTA("either a .limit", .name = "q", .period = SF_DAILY);
    REFUSE_QUOTA("both .thresholds", .name = "q", .period = SF_DAILY, .limit = 1,
                 .onThreshold = warn);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_real_cost_is_billed_until_the_month_is_used_up),
        cmocka_unit_test(what_others_take_just_before_the_lock_is_counted),
        cmocka_unit_test(a_request_that_fails_or_never_settles_costs_nothing),
        cmocka_unit_test(the_quota_comes_after_the_other_checks_and_spends_no_limit),
        cmocka_unit_test(a_fixed_cost_needs_no_settle),
        cmocka_unit_test(a_stream_is_billed_what_it_served),
        cmocka_unit_test(a_stream_that_loses_its_process_is_billed_what_was_stored),
        cmocka_unit_test(the_bill_is_stored_before_the_client_has_the_end),
        cmocka_unit_test(a_bill_that_cannot_be_stored_is_logged_and_stored_later),
        cmocka_unit_test(a_hook_that_fails_keeps_the_bill_and_is_called_again),
        cmocka_unit_test(a_new_plan_or_an_override_keeps_the_count),
        cmocka_unit_test(test_switches_count_and_refuse_nobody),
        cmocka_unit_test(a_reservation_that_was_rolled_back_cannot_pass_for_settled),
        cmocka_unit_test(a_slip_stops_start_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

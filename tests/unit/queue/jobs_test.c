/* The queue under the test kit's clock, which starts at 08:00 UTC on 15 January 2027. */
/* test: on-postgresql */
#include "support/postgresql.h"
#include "support/site.h"

#include "queue/state.h"

static sf_buffer ran;
static sf_status result;

static sf_status note(const sf_task *task, const sf_attempt *attempt, sf_error *error)
{
    const json_t *date = json_object_get(attempt->payload, "date");
    sf_buffer_printf(&ran, "%s ", json_string_value(date ? date : attempt->payload));
    return sf_fail(error, result, "cut\nshort \xc3");
}

static sf_status store(const sf_task *task, const sf_attempt *attempt, sf_error *error)
{
    sf_db_query(task->db, "INSERT INTO marks VALUES ($1)", attempt->number);
    return sf_fail(error, attempt->number == 1 ? SF_FAILED : SF_OK, "not yet");
}

static sf_status stall(const sf_task *task, const sf_attempt *attempt, sf_error *error)
{
    sf_attempt_pause_others(attempt);
    return note(task, attempt, error);
}

static const sf_queue_job plain = { .name = "plain", .run = note };
static const sf_queue_job brief = {
    .name = "brief", .run = note, .attempts = 4, .longestRetry = "5s"
};
static const sf_queue_job whole = { .name = "whole", .run = store, .transaction = true };
static const sf_queue_job stalling = { .name = "stalling", .run = stall };
static const sf_queue_job nightly = { .name = "nightly", .run = note, .daily = "03:30" };
static const sf_module usual = { .queue = SF_QUEUE(&plain, &brief, &whole, &stalling) };

static void start(sf_module module)
{
    ran = (sf_buffer){ .arena = scratch_arena() };
    result = SF_OK;
    site_start(module, with_test_database(SF_NAMES("SF_METRICS_TOKEN=metrics")));
}

static void add(const sf_queue_job *job, const char *text, sf_queue_options options)
{
    const sf_task *task = sf_test_task(site);
    assert_int_equal(sf_queue_add_with(task->app, task->db, job, SF_DATA(text), options), SF_OK);
}
#define ADD(job, text, ...) add(job, text, (sf_queue_options){ __VA_ARGS__ })

static void assert_runs_after(const char *duration, const char *expected)
{
    ran = (sf_buffer){ .arena = ran.arena };
    sf_test_advance(site, duration);
    sf_test_run_jobs(site);
    assert_string_equal(sf_buffer_text(&ran), expected);
}

static const char *it(const char *sql)
{
    const sf_rows *rows = sf_db_query(sf_test_task(site)->db, sql);
    assert_int_equal(sf_rows_status(rows), SF_OK);
    return sf_rows_text(rows, 0, "it");
}

static const char *metrics(void)
{
    return ask("GET", "/metrics", SF_NAMES("Authorization: Bearer metrics"), NULL)->body;
}

static void a_job_exists_only_if_its_transaction_commits(void **state)
{
    start(usual);
    const sf_task *task = sf_test_task(site);
    sf_db_begin(task->db);
    sf_queue_add(task->app, task->db, &plain, SF_DATA("undone"));
    sf_db_rollback(task->db);
    sf_db_begin(task->db);
    sf_queue_add(task->app, task->db, &plain, SF_DATA("Łódź"));
    sf_db_commit(task->db);
    assert_runs_after("0s", "Łódź ");
    assert_runs_after("1d", "");
}

static void due_jobs_go_by_priority_and_then_by_time(void **state)
{
    start(usual);
    ADD(&plain, "low", .priority = -10);
    ADD(&plain, "later", .after = "1h", .priority = 10);
    ADD(&brief, "first", 0);
    ADD(&plain, "second", 0);
    ADD(&brief, "high", .priority = 3);
    ADD(&plain, "timed", .at = sf_app_now(sf_test_task(site)->app) + 60000);
    sf_test_advance(site, "7s");
    assert_has(metrics(), "\nsf_queue_waiting 4\n");
    assert_has(metrics(), "\nsf_queue_scheduled 2\n");
    assert_has(metrics(), "\nsf_queue_oldest_seconds 7\n");
    assert_runs_after("0s", "high first second low ");
    assert_runs_after("52999ms", "");
    assert_runs_after("1ms", "timed ");
    assert_runs_after("59m", "later ");
}

static void newer_jobs_do_not_hold_back_a_retry_or_a_delayed_job(void **state)
{
    start(usual);
    result = SF_FAILED;
    ADD(&plain, "retry", 0);
    assert_runs_after("0s", "retry ");
    result = SF_OK;
    ADD(&brief, "delayed", .after = "3s");
    ADD(&plain, "older", 0);
    sf_test_advance(site, "4s");
    ADD(&plain, "newer", 0);
    assert_runs_after("0s", "older retry delayed newer ");
}

/* The second start has its clock a day behind the first, as a device without a battery may. */
static void a_waiting_job_stays_due_when_the_clock_steps_back(void **state)
{
    const char *const *shared =
        with_test_database(SF_NAMES(scratch_printf("SF_DATA_DIR=%s", scratch_folder())));
    site_start(usual, shared);
    result = SF_OK;
    ran = (sf_buffer){ .arena = scratch_arena() };
    sf_test_advance(site, "1d");
    ADD(&plain, "waiting", 0);
    ADD(&plain, "delayed", .after = "1h");
    site_start(usual, shared);
    assert_runs_after("0s", "waiting ");
}

static void a_failure_is_retried_ever_more_slowly_and_then_kept(void **state)
{
    start(usual);
    result = SF_FAILED;
    ADD(&brief, "x", 0);
    assert_runs_after("0s", "x ");
    for (const char *const *wait = SF_NAMES("1999ms", "3999ms", "4999ms"); *wait; wait++) {
        assert_runs_after(*wait, "");
        assert_runs_after("1ms", "x ");
    }
    assert_runs_after("29d", "");
    assert_has(sf_test_log(site), "job brief 1 failed and is kept for an operator: cut?short ?");

    result = SF_INVALID;
    ADD(&plain, "hopeless", 0);
    assert_runs_after("0s", "hopeless ");
    assert_has(metrics(), "\nsf_queue_failed 2\n");
}

static void a_job_whose_process_keeps_dying_is_kept(void **state)
{
    start(usual);
    ADD(&brief, "x", 0);
    it("UPDATE sf_queue_jobs SET running = 1, attempts = 4, crashes = 1");
    assert_runs_after("0s", "");
    assert_has(it("SELECT cause AS it FROM sf_queue_jobs WHERE due_at IS NULL"), "may have died");
}

static void a_job_in_a_transaction_stores_its_changes_once(void **state)
{
    start(usual);
    it("CREATE TABLE marks (attempt BIGINT)");
    ADD(&whole, "x", 0);
    for (int i = 0; i < 3; i++)
        assert_runs_after("1m", "");
    assert_string_equal(it("SELECT sum(attempt) AS it FROM marks"), "2");
}

static void a_pause_holds_back_one_kind_only(void **state)
{
    start(usual);
    for (int i = 0; i < 10; i++)
        it("INSERT INTO sf_queue_jobs (name, payload, added_at, due_at) VALUES ('stalling', '\"s\"', 0, 0)");
    it("INSERT INTO sf_queue_jobs (name, payload, added_at, due_at) VALUES ('plain', '\"p\"', 0, 0)");
    assert_runs_after("0s", "s p ");
    assert_runs_after("0s", "s ");
}

static void an_unknown_job_waits_and_holds_up_nothing(void **state)
{
    start(usual);
    ADD(&plain, "strange", .priority = 10);
    it("UPDATE sf_queue_jobs SET name = 'newer'");
    ADD(&plain, "known", 0);
    assert_runs_after("1d", "known ");
    assert_string_equal(it("SELECT attempts AS it FROM sf_queue_jobs WHERE name = 'newer'"), "0");
}

static void a_daily_job_runs_at_its_time_and_catches_up_once(void **state)
{
    start((sf_module){ .queue = SF_QUEUE(&nightly) });
    assert_runs_after("0s", "");
    assert_runs_after("19h29m59s", "");
    assert_runs_after("1s", "2027-01-16 ");
    assert_runs_after("23h", "");
    assert_runs_after("3d", "2027-01-19 ");
    assert_runs_after("1h", "2027-01-20 ");
}

static void hosts_that_share_a_database_add_a_daily_job_once(void **state)
{
    const sf_module module = { .queue = SF_QUEUE(&nightly) };
    const char *folder = scratch_folder();
    const char *const *shared =
        with_test_database(SF_NAMES(scratch_printf("SF_DATA_DIR=%s", folder)));
    for (int host = 0; host < 2; host++) {
        unlink(scratch_printf("%s/clock", folder)); /* each host keeps its own time */
        site_start(module, shared);
        assert_runs_after("1d", host ? "" : "2027-01-16 ");
    }
    assert_runs_after("1d", "2027-01-17 ");
}

static void a_bad_declaration_stops_start_up(void **state)
{
    const struct {
        sf_queue_job job;
        const char *message;
    } cases[] = {
        { { .name = "plain", .run = note }, "module site: job \"plain\" is declared twice" },
        { { .name = NULL, .run = note }, ".name" },
        { { .name = "7", .run = note }, ".name" },
        { { .name = "a b", .run = note }, ".name" },
        { { .name = "a", .run = NULL }, ".run" },
        { { .name = "a", .run = note, .daily = "24:00" }, ".daily" },
        { { .name = "a", .run = note, .daily = "03:30 CET" }, ".daily" },
        { { .name = "a", .run = note, .firstRetry = "5" }, ".firstRetry" },
        { { .name = "a", .run = note, .longestRetry = "1s" }, ".longestRetry" },
        { { .name = "a", .run = note, .attempts = -2 }, ".attempts" },
        { { .name = "a", .run = note, .workers = -1 }, ".workers" },
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_site_refused((sf_module){ .queue = SF_QUEUE(&plain, &cases[i].job) }, NULL,
                            cases[i].message);
}

static sf_response *add_wrongly(sf_request *req)
{
    int which = *sf_request_field(req, "which") - '0';
    sf_queue_add_with(sf_request_app(req), sf_request_db(req), which == 0 ? &nightly : &plain,
                      SF_JSON("text", which == 1 ? "\xff" : "fine"),
                      (sf_queue_options){ .after = which == 2 ? "soon" : NULL,
                                          .priority = which == 3 ? 11 : 0,
                                          .owner = which == 4 ? "" : NULL });
    return say_ok(req);
}

static void a_bad_call_is_a_loud_mistake(void **state)
{
    start((sf_module){ ROUTES(ROUTE(SF_GET("/:which", add_wrongly))), .queue = usual.queue });
    const char *const causes[] = { "\"nightly\" is in no module's", "payload", ".after",
                                   ".priority", ".owner" };
    for (size_t i = 0; i < COUNT(causes); i++) {
        const sf_test_response *response = sf_test_get(visitor, scratch_printf("/%zu", i));
        sf_assert_status(response, 500);
        assert_has(response->log, causes[i]);
        assert_has(response->log, "jobs_test.c:");
    }
    assert_null(it("SELECT id AS it FROM sf_queue_jobs"));
}

static void owners_take_turns_whatever_the_kind(void **state)
{
    start(usual);
    for (int i = 0; i < 4; i++)
        ADD(&plain, scratch_printf("a%d", i), .owner = "ada");
    ADD(&brief, "b0", .owner = "bob");
    ADD(&plain, "b1", .owner = "bob");
    ADD(&plain, "c0", .destination = "example.com");
    ADD(&plain, "d0", 0);
    ADD(&plain, "urgent", .owner = "ada", .priority = 1);
    sf_test_run_jobs(site);

    /* The order within a round is that of the owners' hashes. */
    const char *order = sf_buffer_text(&ran);
    assert_ptr_equal(strstr(order, "urgent "), order);
    order += strlen("urgent ");
    for (const char *const *job = SF_NAMES("a0", "b0", "c0", "d0", "a1", "b1"); *job; job++)
        assert_int_equal((strstr(order, *job) - order) / 3 / 4, (*job)[1] - '0');
    assert_string_equal(order + 6 * 3, "a2 a3 ");
}

static void free_arena(void *arena)
{
    sf_arena_free(arena);
}

/* Takes what the free workers can, and leaves it running. Returns how many jobs that was. */
static int take_all(void)
{
    const sf_task *task = sf_test_task(site);
    sf_queue *queue = sf_app_state(task->app, &sf_queue_module);
    int count = 0;
    for (sf_queue_claim *claim; (claim = sf_queue_take(task, queue, &(bool){ false })); count++) {
        scratch_defer(free_arena, claim->arena);
        claim->next = queue->claims;
        queue->claims = claim;
        claim->kind->pool->running++;
    }
    return count;
}

static void a_destination_that_hangs_for_many_owners_leaves_a_worker(void **state)
{
    start(usual);
    for (int i = 0; i < 100; i++)
        ADD(&plain, "x", .owner = scratch_printf("%d", i), .destination = "silent.example");
    assert_int_equal(take_all(), 3);
    ADD(&plain, "x", .owner = "ada", .destination = "quick.example");
    int taken = 0;
    for (int polls = 0; polls < 4; polls++)
        taken += take_all();
    assert_int_equal(taken, 1);
    assert_string_equal(it("SELECT running AS it FROM sf_queue_jobs WHERE owner = 'ada'"), "1");
}

static void after_a_crash_suspects_run_one_at_a_time_and_others_go_on(void **state)
{
    start(usual);
    for (int i = 0; i < 3; i++)
        ADD(&brief, "suspect", 0);
    it("UPDATE sf_queue_jobs SET running = 1, attempts = 4");
    ADD(&plain, "new", 0);
    assert_int_equal(take_all(), 2);
    assert_string_equal(it("SELECT sum(crashes) AS it FROM sf_queue_jobs"), "1");
    assert_string_equal(it("SELECT max(attempts) AS it FROM sf_queue_jobs"), "4");
}

static void a_job_without_end_of_attempts_does_not_crash_without_end(void **state)
{
    static const sf_queue_job endless = { .name = "endless", .run = note, .attempts = -1 };
    start((sf_module){ .queue = SF_QUEUE(&endless) });
    ADD(&endless, "fourth", 0);
    ADD(&endless, "fifth", 0);
    it("UPDATE sf_queue_jobs SET running = 1, crashes = id + 2");
    assert_runs_after("0s", "fourth ");
    assert_has(it("SELECT cause AS it FROM sf_queue_jobs WHERE due_at IS NULL"), "may have died");
}

static void a_failed_job_is_kept_for_thirty_days(void **state)
{
    start(usual);
    result = SF_INVALID;
    ADD(&plain, "late", .after = "60d");
    ADD(&plain, "patient", .after = "1y");
    assert_runs_after("60d", "late ");
    it("WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 450) "
       "INSERT INTO sf_queue_jobs (name, payload, added_at) SELECT 'released', '{}', 0 FROM n");
    assert_runs_after("0s", "");
    assert_runs_after("29d", "");
    assert_has(metrics(), "\nsf_queue_failed 451\n");
    assert_runs_after("1d", "");
    assert_string_equal(it("SELECT count(*) AS it FROM sf_queue_jobs"), "1");
}

static void all_jobs_of_an_owner_can_be_dropped(void **state)
{
    start(usual);
    result = SF_INVALID;
    ADD(&plain, "failed", .owner = "ada");
    assert_runs_after("0s", "failed ");
    result = SF_OK;
    ADD(&brief, "waiting", .owner = "ada");
    ADD(&plain, "scheduled", .owner = "ada", .after = "1h");
    ADD(&plain, "his", .owner = "bob");
    ADD(&plain, "nobody's", .after = "1h", .priority = -1);
    assert_int_equal(sf_queue_drop_owned(sf_test_task(site)->db, NULL), SF_OK);
    assert_int_equal(sf_queue_drop_owned(sf_test_task(site)->db, "ada"), SF_OK);
    assert_runs_after("1h", "his nobody's ");
    assert_null(it("SELECT id AS it FROM sf_queue_jobs"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_exists_only_if_its_transaction_commits),
        cmocka_unit_test(due_jobs_go_by_priority_and_then_by_time),
        cmocka_unit_test(newer_jobs_do_not_hold_back_a_retry_or_a_delayed_job),
        cmocka_unit_test(a_waiting_job_stays_due_when_the_clock_steps_back),
        cmocka_unit_test(a_failure_is_retried_ever_more_slowly_and_then_kept),
        cmocka_unit_test(a_job_whose_process_keeps_dying_is_kept),
        cmocka_unit_test(a_job_in_a_transaction_stores_its_changes_once),
        cmocka_unit_test(a_pause_holds_back_one_kind_only),
        cmocka_unit_test(an_unknown_job_waits_and_holds_up_nothing),
        cmocka_unit_test(a_daily_job_runs_at_its_time_and_catches_up_once),
        cmocka_unit_test(hosts_that_share_a_database_add_a_daily_job_once),
        cmocka_unit_test(a_bad_declaration_stops_start_up),
        cmocka_unit_test(a_bad_call_is_a_loud_mistake),
        cmocka_unit_test(owners_take_turns_whatever_the_kind),
        cmocka_unit_test(a_destination_that_hangs_for_many_owners_leaves_a_worker),
        cmocka_unit_test(after_a_crash_suspects_run_one_at_a_time_and_others_go_on),
        cmocka_unit_test(a_job_without_end_of_attempts_does_not_crash_without_end),
        cmocka_unit_test(a_failed_job_is_kept_for_thirty_days),
        cmocka_unit_test(all_jobs_of_an_owner_can_be_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

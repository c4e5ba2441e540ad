/* Real processes that share a queue. Given arguments, this program is the app that they run. */
/* test: tsan on-events:no-tsan on-postgresql on-pgbouncer:no-sanitizer */
#include "support/postgresql.h"
#include "support/support.h"

#include <inttypes.h>
#include <sf/mail.h>
#include <sf/queue.h>

static const char self[] = BUILD_DIR "/tests/integration-queue_concurrent";

static sf_status mark(const sf_task *task, const sf_attempt *attempt, sf_error *error)
{
    sf_db_query(task->db, "INSERT INTO marks VALUES ($1)", attempt->id);
    return SF_OK;
}

/* Runs until the file "go" is in the data folder. */
static sf_status hold(const sf_task *task, const sf_attempt *attempt, sf_error *error)
{
    sf_app_log(task->app, SF_LOG_INFO, "holding in attempt %" PRId64, attempt->number);
    const char *path = sf_arena_printf(task->arena, "%s/go", sf_app_data_dir(task->app));
    for (; access(path, F_OK) != 0; usleep(10000))
        if (sf_attempt_cancelled(attempt))
            return sf_fail(error, SF_FAILED, "it was cancelled");
    return mark(task, attempt, error);
}

static sf_status refuse(const sf_task *task, const sf_attempt *attempt, sf_error *error)
{
    return sf_fail(error, SF_INVALID, "no such order");
}

static sf_status dawdle(const sf_task *task, const sf_attempt *attempt, sf_error *error)
{
    sf_app_log(task->app, SF_LOG_INFO, "dawdling");
    usleep(200000);
    return mark(task, attempt, error);
}

static sf_status crash(const sf_task *task, const sf_attempt *attempt, sf_error *error)
{
    usleep(50000);
    return raise(SIGKILL) ? SF_FAILED : SF_OK;
}

static const sf_queue_job dawdle_job = { .name = "dawdle", .run = dawdle, .attempts = 2 };
static const sf_queue_job crash_job = { .name = "crash", .run = crash, .attempts = 2 };
static const sf_queue_job mark_job = { .name = "mark", .run = mark };
static const sf_queue_job once_job = { .name = "once", .run = mark, .transaction = true };
static const sf_queue_job hold_job = { .name = "hold", .run = hold };
static const sf_queue_job refuse_job = { .name = "refuse", .run = refuse };

static sf_response *add(sf_request *req)
{
    sf_db *db = sf_request_db(req);
    sf_db_begin(db);
    for (const sf_queue_job *const *job =
             (const sf_queue_job *const[]){ &mark_job, &once_job, &hold_job, &refuse_job, NULL };
         *job; job++)
        if (strcmp((*job)->name, sf_request_field(req, "job")) == 0)
            for (int64_t left = strtol(sf_request_field(req, "count"), NULL, 10); left > 0; left--)
                sf_queue_add(sf_request_app(req), db, *job, SF_JSON("left", left));
    sf_db_commit(db);
    return sf_reply_empty(req, 204);
}

static sf_response *add_crash_among_others(sf_request *req)
{
    sf_db *db = sf_request_db(req);
    sf_db_begin(db);
    for (int i = 0; i < 4; i++)
        sf_queue_add(sf_request_app(req), db, i == 1 ? &crash_job : &dawdle_job, SF_DATA(i));
    sf_db_commit(db);
    return sf_reply_empty(req, 204);
}

static const sf_user *user_in_header(sf_request *req)
{
    sf_user *user = sf_arena_alloc(sf_request_arena(req), sizeof *user);
    user->id = sf_request_header(req, "User");
    return user->id ? user : NULL;
}

/* Spares a test the wait for the leases of a process that died. */
static sf_status end_leases(const sf_task *task, void *state, sf_error *error)
{
    if (getenv("END_LEASES"))
        sf_db_query(task->db, "UPDATE sf_queue_jobs SET due_at = id WHERE running = 1");
    return SF_OK;
}

static sf_response *mail(sf_request *req)
{
    sf_mail_send(sf_request_app(req), sf_request_db(req),
                 &(sf_mail){ .to = ADA, .subject = "Hello", .body = "Hello" }, NULL);
    return sf_reply_empty(req, 204);
}

static sf_response *count(sf_request *req)
{
    return sf_reply_row(
        req, 200,
        sf_db_query(
            sf_request_db(req),
            "SELECT count(*) AS runs, count(DISTINCT job) AS jobs, (SELECT count(*) FROM sf_queue_jobs) AS queued FROM marks"));
}

static const sf_module shop = {
    .name = "shop",
    .needs = (const sf_module *const[]){ &sf_mail_module, NULL },
    .routes =
        (const sf_route *const[]){
            &(const sf_route){ SF_POST("/add/:job/:count", add) },
            &(const sf_route){ SF_POST("/own/:job/:count", add), .requireAuth = true },
            &(const sf_route){ SF_POST("/crash", add_crash_among_others) },
            &(const sf_route){ SF_POST("/mail", mail) },
            &(const sf_route){ SF_GET("/count", count) }, NULL },
    .files = (const sf_file[]){ { .path = "migrations/001-marks.sql",
                                  .data = "CREATE TABLE marks (job BIGINT)" },
                                { 0 } },
    .queue = SF_QUEUE(&mark_job, &once_job, &hold_job, &refuse_job, &dawdle_job, &crash_job),
    .signIn = { .authenticate = user_in_header },
    .start = end_leases,
};

static test_server *start_in(const char *data_dir, const char *const *settings)
{
    test_server *server = server_launch(
        data_dir, scratch_join(settings, SF_NAMES("SF_QUEUE_LEASE=2s")), SF_NAMES(self, "serve"));
    server_await(server);
    return server;
}

static test_server *start(const char *const *settings)
{
    const char *database = getenv("TEST_DATABASE");
    if (!database || strcmp(database, "pgbouncer") != 0)
        return start_in(NULL, with_test_database(settings));
    settings =
        scratch_join(settings, SF_NAMES(scratch_printf("SF_DATABASE_URL=%s", pgbouncer_url()),
                                        "SF_SECRET=a secret that is long enough for the tests"));
    return start_in(NULL, settings);
}

static test_server *start_beside(const test_server *other, const char *setting)
{
    return start_in(other->data_dir, scratch_join(SF_NAMES(setting), other->settings));
}

static void post(const test_server *server, const char *path)
{
    sf_assert_status(http_post(server->port, path, NULL, "%s", ""), 204);
}

static long counted(const test_server *server, const char *name)
{
    const sf_test_response *response = http_get(server->port, "/count", NULL);
    sf_assert_status(response, 200);
    return strtol(sf_test_json(response, name), NULL, 10);
}

static void await_queued(const test_server *server, long most)
{
    for (int waited = 0; counted(server, "queued") > most;)
        assert_true(keep_waiting(&waited));
}

static test_process *command(const test_server *server, const char *verb, const char *argument)
{
    return process_run(SF_NAMES(self, "queue", verb, argument), server->settings, NULL);
}

static void two_processes_run_each_job_once(void **state)
{
    test_server *first = start(SF_NAMES("SF_QUEUE_LEASE=1m")), *second = start_beside(first, NULL);
    post(first, "/add/mark/60");
    post(second, "/add/once/60");
    await_queued(first, 0);
    assert_int_equal(counted(second, "runs"), 120);
    assert_int_equal(counted(second, "jobs"), 120);

    /* Each has four workers, so it takes both to hold eight, and the ninth waits. */
    post(first, "/add/hold/9");
    for (int waited = 0;
         count_of(server_log(first), "holding") + count_of(server_log(second), "holding") < 8;)
        assert_true(keep_waiting(&waited));
    assert_int_equal(count_of(process_output(command(first, "list", "waiting")), "\thold\t"), 1);
    assert_int_equal(count_of(server_log(first), "holding"), 4);

    /* Mail does not wait for a shared worker. */
    post(first, "/mail");
    assert_has(server_take_mail(first), "Hello");
    server_stop(first);
    server_stop(second);
}

static void a_kill_loses_no_job(void **state)
{
    test_server *server = start(NULL);
    post(server, "/add/hold/1");
    process_await(server->process, "holding in attempt 1");
    for (int round = 0; round < 3; round++) {
        post(server, "/add/once/30");
        usleep((useconds_t)round * 5000);
        process_stop(server->process, SIGKILL);
        server = start_beside(server, NULL);
    }
    scratch_write(server->data_dir, "go", "");
    await_queued(server, 0);
    assert_int_equal(counted(server, "jobs"), 91);
    server_stop(server);
}

static void a_lease_is_renewed_and_a_stop_hands_the_job_back(void **state)
{
    test_server *first = start(NULL);
    post(first, "/add/hold/1");
    process_await(first->process, "holding in attempt 1");
    const char *leased = process_output(command(first, "list", "hold"));
    for (int waited = 0; strcmp(leased, process_output(command(first, "list", "hold"))) == 0 ||
                         !*process_output(command(first, "list", "running"));)
        assert_true(keep_waiting(&waited));
    server_stop(first);
    assert_int_equal(count_of(server_log(first), "holding"), 1);

    test_server *second = start_beside(first, NULL);
    process_await(second->process, "holding in attempt 1");
    assert_exit(command(second, "drop", "1"), 0);
    process_await(second->process, "job hold 1 was dropped");
    server_stop(second);
}

static void an_operator_lists_retries_and_drops(void **state)
{
    test_server *server = start(NULL);
    post(server, "/add/refuse/3");
    for (const char *const *id = SF_NAMES("1", "2", "3"); *id; id++)
        process_await(server->process, scratch_printf("job refuse %s failed and is kept", *id));
    server_stop(server);
    assert_has(process_output(command(server, "list", "failed")),
               "\n2\trefuse\tfailed\t0\t1\t-\t{\"left\":2}\tno such order\n");

    assert_string_equal(process_output(command(server, "retry", "1")), "Will retry 1 job.\n");
    assert_string_equal(process_output(command(server, "drop", "2")), "Dropped 1 job.\n");
    assert_string_equal(process_output(command(server, "retry", "refuse")), "Will retry 1 job.\n");
    assert_exit(command(server, "drop", "refuse"), 1);
    assert_exit(command(server, "retry", "2"), 1);

    server = start_beside(server, NULL);
    process_await(server->process, "job refuse 1 failed");
    process_await(server->process, "job refuse 3 failed");
    assert_string_equal(process_output(command(server, "drop", "refuse")), "Dropped 2 jobs.\n");
    server_stop(server);
}

static void a_silent_mail_server_holds_up_neither_jobs_nor_shutdown(void **state)
{
    if (!SF_BUILT_SMTP)
        skip();
    /* A stopped process still has its connections accepted, and never greets. */
    test_server *relay = server_start(NULL, NULL);
    kill(relay->process->pid, SIGSTOP);
    test_server *server = start(SF_NAMES(
        "SF_QUEUE_WORKERS=1", scratch_printf("SF_MAIL_URL=smtp://127.0.0.1:%d", relay->port)));
    for (int i = 0; i < 3; i++)
        post(server, "/mail");
    post(server, "/add/mark/5");
    await_queued(server, 3);
    server_stop(server);
    assert_int_equal(count_of(process_output(command(server, "list", "waiting")), "sf-mail"), 3);
    process_stop(relay->process, SIGKILL);
}

static void post_as(const test_server *server, const char *user, const char *path)
{
    sf_assert_status(
        http_post(server->port, path, SF_NAMES(scratch_printf("User: %s", user)), "%s", ""), 204);
}

static void await_in_log(const test_server *server, const char *text, int count)
{
    for (int waited = 0; count_of(server_log(server), text) < count;)
        assert_true(keep_waiting(&waited));
}

static void users_whose_jobs_hang_leave_a_worker_for_another(void **state)
{
    test_server *server = start(SF_NAMES("SF_QUEUE_LEASE=1m"));
    post_as(server, "1", "/own/hold/12");
    await_in_log(server, "holding", 2);
    post_as(server, "2", "/own/hold/12");
    await_in_log(server, "holding", 3);
    post_as(server, "3", "/own/mark/5");
    await_queued(server, 24);
    assert_int_equal(count_of(server_log(server), "holding"), 3);

    scratch_write(server->data_dir, "go", "");
    await_queued(server, 0);
    server_stop(server);
}

static void only_the_job_that_crashes_pays_for_it(void **state)
{
    test_server *server = start(SF_NAMES("SF_QUEUE_WORKERS=0"));
    post(server, "/crash");
    server_stop(server);

    int starts = 0;
    for (bool settled = false; !settled;) {
        test_server *next = server_launch(
            server->data_dir,
            scratch_join(SF_NAMES("SF_QUEUE_WORKERS=4", "END_LEASES=1"), server->settings),
            SF_NAMES(self, "serve"));
        for (int waited = 0; process_running(next->process) && !settled;) {
            assert_true(keep_waiting(&waited));
            settled = strstr(server_log(next), "job crash 2 failed and is kept");
        }
        if (settled) {
            server_await(next);
            await_queued(next, 1);
            assert_int_equal(counted(next, "jobs"), 3);
            server_stop(next);
        }
        starts += count_of(server_log(next), "dawdling");
    }
    assert_in_range(starts, 3, 6);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return sf_main(argc, argv,
                       &(sf_app_options){ .modules = (const sf_module *const[]){ &shop, NULL } });
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_processes_run_each_job_once),
        cmocka_unit_test(a_kill_loses_no_job),
        cmocka_unit_test(a_lease_is_renewed_and_a_stop_hands_the_job_back),
        cmocka_unit_test(an_operator_lists_retries_and_drops),
        cmocka_unit_test(a_silent_mail_server_holds_up_neither_jobs_nor_shutdown),
        cmocka_unit_test(users_whose_jobs_hang_leave_a_worker_for_another),
        cmocka_unit_test(only_the_job_that_crashes_pays_for_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What becomes of a handler's or a job's slips with the database. */
#include "support/database.h"

#include "app/app.h"

#define TAKE "UPDATE purses SET coins = coins - 9 WHERE id = 1"
#define GIVE "UPDATE purses SET coins = coins + 9 WHERE id = 2"

static sf_test *test;

/* A header lists the steps, each as a letter. */
static sf_response *run_steps(sf_request *req)
{
    sf_db *db = sf_request_db(req);
    sf_rows *taken = NULL;
    for (const char *step = sf_request_header(req, "Steps"); *step; step++) {
        if (*step == 'B')
            sf_db_begin(db);
        else if (*step == 'C')
            sf_db_commit(db);
        else if (*step == 'R')
            sf_db_rollback(db);
        else if (*step == 'g')
            sf_db_query(db, GIVE);
        else if (*step == 't')
            taken = sf_db_query(db, TAKE);
        else if (*step == 'l') /* look */
            sf_rows_status(taken);
        else if (*step == 'u') /* an unknown column, of no row at that */
            sf_rows_int(sf_db_query(db, "SELECT coins FROM purses WHERE id = 0"), 0, "cions");
        else if (*step == 'r')
            return sf_reply_row(req, 200, taken);
        else if (*step == 'e')
            return sf_reply_error(req, 400, NULL, "No.");
    }
    return sf_reply_empty(req, 204);
}

static sf_status careless_job(const sf_task *task, sf_error *error)
{
    sf_db_query(task->db, TAKE);
    return SF_OK;
}

static const sf_route steps_route = { SF_GET("/", run_steps) };

static const sf_module purses = {
    .name = "purses",
    .routes = (const sf_route *const[]){ &steps_route, NULL },
    .jobs = (const sf_job[]){ { .name = "careless", .every = "1h", .run = careless_job }, { 0 } },
    .files = MIGRATIONS(MIGRATION(
        "1-purses.sql", "CREATE TABLE purses (id BIGINT, coins BIGINT CHECK (coins >= 0));"
                        "INSERT INTO purses VALUES (1, 5), (2, 0)")),
};

static void start(void)
{
    const sf_app_options options = { .name = "bank",
                                     .modules = (const sf_module *const[]){ &purses, NULL } };
    test = sf_test_new(&options, NULL);
}

static int stop(void **state)
{
    sf_test_free(test);
    return 0;
}

static const char *expect(const char *steps, int status, int given)
{
    const sf_test_response *response = sf_test_send(
        sf_test_connect(test, NULL),
        &(sf_test_request){ .path = "/", .headers = SF_NAMES(scratch_printf("Steps: %s", steps)) });
    sf_assert_status(response, status);
    sf_rows *emptied = sf_db_query(sf_test_task(test)->db,
                                   "UPDATE purses SET coins = 0 WHERE id = 2 AND coins > 0");
    assert_int_equal(sf_rows_changed(emptied), given);
    return response->log;
}

static void nothing_is_stored_after_a_violation_that_nobody_looked_at(void **state)
{
    start();
    for (const char *const *steps = SF_NAMES("BtgC", "BtgCg", "tg", "tBgC", "t", "BtgtlC"); *steps;
         steps++) {
        const char *log = expect(*steps, 500, 0);
        assert_has(log, "mistakes_test.c:");
        assert_has(log, TAKE);
    }
    expect("BtglC", 204, 1);
    expect("tlg", 204, 1);
    expect("BtRg", 204, 1);
    expect("Btge", 400, 0);
    expect("tr", 422, 0);

    sf_error error;
    assert_int_equal(sf_jobs_run_now(sf_test_task(test)->app->jobs, &error), SF_INVALID);
    assert_has(error.message, "CHECK constraint failed");
}

static void an_unknown_column_stops_the_request(void **state)
{
    start();
    assert_has(expect("ug", 500, 0), "cions");
}

#define TEST(name) cmocka_unit_test_teardown(name, stop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(nothing_is_stored_after_a_violation_that_nobody_looked_at),
        TEST(an_unknown_column_stops_the_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Threads whose reservations and settles wait together, behind a transaction that holds the key. */
/* test: tsan on-postgresql on-pgbouncer:no-sanitizer */
#include "db/database.h"
#include "quota/state.h"
#include "support/postgresql.h"
#include "support/site.h"

#include <stdatomic.h>

static atomic_int warnings;

static sf_status warn(const sf_task *task, const sf_quota_usage *usage, int percent,
                      sf_error *error)
{
    warnings++;
    return SF_OK;
}

static const sf_quota tokens = {
    .name = "tokens", .period = SF_MONTHLY, .limit = 100, .thresholds = { 20 }, .onThreshold = warn
};

static sf_quotas *quotas;
static pthread_mutex_t gate =
    PTHREAD_MUTEX_INITIALIZER; /* held to keep the clients from settling */
static atomic_int answers;

typedef struct client {
    const char *key;
    int64_t estimate, cost;
    pthread_t thread;
    bool granted, shared; /* shared: its own handle did not commit the reservation */
    sf_status status;
} client;

/* Reserves and settles as a route does. */
static sf_status work(const sf_task *task, void *data, sf_error *error)
{
    client *self = data;
    const sf_quota_ask ask = { sf_quota_kind_of(task->app, &tokens), self->key, self->estimate,
                               .enforced = true, .shares_commit = true };
    sf_reservation *reservation = sf_reservation_make(task, &ask, &(sf_quota_usage){ 0 });
    self->granted = reservation;
    self->shared = reservation && !sf_db_commit_count(task->db);
    answers++;
    pthread_mutex_lock(&gate);
    pthread_mutex_unlock(&gate);
    if (reservation)
        sf_reservation_close(reservation, self->cost);
    return SF_OK;
}

static void *run_client(void *data)
{
    client *self = data;
    self->status = sf_app_run_task(quotas->app, "client", work, self, NULL);
    return NULL;
}

static void launch(client *self, const char *key, int64_t estimate, int64_t cost)
{
    *self = (client){ .key = key, .estimate = estimate, .cost = cost };
    assert_int_equal(pthread_create(&self->thread, NULL, run_client, self), 0);
}

static void start(int64_t patience_ms)
{
    site_start((sf_module){ .quotas = SF_QUOTAS(&tokens) },
               with_test_database(SF_NAMES("SF_DATABASE_TIMEOUT=60s")));
    quotas = sf_quotas_of(sf_test_task(site)->app);
    assert_int_equal(quotas->batches, getenv("TEST_DATABASE") != NULL);
    quotas->patience_ms = patience_ms;
    answers = warnings = 0;
    sf_db_query(sf_test_task(site)->db, "INSERT INTO sf_quota_usage VALUES "
                                        "('tokens', '2027-01', 'red', 0, 100), "
                                        "('tokens', '2027-01', 'blue', 0, 100)");
}

static sf_db *hold_keys(void)
{
    sf_db *db = sf_test_task(site)->db;
    sf_db_begin(db);
    assert_int_equal(sf_rows_changed(sf_db_query(db, "UPDATE sf_quota_usage SET used = used")), 2);
    return db;
}

static void await_waiters(int expected)
{
    for (int waited = 0;; assert_true(keep_waiting(&waited))) {
        int count = 0;
        pthread_mutex_lock(&quotas->lock);
        for (const sf_waiter *each = quotas->waiters; each; each = each->next)
            count++;
        pthread_mutex_unlock(&quotas->lock);
        if (count == expected)
            return;
    }
}

static void await_answers(int expected)
{
    for (int waited = 0; answers < expected;)
        assert_true(keep_waiting(&waited));
}

static const char *standing(const char *key)
{
    sf_quota_usage usage = sf_quota_get(sf_test_task(site), &tokens, key, NULL);
    return scratch_printf("%d+%d", (int)usage.used, (int)usage.reserved);
}

static int count_granted(client *clients, size_t count)
{
    int granted = 0;
    for (size_t i = 0; i < count; i++) {
        pthread_join(clients[i].thread, NULL);
        granted += clients[i].granted && clients[i].status == SF_OK;
    }
    return granted;
}

static void batches_grant_and_bill_exactly_each_keys_quota(void **state)
{
    start(60000);
    client clients[70]; /* the red ones are more than one batch takes */
    pthread_mutex_lock(&gate);
    sf_db *db = hold_keys();
    for (size_t i = 0; i < COUNT(clients); i++)
        launch(&clients[i], i % 7 ? "red" : "blue", i % 7 ? 3 : 30, i % 7 ? 2 : 5);
    await_waiters(70);
    sf_db_rollback(db);
    await_answers(70);
    assert_string_equal(standing("red"), "0+99");
    assert_string_equal(standing("blue"), "0+90");

    db = hold_keys();
    pthread_mutex_unlock(&gate);
    await_waiters(36);
    sf_db_rollback(db);
    assert_int_equal(count_granted(clients, COUNT(clients)), 36);
    assert_string_equal(standing("red"), "66+0");
    assert_string_equal(standing("blue"), "15+0");
    assert_int_equal(warnings, 1);

    int shared = 0;
    for (size_t i = 0; i < COUNT(clients); i++)
        shared += clients[i].shared;
    assert_in_range(shared, 34, 36);
}

static void a_change_that_fails_leaves_the_rest_of_its_batch_stored(void **state)
{
    start(60000);
    sf_db_query(sf_test_task(site)->db, "CREATE UNIQUE INDEX u ON sf_quota_reservations (amount)");
    client clients[6];
    pthread_mutex_lock(&gate);
    sf_db *db = hold_keys();
    for (int i = 0; i < 6; i++) {
        launch(&clients[i], "red", i < 5 ? i + 1 : 5, 1);
        await_waiters(i + 1);
    }
    sf_db_rollback(db);
    await_answers(6);
    assert_string_equal(standing("red"), "0+15");
    pthread_mutex_unlock(&gate);
    assert_int_equal(count_granted(clients, COUNT(clients)), 5);
    assert_string_equal(standing("red"), "5+0");
}

/* Without any patience, some share a batch and others give up on it, in whatever order. */
static void changes_that_stop_waiting_are_stored_once(void **state)
{
    start(0);
    client clients[40];
    for (size_t i = 0; i < COUNT(clients); i++)
        launch(&clients[i], "red", 3, 3);
    assert_int_equal(count_granted(clients, COUNT(clients)), 33);
    assert_string_equal(standing("red"), "99+0");
    assert_null(quotas->waiters);
}

/* This is what follows a batch whose commit was stored, but not answered. */
static void a_reservation_that_is_stored_again_counts_once(void **state)
{
    start(0);
    const sf_task *task = sf_test_task(site);
    const sf_quota_ask ask = { sf_quota_kind_of(task->app, &tokens), "red", 40, .enforced = true };
    for (int i = 0; i < 2; i++)
        assert_true(
            sf_ledger_reserve(task, &ask, "same", &(sf_quota_usage){ 0 }, &(const char *){ 0 }));
    assert_string_equal(standing("red"), "0+40");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batches_grant_and_bill_exactly_each_keys_quota),
        cmocka_unit_test(a_change_that_fails_leaves_the_rest_of_its_batch_stored),
        cmocka_unit_test(changes_that_stop_waiting_are_stored_once),
        cmocka_unit_test(a_reservation_that_is_stored_again_counts_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* bench-queue prints what taking a job costs with 1,000 and with 1,000,000 waiting. */
#include "bench.h"
#include "queue/state.h"
#include "support/postgresql.h"
#include "support/site.h"

enum { TAKES = 300 };

static sf_status nothing(const sf_task *task, const sf_attempt *attempt, sf_error *error)
{
    return SF_OK;
}

static const sf_queue_job job = { .name = "bench", .run = nothing };

/* The backlog's columns, as SQL of its row number `i`. The clock stands at about 1.8e12. */
typedef struct shape {
    const char *title, *name, *priority, *due_at, *lane, *destination;
} shape;

static const shape shapes[] = {
    { "all due", "'bench'", "0", "1", "0", "0" },
    { "due later", "'bench'", "0", "1900000000000 + i", "i", "0" },
    { "due later, at 21 priorities", "'bench'", "i % 21 - 10", "1900000000000 + i", "0", "0" },
    { "due, at lower priorities", "'bench'", "-1 - i % 10", "i", "0", "0" },
    { "due, of an unknown kind", "'other'", "10", "i", "0", "0" },
    { "due, each of another owner", "'bench'", "0", "i", "i + 1", "0" },
    { "due, of an owner who has their share", "'bench'", "0", "i", "1", "0" },
    { "due, of many owners, for a destination that has its share", "'bench'", "1", "i", "i + 1",
      "1" },
};

static void fill(sf_db *db, shape rows, int count)
{
    sf_db_query(
        db,
        scratch_printf(
            "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) "
            "INSERT INTO sf_queue_jobs (name, payload, priority, added_at, due_at, lane, destination, running) "
            "SELECT %s, '{}', %s, 1, %s, %s, %s, CASE WHEN %s < 1800000000000 THEN -1 ELSE 0 END FROM n",
            count, rows.name, rows.priority, rows.due_at, rows.lane, rows.destination,
            rows.due_at));
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median of the microseconds in which a job is found and its claim is committed. */
static double measure(bool postgresql, shape backlog, int count)
{
    const char *url = "";
    url = postgresql ? postgresql_url() : url;
    sf_test *test =
        sf_test_new(site_options((sf_module){ .queue = SF_QUEUE(&job) }),
                    SF_NAMES(scratch_printf("SF_DATABASE_URL=%s", url), "SF_DATABASE_TIMEOUT=5m",
                             "SF_SECRET=a secret that is long enough for the benchmark"));
    const sf_task *task = sf_test_task(test);
    fill(task->db, backlog, count - TAKES);
    fill(task->db, shapes[0], TAKES);
    if (postgresql)
        sf_db_query(task->db, "ANALYZE sf_queue_jobs"); /* as autovacuum would within a minute */

    sf_queue *queue = sf_app_state(task->app, &sf_queue_module);
    queue->ticked_at = sf_app_now(task->app);
    /* Owner 1 hangs at destination 1, and one worker is free. */
    sf_queue_claim hanging = { .kind = queue->kinds, .lane = 1, .destination = 1 };
    queue->claims = &hanging;
    queue->shared.running = queue->shared.workers - 1;
    double times[TAKES];
    for (int i = 0; i < TAKES; i++) {
        double start = seconds();
        sf_queue_claim *claim = sf_queue_take(task, queue, &(bool){ false });
        times[i] = (seconds() - start) * 1e6;
        REQUIRE(claim);
        sf_queue_perform(claim);
        sf_arena_free(claim->arena);
    }
    sf_db_query(task->db, "DROP TABLE sf_queue_jobs");
    sf_test_free(test);
    qsort(times, TAKES, sizeof *times, compare);
    return times[TAKES / 2];
}

int main(void)
{
    puts(
        "| Microseconds to take a job, when the others are | 1,000 | 1,000,000 | Ratio |\n|---|---|---|---|");
    for (int postgresql = 0; postgresql <= SF_BUILT_POSTGRESQL; postgresql++)
        for (size_t i = 0; i < COUNT(shapes); i++) {
            double few = measure(postgresql, shapes[i], 1000);
            double many = measure(postgresql, shapes[i], 1000000);
            printf("| %s: %s | %.0f | %.0f | %.2f |\n", postgresql ? "PostgreSQL" : "SQLite",
                   shapes[i].title, few, many, many / few);
            fflush(stdout);
        }
    return 0;
}

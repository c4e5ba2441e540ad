/* Seeded random operations of two apps on one database, against a model that is kept in arrays. */
/* test: on-postgresql */
#include "app/app.h"
#include "support/clock.h"
#include "support/postgresql.h"
#include "support/site.h"

#include <sf/quota.h>
#include <time.h>

enum { KEYS = 2, DAYS = 80, SLOTS = 8, LIMIT = 100, LEASE_MS = 30000, DAY_MS = 86400000 };

static const char *const keys[KEYS] = { "red", "blue" };
static const int percents[] = { 50, 100 };

typedef struct work {
    enum { FREE, RUNNING, SETTLED, DROPPED } stage;
    int app, key, day;
    int64_t amount, renewed_at;
    sf_task task;
    sf_reservation *reservation;
} work;

typedef struct account {
    int64_t used, limit;
    int expected_calls[2], calls[2];
} account;

static struct {
    fake_clock clock;
    sf_test *apps[2];
    unsigned seed;
    int64_t first_day;
    int64_t own_limit[KEYS]; /* -1 for none */
    account accounts[KEYS][DAYS];
    work slots[SLOTS];
    int refusals, late_settles, settles_after_midnight, hook_calls;
} world;

static int roll(int sides)
{
    return rand_r(&world.seed) % sides;
}

/* India is always five and a half hours ahead. */
static int day_at(int64_t time)
{
    return (int)((time + 19800000) / DAY_MS - world.first_day);
}

static sf_status count_call(const sf_task *task, const sf_quota_usage *usage, int percent,
                            sf_error *error)
{
    world.accounts[*usage->key == 'b'][day_at(usage->startsAt)].calls[percent == 100]++;
    world.hook_calls++;
    return SF_OK;
}

static const sf_quota daily = { .name = "daily",
                                .period = SF_DAILY,
                                .zone = "Asia/Kolkata",
                                .limit = LIMIT,
                                .thresholds = { 50, 100 },
                                .onThreshold = count_call };

static sf_task begin_task(int app)
{
    sf_task task;
    sf_error error;
    assert_int_equal(
        sf_task_begin(&task, sf_test_task(world.apps[app])->app, "test", "work", &error), SF_OK);
    sf_scope_enter(NULL);
    return task;
}

static int64_t limit_of(int key)
{
    return world.own_limit[key] < 0 ? LIMIT : world.own_limit[key];
}

static bool is_alive(const work *slot)
{
    return (slot->stage == RUNNING || slot->stage == DROPPED) &&
           slot->renewed_at + LEASE_MS > world.clock.wall;
}

static int64_t reserved(int key, int day)
{
    int64_t sum = 0;
    for (const work *slot = world.slots; slot < world.slots + SLOTS; slot++)
        sum += is_alive(slot) && slot->key == key && slot->day == day ? slot->amount : 0;
    return sum;
}

static void reserve(work *slot)
{
    int app = roll(2), key = roll(KEYS), day = day_at(world.clock.wall), amount = roll(45);
    int64_t left = limit_of(key) - world.accounts[key][day].used - reserved(key, day);
    bool fits = left > 0 && amount <= left;
    sf_task task = begin_task(app);
    sf_reservation *reservation = sf_quota_reserve(&task, &daily, keys[key], amount);
    assert_int_equal(sf_db_status(task.db, NULL), SF_OK);
    assert_int_equal(reservation != NULL, fits);
    if (!fits) {
        world.refusals++;
        sf_arena_free(task.arena);
        return;
    }
    world.accounts[key][day].limit = limit_of(key);
    *slot = (work){ RUNNING, app, key, day, amount, world.clock.wall, task, reservation };
}

static void bill(work *slot, int64_t cost)
{
    account *books = &world.accounts[slot->key][slot->day];
    for (size_t i = 0; i < COUNT(percents) && cost; i++) {
        bool was_below = books->used * 100 < books->limit * percents[i];
        bool is_below = (books->used + cost) * 100 < books->limit * percents[i];
        books->expected_calls[i] += !is_below && (was_below || !books->expected_calls[i]);
    }
    books->used += cost;
    world.late_settles += !is_alive(slot);
    world.settles_after_midnight += slot->day != day_at(world.clock.wall);
    slot->stage = SETTLED;
}

static void settle(work *slot)
{
    enum { ALONE, COMMITTED, ROLLED_BACK };
    int way = roll(3), cost = roll(50);
    if (way != ALONE)
        sf_db_begin(slot->task.db);
    assert_int_equal(sf_quota_settle(&slot->task, slot->reservation, cost, NULL), SF_OK);
    assert_int_equal(sf_quota_settle(&slot->task, slot->reservation, roll(50), NULL), SF_OK);
    if (way == COMMITTED)
        assert_int_equal(sf_db_commit(slot->task.db), SF_OK);
    sf_db_rollback(slot->task.db);
    if (way != ROLLED_BACK && slot->stage == RUNNING)
        bill(slot, cost);
}

static void end_task(work *slot)
{
    sf_arena_free(slot->task.arena);
    slot->stage = slot->stage == RUNNING ? DROPPED : FREE;
}

/* An app whose jobs do not run for a while is as good as dead, until they do. */
static void run_jobs(int app)
{
    sf_test_run_jobs(world.apps[app]);
    for (work *slot = world.slots; slot < world.slots + SLOTS; slot++) {
        if (slot->app == app && slot->stage == DROPPED)
            slot->stage = FREE;
        else if (slot->app == app && world.clock.wall - slot->renewed_at >= LEASE_MS / 3)
            slot->renewed_at = world.clock.wall;
    }
}

static void change_limit(int key)
{
    const sf_task *task = sf_test_task(world.apps[roll(2)]);
    int64_t limit = roll(3) ? roll(250) : -1;
    assert_int_equal(limit < 0 ? sf_quota_override_clear(task, &daily, keys[key], NULL)
                               : sf_quota_override_set(task, &daily, keys[key], limit, NULL),
                     limit < 0 && world.own_limit[key] < 0 ? SF_NOT_FOUND : SF_OK);
    world.own_limit[key] = limit;
}

static void compare(int key, int day)
{
    const account *books = &world.accounts[key][day];
    time_t noon = (time_t)(world.first_day + day) * 86400 + 43200;
    char date[16];
    strftime(date, sizeof date, "%F", gmtime_r(&noon, &(struct tm){ 0 }));
    bool today = day == day_at(world.clock.wall);

    sf_task task = begin_task(roll(2));
    sf_quota_usage usage = sf_quota_get(&task, &daily, keys[key], today ? NULL : date);
    assert_string_equal(usage.period, date);
    assert_int_equal(usage.used, books->used);
    assert_int_equal(usage.reserved, reserved(key, day));
    assert_int_equal(usage.limit, today || !books->limit ? limit_of(key) : books->limit);
    assert_memory_equal(books->calls, books->expected_calls, sizeof books->calls);
    sf_arena_free(task.arena);
}

static void step(void)
{
    work *slot = &world.slots[roll(SLOTS)];
    int choice = roll(100);
    if (choice < 2 && day_at(world.clock.wall) < DAYS - 2)
        fake_clock_advance(&world.clock, roll(DAY_MS));
    else if (choice < 12)
        fake_clock_advance(&world.clock, (int64_t)roll(4) * 5000);
    else if (choice < 22)
        run_jobs(roll(2));
    else if (choice < 26)
        change_limit(roll(KEYS));
    else if (slot->stage == FREE)
        reserve(slot);
    else if (slot->stage != DROPPED && choice < (slot->stage == RUNNING ? 85 : 40))
        settle(slot);
    else if (slot->stage != DROPPED)
        end_task(slot);
    compare(roll(KEYS), day_at(world.clock.wall));
    compare(slot->key, slot->day);
}

static void run_seed(unsigned seed)
{
    memset(&world, 0, sizeof world);
    world.seed = seed;
    world.own_limit[0] = world.own_limit[1] = -1;
    fake_clock_start(&world.clock);
    world.first_day = day_at(world.clock.wall);

    sf_app_options options = *site_options((sf_module){ .quotas = SF_QUOTAS(&daily) });
    options.clock = &world.clock.clock;
    const char *const *settings = scratch_join(
        with_test_database(NULL), SF_NAMES(scratch_printf("SF_DATA_DIR=%s", scratch_folder())));
    for (int app = 0; app < 2; app++)
        world.apps[app] = sf_test_new(&options, settings);

    for (int i = 0; i < 1000; i++)
        step();
    for (int day = 0; day <= day_at(world.clock.wall); day++)
        for (int key = 0; key < KEYS; key++)
            compare(key, day);
    assert_true(world.refusals && world.late_settles && world.settles_after_midnight &&
                world.hook_calls);

    for (work *slot = world.slots; slot < world.slots + SLOTS; slot++)
        if (slot->stage == RUNNING || slot->stage == SETTLED)
            end_task(slot);
    for (int app = 0; app < 2; app++)
        sf_test_free(world.apps[app]);
}

static void random_operations_agree_with_the_model(void **state)
{
    for (int seed = 1; seed <= test_size("TEST_QUOTA_SEEDS", 2); seed++) {
        print_message("seed %d\n", seed);
        run_seed((unsigned)seed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(random_operations_agree_with_the_model) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

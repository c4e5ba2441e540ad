/* The real scheduler in simulated time, held to the rule that its header states. */
/* test: needs-events */
#include "support/support.h"

#include "transport/libuv/scheduler.h"

enum { RUNS = 160, ROUTES = 5, CLIENTS = 40, FOREVER = 1 << 30 };

typedef struct run {
    sf_ticket ticket;
    enum { UNUSED, WAITING, RUNNING } state;
    int route, client;
    int length;
    int since; /* when it arrived, or started */
} run;

static struct world {
    sf_scheduler scheduler;
    int workers, now;
    run runs[RUNS];
    int running, of_route[ROUTES], of_client[CLIENTS];
    int started[ROUTES][CLIENTS], longest_wait[ROUTES][CLIENTS];
    uint64_t seed;
} world;

static const char routes[ROUTES];

static int draw(int below)
{
    world.seed = world.seed * 6364136223846793005 + 1442695040888963407;
    return (int)((world.seed >> 33) % (unsigned)below);
}

static int load_of(const run *self)
{
    return world.of_route[self->route] + world.of_client[self->client];
}

static bool rule_has_room(const run *self)
{
    int free_workers = world.workers - world.running;
    return load_of(self) < 6 * free_workers && (free_workers > 1 || !world.of_route[self->route]);
}

static void count(const run *self, int change)
{
    world.running += change;
    world.of_route[self->route] += change;
    world.of_client[self->client] += change;
}

static void start(run *self)
{
    assert_int_equal(self->state, WAITING);
    assert_true(rule_has_room(self));
    for (const run *other = world.runs; other < world.runs + RUNS; other++)
        if (other->state == WAITING && rule_has_room(other))
            assert_true(load_of(self) <= load_of(other));
    int *longest = &world.longest_wait[self->route][self->client];
    *longest = world.now - self->since > *longest ? world.now - self->since : *longest;
    world.started[self->route][self->client]++;
    self->state = RUNNING;
    self->since = world.now;
    count(self, 1);
}

static void wake(sf_ticket *ticket)
{
    start(SF_OWNER(ticket, run, ticket));
}

static bool enter(run *self)
{
    return sf_scheduler_enter(&world.scheduler, &self->ticket, &routes[self->route],
                              (uint64_t)self->client);
}

static void assert_nobody_waits_in_vain(void)
{
    for (run *each = world.runs; each < world.runs + RUNS; each++)
        if (each->state == WAITING)
            assert_false(rule_has_room(each));
}

/* NULL if the simulation is full. */
static run *arrive(int route, int client, int length)
{
    run *self = world.runs;
    while (self < world.runs + RUNS && self->state != UNUSED)
        self++;
    if (self == world.runs + RUNS)
        return NULL;
    *self = (run){ self->ticket, WAITING, route, client, length, world.now };
    if (enter(self))
        start(self);
    assert_nobody_waits_in_vain();
    return self;
}

static void leave(run *self)
{
    assert_int_equal(enter(self), self->state == RUNNING);
    if (self->state == RUNNING)
        count(self, -1);
    self->state = UNUSED;
    sf_scheduler_leave(&world.scheduler, &self->ticket);
    assert_nobody_waits_in_vain();
}

static void tick(void)
{
    world.now++;
    for (run *each = world.runs; each < world.runs + RUNS; each++)
        if (each->state == RUNNING && world.now - each->since >= each->length)
            leave(each);
}

static int present(int route, int client)
{
    int found = 0;
    for (const run *each = world.runs; each < world.runs + RUNS; each++)
        found += each->state != UNUSED && each->route == route && each->client == client;
    return found;
}

static void begin(int workers, uint64_t seed)
{
    world = (struct world){ .workers = workers, .seed = seed };
    sf_scheduler_open(&world.scheduler, workers, wake);
}

static void end(void)
{
    for (run *each = world.runs; each < world.runs + RUNS; each++)
        if (each->state != UNUSED)
            leave(each);
    assert_int_equal(world.scheduler.free_workers, world.workers);
    sf_scheduler_close(&world.scheduler);
}

static void any_traffic_runs_exactly_when_the_rule_has_room(void **state)
{
    for (uint64_t seed = 1; seed <= 40; seed++) {
        begin((int[]){ 1, 2, 3, 4, 8, 8, 32, 64 }[seed % 8], seed);
        int route_count = 1 + draw(ROUTES), client_count = 1 + draw(seed % 3 ? 4 : CLIENTS);
        int waited = 0;
        for (int step = 0; step < 300; step++) {
            for (int i = draw(2 + world.workers / 2); i > 0; i--) {
                int route = draw(route_count), client = draw(client_count);
                const run *added = arrive(route, client, 1 + draw(draw(8) ? 6 : 60));
                waited += added && added->state == WAITING;
            }
            run *impatient = &world.runs[draw(RUNS)];
            if (impatient->state == WAITING)
                leave(impatient);
            tick();
        }
        assert_true(waited > 0);
        end();
    }
}

static void a_worker_that_comes_free_goes_to_any_route(void **state)
{
    begin(8, 0);
    arrive(1, 0, FOREVER);
    for (int i = 0; i < 5; i++)
        arrive(0, 0, 10);
    assert_int_equal(arrive(1, 0, FOREVER)->state, RUNNING);
    const run *quick = arrive(1, 0, FOREVER);
    assert_int_equal(quick->state, WAITING);
    while (world.now < 10)
        tick();
    assert_int_equal(quick->state, RUNNING);
    end();
}

/* A flood comes from one client or from many, on one route or on all, and never lets up. */
static void a_flood_starves_no_route_and_no_client(void **state)
{
    enum { MODEST = CLIENTS - 1, LONGEST = 10, STEPS = 700 };
    for (uint64_t seed = 1; seed <= 16; seed++) {
        begin(seed & 1 ? 8 : 32, seed);
        int flooders = seed & 2 ? 1 : 12, flooded = seed & 4 ? 1 : ROUTES;
        int depth = 120 / flooders / flooded, route = 0;
        for (int step = 0; step < STEPS; step++) {
            for (int i = 0; i < flooders * flooded; i++)
                while (present(i % flooded, i / flooded) < depth)
                    assert_non_null(arrive(i % flooded, i / flooded, 1 + draw(LONGEST)));
            if (!present(route, MODEST))
                assert_non_null(arrive(route = (route + 1) % ROUTES, MODEST, 1));
            tick();
        }
        /* Among many that have as little, it waits for one turn of each. */
        for (int i = 0; i < ROUTES; i++) {
            assert_true(world.started[i][MODEST] > 0);
            assert_in_range(world.longest_wait[i][MODEST], 0, (flooders == 1 ? 1 : 13) * LONGEST);
        }
        int even = STEPS * world.workers * 3 / 4 / ((LONGEST + 1) / 2 + 1) / flooders / flooded;
        for (int i = 0; i < flooders * flooded; i++)
            assert_true(world.started[i % flooded][i / flooded] >= even / 3);
        end();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_traffic_runs_exactly_when_the_rule_has_room),
        cmocka_unit_test(a_worker_that_comes_free_goes_to_any_route),
        cmocka_unit_test(a_flood_starves_no_route_and_no_client),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

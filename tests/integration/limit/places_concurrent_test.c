/* A cap on requests in flight that several processes share. Each service here stands for one. */
/* test: tsan */
#include "base/clock.h"
#include "limit/in_flight.h"
#include "limit/places.h"
#include "limit/service.h"
#include "limit/stores/sqlite.h"
#include "support/limiting.h"
#include "support/redis.h"
#include "support/support.h"

#include <pthread.h>
#include <sched.h>

#if SF_BUILT_REDIS
#include "limit/stores/redis.h"
#endif

enum { CAP = 4, PROCESSES = 3, FORGOTTEN_MS = 2 * SF_PERIOD_MS };

static const sf_limit cap = { .inFlight = CAP, .keyPrefix = "cap" };

static fake_clock time_of_all;
static _Atomic int64_t *redis_time;
static const sf_store *behind;
static enum { WORKING, REFUSING, SILENT } trouble;

/* An app's own store, which passes its steps to a real one. A silent one makes them unanswered. */
static sf_status update(void *data, const char *key, sf_step *step, sf_error *error)
{
    sf_status status = trouble == REFUSING ? SF_OK : behind->update(behind->data, key, step, error);
    return trouble ? sf_fail(error, SF_UNAVAILABLE, "trouble") : status;
}

static void ignore(void *data, sf_log_level level, const char *line)
{
}

typedef struct process {
    sf_limit_service *service;
    sf_limiter *limiter;
    sf_place *places[CAP];
    int held;
} process;

static process start_process(void)
{
    static const sf_store store = { .name = "own", .update = update };
    const sf_limit_options options = { .store = &store,
                                       .timeoutMs = SF_TEN_YEARS_MS,
                                       .clock = &time_of_all.clock,
                                       .log = { .write = ignore } };
    sf_limit_service *service = sf_limit_service_new(&options, NULL);
    return (process){ .service = service, .limiter = sf_limiter_for(service, &cap, NULL) };
}

static void free_process(process *self)
{
    while (self->held)
        sf_places_leave(&self->places[--self->held]);
    sf_limit_service_free(self->service);
}

static void use(const sf_store *store)
{
    fake_clock_start(&time_of_all);
    assert_int_equal(store->check(store->data, &(sf_error){ 0 }), SF_OK);
    behind = store;
    trouble = WORKING;
}

static void use_sqlite(void)
{
    use(sf_sqlite_store(scratch_arena(), scratch_printf("%s/limits.db", scratch_folder()), NULL));
}

static void advance(int64_t ms)
{
    fake_clock_advance(&time_of_all, ms);
    if (redis_time)
        *redis_time += ms;
}

/* Its places stay in the store, since nothing that it says gets there. */
static void kill_process(process *self)
{
    trouble = REFUSING;
    free_process(self);
    trouble = WORKING;
    *self = start_process();
}

/*
 * The model is the number of places held. The store's count equals it, except that it may include
 * those of a process that was killed lately, and may be anything soon after an outage.
 */
static void follow_the_model(void)
{
    unsigned short seed[3] = { 21 };
    process all[PROCESSES];
    for (int i = 0; i < PROCESSES; i++)
        all[i] = start_process();

    int64_t now = 0, mended_at = 0, forgotten_at = 0;
    int held = 0, dead = 0, exact[2] = { 0 };
    for (int turn = 0; turn < 2000; turn++) {
        process *self = &all[nrand48(seed) % PROCESSES];
        long roll = nrand48(seed) % 1000;
        if (trouble)
            mended_at = now + 2000 + FORGOTTEN_MS;
        if (now >= forgotten_at)
            dead = 0;

        if (roll < 400) {
            sf_place *place = NULL;
            sf_decision decision = sf_limiter_enter(self->limiter, "key", &place);
            assert_int_equal(decision.status, SF_OK);
            assert_int_equal(decision.allowed, place != NULL);
            if (trouble) {
                assert_int_equal(decision.allowed, self->held < CAP);
            } else if (now >= mended_at && (held >= CAP || held + dead < CAP)) {
                assert_int_equal(decision.allowed, held < CAP);
                exact[decision.allowed]++;
            }
            if (place) {
                assert_true(self->held < CAP);
                self->places[self->held++] = place;
                held++;
            }
        } else if (roll < 700 && self->held) {
            sf_places_leave(&self->places[--self->held]);
            held--;
        } else if (roll >= 700 && roll < 990) {
            int64_t ms = 1 + nrand48(seed) % 1000;
            advance(ms);
            now += ms;
            trouble = nrand48(seed) % 4 ? trouble : WORKING;
            for (int i = 0; i < PROCESSES; i++)
                sf_places_renew(all[i].service);
        } else if (roll >= 990 && roll < 996 && !trouble) {
            held -= self->held;
            dead += self->held;
            forgotten_at = now + FORGOTTEN_MS;
            kill_process(self);
        } else if (roll >= 996) {
            trouble = roll % 2 ? REFUSING : SILENT;
        }
        if (!trouble && now >= mended_at)
            assert_in_range(sf_limiter_count_places(self->limiter, "key").used, held, held + dead);
    }
    assert_true(exact[false] > 50 && exact[true] > 50);
    for (int i = 0; i < PROCESSES; i++)
        free_process(&all[i]);
}

static void sqlite_follows_the_model(void **state)
{
    use_sqlite();
    follow_the_model();
    behind->close(behind->data);
}

static void a_clock_that_steps_back_keeps_no_dead_place_and_loses_no_live_one(void **state)
{
    use_sqlite();
    process live = start_process(), doomed = start_process();
    assert_true(sf_limiter_enter(live.limiter, "key", &live.places[live.held++]).allowed);
    assert_true(sf_limiter_enter(doomed.limiter, "key", &doomed.places[doomed.held++]).allowed);
    kill_process(&doomed);
    time_of_all.wall -= 3600000;
    advance(SF_PERIOD_MS);
    sf_places_renew(live.service);
    assert_int_equal(sf_limiter_count_places(doomed.limiter, "key").used, 1);
    free_process(&live);
    free_process(&doomed);
    behind->close(behind->data);
}

static atomic_int inside, overshoots, entries;

static void *come_and_go(void *limiter)
{
    while (entries < 200) {
        sf_place *places = NULL;
        for (int i = 0; i < 2; i++)
            if (sf_limiter_enter(limiter, "key", &places).allowed) {
                overshoots += ++inside > CAP;
                entries++;
                sched_yield();
                inside--;
            }
        sf_places_leave(&places);
    }
    return NULL;
}

static void racing_threads_and_renewals_neither_pass_the_cap_nor_leak(void **state)
{
    use_sqlite();
    process both[] = { start_process(), start_process() };
    pthread_t threads[8];
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_create(&threads[i], NULL, come_and_go, both[i % 2].limiter);
    /* Only the monotonic clock moves, so renewals are due and no place expires. */
    for (; entries < 200; sched_yield()) {
        time_of_all.monotonic += SF_PERIOD_MS;
        sf_places_renew(both[0].service);
        sf_places_renew(both[1].service);
    }
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(overshoots, 0);
    assert_int_equal(sf_limiter_count_places(both[0].limiter, "key").used, 0);
    free_process(&both[0]);
    free_process(&both[1]);
    behind->close(behind->data);
}

#if SF_BUILT_REDIS
static void redis_follows_the_model(void **state)
{
    test_redis *redis = redis_start(NULL, redis_fake_time(&redis_time));
    use(sf_redis_store(scratch_arena(), redis->url, 20000, NULL));
    follow_the_model();
}

/* Redis's clock stands still, so no place goes by expiring. */
static void a_stalled_redis_is_left_with_just_the_places_that_are_held(void **state)
{
    test_redis *redis = redis_start(NULL, redis_fake_time(&redis_time));
    test_limits *limits = limits_start(
        SF_NAMES("RATE_LIMIT_STRATEGY=redis", "RATE_LIMIT_TIMEOUT=500ms", redis->setting), NULL);
    sf_limiter *limiter = limits_make(limits, cap);
    sf_place *before = NULL, *during = NULL, *lasting = NULL;
    assert_false(sf_limiter_enter(limiter, "key", &before).insured);

    kill(redis->process->pid, SIGSTOP);
    for (int i = 1; i <= CAP; i++)
        assert_int_equal(sf_limiter_enter(limiter, "key", i > 1 ? &during : &lasting).allowed,
                         i < CAP);
    assert_int_equal(sf_limit_service_report(limits->service).failures, 1);
    sf_places_leave(&before);
    sf_places_leave(&during);
    kill(redis->process->pid, SIGCONT);
    redis_cli(redis, SF_NAMES("PING"));

    fake_clock_advance(&limits->time, 1000);
    sf_places_renew(limits->service);
    sf_decision count = sf_limiter_count_places(limiter, "key");
    assert_false(count.insured);
    assert_int_equal(count.used, 1);
    sf_places_leave(&lasting);
    assert_string_equal(redis_cli(redis, SF_NAMES("DBSIZE")), "0");
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sqlite_follows_the_model),
        cmocka_unit_test(a_clock_that_steps_back_keeps_no_dead_place_and_loses_no_live_one),
        cmocka_unit_test(racing_threads_and_renewals_neither_pass_the_cap_nor_leak),
#if SF_BUILT_REDIS
        cmocka_unit_test(redis_follows_the_model),
        cmocka_unit_test(a_stalled_redis_is_left_with_just_the_places_that_are_held),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

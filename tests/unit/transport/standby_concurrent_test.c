/* Threads that behave as CivetWeb's workers do, with a semaphore for its queue of connections. */
/* test: tsan needs-civetweb */
#include "support/support.h"
#include "transport/civetweb/standby.h"

#include <semaphore.h>
#include <stdatomic.h>

enum { WORKERS = 32, STACK_BYTES = 100 * 1024 };

static sf_standby standby;
static sem_t connections, ends;
static pthread_t workers[WORKERS];
static atomic_int used, opened, closed, damaged;
static atomic_bool stopped;

static void *work(void *unused)
{
    volatile char kept[512];
    for (size_t i = 0; i < sizeof kept; i++)
        kept[i] = 'k';
    sf_standby_wait(&standby, true);
    for (bool first = true; sem_wait(&connections) == 0 && !stopped; first = false) {
        used += first;
        sf_standby_replace(&standby);
        opened++;
        sem_wait(&ends);
        closed++;
        sf_standby_wait(&standby, false);
        for (size_t i = 0; i < sizeof kept; i++)
            damaged += kept[i] != 'k';
    }
    return unused;
}

static void start(int64_t warm_ms)
{
    standby = (sf_standby){ .warm_ms = warm_ms, .lock = PTHREAD_MUTEX_INITIALIZER };
    used = opened = closed = 0;
    stopped = false;
    sem_init(&connections, 0, 0);
    sem_init(&ends, 0, 0);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_BYTES);
    for (int i = 0; i < WORKERS; i++)
        assert_int_equal(pthread_create(&workers[i], &small, work, NULL), 0);
    pthread_attr_destroy(&small);
}

static void post_and_await(sem_t *semaphore, int times, const atomic_int *count)
{
    int goal = *count + times;
    for (int i = 0; i < times; i++)
        sem_post(semaphore);
    for (int waited = 0; *count < goal;)
        assert_true(keep_waiting(&waited));
}

static void serve(int together)
{
    post_and_await(&connections, together, &opened);
    post_and_await(&ends, together, &closed);
}

static void stop(void)
{
    stopped = true;
    sf_standby_dismiss(&standby);
    for (int i = 0; i < WORKERS; i++)
        sem_post(&connections);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    assert_int_equal(damaged, 0);
}

static void light_traffic_keeps_to_a_few_workers(void **state)
{
    start(60000);
    for (int i = 0; i < WORKERS; i++)
        serve(1);
    assert_in_range(used, 1, WORKERS / 4);
    stop();
}

static void all_workers_come_when_needed_whether_warm_or_not(void **state)
{
    static const int64_t warm_ms[] = { 60000, 0 };
    for (size_t i = 0; i < COUNT(warm_ms); i++) {
        start(warm_ms[i]);
        for (int round = 0; round < 5; round++)
            serve(WORKERS);
        assert_int_equal(used, WORKERS);
        stop();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(light_traffic_keeps_to_a_few_workers),
        cmocka_unit_test(all_workers_come_when_needed_whether_warm_or_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

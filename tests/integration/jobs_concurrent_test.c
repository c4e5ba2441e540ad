/* Periodic jobs in a serving app: they share one timer, and none waits for another. */
/* test: tsan */
#include "support/support.h"

#include <dirent.h>
#include <semaphore.h>
#include <sf/start.h>
#include <stdatomic.h>

enum { HANGING = 3, QUIET = 40, WORKERS = 8 };

static sem_t release;
static atomic_int hanging, hangs_ended, ticks, wakes, quiet_runs;

static sf_status hang(const sf_task *task, sf_error *error)
{
    hanging++;
    sem_wait(&release);
    hangs_ended++;
    return SF_OK;
}

static sf_status hang_until_stopping(const sf_task *task, sf_error *error)
{
    hanging++;
    for (int waited = 0; !sf_app_stopping(task->app) && keep_waiting(&waited);)
        continue;
    hangs_ended++;
    return SF_OK;
}

static sf_status tick(const sf_task *task, sf_error *error)
{
    ticks++;
    return SF_OK;
}

static sf_status count_wake(const sf_task *task, sf_error *error)
{
    wakes++;
    return SF_OK;
}

static sf_status count_quiet_run(const sf_task *task, sf_error *error)
{
    quiet_runs++;
    return SF_OK;
}

static sf_app *start(const sf_job *jobs)
{
    static sf_module module = { .name = "timed" };
    static const sf_module *const modules[] = { &module, NULL };
    module.jobs = jobs;
    hanging = hangs_ended = 0;
    sem_init(&release, 0, 0);
    sf_error error;
    sf_app *app = sf_start(
        &(sf_app_options){
            .modules = modules,
            .settings = SF_NAMES("SF_LISTEN=127.0.0.1:0", scratch_printf("SF_THREADS=%d", WORKERS),
                                 scratch_printf("SF_LOCALE_DIR=%s/locale", BUILD_DIR),
                                 scratch_printf("SF_DATA_DIR=%s", scratch_folder())) },
        &error);
    if (!app)
        fail_msg("%s", error.message);
    return app;
}

static void await_count(const atomic_int *count, int least)
{
    for (int waited = 0; *count < least;)
        assert_true(keep_waiting(&waited));
}

static int count_threads(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/task");
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += *entry->d_name != '.';
    closedir(folder);
    return count;
}

static void jobs_that_hang_hold_up_no_other(void **state)
{
    sf_app *app = start((const sf_job[]){ { "first", "1h", hang },
                                          { "second", "1h", hang },
                                          { "third", "1h", hang },
                                          { "tick", "5ms", tick },
                                          { "woken", "1h", count_wake },
                                          { 0 } });
    await_count(&hanging, HANGING);
    await_count(&ticks, ticks + 3);
    await_count(&wakes, 1);
    sf_app_wake(app, "woken");
    await_count(&wakes, 2);
    assert_int_equal(hangs_ended, 0);

    for (int i = 0; i < HANGING; i++)
        sem_post(&release);
    sf_stop(app);
}

static void wakes_during_a_run_make_one_more_run_after_it(void **state)
{
    sf_app *app = start((const sf_job[]){ { "slow", "1h", hang }, { "tick", "5ms", tick }, { 0 } });
    await_count(&hanging, 1);
    for (int i = 0; i < 5; i++)
        sf_app_wake(app, "slow");
    await_count(&ticks, ticks + 5);
    assert_int_equal(hanging, 1);

    for (int i = 0; i < 6; i++)
        sem_post(&release);
    await_count(&hangs_ended, 2);
    await_count(&ticks, ticks + 5);
    sf_stop(app);
    assert_int_equal(hanging, 2);
}

static void a_job_never_runs_twice_at_once_and_stopping_waits_for_it(void **state)
{
    sf_app *app = start(
        (const sf_job[]){ { "slow", "1ms", hang_until_stopping }, { "tick", "5ms", tick }, { 0 } });
    await_count(&hanging, 1);
    await_count(&ticks, ticks + 5);
    assert_int_equal(hanging, 1);
    sf_stop(app);
    assert_int_equal(hangs_ended, hanging);
}

/* Beside the workers there are the timer and at most two threads of the transport. */
static void jobs_have_no_threads_between_their_runs(void **state)
{
    sf_job jobs[QUIET + 1] = { 0 };
    for (int i = 0; i < QUIET; i++)
        jobs[i] = (sf_job){ scratch_printf("quiet-%d", i), "1h", count_quiet_run };
    int before = count_threads();
    sf_app *app = start(jobs);
    await_count(&quiet_runs, QUIET);
    for (int waited = 0; count_threads() > before + WORKERS + 3;)
        assert_true(keep_waiting(&waited));
    sf_stop(app);
    assert_int_equal(quiet_runs, QUIET);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jobs_that_hang_hold_up_no_other),
        cmocka_unit_test(wakes_during_a_run_make_one_more_run_after_it),
        cmocka_unit_test(a_job_never_runs_twice_at_once_and_stopping_waits_for_it),
        cmocka_unit_test(jobs_have_no_threads_between_their_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

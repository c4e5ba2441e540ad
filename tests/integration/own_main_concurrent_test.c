/* This program has its own main and signals, and starts and stops the app inside itself. */
/* test: tsan on-events:no-tsan */
#include "sample.h"
#include "support/support.h"

#include <dirent.h>
#include <locale.h>
#include <pthread.h>
#include <sqlite3.h>
#include <sys/resource.h>

static const int signals[] = { SIGTERM, SIGINT, SIGHUP, SIGPIPE, SIGXFSZ, SIGUSR1, SIGABRT };
static volatile sig_atomic_t heard;

static void hear(int number)
{
    heard = number;
}

static sf_app *start_with(const char *const *settings, sf_error *error)
{
    static const char *folder;
    folder = folder ? folder : scratch_folder();
    const char *transport = getenv("TEST_TRANSPORT");
    sf_app_options options = sample_options;
    options.settings = scratch_join(
        settings,
        SF_NAMES("SF_LISTEN=127.0.0.1:0", "SF_THREADS=8",
                 scratch_printf("SF_TRANSPORT=%s", transport ? transport : ""), "SF_LOG_LEVEL=warn",
                 scratch_printf("SF_LOCALE_DIR=%s/locale", BUILD_DIR),
                 scratch_printf("SF_DATA_DIR=%s", folder)));
    return sf_start(&options, error);
}

static int port_of(const sf_app *app)
{
    assert_non_null(app);
    return (int)strtol(strrchr(sf_app_base_url(app), ':') + 1, NULL, 10);
}

static int count_entries(const char *path)
{
    int count = 0;
    DIR *folder = opendir(path);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void it_starts_again_on_the_same_port_and_leaves_nothing(void **state)
{
    const char *listen = scratch_printf("SF_LISTEN=127.0.0.1:%d", scratch_port());
    int threads = 0, descriptors = 0;
    for (int round = 0; round < 3; round++) {
        sf_app *app = start_with(SF_NAMES(listen), NULL);
        sf_assert_status(http_get(port_of(app), "/readyz", NULL), 200);
        assert_true(sf_app_serving(app));
        sf_stop(app);
        if (round == 0) {
            threads = count_entries("/proc/self/task");
            descriptors = count_entries("/proc/self/fd");
        }
    }
    /* The kernel lists a thread for a moment after it has been joined. */
    for (int waited = 0; count_entries("/proc/self/task") > threads;)
        assert_true(keep_waiting(&waited));
    assert_int_equal(count_entries("/proc/self/fd"), descriptors);
}

static void a_failure_is_returned(void **state)
{
    sf_error error;
    assert_null(start_with(SF_NAMES("SF_THREADS=many"), &error));
    assert_has(error.message, "SF_THREADS");

    sf_app *first = start_with(NULL, &error);
    const char *taken = scratch_printf("SF_LISTEN=127.0.0.1:%d", port_of(first));
    assert_null(start_with(SF_NAMES(taken), &error));
    assert_has(error.message, "Cannot listen");
    assert_null(start_with(SF_NAMES(taken), NULL));
    sf_assert_status(http_get(port_of(first), "/readyz", NULL), 200);
    sf_stop(first);
    sf_stop(NULL);
}

static void the_programs_signals_stay_its_own(void **state)
{
    for (size_t i = 0; i < COUNT(signals); i++)
        signal(signals[i], hear);
    struct rlimit before, after;
    getrlimit(RLIMIT_NOFILE, &before);
    before.rlim_cur = 512;
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &before), 0);

    sf_app *app = start_with(NULL, NULL);
    sf_assert_status(http_get(port_of(app), "/readyz", NULL), 200);
    getrlimit(RLIMIT_NOFILE, &after);
    assert_int_equal(after.rlim_cur, 512);

    for (size_t i = 0; i < COUNT(signals); i++) {
        assert_int_equal(raise(signals[i]), 0);
        assert_int_equal(heard, signals[i]);
    }

    /* A thread of the app that did not block it would take it before this one could. */
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &term, NULL);
    kill(getpid(), SIGTERM);
    sf_assert_status(http_get(port_of(app), "/readyz", NULL), 200);
    assert_int_equal(sigtimedwait(&term, NULL, &(struct timespec){ 0 }), SIGTERM);
    sf_stop(app);
}

/* It comes first, since SQLite takes settings only before its first use. */
static void the_programs_libraries_stay_as_they_were(void **state)
{
    const char *locale = scratch_printf("%s", setlocale(LC_ALL, NULL));
    setenv("LOCPATH", "/the/programs/own", 1);
    sf_app *app = start_with(NULL, NULL);
    assert_string_equal(getenv("LOCPATH"), "/the/programs/own");
    assert_string_equal(setlocale(LC_ALL, NULL), locale);
    assert_true(sqlite3_memory_used() > 0); /* without which its limits on memory do nothing */
    sf_stop(app);
    unsetenv("LOCPATH");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_programs_libraries_stay_as_they_were),
        cmocka_unit_test(it_starts_again_on_the_same_port_and_leaves_nothing),
        cmocka_unit_test(a_failure_is_returned),
        cmocka_unit_test(the_programs_signals_stay_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

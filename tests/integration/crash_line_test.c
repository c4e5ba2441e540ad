/* What a crash leaves in the log. Given arguments, this program is the app that crashes. */
/* test: on-events */
#include "support/support.h"

#include <sf/sf.h>
#include <sys/resource.h>

#define THIS_APP BUILD_DIR "/tests/integration-crash_line"
#define NO_SANITIZER_HANDLERS "ASAN_OPTIONS=handle_segv=0:use_sigaltstack=0"

static volatile int deepest = INT32_MAX;
static int *volatile nowhere;

static int descend(int depth) /* NOLINT(misc-no-recursion) */
{
    volatile char frame[256] = { 0 };
    return depth < deepest ? descend(depth + 1) + frame[depth % 256] : 0;
}

__attribute__((no_sanitize("undefined"))) static int crash(const char *how)
{
    if (strcmp(how, "abort") == 0)
        abort();
    return strcmp(how, "null") == 0 ? *nowhere : descend(0);
}

static sf_response *handler(sf_request *req)
{
    sf_request_log(req, SF_LOG_INFO, "first");
    sf_request_log(req, SF_LOG_INFO, "last words");
    return sf_reply_error(req, crash(strrchr(sf_request_path(req), '/') + 1), NULL, "");
}

static sf_status job(const sf_task *task, sf_error *error)
{
    const char *how = sf_setting_text(sf_app_settings(task->app), "JOB", NULL);
    return how && crash(how) ? SF_FAILED : SF_OK;
}

static const sf_route route = { SF_GET("/crash/:how", handler) };
static const sf_module module = {
    .name = "crashes",
    .routes = (const sf_route *const[]){ &route, NULL },
    .jobs = (const sf_job[]){ { .name = "sweep", .every = "1h", .run = job }, { 0 } },
};

static test_server *launch(const char *setting)
{
    return server_launch(NULL, SF_NAMES(setting, NO_SANITIZER_HANDLERS, "SF_THREADS=2"),
                         SF_NAMES(THIS_APP, "serve"));
}

static const char *log_of_crash(const char *setting, const char *how, int status)
{
    test_server *server = launch(setting);
    server_await(server);
    assert_int_equal(http_get(server->port, scratch_printf("/crash/%s", how), NULL)->status, 0);
    assert_exit(server->process, status);
    return server_log(server);
}

static void a_handler_that_crashes_is_named_after_its_own_lines(void **state)
{
    static const struct {
        const char *how, *name;
        int number;
    } cases[] = { { "null", "SIGSEGV", SIGSEGV },
                  { "overflow", "SIGSEGV", SIGSEGV },
                  { "abort", "SIGABRT", SIGABRT } };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *log = log_of_crash("SF_LOG_FORMAT=text", cases[i].how, 128 + cases[i].number);
        assert_has(log, "last words id=");
        log = strstr(log, "last words id=") + strlen("last words id=");
        assert_has(
            log,
            scratch_printf(
                "ERROR crashed signal=%s id=%.16s method=GET route=/crash/:how file=%s line=%d\n",
                cases[i].name, log, route.file, route.line));
    }
}

static void the_line_is_json_in_a_json_log(void **state)
{
    const char *log = log_of_crash("SF_LOG_FORMAT=json", "overflow", 128 + SIGSEGV);
    json_t *line = json_loads(strrchr(log, '{'), 0, NULL);
    assert_non_null(line);
    assert_string_equal(json_string_value(json_object_get(line, "signal")), "SIGSEGV");
    assert_string_equal(json_string_value(json_object_get(line, "route")), "/crash/:how");
    json_decref(line);
}

static void a_job_that_crashes_is_named(void **state)
{
    test_server *server = launch("JOB=overflow");
    assert_exit(server->process, 128 + SIGSEGV);
    assert_has(server_log(server), "ERROR crashed signal=SIGSEGV job=sweep\n");
}

static void an_apps_own_handler_stays(void **state)
{
    assert_null(strstr(log_of_crash("OWN_HANDLER=1", "null", SIGSEGV), "crashed"));
}

int main(int argc, char **argv)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
    if (getenv("OWN_HANDLER"))
        signal(SIGSEGV, _exit);
    static const sf_module *const modules[] = { &module, NULL };
    if (argc > 1)
        return sf_main(argc, argv, &(sf_app_options){ .modules = modules });

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_handler_that_crashes_is_named_after_its_own_lines),
        cmocka_unit_test(the_line_is_json_in_a_json_log),
        cmocka_unit_test(a_job_that_crashes_is_named),
        cmocka_unit_test(an_apps_own_handler_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

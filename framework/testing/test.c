#include "test.h"

#include "base/arena.h"

#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#define START_MS INT64_C(1800000000000)

void *sf_test_need(void *pointer)
{
    if (!pointer) {
        fail_msg("The test kit ran out of memory, or could not use its folder.");
        abort(); /* not reached; cmocka does not declare that fail_msg never returns */
    }
    return pointer;
}

static int64_t read_clock(void *test)
{
    return START_MS + ((sf_test *)test)->elapsed_ms;
}

static void keep_line(void *data, sf_log_level level, const char *line)
{
    sf_test *test = data;
    (void)level;
    pthread_mutex_lock(&test->log_lock);
    sf_buffer_printf(&test->log, "%s\n", line);
    pthread_mutex_unlock(&test->log_lock);
}

/* The first of a name wins: the test's, then the app's, then ours. */
static const char *const *all_settings(sf_test *test, const char *const *tests,
                                       const char *const *apps)
{
    const char *locales = getenv("SF_LOCALE_DIR");
    const char *const *ours =
        SF_NAMES(sf_arena_printf(test->arena, "SF_DATA_DIR=%s", test->folder),
                 sf_arena_printf(test->arena, "SF_LOCALE_DIR=%s", locales ? locales : ""),
                 "SF_HTTP_PUBLIC=false");
    const char *const *lists[] = { tests, apps, ours };
    size_t count = sf_names_count(tests) + sf_names_count(apps) + sf_names_count(ours);
    const char **all = sf_test_need(sf_arena_alloc(test->arena, (count + 1) * sizeof *all));

    const char **next = all;
    for (size_t i = 0; i < SF_COUNT(lists); i++)
        for (const char *const *each = lists[i]; each && *each; each++)
            *next++ = *each;
    return all;
}

static sf_test *start(const sf_app_options *options, const char *const *settings, sf_error *error)
{
    sf_arena *arena = sf_test_need(sf_arena_new());
    sf_test *test = sf_test_need(sf_arena_alloc(arena, sizeof *test));
    sf_buffer folder = { .arena = arena };
    sf_buffer_printf(&folder, "%s/sf-test-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    *test = (sf_test){
        .arena = arena,
        .tasks = sf_test_need(sf_arena_new()),
        .folder = sf_test_need(mkdtemp(sf_test_need(folder.data))),
        .clock = { read_clock, read_clock, test },
        .log_lock = PTHREAD_MUTEX_INITIALIZER,
        .log.arena = sf_test_need(sf_arena_new()),
    };

    sf_app_options tested = *options;
    tested.settings = all_settings(test, settings, options->settings);
    tested.clock = options->clock ? options->clock : &test->clock;
    tested.log = (sf_log_sink){ keep_line, test };
    test->app = sf_app_new(&tested, error);
    if (test->app && sf_app_start(test->app, error) == SF_OK)
        return test;
    sf_test_free(test);
    return NULL;
}

sf_test *sf_test_new(const sf_app_options *options, const char *const *settings)
{
    sf_error error;
    sf_test *test = start(options, settings, &error);
    if (!test)
        fail_msg("The app did not start: %s", error.message);
    return test;
}

sf_status sf_test_try_start(const sf_app_options *options, const char *const *settings,
                            sf_error *error)
{
    sf_error cause;
    sf_test *test = start(options, settings, &cause);
    if (test)
        cause = (sf_error){ 0 };
    sf_test_free(test);
    if (error)
        *error = cause;
    return cause.status;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static void end_task(void *task)
{
    sf_arena_free(((sf_task *)task)->arena);
}

void sf_test_free(sf_test *test)
{
    if (!test)
        return;
    sf_arena_free(test->tasks);
    sf_app_free(test->app);
    nftw(test->folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    sf_arena_free(test->log.arena);
    sf_arena_free(test->arena);
}

const sf_task *sf_test_task(sf_test *test)
{
    sf_task *task = sf_test_need(sf_arena_alloc(test->tasks, sizeof *task));
    sf_error error;
    assert_int_equal(sf_task_begin(task, test->app, "test", "task", &error), SF_OK);
    sf_scope_enter(NULL); /* a test has many tasks at once */
    return sf_test_need(sf_arena_defer(test->tasks, end_task, task));
}

void sf_test_advance(sf_test *test, const char *duration)
{
    int64_t ms = 0;
    sf_error error;
    if (sf_duration_parse(duration, &ms, &error) != SF_OK)
        fail_msg("%s", error.message);
    test->elapsed_ms += ms;
}

void sf_test_run_jobs(sf_test *test)
{
    sf_error error;
    if (sf_jobs_run_now(test->app->jobs, &error) != SF_OK)
        fail_msg("A job failed: %s", error.message);
}

static const char *take_file(sf_test *test, const char *path)
{
    sf_buffer text = { .arena = test->arena };
    FILE *file = sf_test_need(fopen(path, "rb"));
    char piece[4096];
    for (size_t size; (size = fread(piece, 1, sizeof piece, file));)
        sf_buffer_add(&text, piece, size);
    fclose(file);
    assert_int_equal(remove(path), 0);
    return sf_buffer_text(&text);
}

const char *sf_test_take_mail(sf_test *test)
{
    sf_test_run_jobs(test);
    glob_t found;
    const char *pattern = sf_arena_printf(test->arena, "%s/mail/*.eml", sf_app_data_dir(test->app));
    const char *mail =
        glob(pattern, 0, NULL, &found) == 0 ? take_file(test, found.gl_pathv[0]) : NULL;
    globfree(&found);
    return mail;
}

size_t sf_test_log_size(sf_test *test)
{
    pthread_mutex_lock(&test->log_lock);
    size_t size = test->log.size;
    pthread_mutex_unlock(&test->log_lock);
    return size;
}

const char *sf_test_log_from(sf_test *test, size_t start)
{
    pthread_mutex_lock(&test->log_lock);
    const char *copy = sf_arena_printf(test->arena, "%s", sf_buffer_text(&test->log) + start);
    pthread_mutex_unlock(&test->log_lock);
    return copy;
}

const char *sf_test_log(sf_test *test)
{
    return sf_test_log_from(test, 0);
}

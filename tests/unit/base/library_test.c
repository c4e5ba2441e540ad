/* test: tsan needs-dlopen */
#include "support/site.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sf/library.h>
#include <sf/queue.h>
#include <sys/resource.h>

/* The C library brings libresolv, and nothing else in this program loads it. */
#define SONAME "libresolv.so.2"

static struct {
    unsigned (*ns_get16)(const unsigned char *);
    unsigned long (*ns_get32)(const unsigned char *);
} table;

#define RESOLVER                                                                                   \
    {                                                                                              \
        SONAME, "libc6", "ns_get16\0ns_get32\0", .table = &table                                   \
    }

static sf_library absent = { "libabsent.so.7", "libabsent7", "f\0", .table = &table };

static void a_check_finds_a_library_and_leaves_it_out_of_memory(void **state)
{
    static sf_library library = RESOLVER;
    assert_int_equal(sf_library_check(&library, NULL), SF_OK);
    assert_null(dlopen(SONAME, RTLD_LAZY | RTLD_NOLOAD));
}

static void a_missing_library_or_function_is_named_with_its_package(void **state)
{
    static sf_library older = { SONAME, "libc6", "ns_get16\0ns_get99\0", .table = &table };
    sf_error error;
    assert_int_equal(sf_library_check(&absent, &error), SF_UNAVAILABLE);
    assert_has(error.message, "install the package libabsent7");
    assert_int_equal(sf_library_load(&absent, &error), SF_UNAVAILABLE);
    assert_has(error.message, "libabsent.so.7");
    assert_int_equal(sf_library_load(&older, &error), SF_UNAVAILABLE);
    assert_has(error.message, "ns_get99");
}

static void a_lack_of_descriptors_is_named_and_does_not_last(void **state)
{
    static sf_library library = RESOLVER;
    struct rlimit before;
    sf_error error;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, before.rlim_max }), 0);
    sf_status status = sf_library_load(&library, &error);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &before), 0);
    assert_int_equal(status, SF_UNAVAILABLE);
    assert_string_equal(error.message, "cannot load " SONAME ": Too many open files");
    assert_int_equal(sf_library_load(&library, NULL), SF_OK);
}

static void *load_and_call(void *library)
{
    const unsigned char bytes[] = { 1, 2, 3, 4 };
    bool right = sf_library_load(library, NULL) == SF_OK && table.ns_get16(bytes) == 0x102 &&
                 table.ns_get32(bytes) == 0x1020304;
    return right ? library : NULL;
}

static void concurrent_first_uses_all_get_the_whole_table(void **state)
{
    static sf_library library = RESOLVER;
    memset(&table, 0, sizeof table);
    pthread_t threads[8];
    for (size_t i = 0; i < COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, load_and_call, &library), 0);
    for (size_t i = 0; i < COUNT(threads); i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
}

static int attempts;

static sf_status use_absent_at_first(const sf_task *task, const sf_attempt *attempt,
                                     sf_error *error)
{
    if (attempts++)
        return SF_OK;
    sf_arena *own = sf_arena_new();
    assert_false(sf_library_use(&absent, own));
    assert_true(sf_arena_failed(own));
    sf_arena_free(own);
    return SF_OK;
}

static void a_job_whose_use_failed_is_tried_again(void **state)
{
    static const sf_queue_job job = { .name = "use", .run = use_absent_at_first };
    site_start((sf_module){ .queue = SF_QUEUE(&job) }, NULL);
    sf_queue_add(sf_test_task(site)->app, sf_test_task(site)->db, &job, SF_JSON("n", 1));
    sf_test_run_jobs(site);
    sf_test_advance(site, "1h");
    sf_test_run_jobs(site);
    assert_int_equal(attempts, 2);
    assert_has(sf_test_log(site), "install the package libabsent7");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_check_finds_a_library_and_leaves_it_out_of_memory),
        cmocka_unit_test(a_missing_library_or_function_is_named_with_its_package),
        cmocka_unit_test(a_lack_of_descriptors_is_named_and_does_not_last),
        cmocka_unit_test(concurrent_first_uses_all_get_the_whole_table),
        cmocka_unit_test(a_job_whose_use_failed_is_tried_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

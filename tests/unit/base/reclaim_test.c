/* test: tsan */
#include "base/reclaim.h"
#include "support/support.h"

#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void only_whole_pages_are_given_back(void **state)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 4 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(pages, 'x', 4 * page);
    sf_reclaim_pages(pages + 1, 2 * page - 2);
    sf_reclaim_pages(pages + 1, 1);
    assert_null(memchr(pages, 0, 4 * page));

    sf_reclaim_pages(pages + 1, 4 * page - 2);
    for (size_t i = 0; i < 4 * page; i++)
        assert_int_equal(pages[i], i < page || i >= 3 * page ? 'x' : 0);
    munmap(pages, 4 * page);
}

static void a_burst_is_over_once_when_its_work_has_fallen(void **state)
{
    static const struct {
        int64_t work_ms;
        bool over;
    } looks[] = { { 1, false },   { 5, false },   { 0, false },  { 900, false },
                  { 500, false }, { 900, false }, { 100, true }, { 100, false },
                  { 90, false },  { 1, true },    { 0, false } };
    sf_burst burst = { 0 };
    int64_t used_us = 0;
    for (size_t i = 0; i < COUNT(looks); i++) {
        used_us += looks[i].work_ms * 1000;
        assert_int_equal(sf_burst_is_over(&burst, used_us), looks[i].over);
    }
}

static void *allocate(void *unused)
{
    return malloc(1);
}

static void an_operators_limit_on_heaps_stays(void **state)
{
    static const char *const ways[][2] = { { "MALLOC_ARENA_MAX", "1" },
                                           { "GLIBC_TUNABLES", "glibc.malloc.arena_max=1" } };
    mallopt(M_ARENA_MAX, 1); /* as glibc would have done at the start */
    for (size_t i = 0; i < COUNT(ways); i++) {
        setenv(ways[i][0], ways[i][1], 1);
        sf_reclaim_eagerly();
        unsetenv(ways[i][0]);
    }
    pthread_t thread;
    void *block;
    assert_int_equal(pthread_create(&thread, NULL, allocate, NULL), 0);
    pthread_join(thread, &block);
    free(block);

    char *report;
    size_t size;
    FILE *out = open_memstream(&report, &size);
    malloc_info(0, out);
    fclose(out);
    assert_int_equal(count_of(scratch_defer(free, report), "<heap nr="), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_whole_pages_are_given_back),
        cmocka_unit_test(a_burst_is_over_once_when_its_work_has_fallen),
        cmocka_unit_test(an_operators_limit_on_heaps_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

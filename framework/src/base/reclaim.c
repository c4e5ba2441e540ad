#include "base/reclaim.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

enum { KEPT_BYTES = 256 * 1024, LEAST_BURST_US = 10000, CALM_FRACTION = 4 };

/*
 * glibc keeps freed memory in a heap for each few threads, and raises its bar for giving any back
 * each time that a large block is freed. Other C libraries need none of these calls.
 */
void sf_reclaim_eagerly(void)
{
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, KEPT_BYTES / 2);
    mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
    /* Each heap keeps up to KEPT_BYTES that no trim reaches, and the default is 8 for each core. */
    const char *tunables = getenv("GLIBC_TUNABLES");
    if (!getenv("MALLOC_ARENA_MAX") && !(tunables && strstr(tunables, "arena_max")))
        mallopt(M_ARENA_MAX, 2 * (int)sysconf(_SC_NPROCESSORS_ONLN));
#endif
}

void sf_reclaim_heap(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

#ifdef __GLIBC__
/* glibc's defaults. With others, a thread's cache is only left less empty. */
enum { CACHED_SIZES = 64, CACHED_OF_A_SIZE = 7, SIZE_STEP = 2 * sizeof(size_t) };

typedef struct block {
    struct block *next;
} block;

static block *allocate_onto(block *list, size_t size)
{
    for (int i = 0; i < CACHED_OF_A_SIZE; i++) {
        block *added = malloc(size);
        if (added) {
            added->next = list;
            list = added;
        }
    }
    return list;
}

static void *free_list(void *list)
{
    for (block *each = list, *next; each; each = next) {
        next = each->next;
        free(each);
    }
    return NULL;
}
#endif

/*
 * glibc empties a thread's cache only when the thread ends. So this one fills each size, takes
 * exactly that much out again, and has it freed by a thread that does end.
 */
void sf_reclaim_thread_cache(void)
{
#ifdef __GLIBC__
    /* Each takes a quarter of a megabyte for a moment, so threads take turns. */
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&turn);
    block *taken = NULL;
    for (size_t i = 1; i <= CACHED_SIZES; i++) {
        size_t size = i * SIZE_STEP + sizeof(size_t);
        free_list(allocate_onto(NULL, size));
        taken = allocate_onto(taken, size);
    }
    pthread_t helper;
    if (pthread_create(&helper, NULL, free_list, taken) == 0)
        pthread_join(helper, NULL);
    else
        free_list(taken);
    pthread_mutex_unlock(&turn);
#endif
}

void sf_reclaim_pages(void *start, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t skipped = -(uintptr_t)start % page;
    if (size >= skipped + page)
        madvise((char *)start + skipped, (size - skipped) / page * page, MADV_DONTNEED);
}

bool sf_burst_is_over(sf_burst *burst, int64_t used_us)
{
    int64_t work = used_us - burst->used_us;
    bool over = burst->busiest_us >= LEAST_BURST_US && work <= burst->busiest_us / CALM_FRACTION;
    burst->used_us = used_us;
    if (over || work > burst->busiest_us)
        burst->busiest_us = work;
    return over;
}

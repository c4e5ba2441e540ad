#include "base/reclaim.h"

#include <stdlib.h>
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
#endif
}

void sf_reclaim_heap(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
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

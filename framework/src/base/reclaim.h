/* Giving memory back to the system. */
#ifndef SF_BASE_RECLAIM_H
#define SF_BASE_RECLAIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Has the whole process hand large freed blocks back to the system. Call it before any thread. */
void sf_reclaim_eagerly(void);

/* Has the C library hand back all the free pages that it keeps. */
void sf_reclaim_heap(void);

/* Returns to the heap the small freed blocks that the C library keeps for the calling thread. */
void sf_reclaim_thread_cache(void);

/* Hands back the pages that lie wholly in the range. They can be used again, and then hold zeros.
 */
void sf_reclaim_pages(void *start, size_t size);

/* Tells when a burst of work is over, whatever its kind. It starts zeroed. */
typedef struct sf_burst {
    int64_t used_us;    /* processor time, at the last look */
    int64_t busiest_us; /* the most between two looks, since the last burst */
} sf_burst;

/*
 * Call it at even intervals, with the processor time that the process has used so far. It is true
 * once for each burst, when the work has fallen to a small part of its height.
 */
bool sf_burst_is_over(sf_burst *burst, int64_t used_us);

#endif

/* Passing failures up. */
#ifndef SF_BASE_STATUS_H
#define SF_BASE_STATUS_H

#include <sf/error.h>

/* Returns from the calling function unless `step` gives SF_OK. For where an arena owns all. */
#define SF_TRY(step)                                                                               \
    do {                                                                                           \
        sf_status tried_ = (step);                                                                 \
        if (tried_ != SF_OK)                                                                       \
            return tried_;                                                                         \
    } while (0)

static inline sf_status sf_no_memory(sf_error *error)
{
    sf_fail(error, SF_NO_MEMORY, "out of memory");
    return SF_NO_MEMORY;
}

#endif

/* The rest of sf/library.h. */
#ifndef SF_BASE_LIBRARY_H
#define SF_BASE_LIBRARY_H

#include <sf/library.h>

/* Whether sf_library_load has succeeded, so that using the library takes no more memory. */
static inline bool sf_library_is_loaded(const sf_library *library)
{
    return __atomic_load_n(&library->loaded, __ATOMIC_ACQUIRE);
}

/* Loads all that were checked, which also finds one that is damaged or lacks one of its own. */
sf_status sf_libraries_load_checked(sf_error *error);

#endif

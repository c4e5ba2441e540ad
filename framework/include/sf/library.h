/* Shared libraries that are loaded at their first use, so that an app pays only for what runs. */
#ifndef SF_LIBRARY_H
#define SF_LIBRARY_H

#include <sf/arena.h>
#include <sf/error.h>

SF_BEGIN_DECLS

/* A library and the functions that a module calls in it. It must be a static variable. */
typedef struct sf_library {
    const char *soname;  /* such as "libpq.so.5"; NULL if the program is linked with the library */
    const char *package; /* what the operator should install if it is missing */
    const char *names;   /* of the functions, each followed by "\0" */
    void *table;         /* a struct with a pointer for each name, in that order */

    /* The rest is the framework's. */
    bool loaded, checked;
    struct sf_library *next;
} sf_library;

/*
 * For a `configure` hook: fails with the package's name unless the library is installed. It does
 * not load it. The command `check` goes on to load each library that was checked.
 */
SF_MUST_USE sf_status sf_library_check(sf_library *library, sf_error *error);

/*
 * Loads the library and fills its table, unless that is done. Call it before any function of the
 * table. A library stays loaded. A failure is SF_UNAVAILABLE, and the next call tries again.
 */
SF_MUST_USE sf_status sf_library_load(sf_library *library, sf_error *error);

/*
 * The same, where there is no error to fill. A failure is logged, and marks as failed both `arena`,
 * which may be NULL, and that of the running request or task. So a request ends in a 500, and a
 * queued job is tried again.
 */
SF_MUST_USE bool sf_library_use(sf_library *library, sf_arena *arena);

SF_END_DECLS

#endif

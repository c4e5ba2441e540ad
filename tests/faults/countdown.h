/* Fails the nth allocation from now, on any thread. Link with --wrap for each function below. */
#ifndef FAULTS_COUNTDOWN_H
#define FAULTS_COUNTDOWN_H

#include <jansson.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/mman.h>

static atomic_long countdown; /* the allocation that takes it from 1 to 0 fails */
static atomic_bool has_failed;

static void (*_Atomic observer)(void); /* if set, it is told of every allocation */

static bool fails(void)
{
    void (*observe)(void) = observer;
    if (observe)
        observe();
    bool now = countdown && --countdown == 0;
    if (now)
        has_failed = true;
    return now;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)
 */
#define WRAP(name, failure, parameters, arguments)                                                 \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters                                                                 \
    {                                                                                              \
        return fails() ? (failure) : __real_##name arguments;                                      \
    }

WRAP(malloc, NULL, (size_t size), (size))
WRAP(calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(realloc, NULL, (void *old, size_t size), (old, size))
WRAP(aligned_alloc, NULL, (size_t alignment, size_t size), (alignment, size))
WRAP(mmap, MAP_FAILED, (void *at, size_t size, int rights, int flags, int file, off_t offset),
     (at, size, rights, flags, file, offset))
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses) */

/* --wrap does not reach into a shared library. */
__attribute__((constructor)) static void count_janssons_too(void)
{
    json_set_alloc_funcs(__wrap_malloc, free);
}

static void arm(long nth)
{
    has_failed = false;
    countdown = nth;
}

/* Whether the run was short of memory, and so whether there may be a later allocation to fail. */
static bool disarm(void)
{
    countdown = 0;
    return has_failed;
}

#endif

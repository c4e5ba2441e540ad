/* A library belongs to the process, so this state is shared by all its apps. */
#include "base/library.h"

#include "base/arena.h"
#include "base/scope.h"
#include "base/status.h"
#include "base/waiting.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sf_library *checked;

static sf_status fail_to_load(const sf_library *library, const char *cause, sf_error *error)
{
    return sf_fail(error, SF_UNAVAILABLE,
                   "cannot load %s (%.300s): install the package %s, or restart the app if that "
                   "was upgraded",
                   library->soname, cause ? cause : "no reason is given", library->package);
}

/* If glibc once fails to open its cache of libraries, it never tries again. */
static sf_status check_descriptors(const sf_library *library, sf_error *error)
{
    int spare = open("/", O_PATH | O_CLOEXEC);
    if (spare >= 0)
        close(spare);
    else if (errno == EMFILE || errno == ENFILE)
        return sf_fail(error, SF_UNAVAILABLE, "cannot load %s: %s", library->soname,
                       strerror(errno));
    return SF_OK;
}

/* The caller holds the lock. The handle is never closed, since few libraries survive that. */
static sf_status fill_table(sf_library *library, sf_error *error)
{
    SF_TRY(check_descriptors(library, error));
    void *handle = dlopen(library->soname, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return fail_to_load(library, dlerror(), error);
    char *slot = library->table;
    for (const char *name = library->names; *name; name += strlen(name) + 1) {
        void *symbol = dlsym(handle, name);
        if (!symbol)
            return fail_to_load(library, dlerror(), error);
        slot = mempcpy(slot, (const void *)&symbol, sizeof symbol);
    }
    return SF_OK;
}

sf_status sf_library_load(sf_library *library, sf_error *error)
{
    if (sf_library_is_loaded(library))
        return SF_OK;
    sf_thread_will_wait();
    pthread_mutex_lock(&lock);
    sf_status status = library->loaded || !library->soname ? SF_OK : fill_table(library, error);
    if (status == SF_OK)
        __atomic_store_n(&library->loaded, true, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&lock);
    return status;
}

/* This is no mistake, since the queue would not try the job again after one. */
bool sf_library_use(sf_library *library, sf_arena *arena)
{
    sf_error error;
    if (sf_library_load(library, &error) == SF_OK)
        return true;
    sf_scope *scope = arena && sf_arena_scope(arena) ? sf_arena_scope(arena) : sf_scope_current();
    if (scope) {
        sf_scope_log(scope, SF_LOG_ERROR, "%s", error.message);
        sf_arena_fail(scope->arena);
    } else {
        fprintf(stderr, "%s\n", error.message);
    }
    if (arena)
        sf_arena_fail(arena);
    return false;
}

/*
 * Loading it and closing it again would leave OpenSSL and others in memory. With RTLD_NOLOAD, glibc
 * searches as usual and reads the file's header, and reports an error only if that fails.
 */
static sf_status find(sf_library *library, sf_error *error)
{
#ifdef __GLIBC__
    SF_TRY(check_descriptors(library, error));
    void *handle = dlopen(library->soname, RTLD_LAZY | RTLD_NOLOAD);
    if (handle)
        dlclose(handle);
    const char *cause = handle ? NULL : dlerror();
    return cause ? fail_to_load(library, cause, error) : SF_OK;
#else
    return fill_table(library, error);
#endif
}

sf_status sf_library_check(sf_library *library, sf_error *error)
{
    pthread_mutex_lock(&lock);
    sf_status status = library->loaded || !library->soname ? SF_OK : find(library, error);
    if (status == SF_OK && !library->checked) {
        library->checked = true;
        library->next = checked;
        checked = library;
    }
    pthread_mutex_unlock(&lock);
    return status;
}

sf_status sf_libraries_load_checked(sf_error *error)
{
    pthread_mutex_lock(&lock);
    sf_library *first = checked;
    pthread_mutex_unlock(&lock);
    for (sf_library *each = first; each; each = each->next)
        SF_TRY(sf_library_load(each, error));
    return SF_OK;
}

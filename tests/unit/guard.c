/* Linked into each unit test, in place of the C library's ways to start a process or a server. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

static _Noreturn void refuse(const char *call)
{
    fprintf(stderr, "This test calls %s, so it belongs in tests/integration.\n", call);
    exit(1);
}

/* The label names the symbol, so that the function need not repeat the library's parameters. */
#define REFUSE(call)                                                                               \
    void refuse_##call(void) __asm__(#call);                                                       \
    void refuse_##call(void)                                                                       \
    {                                                                                              \
        refuse(#call);                                                                             \
    }

REFUSE(listen)
REFUSE(popen)
REFUSE(posix_spawn)
REFUSE(posix_spawnp)
REFUSE(system)
REFUSE(vfork)

/* A run on PostgreSQL starts that server, and is labelled as an integration test. */
pid_t fork(void)
{
    if (!getenv("TEST_DATABASE"))
        refuse("fork");
    pid_t (*real)(void);
    void *symbol = dlsym(RTLD_NEXT, "fork");
    memcpy(&real, &symbol, sizeof real);
    return real();
}

#include "support/scratch.h"

#include "base/arena.h"
#include "base/span.h"

#include <arpa/inet.h>
#include <ftw.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sf_arena *everything;
static pid_t owner;

static void *need(void *pointer)
{
    if (!pointer) {
        perror("scratch");
        abort();
    }
    return pointer;
}

static void release_everything(void)
{
    if (getpid() == owner)
        sf_arena_free(everything);
}

void *scratch_defer(void (*release)(void *thing), void *thing)
{
    pthread_mutex_lock(&lock);
    if (!everything) {
        everything = need(sf_arena_new());
        owner = getpid();
        atexit(release_everything);
    }
    need(sf_arena_defer(everything, release, thing));
    pthread_mutex_unlock(&lock);
    return thing;
}

static void free_arena(void *arena)
{
    sf_arena_free(arena);
}

sf_arena *scratch_arena(void)
{
    return scratch_defer(free_arena, sf_arena_new());
}

const char *scratch_printf(const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return scratch_defer(free, length < 0 ? NULL : text);
}

const char *scratch_repeat(const char *piece, size_t count)
{
    char *text = scratch_defer(free, calloc(strlen(piece) * count + 1, 1));
    for (char *end = text; count; count--)
        end = stpcpy(end, piece);
    return text;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    remove(path);
    return 0;
}

static void remove_folder(void *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_folder(void)
{
    const char *parent = getenv("TMPDIR");
    char *path = (char *)scratch_printf("%s/sf-test-XXXXXX", parent ? parent : "/tmp");
    return scratch_defer(remove_folder, mkdtemp(path));
}

char *scratch_load(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *text, piece[4096];
    size_t size;
    FILE *copy = need(open_memstream(&text, &size));
    for (size_t count; (count = fread(piece, 1, sizeof piece, file));)
        fwrite(piece, 1, count, copy);
    fclose(copy);
    fclose(file);
    return text;
}

const char *scratch_read(const char *path)
{
    char *text = scratch_load(path);
    return text ? scratch_defer(free, text) : NULL;
}

const char *scratch_write(const char *folder, const char *name, const char *text)
{
    const char *path = scratch_printf("%s/%s", folder, name);
    FILE *file = need(fopen(path, "we"));
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
    return path;
}

/* The socket stays bound, so that no test that runs beside this one is given the same port. */
int scratch_port(void)
{
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
    int holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_return_code(setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)), 0);
    assert_return_code(bind(holder, (struct sockaddr *)&address, sizeof address), 0);
    getsockname(holder, (struct sockaddr *)&address, &(socklen_t){ sizeof address });
    return ntohs(address.sin_port);
}

const char *const *scratch_join(const char *const *first, const char *const *second)
{
    const char *const *lists[] = { first, second };
    size_t count = sf_names_count(first) + sf_names_count(second);
    const char **all = scratch_defer(free, calloc(count + 1, sizeof *all)), **end = all;
    for (size_t i = 0; i < 2; i++)
        for (const char *const *item = lists[i]; item && *item; item++)
            *end++ = scratch_printf("%s", *item);
    return all;
}

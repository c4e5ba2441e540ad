#include "base/arena.h"

#include "base/scope.h"

#include <stdalign.h>
#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

/* Under AddressSanitizer each allocation is a block of its own, so that overruns show. */
#if defined(__SANITIZE_ADDRESS__) || defined(SF_ARENA_EXACT)
enum { BLOCK_SIZE = 0, ALIGNMENT = 1 };
#else
enum { BLOCK_SIZE = 4096, ALIGNMENT = alignof(max_align_t) };
#endif

typedef struct block {
    struct block *next;
    size_t used;
    size_t size;
    alignas(max_align_t) char bytes[];
} block;

typedef struct deferred {
    struct deferred *next;
    void (*release)(void *thing);
    void *thing;
} deferred;

struct sf_arena {
    block *blocks; /* the first is the one being filled */
    deferred *deferred;
    block *lent; /* the caller's memory, with the arena itself in it */
    sf_scope *scope;
    bool failed;
};

/*
 * glibc keeps freed memory in a heap for each few threads, and raises its bar for giving any back
 * each time that a large block is freed. Other C libraries need neither of these.
 */
#ifdef __GLIBC__
enum { KEPT_BYTES = 1 << 20, TRIM_AFTER_BYTES = 4 << 20 };

void sf_memory_keep_little(void)
{
    mallopt(M_MMAP_THRESHOLD, KEPT_BYTES / 2);
    mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
}

static void give_back(size_t freed)
{
    if (freed >= TRIM_AFTER_BYTES)
        malloc_trim(0);
}
#else
void sf_memory_keep_little(void)
{
}

static void give_back(size_t freed)
{
    (void)freed;
}
#endif

sf_arena *sf_arena_new(void)
{
    sf_arena *arena = malloc(sizeof *arena);
    if (arena)
        *arena = (sf_arena){ 0 };
    return arena;
}

sf_arena *sf_arena_new_in(sf_arena_room *room)
{
    if (!BLOCK_SIZE)
        return sf_arena_new();
    block *first = (block *)room;
    *first = (block){ .size = sizeof *room - sizeof *first };
    sf_arena *arena = sf_arena_alloc(&(sf_arena){ .blocks = first }, sizeof *arena);
    *arena = (sf_arena){ .blocks = first, .lent = first };
    return arena;
}

void sf_arena_free(sf_arena *arena)
{
    if (!arena)
        return;
    for (deferred *call = arena->deferred; call; call = call->next)
        call->release(call->thing);
    const block *lent = arena->lent;
    size_t freed = 0;
    for (block *each = arena->blocks, *next; each; each = next) {
        next = each->next;
        freed += each->size;
        explicit_bzero(each->bytes, each->used);
        if (each != lent)
            free(each);
    }
    if (!lent)
        free(arena);
    give_back(freed);
}

static block *add_block(sf_arena *arena, size_t size)
{
    bool oversize = size > BLOCK_SIZE / 2;
    size_t capacity = oversize ? size : BLOCK_SIZE;
    block *added = malloc(sizeof *added + capacity);
    if (!added)
        return NULL;

    /* An oversize block goes second, so that the room left in the first is still used. */
    block **link = oversize && arena->blocks ? &arena->blocks->next : &arena->blocks;
    *added = (block){ .next = *link, .size = capacity };
    *link = added;
    return added;
}

void *sf_arena_alloc(sf_arena *arena, size_t size)
{
    block *from = NULL;
    if (size < PTRDIFF_MAX / 2) {
        size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
        from = arena->blocks;
        if (!from || from->size - from->used < size)
            from = add_block(arena, size);
    }
    if (!from) {
        arena->failed = true;
        return NULL;
    }
    char *memory = from->bytes + from->used;
    from->used += size;
    return memset(memory, 0, size);
}

char *sf_arena_copy(sf_arena *arena, const void *data, size_t size)
{
    char *copy = sf_arena_alloc(arena, size + 1);
    return copy && size ? memcpy(copy, data, size) : copy;
}

void *sf_arena_defer(sf_arena *arena, void (*release)(void *thing), void *thing)
{
    if (!thing) {
        arena->failed = true;
        return NULL;
    }
    deferred *call = sf_arena_alloc(arena, sizeof *call);
    if (!call) {
        release(thing);
        return NULL;
    }
    *call = (deferred){ .next = arena->deferred, .release = release, .thing = thing };
    arena->deferred = call;
    return thing;
}

size_t sf_arena_size(const sf_arena *arena)
{
    size_t size = 0;
    for (const block *each = arena->blocks; each; each = each->next)
        size += each == arena->lent ? 0 : each->size;
    return size;
}

bool sf_arena_failed(const sf_arena *arena)
{
    return arena->failed;
}

void sf_arena_fail(sf_arena *arena)
{
    arena->failed = true;
}

void sf_arena_set_scope(sf_arena *arena, sf_scope *scope)
{
    arena->scope = scope;
    scope->arena = arena;
}

sf_scope *sf_arena_scope(const sf_arena *arena)
{
    return arena->scope;
}

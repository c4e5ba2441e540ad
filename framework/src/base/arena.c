#include "base/arena.h"

#include "base/scope.h"

#include <stdalign.h>
#include <stdlib.h>

/* Under AddressSanitizer each allocation is a block of its own, so that overruns show. */
#if defined(__SANITIZE_ADDRESS__) || defined(SF_ARENA_EXACT)
enum { BLOCK_SIZE = 0, ALIGNMENT = 1 };
#else
enum { BLOCK_SIZE = 4096, ALIGNMENT = alignof(max_align_t) };
#endif

/* An arena is counted only beyond this size, which spares most requests the budget's lock. */
enum { UNCOUNTED_BYTES = 32 * 1024 };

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
    size_t size;
    sf_charge charge;
    sf_resource lacking; /* if `refused` */
    bool refusable;
    bool refused; /* which was the first cause of `failed` */
    bool failed;
};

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
    sf_charge charge = arena->charge;
    for (block *each = arena->blocks, *next; each; each = next) {
        next = each->next;
        explicit_bzero(each->bytes, each->used);
        if (each != lent)
            free(each);
    }
    if (!lent)
        free(arena);
    sf_charge_end(&charge);
}

bool sf_arena_count(sf_arena *arena, size_t bytes)
{
    sf_charge *charge = &arena->charge;
    int64_t more = (int64_t)(arena->size + bytes) - UNCOUNTED_BYTES - charge->held[SF_MEMORY];
    if (more > 0 && !arena->refusable)
        sf_charge_add(charge, SF_MEMORY, more);
    else if (more > 0 && !sf_arena_take(arena, SF_MEMORY, more))
        return false;
    arena->size += bytes;
    return true;
}

static block *add_block(sf_arena *arena, size_t size)
{
    bool oversize = size > BLOCK_SIZE / 2;
    size_t capacity = oversize ? size : BLOCK_SIZE;
    if (!sf_arena_count(arena, capacity))
        return NULL;
    block *added = malloc(sizeof *added + capacity);
    if (!added) {
        sf_arena_fail(arena);
        return NULL;
    }

    /* An oversize block goes second, so that the room left in the first is still used. */
    block **link = oversize && arena->blocks ? &arena->blocks->next : &arena->blocks;
    *added = (block){ .next = *link, .size = capacity };
    *link = added;
    return added;
}

char *sf_arena_alloc_uncleared(sf_arena *arena, size_t size)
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
    return memory;
}

void *sf_arena_alloc(sf_arena *arena, size_t size)
{
    char *memory = sf_arena_alloc_uncleared(arena, size);
    return memory ? memset(memory, 0, size) : NULL;
}

char *sf_arena_copy(sf_arena *arena, const void *data, size_t size)
{
    char *copy = sf_arena_alloc_uncleared(arena, size + 1);
    if (copy)
        copy[size] = '\0';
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
    return arena->size;
}

bool sf_arena_failed(const sf_arena *arena)
{
    return arena->failed;
}

void sf_arena_fail(sf_arena *arena)
{
    arena->failed = true;
}

void sf_arena_charge_to(sf_arena *arena, sf_budget *budget, uint64_t client)
{
    arena->charge.budget = budget;
    arena->charge.client = client;
}

sf_charge *sf_arena_charge(sf_arena *arena)
{
    return &arena->charge;
}

void sf_arena_set_refusable(sf_arena *arena, bool refusable)
{
    arena->refusable = refusable;
}

void sf_arena_refuse(sf_arena *arena, sf_resource lacking)
{
    if (arena->failed)
        return;
    arena->failed = arena->refused = true;
    arena->lacking = lacking;
}

bool sf_arena_take(sf_arena *arena, sf_resource resource, int64_t amount)
{
    bool taken = sf_charge_take(&arena->charge, resource, amount);
    if (!taken)
        sf_arena_refuse(arena, resource);
    return taken;
}

bool sf_arena_reserve_files(sf_arena *arena, int count)
{
    return count <= 0 || sf_arena_take(arena, SF_FILES, count);
}

bool sf_arena_forgive_refusal(sf_arena *arena, sf_resource *lacking)
{
    if (!arena->refused)
        return false;
    arena->failed = arena->refused = false;
    *lacking = arena->lacking;
    return true;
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

/*
 * Memory that is wiped and freed all at once. An arena remembers that an allocation has failed, so
 * one call of sf_arena_failed at the end is enough.
 */
#ifndef SF_ARENA_H
#define SF_ARENA_H

#include <sf/common.h>

SF_BEGIN_DECLS

/* A pool of memory. A request and a task each come with one. */
typedef struct sf_arena sf_arena;

/* Returns an empty arena for sf_arena_free, or NULL when memory has run out. */
sf_arena *sf_arena_new(void);

/* Runs the deferred calls, last first, then wipes and frees everything. Takes NULL. */
void sf_arena_free(sf_arena *arena);

/* Returns `size` zeroed bytes aligned for any type, or NULL on failure. */
void *sf_arena_alloc(sf_arena *arena, size_t size);

/* Returns a copy of `size` bytes with a NUL after them, or NULL on failure. */
char *sf_arena_copy(sf_arena *arena, const void *data, size_t size);

/* Returns the formatted text, or "" on failure. */
SF_PRINTF(2) const char *sf_arena_printf(sf_arena *arena, const char *format, ...);

/*
 * Hands `thing` to the arena, which calls `release` on it at the end, and returns it. On failure
 * it is released at once and the result is NULL. A NULL `thing` counts as a failed allocation.
 */
void *sf_arena_defer(sf_arena *arena, void (*release)(void *thing), void *thing);

/*
 * Call this before you open descriptors that stay open as long as a response. They count toward the
 * client's share of open files until the arena is freed. False if that share is used up: the arena
 * has then failed, and its request ends in a 503.
 */
SF_MUST_USE bool sf_arena_reserve_files(sf_arena *arena, int count);

/* Whether any allocation has failed. */
bool sf_arena_failed(const sf_arena *arena);

/*
 * Reports a mistake, which is a bug in the code that called your module. If the arena is a
 * request's, the message is logged with the route's file and line, and the request ends in a 500.
 * If it is a task's, the task fails with the message. In both cases the database handle stores
 * nothing more. Any other arena is marked as failed.
 */
SF_PRINTF(2) void sf_mistake(sf_arena *arena, const char *format, ...);

/* Text that grows in an arena. Start with `sf_buffer buffer = { .arena = arena };`. */
typedef struct sf_buffer {
    sf_arena *arena;
    char *data; /* NULL until something is added; always followed by a NUL */
    size_t size;
    size_t capacity;
} sf_buffer;

/* Appends bytes. A failure marks the arena as failed and appends nothing. */
void sf_buffer_add(sf_buffer *buffer, const void *data, size_t size);

/* Appends formatted text. A failure marks the arena as failed and appends nothing. */
SF_PRINTF(2) void sf_buffer_printf(sf_buffer *buffer, const char *format, ...);

/* Returns what the buffer holds, never NULL. It is good until the next append. */
const char *sf_buffer_text(const sf_buffer *buffer);

SF_END_DECLS

#endif

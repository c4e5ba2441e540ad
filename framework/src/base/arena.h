/* What the framework needs of arenas and buffers beyond their public face. */
#ifndef SF_BASE_ARENA_H
#define SF_BASE_ARENA_H

#include "base/budget.h"

#include <sf/arena.h>
#include <stdarg.h>
#include <string.h>

typedef union sf_arena_room {
    max_align_t alignment;
    char bytes[6144];
} sf_arena_room;

/* sf_arena_new for an arena that starts in `room`, so that most requests never call malloc. */
sf_arena *sf_arena_new_in(sf_arena_room *room);

/* For bytes that are written before they are read. */
char *sf_arena_alloc_uncleared(sf_arena *arena, size_t size);

/* How much memory it has taken from the heap. */
size_t sf_arena_size(const sf_arena *arena);

/* Counts what it holds toward a client's share, until it is freed. Call it once. */
void sf_arena_charge_to(sf_arena *arena, sf_budget *budget, uint64_t client);
sf_charge *sf_arena_charge(sf_arena *arena);

/* Whether an allocation past the share fails. Otherwise, as at first, it is only counted. */
void sf_arena_set_refusable(sf_arena *arena, bool refusable);

/* Counts memory that the arena owns through sf_arena_defer. False, as an allocation would fail. */
bool sf_arena_count(sf_arena *arena, size_t bytes);

/* Takes a part of the client's share until the arena is freed, or else calls sf_arena_refuse. */
bool sf_arena_take(sf_arena *arena, sf_resource resource, int64_t amount);

/* Fails the arena, with the budget as the cause. */
void sf_arena_refuse(sf_arena *arena, sf_resource lacking);

/* If the budget has failed the arena, this takes the failure back, and says what was lacking. */
bool sf_arena_forgive_refusal(sf_arena *arena, sf_resource *lacking);

/* Records a failure that happened outside the arena, such as in a library. */
void sf_arena_fail(sf_arena *arena);

/* Makes room for `extra` more bytes and a NUL, and returns where they go, or NULL. */
char *sf_buffer_reserve(sf_buffer *buffer, size_t extra);

void sf_buffer_vprintf(sf_buffer *buffer, const char *format, va_list args);

/* Appends a number without the cost of printf. */
void sf_buffer_add_number(sf_buffer *buffer, uint64_t number);

/* Appends the fewest digits, from 15 up to `most`, that read back as the same double. */
void sf_buffer_add_real(sf_buffer *buffer, double number, int most);

/* sf_buffer_add inline, so that a literal costs a few moves. Responses are built with it. */
static inline void sf_buffer_append(sf_buffer *buffer, const void *data, size_t size)
{
    if (size && size < buffer->capacity - buffer->size) {
        char *end = buffer->data + buffer->size;
        buffer->size += size;
        end[size] = '\0';
        memcpy(end, data, size);
    } else {
        sf_buffer_add(buffer, data, size);
    }
}

static inline void sf_buffer_add_text(sf_buffer *buffer, const char *text)
{
    sf_buffer_append(buffer, text, strlen(text));
}

#endif

/* What the framework needs of arenas and buffers beyond their public face. */
#ifndef SF_BASE_ARENA_H
#define SF_BASE_ARENA_H

#include <sf/arena.h>
#include <stdarg.h>
#include <string.h>

typedef union sf_arena_room {
    max_align_t alignment;
    char bytes[6144];
} sf_arena_room;

/* sf_arena_new for an arena that starts in `room`, so that most requests never call malloc. */
sf_arena *sf_arena_new_in(sf_arena_room *room);

/* Has the whole process hand large freed blocks back to the system. Call it before any thread. */
void sf_memory_keep_little(void);

/* How much memory it has taken from the heap. */
size_t sf_arena_size(const sf_arena *arena);

/* Records a failure that happened outside the arena, such as in a library. */
void sf_arena_fail(sf_arena *arena);

/* Makes room for `extra` more bytes and returns where they go, or NULL. */
char *sf_buffer_reserve(sf_buffer *buffer, size_t extra);

void sf_buffer_vprintf(sf_buffer *buffer, const char *format, va_list args);

/* Appends a number without the cost of printf. */
void sf_buffer_add_number(sf_buffer *buffer, uint64_t number);

/* Appends the fewest digits, from 15 up, that read back as the same double. */
void sf_buffer_add_real(sf_buffer *buffer, double number);

/* Inline, so that a literal costs a few moves. Response heads are built with it. */
static inline void sf_buffer_add_text(sf_buffer *buffer, const char *text)
{
    size_t size = strlen(text);
    if (size < buffer->capacity - buffer->size) {
        memcpy(buffer->data + buffer->size, text, size + 1);
        buffer->size += size;
    } else {
        sf_buffer_add(buffer, text, size);
    }
}

#endif

#include "base/arena.h"
#include "base/span.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

char *sf_buffer_reserve(sf_buffer *buffer, size_t extra)
{
    if (extra < buffer->capacity - buffer->size)
        return buffer->data + buffer->size;

    size_t needed = extra < SIZE_MAX / 2 ? buffer->size + extra + 1 : SIZE_MAX;
    size_t capacity = needed > 2 * buffer->capacity ? needed : 2 * buffer->capacity;
    char *data = sf_arena_alloc_uncleared(buffer->arena, capacity);
    if (!data)
        return NULL;
    if (buffer->size)
        memcpy(data, buffer->data, buffer->size);
    data[buffer->size] = '\0';
    buffer->data = data;
    buffer->capacity = capacity;
    return data + buffer->size;
}

void sf_buffer_add(sf_buffer *buffer, const void *data, size_t size)
{
    char *end = size ? sf_buffer_reserve(buffer, size) : NULL;
    if (!end)
        return;
    memcpy(end, data, size);
    end[size] = '\0';
    buffer->size += size;
}

void sf_buffer_add_number(sf_buffer *buffer, uint64_t number)
{
    sf_span digits = sf_span_decimal((char[SF_DECIMAL_SIZE]){ 0 }, number);
    sf_buffer_append(buffer, digits.data, digits.size);
}

void sf_buffer_add_real(sf_buffer *buffer, double number, int most)
{
    char text[32];
    int digits = DBL_DIG;
    do
        snprintf(text, sizeof text, "%.*g", digits, number);
    while (strtod(text, NULL) != number && digits++ < most);

    char *comma = strchr(text, ','); /* if the app has called setlocale */
    if (comma)
        *comma = '.';
    sf_buffer_add_text(buffer, text);
}

void sf_buffer_vprintf(sf_buffer *buffer, const char *format, va_list args)
{
    char small[256];
    va_list again;
    va_copy(again, args);
    int length = vsnprintf(small, sizeof small, format, args);
    size_t size = (size_t)length;

    if (length < 0)
        sf_arena_fail(buffer->arena);
    else if (size < sizeof small)
        sf_buffer_add(buffer, small, size);
    else if (sf_buffer_reserve(buffer, size))
        buffer->size += (size_t)vsnprintf(buffer->data + buffer->size, size + 1, format, again);
    va_end(again);
}

void sf_buffer_printf(sf_buffer *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    sf_buffer_vprintf(buffer, format, args);
    va_end(args);
}

const char *sf_arena_printf(sf_arena *arena, const char *format, ...)
{
    sf_buffer text = { .arena = arena };
    va_list args;
    va_start(args, format);
    sf_buffer_vprintf(&text, format, args);
    va_end(args);
    return sf_buffer_text(&text);
}

const char *sf_buffer_text(const sf_buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

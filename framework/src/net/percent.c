#include "net/percent.h"

static int hex_value(char c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    int lower = c | 0x20;
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

sf_span sf_percent_decode(sf_arena *arena, sf_span encoded, bool form)
{
    char *decoded = sf_arena_alloc(arena, encoded.size + 1);
    size_t size = decoded ? sf_span_count_in(encoded, (sf_byte_set){ 0, 0xff, { '%', '+' } }) : 0;
    if (size)
        memcpy(decoded, encoded.data, size);
    for (size_t i = size; decoded && i < encoded.size; i++) {
        const char *c = encoded.data + i;
        if (*c == '%' && encoded.size - i > 2 && hex_value(c[1]) >= 0 && hex_value(c[2]) >= 0) {
            decoded[size++] = (char)(hex_value(c[1]) * 16 + hex_value(c[2]));
            i += 2;
        } else {
            decoded[size++] = form && *c == '+' ? ' ' : *c;
        }
    }
    return (sf_span){ decoded, size };
}

#include "fuzz.h"

/* The first line is the media type's parameters. */
static void fuzz(sf_arena *arena, sf_span input)
{
    const char *type = sf_arena_printf(arena, "multipart/form-data; %s", take_line(arena, &input));
    post_to_every_field(type, NULL, input);
}

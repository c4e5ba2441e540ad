#include "fuzz.h"

static void fuzz(sf_arena *arena, sf_span input)
{
    post_to_every_field("application/x-www-form-urlencoded", input.data, input);
}

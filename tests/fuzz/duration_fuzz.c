#include "fuzz.h"

#include "base/clock.h"
#include "dispatch/describe.h"

static void fuzz(sf_arena *arena, sf_span input)
{
    int64_t ms, again;
    if (sf_seconds_or_duration(input.data, &ms, &(sf_error){ 0 }) != SF_OK)
        return;
    REQUIRE(ms >= 0 && ms <= SF_TEN_YEARS_MS);
    REQUIRE(sf_duration_parse(sf_describe_duration(arena, ms), &again, NULL) == SF_OK &&
            again == ms);
}

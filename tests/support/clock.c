#include "support/clock.h"

static int64_t wall(void *fake)
{
    return ((fake_clock *)fake)->wall;
}

static int64_t monotonic(void *fake)
{
    return ((fake_clock *)fake)->monotonic;
}

void fake_clock_start(fake_clock *fake)
{
    fake->clock = (sf_clock){ .wall = wall, .monotonic = monotonic, .data = fake };
    fake->wall = 1800000000000;
    fake->monotonic = 5000;
}

void fake_clock_advance(fake_clock *fake, int64_t ms)
{
    fake->wall += ms;
    fake->monotonic += ms;
}

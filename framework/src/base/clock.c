#include "base/clock.h"

#include <time.h>

static int64_t milliseconds(clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t sf_clock_wall(const sf_clock *clock)
{
    return clock ? clock->wall(clock->data) : milliseconds(CLOCK_REALTIME);
}

int64_t sf_clock_monotonic(const sf_clock *clock)
{
    return clock ? clock->monotonic(clock->data) : milliseconds(CLOCK_MONOTONIC_COARSE);
}

int64_t sf_clock_microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

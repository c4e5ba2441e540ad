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

int64_t sf_time_monotonic(void)
{
    return milliseconds(CLOCK_MONOTONIC);
}

const char *sf_time_text(sf_arena *arena, int64_t ms)
{
    int64_t seconds = ms / 1000 - (ms % 1000 < 0);
    time_t time = (time_t)seconds;
    struct tm utc;
    if (time != seconds || !gmtime_r(&time, &utc) || utc.tm_year < -1900 ||
        utc.tm_year > 9999 - 1900)
        return NULL;
    return sf_arena_printf(arena, "%04d-%02d-%02dT%02d:%02d:%02d.%03dZ", utc.tm_year + 1900,
                           utc.tm_mon + 1, utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec,
                           (int)(ms - seconds * 1000));
}

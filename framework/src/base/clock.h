/* Reading a clock. NULL is the system's. */
#ifndef SF_BASE_CLOCK_H
#define SF_BASE_CLOCK_H

#include <sf/clock.h>

#define SF_TEN_YEARS_MS (INT64_C(3653) * 24 * 3600 * 1000)

int64_t sf_clock_wall(const sf_clock *clock);

/* The system's is the coarse one, which ticks every few milliseconds and costs a fifth as much. */
int64_t sf_clock_monotonic(const sf_clock *clock);

/* The system's precise monotonic time, for measuring. */
int64_t sf_clock_microseconds(void);

/* sf_duration_parse for an operator's text, in which a bare number is seconds. */
sf_status sf_seconds_or_duration(const char *text, int64_t *ms, sf_error *error);

#endif

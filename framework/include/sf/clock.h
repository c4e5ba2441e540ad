/* Time and durations, in milliseconds. */
#ifndef SF_CLOCK_H
#define SF_CLOCK_H

#include <sf/arena.h>
#include <sf/error.h>

SF_BEGIN_DECLS

/*
 * A source of time, which any thread may call. Wherever a clock is asked for, NULL means the
 * system's.
 */
typedef struct sf_clock {
    int64_t (*wall)(void *data);      /* since 1970; may jump forwards or back */
    int64_t (*monotonic)(void *data); /* since any fixed moment; never jumps */
    void *data;
} sf_clock;

/* The system's monotonic time, whatever the app's clock says. It is for deadlines. */
int64_t sf_time_monotonic(void);

/*
 * Returns a time since 1970, such as sf_app_now's, in ISO 8601: "2031-02-18T03:22:56.637Z". Such
 * texts sort as their times do. NULL for a time outside the years 0 to 9999.
 */
const char *sf_time_text(sf_arena *arena, int64_t ms);

/* Reads a duration such as "1500ms", "1h30m" or "10 minutes". SF_INVALID without a unit. */
sf_status sf_duration_parse(const char *text, int64_t *ms, sf_error *error);

SF_END_DECLS

#endif

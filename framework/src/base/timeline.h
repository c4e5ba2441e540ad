/*
 * The app's time, worked out from a system clock that may be unset, wrong or set at any moment. It
 * follows that clock forwards, and runs on by itself while the clock is behind. These functions are
 * pure: the caller reads the clocks, locks and stores.
 */
#ifndef SF_BASE_TIMELINE_H
#define SF_BASE_TIMELINE_H

#include <sf/common.h>

enum {
    SF_TIMELINE_JUMPS = 8,
    SF_TIMELINE_MARGIN_MS = 60000 /* how far the time may get beyond a timeline that was stored */
};

typedef struct sf_reading {
    int64_t wall, monotonic;
} sf_reading;

/* A day or more that passed on the clock, and that the app did not see pass. */
typedef struct sf_jump {
    int64_t to, size; /* both 0 for none */
} sf_jump;

/* It has no member but int64_t, so that it can be stored as a list of numbers. */
typedef struct sf_timeline {
    int64_t now;
    sf_reading read;                  /* what the clocks said at `now` */
    int64_t first_set;                /* the first date that the clock showed, or 0 */
    int64_t returns;                  /* how often the time has been taken back to the clock's */
    int64_t trusted;                  /* the time at which an operator last vouched for the clock */
    sf_jump jumps[SF_TIMELINE_JUMPS]; /* the latest first */
} sf_timeline;

sf_timeline sf_timeline_begin(sf_reading read);

/* Moves on to a later reading of the same process. */
void sf_timeline_advance(sf_timeline *line, sf_reading read);

/* Moves a stored timeline on to the present, perhaps after a boot. */
void sf_timeline_resume(sf_timeline *line, sf_reading read);

/* Takes the clock's latest reading for the truth, even if that is a step back. */
void sf_timeline_trust(sf_timeline *line);

bool sf_timeline_believable(const sf_timeline *line);

/* The time at which something was stamped that is `age` old, if jumps count as no time. */
int64_t sf_timeline_cutoff(const sf_timeline *line, int64_t age);

#endif

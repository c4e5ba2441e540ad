/* The two algorithms, each a pure step from (record, operation, now) to (record, decision). */
#ifndef SF_LIMIT_STEP_H
#define SF_LIMIT_STEP_H

#include "limit/places.h"
#include "limit/policy.h"

#include <sf/store.h>

/* Where huge charges and blocks saturate: at twice the largest limit, and at a thousand years. */
#define SF_COUNT_MAX (2 * SF_POINTS_MAX)
#define SF_WAIT_MAX_MS (INT64_C(1000) * 365 * 24 * 3600 * 1000)

/* A clock that is behind a record by no more than this is another host's; by more, it stepped. */
enum { SF_SKEW_MS = 1000 };

typedef enum sf_operation {
    SF_CONSUME,
    SF_TAKE,
    SF_READ, /* whether `amount` points would fit */
    SF_CHARGE,
    SF_REWARD,
    SF_BLOCK,
    SF_FORGET
} sf_operation;

/*
 * A record's `state`. No record holds a limit's numbers, so any limit can read any record.
 *
 * In a window, `spent` points have been counted. In a smooth record they were spent at the time
 * `since`, and refill from then on. A `since` in the future is a block or an overdraft, which
 * refuses until that time. Nothing counts for more than one window after `since`, or after
 * `expires`, which is when the numbers that wrote the record would have given all of it back.
 */
enum {
    SF_UNMARKED, /* from release 0.2.0 or before, and taken to be of the reader's algorithm */
    SF_WINDOW,   /* it opened at `since`, and is as long as the reader's window */
    SF_PINNED,   /* a window that ends at `expires` under any numbers */
    SF_BLOCKED,  /* a pinned window that refuses under any numbers */
    SF_SMOOTH,   /* plus how much of the last point has refilled, in 10^-12 of a point */
};

struct sf_step {
    const sf_policy *policy;
    sf_operation operation;
    int64_t amount;          /* points, or a block's milliseconds */
    bool of_app;             /* the key means something in this app alone, as a user's id does */
    sf_place_change *places; /* under a cap in flight, in place of `operation` and `amount` */
    const sf_clock *clock;
    int64_t timeout_ms;
    const char *former_name; /* if set, what is stored there counts while the key holds nothing */
    const char *warning;     /* from the store, for the log */
    sf_decision decision;    /* of the last run */
    bool lost_wait;          /* the store failed only because others held it for too long */
};

/* sf_step_run for a record that is live or all zero but for `expires`, which is then `now`. */
bool sf_fixed_step(sf_step *step, sf_record *record, int64_t now);
bool sf_smooth_step(sf_step *step, sf_record *record, int64_t now);

/*
 * Decides, and returns whether the record has changed and must be stored. One that holds nothing
 * has then expired. A smooth limit lets an open window run to its end, so that two algorithms
 * under one prefix keep one count.
 */
static inline bool sf_step_run(sf_step *step, sf_record *record, int64_t now)
{
    bool forget = step->operation == SF_FORGET;
    if (record->expires <= now || forget)
        *record = (sf_record){ .expires = now };
    bool smooth = step->policy->smooth;
    if (smooth && record->state != SF_UNMARKED && record->state < SF_SMOOTH) {
        int64_t end =
            record->state == SF_WINDOW ? record->since + step->policy->window_ms : record->expires;
        if (end > now && step->operation != SF_BLOCK)
            smooth = false;
        else
            *record = (sf_record){ .expires = now };
    }
    return (smooth ? sf_smooth_step(step, record, now) : sf_fixed_step(step, record, now)) ||
           forget;
}

#endif

/* The two algorithms, each a pure step from (record, operation, now) to (record, decision). */
#ifndef SF_LIMIT_STEP_H
#define SF_LIMIT_STEP_H

#include "limit/policy.h"

#include <sf/store.h>

/* Where huge charges and blocks saturate: at twice the largest limit, and at a thousand years. */
#define SF_COUNT_MAX (2 * SF_POINTS_MAX)
#define SF_WAIT_MAX_MS (INT64_C(1000) * 365 * 24 * 3600 * 1000)

/* A clock that is behind a record by no more than this is another host's; by more, it stepped. */
enum { SF_SKEW_MS = 1000 };

typedef enum sf_operation {
    SF_CONSUME,
    SF_READ,
    SF_CHARGE,
    SF_REWARD,
    SF_BLOCK,
    SF_FORGET
} sf_operation;

struct sf_step {
    const sf_policy *policy;
    sf_operation operation;
    int64_t amount; /* points, or a block's milliseconds */
    const sf_clock *clock;
    int64_t timeout_ms;
    sf_decision decision; /* of the last run */
    bool lost_wait;       /* the store failed only because others held it for too long */
};

/* The record of a fixed window holds the points spent and the window's end. */
void sf_fixed_step(sf_step *step, sf_record *record, int64_t now);

/* The record of a smooth limit holds the sf_debt that is left, with `ms` counted from `now`. */
void sf_smooth_step(sf_step *step, sf_record *record, int64_t now);

/* Runs the policy's algorithm. Afterwards a record that holds nothing has expired. */
static inline void sf_step_run(sf_step *step, sf_record *record, int64_t now)
{
    (step->policy->smooth ? sf_smooth_step : sf_fixed_step)(step, record, now);
}

/* The part of its limit that a live record has spent: 1 when it is at the limit or blocked. */
double sf_fixed_spent(const sf_policy *policy, const sf_record *record);
double sf_smooth_spent(const sf_policy *policy, const sf_record *record, int64_t now);

/* What `points` cost. */
sf_debt sf_debt_of(const sf_policy *policy, int64_t points);

#endif

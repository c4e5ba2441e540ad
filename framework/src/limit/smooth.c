#include "limit/step.h"

#define QUOTIENT_MAX (INT64_C(1) << 61)

/*
 * What a key owes. It is refused for `hold` milliseconds. From then on it lacks `spent` points, but
 * for `part / window` of one, and regains `points / window` each millisecond, with no rounding.
 */
typedef struct debt {
    int64_t hold;
    int64_t spent;
    int64_t part;
    int64_t life; /* how long after the hold all is forgotten, whatever has refilled by then */
} debt;

typedef struct quotient {
    int64_t whole;
    int64_t rest;
} quotient;

/* Long multiplication, one bit of `a` at a time, that divides as it goes. */
static quotient scale_widely(int64_t a, int64_t b, int64_t plus, int64_t divisor)
{
    quotient q = { 0 };
    for (int bit = 62; bit >= 0; bit--) {
        int64_t rest = 2 * q.rest + (a >> bit & 1 ? b : 0) + (bit ? 0 : plus);
        q = (quotient){ 2 * q.whole + rest / divisor, rest % divisor };
        if (q.whole >= QUOTIENT_MAX)
            return (quotient){ QUOTIENT_MAX, 0 };
    }
    return q;
}

/* (a * b + plus) / divisor, for numbers from 0 to 2^53. A huge result saturates. */
static inline quotient scale(int64_t a, int64_t b, int64_t plus, int64_t divisor)
{
    int64_t product;
    if (__builtin_mul_overflow(a, b, &product) || product >= QUOTIENT_MAX / 2)
        return scale_widely(a, b, plus, divisor);
    product += plus;
    return product < divisor ? (quotient){ 0, product }
                             : (quotient){ product / divisor, product % divisor };
}

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* How long `points` take to refill, rounded up. */
static int64_t time_for(const sf_policy *policy, int64_t points)
{
    return scale(points, policy->window_ms, policy->points - 1, policy->points).whole;
}

/* How long after its hold the debt is down to `level` points, rounded up. */
static inline int64_t time_to(const sf_policy *policy, const debt *owed, int64_t level)
{
    if (owed->spent <= level)
        return 0;
    return scale(owed->spent - level - 1, policy->window_ms,
                 policy->window_ms - owed->part + policy->points - 1, policy->points)
        .whole;
}

static inline int64_t wait_for(const sf_policy *policy, const debt *owed, int64_t level)
{
    return owed->hold + least(time_to(policy, owed, level), owed->life);
}

static inline void refill(const sf_policy *policy, debt *owed, int64_t ms)
{
    quotient regained = scale(ms, policy->points, owed->part, policy->window_ms);
    owed->spent -= regained.whole;
    owed->part = regained.rest;
}

/* Turns up to `most` milliseconds of the hold back into points, while one point is still left. */
static void shorten_hold(const sf_policy *policy, debt *owed, int64_t most)
{
    const int64_t window = policy->window_ms;
    int64_t room = policy->points - 1 - owed->spent;
    if (room < 0)
        return;
    int64_t ms =
        least(least(owed->hold, most), scale(room, window, owed->part, policy->points).whole);
    quotient lacking = scale(ms, policy->points, window - 1 - owed->part, window);
    owed->hold -= ms;
    owed->spent += lacking.whole;
    owed->part = window - 1 - lacking.rest;
}

static inline void forget_if_paid(debt *owed)
{
    if (owed->spent <= 0 || !owed->life)
        owed->spent = owed->part = 0;
}

/* An unmarked record owes the time until it expires, less `spent / points` of a millisecond. */
static debt read_unmarked(const sf_policy *policy, const sf_record *record, int64_t now)
{
    int64_t slack = record->spent < policy->points ? record->spent : 0;
    debt owed = { .hold = record->expires - now,
                  .spent = -(slack / policy->window_ms),
                  .part = slack % policy->window_ms,
                  .life = policy->window_ms };
    shorten_hold(policy, &owed, owed.hold);
    return owed;
}

static inline debt read_debt(const sf_policy *policy, const sf_record *record, int64_t now)
{
    if (record->state == SF_UNMARKED)
        return record->expires > now ? read_unmarked(policy, record, now) : (debt){ 0 };
    debt owed = {
        .spent = record->spent,
        .part = (int64_t)((double)(record->state - SF_SMOOTH) * 1e-12 * (double)policy->window_ms),
        .life = policy->window_ms,
    };
    if (record->since > now) {
        owed.hold = record->since - now;
    } else {
        owed.life -= least(now - record->since, owed.life);
        refill(policy, &owed, now - record->since);
    }
    forget_if_paid(&owed);
    return owed;
}

/* The fraction is a little too large, so that read_debt's rounding down gives `part` exactly. */
static inline void write_debt(const sf_policy *policy, const debt *owed, sf_record *record,
                              int64_t now)
{
    record->spent = owed->spent;
    record->since = now + owed->hold;
    record->expires = now + wait_for(policy, owed, 0);
    record->state = SF_SMOOTH;
    if (owed->part)
        record->state += (int64_t)((double)owed->part / (double)policy->window_ms * 1e12) + 2;
}

static void hold_for(const sf_policy *policy, debt *owed, int64_t ms)
{
    *owed = (debt){ .hold = least(ms, SF_WAIT_MAX_MS), .spent = policy->points - 1 };
}

/* Only this charge can be an overdraft. What was spent under a higher limit was none. */
static void charge(const sf_policy *policy, debt *owed, int64_t points)
{
    owed->spent += points;
    if (owed->spent <= policy->points - (owed->hold > 0))
        return;
    int64_t ms = least(time_to(policy, owed, policy->points - 1), time_for(policy, points + 1));
    owed->hold += ms;
    if (owed->hold > SF_WAIT_MAX_MS)
        hold_for(policy, owed, owed->hold);
    else
        refill(policy, owed, ms);
}

static inline void describe(sf_decision *decision, const sf_policy *policy, const debt *owed)
{
    decision->found = owed->hold || owed->spent;
    decision->used = owed->spent;
    if (owed->hold) {
        const int64_t window = policy->window_ms;
        int64_t held = scale(owed->hold, policy->points, window - 1 - owed->part, window).whole;
        decision->used = least(owed->spent + held, SF_COUNT_MAX);
    } else if (owed->spent < policy->points) {
        decision->remaining = policy->points - owed->spent;
    }
    if (decision->found)
        decision->refillMs = wait_for(policy, owed, policy->points - decision->remaining - 1);
}

bool sf_smooth_step(sf_step *step, sf_record *record, int64_t now)
{
    const sf_policy *policy = step->policy;
    const sf_operation operation = step->operation;
    const int64_t points = least(step->amount, SF_COUNT_MAX);
    debt owed = read_debt(policy, record, now);
    bool changed = false;
    bool admitted = false;
    int64_t wanted = 1;

    switch (operation) {
    case SF_CONSUME:
    case SF_TAKE:
        changed = admitted = !owed.hold && owed.spent + points <= policy->points;
        if (admitted)
            owed.spent += points;
        wanted = points;
        break;
    case SF_CHARGE:
        charge(policy, &owed, points);
        changed = true;
        break;
    case SF_REWARD:
        changed = owed.hold || owed.spent;
        if (changed)
            owed.spent -= points;
        if (owed.hold)
            shorten_hold(policy, &owed, time_for(policy, points));
        break;
    case SF_BLOCK:
        hold_for(policy, &owed, step->amount);
        changed = true;
        break;
    case SF_READ:
        wanted = points;
        break;
    case SF_FORGET:
        break;
    }

    if (changed) {
        owed.life = policy->window_ms;
        forget_if_paid(&owed);
        write_debt(policy, &owed, record, now);
    } else if (operation == SF_CONSUME || operation == SF_TAKE) {
        /* Under a slower refill, a key that is refused must not expire at the earlier time. */
        int64_t end = now + wait_for(policy, &owed, 0);
        changed = end > record->expires;
        if (changed)
            record->expires = end;
    }

    int64_t wait = admitted                  ? 0
                   : wanted > policy->points ? policy->window_ms
                                             : wait_for(policy, &owed, policy->points - wanted);
    step->decision = (sf_decision){ .allowed = !wait || operation == SF_REWARD, .waitMs = wait };
    describe(&step->decision, policy, &owed);
    return changed;
}

#include "limit/step.h"

static const sf_debt most = { .ms = SF_WAIT_MAX_MS };

static sf_debt plus(const sf_policy *policy, sf_debt a, sf_debt b)
{
    sf_debt sum = { a.ms + b.ms, a.slack + b.slack };
    if (sum.slack >= policy->points)
        sum = (sf_debt){ sum.ms - 1, sum.slack - policy->points };
    return sum.ms > most.ms ? most : sum;
}

/* Not below zero. */
static sf_debt minus(const sf_policy *policy, sf_debt a, sf_debt b)
{
    sf_debt rest = { a.ms - b.ms, a.slack - b.slack };
    if (rest.slack < 0)
        rest = (sf_debt){ rest.ms + 1, rest.slack + policy->points };
    return rest.ms > 0 ? rest : (sf_debt){ 0 };
}

/* For no more points than the limit has, whose product with the window is known to fit. */
static sf_debt share_of_window(const sf_policy *policy, int64_t points)
{
    int64_t whole = points * policy->window_ms / policy->points;
    int64_t part = points * policy->window_ms % policy->points;
    return part ? (sf_debt){ whole + 1, policy->points - part } : (sf_debt){ whole, 0 };
}

sf_debt sf_debt_of(const sf_policy *policy, int64_t points)
{
    int64_t windows = points / policy->points;
    if (windows > most.ms / policy->window_ms)
        return most;
    return plus(policy, (sf_debt){ .ms = windows * policy->window_ms },
                share_of_window(policy, points % policy->points));
}

static sf_debt debt_in(const sf_policy *policy, const sf_record *record, int64_t now)
{
    if (record->expires <= now)
        return (sf_debt){ 0 };
    /* Too much slack comes from a record that was written under another limit. */
    return (sf_debt){ record->expires - now, record->count < policy->points ? record->count : 0 };
}

/* The points that a debt of at most one window leaves, times the window. */
static int64_t credit(const sf_policy *policy, sf_debt debt)
{
    return (policy->window_ms - debt.ms) * policy->points + debt.slack;
}

static int64_t remaining(const sf_policy *policy, sf_debt debt)
{
    return debt.ms > policy->window_ms ? 0 : credit(policy, debt) / policy->window_ms;
}

/* How long until `remaining` grows. */
static int64_t refill_ms(const sf_policy *policy, sf_debt debt)
{
    if (!debt.ms || debt.ms > policy->window_ms)
        return minus(policy, debt, policy->tolerated).ms;
    int64_t lacking = policy->window_ms - credit(policy, debt) % policy->window_ms;
    return (lacking - 1) / policy->points + 1;
}

void sf_smooth_step(sf_step *step, sf_record *record, int64_t now)
{
    const sf_policy *policy = step->policy;
    const sf_debt tolerated = policy->tolerated;
    sf_debt debt = debt_in(policy, record, now);
    bool admitted = false;

    switch (step->operation) {
    case SF_CONSUME:
        admitted = minus(policy, debt, tolerated).ms == 0;
        if (admitted)
            debt = plus(policy, debt, policy->one);
        break;
    case SF_CHARGE:
        debt = plus(policy, debt, sf_debt_of(policy, step->amount));
        break;
    case SF_REWARD:
        debt = minus(policy, debt, sf_debt_of(policy, step->amount));
        break;
    case SF_BLOCK:
        debt = plus(policy, tolerated, (sf_debt){ .ms = step->amount });
        break;
    case SF_FORGET:
        debt = (sf_debt){ 0 };
        break;
    case SF_READ:
        break;
    }

    int64_t wait = admitted ? 0 : minus(policy, debt, tolerated).ms;
    record->count = debt.slack;
    record->expires = now + debt.ms;
    step->decision = (sf_decision){
        .allowed = wait == 0 || step->operation == SF_REWARD,
        .found = debt.ms > 0,
        .remaining = remaining(policy, debt),
        .waitMs = wait,
        .refillMs = refill_ms(policy, debt),
    };
}

double sf_smooth_spent(const sf_policy *policy, const sf_record *record, int64_t now)
{
    return 1 - (double)remaining(policy, debt_in(policy, record, now)) / (double)policy->points;
}

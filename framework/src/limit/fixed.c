#include "limit/step.h"

/* Sets `since` too, so that a record never spans more than one window. */
static void pin(sf_record *record, int state, int64_t end)
{
    record->state = state;
    record->since = record->expires = end;
}

/* Makes any record a window under the policy's numbers, or an empty record if that has ended. */
static void read_window(const sf_policy *policy, sf_record *record, int64_t now)
{
    if (record->state == SF_UNMARKED) {
        pin(record, SF_PINNED, record->expires);
    } else if (record->state >= SF_SMOOTH && record->since > now) {
        record->spent = policy->points + 1;
        pin(record, SF_BLOCKED, record->since);
    } else if (record->state == SF_WINDOW || record->state >= SF_SMOOTH) {
        record->state = SF_WINDOW;
        record->expires = record->since + policy->window_ms;
    }
    if (record->expires <= now)
        *record = (sf_record){ .expires = now };
}

static void spend(const sf_policy *policy, sf_record *record, int64_t points, int64_t now)
{
    if (record->expires == now)
        *record =
            (sf_record){ .state = SF_WINDOW, .since = now, .expires = now + policy->window_ms };
    record->spent = points < SF_COUNT_MAX - record->spent ? record->spent + points : SF_COUNT_MAX;
}

static int64_t remaining(const sf_policy *policy, const sf_record *record)
{
    bool none = record->state == SF_BLOCKED || record->spent > policy->points;
    return none ? 0 : policy->points - record->spent;
}

bool sf_fixed_step(sf_step *step, sf_record *record, int64_t now)
{
    const sf_policy *policy = step->policy;
    const int64_t stored_end = record->expires;
    read_window(policy, record, now);
    bool allowed = step->amount <= remaining(policy, record);
    bool changed = true;
    bool never_fits = false;

    /* A smooth limit's refused calls are free, even in a window. */
    switch (policy->smooth && step->operation == SF_CONSUME ? SF_TAKE : step->operation) {
    case SF_CONSUME:
        spend(policy, record, 1, now);
        if (record->spent == policy->points + 1 && policy->block_ms && record->state != SF_BLOCKED)
            pin(record, SF_BLOCKED, now + policy->block_ms);
        break;
    case SF_TAKE:
        if (allowed)
            spend(policy, record, step->amount, now);
        changed = allowed || record->expires > stored_end;
        never_fits = step->amount > policy->points;
        break;
    case SF_CHARGE:
        spend(policy, record, step->amount, now);
        if (record->spent > policy->points && record->state == SF_WINDOW)
            pin(record, SF_PINNED, record->expires);
        allowed = remaining(policy, record) > 0;
        break;
    case SF_REWARD:
        record->spent = step->amount < record->spent ? record->spent - step->amount : 0;
        if (record->spent <= policy->points && record->state == SF_BLOCKED)
            record->state = SF_PINNED;
        changed = record->expires > now;
        allowed = true;
        break;
    case SF_BLOCK:
        record->spent = policy->points + 1;
        pin(record, SF_BLOCKED, now + step->amount);
        allowed = false;
        break;
    case SF_READ:
    case SF_FORGET:
        changed = false;
        never_fits = step->amount > policy->points;
        break;
    }

    int64_t left_ms = record->expires - now;
    step->decision = (sf_decision){
        .allowed = allowed,
        .found = left_ms > 0,
        .used = record->spent,
        .remaining = remaining(policy, record),
        .waitMs = policy->smooth && allowed ? 0 : left_ms,
        .refillMs = left_ms,
    };
    if (never_fits)
        step->decision.waitMs = policy->window_ms;
    return changed;
}

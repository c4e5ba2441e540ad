#include "limit/step.h"

static void spend(const sf_policy *policy, sf_record *record, int64_t points, int64_t now)
{
    if (record->expires == now)
        record->expires = now + policy->window_ms;
    record->count = points < SF_COUNT_MAX - record->count ? record->count + points : SF_COUNT_MAX;
}

void sf_fixed_step(sf_step *step, sf_record *record, int64_t now)
{
    const sf_policy *policy = step->policy;
    if (record->expires <= now || step->operation == SF_FORGET)
        *record = (sf_record){ .expires = now };

    switch (step->operation) {
    case SF_CONSUME:
        spend(policy, record, 1, now);
        if (record->count == policy->points + 1 && policy->block_ms)
            record->expires = now + policy->block_ms;
        break;
    case SF_CHARGE:
        spend(policy, record, step->amount, now);
        break;
    case SF_REWARD:
        record->count = step->amount < record->count ? record->count - step->amount : 0;
        break;
    case SF_BLOCK:
        record->count = policy->points + 1;
        record->expires = now + step->amount;
        break;
    case SF_READ:
    case SF_FORGET:
        break;
    }

    int64_t left = policy->points - record->count;
    step->decision = (sf_decision){
        .allowed =
            step->operation == SF_CONSUME ? left >= 0 : left > 0 || step->operation == SF_REWARD,
        .found = record->expires > now,
        .remaining = left > 0 ? left : 0,
        .waitMs = record->expires - now,
        .refillMs = record->expires - now,
    };
}

double sf_fixed_spent(const sf_policy *policy, const sf_record *record)
{
    return record->count >= policy->points ? 1 : (double)record->count / (double)policy->points;
}

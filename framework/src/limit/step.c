#include "limit/step.h"

#include "base/clock.h"

/*
 * Records in a shared store go by the wall clock. When that steps back, the record moves with it,
 * so the key neither waits longer nor goes free. Mere skew must not move it, or two hosts taking
 * turns would drain it; time stands still for the slower one instead.
 */
static int64_t catch_up(sf_record *record, int64_t now)
{
    if (record->updated - now <= SF_SKEW_MS)
        return now > record->updated ? now : record->updated;
    record->expires -= record->updated - now;
    if (record->state != SF_UNMARKED)
        record->since -= record->updated - now;
    return now;
}

sf_record_change sf_step_apply(sf_step *step, sf_record *record)
{
    if (step->places) {
        step->decision.status = SF_OK;
        return sf_places_step(step->places, record, sf_clock_wall(step->clock));
    }
    const sf_record stored = *record;
    int64_t now = catch_up(record, sf_clock_wall(step->clock));

    const sf_record caught_up = *record;
    bool changed = sf_step_run(step, record, now);
    if (!changed)
        *record = caught_up;
    if (record->expires <= now) {
        *record = (sf_record){ 0 };
        return stored.expires ? SF_RECORD_DELETE : SF_RECORD_KEEP;
    }
    if (!changed && now >= stored.updated)
        return SF_RECORD_KEEP;
    record->updated = now;
    return SF_RECORD_WRITE;
}

int64_t sf_step_timeout(const sf_step *step)
{
    return step->timeout_ms;
}

#include "limit/places.h"

/* Two counts below this fit in one number of a record. */
#define COUNT_BASE (INT64_C(1) << 26)

void sf_place_count_move(sf_place_count *count, int64_t period)
{
    if (period != count->period)
        *count = (sf_place_count){ period, 0, period == count->period + 1 ? count->current : 0 };
}

/* Returns how many of them were not there. */
static int64_t take(int64_t *from, int64_t places)
{
    int64_t taken = places < *from ? places : *from;
    *from -= taken;
    return places - taken;
}

sf_record_change sf_places_step(sf_place_change *change, sf_record *record, int64_t now)
{
    const sf_record stored = *record;
    sf_place_count count = { .period = stored.expires / SF_PERIOD_MS - 2,
                             .current = stored.spent % COUNT_BASE,
                             .previous = stored.spent / COUNT_BASE % COUNT_BASE };
    /* Another host's clock may be a little ahead. If it is more, this clock has stepped back. */
    if (count.period != now / SF_PERIOD_MS + 1)
        sf_place_count_move(&count, now / SF_PERIOD_MS);

    sf_place_count removed = change->removed;
    sf_place_count_move(&removed, count.period);
    take(&count.current, removed.current);
    take(&count.previous, removed.previous);
    take(&count.previous, take(&count.current, change->strays));
    count.current += change->added;

    change->begun = true;
    change->period = count.period;
    change->left_ms = (count.period + 1) * SF_PERIOD_MS - now;
    change->held = count.current + count.previous;
    count.current += change->held < change->cap;
    if (count.current >= COUNT_BASE)
        count.current = COUNT_BASE - 1;

    if (!count.current && !count.previous) {
        *record = (sf_record){ 0 };
        return stored.expires ? SF_RECORD_DELETE : SF_RECORD_KEEP;
    }
    *record = (sf_record){ .spent = count.previous * COUNT_BASE + count.current,
                           .expires = (count.period + 2) * SF_PERIOD_MS,
                           .updated = now };
    return record->spent == stored.spent && record->expires == stored.expires ? SF_RECORD_KEEP
                                                                              : SF_RECORD_WRITE;
}

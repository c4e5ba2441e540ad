/* Days, weeks and months in a time zone. Times are milliseconds since 1970. */
#ifndef SF_QUOTA_CALENDAR_H
#define SF_QUOTA_CALENDAR_H

#include "zone.h"

#include <sf/quota.h>

typedef struct sf_calendar {
    const sf_zone *zone;
    sf_quota_period unit;
} sf_calendar;

/* Each moment is in exactly one period, also where the clocks skip or repeat midnight. */
typedef struct sf_period {
    char name[40];
    int64_t starts_at;
    int64_t ends_at;
} sf_period;

sf_period sf_period_at(sf_calendar calendar, int64_t time);

/* Finds the period that `text` means at `now`, as sf_quota_get describes it. */
bool sf_period_named(sf_calendar calendar, const char *text, int64_t now, sf_period *period);

#endif

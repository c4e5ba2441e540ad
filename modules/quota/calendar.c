#include "calendar.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <time.h>

typedef struct date {
    int year;
    int month;
    int day;
} date;

static int64_t divide_down(int64_t number, int64_t divisor)
{
    return number / divisor - (number % divisor < 0);
}

/* The inverse of sf_days_of_date. */
static date date_of(int64_t days)
{
    date found = { .year = 1971 + (int)(days / 365), .month = 12 };
    while (sf_days_of_date(found.year, 1, 1) > days)
        found.year--;
    while (sf_days_of_date(found.year, found.month, 1) > days)
        found.month--;
    found.day = 1 + (int)(days - sf_days_of_date(found.year, found.month, 1));
    return found;
}

/* The first moment at which the zone's clocks show that day or a later one. */
static int64_t start_of_day(const sf_zone *zone, int64_t days)
{
    int64_t midnight = days * SF_DAY_SECONDS;
    for (int64_t from = midnight - INT64_C(2) * SF_DAY_SECONDS;;) {
        sf_zone_offset offset = sf_zone_offset_at(zone, from);
        int64_t first = midnight - offset.seconds > from ? midnight - offset.seconds : from;
        if (first < offset.until)
            return first * 1000;
        from = offset.until;
    }
}

static sf_period period_of_day(sf_calendar calendar, int64_t days)
{
    int64_t first = days, next = days + 1;
    if (calendar.unit == SF_WEEKLY) {
        first = divide_down(days + 3, 7) * 7 - 3; /* 1970 began three days after a Monday */
        next = first + 7;
    }
    date start = date_of(first);
    sf_period period;
    if (calendar.unit == SF_MONTHLY) {
        first = sf_days_of_date(start.year, start.month, 1);
        next = sf_days_of_date(start.year, start.month + 1, 1);
        snprintf(period.name, sizeof period.name, "%04d-%02d", start.year, start.month);
    } else {
        snprintf(period.name, sizeof period.name, "%04d-%02d-%02d", start.year, start.month,
                 start.day);
    }
    period.starts_at = start_of_day(calendar.zone, first);
    period.ends_at = start_of_day(calendar.zone, next);
    return period;
}

sf_period sf_period_at(sf_calendar calendar, int64_t time)
{
    int64_t seconds = divide_down(time, 1000);
    int64_t days =
        divide_down(seconds + sf_zone_offset_at(calendar.zone, seconds).seconds, SF_DAY_SECONDS);
    sf_period period = period_of_day(calendar, days);
    /* Clocks that go back across midnight show a day again that has already ended. */
    while (time >= period.ends_at)
        period = period_of_day(calendar, ++days);
    return period;
}

bool sf_period_named(sf_calendar calendar, const char *text, int64_t now, sf_period *period)
{
    if (!text || strcasecmp(text, "last") == 0) {
        *period = sf_period_at(calendar, now);
        if (text)
            *period = sf_period_at(calendar, period->starts_at - 1);
        return true;
    }

    struct tm read = { .tm_mday = 1 };
    const char *rest = strptime(text, "%Y-%m", &read);
    if (rest && (*rest || calendar.unit != SF_MONTHLY))
        rest = strptime(rest, "-%d", &read);
    if (!rest || *rest || read.tm_year < 70)
        return false;
    int64_t days = sf_days_of_date(read.tm_year + 1900, read.tm_mon + 1, read.tm_mday);
    *period = period_of_day(calendar, days);
    return date_of(days).day == read.tm_mday;
}

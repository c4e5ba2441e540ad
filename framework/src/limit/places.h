/*
 * The pure step by which processes share a cap on requests in flight.
 *
 * Time is cut into periods, and a store counts the places of the current period and of the one
 * before. In each period a process moves the places that it still holds to the current one. So a
 * place that nobody moves, such as a killed process's, is gone after at most two periods, and so is
 * any miscount that an outage left.
 */
#ifndef SF_LIMIT_PLACES_H
#define SF_LIMIT_PLACES_H

#include <sf/store.h>

enum { SF_PERIOD_MS = 5000 };

/* Places by the period in which they were last written. */
typedef struct sf_place_count {
    int64_t period; /* since 1970 */
    int64_t current;
    int64_t previous;
} sf_place_count;

/* Moves a count to another period, and drops the places that are not of that or the one before. */
void sf_place_count_move(sf_place_count *count, int64_t period);

/* One operation, which takes away before it adds. */
typedef struct sf_place_change {
    sf_place_count removed;
    int64_t strays; /* also removed, from whichever period has them */
    int64_t added;
    int64_t cap; /* if not 0, one more is added if there are fewer places than this */

    /* The results. */
    bool begun;      /* so that it may have been made even if the store failed */
    int64_t period;  /* to which places were added */
    int64_t left_ms; /* of that period */
    int64_t held;    /* before the one more */
} sf_place_change;

/* The record's `spent` holds both periods' places, and it expires with the newer ones. */
sf_record_change sf_places_step(sf_place_change *change, sf_record *record, int64_t now);

#endif

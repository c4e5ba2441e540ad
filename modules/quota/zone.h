/*
 * A time zone, read from the system's files. The C library cannot do this for us, since it knows
 * one zone for the whole process, and the libraries that know more would bring C++, ICU or GLib
 * with them. Times here are seconds since 1970.
 */
#ifndef SF_QUOTA_ZONE_H
#define SF_QUOTA_ZONE_H

#include <sf/sf.h>

enum { SF_DAY_SECONDS = 86400 };

/* It never changes, so any thread may use it. NULL is UTC. */
typedef struct sf_zone sf_zone;

typedef struct sf_zone_offset {
    int64_t seconds; /* east of UTC */
    int64_t until;   /* when it may next change; INT64_MAX for never */
} sf_zone_offset;

/* Reads the zone `name` from `folder` into the arena. A NULL name and "UTC" need no file. */
sf_status sf_zone_load(sf_arena *arena, const char *folder, const char *name, const sf_zone **zone,
                       sf_error *error);

/* The same from a file's bytes, which must outlive the zone. NULL if they are no sound zone. */
const sf_zone *sf_zone_parse(sf_arena *arena, sf_bytes file);

sf_zone_offset sf_zone_offset_at(const sf_zone *zone, int64_t time);

/* Days since 1970 of a date. A month or day that is too large runs over into the next. */
int64_t sf_days_of_date(int year, int month, int day);

#endif

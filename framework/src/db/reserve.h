/*
 * Room that only the SQLite database can use. It is held as the file DATABASE-reserve, since
 * nothing else keeps other programs out. A write that meets a full disk takes a little of it and is
 * tried again, so what the database has not needed yet stays out of their reach.
 */
#ifndef SF_DB_RESERVE_H
#define SF_DB_RESERVE_H

#include <sf/common.h>

#define SF_RESERVE_SUFFIX "-reserve"

/* Makes the reserve as large as it should be, or as the disk allows. A whole one is not written. */
void sf_reserve_refill(const char *database);

/* Frees a little of it, and keeps errno. False if none is left. `database` is no symbolic link. */
bool sf_reserve_draw(const char *database);

/* The size in bytes up to which the database can grow and leave its reserve whole, or -1 for any.
 */
int64_t sf_reserve_growth_limit(const char *database);

/* Whether next to nothing is left on the disk beyond the reserve. */
bool sf_reserve_is_all_that_is_left(const char *database);

#endif

/* Opening a SQLite file, for the app's database and for the limiter's store. */
#ifndef SF_DB_SQLITE_FILE_H
#define SF_DB_SQLITE_FILE_H

#include <sf/common.h>
#include <sqlite3.h>

enum { SF_SQLITE_PAGE = 4096 }; /* bytes, which is SQLite's default */

/*
 * Makes the file, if there is none, so that only its owner can read it. SQLite would let everybody,
 * and gives its log the file's mode. False, with errno, if it is missing and cannot be made.
 */
bool sf_sqlite_make_file(const char *path);

/* Changes settings of SQLite that hold for the whole process, so it is for sf_main alone. */
void sf_sqlite_take_over(void);

/* sqlite3_open_v2, for one thread at a time. `flags` are any beyond reading and writing. */
int sf_sqlite_open(const char *path, int flags, sqlite3 **db);

/* As sqlite3_busy_timeout, but it finds the short gaps that a busy process leaves. `ms` is
 * borrowed. */
int sf_sqlite_wait_up_to(sqlite3 *db, const int *ms);

/*
 * Runs `sql`, which switches the file to WAL. Of two processes that do so at once, one is refused
 * without a call to its busy handler, so this tries again until `deadline_us`, by
 * sf_clock_microseconds. The log is kept to a sixteenth of a small disk.
 */
int sf_sqlite_switch_to_wal(sqlite3 *db, const char *sql, int64_t deadline_us);

#endif

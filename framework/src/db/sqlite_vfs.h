/*
 * The layer through which SQLite reaches our files. Its writes draw on the reserve when the disk is
 * full, and its reads can do without a lock while they need only pages that are in memory. Its
 * clock tells a statement that is run again (redo.h) the time of its first run.
 */
#ifndef SF_DB_SQLITE_VFS_H
#define SF_DB_SQLITE_VFS_H

#include <sf/common.h>

struct sqlite3;

/* Its name. It is not made the default, so a host program's own databases never meet it. */
const char *sf_sqlite_vfs(void);

/*
 * A transaction that outgrows the cache writes frames to the log whose checksums follow at its
 * commit. If a savepoint or a statement is undone in between, SQLite before 3.50.2 may forget some.
 * After a crash the log would then end there, without that commit or any later one. So such a
 * commit fails with this code, and stores nothing.
 */
#define SF_SQLITE_BLANK_FRAME SQLITE_IOERR_DATA

/*
 * Taking and releasing a read lock are two system calls, which cost as much as a small query. The
 * lock only keeps writers from reusing the parts of the files that a reader may still want. With or
 * without it, SQLite starts each read by comparing the header of the log's index, in shared memory,
 * with the one that its cached pages belong to, so it always sees the latest commit of any process.
 *
 * So between these two calls, the thread's first read lock is put off until a file is read. If the
 * header is then as it was, that is the same as having locked at the start. If not, the statement
 * has been overtaken: it is interrupted, and has to be run again.
 */
enum { SF_WAL_HEADER_WORDS = 30 }; /* through the read marks; see sqlite.org/walformat.html */

typedef struct sf_late_lock {
    struct sqlite3_file *file; /* NULL until SQLite asks for a read lock */
    int slot;
    bool owed; /* SQLite believes that it holds the lock */
    bool overtaken;
    uint32_t header[SF_WAL_HEADER_WORDS];
} sf_late_lock;

/* For one statement that only reads, outside a transaction. */
void sf_late_lock_begin(sf_late_lock *lock);

/* Call it after the statement's reset. False if its result has to be discarded. */
bool sf_late_lock_end(sf_late_lock *lock, bool failed);

/*
 * A connection that keeps the write lock does not give it up when a transaction ends. So no other
 * process writes between that transaction and its next one.
 *
 * A commit may be followed by a checkpoint, during which other processes can have their turn. They
 * must wait until it has begun: SQLite before 3.51.3 loses writes if they restart the log just
 * then.
 */
typedef enum sf_keeping { SF_KEEP_NOT, SF_KEEP_UNTIL_CHECKPOINT, SF_KEEP } sf_keeping;

void sf_sqlite_keep_lock(struct sqlite3 *db, sf_keeping keeping);

#endif

#include "db/sqlite_file.h"

#include "base/clock.h"
#include "base/waiting.h"
#include "db/disk.h"
#include "db/sqlite_vfs.h"

#include <errno.h>
#include <fcntl.h>
#include <sf/crypto.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

bool sf_sqlite_make_file(const char *path)
{
    /* Closing a descriptor drops every lock of this process on the file, and mknod opens none. */
    if (mknod(path, S_IFREG | 0600, 0) == 0 || errno == EEXIST)
        return true;
    int made =
        open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600); /* not every disk has it */
    return made >= 0 ? close(made) == 0 : errno == EEXIST;
}

static int fill_seed(sqlite3_vfs *files, int size, char *seed)
{
    (void)files;
    return sf_random_bytes(seed, (size_t)size) ? size : 0;
}

void sf_sqlite_take_over(void)
{
    /* Its count of its memory takes a lock for each allocation. Too late a call does nothing. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    /* Each connection would begin with a block of 20 pages, which it could never give back. */
    sqlite3_config(SQLITE_CONFIG_PAGECACHE, NULL, 0, 0);

    /* Without /dev/urandom, it would seed random() and randomblob() from the time. */
    sqlite3_vfs *files = sqlite3_vfs_find(NULL);
    if (files)
        files->xRandomness = fill_seed;
}

int sf_sqlite_open(const char *path, int flags, sqlite3 **db)
{
    return sqlite3_open_v2(path, db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | flags,
                           sf_sqlite_vfs());
}

/* SQLite's own handler soon looks only ten times a second. */
static int wait_for_lock(void *ms, int tries)
{
    static _Thread_local int64_t deadline;
    int64_t now = sf_clock_microseconds();
    if (!tries)
        deadline = now + *(const int *)ms * INT64_C(1000);
    if (now >= deadline)
        return 0;
    sf_thread_will_wait();
    sqlite3_sleep(1);
    return 1;
}

int sf_sqlite_wait_up_to(sqlite3 *db, const int *ms)
{
    return sqlite3_busy_handler(db, wait_for_lock, (void *)ms);
}

/* SQLite lets its log reach 1,000 pages before it starts it again, which is all of a small disk. */
static int fit_log_to_disk(sqlite3 *db)
{
    int64_t size = sf_disk_of(sqlite3_db_filename(db, "main")).size / 16;
    if (!size || size / SF_SQLITE_PAGE >= 1000)
        return SQLITE_OK;
    char limit[60];
    snprintf(limit, sizeof limit, "PRAGMA journal_size_limit = %d", (int)size * 2);
    sqlite3_wal_autocheckpoint(db, (int)size / SF_SQLITE_PAGE + 1);
    return sqlite3_exec(db, limit, NULL, NULL, NULL);
}

int sf_sqlite_switch_to_wal(sqlite3 *db, const char *sql, int64_t deadline_us)
{
    int code;
    while ((code = sqlite3_exec(db, sql, NULL, NULL, NULL)) == SQLITE_BUSY &&
           sf_clock_microseconds() < deadline_us) {
        sf_thread_will_wait();
        sqlite3_sleep(1);
    }
    return code == SQLITE_OK ? fit_log_to_disk(db) : code;
}

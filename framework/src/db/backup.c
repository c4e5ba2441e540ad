#include "db/backup.h"

#include "base/status.h"
#include "db/sqlite_file.h"
#include "ledger.sql.h"
#include "sqlite_driver.sql.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <string.h>
#include <unistd.h>

static const int patience_ms = 30000;

bool sf_sqlite_is_file(const char *path)
{
    static const char header[] = "SQLite format 3";
    char start[sizeof header];
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    bool is = read(file, start, sizeof start) == sizeof start &&
              memcmp(start, header, sizeof header) == 0;
    close(file);
    return is;
}

bool sf_sqlite_is_cut(const char *path)
{
    enum { PAGE_SIZE_AT = 16 };
    unsigned char size[2];
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return true;
    bool has_size = pread(file, size, sizeof size, PAGE_SIZE_AT) == sizeof size;
    off_t page = has_size ? size[0] << 8 | size[1] << 16 : 0; /* 65,536 is written as 1 */
    bool cut = !page || lseek(file, 0, SEEK_END) % page != 0;
    close(file);
    return cut;
}

static int open_existing(sqlite3 **db, const char *path)
{
    int code = sqlite3_open_v2(path, db, SQLITE_OPEN_READWRITE, NULL);
    return code == SQLITE_OK ? sf_sqlite_wait_up_to(*db, &patience_ms) : code;
}

typedef struct connections {
    sqlite3 *reader;
    sqlite3 *lock; /* keeps writers out until the reader has its snapshot */
} connections;

static int unlock_once_reading(void *data)
{
    connections *both = data;
    if (both->lock && sqlite3_txn_state(both->reader, "main") != SQLITE_TXN_NONE) {
        sqlite3_close(both->lock);
        both->lock = NULL;
    }
    return 0;
}

static sf_status cannot_copy(const sf_sqlite_copy *copy, sqlite3 *db, sf_error *error)
{
    bool damaged = sqlite3_errcode(db) == SQLITE_CORRUPT || sqlite3_errcode(db) == SQLITE_NOTADB;
    return sf_fail(error, damaged ? SF_INVALID : SF_FAILED, "cannot copy the database %s: %s",
                   copy->from, sqlite3_errmsg(db));
}

/*
 * VACUUM INTO leaves out deleted data, but cannot run in a transaction that was opened before it.
 * So the lock is given up from inside it.
 */
static sf_status run(const sf_sqlite_copy *copy, connections *both, sf_error *error)
{
    if (open_existing(&both->reader, copy->from) != SQLITE_OK)
        return cannot_copy(copy, both->reader, error);
    if (copy->while_locked) {
        if (open_existing(&both->lock, copy->from) != SQLITE_OK ||
            sqlite3_exec(both->lock, SQL_BEGIN, NULL, NULL, NULL) != SQLITE_OK)
            return cannot_copy(copy, both->lock, error);
        SF_TRY(copy->while_locked(copy->data, error));
    }

    /* This loads the schema, so the next read is the one that the copy is made from. */
    const char *first = copy->of_an_app ? SQL_ANY_IN_LEDGER : SQL_READ_SCHEMA;
    sqlite3_stmt *vacuum = NULL;
    if (sqlite3_exec(both->reader, first, NULL, NULL, NULL) != SQLITE_OK ||
        sqlite3_prepare_v2(both->reader, SQL_COPY_INTO, -1, &vacuum, NULL) != SQLITE_OK)
        return cannot_copy(copy, both->reader, error);
    sqlite3_bind_text(vacuum, 1, copy->to, -1, SQLITE_STATIC);
    if (both->lock)
        sqlite3_progress_handler(both->reader, 10, unlock_once_reading, both);
    sf_status status =
        sqlite3_step(vacuum) == SQLITE_DONE ? SF_OK : cannot_copy(copy, both->reader, error);
    sqlite3_finalize(vacuum);
    return status;
}

sf_status sf_sqlite_copy_run(const sf_sqlite_copy *copy, sf_error *error)
{
    int file = open(copy->to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return sf_fail(error, SF_FAILED, "cannot write %s: %s", copy->to, strerror(errno));

    connections both = { 0 };
    sf_status status = run(copy, &both, error);
    sqlite3_close(both.lock);
    sqlite3_close(both.reader);
    if (status == SF_OK && fsync(file) != 0)
        status = sf_fail(error, SF_FAILED, "cannot write %s: %s", copy->to, strerror(errno));
    close(file);
    if (status != SF_OK)
        unlink(copy->to);
    return status;
}

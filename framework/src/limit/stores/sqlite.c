#include "limit/stores/sqlite.h"

#include "base/clock.h"
#include "base/status.h"
#include "base/waiting.h"
#include "db/sqlite_file.h"
#include "limit/step.h"
#include "sqlite_store.sql.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { BEGIN, VERSION, COMMIT, READ, WRITE, DELETE, BATCH_END, SWEEP, STATEMENTS };

enum {
    OPEN_PATIENCE_MS = 2000,
    QUEUE_PATIENCE_S = 1,  /* beyond the deadline, for a turn at a file that is being written */
    NEW_KEYS_A_SWEEP = 64, /* a quarter of a batch, so that sweeping outruns any flood */
    SWEEP_MS = 1000,
    LOOK_MS = 10, /* between looks at whether the path still leads to the open file */
};

/* SQLite lets one writer in at a time, so a process needs no more than one connection. */
typedef struct sqlite_store {
    sf_store store;
    const char *path;
    const char *index_path;
    pthread_mutex_t lock;
    sqlite3 *db; /* NULL until the file could be opened */
    sqlite3_stmt *statements[STATEMENTS];
    int64_t deadline_us;
    int64_t written_us; /* when this or another process was last seen to commit */
    int version;
    int new_keys;
    int64_t swept;
    int64_t looked;
    char sweep_after[SF_STORE_KEY_MAX + 1];
} sqlite_store;

/* SQLite's own handler sleeps for up to 100 ms at a time, and the lock is held for microseconds. */
static int wait_while_busy(void *data, int tries)
{
    const sqlite_store *self = data;
    if (sf_clock_microseconds() >= self->deadline_us)
        return 0;
    sf_thread_will_wait();
    nanosleep(&(struct timespec){ .tv_nsec = tries < 20 ? 50000 : 500000 }, NULL);
    return 1;
}

static sf_status fail(const sqlite_store *self, int code, sf_error *error)
{
    /* A full disk shows as another error where SQLite makes a file, or the index of its log. */
    int cause =
        code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(self->db) : 0;
    if (cause == ENOSPC || cause == EDQUOT)
        code = SQLITE_FULL;
    sf_status status = code == SQLITE_BUSY || code == SQLITE_FULL ? SF_UNAVAILABLE : SF_FAILED;
    bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
    return sf_fail(error, status, "%s: %s%s", self->path, sqlite3_errstr(code),
                   damaged ? "; remove the file to count afresh" : "");
}

static void close_file(void *data)
{
    sqlite_store *self = data;
    for (size_t i = 0; i < STATEMENTS; i++) {
        sqlite3_finalize(self->statements[i]);
        self->statements[i] = NULL;
    }
    sqlite3_close(self->db);
    self->db = NULL;
}

static int abort_if_true(void *unused, int columns, char **values, char **names)
{
    (void)unused, (void)columns, (void)names;
    return *values[0] == '1';
}

static sf_status refuse_if(sqlite_store *self, const char *sql, const char *why, sf_error *error)
{
    int code = sqlite3_exec(self->db, sql, abort_if_true, NULL, NULL);
    if (code == SQLITE_ABORT)
        return sf_fail(error, SF_INVALID, "%s %s", self->path, why);
    return code == SQLITE_OK ? SF_OK : fail(self, code, error);
}

static sf_status set_up(sqlite_store *self, sf_error *error)
{
    static const char *const texts[STATEMENTS] = {
        [BEGIN] = SQL_STORE_BEGIN, [COMMIT] = SQL_STORE_COMMIT,   [READ] = SQL_STORE_READ,
        [WRITE] = SQL_STORE_WRITE, [DELETE] = SQL_STORE_DELETE,   [BATCH_END] = SQL_STORE_BATCH_END,
        [SWEEP] = SQL_STORE_SWEEP, [VERSION] = SQL_STORE_VERSION,
    };
    sqlite3_busy_handler(self->db, wait_while_busy, self);
    sf_status status =
        refuse_if(self, SQL_STORE_IS_FOREIGN,
                  "holds other data, but RATE_LIMIT_DATABASE must be a file of its own", error);
    if (status == SF_OK)
        status = refuse_if(self, SQL_STORE_IS_NEWER, "was written by a newer release", error);
    if (status != SF_OK)
        return status;

    int code = sf_sqlite_switch_to_wal(self->db, SQL_STORE_SET_UP, self->deadline_us);
    for (size_t i = 0; i < STATEMENTS && code == SQLITE_OK; i++)
        code = sqlite3_prepare_v2(self->db, texts[i], -1, &self->statements[i], NULL);
    return code == SQLITE_OK ? SF_OK : fail(self, code, error);
}

/*
 * A deleted file may have left the index of its write-ahead log. While another process holds that,
 * SQLite would trust it for the new file. A new index is only made after the new file.
 */
static void remove_stray_index(const sqlite_store *self)
{
    if (access(self->index_path, F_OK) == 0 && access(self->path, F_OK) != 0 && errno == ENOENT)
        unlink(self->index_path);
}

static sf_status open_file(sqlite_store *self, sf_error *error)
{
    remove_stray_index(self);
    sf_sqlite_make_file(self->path); /* if that fails, so does opening it */
    int code = sf_sqlite_open(self->path, SQLITE_OPEN_CREATE, &self->db);
    sf_status status = code == SQLITE_OK ? set_up(self, error) : fail(self, code, error);
    if (status != SF_OK)
        close_file(self);
    return status;
}

static sf_status check(void *data, sf_error *error)
{
    sqlite_store *self = data;
    self->deadline_us = sf_clock_microseconds() + OPEN_PATIENCE_MS * 1000;
    return self->db ? SF_OK : open_file(self, error);
}

static int run(sqlite3_stmt *statement)
{
    sqlite3_step(statement);
    return sqlite3_reset(statement);
}

static sqlite3_stmt *with_key(const sqlite_store *self, int which, const char *key)
{
    sqlite3_bind_text(self->statements[which], 1, key, -1, SQLITE_STATIC);
    return self->statements[which];
}

static int sweep(sqlite_store *self, int64_t now)
{
    char last[sizeof self->sweep_after] = "";
    bool more = false;
    sqlite3_stmt *batch = with_key(self, BATCH_END, self->sweep_after);
    if (sqlite3_step(batch) == SQLITE_ROW && sqlite3_column_text(batch, 0)) {
        snprintf(last, sizeof last, "%s", sqlite3_column_text(batch, 0));
        more = sqlite3_column_int(batch, 1);
    }
    int code = sqlite3_reset(batch);
    if (code != SQLITE_OK)
        return code;

    sqlite3_stmt *drop = with_key(self, SWEEP, self->sweep_after);
    sqlite3_bind_text(drop, 2, last, -1, SQLITE_STATIC);
    sqlite3_bind_int64(drop, 3, now);
    code = run(drop);
    snprintf(self->sweep_after, sizeof self->sweep_after, "%s", more ? last : "");
    return code;
}

static int sweep_if_due(sqlite_store *self, const sf_clock *clock)
{
    int64_t now = sf_clock_monotonic(clock);
    if (self->new_keys < NEW_KEYS_A_SWEEP && now - self->swept < SWEEP_MS)
        return SQLITE_OK;
    self->new_keys = 0;
    self->swept = now;
    return sweep(self, sf_clock_wall(clock));
}

/*
 * The column `count` holds the text "SPENT SINCE STATE", or just the number for an unmarked record.
 * Release 0.2.0 reads the text as its first number, so both can use the file during a rollout.
 */
static int read_record(const sqlite_store *self, const char *key, sf_record *record)
{
    *record = (sf_record){ 0 };
    sqlite3_stmt *row = with_key(self, READ, key);
    const char *text =
        sqlite3_step(row) == SQLITE_ROW ? (const char *)sqlite3_column_text(row, 0) : NULL;
    if (text) {
        char *rest;
        record->spent = strtoll(text, &rest, 10);
        record->since = strtoll(rest, &rest, 10);
        record->state = strtoll(rest, NULL, 10);
        record->expires = sqlite3_column_int64(row, 1);
        record->updated = sqlite3_column_int64(row, 2);
    }
    return sqlite3_reset(row);
}

static int change_record(sqlite_store *self, const char *key, sf_step *step)
{
    sf_record record;
    int code = read_record(self, key, &record);
    if (code != SQLITE_OK)
        return code;

    bool is_new = !record.expires;
    sf_record_change change = sf_step_apply(step, &record);
    if (change != SF_RECORD_WRITE)
        return change == SF_RECORD_DELETE ? run(with_key(self, DELETE, key)) : SQLITE_OK;

    self->new_keys += is_new;
    char text[64];
    snprintf(text, sizeof text, "%" PRId64 " %" PRId64 " %" PRId64, record.spent, record.since,
             record.state);
    sqlite3_stmt *row = with_key(self, WRITE, key);
    if (record.state == SF_UNMARKED)
        sqlite3_bind_int64(row, 2, record.spent);
    else
        sqlite3_bind_text(row, 2, text, -1, SQLITE_STATIC);
    sqlite3_bind_int64(row, 3, record.expires);
    sqlite3_bind_int64(row, 4, record.updated);
    return run(row);
}

static bool another_has_written(sqlite_store *self)
{
    int before = self->version;
    if (sqlite3_step(self->statements[VERSION]) == SQLITE_ROW)
        self->version = sqlite3_column_int(self->statements[VERSION], 0);
    sqlite3_reset(self->statements[VERSION]);
    return self->version != before;
}

/* SQLite's lock has no queue, so a writer can lose many turns. The timeout runs from the last. */
static int begin(sqlite_store *self, int64_t start_us, int64_t timeout_us)
{
    int64_t latest_us = start_us + QUEUE_PATIENCE_S * INT64_C(1000000);
    int code;
    self->deadline_us = 0;
    while ((code = run(self->statements[BEGIN])) == SQLITE_BUSY) {
        int64_t now_us = sf_clock_microseconds();
        if (another_has_written(self))
            self->written_us = now_us;
        int64_t from_us = self->written_us > start_us ? self->written_us : start_us;
        self->deadline_us = (from_us < latest_us ? from_us : latest_us) + timeout_us;
        if (now_us >= self->deadline_us)
            break;
    }
    return code;
}

static sf_status transact(sqlite_store *self, const char *key, sf_step *step, int64_t start_us,
                          sf_error *error)
{
    int code = begin(self, start_us, step->timeout_ms * 1000);
    if (code == SQLITE_OK)
        code = change_record(self, key, step);
    if (code == SQLITE_OK)
        code = sweep_if_due(self, step->clock);
    if (code == SQLITE_OK)
        code = run(self->statements[COMMIT]);
    if (code == SQLITE_OK) {
        self->written_us = sf_clock_microseconds();
        return SF_OK;
    }
    step->lost_wait = code == SQLITE_BUSY;
    sqlite3_exec(self->db, SQL_STORE_ROLLBACK, NULL, NULL, NULL);
    /* A damaged file may be removed or replaced before the next try. */
    if (!step->lost_wait)
        close_file(self);
    return fail(self, code, error);
}

/* Decides a read without the lock that writers take, unless the record has to be changed. */
static bool only_read(const sqlite_store *self, const char *key, sf_step *step)
{
    sf_record record;
    return step->operation == SF_READ && read_record(self, key, &record) == SQLITE_OK &&
           sf_step_apply(step, &record) == SF_RECORD_KEEP;
}

/* Other processes would count in a new file, and this one in the old. */
static void close_if_gone(sqlite_store *self, sf_step *step)
{
    int64_t now = sf_clock_monotonic(step->clock);
    int moved = 0;
    if (!self->db || (now >= self->looked && now - self->looked < LOOK_MS))
        return;
    self->looked = now;
    sqlite3_file_control(self->db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (moved) {
        step->warning = "found its file deleted or replaced, and has opened it afresh";
        close_file(self);
    }
}

static sf_status update(void *data, const char *key, sf_step *step, sf_error *error)
{
    sqlite_store *self = data;
    int64_t start_us = sf_clock_microseconds();
    int64_t give_up_ms = sf_clock_wall(NULL) + step->timeout_ms;
    const struct timespec give_up =
        sf_timespec(give_up_ms * 1000 + QUEUE_PATIENCE_S * INT64_C(1000000));
    if (pthread_mutex_timedlock(&self->lock, &give_up) != 0) {
        step->lost_wait = true;
        return sf_fail(error, SF_UNAVAILABLE, "%s: the disk does not answer", self->path);
    }

    self->deadline_us = start_us + step->timeout_ms * 1000;
    close_if_gone(self, step);
    sf_status status = self->db ? SF_OK : open_file(self, error);
    if (status == SF_OK && !only_read(self, key, step))
        status = transact(self, key, step, start_us, error);
    pthread_mutex_unlock(&self->lock);
    return status;
}

const sf_store *sf_sqlite_store(sf_arena *arena, const char *path, sf_error *error)
{
    sqlite_store *self = sf_arena_alloc(arena, sizeof *self);
    const char *index_path = sf_arena_printf(arena, "%s-shm", path);
    if (sf_arena_failed(arena)) {
        sf_no_memory(error);
        return NULL;
    }
    self->store = (sf_store){
        .name = "sqlite", .data = self, .update = update, .check = check, .close = close_file
    };
    self->path = path;
    self->index_path = index_path;
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return &self->store;
}

void sf_sqlite_store_empty_cache(const sf_store *store)
{
    sqlite_store *self = store && store->update == update ? store->data : NULL;
    if (!self || pthread_mutex_trylock(&self->lock) != 0)
        return;
    if (self->db)
        sqlite3_db_release_memory(self->db);
    pthread_mutex_unlock(&self->lock);
}

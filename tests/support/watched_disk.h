/* A disk under SQLite that shows what a power cut would leave, and can be made to fail. */
#ifndef TEST_WATCHED_DISK_H
#define TEST_WATCHED_DISK_H

#include "support/scratch.h"
#include "support/support.h"

#include <sqlite3.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SYNCS = 4000 };

/* What a power cut would leave: each file as it was at its last sync. */
typedef struct remains {
    sf_bytes files[2]; /* the database and its log */
} remains;

static remains synced[MOST_SYNCS];
static atomic_int syncs, unlocks, syncs_to_fail;
static atomic_int poison_code; /* for a write to the log that holds the word POISON */

static atomic_bool locked, locked_as_checkpoint_began, locked_in_checkpoint; /* for writing */
static atomic_int steps_to_fault; /* the write or allocation that brings it to 0 fails */

static sqlite3_vfs *plain_vfs, watched_vfs;
static sqlite3_mem_methods plain_memory;

static bool faults(void)
{
    return steps_to_fault > 0 && --steps_to_fault == 0;
}

static void *allocate(int size)
{
    return faults() ? NULL : plain_memory.xMalloc(size);
}

/* It follows the system's own file, whose `pMethods` points to it. */
typedef struct watched_file {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *plain;
    bool is_log;
} watched_file;

static watched_file *watched(sqlite3_file *file)
{
    return (void *)((char *)file + plain_vfs->szOsFile);
}

static int sync_file(sqlite3_file *file, int flags)
{
    (void)flags;
    const watched_file *self = watched(file);
    if (syncs_to_fail > 0) {
        syncs_to_fail--;
        return SQLITE_IOERR_FSYNC;
    }
    sqlite3_int64 size;
    self->plain->xFileSize(file, &size);
    void *copy = scratch_defer(free, malloc((size_t)size + 1));
    self->plain->xRead(file, copy, (int)size, 0);
    if (syncs + 1 == MOST_SYNCS)
        abort();
    synced[syncs + 1] = synced[syncs];
    synced[syncs + 1].files[self->is_log] = (sf_bytes){ copy, (size_t)size };
    syncs++;
    return SQLITE_OK;
}

static int write_file(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
    if (faults())
        return SQLITE_IOERR_WRITE;
    if (!watched(file)->is_log)
        locked_in_checkpoint = locked;
    return poison_code && memmem(data, (size_t)size, "POISON", 6)
               ? poison_code
               : watched(file)->plain->xWrite(file, data, size, offset);
}

static int lock_file(sqlite3_file *file, int slot, int count, int flags)
{
    unlocks += slot == 0 && flags & SQLITE_SHM_UNLOCK;
    if (slot == 0)
        locked = flags & SQLITE_SHM_LOCK;
    if (slot == 3 && flags == (SQLITE_SHM_LOCK | SQLITE_SHM_EXCLUSIVE))
        locked_as_checkpoint_began = locked;
    return watched(file)->plain->xShmLock(file, slot, count, flags);
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *got)
{
    (void)vfs;
    int code = plain_vfs->xOpen(plain_vfs, name, file, flags, got);
    if (code == SQLITE_OK && flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL) && name) {
        watched_file *self = watched(file);
        *self = (watched_file){ *file->pMethods, file->pMethods, flags & SQLITE_OPEN_WAL };
        self->methods.xSync = sync_file;
        self->methods.xWrite = write_file;
        self->methods.xShmLock = lock_file;
        file->pMethods = &self->methods;
    }
    return code;
}

static void watch_the_disk(void)
{
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &plain_memory);
    sqlite3_mem_methods memory = plain_memory;
    memory.xMalloc = allocate;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &memory);

    plain_vfs = sqlite3_vfs_find(NULL);
    watched_vfs = *plain_vfs;
    watched_vfs.zName = "watched";
    watched_vfs.szOsFile += (int)sizeof(watched_file);
    watched_vfs.xOpen = open_file;
    sqlite3_vfs_register(&watched_vfs, 1);
}

/* The one value that a query gives, had the power gone after so many syncs. */
static const char *after_power_cut(int sync, const char *query)
{
    static const char *folder;
    folder = folder ? folder : scratch_folder();
    const char *path = scratch_printf("%s/app.db", folder);
    for (int i = 0; i < 2; i++) {
        FILE *file = fopen(i ? scratch_printf("%s-wal", path) : path, "w");
        assert_non_null(file);
        fwrite(synced[sync].files[i].data, 1, synced[sync].files[i].size, file);
        fclose(file);
    }
    sqlite3 *db;
    sqlite3_stmt *statement;
    sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE, plain_vfs->zName);
    sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    assert_int_equal(sqlite3_prepare_v2(db, query, -1, &statement, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_step(statement), SQLITE_ROW);
    const unsigned char *text = sqlite3_column_text(statement, 0);
    const char *value = scratch_printf("%s", text ? (const char *)text : "");
    sqlite3_finalize(statement);
    sqlite3_close(db);
    return value;
}

#endif

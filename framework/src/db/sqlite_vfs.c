#include "db/sqlite_vfs.h"

#include "db/redo.h"
#include "db/reserve.h"

#include <errno.h>
#include <pthread.h>
#include <sqlite3.h>
#include <string.h>

enum { WRITE_SLOT = 0, FIRST_READ_SLOT = 3 }; /* those between are for checkpoints and recovery */

enum { LOG_HEADER_SIZE = 32, FRAME_HEADER_SIZE = 24, FRAME_SALT_AT = 8 };

/* A file is the system's own, followed by this, which its `pMethods` points to. */
typedef struct layer {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *plain;
    const char *name;
    const volatile uint32_t *index; /* the log's index, once SQLite has mapped it */
    sf_keeping keeping;
    bool has_kept_lock; /* SQLite believes that it has released the write lock */
    int64_t blank_at;   /* the transaction's first frame in the log that lacks its checksum, or 0 */
} layer;

static sqlite3_vfs *plain_vfs;
static sqlite3_vfs our_vfs;
static _Thread_local sf_late_lock *late_lock;

static layer *layer_of(const sqlite3_file *file)
{
    return (layer *)file->pMethods;
}

/* After a call: if it failed for want of room, frees some and returns true. */
static bool made_room(const sqlite3_file *file, int code)
{
    bool full = code == SQLITE_FULL || (code != SQLITE_OK && (errno == ENOSPC || errno == EDQUOT));
    return full && sf_reserve_draw(sqlite3_filename_database(layer_of(file)->name));
}

static int write_file(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
    int code;
    do
        code = layer_of(file)->plain->xWrite(file, data, size, offset);
    while (made_room(file, code));
    return code;
}

/* A connection's log keeps its notes with its database, which sees transactions end. */
static int64_t *blank_at(const sqlite3_file *log)
{
    return &layer_of(sqlite3_database_file_object(layer_of(log)->name))->blank_at;
}

/* Headers are written in order, so one that is whole also stands for all that come behind it. */
static int write_log(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
    static const char blank[FRAME_HEADER_SIZE - FRAME_SALT_AT];
    int64_t *first = size <= LOG_HEADER_SIZE ? blank_at(file) : NULL;
    if (first && (!*first || offset <= *first)) {
        bool is_blank = size == FRAME_HEADER_SIZE &&
                        memcmp((const char *)data + FRAME_SALT_AT, blank, sizeof blank) == 0;
        *first = is_blank ? offset : 0;
    }
    return write_file(file, data, size, offset);
}

static int sync_log(sqlite3_file *file, int flags)
{
    return *blank_at(file) ? SF_SQLITE_BLANK_FRAME : layer_of(file)->plain->xSync(file, flags);
}

static int map_index(sqlite3_file *file, int region, int size, int extend, void volatile **memory)
{
    int code;
    do {
        errno = 0;
        code = layer_of(file)->plain->xShmMap(file, region, size, extend, memory);
    } while (made_room(file, code));
    if (region == 0)
        layer_of(file)->index = code == SQLITE_OK ? *memory : NULL;
    return code;
}

static int unmap_index(sqlite3_file *file, int deletes)
{
    layer_of(file)->index = NULL;
    return layer_of(file)->plain->xShmUnmap(file, deletes);
}

static bool header_is_unchanged(const sf_late_lock *lock)
{
    const layer *self = layer_of(lock->file);
    self->plain->xShmBarrier(lock->file);
    size_t same = 0;
    while (self->index && same < SF_WAL_HEADER_WORDS && self->index[same] == lock->header[same])
        same++;
    return same == SF_WAL_HEADER_WORDS;
}

/* Takes the lock that was put off, if there is one. False if the statement has been overtaken. */
static bool catch_up(void)
{
    sf_late_lock *lock = late_lock;
    if (!lock || !lock->file || !lock->owed)
        return true;
    const sqlite3_io_methods *plain = layer_of(lock->file)->plain;
    if (!lock->overtaken && plain->xShmLock(lock->file, lock->slot, 1,
                                            SQLITE_SHM_LOCK | SQLITE_SHM_SHARED) == SQLITE_OK) {
        lock->owed = !header_is_unchanged(lock);
        if (lock->owed)
            plain->xShmLock(lock->file, lock->slot, 1, SQLITE_SHM_UNLOCK | SQLITE_SHM_SHARED);
    }
    lock->overtaken = lock->owed;
    return !lock->overtaken;
}

static void release_kept_lock(sqlite3_file *file)
{
    layer *self = layer_of(file);
    if (self->has_kept_lock)
        self->plain->xShmLock(file, WRITE_SLOT, 1, SQLITE_SHM_UNLOCK | SQLITE_SHM_EXCLUSIVE);
    self->has_kept_lock = false;
}

static int lock_index(sqlite3_file *file, int slot, int count, int flags)
{
    layer *self = layer_of(file);
    if (slot == WRITE_SLOT)
        self->blank_at = 0;
    if (slot == WRITE_SLOT &&
        (flags & SQLITE_SHM_UNLOCK ? self->keeping != SF_KEEP_NOT : self->has_kept_lock)) {
        self->has_kept_lock = flags & SQLITE_SHM_UNLOCK;
        return SQLITE_OK;
    }
    sf_late_lock *lock = late_lock;
    if (lock && !lock->file && self->index && slot >= FIRST_READ_SLOT &&
        flags == (SQLITE_SHM_LOCK | SQLITE_SHM_SHARED)) {
        lock->file = file;
        lock->slot = slot;
        lock->owed = true;
        for (size_t i = 0; i < SF_WAL_HEADER_WORDS; i++)
            lock->header[i] = self->index[i];
        return SQLITE_OK;
    }
    if (lock && lock->owed && lock->file == file && lock->slot == slot &&
        flags == (SQLITE_SHM_UNLOCK | SQLITE_SHM_SHARED)) {
        lock->owed = false;
        return SQLITE_OK;
    }
    if (flags & SQLITE_SHM_LOCK && !catch_up())
        return SQLITE_INTERRUPT;
    int code = self->plain->xShmLock(file, slot, count, flags);
    if (self->keeping == SF_KEEP_UNTIL_CHECKPOINT && slot == FIRST_READ_SLOT &&
        flags == (SQLITE_SHM_LOCK | SQLITE_SHM_EXCLUSIVE)) /* as a checkpoint begins to copy */
        release_kept_lock(file);
    return code;
}

static int read_file(sqlite3_file *file, void *data, int size, sqlite3_int64 offset)
{
    return catch_up() ? layer_of(file)->plain->xRead(file, data, size, offset) : SQLITE_INTERRUPT;
}

static int map_page(sqlite3_file *file, sqlite3_int64 offset, int size, void **page)
{
    *page = NULL;
    return catch_up() ? layer_of(file)->plain->xFetch(file, offset, size, page) : SQLITE_INTERRUPT;
}

static int measure_file(sqlite3_file *file, sqlite3_int64 *size)
{
    return catch_up() ? layer_of(file)->plain->xFileSize(file, size) : SQLITE_INTERRUPT;
}

void sf_late_lock_begin(sf_late_lock *lock)
{
    lock->file = NULL;
    lock->owed = lock->overtaken = false;
    late_lock = lock;
}

bool sf_late_lock_end(sf_late_lock *lock, bool failed)
{
    catch_up();
    late_lock = NULL;
    /* SQLite looks a page up in the index before it reads, and may take a newer one for damaged. */
    return !lock->overtaken && !(failed && lock->file && !header_is_unchanged(lock));
}

void sf_sqlite_keep_lock(sqlite3 *db, sf_keeping keeping)
{
    sqlite3_file *file = NULL;
    sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    if (!file || !file->pMethods || file->pMethods->xWrite != write_file)
        return;
    layer_of(file)->keeping = keeping;
    if (keeping == SF_KEEP_NOT)
        release_kept_lock(file);
}

static int tell_time(sqlite3_vfs *vfs, sqlite3_int64 *now)
{
    (void)vfs;
    int code = plain_vfs->xCurrentTimeInt64(plain_vfs, now);
    sf_redo_draw(SF_DRAW_TIME, now, sizeof *now);
    return code;
}

static size_t plain_size(void)
{
    return ((size_t)plain_vfs->szOsFile + 7) / 8 * 8;
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *got)
{
    (void)vfs;
    bool layered = name && flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL);
    int code = plain_vfs->xOpen(plain_vfs, name, file, flags, got);
    if (code != SQLITE_OK || !layered || file->pMethods->iVersion != 3)
        return code;

    layer *self = (void *)((char *)file + plain_size());
    *self = (layer){ .methods = *file->pMethods, .plain = file->pMethods, .name = name };
    self->methods.xWrite = write_file;
    if (flags & SQLITE_OPEN_WAL &&
        sqlite3_database_file_object(name)->pMethods->xWrite == write_file) {
        self->methods.xWrite = write_log;
        self->methods.xSync = sync_log;
    }
    self->methods.xRead = read_file;
    self->methods.xFetch = map_page;
    self->methods.xFileSize = measure_file;
    if (self->methods.xShmMap) {
        self->methods.xShmMap = map_index;
        self->methods.xShmUnmap = unmap_index;
        self->methods.xShmLock = lock_index;
    }
    file->pMethods = &self->methods;
    return SQLITE_OK;
}

static void register_vfs(void)
{
    plain_vfs = sqlite3_vfs_find(NULL);
    if (!plain_vfs)
        return;
    our_vfs = *plain_vfs;
    our_vfs.zName = "steadfast";
    our_vfs.szOsFile = (int)(plain_size() + sizeof(layer));
    our_vfs.xOpen = open_file;
    our_vfs.xCurrentTimeInt64 = tell_time;
    sqlite3_vfs_register(&our_vfs, 0);
}

const char *sf_sqlite_vfs(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_vfs);
    return our_vfs.zName;
}

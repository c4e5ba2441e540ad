/*
 * Where uploads wait until they are kept. A file has no name if the system can give it one later,
 * so it goes with its process. Otherwise it has a name and a lock, and the next start removes it.
 * A function here that returns an int gives 0 or an errno.
 */
#ifndef SF_HTTP_SPOOL_H
#define SF_HTTP_SPOOL_H

#include <sf/arena.h>
#include <sf/db.h>
#include <stdatomic.h>

typedef struct sf_spool {
    const char *folder;
    bool unnamed;         /* files start without a name */
    atomic_llong writing; /* bytes that have been granted, and may not be on the disk yet */
} sf_spool;

typedef struct sf_temp_file {
    sf_spool *spool;
    int descriptor; /* -1 once discarded */
    char *path;
    bool named; /* `path` exists */
    bool kept;
} sf_temp_file;

/* Removes the files that dead processes left. */
void sf_spool_sweep(const sf_spool *spool);

/* Makes the folder, checks that it takes files, and sets `unnamed`. */
int sf_spool_prepare(sf_spool *spool, sf_arena *arena);

/* False if the disk is known to lack this much room, beyond what uploads leave for the database. */
bool sf_spool_has_room(const sf_spool *spool, int64_t size);

/* Opens an empty file, which the arena discards. */
int sf_temp_file_open(sf_spool *spool, sf_arena *arena, sf_temp_file **temp);

/* ENOSPC unless sf_spool_has_room for these bytes, and for all that other threads are writing. */
int sf_temp_file_write(sf_temp_file *temp, sf_bytes bytes);

/* Makes the file `folder`/`name`, atomically and durably. It makes any missing folders. */
int sf_temp_file_keep(sf_temp_file *temp, sf_arena *arena, const char *folder, const char *name);

/* Closes the file, and gives back its room unless it was kept. */
void sf_temp_file_discard(sf_temp_file *temp);

#endif

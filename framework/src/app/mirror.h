/* A private copy of a folder, which can be brought up to date while the folder changes. */
#ifndef SF_APP_MIRROR_H
#define SF_APP_MIRROR_H

#include <sf/arena.h>
#include <sf/error.h>
#include <sys/stat.h>

typedef struct sf_folder_entry {
    const char *path; /* relative to the folder */
    mode_t mode;      /* 0 if it has vanished since it was listed */
    off_t size;
    ino_t inode;
    struct timespec changed;
    int held; /* a descriptor, or -1 */
} sf_folder_entry;

/* Sorted by path, so a folder comes before what is in it. */
typedef struct sf_listing {
    sf_folder_entry *entries;
    size_t count;
} sf_listing;

/* Lists all below `folder` but the relative paths in `skip`, which may be NULL. Follows no link. */
sf_status sf_folder_list(sf_listing *out, sf_arena *arena, const char *folder,
                         const char *const *skip, sf_error *error);

/* Removes a file, or a folder with all that is in it. */
void sf_folder_remove(const char *path);

typedef struct sf_mirror {
    sf_arena *arena;
    const char *from;
    const char *to; /* an existing folder */
    const char *const *skip;
    sf_listing copied;
    sf_listing pinned;
} sf_mirror;

/* Copies what has changed since the last call. Links stay links, and special files are left out. */
sf_status sf_mirror_update(sf_mirror *mirror, sf_error *error);

/*
 * The same in two steps. The first is quick: it opens the changed files. The second makes the copy
 * as of that moment, whatever has been replaced or deleted since.
 */
sf_status sf_mirror_pin(sf_mirror *mirror, sf_error *error);
sf_status sf_mirror_copy_pinned(sf_mirror *mirror, sf_error *error);

/* Copies one of the files in `skip` after all, if it exists. */
sf_status sf_mirror_copy_skipped(const sf_mirror *mirror, const char *path, sf_error *error);

#endif

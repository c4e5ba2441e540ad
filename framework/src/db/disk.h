/* How large and how full the file system under a path is. */
#ifndef SF_DB_DISK_H
#define SF_DB_DISK_H

#include <sf/common.h>

typedef struct sf_disk {
    int64_t size; /* in bytes; 0 if the system does not tell */
    int64_t free; /* what this process may still write */
} sf_disk;

sf_disk sf_disk_of(const char *path);

/* The part of a disk that is set aside for the database, up to `most` bytes. */
int64_t sf_disk_share(sf_disk disk, int64_t most);

#endif

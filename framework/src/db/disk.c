#include "db/disk.h"

#include <sys/statvfs.h>
#include <unistd.h>

sf_disk sf_disk_of(const char *path)
{
    struct statvfs facts;
    if (statvfs(path, &facts) != 0)
        return (sf_disk){ 0 };
    int64_t blocks = (int64_t)facts.f_blocks, free = (int64_t)facts.f_bavail;
    /* Root has blocks of its own, but ext4 also counts as free some that it gives to nobody. */
    int64_t for_root = (int64_t)facts.f_bfree - (blocks / 50 < 4096 ? blocks / 50 : 4096);
    if (for_root > free && geteuid() == 0)
        free = for_root;
    return (sf_disk){ blocks * (int64_t)facts.f_frsize, free * (int64_t)facts.f_frsize };
}

/* Twice the log, with room on the smallest disk for its index and for the commit that overfills it.
 */
int64_t sf_disk_share(sf_disk disk, int64_t most)
{
    int64_t share = disk.size ? disk.size / 8 + 128 * INT64_C(1024) : 0;
    return share < most ? share : most;
}

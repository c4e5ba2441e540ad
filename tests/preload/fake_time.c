/* For LD_PRELOAD: the time of day is the milliseconds in the file FAKE_TIME_FILE, as an int64_t. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>

int gettimeofday(struct timeval *restrict tv, void *restrict tz)
{
    static const _Atomic int64_t *now;
    (void)tz;
    if (!now) {
        const char *path = getenv("FAKE_TIME_FILE");
        now = mmap(NULL, sizeof *now, PROT_READ, MAP_SHARED, path ? open(path, O_RDONLY) : -1, 0);
    }
    if (now == MAP_FAILED)
        abort();
    int64_t ms = *now;
    *tv = (struct timeval){ ms / 1000, ms % 1000 * 1000 };
    return 0;
}

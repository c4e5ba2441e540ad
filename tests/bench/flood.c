/*
 * bench-flood KEYS LENGTH gives the memory store that many distinct keys, and prints the keys that
 * it holds, the resident bytes that it added, its mean decision in nanoseconds, and its slowest in
 * microseconds of processor time.
 */
#include "bench.h"
#include "limit/internal.h"

#include <time.h>
#include <unistd.h>

static long resident_bytes(void)
{
    char text[100] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    REQUIRE(file && fgets(text, sizeof text, file));
    fclose(file);
    return strtol(strchr(text, ' '), NULL, 10) * sysconf(_SC_PAGESIZE);
}

static long busy_nanoseconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000000000 + used.tv_nsec;
}

int main(int argc, char **argv)
{
    static char key[100001];
    REQUIRE(argc == 3);
    long count = strtol(argv[1], NULL, 10), length = strtol(argv[2], NULL, 10), slowest = 0,
         total = 0;
    long before = resident_bytes();
    sf_limit_service *service = sf_limit_service_new(NULL, NULL);
    sf_limiter *limiter = sf_limiter_for(service, &never_fixed, NULL);
    for (long i = 0; i < count; i++) {
        snprintf(key, sizeof key, "%0*ld", (int)length, i);
        long start = busy_nanoseconds();
        REQUIRE(sf_limiter_consume(limiter, key).allowed);
        long took = busy_nanoseconds() - start;
        slowest = took > slowest ? took : slowest;
        total += took;
    }
    printf("%zu %ld %ld %ld\n", sf_memory_keys(service->memory), resident_bytes() - before,
           count ? total / count : 0, slowest / 1000);
    return 0;
}

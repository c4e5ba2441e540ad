/* bench-memory fixed|smooth KEYS THREADS prints the memory store's decisions a second. */
#include "bench.h"

#include <pthread.h>

enum { CALLS = 10000000 };

static sf_limiter *limiter;
static address *keys;
static long count;

static void *run(void *first)
{
    decide(limiter, keys, count, *(long *)first, CALLS);
    return NULL;
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 4);
    count = strtol(argv[2], NULL, 10);
    int threads = strcmp(argv[3], "2") == 0 ? 2 : 1;
    keys = make_addresses(count);
    limiter = sf_limiter_for(sf_limit_service_new(NULL, NULL),
                             *argv[1] == 's' ? &never_smooth : &never_fixed, NULL);
    decide(limiter, keys, count, 0, count);

    pthread_t ids[2];
    long firsts[2] = { 0, count / 2 };
    double start = seconds();
    for (int i = 0; i < threads; i++)
        pthread_create(&ids[i], NULL, run, &firsts[i]);
    for (int i = 0; i < threads; i++)
        pthread_join(ids[i], NULL);
    printf("%.0f\n", CALLS * threads / (seconds() - start));
    return 0;
}

/* Long work, in transactions between which other writers get their turns. */
#include "accounts/accounts.h"

#include <time.h>

#define LONGEST_REST_NS 200000000

/* SQLite's waiting writers only look now and then, so the lock is left free half of the time. */
sf_status sf_auth_run_batch(sf_app *app, const char *name,
                            sf_status (*run)(const sf_task *task, void *data, sf_error *error),
                            void *data, sf_error *error)
{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    sf_status status = sf_app_run_task(app, name, run, data, error);
    clock_gettime(CLOCK_MONOTONIC, &end);
    int64_t spent = (end.tv_sec - start.tv_sec) * INT64_C(1000000000) + end.tv_nsec - start.tv_nsec;
    long rest = spent < LONGEST_REST_NS ? (long)spent : LONGEST_REST_NS;
    nanosleep(&(struct timespec){ .tv_nsec = rest }, NULL);
    return status;
}

#include "app/memory.h"

#include "app/app.h"
#include "limit/service.h"

#include <time.h>

enum {
    SHRINK_SECONDS = 5,
    SETTLING_SECONDS = 5, /* by then a burst's workers have ended, and have freed what they kept */
};

static int64_t processor_microseconds(void)
{
    struct timespec used = { 0 };
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (int64_t)used.tv_sec * 1000000 + used.tv_nsec / 1000;
}

sf_status sf_app_reclaim_memory(const sf_task *task, sf_error *error)
{
    (void)error;
    sf_app *app = task->app;
    sf_app_memory *memory = &app->memory;
    bool freed = sf_budget_has_drained(&app->dispatcher.budget);
    if (++memory->seconds % SHRINK_SECONDS == 0) {
        sf_limit_service_shrink(app->site.limits);
        freed |= sf_database_close_unused(app->site.database);
    }

    bool over = memory->owns_process && sf_burst_is_over(&memory->burst, processor_microseconds());
    if (over) {
        sf_database_empty_caches(app->site.database);
        sf_limit_service_empty_cache(app->site.limits);
        memory->settled_at = memory->seconds + SETTLING_SECONDS;
    }
    if (freed || over || memory->seconds == memory->settled_at)
        sf_reclaim_heap();
    return SF_OK;
}

/* The job that gives back the memory which a burst has taken. */
#ifndef SF_APP_MEMORY_H
#define SF_APP_MEMORY_H

#include "base/reclaim.h"

#include <sf/module.h>

typedef struct sf_app_memory {
    bool owns_process; /* otherwise the process's work says nothing about the app's */
    sf_burst burst;
    int64_t seconds;
    int64_t settled_at; /* in those seconds */
} sf_app_memory;

/* It expects to run once a second. */
sf_status sf_app_reclaim_memory(const sf_task *task, sf_error *error);

#endif

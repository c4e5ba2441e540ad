/*
 * The modules' periodic jobs. One thread keeps the time for all. When jobs are due it starts a
 * runner, a thread that does them in turn and then ends. If that leaves a job waiting for more than
 * a moment, it starts another, so a slow job holds up only itself.
 */
#ifndef SF_APP_JOBS_H
#define SF_APP_JOBS_H

#include <sf/error.h>

typedef struct sf_jobs sf_jobs;

/* Checks the jobs and runs none. The app's arena owns the result, which is NULL on failure. */
sf_jobs *sf_jobs_new(sf_app *app, sf_error *error);

sf_status sf_jobs_start(sf_jobs *jobs, sf_error *error);

bool sf_jobs_started(const sf_jobs *jobs);

/* Waits for the jobs that are running. Takes NULL, and jobs that never started. */
void sf_jobs_stop(sf_jobs *jobs);

/* False if no job has that name. */
bool sf_jobs_wake(sf_jobs *jobs, const char *name);

/* In place of threads: runs every job, and again while one wakes another. Ends at a failure. */
sf_status sf_jobs_run_now(sf_jobs *jobs, sf_error *error);

#endif

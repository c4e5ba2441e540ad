/* The app's time: a timeline that every thread shares, and that a file carries over a restart. */
#ifndef SF_APP_TIME_H
#define SF_APP_TIME_H

#include "base/timeline.h"

#include <pthread.h>
#include <sf/clock.h>
#include <sf/module.h>

typedef struct sf_time {
    sf_clock clock;         /* whose `wall` is the app's time */
    const sf_clock *source; /* the app's own, or NULL */
    pthread_mutex_t lock;   /* guards the rest */
    sf_timeline line;
    bool believed;     /* as the log last said */
    const char *path;  /* NULL until the app starts */
    int64_t stored_at; /* the time that was last stored */
    bool store_failed;
} sf_time;

void sf_time_init(sf_app *app);

/* Takes up the stored time, once the data folder is there. */
void sf_time_start(sf_app *app);

/*
 * Says that the present time has had an effect, so no restart may go back behind it. That writes at
 * most once a minute. An idle app never calls it.
 */
void sf_time_note(sf_app *app);

/*
 * A job. Hosts that share PostgreSQL must agree on the time, so a clock that has been set back is
 * trusted if the database's says the same.
 */
sf_status sf_time_follow_database(const sf_task *task, sf_error *error);

/* Stores the time at which a server stops. */
void sf_time_stop(sf_app *app);

#endif

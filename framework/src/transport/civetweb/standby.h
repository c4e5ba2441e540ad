/*
 * CivetWeb starts all its workers at once and gives connections to each in turn, so even light
 * traffic would fill every worker's stack and buffers. Instead, all but a few free workers stand
 * by inside a callback, where CivetWeb does not see them, and are called as connections come. One
 * that has stood by for a while gives back its stack and what malloc keeps for it.
 */
#ifndef SF_TRANSPORT_CIVETWEB_STANDBY_H
#define SF_TRANSPORT_CIVETWEB_STANDBY_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct sf_standby {
    /* The owner sets these two, and zeroes the rest. */
    int64_t warm_ms; /* how long a worker keeps its memory */
    pthread_mutex_t lock;

    struct sf_sleeper *asleep; /* the latest first, and those without their memory last */
    int free;                  /* workers that wait for a connection, or are on their way there */
    bool dismissed;
} sf_standby;

/* A worker calls this when it is `fresh`, and after each connection. It waits to be needed. */
void sf_standby_wait(sf_standby *standby, bool fresh);

/* A worker calls this when it has got a connection, so that another is there for the next. */
void sf_standby_replace(sf_standby *standby);

/* Lets all workers go on, as they must before CivetWeb can stop. */
void sf_standby_dismiss(sf_standby *standby);

#endif

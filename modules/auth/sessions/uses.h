/*
 * When sessions were last used. A request only notes the time in memory and a job stores it, so
 * that a database which cannot be written neither delays nor fails a request that only reads.
 */
#ifndef SF_AUTH_USES_H
#define SF_AUTH_USES_H

#include <sf/app.h>

#include <pthread.h>

#define SF_AUTH_USES_JOB "sf-auth-session-uses"

enum { SF_AUTH_MOST_USES = 1024 };

typedef struct sf_auth_use {
    char digest[65]; /* of the session's token */
    int64_t at;
    const char *statement; /* that stores it */
} sf_auth_use;

/* The uses that are not stored yet. */
typedef struct sf_auth_uses {
    pthread_mutex_t lock;
    size_t count;
    sf_auth_use waiting[SF_AUTH_MOST_USES];
} sf_auth_uses;

/* The job. What it cannot store waits for its next run. */
sf_status sf_auth_store_uses(const sf_task *task, sf_error *error);

#endif

/* A real redis-server on loopback, which keeps nothing on disk. */
#ifndef SUPPORT_REDIS_H
#define SUPPORT_REDIS_H

#include "support/process.h"

typedef struct test_redis {
    int port;
    const char *url;     /* "redis://127.0.0.1:PORT" */
    const char *setting; /* "REDIS_URL=" and the same */
    const char *const *argv;
    const char *const *environment;
    test_process *process; /* for signals: kill(redis->process->pid, SIGSTOP) */
} test_redis;

/*
 * Starts it on a free port, and skips the test program if it is not installed. `options` are
 * SF_NAMES of further arguments, and `environment` of "NAME=value". Both may be NULL.
 */
test_redis *redis_start(const char *const *options, const char *const *environment);

/* Kills it. */
void redis_stop(test_redis *redis);

/* Starts it again after redis_stop, empty and on the same port. */
void redis_restart(test_redis *redis);

/* Runs redis-cli with `arguments` (SF_NAMES), and returns its output without the last newline. */
const char *redis_cli(const test_redis *redis, const char *const *arguments);

#endif

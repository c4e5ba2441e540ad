/* A real redis-server on loopback, which keeps nothing on disk. */
#ifndef SUPPORT_REDIS_H
#define SUPPORT_REDIS_H

#include "support/process.h"

typedef struct test_redis {
    int port;
    int tls_port;        /* or 0 */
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

/* The same, with a `tls_port` too unless `certificate` is NULL. */
test_redis *redis_start_with_tls(const char *certificate, const char *const *options,
                                 const char *const *environment);

/* The environment of a server whose clock stands at `**now`, in milliseconds since 1970. */
const char *const *redis_fake_time(_Atomic int64_t **now);

/* Kills it. */
void redis_stop(test_redis *redis);

/* Starts it again after redis_stop, empty and on the same port. */
void redis_restart(test_redis *redis);

/* Runs redis-cli with `arguments` (SF_NAMES), and returns its output without the last newline. */
const char *redis_cli(const test_redis *redis, const char *const *arguments);

/* Waits until redis_cli's output has `part` in it. */
void redis_await(const test_redis *redis, const char *const *arguments, const char *part);

/*
 * Starts `count` nodes that know each other, the first three with a third of the slots each. None
 * is taken for dead until a test shortens cluster-node-timeout. With a `certificate`, the nodes
 * announce their `tls_port`. A node takes keys once its clock has run for two seconds.
 */
void redis_start_cluster(test_redis **nodes, size_t count, const char *certificate,
                         const char *const *environment);

/* Which of those three holds the key at first. */
size_t redis_first_holder(const test_redis *node, const char *key);

/*
 * Starts a sentinel, with the password "watchword", that watches `primary` as "main". Both use TLS
 * unless `certificate` is NULL.
 */
test_redis *redis_start_sentinel(const test_redis *primary, const char *certificate);

/* Arguments for redis_cli on such a sentinel. */
#define TO_SENTINEL(...) SF_NAMES("--no-auth-warning", "-a", "watchword", "SENTINEL", __VA_ARGS__)

#endif

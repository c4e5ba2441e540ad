/*
 * Commands to Redis from any thread, whether it is one server, a cluster, or watched by sentinels.
 * No `error` here may be NULL.
 */
#ifndef SF_REDIS_CLIENT_H
#define SF_REDIS_CLIENT_H

#include "redis/topology.h"

enum { SF_REDIS_ARGUMENTS_MAX = 8 };

/*
 * Runs a command that any node of a cluster may take, whose `words` end in NULL, and takes the
 * `count` integers that it must answer with. SF_UNAVAILABLE may pass by itself, and SF_INVALID is a
 * refusal that will not.
 */
sf_status sf_redis_ask(sf_redis_topology *redis, const char *const *words, int64_t *results,
                       size_t count, sf_error *error);

typedef struct sf_redis_script {
    const char *source;
    char name[41]; /* the SHA-1 by which Redis knows it */
} sf_redis_script;

/* The script borrows `source`. */
sf_status sf_redis_script_make(sf_redis_script *script, const char *source, sf_error *error);

/* sf_redis_ask for a script on one key. It loads the script into a server that lacks it. */
sf_status sf_redis_run(sf_redis_topology *redis, const sf_redis_script *script, const char *key,
                       const char *const *arguments, int64_t *results, size_t count,
                       sf_error *error);

#endif

/*
 * One Redis server, which any number of threads use over a few pipelined connections. No `error`
 * here may be NULL.
 */
#ifndef SF_REDIS_CLIENT_H
#define SF_REDIS_CLIENT_H

#include "redis/url.h"

enum { SF_REDIS_CONNECTIONS_MAX = 4, SF_REDIS_ARGUMENTS_MAX = 8 };

typedef struct sf_redis sf_redis;

/* Connects to nothing yet. The arena owns the result, which is NULL on failure. */
sf_redis *sf_redis_new(sf_arena *arena, const sf_redis_url *url, int64_t timeout_ms,
                       sf_error *error);

/* Gives a slow name server more time than a command would. Call it before any thread asks. */
void sf_redis_look_up(sf_redis *redis);

/*
 * Runs a command, whose `words` end in NULL, and takes the `count` integers that it must answer
 * with. The timeout starts when the command is sent: a wait for a connection fails only if Redis
 * does. SF_UNAVAILABLE may pass by itself, and SF_INVALID is a refusal that will not.
 */
sf_status sf_redis_ask(sf_redis *redis, const char *const *words, int64_t *results, size_t count,
                       sf_error *error);

typedef struct sf_redis_script {
    const char *source;
    char name[41]; /* the SHA-1 by which Redis knows it */
} sf_redis_script;

/* The script borrows `source`. */
sf_status sf_redis_script_make(sf_redis_script *script, const char *source, sf_error *error);

sf_status sf_redis_load(sf_redis *redis, const sf_redis_script *script, sf_error *error);

/* sf_redis_ask for a script on one key. It loads the script if Redis has forgotten it. */
sf_status sf_redis_run(sf_redis *redis, const sf_redis_script *script, const char *key,
                       const char *const *arguments, int64_t *results, size_t count,
                       sf_error *error);

#endif

/*
 * One connection to Redis. hiredis writes commands and reads replies, and the stream carries them.
 * No `error` here may be NULL.
 */
#ifndef SF_LIMIT_STORES_REDIS_CONNECTION_H
#define SF_LIMIT_STORES_REDIS_CONNECTION_H

#include "limit/stores/redis_url.h"
#include "net/stream.h"

typedef struct sf_redis_connection {
    sf_stream *stream;
    struct redisReader *reader;
    char script[41];                  /* the SHA-1 by which Redis knows it */
    struct sf_redis_connection *next; /* in the pool */
} sf_redis_connection;

/*
 * Connects, signs in, selects the database and loads the script. SF_INVALID means that Redis
 * refused something that waiting will not mend. `tls` is NULL for plain TCP.
 */
sf_status sf_redis_connect(sf_redis_connection **out, const sf_redis_url *url, sf_tls *tls,
                           int64_t timeout_ms, sf_error *error);

/* Takes NULL. */
void sf_redis_disconnect(sf_redis_connection *connection);

enum { SF_REDIS_ARGUMENTS_MAX = 7 };

/* Runs redis.lua on the key. `arguments` end in NULL. After a failure, disconnect. */
sf_status sf_redis_run(sf_redis_connection *connection, const char *key,
                       const char *const *arguments, int64_t results[2], sf_error *error);

#endif

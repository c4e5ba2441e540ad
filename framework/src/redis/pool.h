/* One Redis server, which any number of threads use over a few pipelined connections. */
#ifndef SF_REDIS_POOL_H
#define SF_REDIS_POOL_H

#include "redis/connection.h"

#include <pthread.h>

enum { SF_REDIS_CONNECTIONS_MAX = 4, SF_REDIS_BELLS = SF_REDIS_CONNECTIONS_MAX + 1 };

typedef struct sf_redis_call sf_redis_call;

typedef struct sf_redis_pool {
    sf_peer peer; /* only the caller who is `connecting` uses it */
    const sf_redis_login *login;

    pthread_mutex_t lock;
    sf_redis_call *first, *last; /* of the queue */
    size_t queued;

    /* The calls of one write wait on one of these, so that one system call wakes them all. */
    pthread_cond_t bells[SF_REDIS_BELLS];
    bool bell_taken[SF_REDIS_BELLS]; /* by calls that have been sent */
    size_t queue_bell;

    size_t sent;    /* calls whose replies are on their way */
    size_t leaving; /* calls that are done, whose threads have yet to notice */
    const sf_redis_call *connecting;
    int64_t grow_at; /* no further connection is tried before this time */
    size_t open;     /* connections that are idle or in use */
    size_t idle_count;
    sf_redis_connection *idle[SF_REDIS_CONNECTIONS_MAX];
} sf_redis_pool;

/* Connects to nothing yet. It borrows `login`, and the texts of `peer`. */
void sf_redis_pool_open(sf_redis_pool *pool, sf_peer peer, const sf_redis_login *login);

/*
 * Runs a command, whose `words` end in NULL, right after ASKING if `asking`. Returns the reply,
 * which may be Redis's error, for freeReplyObject. NULL if none came. The timeout starts when the
 * command is sent: a wait for a connection fails only if Redis does.
 */
redisReply *sf_redis_pool_ask(sf_redis_pool *pool, const char *const *words, bool asking,
                              sf_error *error);

/* Closes the connections that are not in use. */
void sf_redis_pool_disconnect(sf_redis_pool *pool);

/* For when no thread uses it any more. */
void sf_redis_pool_close(sf_redis_pool *pool);

#endif

/*
 * A connection that listens to one channel on a thread of its own. It reconnects by itself, and
 * follows a failover.
 */
#ifndef SF_REDIS_SUBSCRIBER_H
#define SF_REDIS_SUBSCRIBER_H

#include "base/span.h"
#include "redis/topology.h"

typedef struct sf_redis_subscriber sf_redis_subscriber;

typedef struct sf_redis_subscription {
    const char *channel;
    size_t message_max;
    void (*receive)(void *data, sf_span message);
    void (*change)(void *data, const sf_error *failure); /* NULL once it listens, or does again */
    void *data;
} sf_redis_subscription;

/* Starts nothing yet. The arena owns the result, which is NULL on failure. */
sf_redis_subscriber *sf_redis_subscriber_new(sf_arena *arena, sf_redis_topology *redis,
                                             const sf_redis_subscription *subscription,
                                             sf_error *error);

/* Starts the thread unless it runs, and waits for its first attempt. Any thread may call it. */
void sf_redis_subscriber_start(sf_redis_subscriber *subscriber);

/* Ends the thread, if there is one, for good. */
void sf_redis_subscriber_stop(sf_redis_subscriber *subscriber);

#endif
